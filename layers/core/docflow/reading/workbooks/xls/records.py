"""Walk the records of an XLS file's workbook stream, for what xlrd skips. See [MS-XLS]."""

import struct
from collections.abc import Iterator

from docflow.model.errors import corrupt
from docflow.reading.source import corrupt_on_error
from docflow.reading.workbooks.areas import Area

BAD_RECORD = "one of its records cannot be read"
CONTINUED = 0x3C
"""The code of a record that holds the rest of the one before."""

Record = tuple[int, bytes]
"""A record's code and its data."""

_BEGINNINGS, _END = (0x809, 0x409, 0x209, 0x09), 0x0A
_ROWS_AND_VALUES = frozenset((0x208, 0x201, 0x203, 0xBD, 0xBE, 0xFD, 0x27E))


def read_records(stream: bytes, at: int) -> Iterator[Record]:
    """Yield the records of the substream at an offset, but for plain cells and its charts' own."""
    depth = 0
    while True:
        if not 0 <= at <= len(stream) - 4:
            raise corrupt(BAD_RECORD)
        code, size = struct.unpack_from("<HH", stream, at)
        at += 4 + size
        depth += (code in _BEGINNINGS) - (code == _END)
        if code == _END and depth <= 0:
            return
        if depth <= 1 and code not in _ROWS_AND_VALUES:
            yield code, stream[at - size : at]


def parse_area(data: bytes, at: int) -> Area:
    """Read the range of cells at an offset in a record."""
    with corrupt_on_error(BAD_RECORD):
        top, bottom, left, right = struct.unpack_from("<4H", data, at)
    return Area(top, left, bottom, right)
