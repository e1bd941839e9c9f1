"""Pictures as small `data:` addresses that every browser shows and none can run."""

import re
from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageChops

from docflow.reading import scans

_IMAGE_SIDE = 800
_MOST_PIXELS = 100_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "HEIF", "AVIF", "JPEG2000", "ICO")
"""Named, because for some others Pillow starts an outside program."""
_FOUR_SHADES = [round(shade / 85) * 85 for shade in range(256)]
_SVG_SIDE = rb"""<svg[^<>]{0,4096}?\s%b=["']([1-9]\d{0,5})(?:\.\d*)?(?:px|pt|mm)?["']"""
_USUAL_SVG_SIZE = 480, 320


@dataclass(frozen=True)
class Picture:
    address: str
    width: float
    height: float
    """An image's size is in pixels, and a page's in points, as its boxes are."""


def stored_image(path: Path, kind: str) -> Picture | None:
    """None for one that can't be drawn, such as an EMF."""
    if kind == "image/svg+xml":
        return _sealed_svg(path.read_bytes())
    try:
        with path.open("rb") as stream, Image.open(stream, formats=_FORMATS) as file:
            if file.width * file.height > _MOST_PIXELS:
                return None
            image = scans.normalize_frame(file)
    except (OSError, ValueError, SyntaxError):  # Pillow reports a damaged file as any of these.
        return None
    image.thumbnail((_IMAGE_SIDE, _IMAGE_SIDE))
    return Picture(as_photo(image), *image.size)


def as_photo(image: Image.Image) -> str:
    image.save(data := BytesIO(), "WEBP", quality=60, method=2)
    return _address("image/webp", data.getvalue())


def as_print(image: Image.Image) -> str:
    """Black on white stays sharp in four shades, at under half the size of a photo."""
    grey = image.convert("L")
    if not _is_print(image, grey):
        return as_photo(image)
    grey.point(_FOUR_SHADES).save(data := BytesIO(), "WEBP", lossless=True, quality=20, method=1)
    return _address("image/webp", data.getvalue())


def _is_print(image: Image.Image, grey: Image.Image) -> bool:
    small = image.reduce(8).convert("RGB")
    tint = ImageChops.difference(small, small.convert("L").convert("RGB"))
    has_colour = any(tint.convert("L").histogram()[8:])
    return not has_colour and sum(grey.histogram()[248:]) > 0.75 * grey.width * grey.height


def _sealed_svg(data: bytes) -> Picture:
    """An SVG's scripts run if it is opened in a tab of its own, but never as another's image."""
    width, height = _svg_size(data)
    seal = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">'
        f'<image width="100%" height="100%" href="{_address("image/svg+xml", data)}"/></svg>'
    )
    return Picture(_address("image/svg+xml", seal.encode()), width, height)


def _svg_size(data: bytes) -> tuple[int, int]:
    """Without a viewBox, an SVG is stretched to the shape of whatever holds it."""
    width, height = (re.search(_SVG_SIDE % side, data) for side in (b"width", b"height"))
    return (int(width[1]), int(height[1])) if width and height else _USUAL_SVG_SIZE


def _address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"
