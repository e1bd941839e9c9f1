"""Ruling lines. Tesseract takes a ruled table for a picture, and skips its text."""

from dataclasses import dataclass

from PIL import Image, ImageChops

from docflow.reading.ocr.morphology import Reach, lightest, without_short_light

_INK = 190
_SHORTEST = 1 / 40
"""Half a rule's length, as a share of the page's longer side."""
_SLENDERNESS = 16
"""A rule is at least this many times as long as it is thick; the stroke of a letter is not."""
_STRIDE = 8
"""Pixels along a rule that are judged as one, for speed."""


@dataclass(frozen=True)
class Rules:
    """Masks, of the image's size."""

    across: Image.Image
    down: Image.Image

    @classmethod
    def on(cls, image: Image.Image) -> "Rules":
        """The image has dark print on light paper."""
        ink = image.point(lambda shade: 255 * (shade < _INK))
        return cls(_running(ink, (1, 0)), _running(ink, (0, 1)))

    @property
    def both(self) -> Image.Image:
        return ImageChops.lighter(self.across, self.down)


def _running(ink: Image.Image, way: Reach) -> Image.Image:
    x, y = way
    stride = _STRIDE * x or 1, _STRIDE * y or 1
    long = ink.reduce(stride).point(lambda mean: 255 * (mean == 255))
    rules = Image.new("L", long.size)
    shortest = min(max(round(max(ink.size) * _SHORTEST), 40), 200)
    for reach in (shortest, 2 * shortest, 4 * shortest):
        strides, girth = reach // _STRIDE, reach // _SLENDERNESS
        long = without_short_light(long, (strides * x, strides * y))
        if not long.getbbox():
            break
        rules.paste(
            255, ImageChops.subtract(long, without_short_light(long, (girth * y, girth * x)))
        )
    if not rules.getbbox():
        return Image.new("L", ink.size)
    extent = 0, 0, ink.width / stride[0], ink.height / stride[1]
    fringe = shortest // 32
    return lightest(rules, (x or fringe, y or fringe)).resize(
        ink.size, Image.Resampling.NEAREST, extent
    )
