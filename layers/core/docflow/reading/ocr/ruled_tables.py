"""Find the tables that have a full grid of rules, and OCR them cell by cell.

Given a whole table, Tesseract mixes up its rows and columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from PIL import Image, ImageStat

from docflow.model import geometry
from docflow.model.elements import Cell
from docflow.model.geometry import Box
from docflow.reading.ocr import crops
from docflow.reading.ocr.crops import PixelBox, projection_runs
from docflow.reading.ocr.recognizer import Recognizer
from docflow.reading.ocr.rules import RuleMasks
from docflow.reading.ocr.words import OcrWord, confident_share, join_words

_SNAP_PX = 12
"""Lines this close are one line, as with a double rule. No text would fit between them."""
_MIN_GRID_LINES = 3
"""A table has two rows and two columns at least. Fewer lines make a frame."""
_MIN_BORDER_SHARE = 0.6
"""A cell's border exists if this share of it is drawn, since a scan breaks thin rules."""
_MAX_BAND_BRIGHTNESS = 0.75
"""Shading that has less than this share of the paper's grey level can hide a rule."""
_MIN_BAND_WIDTH_SHARE = 0.55
"""A shaded row is dark over this share of the table's width, and a line of text is not."""
_MIN_BAND_HEIGHT_PX = 2 * _SNAP_PX
"""A thinner band is itself a rule."""
_MAX_LINES_PER_CELL = 10
"""With more, the rules frame columns of running text."""
_MAX_NUMBERS_PER_CELL = 2
"""More lines of bare numbers in one cell belong to rows that have no rules between them."""
_MIN_FILLED_SHARE = 0.25
"""A grid with text in a smaller share of its cells is that of a chart."""
_MIN_CONFIDENT_SHARE = 0.6
"""A grid whose text reads worse is that of a drawing."""
_SPECK_PX = 3
"""Ink this narrow, or this close to a cell's border, is what erasing a rule left behind."""
_MAX_ACCENT_GAP_SHARE = 1 / 7
"""A dot or an accent is within this share of the cell's tallest line from its letter."""
_MIN_LINE_HEIGHT_SHARE = 1 / 3
"""Ink with less than this share of the height of the cell's tallest line is noise."""


@dataclass(frozen=True, slots=True)
class OcrTable:
    """A table that was read by OCR, with its box in pixels and all the words of its cells."""

    box: Box
    rows: list[list[Cell]]
    words: list[OcrWord]


@dataclass(frozen=True, slots=True)
class _CellBox:
    """The place of a cell that is yet to be read."""

    box: PixelBox
    rowspan: int
    colspan: int


_CellGrid = list[list[_CellBox]]
"""Rows of cells. As in HTML, a row leaves out the places that a span covers."""


def read(
    original: Image.Image, clean: Image.Image, rules: RuleMasks, recognizer: Recognizer
) -> list[OcrTable]:
    """Return the page's ruled tables.

    `original` is the upright page, and `clean` is the same without its shading and rules.
    """
    if not rules.vertical.getbbox():
        return []
    ink = crops.binarize(clean)
    grids = _find_grids(rules, original, ink)
    return [table for grid in grids if (table := _read_table(grid, clean, ink, recognizer))]


def _find_grids(rules: RuleMasks, original: Image.Image, ink: Image.Image) -> Iterator[_CellGrid]:
    for box in crops.xy_cut(rules.both, (0, 0, *ink.size), _SNAP_PX):
        x0, y0, x1, y1 = box
        xs = _snap([x0, x1 - 1, *_positions(rules.vertical.crop(box).getprojection()[0], x0)])
        if len(xs) < _MIN_GRID_LINES:
            continue
        band_edges = _find_band_edges(original, box)
        rule_ys = _positions(rules.horizontal.crop(box).getprojection()[1], y0)
        ys = _snap([y0, y1 - 1, *band_edges, *rule_ys])
        if len(ys) >= _MIN_GRID_LINES:
            yield _Lattice(xs, ys, band_edges, rules, ink).build_cells()


def _positions(profile: Sequence[int], start: int) -> Iterator[int]:
    """Yield the coordinates at which a projection profile is set."""
    return (position for position, is_set in enumerate(profile, start) if is_set)


