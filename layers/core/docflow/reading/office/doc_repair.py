"""Repair a DOC file where LibreOffice would not show what Word last showed.

[MS-DOC] describes the structures. The header is its FIB, which locates lists in the table stream.
"""

import struct

from docflow.model.errors import corrupt
from docflow.reading.office.compound_file import CompoundFile

_WORD_97 = b"\xec\xa5"
_USES_SECOND_TABLE = 0x0200
# Offsets in the header: the lengths of the body and the other stories, then the directory of lists.
_LENGTHS, _DIRECTORY = 0x4C, 0x9A
# Entries of the directory. Each kind of story has a list of its own for its fields.
_PARAGRAPH_INDEX, _PIECES, _FIELD_LISTS = 13, 33, (16, 17, 18, 19, 48, 57, 59)
_MIN_HEADER_BYTES = _DIRECTORY + 8 * (max(_FIELD_LISTS) + 1)
_ONE_PIECE = struct.Struct("<9xI2xI2x")
_END_OF_ROW_AND_PADDING = b"\x07\0\0\0"
_PLAIN_FIELD = b"\x13\x14\x15"
# REF and SEQ; the document's properties, file name and dates; DOCPROPERTY.
_RECALCULATED = {3, 12, *range(14, 26), 29, 30, 31, 32, 85}
_FORMULA = 34


def repair(storage: CompoundFile) -> None:
    """Edit the file in place. One that is older than Word 97 is left as it is."""
    main = bytearray(storage.read("WordDocument"))
    if not main.startswith(_WORD_97):
        return
    if len(main) < _MIN_HEADER_BYTES:
        raise corrupt("it ends in the middle")
    name = "1Table" if int.from_bytes(main[10:12], "little") & _USES_SECOND_TABLE else "0Table"
    table = bytearray(storage.read(name))
    for entry in _FIELD_LISTS:
        _freeze_fields(_get_list(entry, main, table))
    _close_last_table(main, table)
    storage.write("WordDocument", bytes(main))
    storage.write(name, bytes(table))


def _get_list(entry: int, main: bytearray, table: bytearray) -> memoryview:
    start, size = struct.unpack_from("<II", main, _DIRECTORY + 8 * entry)
    return memoryview(table)[start : start + size]


def _close_last_table(main: bytearray, table: bytearray) -> None:
    """Add a paragraph mark after a table that ends the file.

    LibreOffice saves files without one, and then runs that table's cells together.
    """
    pieces = _get_list(_PIECES, main, table)
    body, *other_stories = struct.unpack_from("<8I", main, _LENGTHS)
    index = _get_list(_PARAGRAPH_INDEX, main, table)
    if len(pieces) != _ONE_PIECE.size or any(other_stories) or len(index) < 4:
        return
    length, start = _ONE_PIECE.unpack(pieces)
    end = start + 2 * length
    if length == body and main[end - 2 : end + 2] == _END_OF_ROW_AND_PADDING:
        main[end] = ord("\r")
        struct.pack_into("<I", main, _LENGTHS, length + 1)
        struct.pack_into("<I", pieces, 9, length + 1)
        struct.pack_into("<I", index, (len(index) - 4) // 2, end + 2)


def _freeze_fields(listing: memoryview) -> None:
    """Mark as a formula each field that LibreOffice would recalculate, so that its result is kept.

    It would otherwise write today's date, its own copy's name, or `Reference source not found`.
    """
    marks = listing[4 + (len(listing) - 4) // 6 * 4 :]
    kinds = bytes(mark & 0x1F for mark in marks[::2])
    for place in range(len(kinds)):
        if kinds.startswith(_PLAIN_FIELD, place) and marks[2 * place + 1] in _RECALCULATED:
            marks[2 * place + 1] = _FORMULA
