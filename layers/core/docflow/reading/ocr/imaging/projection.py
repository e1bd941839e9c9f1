"""Binarise an image, and cut its ink into parts by projection profiles."""

import re
from collections.abc import Iterator, Sequence

from PIL import Image

from docflow.model.geometry import Box

PixelBox = tuple[int, int, int, int]
"""x0, y0, x1, y1 in whole pixels, from the top left of an image."""

_INK_THRESHOLD_LEVEL = 150
"""Darker pixels are ink. The pale fringe of a letter is not, so gaps between lines stay open."""
_MIN_CROP_HEIGHT_SHARE = 0.5
"""A crop with less of the expected height is a speck or an underline."""


def binarize(image: Image.Image, threshold: float = _INK_THRESHOLD_LEVEL) -> Image.Image:
    """Return the mask of the ink: the pixels that are darker than `threshold`."""
    return image.point(lambda level: 255 * (level < threshold))


def to_pixels(box: Box) -> PixelBox:
    """Return the box with its edges at the nearest whole pixels."""
    x0, y0, x1, y1 = map(round, box)
    return x0, y0, x1, y1


def projection_runs(profile: Sequence[int], max_gap: int = 0) -> list[tuple[int, int]]:
    """Return the start and end of each run of ones, joining runs up to `max_gap` zeros apart."""
    return [run.span() for run in re.finditer(b"\1(\0{0,%d}\1)*" % max_gap, bytes(profile))]


def xy_cut(mask: Image.Image, region: PixelBox, size: int) -> Iterator[PixelBox]:
    """Split a region recursively at blank rows, and at blank columns wider than `size`.

    `size` is also the expected height of a part, and much flatter ones are left out.
    """
    x_profile, y_profile = mask.crop(region).getprojection()
    rows = [
        (y0, y1) for y0, y1 in projection_runs(y_profile) if y1 - y0 > size * _MIN_CROP_HEIGHT_SHARE
    ]
    columns = [(0, len(x_profile))] if len(rows) > 1 else projection_runs(x_profile, size)
    x, y = region[:2]
    for part in ((x + x0, y + y0, x + x1, y + y1) for y0, y1 in rows for x0, x1 in columns):
        yield from [part] if part == region else xy_cut(mask, part, size)
