"""Cut a page's ink into phrases by projection profiles, without reading it.

A phrase is print on one line that no rule or wide gap divides. An em here is the median height of
the ink of the page's lines.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import median
from typing import Self

from PIL import Image

from docflow.reading.ocr.imaging.projection import PixelBox, binarize, projection_runs

_STRIPS = 12
"""Lines are measured in this many vertical strips, since those of two columns need not be level."""
_MIN_LINE_HEIGHT_PX = 7
_MIN_GAP_EM = 1.5
"""A wider gap separates two phrases. A typewriter's space is narrower."""
_MAX_MARK_HEIGHT_EM = 0.35
"""Flatter ink is a dot, an accent, a dash or a speck, and not a letter."""
_MAX_ACCENT_GAP_EM = 1 / 7
_MAX_LINE_HEIGHT_EM = 1.8
"""Taller ink may be several lines that touch."""
_MAX_VALLEY_SHARE = 0.15
"""A row between two such lines has at most this share of the ink of their fullest row."""
_MAX_PHRASE_HEIGHT_EM = 2.5
"""Taller ink that cannot be cut is a title, a drawing or sideways text."""
_MIN_PHRASE_WIDTH_PX = 3
_MIN_INK_SHARE = 0.05
"""A box with less ink holds specks, or a piece of a drawn line."""
_MIN_SOLID_SHARE = 0.9
_MAX_STEM_EM = 0.3
"""Wider solid ink is no letter's stem. It is a chart's bar, or the dark border of a scan."""
_MIN_DASH_ASPECT = 1.7
_MIN_HYPHEN_EM = 0.22
_MIN_SPECK_GAP_EM = 0.5
"""A dot that is nearer to a letter is punctuation."""

_Extent = tuple[int, int]


