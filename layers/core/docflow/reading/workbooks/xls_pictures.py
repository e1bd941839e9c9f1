"""An XLS file's plain pictures, from its drawing records as [MS-ODRAW] describes them.

A logo is the only drawing in most workbooks, and not worth the seconds that LibreOffice takes.
"""

import struct
from collections.abc import Iterator

_CONTAINER = 0xF
_STORED_PICTURE, _PROPERTIES, _ANCHOR, _OBJECT_FOLLOWS = 0xF007, 0xF00B, 0xF010, 0xF011
_JPEG, _PNG = 0xF01D, 0xF01E
_PICTURE_NUMBER = 0x4104
_ENTRY_SIZE, _NAME_SIZE_AT, _DIGEST_SIZE = 36, 33, 16


def stored(drawing_group: bytes) -> dict[int, bytes]:
    """The workbook's JPEG and PNG pictures, by number."""
    pictures = {}
    entries = (data for kind, _, data in _records(drawing_group) if kind == _STORED_PICTURE)
    for number, entry in enumerate(entries, 1):
        name_size = int.from_bytes(entry[_NAME_SIZE_AT : _NAME_SIZE_AT + 1])
        for kind, instance, data in _records(entry[_ENTRY_SIZE + name_size :]):
            if kind in (_JPEG, _PNG):
                pictures[number] = data[_DIGEST_SIZE * (1 + instance % 2) + 1 :]
    return pictures


def placed(drawing: bytes) -> list[int]:
    """The numbers of a sheet's pictures, from the top down."""
    found = []
    number, corner = None, (0, 0)
    for kind, instance, data in _records(drawing):
        if kind == _PROPERTIES and len(data) >= 6 * instance:
            number = dict(struct.iter_unpack("<HI", data[: 6 * instance])).get(_PICTURE_NUMBER)
        elif kind == _ANCHOR and len(data) >= 8:
            column, row = struct.unpack_from("<2xH2xH", data)
            corner = row, column
        elif kind == _OBJECT_FOLLOWS and number:
            found.append((corner, number))
            number = None
    return [number for _, number in sorted(found, key=lambda picture: picture[0])]


def _records(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Every record that holds no others: its kind, its instance and its content."""
    at = 0
    while at + 8 <= len(data):
        head, kind, size = struct.unpack_from("<HHI", data, at)
        instance, version = divmod(head, 16)
        at += 8
        if version != _CONTAINER:
            yield kind, instance, data[at : at + size]
            at += size
