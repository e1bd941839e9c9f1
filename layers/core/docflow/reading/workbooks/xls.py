"""Read an XLS file's sheets with xlrd, and note what it passes over."""

import io
import struct
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import xlrd

from docflow.model.elements import Category
from docflow.model.errors import Rejected, corrupt
from docflow.reading.ooxml.number_formats import BUILT_IN, NumberFormat
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source, corrupt_on_error
from docflow.reading.workbooks import xls_pictures
from docflow.reading.workbooks.sheet import Line, Sheet, Style
from docflow.reading.workbooks.text import Font, Runs, comment, margins

_FORMULA, _END, _OBJECT, _SHEET_ENTRY = 0x06, 0x0A, 0x5D, 0x85
_DRAWING_GROUP, _DRAWING, _CONTINUED = 0xEB, 0xEC, 0x3C
_MARGINS = {0x14: Category.HEADER, 0x15: Category.FOOTER}
_EMPTY_RESULT = b"\3"
_PICTURE = 0x08
_WORDLESS_OBJECTS = (0x00, 0x01, 0x14, 0x19)
"""Groups, lines, the arrows of filters, and the frames of comments, which xlrd reads."""
_PLAIN_PICTURE_SIZE = 38
"""The record of an embedded file's or a control's picture is longer."""
_SHIFTS = {1: 1, 2: -1}
_EXCEL_97 = 80
_BAD_RECORD = "one of its records cannot be read"


class Locked(Exception):
    """The workbook is encrypted, though perhaps with no password."""