def _snap(positions: list[int]) -> list[int]:
    """Return the middle of each cluster of nearby coordinates."""
    present = set(positions)
    profile = [position in present for position in range(max(positions) + 1)]
    return [(first + last) // 2 for first, last in projection_runs(profile, _SNAP_PX)]


def _find_band_edges(original: Image.Image, box: PixelBox) -> list[int]:
    """Return the top and bottom of each dark row, which stand in for the rules that it hides."""
    x0, y0, x1, y1 = box
    threshold = _MAX_BAND_BRIGHTNESS * ImageStat.Stat(original.crop(box)).median[0]
    dark = crops.binarize(original.crop((x0, 0, x1, original.height)), threshold)
    rows = [mean > _MIN_BAND_WIDTH_SHARE * 255 for mean in dark.reduce((dark.width, 1)).tobytes()]
    return [
        edge
        for top, bottom in projection_runs(rows, _SNAP_PX // 2)
        if _MIN_BAND_HEIGHT_PX < bottom - top < y1 - y0
        and top < y1 + _SNAP_PX
        and bottom > y0 - _SNAP_PX
        for edge in (top, bottom)
    ]


@dataclass(frozen=True)
class _Lattice:
    """The coordinates of a table's grid lines, with the masks that show which parts are drawn."""

    xs: list[int]
    ys: list[int]
    band_edges: list[int]
    rules: RuleMasks
    ink: Image.Image

    def build_cells(self) -> _CellGrid:
        """Return the cells, each extended right and then down until it meets a border."""
        rows, columns = len(self.ys) - 1, len(self.xs) - 1
        free = set(product(range(rows), range(columns)))
        grid: _CellGrid = [[] for _ in range(rows)]
        for row, column in sorted(free):
            if (row, column) not in free:
                continue
            right, bottom = column + 1, row + 1
            while (row, right) in free and self._spans_into_column(row, right):
                right += 1
            while bottom < rows and self._spans_into_row(bottom, column, right):
                bottom += 1
            free -= set(product(range(row, bottom), range(column, right)))
            box = self.xs[column], self.ys[row], self.xs[right], self.ys[bottom]
            grid[row].append(_CellBox(box, bottom - row, right - column))
        return grid

    def _spans_into_column(self, row: int, column: int) -> bool:
        """Whether the column has neither a left border nor text of its own in this row."""
        x, top, bottom = self.xs[column], self.ys[row], self.ys[row + 1]
        border = x - _SNAP_PX // 2, top, x + _SNAP_PX // 2, bottom
        if _is_drawn(self.rules.vertical.crop(border).getprojection()[1]):
            return False
        beyond = x, top, self.xs[column + 1], bottom
        return bool(self.ink.crop(border).getbbox() or not self.ink.crop(beyond).getbbox())

    def _spans_into_row(self, row: int, left: int, right: int) -> bool:
        """Whether the row has no top border in any of these columns."""
        y = self.ys[row]
        borders = (
            self.rules.horizontal.crop((x0, y - _SNAP_PX, x1, y + _SNAP_PX)).getprojection()[0]
            for x0, x1 in pairwise(self.xs[left : right + 1])
        )
        is_band_edge = any(abs(edge - y) <= _SNAP_PX for edge in self.band_edges)
        return not is_band_edge and not any(map(_is_drawn, borders))


def _is_drawn(border: list[int]) -> bool:
    return sum(border) > _MIN_BORDER_SHARE * len(border)


def _read_table(
    grid: _CellGrid, clean: Image.Image, ink: Image.Image, recognizer: Recognizer
) -> OcrTable | None:
    """OCR each cell. Return None if the content shows that the grid is not a table's."""
    lines = {cell: _find_text_lines(ink, cell.box) for row in grid for cell in row}
    if max(map(len, lines.values())) > _MAX_LINES_PER_CELL:
        return None
    readings = iter(recognizer.read_lines(clean, [b for boxes in lines.values() for b in boxes]))
    words = {
        # A bar is what remains of a rule.
        cell: [word for _ in boxes for word in next(readings) if word.text != "|"]
        for cell, boxes in lines.items()
    }
    all_words = [word for cell_words in words.values() for word in cell_words]
    filled_share = sum(map(bool, words.values())) / len(words)
    if filled_share < _MIN_FILLED_SHARE or confident_share(all_words) < _MIN_CONFIDENT_SHARE:
        return None
    if any(_is_column_of_numbers(lines[cell], words[cell]) for cell in words):
        return None
    rows = [[Cell((join_words(words[c]),), c.rowspan, c.colspan) for c in row] for row in grid]
    return OcrTable(geometry.union(cell.box for cell in words), rows, all_words)


def _is_column_of_numbers(lines: list[PixelBox], words: list[OcrWord]) -> bool:
    has_letters = any(char.isalpha() for word in words for char in word.text)
    return min(len(lines), len(words)) > _MAX_NUMBERS_PER_CELL and not has_letters


def _find_text_lines(ink: Image.Image, cell: PixelBox) -> list[PixelBox]:
    """Return the box of each line of text in a cell, with its dots and accents."""
    x, y = cell[0] + _SPECK_PX, cell[1] + _SPECK_PX
    inside = ink.crop((x, y, cell[2] - _SPECK_PX, cell[3] - _SPECK_PX))
    profile = inside.getprojection()[1]
    tallest = max((bottom - top for top, bottom in projection_runs(profile)), default=0)
    lines = []
    for top, bottom in projection_runs(profile, int(tallest * _MAX_ACCENT_GAP_SHARE)):
        left, _, right, _ = inside.crop((0, top, inside.width, bottom)).getbbox() or (0, 0, 0, 0)
        if right - left > _SPECK_PX and bottom - top > tallest * _MIN_LINE_HEIGHT_SHARE:
            lines.append((x + left, y + top, x + right, y + bottom))
    return lines
