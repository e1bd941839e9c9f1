"""Rows of cells as Table elements. Every reader's tables are written here, so all look alike."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import islice

from docflow.model.elements import Category, Element
from docflow.model.geometry import Box

MAX_ROWS = 1000
"""Rows in one element, besides the header."""

_MARKUP_OR_LINE_END = re.compile("[&<>\n-\r\x1c-\x1e\x85\u2028\u2029]")


@dataclass(frozen=True, slots=True)
class Table:
    """A table inside a cell."""

    rows: Sequence["Row"]
    header_rows: int = 0


@dataclass(frozen=True, slots=True)
class Cell:
    content: str | Sequence[str | Table]
    rowspan: int = 1
    colspan: int = 1


Row = Sequence[str | Cell]
"""As in HTML, a row leaves out the places that a span covers."""


def table_elements(
    rows: Iterable[Row], header_rows: int = 1, bbox: Box | None = None
) -> Iterator[Element]:
    """One element, or for a long table several, each with the header. Rows are read lazily."""
    remaining = iter(rows)
    header = _take(remaining, header_rows)
    body = _take(remaining, MAX_ROWS)
    if header and not body:
        yield Element(Category.TABLE, _html(header, []), bbox=bbox)
    while body:
        yield Element(Category.TABLE, _html(header, body), bbox=bbox)
        body = _take(remaining, MAX_ROWS)


def _take(rows: Iterator[Row], count: int) -> list[Row]:
    """The next `count` rows, and any more that their spans reach into."""
    taken: list[Row] = []
    while len(taken) < count and (row := next(rows, None)) is not None:
        if spans := [cell.rowspan for cell in row if isinstance(cell, Cell)]:
            count = max(count, len(taken) + max(spans))
        taken.append(row)
    return taken


def _html(header: Iterable[Row], body: Iterable[Row]) -> str:
    head = "".join(_row(row, "th") for row in header)
    return f"<table>{head}{''.join(_row(row, 'td') for row in body)}</table>"


def _row(row: Row, tag: str) -> str:
    # Nearly every row of a big table is plain text, which is several times quicker in one piece.
    texts = [cell.strip() for cell in row if isinstance(cell, str)]
    if texts and len(texts) == len(row) and not _MARKUP_OR_LINE_END.search("".join(texts)):
        return f"<tr><{tag}>{f'</{tag}><{tag}>'.join(texts)}</{tag}></tr>"
    return f"<tr>{''.join([_cell(cell, tag) for cell in row])}</tr>"


def _cell(cell: str | Cell, tag: str) -> str:
    if isinstance(cell, str):
        return f"<{tag}>{_content(cell)}</{tag}>"
    spans = f' rowspan="{cell.rowspan}"' * (cell.rowspan > 1)
    spans += f' colspan="{cell.colspan}"' * (cell.colspan > 1)
    parts = [cell.content] if isinstance(cell.content, str) else cell.content
    return f"<{tag}{spans}>{' '.join(map(_content, parts))}</{tag}>"


def _content(content: str | Table) -> str:
    if isinstance(content, Table):
        rows = iter(content.rows)
        return _html(list(islice(rows, content.header_rows)), rows)
    # The space keeps two lines apart for a consumer that strips the tags.
    return " <br>".join(escape(content.strip(), quote=False).splitlines())
