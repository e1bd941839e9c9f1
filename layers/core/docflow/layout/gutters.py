"""The gaps in a row of text, and which of them part two columns of prose."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from docflow.layout.lines import Line

# Lengths are in ems.
_NARROWEST_COLUMN = 8
_REACH = 6
_LEEWAY = 0.4

_FEWEST_ROWS = 3
_NARROWER = 0.8


class Gap(NamedTuple):
    left: Line
    right: Line

    @property
    def width(self) -> float:
        return self.right[0].box[0] - self.left[-1].box[2]

    @property
    def top(self) -> float:
        return self.right[0].box[1]


class Gutters:
    """A gutter is a gap with a column's width of text on each side, in several rows."""

    def __init__(self, rows: Iterable[list[Line]]) -> None:
        gaps = (gap for row in rows if len(row) > 1 for gap in _between_columns(row))
        self._gaps = sorted(gaps, key=lambda gap: gap.top)
        self._tops = [gap.top for gap in self._gaps]

    def __contains__(self, gap: Gap) -> bool:
        size = gap.right[0].size
        start, end = (bisect_left(self._tops, gap.top + way * _REACH * size) for way in (-1, 1))
        left, right = gap.left[-1].box[2], gap.right[0].box[0] + _LEEWAY * size
        along = [other for other in self._gaps[start:end] if left < other.right[0].box[0] < right]
        # A number that hangs out into the gutter is not a part of the column before it.
        return len(along) >= _FEWEST_ROWS and any(
            gap.left[0].box[0] < other.left[-1].box[2] for other in along
        )


def _between_columns(row: list[Line]) -> Iterator[Gap]:
    gaps = [Gap(left, right) for left, right in pairwise(row)]
    widths = [gap.width for gap in gaps]
    for index, gap in enumerate(gaps):
        # Justified lines have wide spaces too, but narrower ones.
        first, last = index, index + 1
        while first > 0 and widths[first - 1] < _NARROWER * widths[index]:
            first -= 1
        while last < len(gaps) and widths[last] < _NARROWER * widths[index]:
            last += 1
        before = gap.left[-1].box[2] - row[first][0].box[0]
        after = row[last][-1].box[2] - gap.right[0].box[0]
        if min(before, after) > _NARROWEST_COLUMN * gap.right[0].size:
            yield gap
