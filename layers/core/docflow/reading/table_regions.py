"""Find the titles, notes and tables among the rows of a sheet or a CSV file.

- A few rows of one cell each, above or below a table, are text.
- An empty row ends a table only if what follows has a header or columns of its own.
- A table's first row is its header, unless it has a figure above one of the same kind.
- A figure is a year, a date or a number. Any other value is a label.
- Below, `singles` are rows with one filled cell, and `wide` rows have more.
- Every decision looks a few rows ahead and no further, so that rows can stream.
"""

import re
from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Generic, TypeVar

from docflow.model.elements import Category, Element, Inline, Span, text_of
from docflow.text.classify import MAX_LABEL_WORDS, classify
from docflow.text.patterns import ends_sentence

Cells = TypeVar("Cells", list[str], dict[int, str])
"""A row that is not empty: a list of all its cells, or its filled cells by column."""

_NumberedRow = tuple[int, dict[int, str]]

MAX_HEADER_ROWS = 4
_MAX_TEXT_ROWS = 10
"""A longer run of single-cell rows may be a table of one column."""
_FIGURES = re.compile(
    r"(?P<year>(19|20)\d\d)"
    r"|(?P<date>\d{1,4}([-/.])\d\d?\4\d{1,4}([ T]\d.*)?|(\d\d?[- ])?[^\W\d]{3}[- ]\d{2,4})"
    r"|(?P<number>[^\w]{0,4}\d[\d\s.,:'’]*(E[-+]\d+)?[^\w]{0,4})",
    re.IGNORECASE,
)


class StyledText(str):
    """A cell's words, which also carry their styles. Tables are found from the words alone."""

    spans: tuple[Span, ...]


def cell_text(content: Inline) -> str:
    """Return the content as a string, which is a `StyledText` if it has styles."""
    if isinstance(content, str):
        return content
    text = StyledText(text_of(content))
    text.spans = content
    return text


def cell_content(text: str) -> Inline:
    """Return what `cell_text` was given."""
    return text.spans if isinstance(text, StyledText) else text


def filled_cells(cells: list[str] | dict[int, str]) -> dict[int, str]:
    """Return the cells that have text, by column."""
    if isinstance(cells, dict):
        return cells
    return {column: text for column, text in enumerate(cells) if text.strip()}


def value_kind(text: str) -> str:
    """Return what a cell holds: `year`, `date`, `number` or `label`."""
    figure = _FIGURES.fullmatch(text.strip()[:40])
    return (figure and figure.lastgroup) or "label"


def count_header_rows(top: Sequence[Cells], merged: Container[int] = ()) -> int:
    """Return how many of a table's top rows are its header.

    Headings that group columns have more headings below. Such a row has gaps between its headings,
    or cells merged across columns. `merged` holds the indexes in `top` of rows with merged cells.
    """
    rows = [filled_cells(cells) for cells in top[: MAX_HEADER_ROWS + 1]]
    if len(rows) > 1 and _is_data(rows[0], rows[1]):
        return 0
    count = 1
    while count < len(rows) - 1 and not _has_numbers(rows[count]):
        above, row, below = rows[count - 1 : count + 2]
        if count - 1 not in merged and not (len(above) < len(row) and _is_header_for(row, below)):
            break
        count += 1
    return count


def _is_data(row: dict[int, str], below: dict[int, str]) -> bool:
    """Whether a table's first row is data like the row below it, and not a header."""
    if _is_header_for(row, below) or min(row) > min(below):
        return False
    return any(
        value_kind(text) == value_kind(below.get(at, "")) != "label" for at, text in row.items()
    )


def _is_header_for(row: dict[int, str], data: dict[int, str]) -> bool:
    """Whether `row` has a label, or a year or date of another kind, above a figure in `data`."""
    pairs = {
        (value_kind(row[column]), value_kind(data[column])) for column in row.keys() & data.keys()
    }
    return any(above not in ("number", below) and below != "label" for above, below in pairs)


