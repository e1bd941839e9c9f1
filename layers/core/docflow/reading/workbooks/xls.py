"""Read an XLS file's sheets with xlrd, and note what it passes over."""

import io
import struct
from collections.abc import Iterator

import xlrd

from docflow.reading.scripts import lowered, raised
from docflow.reading.source import Source
from docflow.reading.workbooks.display import BUILT_IN, NumberFormat
from docflow.reading.workbooks.sheet import Line, Sheet, comment

_FORMULA, _END_OF_SHEET, _OBJECT = 0x06, 0x0A, 0x5D
_EMPTY_RESULT = 3
_DROP_DOWN, _COMMENT = 0x14, 0x19
_SHIFTS = {1: raised, 2: lowered}


class Locked(Exception):
    """The workbook is encrypted, though perhaps with no password."""


class Xls:
    def __init__(self, source: Source) -> None:
        try:
            self._book = book = xlrd.open_workbook(
                source.path, io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
            )
        except xlrd.XLRDError as error:
            if "encrypted" in str(error):
                raise Locked from error
            raise
        self.names: list[str] = book.sheet_names()
        codes = {key: entry.format_str for key, entry in book.format_map.items()}
        # xlrd fills in the formats that the file names by number alone, with two-digit years.
        stock = xlrd.formatting.std_format_strings
        codes |= {key: code for key, code in BUILT_IN.items() if codes.get(key) == stock.get(key)}
        formats = {key: NumberFormat(code or "", book.datemode == 1) for key, code in codes.items()}
        self._formats = [formats.get(style.format_key, formats[0]) for style in book.xf_list]

    def close(self) -> None:
        self._book.release_resources()

    def sheet(self, index: int) -> Sheet:
        found = self._book.sheet_by_index(index)
        self._book.unload_sheet(index)
        sheet = Sheet(self._lines(found))
        for top, bottom, left, right in found.merged_cells:
            sheet.merges.setdefault(top, {})[left] = bottom - 1, right - 1
        for place, note in sorted(found.cell_note_map.items()):
            sheet.notes.append(comment(xlrd.cellname(*place), note.text))
        hidden = {
            "sheet": found.visibility,
            "rows": any(row.hidden for row in found.rowinfo_map.values()),
            "columns": any(column.hidden for column in found.colinfo_map.values()),
        }
        sheet.hidden = {what for what in hidden if hidden[what]}
        results = set()
        for code, data in self._records(index):
            if code == _OBJECT and data[4] not in (_DROP_DOWN, _COMMENT):
                sheet.lacks_drawings = True
            elif code == _FORMULA:
                results.add(data[6] == _EMPTY_RESULT and data[12:14] == b"\xff\xff")
        # Libraries that cannot calculate store an empty text for every result.
        sheet.lacks_results = results == {True}
        return sheet

    def _records(self, index: int) -> Iterator[tuple[int, bytes]]:
        stream, at, code = self._book.mem, self._book._sh_abs_posn[index], None
        while code != _END_OF_SHEET:
            code, size = struct.unpack_from("<HH", stream, at)
            at += 4 + size
            yield code, stream[at - size : at]

    def _lines(self, found: xlrd.sheet.Sheet) -> Iterator[Line]:
        for row in range(found.nrows):
            filled = [at for at, value in enumerate(found.row_values(row)) if value != ""]
            if cells := {
                at: text for at in filled if (text := self._shown(found, row, at).strip())
            }:
                yield row, cells

    def _shown(self, found: xlrd.sheet.Sheet, row: int, column: int) -> str:
        cell = found.cell(row, column)
        shown: NumberFormat = self._formats[cell.xf_index]
        match cell.ctype:
            case xlrd.XL_CELL_TEXT:
                runs = found.rich_text_runlist_map.get((row, column), [])
                return shown.text(self._shifted(cell.value, runs))
            case xlrd.XL_CELL_BOOLEAN:
                return "TRUE" if cell.value else "FALSE"
            case xlrd.XL_CELL_ERROR:
                return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
        return shown.number(cell.value)

    def _shifted(self, text: str, runs: list[tuple[int, int]]) -> str:
        shifted = ""
        for start, font in reversed(runs):
            shift = _SHIFTS.get(self._book.font_list[font].escapement, str)
            text, shifted = text[:start], shift(text[start:]) + shifted
        return text + shifted
