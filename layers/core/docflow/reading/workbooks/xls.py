"""Read an XLS file with xlrd, and read from its records what xlrd skips.

That is headers, footers, and PNG and JPEG pictures ([MS-ODRAW]). A logo is the only drawing in most
workbooks, and is not worth the seconds that LibreOffice takes.
"""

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
from docflow.reading.workbooks.text import CellFont, RichText, comment_element, margin_elements
from docflow.reading.workbooks.worksheet import CellFormat, SheetRow, Worksheet

_FORMULA, _END, _OBJECT, _SHEET_ENTRY = 0x06, 0x0A, 0x5D, 0x85
_DRAWING_GROUP, _DRAWING, _CONTINUED = 0xEB, 0xEC, 0x3C
_MARGINS = {0x14: Category.HEADER, 0x15: Category.FOOTER}
_EMPTY_RESULT = b"\3"
_PICTURE = 0x08
_IGNORED_OBJECTS = (0x00, 0x01, 0x14, 0x19)
"""The objects with nothing to read: groups, lines, filter arrows and the frames of comments."""
_MAX_PICTURE_RECORD_BYTES = 38
"""A longer picture record belongs to an embedded file or a control."""
_SHIFTS = {1: 1, 2: -1}
_EXCEL_97 = 80
_BAD_RECORD = "one of its records cannot be read"
# The drawing records, which are nested inside the workbook's own.
_CONTAINER = 0xF
_STORED_PICTURE, _PROPERTIES, _ANCHOR, _OBJECT_FOLLOWS = 0xF007, 0xF00B, 0xF010, 0xF011
_JPEG, _PNG = 0xF01D, 0xF01E
_PICTURE_NUMBER = 0x4104
_ENTRY_SIZE, _NAME_SIZE_AT, _DIGEST_SIZE = 36, 33, 16


class EncryptedWorkbook(Exception):
    """The workbook is encrypted, though perhaps with no password."""