@dataclass(frozen=True)
class Segmenter:
    """A page's ink, with what is needed to cut it."""

    ink: Image.Image
    em: float
    """It is 0 if the page has no print."""
    column_rules: Sequence[PixelBox]

    @classmethod
    def from_image(cls, image: Image.Image, column_rules: Sequence[PixelBox]) -> Self:
        """Measure a page whose rules have been erased."""
        ink, width = binarize(image), image.width // _STRIPS + 1
        for rule in column_rules:
            ink.paste(0, rule)  # Erasing leaves the places where a rule is unusually dark.
        strips = (ink.crop((x, 0, x + width, ink.height)) for x in range(0, ink.width, width))
        heights = (b - a for strip in strips for a, b in projection_runs(strip.getprojection()[1]))
        return cls(
            ink, median([h for h in heights if h >= _MIN_LINE_HEIGHT_PX] or [0]), column_rules
        )

    def cut(self) -> Iterator[PixelBox]:
        """Yield the pieces of ink that can be cut no further: phrases, marks and drawings."""
        waiting = [(0, 0, *self.ink.size)] if self.em else []
        while waiting:
            region = waiting.pop()
            if (parts := self._split(region)) == [region]:
                yield region
            else:
                waiting += reversed(parts)

    def is_mark(self, box: PixelBox) -> bool:
        """Whether a piece is too flat to hold a letter."""
        return box[3] - box[1] <= _MAX_MARK_HEIGHT_EM * self.em

    def is_phrase(self, box: PixelBox) -> bool:
        """Whether a piece has the size and the density of one line of print."""
        width, height = box[2] - box[0], box[3] - box[1]
        fits = _MIN_LINE_HEIGHT_PX <= height < _MAX_PHRASE_HEIGHT_EM * self.em
        if not fits or width < _MIN_PHRASE_WIDTH_PX or self.is_mark(box):
            return False
        share = self.ink.reduce((width, height), box).tobytes()[0] / 255
        is_stem = width <= _MAX_STEM_EM * self.em
        return share > _MIN_INK_SHARE and (is_stem or share < _MIN_SOLID_SHARE)

    def is_dot(self, box: PixelBox) -> bool:
        """Whether a piece is a mark other than a dash."""
        width, height = box[2] - box[0], box[3] - box[1]
        is_dash = width >= max(_MIN_DASH_ASPECT * height, _MIN_HYPHEN_EM * self.em)
        return self.is_mark(box) and not is_dash

    def find_glyphs(self, box: PixelBox) -> list[PixelBox]:
        """Return the parts of a line between blank columns, each with the line's height."""
        x, top, _, bottom = box
        columns = projection_runs(self.ink.crop(box).getprojection()[0])
        return [(x + start, top, x + end, bottom) for start, end in columns]

    def trim(self, phrase: PixelBox) -> PixelBox:
        """Return a phrase's box without a dot leader, and without specks before or after it."""
        glyphs = self.find_glyphs(phrase)
        kept = glyphs[self._count_strays(glyphs) : len(glyphs) - self._count_strays(glyphs[::-1])]
        return self.fit((*kept[0][:2], *kept[-1][2:])) if kept else phrase

    def fit(self, box: PixelBox) -> PixelBox:
        """Return the box around the ink in a box."""
        x, y, _, _ = box
        left, top, right, bottom = self.ink.crop(box).getbbox() or (0, 0, 0, 0)
        return x + left, y + top, x + right, y + bottom

    def _count_strays(self, glyphs: list[PixelBox]) -> int:
        """Count the dots that the glyphs start with. A single one near a letter is not counted."""
        count = len(list(takewhile(self.is_dot, map(self.fit, glyphs))))
        if count == 1 < len(glyphs):
            dot, letter = glyphs[:2]
            return max(letter[0] - dot[2], dot[0] - letter[2]) >= _MIN_SPECK_GAP_EM * self.em
        return count

    def _split(self, region: PixelBox) -> list[PixelBox]:
        """Split a region at blank rows, or else at blank columns, or else between its lines."""
        x, y, right, bottom = region
        crop = self.ink.crop(region)
        x_profile, y_profile = crop.getprojection()
        if (rows := self._find_rows(y_profile)) == [(0, crop.height)]:
            if (columns := self._find_columns(x_profile, region)) != [(0, crop.width)]:
                return [(x + start, y, x + end, bottom) for start, end in columns]
            if crop.height > _MAX_LINE_HEIGHT_EM * self.em:
                rows = self._find_touching_lines(crop)
        return [(x, y + start, right, y + end) for start, end in rows]

    def _find_rows(self, profile: Sequence[int]) -> list[_Extent]:
        """Return the runs of inked rows. Dots and accents stay with the letters under them."""
        rows: list[_Extent] = []
        for start, end in projection_runs(profile):
            is_close = rows and start - rows[-1][1] <= _MAX_ACCENT_GAP_EM * self.em
            has_accent = is_close and rows[-1][1] - rows[-1][0] <= _MAX_MARK_HEIGHT_EM * self.em
            rows.append((rows.pop()[0] if has_accent else start, end))
        return rows

    def _find_columns(self, profile: Sequence[int], region: PixelBox) -> list[_Extent]:
        """Return the runs of inked columns that wide gaps separate, or the place of a rule."""
        x, top, _, bottom = region
        crossing = [rule for rule in self.column_rules if rule[1] < (top + bottom) / 2 < rule[3]]
        cuts = sorted(
            at
            for x0, y0, x1, y1 in crossing
            if 0 < (at := (x0 + x1) // 2 - x) < len(profile)
            and (not profile[at] or (y0 <= top and bottom <= y1))
        )
        return [
            (left + start, left + end)
            for left, right in pairwise([0, *cuts, len(profile)])
            for start, end in projection_runs(profile[left:right], round(_MIN_GAP_EM * self.em))
        ]

    def _find_touching_lines(self, crop: Image.Image) -> list[_Extent]:
        """Return the lines between the rows that only a few descenders or specks cross."""
        means = crop.reduce((crop.width, 1)).tobytes()
        limit = _MAX_VALLEY_SHARE * max(means)
        runs = projection_runs([mean > limit for mean in means])
        cores = [(start, end) for start, end in runs if end - start > _MAX_MARK_HEIGHT_EM * self.em]
        cuts = [min(range(a[1], b[0]), key=means.__getitem__) for a, b in pairwise(cores)]
        return list(pairwise([0, *cuts, crop.height]))
