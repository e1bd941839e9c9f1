"""Addresses and ranges of cells. Rows and columns count from 0."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

MAX_ROWS, MAX_COLUMNS = 2**20, 2**14

_CORNER = r"\$?([A-Z]{1,3})?\$?(\d{1,9})?"
_RANGE = re.compile(rf"{_CORNER}(?::{_CORNER})?", re.IGNORECASE)


class Area(NamedTuple):
    """A rectangle of cells. It includes its last row and column."""

    top: int
    left: int
    bottom: int
    right: int

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    @property
    def filtered_rows(self) -> range:
        """The rows that a filter on it may hide. One on a header alone takes all those below."""
        return range(self.top + 1, self.bottom + 1 if self.bottom > self.top else MAX_ROWS)


WHOLE_SHEET = Area(0, 0, MAX_ROWS - 1, MAX_COLUMNS - 1)


def parse_areas(references: str | None) -> list[Area]:
    """Parse a list of ranges such as `A1:B3 D4 F:F`, skipping whatever is no range."""
    areas = []
    for found in filter(None, map(_RANGE.fullmatch, (references or "").split())):
        left, top, right, bottom = found.groups() if ":" in found[0] else found.groups()[:2] * 2
        rows = (int(top) - 1, int(bottom) - 1) if top and bottom else WHOLE_SHEET[::2]
        columns = (column_index(left), column_index(right)) if left and right else WHOLE_SHEET[1::2]
        areas.append(Area(min(rows), min(columns), max(rows), max(columns)))
    return areas


def covered_area(anchor: Sequence[int]) -> Area:
    """Return the cells under a drawing, from the column, offset, row and offset of two corners."""
    left, _, top, _, right, into_right, bottom, into_bottom = anchor
    return Area(
        top, left, max(top, bottom - (not into_bottom)), max(left, right - (not into_right))
    )


@lru_cache(MAX_COLUMNS)
def column_index(letters: str) -> int:
    """Return a column's index from its letters: 0 for A."""
    return sum((ord(letter) % 32) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def address(row: int, column: int) -> str:
    """Return a cell's address, such as `B2`."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


class Axis:
    """A sheet's rows or its columns, numbered anew without the hidden ones."""

    def __init__(self, hidden: Iterable[range]) -> None:
        self._starts: list[int] = []
        self._stops: list[int] = []
        for run in sorted(filter(None, hidden), key=lambda run: run.start):
            if self._stops and run.start <= self._stops[-1]:
                self._stops[-1] = max(self._stops[-1], run.stop)
            else:
                self._starts.append(run.start)
                self._stops.append(run.stop)
        lengths = (stop - start for start, stop in zip(self._starts, self._stops, strict=True))
        self._hidden_so_far = list(accumulate(lengths))
        self.hides_any = bool(self._starts)

    def place(self, number: int) -> int:
        """Return the new number of a row or column or, if it is hidden, of the next shown."""
        run = bisect_right(self._starts, number) - 1
        return number if run < 0 else max(number, self._stops[run]) - self._hidden_so_far[run]

    def hides(self, first: int, last: int) -> bool:
        """Whether all the rows or columns from `first` to `last` are hidden."""
        run = bisect_right(self._starts, first) - 1
        return run >= 0 and max(first, last) < self._stops[run]
