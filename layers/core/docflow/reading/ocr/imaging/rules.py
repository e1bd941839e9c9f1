"""Find a page's horizontal and vertical rules by greyscale morphology, and erase them.

A rule is ink that survives an opening along its length and not one across it. So a pale rule is
found as well as a black one, on paper or on shading. Tesseract takes a ruled table for a picture
and skips its text, so rules are erased before OCR.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

from PIL import Image, ImageChops

from docflow.model import geometry
from docflow.reading.ocr.imaging.components import find_components
from docflow.reading.ocr.imaging.morphology import dilate, erode, opening
from docflow.reading.ocr.imaging.projection import PixelBox, binarize, projection_runs

_MIN_CONTRAST_LEVELS = 16
"""A rule is at least this much darker than the paper or the shading around it."""
_KERNEL_RADIUS_SHARE = 1 / 40
"""Half the shortest rule, as a share of the page's longer side. A letter's stroke is shorter."""
_MIN_KERNEL_RADIUS_PX = 40
_MAX_KERNEL_RADIUS_PX = 200
"""These bound that radius, because the size of text does not follow a tiny or a huge page's."""
_KERNEL_SCALES = (1, 2, 4)
"""The search is repeated with longer kernels, since a longer rule may be thicker."""
_MIN_ASPECT = 14
"""A rule is at least this many times as long as it is thick, and the stroke of a letter is not."""
_STRIDE_PX = 8
"""This many pixels along a rule are judged as one, for speed."""
_SAMPLE_PX = 2
"""The narrowest gap that is seen in a stride. It must be as narrow as those between letters."""
_MIN_ROW_HEIGHT_RADII, _MAX_ROW_HEIGHT_RADII = 1 / 4, 3
"""Between rules this far apart, a stroke from one to the other is a rule, however short."""
_MAX_STROKE_RADII = 1 / 4
_MIN_SOLID_SHARE = 0.93
"""Such a stroke is at most that wide and covers this much of the way, as a letter does not."""
_MAX_INKED_EDGE_SHARE = 0.2


class PageRules(NamedTuple):
    """The boxes of a page's rules."""

    horizontal: Sequence[PixelBox] = ()
    vertical: Sequence[PixelBox] = ()


def remove(image: Image.Image, edges: Iterable[PixelBox] = ()) -> tuple[Image.Image, PageRules]:
    """Return a copy of a page of dark ink on light paper without its rules, and those rules.

    The `edges` of shaded rows count as rules.
    """
    radius = round(max(image.size) * _KERNEL_RADIUS_SHARE)
    radius = min(max(radius, _MIN_KERNEL_RADIUS_PX), _MAX_KERNEL_RADIUS_PX)
    clean = image.copy()
    horizontal = list(_Search(image, radius, is_vertical=False).erase_from(clean))
    for edge in edges:
        if not _crosses_print(edge, clean):
            horizontal.append(_align(edge, horizontal))
    vertical = list(_Search(image, radius, is_vertical=True).erase_from(clean))
    for x0, y0, x1, y1 in list(_find_short_verticals(clean, horizontal, radius)):
        clean.paste(255, (x0 - 1, y0, x1 + 1, y1))
        vertical.append((x0, y0, x1, y1))
    return clean, PageRules(horizontal, vertical)


