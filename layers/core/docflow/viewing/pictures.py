"""Encode pictures as small `data:` URLs that every browser shows and that can run no script."""

import re
from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageChops

from docflow.reading import scans

_MAX_IMAGE_SIDE = 800
_MAX_PIXELS = 100_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "HEIF", "AVIF", "JPEG2000", "ICO")
"""The formats that may be opened. For some others Pillow starts an outside program."""
_FOUR_SHADES = [round(shade / 85) * 85 for shade in range(256)]
_SVG_SIDE = rb"""<svg[^<>]{0,4096}?\s%b=["']([1-9]\d{0,5})(?:\.\d*)?(?:px|pt|mm)?["']"""
_DEFAULT_SVG_SIZE = 480, 320


@dataclass(frozen=True)
class InlineImage:
    """A picture that is embedded in the HTML page."""

    url: str
    width: float
    height: float
    """An image's size is in pixels, and a page's in points, as its boxes are."""


def load_image(path: Path, kind: str) -> InlineImage | None:
    """Return a stored image at a size for display, or None if it can't be drawn, like an EMF."""
    if kind == "image/svg+xml":
        return _wrap_svg(path.read_bytes())
    try:
        with path.open("rb") as stream, Image.open(stream, formats=_FORMATS) as file:
            if file.width * file.height > _MAX_PIXELS:
                return None
            image = scans.normalize_frame(file)
    except (OSError, ValueError, SyntaxError):  # Pillow reports a damaged file as any of these.
        return None
    image.thumbnail((_MAX_IMAGE_SIDE, _MAX_IMAGE_SIDE))
    return InlineImage(encode_photo(image), *image.size)


def encode_photo(image: Image.Image) -> str:
    """Return a `data:` URL of the image as lossy WebP."""
    image.save(data := BytesIO(), "WEBP", quality=60, method=2)
    return _data_url("image/webp", data.getvalue())


def encode_compact(image: Image.Image) -> str:
    """Return a `data:` URL of a page, in four shades of grey if it is black on white.

    Print stays sharp that way, at under half the size of a photo.
    """
    grey = image.convert("L")
    if not _is_black_on_white(image, grey):
        return encode_photo(image)
    grey.point(_FOUR_SHADES).save(data := BytesIO(), "WEBP", lossless=True, quality=20, method=1)
    return _data_url("image/webp", data.getvalue())


def _is_black_on_white(image: Image.Image, grey: Image.Image) -> bool:
    small = image.reduce(8).convert("RGB")
    tint = ImageChops.difference(small, small.convert("L").convert("RGB"))
    has_colour = any(tint.convert("L").histogram()[8:])
    return not has_colour and sum(grey.histogram()[248:]) > 0.75 * grey.width * grey.height


def _wrap_svg(data: bytes) -> InlineImage:
    """Wrap an SVG as an image within another.

    Its scripts would run if it were opened in a tab of its own, but never run in an image.
    """
    width, height = _svg_size(data)
    wrapper = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">'
        f'<image width="100%" height="100%" href="{_data_url("image/svg+xml", data)}"/></svg>'
    )
    return InlineImage(_data_url("image/svg+xml", wrapper.encode()), width, height)


def _svg_size(data: bytes) -> tuple[int, int]:
    """Return the SVG's own size, without which it would be stretched to its wrapper's shape."""
    width, height = (re.search(_SVG_SIDE % side, data) for side in (b"width", b"height"))
    return (int(width[1]), int(height[1])) if width and height else _DEFAULT_SVG_SIZE


def _data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"
