"""Read an XLS file with xlrd, and read from its records what xlrd skips."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import xlrd

from docflow.model.elements import Category
from docflow.reading.ooxml.package import link_target
from docflow.reading.source import Source, corrupt_on_error
from docflow.reading.workbooks.areas import MAX_ROWS, WHOLE_SHEET, Area, parse_areas
from docflow.reading.workbooks.links import parsed_formula_link
from docflow.reading.workbooks.spool import Spool
from docflow.reading.workbooks.text import comment, printed_margins
from docflow.reading.workbooks.worksheet import Anchored, RichText, StoredCells, Value, Worksheet
from docflow.reading.workbooks.xls.book import EXCEL_97, Book, FontChanges
from docflow.reading.workbooks.xls.drawings import XlsDrawings
from docflow.reading.workbooks.xls.records import BAD_RECORD, Record, parse_area, read_records
from docflow.reading.workbooks.xls.rules import read_rules
from docflow.reading.workbooks.xls.styles import XlsStyles

_FORMULA, _SHEET_ENTRY, _FILTER_MODE, _BACKGROUND_PICTURE = 0x06, 0x85, 0x9B, 0xE9
_MARGINS = {0x14: Category.HEADER, 0x15: Category.FOOTER}
_TABLE_AREA_AT = {0xB0: 0, 0x872: 4, 0x878: 4}
"""Where the records of a pivot table and of the two kinds of table have their range."""
_EMPTY_RESULT = b"\3"
_TWIPS_PER_POINT = 20


class XlsWorkbook:
    """An open XLS file. Each sheet is read when it is asked for."""

    def __init__(self, source: Source) -> None:
        self._scratch = source.scratch
        self._book = book = Book(source.path)
        records = list(read_records(book.mem, 0))
        # xlrd lists only the sheets that hold cells, and no chart that has a sheet to itself.
        entries = [data for code, data in records if code == _SHEET_ENTRY]
        self.names = [self._string(data[6:], length_size=1) for data in entries] or ["Sheet1"]
        self.hidden = {index for index, data in enumerate(entries) if data[4] & 3}
        self._styles = XlsStyles(book, records)
        self._drawings = XlsDrawings(source, records)

    @cached_property
    def defined_names(self) -> dict[str, str]:
        names = (name for name in self._book.name_obj_list if name.scope < 0)
        return {name.name.upper(): self._book.name_formula(name) for name in names}

    def close(self) -> None:
        self._book.release_resources()
        self._drawings.close()

    def sheet(self, index: int) -> Worksheet:
        with corrupt_on_error(BAD_RECORD):
            place = self._book._all_sheets_map[index]
        if place < 0:
            return Worksheet(lacks_drawings=True)
        found = self._book.take_sheet(place)
        sheet = Worksheet(styles=self._styles.cell_formats)
        sheet.merges = [Area(t, left, b - 1, r - 1) for t, b, left, r in found.merged_cells]
        rows, columns = found.rowinfo_map.items(), found.colinfo_map.items()
        sheet.hidden_rows = [range(n, n + 1) for n, row in rows if _is_hidden_row(row)]
        sheet.hidden_columns = [
            range(n, n + 1) for n, c in columns if (c.hidden or not c.width) and not c.outline_level
        ]
        sheet.links = [
            (Area(each.frowx, each.fcolx, each.lrowx, each.lcolx), link)
            for each in found.hyperlink_list
            if each.type == "url" and (link := link_target(each.url_or_path, each.textmark))
        ]
        records = list(read_records(self._book.mem, self._book._sh_abs_posn[place]))
        self._drawings.add(sheet, records)
        for (row, column), note in sorted(found.cell_note_map.items()):
            runs = self._runs(note.text, note.rich_text_runlist or [])
            sheet.notes.append(comment(row, column, runs))
        sheet.rows = self._rows(found, sheet)
        sheet.rules = list(read_rules(records, self._book, self._styles))
        self._read_skipped_records(sheet, place, records)
        return sheet

    def _read_skipped_records(self, sheet: Worksheet, place: int, records: list[Record]) -> None:
        """Add margins, tables, filters and formulas' links, and note any lack of results."""
        results, margins = set(), []
        for code, data in records:
            if code == _FORMULA:
                results.add(data[6:7] == _EMPTY_RESULT and data[12:14] == b"\xff\xff")
                row, column, size = (
                    int.from_bytes(data[at : at + 2], "little") for at in (0, 2, 20)
                )
                sheet.links += parsed_formula_link(data[22 : 22 + size], row, column, is_xlsb=False)
            elif code in _MARGINS and data:
                margins.append((_MARGINS[code], self._string(data, length_size=2)))
            elif code in _TABLE_AREA_AT:
                sheet.tables.append(parse_area(data, _TABLE_AREA_AT[code]))
            elif code == _BACKGROUND_PICTURE:
                sheet.tables.append(WHOLE_SHEET)
            elif code == _FILTER_MODE:
                sheet.filtered_rows = list(self._filtered_rows(place)) or [range(MAX_ROWS)]
        sheet.notes.append(printed_margins(margins))
        # Libraries that cannot calculate store an empty text for every result.
        sheet.lacks_results = results == {True}

    def _filtered_rows(self, place: int) -> Iterator[range]:
        name = self._book.name_and_scope_map.get(("_filterdatabase", place))
        for area in parse_areas(name and self._book.name_formula(name).rpartition("!")[2]):
            yield area.filtered_rows

    @corrupt_on_error(BAD_RECORD)
    def _string(self, data: bytes, length_size: int) -> str:
        if self._book.biff_version < EXCEL_97:
            return str(xlrd.biffh.unpack_string(data, 0, self._book.encoding))
        return str(xlrd.biffh.unpack_unicode(data, 0, length_size))

    def _rows(self, found: xlrd.sheet.Sheet, sheet: Worksheet) -> Spool[StoredCells]:
        rows, last_style = Spool[StoredCells](self._scratch), len(self._styles.cell_formats) - 1
        for row in range(found.nrows):
            cells: StoredCells = []
            for column, cell in enumerate(found.row(row)):
                is_picture = isinstance(cell.value, str) and cell.value.startswith("=DISPIMG(")
                if is_picture and (picture := self._drawings.cell_pictures.find(cell.value)):
                    sheet.notes.append(Anchored(picture, Area(row, column, row, column)))
                elif cell.value != "":
                    style = max(0, min(cell.xf_index, last_style))
                    cells.append((column, self._value(found, row, column), style))
            if cells:
                rows.append((row, cells))
        return rows

    def _value(self, found: xlrd.sheet.Sheet, row: int, column: int) -> Value:
        value = found.cell_value(row, column)
        match found.cell_type(row, column):
            case xlrd.XL_CELL_TEXT:
                starts = found.rich_text_runlist_map.get((row, column))
                return self._runs(value, starts) if starts else str(value)
            case xlrd.XL_CELL_BOOLEAN:
                return bool(value)
            case xlrd.XL_CELL_ERROR:
                return str(xlrd.error_text_from_code.get(value, "#N/A"))
        return float(value)

    def _runs(self, text: str, starts: FontChanges) -> RichText:
        units = text.encode("utf-16le")
        cuts = pairwise([0, *(2 * start for start, _ in starts), len(units)])
        texts = (units[start:end].decode("utf-16le", "replace") for start, end in cuts)
        fonts = [None, *(self._styles.font(font) for _, font in starts)]
        return tuple(run for run in zip(texts, fonts, strict=True) if run[0])


def _is_hidden_row(row: xlrd.sheet.Rowinfo) -> bool:
    has_no_height = (
        row.height_mismatch and not row.has_default_height and row.height < _TWIPS_PER_POINT
    )
    return bool(row.hidden or has_no_height) and not row.outline_level