class Xls:
    def __init__(self, source: Source) -> None:
        try:
            with corrupt_on_error(_BAD_RECORD):
                self._book = book = xlrd.open_workbook(
                    source.path,
                    io.StringIO(),
                    formatting_info=True,
                    on_demand=True,
                    ragged_rows=True,
                )
        except Rejected as error:
            if "encrypted" in str(error.__cause__):
                raise Locked from error
            raise
        # xlrd lists only the sheets that hold cells, and no chart that has a sheet to itself.
        entries = (data for code, data in self._records(book.base) if code == _SHEET_ENTRY)
        self.names = [self._string(data[6:], length_size=1) for data in entries]
        codes = {key: entry.format_str for key, entry in book.format_map.items()}
        # xlrd fills in the formats that the file names by number alone, with two-digit years.
        stock = xlrd.formatting.std_format_strings
        codes |= {key: code for key, code in BUILT_IN.items() if codes.get(key) == stock.get(key)}
        formats = {key: NumberFormat(code or "", book.datemode == 1) for key, code in codes.items()}
        self._fonts = [
            Font(font.name, _SHIFTS.get(font.escapement, 0), bool(font.struck_out))
            for font in book.font_list
        ]
        self._plain = Style(NumberFormat("General", book.datemode == 1), Font())
        self._styles = {
            index: Style(formats.get(xf.format_key, self._plain.format), self._font(xf.font_index))
            for index, xf in enumerate(book.xf_list)
        }

    def close(self) -> None:
        self._book.release_resources()

    def sheet(self, index: int) -> Sheet:
        with corrupt_on_error(_BAD_RECORD):
            place = self._book._all_sheets_map[index]
        if place < 0:
            return Sheet(lacks_drawings=True)
        with corrupt_on_error(_BAD_RECORD):
            found = self._book.sheet_by_index(place)
        self._book.unload_sheet(place)
        sheet = Sheet()
        sheet.lines = self._lines(found, sheet)
        for top, bottom, left, right in found.merged_cells:
            sheet.merges.setdefault(top, {})[left] = bottom - 1, right - 1
        for cell, note in sorted(found.cell_note_map.items()):
            sheet.notes.append(comment(xlrd.cellname(*cell), note.text))
        hidden = {
            "sheet": found.visibility,
            "rows": any(row.hidden for row in found.rowinfo_map.values()),
            "columns": any(column.hidden for column in found.colinfo_map.values()),
        }
        sheet.hidden = {what for what in hidden if hidden[what]}
        self._add_passed_over(sheet, self._book._sh_abs_posn[place])
        return sheet

    def _add_passed_over(self, sheet: Sheet, start: int) -> None:
        results, objects = set(), []
        for code, data in self._records(start):
            if code == _OBJECT and len(data) > 4 and data[4] not in _WORDLESS_OBJECTS:
                objects.append(data)
            elif code in _MARGINS and data:
                sheet.notes += margins([(_MARGINS[code], self._string(data, length_size=2))])
            elif code == _FORMULA:
                results.add(data[6:7] == _EMPTY_RESULT and data[12:14] == b"\xff\xff")
        # Libraries that cannot calculate store an empty text for every result.
        sheet.lacks_results = results == {True}
        if objects:
            self._add_pictures(sheet, start, objects)

    def _add_pictures(self, sheet: Sheet, start: int, objects: list[bytes]) -> None:
        """If there is nothing else to draw."""
        sheet.lacks_drawings = True
        if all(data[4] == _PICTURE and len(data) <= _PLAIN_PICTURE_SIZE for data in objects):
            numbers = xls_pictures.placed(self._joined(start, _DRAWING))
            pictures = [self._pictures[number] for number in numbers if number in self._pictures]
            if len(pictures) == len(objects):
                sheet.drawings, sheet.lacks_drawings = map(picture_element, pictures), False

    @cached_property
    def _pictures(self) -> dict[int, bytes]:
        return xls_pictures.stored(self._joined(self._book.base, _DRAWING_GROUP))

    def _joined(self, start: int, wanted: int) -> bytes:
        pieces, is_wanted = [], False
        for code, data in self._records(start):
            if is_wanted := code == wanted or (is_wanted and code == _CONTINUED):
                pieces.append(data)
        return b"".join(pieces)

    def _records(self, at: int) -> Iterator[tuple[int, bytes]]:
        stream, code = self._book.mem, None
        while code != _END:
            if not 0 <= at <= len(stream) - 4:
                raise corrupt(_BAD_RECORD)
            code, size = struct.unpack_from("<HH", stream, at)
            at += 4 + size
            yield code, stream[at - size : at]

    @corrupt_on_error(_BAD_RECORD)
    def _string(self, data: bytes, length_size: int) -> str:
        if self._book.biff_version < _EXCEL_97:
            return str(xlrd.biffh.unpack_string(data, 0, self._book.encoding))
        return str(xlrd.biffh.unpack_unicode(data, 0, length_size))

    def _font(self, index: int) -> Font:
        return self._fonts[index] if index < len(self._fonts) else Font()

    def _lines(self, found: xlrd.sheet.Sheet, sheet: Sheet) -> Iterator[Line]:
        for row in range(found.nrows):
            cells = {}
            for column, cell in enumerate(found.row(row)):
                if cell.value != "":
                    style = self._styles.get(cell.xf_index, self._plain)
                    if text := sheet.shown(self._value(found, row, column), style).strip():
                        cells[column] = text
            if cells:
                yield row, cells

    def _value(self, found: xlrd.sheet.Sheet, row: int, column: int) -> float | str | Runs:
        value = found.cell_value(row, column)
        match found.cell_type(row, column):
            case xlrd.XL_CELL_TEXT:
                starts = found.rich_text_runlist_map.get((row, column))
                return self._runs(value, starts) if starts else str(value)
            case xlrd.XL_CELL_BOOLEAN:
                return "TRUE" if value else "FALSE"
            case xlrd.XL_CELL_ERROR:
                return str(xlrd.error_text_from_code.get(value, "#N/A"))
        return float(value)

    def _runs(self, text: str, starts: list[tuple[int, int]]) -> Runs:
        cuts = pairwise([0, *(start for start, _ in starts), len(text)])
        fonts = [None, *(self._font(font) for _, font in starts)]
        return tuple((text[a:b], font) for (a, b), font in zip(cuts, fonts, strict=True) if a < b)
