"""Read an XLSB file's cells by converting it to XLSX with LibreOffice. See [MS-XLSB].

LibreOffice would calculate every formula anew, with today's date and without the functions and
linked files that Excel had. So it is given a copy that has the stored results instead. Drawings
are stored as in XLSX, and are read from the file itself, since LibreOffice drops some.
"""

import struct
from collections.abc import Iterator
from itertools import pairwise

from docflow.model.elements import ReadWarning
from docflow.model.errors import corrupt
from docflow.reading.office.libreoffice import convert_to_ooxml
from docflow.reading.ooxml.number_formats import BUILT_IN
from docflow.reading.ooxml.package import Package, Part, link_target
from docflow.reading.source import Source
from docflow.reading.workbooks.areas import WHOLE_SHEET, Area
from docflow.reading.workbooks.conversion import edited_copy
from docflow.reading.workbooks.links import parsed_formula_link
from docflow.reading.workbooks.worksheet import Anchored, Worksheet
from docflow.reading.workbooks.xlsx import XlsxWorkbook
from docflow.reading.workbooks.xlsx.drawings import read_drawings

_BLANK_CELL, _RICH_VALUE_FOLLOWS, _SHEET_ENTRY, _FILTER, _FILTER_CRITERIA = 1, 50, 156, 161, 163
_ROW, _TEXT_FORMULA, _HYPERLINK = 0, 8, 494
_NO_STRING = 0xFFFFFFFF
_PLAIN_CELLS = {8: 6, 9: 5, 10: 4, 11: 3}
"""A formula's record begins like that of a plain text, number, logical value or error."""
_FORMULA_RANGES = (426, 427, 428)
"""Array formulas, shared formulas and data tables."""
_UNUSED = b"\xff\x7f"
_BEGIN_FORMATS, _FORMAT, _END_FORMATS = b"\xe7\x04\x04\0\0\0\0", b"\x2c", b"\xe8\x04\0"
_CUT_SHORT = "one of its parts ends in the middle of a record"
_RICH_VALUES_MISSING = ReadWarning(
    "content-missing",
    "Cells that hold a picture or a linked data type are left empty. Save the workbook as XLSX.",
)


class XlsbWorkbook(XlsxWorkbook):
    """An open XLSB file, with its converted copy."""

    def __init__(self, source: Source) -> None:
        self._original = Package(source)
        main = self._original.main_part()
        entries = list(_sheet_entries(main))
        self._parts = {name: part for name, part, _ in entries}
        super().__init__(convert_to_ooxml(_prepare(main), "xlsx"))
        # LibreOffice shows the active sheet even if it is hidden.
        hidden = {name for name, _, is_hidden in entries if is_hidden}
        self.hidden |= {index for index, name in enumerate(self.names) if name in hidden}

    def close(self) -> None:
        self._original.archive.close()
        super().close()

    def sheet(self, index: int) -> Worksheet:
        sheet = super().sheet(index)
        if part := self._parts.get(self.names[index]):
            sheet.drawings = read_drawings(part, None, zero_is_unknown=False)
            sheet.links = list(_links(part))
            for each in (part, *part.related("table")):
                _read_lost_records(each, sheet)
        return sheet


def _read_lost_records(part: Part, sheet: Worksheet) -> None:
    """Add the filters, whose criteria LibreOffice may drop, and warn of rich values."""
    area, has_rich_values = WHOLE_SHEET, False
    for _, kind, data in _records(part.read()):
        if kind == _FILTER and len(data) >= 16:
            top, bottom, left, right = struct.unpack_from("<4I", data)
            area = Area(top, left, bottom, right)
        elif kind == _FILTER_CRITERIA:
            sheet.filtered_rows.append(area.filtered_rows)
        has_rich_values |= kind == _RICH_VALUE_FOLLOWS
    if has_rich_values:
        sheet.notes.append(Anchored([_RICH_VALUES_MISSING]))


def _links(part: Part) -> Iterator[tuple[Area, str]]:
    """Yield a sheet's links, which are cut from the copy, as its formulas are."""
    row = 0
    for _, kind, data in _records(part.read()):
        if kind == _ROW:
            row = int.from_bytes(data[:4], "little")
        elif kind == _TEXT_FORMULA:
            column, rest = int.from_bytes(data[:4], "little"), _take_string(data[8:])[1]
            tokens = rest[6 : 6 + int.from_bytes(rest[2:6], "little")]
            yield from parsed_formula_link(tokens, row, column, is_xlsb=True)
        elif kind == _HYPERLINK and len(data) >= 16:
            top, bottom, left, right = struct.unpack_from("<4I", data)
            identifier, rest = _take_string(data[16:])
            if link := link_target(part.address(identifier), _take_string(rest)[0]):
                yield Area(top, left, bottom, right), link


def _take_string(data: bytes) -> tuple[str, bytes]:
    """Return the string that the data starts with, and the rest."""
    end = 4 + 2 * (int.from_bytes(data[:4], "little") % _NO_STRING)
    return data[4:end].decode("utf-16le", "replace"), data[end:]


def _sheet_entries(main: Part) -> Iterator[tuple[str, Part, bool]]:
    """Yield each sheet's name and part, and whether it is hidden."""
    for _, kind, data in _records(main.read()):
        if kind == _SHEET_ENTRY and (size := int.from_bytes(data[8:12], "little", signed=True)) > 0:
            strings = data[12:].decode("utf-16le", "replace")
            if not (part := main.target(strings[:size])):
                raise corrupt("a sheet is missing")
            yield strings[size + 2 :], part, data[0] != 0


def _prepare(main: Part) -> Source:
    edits = {part.name: _without_formulas for part in main.related("worksheet")}
    edits |= {part.name: _with_built_in_formats for part in main.related("styles")}
    return edited_copy(main.package, edits)


def _without_formulas(part: bytes) -> bytes:
    edited = bytearray(part)
    for (_, previous, _), (at, kind, _) in pairwise(_records(part)):
        if previous == _RICH_VALUE_FOLLOWS and kind < 0x80:  # It would read #VALUE!.
            edited[at] = _BLANK_CELL
        elif kind in _PLAIN_CELLS:
            edited[at] = _PLAIN_CELLS[kind]
        elif kind in _FORMULA_RANGES:
            edited[at : at + 2] = _UNUSED
    return bytes(edited)


def _with_built_in_formats(part: bytes) -> bytes:
    """Spell out the built-in number formats, for which LibreOffice would write American dates."""
    entries = (struct.pack("<HI", n, len(c)) + c.encode("utf-16le") for n, c in BUILT_IN.items())
    listed = b"".join(_FORMAT + bytes([len(entry)]) + entry for entry in entries)
    second = next((at for at, _, _ in _records(part) if at), 0)
    return part[:second] + _BEGIN_FORMATS + listed + _END_FORMATS + part[second:]


def _records(part: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yield each record's offset, kind and data."""
    at = 0
    while at < len(part):
        kind, size_at = _number(part, at)
        size, start = _number(part, size_at)
        if start + size > len(part):
            raise corrupt(_CUT_SHORT)
        yield at, kind, part[start : start + size]
        at = start + size


def _number(part: bytes, at: int) -> tuple[int, int]:
    """Return a number that has 7 bits in each of up to 4 bytes, and the offset after it."""
    number = 0
    for count, byte in enumerate(part[at : at + 4]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, at + count + 1
    raise corrupt(_CUT_SHORT)
