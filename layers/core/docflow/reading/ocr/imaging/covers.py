"""Paint out the parts of a picture that its document hides, before OCR sees them."""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import ExifTags, Image, ImageDraw

from docflow.model.errors import DecodeError
from docflow.reading import bitmaps, print_check
from docflow.reading.pending_pictures import Cover
from docflow.reading.pictures import open_bitmap

_MAX_COORDINATE_PX = 2**24
"""Pillow draws with 32-bit integers."""


class Visible(NamedTuple):
    """A picture in grey, with its hidden parts in the colour of their background."""

    image: Image.Image
    letters: float
    """An estimate of the letters that are left."""
    hidden_letters: float


def visible_part(
    image: Image.Image, file: Image.Image, covers: Sequence[Cover], max_pixels: int
) -> Visible:
    """Remove what the covers hide from an image, which is this file upright and in grey."""
    mask = Image.new("L", file.size)
    for cover in covers:
        if not cover.bitmap or _is_opaque(cover.bitmap, max_pixels):
            points = [(_px(p.real, file.width), _px(p.imag, file.height)) for p in cover.outline]
            ImageDraw.Draw(mask).polygon(points, 255)
    # Office crops and places the pixels as they are stored, whatever their EXIF orientation.
    orientation = ExifTags.Base.Orientation
    mask.getexif()[orientation] = file.getexif().get(orientation, 1)
    mask = bitmaps.upright(mask)
    levels = image.histogram(mask)
    background = Image.new("L", image.size, levels.index(max(levels)))
    shown, hidden = (
        Image.composite(background, image, mask),
        Image.composite(image, background, mask),
    )
    return Visible(shown, print_check.count_letters(shown), print_check.count_letters(hidden))


def _px(share: float, size: int) -> float:
    return max(-_MAX_COORDINATE_PX, min(share * size, _MAX_COORDINATE_PX))


def _is_opaque(data: bytes, max_pixels: int) -> bool:
    """Whether a picture is a bitmap with no transparent pixel."""
    try:
        with open_bitmap(data) as file:
            if file.format == "WMF" or file.width * file.height > max_pixels:
                return False
            if not file.has_transparency_data:
                return True
            return file.convert("RGBA").getchannel("A").getextrema() == (255, 255)
    except DecodeError:
        return False
