"""Open an XLS file with xlrd, past the harmless flaws for which it would refuse the whole file."""

import io
import struct
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

import olefile
import xlrd
from xlrd.formula import evaluate_name_formula

from docflow.model.errors import encrypted
from docflow.reading.office.compound_file import CompoundFile
from docflow.reading.source import corrupt_on_error
from docflow.reading.workbooks.xls.records import BAD_RECORD, CONTINUED
from docflow.reading.workbooks.xls.rules import RULE

EXCEL_97 = 80
_EXCEL_4 = 40
_WESTERN_CODE_PAGE = 1252
_COMMENT, _USER_NAME, _STYLE_NAME = 0x1C, 0x5C, 0x293
_SKIPPED = (RULE, _USER_NAME, _STYLE_NAME)
"""xlrd fails on some forms of these records. `rules.py` reads the first, and no other shows."""
_IS_WIDE, _HAS_PHONETICS, _HAS_RUNS = 1, 4, 8

FontChanges = list[tuple[int, int]]
"""Where each run of a text starts, in UTF-16 units, and the index of its font."""


class Book(xlrd.Book):  # type: ignore[misc]
    """A workbook whose sheets are loaded when they are asked for."""

    @corrupt_on_error(BAD_RECORD)
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.biff2_8_load(
            file_contents=_workbook_stream(path),
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
        )
        self.biff_version = self.getbof(xlrd.biffh.XL_WORKBOOK_GLOBALS)
        if self.biff_version < EXCEL_97:
            self.codepage = _WESTERN_CODE_PAGE  # Unless a record names another.
        if self.biff_version <= _EXCEL_4:  # The file is one sheet, with the styles inside it.
            self.fake_globals_get_sheet()
            self._all_sheets_map = [0]
        else:
            self.parse_globals()
            self._sheet_list = [None] * len(self._sheet_names)

    def take_sheet(self, place: int) -> xlrd.sheet.Sheet:
        """Load a sheet without keeping it."""
        with corrupt_on_error(BAD_RECORD):
            sheet = self.sheet_by_index(place)
        if self.biff_version > _EXCEL_4:
            self._sheet_list[place] = None
        return sheet

    def name_formula(self, name: xlrd.book.Name) -> str:
        """Return what a defined name stands for, or nothing if xlrd cannot tell."""
        if not name.evaluated:
            with suppress(Exception):  # It raises almost anything at a token that it does not know.
                evaluate_name_formula(self, name, name.name_index)
        return (name.result and name.result.text) or ""

    def names_epilogue(self) -> None:
        """Index the defined names, and leave their formulas to `name_formula`."""
        for name in self.name_obj_list:
            name.evaluated = True
        super().names_epilogue()
        for name in self.name_obj_list:
            name.evaluated = False

    def get_record_parts(self) -> tuple[int, int, bytes]:
        code, size, data = super().get_record_parts()
        while code in _SKIPPED:
            code, size, data = super().get_record_parts()
        if code == _COMMENT and self.biff_version >= EXCEL_97:
            # Programs pad the author's name in ways that xlrd does not accept.
            return code, 11, data[:8] + bytes(3)
        return code, size, data

    def handle_filepass(self, data: bytes) -> None:
        raise encrypted()

    def handle_sst(self, data: bytes) -> None:
        """Read the shared strings. xlrd fails on a wrong count, and on an emoji cut in two."""
        records = [data[8:]]
        while (continued := self.get_record_parts_conditional(CONTINUED))[0]:
            records.append(continued[2])
        self._sharedstrings: list[str] = []
        with suppress(struct.error):  # If a cell needs a string that was cut off, its sheet fails.
            for text, changes in _StringTable(records):
                if changes:
                    self._rich_text_runlist_map[len(self._sharedstrings)] = changes
                self._sharedstrings.append(text)


def _workbook_stream(path: Path) -> bytes:
    """Return the records. xlrd would refuse the untidy containers that some exporters write."""
    if not olefile.isOleFile(str(path)):
        return path.read_bytes()
    with CompoundFile(path, is_writable=False) as file:
        names = {stream[0].lower() for stream in file.streams()}
        return file.read("Workbook" if "workbook" in names else "Book")


class _StringTable:
    """The shared strings, which may run from one record into the next."""

    def __init__(self, records: list[bytes]) -> None:
        self._stream = io.BytesIO(b"".join(records))
        self._ends = list(accumulate(map(len, records)))

    def __iter__(self) -> Iterator[tuple[str, FontChanges]]:
        read = self._stream.read
        while header := read(3):
            length, flags = struct.unpack("<HB", header)
            (runs,) = struct.unpack("<H", read(2)) if flags & _HAS_RUNS else (0,)
            (phonetics,) = struct.unpack("<I", read(4)) if flags & _HAS_PHONETICS else (0,)
            text = self._read_text(length, flags)
            yield text, list(struct.iter_unpack("<HH", read(4 * runs)))
            read(phonetics)

    def _read_text(self, length: int, flags: int) -> str:
        """Read characters. A record that goes on with them starts with their width again."""
        stream, units = self._stream, b""
        while True:
            left_in_record = self._ends[bisect_left(self._ends, stream.tell())] - stream.tell()
            width = 1 + (flags & _IS_WIDE)
            missing = length - len(units) // 2
            piece = stream.read(min(missing * width, left_in_record))
            units += piece if width == 2 else piece.decode("latin-1").encode("utf-16le")
            if len(units) >= 2 * length:
                return units.decode("utf-16le", "replace")
            (flags,) = struct.unpack("B", stream.read(1))
