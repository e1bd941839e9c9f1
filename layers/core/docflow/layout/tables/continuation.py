"""Repeat a table's header on the pages that it runs on to, where the document does not."""

from collections.abc import Sequence

from docflow.layout.page import Block
from docflow.model.elements import Row, Table, text_of

_NOT_BODY = ("header", "footer", "aside", "figure")


def starts_with_table(blocks: list[Block]) -> bool:
    """Whether an analysed page begins with a table, which may go on from the page before."""
    return _first_table(blocks) is not None


def continue_table(previous: list[Block], blocks: list[Block]) -> None:
    """Give the table that begins a page the header of the one that ends the page before.

    This is done in place, if the two have the same columns, and the second has no header.
    """
    start, rest = _first_table(previous[::-1]), _first_table(blocks)
    if not (start and start.table and rest and rest.table and start.table.header_rows):
        return
    header, places = start.table.rows[: start.table.header_rows], _match_columns(start, rest)
    if places is None or _has_own_header(rest, header):
        return
    rows = rest.table.rows
    if len(places) < len(start.columns):
        if any(len(row) != len(places) for row in rows):
            return
        placed = (dict(zip(places, row, strict=True)) for row in rows)
        rows = [[cells.get(column, "") for column in range(len(start.columns))] for cells in placed]
    rest.table, rest.columns = Table([*header, *rows], len(header)), start.columns


def _first_table(blocks: list[Block]) -> Block | None:
    first = next((block for block in blocks if block.kind not in _NOT_BODY), None)
    return first if first and first.columns else None


def _match_columns(start: Block, rest: Block) -> list[int] | None:
    """Return the column of `start` that each column of `rest` lies in, if each has its own."""
    if len(start.columns) == len(rest.columns):
        pairs = zip(start.columns, rest.columns, strict=True)
        is_same = all(b[0] > b[1] or _overlap(a, b) > 0 for a, b in pairs)
        return list(range(len(start.columns))) if is_same else None
    places = []
    for extent in rest.columns:
        overlap, place = max((_overlap(own, extent), at) for at, own in enumerate(start.columns))
        if overlap <= 0 or place in places:
            return None
        places.append(place)
    return places if 2 * len(places) > len(start.columns) else None


def _overlap(a: tuple[float, float], b: tuple[float, float]) -> float:
    return min(a[1], b[1]) - max(a[0], b[0])


def _has_own_header(block: Block, header: Sequence[Row]) -> bool:
    """Whether a table starts with any of these headings, or with a row that is set as headings."""
    assert block.table
    first, *others = block.table.rows
    headings = {text for row in header for text in _texts(row)}
    top = min(run.box[3] for run in block.runs)
    is_bold = [run.font.is_bold for run in block.runs if run.box[1] < top]
    is_bolder = all(is_bold) and 2 * sum(run.font.is_bold for run in block.runs) < len(block.runs)
    is_wordier = not _has_digits(first) and all(map(_has_digits, others))
    return (
        2 * len(headings.intersection(_texts(first))) > len(_texts(first))
        or is_bolder
        or is_wordier
    )


def _texts(row: Row) -> list[str]:
    texts = (cell if isinstance(cell, str) else text_of(Table([[cell]])) for cell in row)
    return list(filter(None, texts))


def _has_digits(row: Row) -> bool:
    return any(map(str.isdigit, "".join(_texts(row))))
