"""Decode a bitmap as a viewer shows it: turned as its EXIF data says, with transparency flattened.

It is converted a band at a time, so a huge one is never in memory twice at its full size.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import cast

from PIL import ExifTags, Image, ImageFilter, ImageOps, ImageStat

_BAND_PIXELS = 4_000_000
_SAMPLE_SIDE_PX = 600
"""The colour to lay a transparent picture on is chosen from a sample of about this size."""
_MIN_DETAIL_GAIN = 1.5
"""Viewers show transparency on white, so black must reveal this many times as much detail."""


def upright(file: Image.Image) -> Image.Image:
    """Decode the current frame. The result is the file itself, unless it has to be turned."""
    file.load()
    is_turned = file.getexif().get(ExifTags.Base.Orientation, 1) != 1
    return ImageOps.exif_transpose(file) if is_turned else file


def to_8_bit(
    image: Image.Image, size: tuple[int, int] | None = None, *, is_grey: bool = False
) -> Image.Image:
    """Return a copy in 8-bit greyscale or RGB, with no transparency, and of `size` if given."""
    width, height = size or image.size
    is_grey |= image.mode[0] in "1LIF" and not image.has_transparency_data
    narrowed = Image.new("L" if is_grey else "RGB", (width, image.height))
    convert = _converter(image)
    for top, band in _bands(image):
        band = convert(band).convert(narrowed.mode)
        narrowed.paste(band.resize((width, band.height), Image.Resampling.LANCZOS), (0, top))
    return narrowed.resize((width, height), Image.Resampling.LANCZOS)


def to_grey(image: Image.Image) -> Image.Image:
    """Return a copy in 8-bit greyscale, with no transparency."""
    is_simple = image.mode in ("1", "L", "P", "RGB") and not image.has_transparency_data
    return image.convert("L") if is_simple else to_8_bit(image, is_grey=True)


def _bands(image: Image.Image) -> Iterator[tuple[int, Image.Image]]:
    step = _BAND_PIXELS // image.width + 1
    for top in range(0, image.height, step):
        yield top, image.crop((0, top, image.width, min(top + step, image.height)))


def _converter(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """Return what must be done to each band before Pillow converts it."""
    if image.mode[0] in "IF":
        # Pillow clips deep samples to 8 bits, where a viewer scales them.
        ranges = (band.convert("F").getextrema() for _, band in _bands(image))
        gain = 255 / (max(cast(float, brightest) for _, brightest in ranges) or 1)
        return lambda band: band.convert("F").point(lambda sample: sample * gain)
    if image.has_transparency_data:
        return partial(_lay_on, _background(image))
    return lambda band: band


def _background(image: Image.Image) -> str:
    """Return white, or black if the picture is drawn in white and would vanish."""
    size = min(image.width, _SAMPLE_SIDE_PX), min(image.height, _SAMPLE_SIDE_PX)
    sample = image.resize(size, Image.Resampling.NEAREST)
    on_white, on_black = (_edge_strength(_lay_on(colour, sample)) for colour in ("white", "black"))
    return "black" if on_black > _MIN_DETAIL_GAIN * on_white else "white"


def _lay_on(colour: str, image: Image.Image) -> Image.Image:
    flat, image = Image.new("RGB", image.size, colour), image.convert("RGBA")
    flat.paste(image, mask=image)
    return flat


def _edge_strength(image: Image.Image) -> float:
    edges = image.convert("L").filter(ImageFilter.FIND_EDGES)
    # The filter leaves the outermost pixels as they were.
    return ImageStat.Stat(ImageOps.crop(edges, min(1, min(edges.size) // 3))).sum[0]
