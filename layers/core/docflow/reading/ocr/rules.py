"""Rule detection: find a page's horizontal and vertical lines by morphological opening.

Tesseract takes a ruled table for a picture and skips its text, so rules are erased before OCR.
"""

from dataclasses import dataclass
from typing import Self

from PIL import Image, ImageChops

from docflow.reading.ocr.crops import binarize
from docflow.reading.ocr.morphology import dilate, opening

_INK_THRESHOLD_LEVEL = 190
"""This is lighter than the threshold for text, because a thin rule scans as grey."""
_KERNEL_RADIUS_SHARE = 1 / 40
"""Half the shortest rule, as a share of the page's longer side. A letter's stroke is shorter."""
_MIN_KERNEL_RADIUS_PX = 40
_MAX_KERNEL_RADIUS_PX = 200
"""These bound that radius, because the size of text does not follow a tiny or a huge page's."""
_KERNEL_SCALES = (1, 2, 4)
"""The search is repeated with longer kernels, since a longer rule may be thicker."""
_MIN_ASPECT = 16
"""A rule is at least this many times as long as it is thick, and the stroke of a letter is not."""
_STRIDE_PX = 8
"""This many pixels along a rule are judged as one, for speed."""
_FRINGE_SHARE = 1 / 32
"""A rule's mask is widened by this share of the kernel's radius, to cover its blurred edges."""


@dataclass(frozen=True)
class RuleMasks:
    """The masks of a page's rules, each of the page's size."""

    horizontal: Image.Image
    vertical: Image.Image

    @classmethod
    def from_image(cls, image: Image.Image) -> Self:
        """Detect the rules in an image of dark ink on light paper."""
        ink = binarize(image, _INK_THRESHOLD_LEVEL)
        return cls(_detect_rules(ink, 1, 0), _detect_rules(ink, 0, 1))

    @property
    def both(self) -> Image.Image:
        """The mask of all rules."""
        return ImageChops.lighter(self.horizontal, self.vertical)


def _detect_rules(ink: Image.Image, x: int, y: int) -> Image.Image:
    """Return the mask of the long, thin ink that runs along the unit vector (x, y)."""
    stride = _STRIDE_PX * x or 1, _STRIDE_PX * y or 1
    long = ink.reduce(stride).point(lambda mean: 255 * (mean == 255))
    rules = Image.new("L", long.size)
    radius = round(max(ink.size) * _KERNEL_RADIUS_SHARE)
    radius = min(max(radius, _MIN_KERNEL_RADIUS_PX), _MAX_KERNEL_RADIUS_PX)
    for scale in _KERNEL_SCALES:
        along, across = scale * radius // _STRIDE_PX, scale * radius // _MIN_ASPECT
        long = opening(long, (along * x, along * y))
        if not long.getbbox():
            break
        thick = opening(long, (across * y, across * x))
        rules.paste(255, ImageChops.subtract(long, thick))
    if not rules.getbbox():
        return Image.new("L", ink.size)
    fringe = int(radius * _FRINGE_SHARE)
    extent = 0, 0, ink.width / stride[0], ink.height / stride[1]
    widened = dilate(rules, (x or fringe, y or fringe))
    return widened.resize(ink.size, Image.Resampling.NEAREST, extent)
