"""The cells that ruling lines enclose."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product, takewhile

from PIL import Image, ImageStat

from docflow.reading.ocr import cuttings
from docflow.reading.ocr.cuttings import Piece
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
    for box in cuttings.pieces(rules.both, (0, 0, *ink.size), _NEAR):
        x0, y0, x1, y1 = box
        xs = _lines(rules.down.crop(box).getprojection()[0], x0, x1)
        ys = _lines(rules.across.crop(box).getprojection()[1], y0, y1)
        head = _band_above(shown, (x0, ys[0], x1, y1))
        if len(xs) > 2 and len(ys) + len(head) > 2:
            yield _Lattice(xs, head + ys, rules, ink, ys[0]).grid()


def _lines(marks: list[int], start: int, end: int) -> list[int]:
    """The middles of the lines. An open side counts as one."""
    lines = cuttings.stretches([1, *marks[1:-1], 1], _NEAR)
    return [min(end, start + (first + last) // 2) for first, last in lines]


def _band_above(shown: Image.Image, box: Piece) -> list[int]:
    """The top of a dark heading row, in which rules do not show."""
    x0, y0, x1, y1 = box
    dark = _DARK * ImageStat.Stat(shown.crop(box)).median[0]
    shades = shown.crop((x0, 0, x1, y0 + 1)).reduce((x1 - x0, 1)).tobytes()
    height = len(list(takewhile(lambda shade: shade < dark, reversed(shades[: -_NEAR // 2]))))
    return [y0 - _NEAR // 2 - height] if _NEAR < height < min(y0 - _NEAR, y1 - y0) else []


@dataclass(frozen=True)
class _Lattice:
    xs: list[int]
    ys: list[int]
    rules: Rules
    ink: Image.Image
    ruled_from: int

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
        return y != self.ruled_from and not any(map(_is_drawn, tops))


def _is_drawn(marks: list[int]) -> bool:
    return sum(marks) > 0.6 * len(marks)
