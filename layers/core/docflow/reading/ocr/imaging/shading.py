"""Find the edges of shaded rows, which divide a table as its rules do."""

from collections.abc import Iterator

from PIL import Image, ImageChops, ImageStat

from docflow.reading.ocr.imaging.components import find_components
from docflow.reading.ocr.imaging.projection import PixelBox

_MIN_STEP_LEVELS = 8
"""Rows that are shaded in turn differ by at least this. A shadow changes more gradually."""
_MIN_LENGTH_SHARE = 1 / 6
"""An edge is at least this share of the page's width."""
_MIN_ASPECT = 20
"""A shape that is thicker for its length is the outline of a photograph or a shadow."""
_BLUR_PX = 2
"""An edge is spread over this many rows of the background's estimate."""
_SIDE_PX = 3
"""The two sides of an edge are compared over this many rows of it."""


def find_edges(image: Image.Image, background: Image.Image) -> Iterator[PixelBox]:
    """Yield the level lines at which the background of a page, as estimated, changes abruptly."""
    above = background.copy()
    above.paste(background, (0, _BLUR_PX))
    steps = ImageChops.difference(background, above)
    mask = steps.point(lambda step: 255 * (step >= _MIN_STEP_LEVELS))
    x_scale, y_scale = image.width / background.width, image.height / background.height
    for x0, y0, x1, y1 in find_components(mask) if mask.getbbox() else ():
        if x1 - x0 < max(_MIN_LENGTH_SHARE * background.width, _MIN_ASPECT * (y1 - y0)):
            continue
        left, right = round(x0 * x_scale), round(x1 * x_scale)
        top, bottom = round((y0 - _BLUR_PX) * y_scale), round(y1 * y_scale)
        side = round(_SIDE_PX * y_scale)
        # The estimate also has steps where the print of a band disturbed it.
        upper, lower = (
            ImageStat.Stat(image.crop((left, y, right, y + side))).median[0]
            for y in (top - side, bottom)
        )
        if abs(upper - lower) >= _MIN_STEP_LEVELS:
            yield left, top, right, bottom