class RegionSplitter(Generic[Cells]):
    """Splits numbered rows into text and tables. A gap in the numbers stands for empty rows."""

    def __init__(self, rows: Iterable[tuple[int, Cells]]) -> None:
        self._rows: Iterator[tuple[int, Cells]] = iter(rows)
        self._ahead: deque[tuple[int, Cells]] = deque()

    def __iter__(self) -> Iterator[Element | Iterator[tuple[int, Cells]]]:
        """Yield text as elements, and a table as its rows, which must be read before going on."""
        at_top = True
        while self._peek(1):
            singles, wide = self._peek_singles_and_wide()
            if wide and singles and _is_partial_header(singles[-1], wide[0]):
                singles.pop()
            if not singles or (not wide and _is_one_column_table(singles, at_top)):
                yield self._table_rows()
            else:
                title = _title_row(singles, at_top) if wide else None
                for number, cells in singles:
                    self._ahead.popleft()
                    yield _text_element(*cells.values(), is_title=number == title)
            at_top = False

    def _table_rows(self) -> Iterator[tuple[int, Cells]]:
        """Yield rows until the table ends."""
        ahead, rows = self._ahead, self._rows
        if count := self._count_preamble_rows():
            yield from (ahead.popleft() for _ in range(count))
            return
        first = last = ahead.popleft()
        yield first
        while row := ahead.popleft() if ahead else next(rows, None):
            if row[0] > last[0] + 1:
                ahead.appendleft(row)
                if not self._table_continues(filled_cells(first[1]), filled_cells(last[1])):
                    return
                ahead.popleft()
            yield (last := row)

    def _count_preamble_rows(self) -> int:
        """Count the rows of name-value pairs that stand right above a wider table's header."""
        rows = [filled_cells(cells) for _, cells in self._peek(_MAX_TEXT_ROWS + 2)]
        for count, (row, below) in enumerate(pairwise(rows)):
            if max(row) > min(rows[0]) + 1:
                is_header = len(row) > 2 and not _has_numbers(row) and _is_header_for(row, below)
                return count if is_header and count > 1 else 0
        return 0

    def _table_continues(self, first: dict[int, str], last: dict[int, str]) -> bool:
        """Whether the rows after a gap belong to the table with this first and last row."""
        singles, wide = self._peek_singles_and_wide()
        columns = first.keys() | last.keys()
        if not wide:
            return singles[0][1].keys() == columns
        row, below = wide[0][1], wide[-1][1]
        if len(columns) == 1:
            return False
        if _is_header_for(row, below) and not _has_numbers(row):
            return False
        if _has_numbers(row) or "date" in map(value_kind, row.values()):
            return min(columns) <= min(row) <= max(columns) and (
                not singles or len(row) <= len(columns)
            )
        reach = row.keys() | below.keys()
        same_columns = (min(reach), max(reach)) == (min(columns), max(columns))
        return same_columns and not singles and row != first and not _is_header_for(row, last)

    def _peek_singles_and_wide(self) -> tuple[list[_NumberedRow], list[_NumberedRow]]:
        """Look ahead at the next single-cell rows, and at up to two rows after them."""
        singles: list[_NumberedRow] = []
        while len(singles) <= _MAX_TEXT_ROWS:
            rows = [
                (number, filled_cells(cells))
                for number, cells in self._peek(len(singles) + 2)[len(singles) :]
            ]
            if not rows or len(rows[0][1]) > 1:
                return singles, rows
            singles.append(rows[0])
        return singles, []

    def _peek(self, count: int) -> list[tuple[int, Cells]]:
        self._ahead.extend(islice(self._rows, max(0, count - len(self._ahead))))
        return list(islice(self._ahead, count))


def _has_numbers(row: dict[int, str]) -> bool:
    return "number" in map(value_kind, row.values())


def _is_partial_header(single: _NumberedRow, wide: _NumberedRow) -> bool:
    """Whether a single cell is a header with an empty corner, over a row with numbers."""
    return single[0] + 1 == wide[0] and min(single[1]) > min(wide[1]) and _has_numbers(wide[1])


def _is_one_column_table(singles: list[_NumberedRow], at_top: bool) -> bool:
    """Whether single-cell rows with no table right below are a list of values, not prose."""
    texts = [text for _, cells in singles for text in cells.values()]
    is_prose = 2 * sum(map(_is_sentence, texts)) > len(texts)
    has_body = len(singles) > 1 and singles[0][0] + 1 == singles[1][0]
    return not is_prose and has_body and (at_top or len(singles) > _MAX_TEXT_ROWS)


def _title_row(singles: list[_NumberedRow], at_top: bool) -> int:
    """Return the row that names the table below. The notes of a table above may precede it."""
    starts = [below for (above, _), (below, _) in pairwise(singles) if below > above + 1]
    return starts[-1] if starts and not at_top else singles[0][0]


def _is_sentence(text: str) -> bool:
    return ends_sentence(text) or len(text.split()) > MAX_LABEL_WORDS


def _text_element(text: str, *, is_title: bool) -> Element:
    content = text.spans if isinstance(text, StyledText) else "\n".join(text.strip().splitlines())
    if is_title and text_of(content)[0].isalnum() and not _is_sentence(text_of(content)):
        return Element(Category.TITLE, content, level=1)
    return classify(content)
