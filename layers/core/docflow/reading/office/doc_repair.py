"""A DOC file, repaired where LibreOffice would not show what Word last showed."""

import shutil
import struct
import tempfile
from dataclasses import replace
from pathlib import Path

import olefile

from docflow.reading.source import Source

_WORD_97 = b"\xec\xa5"
_IS_ENCRYPTED, _USES_SECOND_TABLE = 0x0100, 0x0200
# Places in the header: the lengths of the body and the other stories, then the directory.
_LENGTHS, _DIRECTORY = 0x4C, 0x9A
# Entries of the directory. Each kind of story has a list of its own for its fields.
_PARAGRAPH_INDEX, _PIECES, _FIELD_LISTS = 13, 33, (16, 17, 18, 19, 48, 57, 59)
_ONE_PIECE = struct.Struct("<9xI2xI2x")
_END_OF_ROW_AND_PADDING = b"\x07\0\0\0"
_PLAIN_FIELD = b"\x13\x14\x15"
# REF and SEQ; the document's properties, file name and dates; DOCPROPERTY.
_RECALCULATED = {3, 12, *range(14, 26), 29, 30, 31, 32, 85}
_FORMULA = 34


def repaired(source: Source) -> Source:
    copy = Path(tempfile.mkdtemp(dir=source.scratch), "repaired")
    shutil.copyfile(source.path, copy)
    with olefile.OleFileIO(copy, write_mode=True) as storage:
        main = bytearray(storage.openstream("WordDocument").read())
        flags = int.from_bytes(main[10:12], "little")
        if not main.startswith(_WORD_97) or flags & _IS_ENCRYPTED:
            return source
        name = "1Table" if flags & _USES_SECOND_TABLE else "0Table"
        table = bytearray(storage.openstream(name).read())
        for entry in _FIELD_LISTS:
            _freeze_fields(_listed(entry, main, table))
        _close_last_table(main, table)
        storage.write_stream("WordDocument", bytes(main))
        storage.write_stream(name, bytes(table))
    return replace(source, path=copy)


def _listed(entry: int, main: bytearray, table: bytearray) -> memoryview:
    start, size = struct.unpack_from("<II", main, _DIRECTORY + 8 * entry)
    return memoryview(table)[start : start + size]


def _close_last_table(main: bytearray, table: bytearray) -> None:
    """LibreOffice saves files that end in a table, and then runs that table's cells together.

    It reads them rightly once a paragraph mark follows.
    """
    pieces = _listed(_PIECES, main, table)
    body, *other_stories = struct.unpack_from("<8I", main, _LENGTHS)
    if len(pieces) != _ONE_PIECE.size or any(other_stories):
        return
    length, start = _ONE_PIECE.unpack(pieces)
    end = start + 2 * length
    if length == body and main[end - 2 : end + 2] == _END_OF_ROW_AND_PADDING:
        main[end] = ord("\r")
        index = _listed(_PARAGRAPH_INDEX, main, table)
        struct.pack_into("<I", main, _LENGTHS, length + 1)
        struct.pack_into("<I", pieces, 9, length + 1)
        struct.pack_into("<I", index, (len(index) - 4) // 2, end + 2)


def _freeze_fields(listing: memoryview) -> None:
    """LibreOffice keeps a formula's stored result, so every field with one is called a formula.

    It would otherwise write today's date, its own copy's name, or `Reference source not found`.
    """
    marks = listing[4 + (len(listing) - 4) // 6 * 4 :]
    kinds = bytes(mark & 0x1F for mark in marks[::2])
    for place in range(len(kinds)):
        if kinds.startswith(_PLAIN_FIELD, place) and marks[2 * place + 1] in _RECALCULATED:
            marks[2 * place + 1] = _FORMULA
