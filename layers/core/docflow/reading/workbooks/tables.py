"""Turn a sheet's cells into text and tables.

A table has only the rows and columns that hold something. An empty column separates two tables if a
column of labels follows it. Before a column of figures it is only spacing.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, repeat
from pathlib import Path

from docflow.model.elements import Cell, Element, Item, ReadWarning, Row, table_elements
from docflow.reading.table_regions import (
    RegionSplitter,
    StyledText,
    cell_content,
    count_header_rows,
    value_kind,
)
from docflow.reading.workbooks.spool import Spool

SheetRow = tuple[int, dict[int, str]]
"""A row's number, and its filled cells by column. Empty rows and cells take no room."""

Merges = dict[int, dict[int, tuple[int, int]]]
"""The last row and column of each merged range, by its first row and then its first column."""

_SAMPLE_ROWS = 50
_MAX_EMPTY_CELL_RUN = 64


def read_cells(rows: Iterable[SheetRow], merges: Merges, scratch: Path) -> Iterator[Item]:
    """Yield a sheet's titles, notes and tables, from the top down and then from the left."""
    for part in RegionSplitter(rows):
        if isinstance(part, Element):
            yield part
            continue
        region = _Region(part, merges, scratch)
        if edges := region.split_columns():
            for side in _split_at(region.rows, edges, scratch):
                yield from read_cells(side, merges, scratch)
        else:
            yield from region.elements()


def _split_at(
    rows: Iterable[SheetRow], edges: list[int], scratch: Path
) -> list[Spool[dict[int, str]]]:
    """Split rows into side-by-side parts. Each edge is the first column of a part."""
    sides = [Spool[dict[int, str]](scratch) for _ in range(len(edges) + 1)]
    for number, cells in rows:
        parts: dict[int, dict[int, str]] = {}
        for column, text in cells.items():
            parts.setdefault(bisect_right(edges, column), {})[column] = text
        for side, part in parts.items():
            sides[side].append((number, part))
    return sides


class _Region:
    """Consecutive rows that hold one table, or several side by side."""

    def __init__(self, rows: Iterable[SheetRow], merges: Merges, scratch: Path) -> None:
        self.rows = Spool[dict[int, str]](scratch)
        self._merges = merges
        self._row_numbers: list[int] = []
        used: set[int] = set()
        for row in rows:
            self.rows.append(row)
            self._row_numbers.append(row[0])
            used.update(row[1])
        self._columns = sorted(used)
        self._top = list(islice(self.rows, _SAMPLE_ROWS))
        self._covers_text = False

    def split_columns(self) -> list[int]:
        """Return the first column of each table but the leftmost. A table has two or more."""
        merged_to = {
            last for number, _ in self._top for _, last in self._merges.get(number, {}).values()
        }
        edges, start = [], 0
        for place, (left, column) in enumerate(pairwise(self._columns[:-1]), 1):
            has_gap = column > left + 1 and column - 1 not in merged_to
            if has_gap and place - start > 1 and self._begins_table(place):
                edges.append(column)
                start = place
        return edges

    def _begins_table(self, place: int) -> bool:
        column, beside = self._columns[place : place + 2]
        texts = [cells[column] for _, cells in self._top if column in cells][1:]
        are_labels = all(
            value_kind(text) == "label" and any(map(str.isalpha, text)) for text in texts
        )
        return beside == column + 1 and bool(texts) and are_labels

    def elements(self) -> Iterator[Item]:
        """Yield the region as one table, with a warning if a merge hides a value."""
        yield from table_elements(self._table_rows(), self._header_rows())
        if self._covers_text:
            yield ReadWarning("covered-cells", "Values that lie under merged cells are left out.")

    def _header_rows(self) -> int:
        merged = {
            place
            for place, ((number, _), (_, below)) in enumerate(pairwise(self._top))
            for first, (_, last) in self._merges.get(number, {}).items()
            if last > first and last in below
        }
        return count_header_rows([cells for _, cells in self._top], merged)

    def _table_rows(self) -> Iterator[Row]:
        columns, merges = self._columns, self._merges
        is_narrow = len(columns) <= _MAX_EMPTY_CELL_RUN
        blanks = repeat("")
        # Each open row span: its last row, its columns and its text.
        spanning: list[tuple[int, range, str]] = []
        for index, (number, cells) in enumerate(self.rows):
            if is_narrow and not spanning and number not in merges:
                texts = list(map(cells.get, columns, blanks))
                yield list(map(_to_cell, texts)) if StyledText in map(type, texts) else texts
                continue
            row = {bisect_left(columns, at): _to_cell(text) for at, text in cells.items()}
            covered = [(places, text) for _, places, text in spanning]
            for first, (last_row, last) in merges.get(number, {}).items():
                if first in cells:
                    places = range(bisect_left(columns, first), bisect_right(columns, last))
                    height = bisect_right(self._row_numbers, last_row) - index
                    row[places.start] = Cell((cell_content(cells[first]),), height, len(places))
                    covered.append((places[1:], cells[first]))
                    spanning.append((index + height - 1, places, cells[first]))
            spanning = [span for span in spanning if span[0] > index]
            yield list(self._fill_row(row, covered))

    def _fill_row(
        self, row: dict[int, str | Cell], covered: list[tuple[range, str]]
    ) -> Iterator[str | Cell]:
        """Yield the cells that no span covers, with empty cells in the gaps."""
        shown = {place: text for places, text in covered for place in places}
        for before, place in pairwise([-1, *sorted(row.keys() | shown.keys()), len(self._columns)]):
            gap = place - before - 1
            yield from [Cell((), colspan=gap)] if gap > _MAX_EMPTY_CELL_RUN else [""] * gap
            if place in shown:
                self._covers_text |= place in row and row[place] != _to_cell(shown[place])
            elif place in row:
                yield row[place]


def _to_cell(text: str) -> str | Cell:
    return Cell((text.spans,)) if isinstance(text, StyledText) else text
