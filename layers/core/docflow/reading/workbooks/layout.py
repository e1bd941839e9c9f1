"""A sheet's cells as text and tables.

A table has only the rows and columns that hold something, so distance costs nothing. An empty
column parts two tables when a column of names follows it; before figures it is only spacing.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path

from docflow.model.elements import Cell, Element, Item, ReadWarning, Row, table_elements
from docflow.reading.table_regions import RegionSplitter, count_header_rows, value_kind
from docflow.reading.workbooks.sheet import Line, Merges, Spool

_SAMPLE_ROWS = 50
_LONGEST_RUN_OF_EMPTY_CELLS = 64


def laid_out(lines: Iterable[Line], merges: Merges, scratch: Path) -> Iterator[Item]:
    for part in RegionSplitter(lines):
        if isinstance(part, Element):
            yield part
            continue
        block = _Block(part, merges, scratch)
        if edges := block.edges():
            for side in _cut(block.lines, edges, scratch):
                yield from laid_out(side, merges, scratch)
        else:
            yield from block.table()


def _cut(lines: Iterable[Line], edges: list[int], scratch: Path) -> list[Spool]:
    sides = [Spool(scratch) for _ in range(len(edges) + 1)]
    for number, cells in lines:
        parts: dict[int, dict[int, str]] = {}
        for column, text in cells.items():
            parts.setdefault(bisect_right(edges, column), {})[column] = text
        for side, part in parts.items():
            sides[side].append((number, part))
    return sides


class _Block:
    """Rows that belong together: one table, or several side by side."""

    def __init__(self, lines: Iterable[Line], merges: Merges, scratch: Path) -> None:
        self.lines = Spool(scratch)
        self._merges = merges
        self._numbers: list[int] = []
        used: set[int] = set()
        for line in lines:
            self.lines.append(line)
            self._numbers.append(line[0])
            used.update(line[1])
        self._columns = sorted(used)
        self._top = list(islice(self.lines, _SAMPLE_ROWS))
        self._covers_text = False

    def edges(self) -> list[int]:
        """The first column of each table but the leftmost. A table has at least two."""
        merged_to = {
            last for number, _ in self._top for _, last in self._merges.get(number, {}).values()
        }
        edges, start = [], 0
        for place, (left, column) in enumerate(pairwise(self._columns[:-1]), 1):
            is_parted = column > left + 1 and column - 1 not in merged_to
            if is_parted and place - start > 1 and self._begins_table(place):
                edges.append(column)
                start = place
        return edges

    def _begins_table(self, place: int) -> bool:
        column, beside = self._columns[place : place + 2]
        texts = [cells[column] for _, cells in self._top if column in cells][1:]
        are_names = all(
            value_kind(text) == "label" and any(map(str.isalpha, text)) for text in texts
        )
        return beside == column + 1 and bool(texts) and are_names

    def table(self) -> Iterator[Item]:
        yield from table_elements(self._rows(), self._header_rows())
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

    def _rows(self) -> Iterator[Row]:
        columns, merges = self._columns, self._merges
        is_narrow = len(columns) <= _LONGEST_RUN_OF_EMPTY_CELLS
        spanning: list[tuple[int, range, str]] = []
        for index, (number, cells) in enumerate(self.lines):
            if is_narrow and not spanning and number not in merges:
                yield [cells.get(column, "") for column in columns]
                continue
            row: dict[int, str | Cell] = {bisect_left(columns, at): cells[at] for at in cells}
            covered = [(places, text) for _, places, text in spanning]
            for first, (last_row, last) in merges.get(number, {}).items():
                if first in cells:
                    places = range(bisect_left(columns, first), bisect_right(columns, last))
                    height = bisect_right(self._numbers, last_row) - index
                    row[places.start] = Cell((cells[first],), height, len(places))
                    covered.append((places[1:], cells[first]))
                    spanning.append((index + height - 1, places, cells[first]))
            spanning = [span for span in spanning if span[0] > index]
            yield list(self._placed(row, covered))

    def _placed(
        self, row: dict[int, str | Cell], covered: list[tuple[range, str]]
    ) -> Iterator[str | Cell]:
        """The cells that no span covers, with empty ones between them."""
        shown = {place: text for places, text in covered for place in places}
        for before, place in pairwise([-1, *sorted(row.keys() | shown.keys()), len(self._columns)]):
            gap = place - before - 1
            yield from [Cell((), colspan=gap)] if gap > _LONGEST_RUN_OF_EMPTY_CELLS else [""] * gap
            if place in shown:
                self._covers_text |= row.get(place, shown[place]) != shown[place]
            elif place in row:
                yield row[place]
