"""Turn a stored sheet into what it shows: formatted cells, without what its author hid.

Rows and columns are numbered anew without the hidden ones, which would otherwise look like the
empty rows and columns that separate tables.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, groupby

from docflow.model.elements import Item, ReadWarning
from docflow.reading.hidden import left_out
from docflow.reading.source import Source
from docflow.reading.table_regions import cell_text
from docflow.reading.workbooks.areas import Area, Axis
from docflow.reading.workbooks.cell_text import format_cell
from docflow.reading.workbooks.conditions import UNCHANGED, ConditionalFormats, Outcome
from docflow.reading.workbooks.links import with_links
from docflow.reading.workbooks.styles import CellFormat
from docflow.reading.workbooks.tables import Merges, SheetRow, read_cells
from docflow.reading.workbooks.worksheet import (
    HIDDEN_DRAWING,
    Preformatted,
    Value,
    Workbook,
    Worksheet,
)

_HIDDEN_CELLS = left_out("The content of hidden rows or columns", "hidden-content")
_HIDDEN_TEXT = left_out("Text that a cell's format or colour hides", "hidden-content")
_RULE_SKIPPED = ReadWarning(
    "conditional-format-skipped",
    "A conditional format that could change, strike or hide a value cannot be evaluated. "
    "Such cells read as they would without it.",
)


class SheetDisplay:
    """A sheet as it is shown, or under `hidden=keep` as it would be with nothing hidden."""

    def __init__(self, sheet: Worksheet, book: Workbook, source: Source) -> None:
        self._sheet = sheet
        self._source = source
        self._conditions = ConditionalFormats(sheet, book)
        self._warnings: dict[ReadWarning, None] = {}
        filtered = Axis(sheet.filtered_rows)
        rows = (run for run in sheet.hidden_rows if not filtered.hides(run.start, run.stop - 1))
        self._rows = Axis(() if source.keeps_hidden else rows)
        self._columns = Axis(() if source.keeps_hidden else sheet.hidden_columns)

    def items(self) -> Iterator[Item]:
        """Yield the sheet's cells, drawings and notes, and then its warnings."""
        rows = self._formatted_rows()
        if self._sheet.links:
            rows = with_links(rows, self._sheet.links)
        if self._rows.hides_any or self._columns.hides_any:
            rows = self._without_hidden(rows)
        yield from read_cells(rows, self._merges(), self._source.scratch)
        for item in chain(self._anchored_items(), self._sheet.warnings()):
            if isinstance(item, ReadWarning):
                self._warnings.setdefault(item)
            else:
                yield item
        yield from self._warnings

    def _formatted_rows(self) -> Iterator[SheetRow]:
        styles, has_rules = self._sheet.styles, bool(self._sheet.rules)
        plain_formats: dict[int, Callable[[float], str]] = {}
        for number, stored in self._sheet.rows:
            outcomes = self._conditions.outcomes(number, stored) if has_rules else {}
            cells = {}
            for column, value, index in stored:
                # Nearly every cell is plain, and this loop is much of a big sheet's time.
                is_plain = index in plain_formats and column not in outcomes
                if is_plain and type(value) is float:
                    text = plain_formats[index](value)
                elif is_plain and type(value) is str:
                    text = value.strip()
                elif is_plain and type(value) is Preformatted and value.is_plain:
                    text = str(value.text).strip()
                else:
                    style, outcome = styles[index], outcomes.get(column, UNCHANGED)
                    text = self._text(value, style, outcome, number, column)
                    if style.is_plain:
                        plain_formats[index] = style.number_format.number
                if text:
                    cells[column] = text
            if cells:
                yield number, cells
        if self._conditions.gave_up:
            self._warnings.setdefault(_RULE_SKIPPED)

    def _text(self, value: Value, style: CellFormat, rules: Outcome, row: int, column: int) -> str:
        """Return a cell's text. It is left out only if no rule that is in doubt would show it."""

        def in_table() -> bool:
            return any(area.holds(row, column) for area in self._sheet.tables)

        texts = [
            format_cell(value, style, override, in_table)
            for override in dict.fromkeys([rules.override, *rules.alternatives])
        ]
        keeps_hidden = self._source.keeps_hidden
        candidates = [text.whole if keeps_hidden else text.shown for text in texts]
        if len(set(candidates)) > 1:
            self._warnings.setdefault(_RULE_SKIPPED)
            return cell_text(texts[0].whole)
        if candidates[0] != texts[0].whole:
            self._warnings.setdefault(_HIDDEN_TEXT)
        return cell_text(candidates[0])

    def _without_hidden(self, rows: Iterator[SheetRow]) -> Iterator[SheetRow]:
        """Drop hidden cells and renumber the rest.

        A merged cell shows as long as any of it does. If its first row or column is hidden, its
        text moves to the next that is not.
        """
        merged = {area[:2] for area in self._sheet.merges if not self._hides(area)}
        place_of, hides = cache(self._columns.place), cache(self._columns.hides)
        for place, group in groupby(rows, lambda row: self._rows.place(row[0])):
            shown: dict[int, str] = {}
            for number, cells in group:
                is_row_hidden = self._rows.hides(number, number)
                for column, text in cells.items():
                    if (is_row_hidden or hides(column, column)) and (number, column) not in merged:
                        self._warnings.setdefault(_HIDDEN_CELLS)
                    else:
                        shown.setdefault(place_of(column), text)
            if shown:
                yield place, shown

    def _merges(self) -> Merges:
        row, column = self._rows.place, self._columns.place
        merges: Merges = {}
        for area in self._sheet.merges:
            if not self._hides(area):
                end = row(area.bottom + 1) - 1, column(area.right + 1) - 1
                merges.setdefault(row(area.top), {})[column(area.left)] = end
        return merges

    def _anchored_items(self) -> Iterator[Item]:
        merges = {area[:2]: area for area in self._sheet.merges}
        for items, area, is_hidden in chain(self._sheet.drawings, self._sheet.notes):
            if area and area[:2] == area[2:]:
                area = merges.get(area[:2], area)
            is_in_hidden_cells = area is not None and self._hides(area)
            if self._source.keeps_hidden or not (is_hidden or is_in_hidden_cells):
                yield from items
            elif any(True for _ in items):
                yield _HIDDEN_CELLS if is_in_hidden_cells else HIDDEN_DRAWING

    def _hides(self, area: Area) -> bool:
        return self._rows.hides(area.top, area.bottom) or self._columns.hides(area.left, area.right)
