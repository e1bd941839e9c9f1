"""Repair a DOC file where LibreOffice would not show what Word last showed.

[MS-DOC] describes the structures. The header is its FIB, which locates lists in the table stream.
"""

import struct

from docflow.model.errors import corrupt
from docflow.reading.office import binary_shapes
from docflow.reading.office.compound_file import CompoundFile
from docflow.reading.office.list_formats import marked_start

_WORD_97 = b"\xec\xa5"
_USES_SECOND_TABLE = 0x0200
# Offsets in the header: the lengths of the body and the other stories, then the directory of lists.
_LENGTHS, _DIRECTORY = 0x4C, 0x9A
# Entries of the directory. Each kind of story has a list of its own for its fields.
_PARAGRAPH_INDEX, _PIECES, _LISTS, _FIELD_LISTS = 13, 33, 73, (16, 17, 18, 19, 48, 57, 59)
_SHAPES = 50
_MIN_HEADER_BYTES = _DIRECTORY + 8 * (max(_LISTS, *_FIELD_LISTS) + 1)
_ONE_PIECE = struct.Struct("<9xI2xI2x")
_END_OF_ROW_AND_PADDING = b"\x07\0\0\0"
_PLAIN_FIELD = b"\x13\x14\x15"
# REF and SEQ; the document's properties, file name and dates; DOCPROPERTY.
_RECALCULATED = {3, 12, *range(14, 26), 29, 30, 31, 32, 85}
_DRAWN = {49, 52, 53, 54}
"""EQ and the AUTONUM fields, which store no result."""
_FORMULA, _EMBED = 34, 58
_LIST_BYTES, _HAS_ONE_LEVEL = 28, 26
_LEVEL = struct.Struct("<iB19xBB2x")
"""A list level's start, its format, and the sizes of the two sets of properties that follow."""


def repair(storage: CompoundFile, keeps_hidden: bool) -> None:
    """Edit the file in place. One that is older than Word 97 is left as it is."""
    if not (streams := _read_streams(storage)):
        return
    main, name, table = streams
    for entry in _FIELD_LISTS:
        _freeze_fields(_field_marks(entry, main, table))
    _close_last_table(main, table)
    _mark_number_formats(main, table)
    if keeps_hidden:
        shapes = _get_list(_SHAPES, main, table)
        shapes[:] = binary_shapes.with_all_shown(bytes(shapes))
    storage.write("WordDocument", bytes(main))
    storage.write(name, bytes(table))


def count_objects(storage: CompoundFile) -> int:
    """Count the EMBED fields. The file may also store objects that were deleted long ago."""
    if not (streams := _read_streams(storage)):
        return 0
    main, _, table = streams
    marks = b"".join(_field_marks(entry, main, table) for entry in _FIELD_LISTS)
    pairs = zip(marks[::2], marks[1::2], strict=False)
    return sum((mark & 0x1F, kind) == (_PLAIN_FIELD[0], _EMBED) for mark, kind in pairs)


def has_hidden_shapes(storage: CompoundFile) -> bool:
    """Whether a shape with text or a picture is hidden. LibreOffice drops it with no trace."""
    if not (streams := _read_streams(storage)):
        return False
    main, _, table = streams
    return binary_shapes.has_hidden_content(bytes(_get_list(_SHAPES, main, table)))


def _read_streams(storage: CompoundFile) -> tuple[bytearray, str, bytearray] | None:
    """Return the main stream, and the table stream's name and bytes, from Word 97 on."""
    main = bytearray(storage.read("WordDocument"))
    if not main.startswith(_WORD_97):
        return None
    if len(main) < _MIN_HEADER_BYTES:
        raise corrupt("it ends in the middle")
    name = "1Table" if int.from_bytes(main[10:12], "little") & _USES_SECOND_TABLE else "0Table"
    return main, name, bytearray(storage.read(name))


def _field_marks(entry: int, main: bytearray, table: bytearray) -> memoryview:
    """Return two bytes for each start, separator and end of a story's fields."""
    listing = _get_list(entry, main, table)
    return listing[4 + (len(listing) - 4) // 6 * 4 :]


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


def _mark_number_formats(main: bytearray, table: bytearray) -> None:
    """Mark the start of each list level with its format. The levels follow the lists."""
    lists = _get_list(_LISTS, main, table)[2:]
    count = sum(1 if flags & 1 else 9 for flags in lists[_HAS_ONE_LEVEL::_LIST_BYTES])
    place = sum(struct.unpack_from("<II", main, _DIRECTORY + 8 * _LISTS))
    for _ in range(count):
        if place + _LEVEL.size > len(table):
            return
        start, code, *sizes = _LEVEL.unpack_from(table, place)
        struct.pack_into("<i", table, place, marked_start(start, code))
        place += _LEVEL.size + sum(sizes)
        place += 2 + 2 * int.from_bytes(table[place : place + 2], "little")  # The label.


def _freeze_fields(marks: memoryview) -> None:
    """Mark as a formula each field that LibreOffice would recalculate, so that its result is kept.

    It would otherwise write today's date, its own copy's name, or `Reference source not found`.
    It also keeps the code of a formula, which the reader needs for an equation or a number.
    """
    kinds = bytes(mark & 0x1F for mark in marks[::2])
    for place in range(len(marks) // 2):
        kind = marks[2 * place + 1] if kinds[place] == _PLAIN_FIELD[0] else None
        if kind in _DRAWN or (kind in _RECALCULATED and kinds.startswith(_PLAIN_FIELD, place)):
            marks[2 * place + 1] = _FORMULA
