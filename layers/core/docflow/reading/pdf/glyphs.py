"""Glyph runs: glyphs in a row, in one style.

A glyph run keeps the position of every glyph, so that the steps of `text_layer.py` can hide, mark
and join single glyphs.
"""

import math
from bisect import bisect, bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from operator import attrgetter
from typing import NamedTuple

from pypdfium2 import raw

from docflow.layout.fonts import PLAIN, FontStyle
from docflow.layout.page import ASCENT_EM, DESCENT_EM
from docflow.layout.tables.rules import Rule
from docflow.model.geometry import Box
from docflow.reading.pdf.calls import Color, Handle, Matrix
from docflow.reading.pdf.objects import Clip, transform

INFERRED, TYPED = 1, 2
"""The kinds of space: one that PDFium infers from a gap, and one that the file has."""

_ANGLE_STEP = 15


class GlyphStyle(NamedTuple):
    """How a glyph run is painted, and what the file says that it is."""

    size: float
    font: FontStyle = PLAIN
    angle: int = 0
    """The direction of the baseline, in clockwise degrees."""
    color: Color = (0, 0, 0, 255)
    render_mode: int = raw.FPDF_TEXTRENDERMODE_FILL
    clip: Clip = Clip((0, 0, 0, 0))
    is_blended: bool = False
    """Whether it is painted with transparency, a blend mode or a soft mask."""
    marks: frozenset[str] = frozenset()
    tagged_level: int | None = None
    is_struck: bool = False

    @property
    def is_invisible(self) -> bool:
        """Whether it is not painted at all, as the text of an OCR layer is not."""
        return bool(self.render_mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


@dataclass(eq=False, slots=True)
class GlyphRun:
    """Consecutive glyphs on one baseline, in one style. Each list has an entry for each glyph.

    Positions are upright coordinates, turned by the style's angle: for level text, `starts` and
    `ends` are values of x, and `baseline` is a value of y.
    """

    style: GlyphStyle
    baseline: float
    texts: list[str]
    starts: list[float]
    ends: list[float]
    spaces: bytes
    """The kind of space before each glyph, or 0 for none."""
    indices: list[int]
    """PDFium's index of each glyph's character."""
    objects: list[Handle]

    @classmethod
    def from_text(
        cls, text: str, style: GlyphStyle, baseline: float, start: float, end: float
    ) -> "GlyphRun":
        """Set text that PDFium has no glyphs for between two points. Each word is one glyph."""
        words = text.split()
        step, count = (end - start) / len(" ".join(words)), len(words)
        edges = list(accumulate((len(word) + 1 for word in words), initial=0))
        starts = [start + step * at for at in edges[:-1]]
        ends = [start + step * (at - 1) for at in edges[1:]]
        return cls(
            style, baseline, words, starts, ends, bytes([TYPED] * count), [-1] * count, [0] * count
        )

    @property
    def text(self) -> str:
        """Its glyphs, with no spaces."""
        return "".join(self.texts)

    def slice(self, first: int, last: int) -> "GlyphRun":
        """Return the glyphs from `first` up to `last`."""
        part = slice(first, last)
        lists = self.texts[part], self.starts[part], self.ends[part], self.spaces[part]
        return GlyphRun(self.style, self.baseline, *lists, self.indices[part], self.objects[part])

    def split(self, flags: Sequence[bool]) -> Iterator[tuple[bool, "GlyphRun"]]:
        """Yield each stretch of glyphs that have the same flag, with that flag."""
        first = 0
        for flag, alike in groupby(flags):
            last = first + len(list(alike))
            yield flag, self.slice(first, last)
            first = last

    def extend(self, following: "GlyphRun") -> None:
        """Append the glyphs of another run, in place."""
        self.texts += following.texts
        self.starts += following.starts
        self.ends += following.ends
        self.spaces += following.spaces
        self.indices += following.indices
        self.objects += following.objects

    def set_space(self, at: int, kind: int) -> None:
        """Set the kind of space before a glyph, if the run has a glyph at that place."""
        if at < len(self.spaces):
            self.spaces = self.spaces[:at] + bytes([kind]) + self.spaces[at + 1 :]

    def restyled(self, **changes: object) -> "GlyphRun":
        """Return the run with some fields of its style changed."""
        return replace(self, style=self.style._replace(**changes))  # type: ignore[arg-type]

    def middles(self) -> list[float]:
        """Return the position of each glyph's middle."""
        return [(start + end) / 2 for start, end in zip(self.starts, self.ends, strict=True)]

    def box(self, first: int = 0, last: int | None = None) -> Box:
        """Return the upright box of the glyphs from `first` up to `last`."""
        start, end = min(self.starts[first:last]), max(self.ends[first:last])
        return line_box(start, end, self.baseline, self.style.size, self.style.angle)


def line_box(start: float, end: float, baseline: float, size: float, angle: int) -> Box:
    """Return the upright box of text that runs from `start` to `end` along a baseline."""
    box = (
        start,
        baseline - ASCENT_EM * size,
        end if end > start else start,
        baseline + DESCENT_EM * size,
    )
    return transform(box, rotation(angle)) if angle else box


def rotation(degrees: float) -> Matrix:
    """Return the matrix that turns upright coordinates clockwise about their origin."""
    cos, sin = (round(f(math.radians(degrees)), 12) for f in (math.cos, math.sin))
    return cos, sin, -sin, cos, 0, 0


def round_angle(degrees: float) -> int:
    """Round an angle coarsely, so that the skewed text of a scan counts as level."""
    return round(degrees / _ANGLE_STEP) * _ANGLE_STEP % 360


class RowIndex:
    """Glyph runs, looked up by baseline."""

    def __init__(self, runs: Iterable[GlyphRun]) -> None:
        self._runs = sorted(runs, key=attrgetter("baseline"))
        self._baselines = [run.baseline for run in self._runs]
        self._largest = max([run.style.size for run in self._runs], default=0)

    def along(
        self, line: Rule, heights_em: tuple[float, float], reach_em: float = 0
    ) -> list[GlyphRun]:
        """Return, from the left, the level runs that a line passes at a height between these two.

        Heights are above the baseline. A run may stop `reach_em` short of the line's ends.
        """
        (y, left, right), (lowest, highest) = line, heights_em
        found = [
            run
            for run in self.between(
                y + self._largest * min(lowest, 0), y + self._largest * max(highest, 0)
            )
            if lowest * (size := run.style.size) <= run.baseline - y <= highest * size
            and run.starts[0] - reach_em * size < right
            and left < run.ends[-1] + reach_em * size
            and not run.style.angle
        ]
        return sorted(found, key=lambda run: run.starts[0])

    def between(self, top: float, bottom: float) -> list[GlyphRun]:
        """Return the runs whose baselines lie between two heights, from the top."""
        return self._runs[bisect_left(self._baselines, top) : bisect(self._baselines, bottom)]

    def near(self, run: GlyphRun, reach: float) -> list[GlyphRun]:
        """Return the runs of the same angle whose baselines are this close to that of `run`."""
        found = self.between(run.baseline - reach, run.baseline + reach)
        return [other for other in found if other.style.angle == run.style.angle]