@dataclass(frozen=True)
class _Search:
    """The search for the rules of one direction.

    It works on a copy of the page in which they are horizontal, each pixel is a stride long, and a
    higher level is darker.
    """

    image: Image.Image
    radius: int
    is_vertical: bool

    def erase_from(self, clean: Image.Image) -> Iterator[PixelBox]:
        """Yield each rule's box, and erase the rule. A letter that is much darker stays whole."""
        lines = _find_long_thin_ink(self._shrink(), self.radius)
        for left, top, right, bottom in find_components(
            lines.point(lambda level: 255 * (level > 0))
        ):
            part = left - 1, top - 1, right + 1, bottom + 1
            levels = dilate(lines.crop(part), (1, 1))
            if self._is_rule((left, top, right, bottom), _quantile(levels, 1)):
                box = self._on_page(part)
                ink = ImageChops.invert(clean.crop(box))
                limit = self._turn(levels.point(_max_rule_level))
                excess = ImageChops.subtract(ink, limit.resize(ink.size, Image.Resampling.NEAREST))
                clean.paste(255, box, binarize(excess, 1))
                yield box

    def _shrink(self) -> Image.Image:
        """Return the lightest sample of each stride, so that gaps in the ink stay open."""
        samples = self._turn(
            self.image.reduce((1, _SAMPLE_PX) if self.is_vertical else (_SAMPLE_PX, 1))
        )
        step = _STRIDE_PX // _SAMPLE_PX
        size = max(samples.width // step, 1), samples.height
        picks = (
            samples.transform(size, Image.Transform.AFFINE, (step, 0, at - (step - 1) / 2, 0, 1, 0))
            for at in range(step)
        )
        return ImageChops.invert(reduce(ImageChops.lighter, picks))

    def _is_rule(self, part: PixelBox, level: int) -> bool:
        """Whether long, thin ink is neither the grain of shading nor the blur between letters."""
        left, top, right, bottom = part
        reach = self.radius // 3
        own, around = (
            255 - _quantile(self.image.crop(self._on_page(box)), 0.5)
            for box in (part, (left, max(top - reach, 0), right, bottom + reach))
        )
        return level >= around + _MIN_CONTRAST_LEVELS and own <= _max_rule_level(level)

    def _turn(self, image: Image.Image) -> Image.Image:
        return image.transpose(Image.Transpose.TRANSPOSE) if self.is_vertical else image

    def _on_page(self, part: PixelBox) -> PixelBox:
        start, top, end, bottom = part[0] * _STRIDE_PX, part[1], part[2] * _STRIDE_PX, part[3]
        return (top, start, bottom, end) if self.is_vertical else (start, top, end, bottom)


def _align(edge: PixelBox, rules: list[PixelBox]) -> PixelBox:
    """Move an edge onto the rule that is drawn along it, if any, so that the two are one line."""
    along = next((rule for rule in rules if geometry.intersects(rule, edge)), edge)
    return edge[0], along[1], edge[2], along[3]


def _crosses_print(edge: PixelBox, clean: Image.Image) -> bool:
    inked = binarize(clean.crop(edge)).getprojection()[0]
    return sum(inked) > _MAX_INKED_EDGE_SHARE * len(inked)


def _max_rule_level(palest: int) -> int:
    """Return how dark a rule can be in places, given how dark its palest stretch is."""
    return 2 * (palest + _MIN_CONTRAST_LEVELS) if palest else 0


def _quantile(image: Image.Image, share: float) -> int:
    """Return the lowest level that this share of the pixels does not exceed."""
    return bisect_left(list(accumulate(image.histogram())), share * image.width * image.height)


def _find_long_thin_ink(darkness: Image.Image, radius: int) -> Image.Image:
    """Return the horizontal lines, each as dark as its palest stretch, and 0 elsewhere."""
    lines = Image.new("L", darkness.size)
    cores = erode(darkness, (radius // _STRIDE_PX, 0))
    has_core = cores.point(lambda level: level >= _MIN_CONTRAST_LEVELS).getprojection()[1]
    margin = max(_KERNEL_SCALES) * radius // _MIN_ASPECT
    for top, bottom in projection_runs(has_core, 2 * margin):
        band = 0, top - 1, darkness.width, bottom + 1
        long, found = darkness.crop(band), lines.crop(band)
        for scale in _KERNEL_SCALES:
            long = opening(long, (scale * radius // _STRIDE_PX, 0))
            contrast = ImageChops.subtract(long, opening(long, (0, scale * radius // _MIN_ASPECT)))
            is_thin = contrast.point(lambda level: 255 * (level >= _MIN_CONTRAST_LEVELS))
            found = ImageChops.lighter(found, ImageChops.darker(long, is_thin))
        lines.paste(found, band)
    return lines


def _find_short_verticals(
    image: Image.Image, horizontal: list[PixelBox], radius: int
) -> Iterator[PixelBox]:
    """Yield the thin strokes that cross a row from its upper rule to its lower one."""
    widest = round(_MAX_STROKE_RADII * radius)
    for x0, top, x1, bottom in _find_rows(horizontal, radius):
        left, right = max(x0 - widest, 0), min(x1 + widest, image.width)  # A rule may stop at one.
        row = image.crop((left, top, right, bottom))
        ink = binarize(row, _quantile(row, 0.5) - _MIN_CONTRAST_LEVELS)
        solid = [mean >= _MIN_SOLID_SHARE * 255 for mean in ink.reduce((1, ink.height)).tobytes()]
        for start, end in projection_runs(solid, widest // 2):
            if end - start <= widest:
                yield left + start, top, left + end, bottom


def _find_rows(horizontal: list[PixelBox], radius: int) -> Iterator[PixelBox]:
    """Yield the space between each rule and the next below it, if that suits a table's row."""
    rules = sorted(horizontal, key=lambda box: box[1])
    tops = [box[1] for box in rules]
    for x0, _, x1, top in rules:
        first, last = (
            bisect_left(tops, top + radii * radius)
            for radii in (_MIN_ROW_HEIGHT_RADII, _MAX_ROW_HEIGHT_RADII)
        )
        if below := next((box for box in rules[first:last] if box[0] < x1 and x0 < box[2]), None):
            yield max(x0, below[0]), top, min(x1, below[2]), below[1]
