"""Drop the blank rows and columns that a web page's tables use for spacing."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

from docflow.model.elements import Cell, Element, Item, Row, Table, text_of


def drop_spacers(item: Item) -> Item:
    """Return a table without the rows and columns in which no text starts.

    Any other item, and a table with a cell that spans rows, is returned as it is.
    """
    if not (isinstance(item, Element) and isinstance(table := item.content, Table)):
        return item
    if any(isinstance(cell, Cell) and cell.rowspan > 1 for row in table.rows for cell in row):
        return item
    starts = [[at.start for at, cell in _place(row) if _has_text(cell)] for row in table.rows]
    if not (columns := sorted({column for row in starts for column in row})):
        return item
    rows = [_narrow(row, columns) for row, texts in zip(table.rows, starts, strict=True) if texts]
    return replace(item, content=Table(rows, sum(map(bool, starts[: table.header_rows]))))


def _place(row: Row) -> Iterator[tuple[range, str | Cell]]:
    """Yield each cell with the columns that it covers."""
    end = 0
    for cell in row:
        start, end = end, end + (cell.colspan if isinstance(cell, Cell) else 1)
        yield range(start, end), cell


def _has_text(cell: str | Cell) -> bool:
    parts = cell.content if isinstance(cell, Cell) else (cell,)
    return any(text_of(part).strip() for part in parts)


def _narrow(row: Row, columns: Sequence[int]) -> Row:
    """Return the row as it is in a table that has only these columns."""
    cells: list[str | Cell] = []
    for at, cell in _place(row):
        if colspan := bisect_left(columns, at.stop) - bisect_left(columns, at.start):
            cells.append(replace(cell, colspan=colspan) if isinstance(cell, Cell) else cell)
    return cells
