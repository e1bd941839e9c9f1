"""Find and edit the properties of shapes in DOC, PPT and XLS files, which [MS-ODRAW] describes."""

import re
import struct
from collections.abc import Iterator

_PROPERTY_TABLE = re.compile(rb"(?=(..)(?:\x0b\xf0|[\x21\x22]\xf1)(....))", re.DOTALL)
_GROUP = re.compile(rb"\x0f\0\x03\xf0(....)\x0f\0\x04\xf0(....)", re.DOTALL)
"""A group's container and its size, and the same for its first shape, which is the group's own."""
_PROPERTY = struct.Struct("<HI")
_ID, _REFERS_TO_DATA = 0x3FFF, 0xC000
_UNUSED, _FLAGS, _HIDDEN = 0x3B5, 0x3BF, 0x20002
_FILE_NAMES = (0x105, 0x110, 0x187, 0x1C6)
_CONTENT = (0x80, 0xC0, 0x104)
"""A text box, WordArt and a picture."""

_Table = dict[int, tuple[int, int]]
"""The name and the value of each of a shape's properties, by its place in the stream."""


def without_file_names(stream: bytes) -> bytes:
    """Change the id of each property that names a picture's file to an unused one."""
    edited = bytearray(stream)
    for table in _tables(stream):
        for place, (name, value) in table.items():
            if name & _ID in _FILE_NAMES:
                _PROPERTY.pack_into(edited, place, name & ~_ID | _UNUSED, value)
    return bytes(edited)


def has_hidden_content(stream: bytes) -> bool:
    """Whether a hidden shape has text or a picture."""
    hidden = filter(_hiding_flags, _tables(stream))
    return any(name & _ID in _CONTENT for table in hidden for name, _ in table.values())


def with_all_shown(stream: bytes) -> bytes:
    """Clear the mark of each hidden shape."""
    edited = bytearray(stream)
    for table in _tables(stream):
        for place in _hiding_flags(table):
            _PROPERTY.pack_into(edited, place, _FLAGS, table[place][1] & ~_HIDDEN)
    return bytes(edited)


def with_members_hidden(stream: bytes) -> bytes:
    """Mark as hidden each shape of a hidden group.

    A table can't grow in place. So the mark replaces its last plain property, a matter of looks.
    """
    edited, end = bytearray(stream), 0
    for group in _GROUP.finditer(stream):
        size, own_size = (int.from_bytes(field, "little") for field in group.groups())
        members = group.end() + own_size
        if group.start() < end:
            continue
        is_hidden = any(map(_hiding_flags, _tables(stream, group.end(), members)))
        end = max(group.start() + 8 + size, members) if is_hidden else members
        for table in _tables(stream, members, end):
            names = {name: place for place, (name, _) in table.items()}
            if plain := [n for n in names if not n & _REFERS_TO_DATA and n not in _CONTENT]:
                _PROPERTY.pack_into(edited, names.get(_FLAGS, names[plain[-1]]), _FLAGS, _HIDDEN)
    return bytes(edited)


def _tables(stream: bytes, start: int = 0, end: int | None = None) -> Iterator[_Table]:
    for header in _PROPERTY_TABLE.finditer(stream, start, end or len(stream)):
        count, version = divmod(int.from_bytes(header[1], "little"), 16)
        first, size = header.start() + 8, int.from_bytes(header[2], "little")
        if version == 3 and _PROPERTY.size * count <= size <= len(stream) - first:
            places = range(first, first + _PROPERTY.size * count, _PROPERTY.size)
            yield {place: _PROPERTY.unpack_from(stream, place) for place in places}


def _hiding_flags(table: _Table) -> list[int]:
    return [
        place
        for place, (name, value) in table.items()
        if name == _FLAGS and value & _HIDDEN == _HIDDEN
    ]