class XlsWorkbook:
    """An open XLS file. Each sheet is read when it is asked for."""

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
                raise EncryptedWorkbook from error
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
            CellFont(font.name, _SHIFTS.get(font.escapement, 0), bool(font.struck_out))
            for font in book.font_list
        ]
        self._plain = CellFormat(NumberFormat("General", book.datemode == 1), CellFont())
        self._styles = {
            index: CellFormat(
                formats.get(xf.format_key, self._plain.number_format), self._font(xf.font_index)
            )
            for index, xf in enumerate(book.xf_list)
        }

    def close(self) -> None:
        self._book.release_resources()

    def sheet(self, index: int) -> Worksheet:
        with corrupt_on_error(_BAD_RECORD):
            place = self._book._all_sheets_map[index]
        if place < 0:
            return Worksheet(lacks_drawings=True)
        with corrupt_on_error(_BAD_RECORD):
            found = self._book.sheet_by_index(place)
        self._book.unload_sheet(place)
        sheet = Worksheet()
        sheet.rows = self._rows(found, sheet)
        for top, bottom, left, right in found.merged_cells:
            sheet.merges.setdefault(top, {})[left] = bottom - 1, right - 1
        for cell, note in sorted(found.cell_note_map.items()):
            sheet.notes.append(comment_element(xlrd.cellname(*cell), note.text))
        hidden = {
            "sheet": found.visibility,
            "rows": any(row.hidden for row in found.rowinfo_map.values()),
            "columns": any(column.hidden for column in found.colinfo_map.values()),
        }
        sheet.hidden = {what for what in hidden if hidden[what]}
        self._read_skipped_records(sheet, self._book._sh_abs_posn[place])
        return sheet

    def _read_skipped_records(self, sheet: Worksheet, start: int) -> None:
        """Add headers, footers and pictures, and note whether formulas lack their results."""
        results, objects = set(), []
        for code, data in self._records(start):
            if code == _OBJECT and len(data) > 4 and data[4] not in _IGNORED_OBJECTS:
                objects.append(data)
            elif code in _MARGINS and data:
                sheet.notes += margin_elements(
                    [(_MARGINS[code], self._string(data, length_size=2))]
                )
            elif code == _FORMULA:
                results.add(data[6:7] == _EMPTY_RESULT and data[12:14] == b"\xff\xff")
        # Libraries that cannot calculate store an empty text for every result.
        sheet.lacks_results = results == {True}
        if objects:
            self._add_pictures(sheet, start, objects)

    def _add_pictures(self, sheet: Worksheet, start: int, objects: list[bytes]) -> None:
        """Add the sheet's pictures, unless it has other drawings, which need LibreOffice anyway."""
        sheet.lacks_drawings = True
        if all(data[4] == _PICTURE and len(data) <= _MAX_PICTURE_RECORD_BYTES for data in objects):
            numbers = _placed_pictures(self._join_records(start, _DRAWING))
            pictures = [self._pictures[number] for number in numbers if number in self._pictures]
            if len(pictures) == len(objects):
                sheet.drawings, sheet.lacks_drawings = map(picture_element, pictures), False

    @cached_property
    def _pictures(self) -> dict[int, bytes]:
        return _stored_pictures(self._join_records(self._book.base, _DRAWING_GROUP))

    def _join_records(self, start: int, wanted: int) -> bytes:
        """Concatenate the records of one kind, with their continuations."""
        pieces, is_wanted = [], False
        for code, data in self._records(start):
            if is_wanted := code == wanted or (is_wanted and code == _CONTINUED):
                pieces.append(data)
        return b"".join(pieces)

    def _records(self, at: int) -> Iterator[tuple[int, bytes]]:
        """Yield the code and data of each record, from an offset to the end of that substream."""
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

    def _font(self, index: int) -> CellFont:
        return self._fonts[index] if index < len(self._fonts) else CellFont()

    def _rows(self, found: xlrd.sheet.Sheet, sheet: Worksheet) -> Iterator[SheetRow]:
        for row in range(found.nrows):
            cells = {}
            for column, cell in enumerate(found.row(row)):
                if cell.value != "":
                    style = self._styles.get(cell.xf_index, self._plain)
                    if text := sheet.format_cell(self._value(found, row, column), style).strip():
                        cells[column] = text
            if cells:
                yield row, cells

    def _value(self, found: xlrd.sheet.Sheet, row: int, column: int) -> float | str | RichText:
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

    def _runs(self, text: str, starts: list[tuple[int, int]]) -> RichText:
        cuts = pairwise([0, *(start for start, _ in starts), len(text)])
        fonts = [None, *(self._font(font) for _, font in starts)]
        return tuple((text[a:b], font) for (a, b), font in zip(cuts, fonts, strict=True) if a < b)


def _stored_pictures(drawing_group: bytes) -> dict[int, bytes]:
    """Return the workbook's JPEG and PNG pictures by number."""
    pictures = {}
    entries = (data for kind, _, data in _drawing_records(drawing_group) if kind == _STORED_PICTURE)
    for number, entry in enumerate(entries, 1):
        name_size = int.from_bytes(entry[_NAME_SIZE_AT : _NAME_SIZE_AT + 1])
        for kind, instance, data in _drawing_records(entry[_ENTRY_SIZE + name_size :]):
            if kind in (_JPEG, _PNG):
                pictures[number] = data[_DIGEST_SIZE * (1 + instance % 2) + 1 :]
    return pictures


def _placed_pictures(drawing: bytes) -> list[int]:
    """Return the numbers of a sheet's pictures, from the top down."""
    found = []
    number, corner = None, (0, 0)
    for kind, instance, data in _drawing_records(drawing):
        if kind == _PROPERTIES and len(data) >= 6 * instance:
            number = dict(struct.iter_unpack("<HI", data[: 6 * instance])).get(_PICTURE_NUMBER)
        elif kind == _ANCHOR and len(data) >= 8:
            column, row = struct.unpack_from("<2xH2xH", data)
            corner = row, column
        elif kind == _OBJECT_FOLLOWS and number:
            found.append((corner, number))
            number = None
    return [number for _, number in sorted(found, key=lambda picture: picture[0])]


def _drawing_records(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yield the kind, instance and data of each drawing record that is not a container."""
    at = 0
    while at + 8 <= len(data):
        head, kind, size = struct.unpack_from("<HHI", data, at)
        instance, version = divmod(head, 16)
        at += 8
        if version != _CONTAINER:
            yield kind, instance, data[at : at + size]
            at += size
