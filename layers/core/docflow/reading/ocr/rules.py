"""Erase ruling lines. Tesseract takes a ruled table for a picture, and skips its text."""

from PIL import Image, ImageChops

from docflow.reading.ocr.morphology import lightest, without_short_light

_INK = 190
_SHORTEST = 1 / 40
"""Half a rule's length, as a share of the page's longer side."""
_SLENDERNESS = 16
"""A rule is at least this many times as long as it is thick; the stroke of a letter is not."""
_STRIDE = 8
"""Pixels along a rule that are judged as one, for speed."""


def erased(image: Image.Image) -> Image.Image:
    """The image has dark print on light paper."""
    ink = image.point(lambda shade: 255 * (shade < _INK))
    reach = min(max(round(max(image.size) * _SHORTEST), 40), 200)
    girth, strides = reach // _SLENDERNESS, reach // _STRIDE
    result = image.copy()
    for stride, along, across in (
        ((_STRIDE, 1), (strides, 0), (0, girth)),
        ((1, _STRIDE), (0, strides), (girth, 0)),
    ):
        solid = ink.reduce(stride).point(lambda mean: 255 * (mean == 255))
        if (long := without_short_light(solid, along)).getbbox():
            rules = lightest(ImageChops.subtract(long, without_short_light(long, across)), (1, 1))
            extent = (0, 0, image.width / stride[0], image.height / stride[1])
            result.paste(255, mask=rules.resize(image.size, Image.Resampling.NEAREST, extent))
    return result
