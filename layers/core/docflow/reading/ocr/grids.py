"""The cells that ruling lines enclose."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from PIL import Image, ImageStat

from docflow.reading.ocr import crops
from docflow.reading.ocr.crops import Piece
from docflow.reading.ocr.rules import Rules

_NEAR = 12
"""Pixels within which two lines are one."""
_DARK = 0.75
"""Of the shade of the paper."""


@dataclass(frozen=True, slots=True)
class Slot:
    box: Piece
    rowspan: int
    colspan: int


Grid = list[list[Slot]]
"""As in HTML, a row leaves out the places that a span covers."""


def found(rules: Rules, shown: Image.Image, ink: Image.Image) -> Iterator[Grid]:
    """`shown` is the page with its shading, and `ink` a mask of its print."""
    for box in crops.pieces(rules.both, (0, 0, *ink.size), _NEAR):
        x0, y0, x1, y1 = box
        xs = _lines([x0, x1 - 1, *_marked(rules.down.crop(box).getprojection()[0], x0)])
        if len(xs) > 2:
            edges = _edges_of_bands(shown, box)
            ys = _lines(
                [y0, y1 - 1, *edges, *_marked(rules.across.crop(box).getprojection()[1], y0)]
            )
            if len(ys) > 2:
                yield _Lattice(xs, ys, edges, rules, ink).grid()


def _marked(marks: Sequence[int], start: int) -> Iterator[int]:
    return (place for place, mark in enumerate(marks, start) if mark)


def _lines(places: list[int]) -> list[int]:
    """The middle of each cluster of places."""
    wanted = set(places)
    marks = [place in wanted for place in range(max(places) + 1)]
    return [(first + last) // 2 for first, last in crops.stretches(marks, _NEAR)]


def _edges_of_bands(shown: Image.Image, box: Piece) -> list[int]:
    """Rules do not show in a dark row, so its edges stand for them."""
    x0, y0, x1, y1 = box
    limit = _DARK * ImageStat.Stat(shown.crop(box)).median[0]
    dark = shown.crop((x0, 0, x1, shown.height)).point(lambda shade: 255 * (shade < limit))
    rows = [share > 0.55 * 255 for share in dark.reduce((dark.width, 1)).tobytes()]
    return [
        edge
        for top, bottom in crops.stretches(rows, _NEAR // 2)
        if 2 * _NEAR < bottom - top < y1 - y0 and top < y1 + _NEAR and bottom > y0 - _NEAR
        for edge in (top, bottom)
    ]


@dataclass(frozen=True)
class _Lattice:
    xs: list[int]
    ys: list[int]
    edges_of_bands: list[int]
    rules: Rules
    ink: Image.Image

    def grid(self) -> Grid:
        rows, columns = len(self.ys) - 1, len(self.xs) - 1
        free = set(product(range(rows), range(columns)))
        grid: Grid = [[] for _ in range(rows)]
        for row, column in sorted(free):
            if (row, column) not in free:
                continue
            right, bottom = column + 1, row + 1
            while (row, right) in free and self._runs_on(row, right):
                right += 1
            while bottom < rows and self._is_open(bottom, column, right):
                bottom += 1
            free -= set(product(range(row, bottom), range(column, right)))
            box = self.xs[column], self.ys[row], self.xs[right], self.ys[bottom]
            grid[row].append(Slot(box, bottom - row, right - column))
        return grid

    def _runs_on(self, row: int, column: int) -> bool:
        """Whether a cell goes on into this column: no line, and no print of the column's own."""
        x, top, bottom = self.xs[column], self.ys[row], self.ys[row + 1]
        border = x - _NEAR // 2, top, x + _NEAR // 2, bottom
        if _is_drawn(self.rules.down.crop(border).getprojection()[1]):
            return False
        beyond = x, top, self.xs[column + 1], bottom
        return bool(self.ink.crop(border).getbbox() or not self.ink.crop(beyond).getbbox())

    def _is_open(self, row: int, left: int, right: int) -> bool:
        y = self.ys[row]
        tops = (
            self.rules.across.crop((x0, y - _NEAR, x1, y + _NEAR)).getprojection()[0]
            for x0, x1 in pairwise(self.xs[left : right + 1])
        )
        is_at_a_band = any(abs(edge - y) <= _NEAR for edge in self.edges_of_bands)
        return not is_at_a_band and not any(map(_is_drawn, tops))


def _is_drawn(marks: list[int]) -> bool:
    return sum(marks) > 0.6 * len(marks)
