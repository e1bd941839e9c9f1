"""Cut a page's ink into phrases by projection profiles, without reading it.

A phrase is print on one line that no rule or wide gap divides. An em here is the median height of
the ink of the page's lines.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Self

from PIL import Image

from docflow.reading.ocr.crops import PixelBox, binarize, projection_runs

_STRIPS = 12
"""Lines are measured in this many vertical strips, since those of two columns need not be level."""
_MIN_LINE_HEIGHT_PX = 7
_MIN_GAP_EM = 1
"""A wider gap separates two phrases."""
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
_MIN_LEADER_DOTS = 2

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
        """Whether a piece has the size of one line of print."""
        is_too_tall = box[3] - box[1] >= _MAX_PHRASE_HEIGHT_EM * self.em
        return box[2] - box[0] >= _MIN_PHRASE_WIDTH_PX and not (is_too_tall or self.is_mark(box))

    def without_leader(self, phrase: PixelBox) -> PixelBox:
        """Return a phrase's box without the row of dots at its end, which would be misread."""
        x, y, _, bottom = phrase
        line = self.ink.crop(phrase)
        glyphs = projection_runs(line.getprojection()[0])
        kept = len(glyphs)
        while kept > 1 and self._is_dot(line, glyphs[kept - 1]):
            kept -= 1
        has_leader = len(glyphs) - kept >= _MIN_LEADER_DOTS
        return (x, y, x + glyphs[kept - 1][1], bottom) if has_leader else phrase

    def _is_dot(self, line: Image.Image, glyph: _Extent) -> bool:
        start, end = glyph
        _, top, _, bottom = line.crop((start, 0, end, line.height)).getbbox() or (0, 0, 0, 0)
        return max(end - start, bottom - top) < _MAX_MARK_HEIGHT_EM * self.em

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
        """Return the runs of inked columns that wide gaps separate, or gaps that had a rule."""
        x, top, _, bottom = region
        middle = (top + bottom) / 2
        ruled = {(x0 + x1) // 2 - x for x0, y0, x1, y1 in self.column_rules if y0 < middle < y1}
        cuts = sorted(at for at in ruled if 0 < at < len(profile) and not profile[at])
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
