"""The summary information of DOC, PPT and XLS files ([MS-OLEPS]), and their slides and sheets."""

import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from docflow.reading import charsets
from docflow.reading.detect import COMPOUND_FILE, read_head
from docflow.reading.metadata.fields import Field
from docflow.reading.office.compound_file import PPT_STREAM, CompoundFile
from docflow.reading.source import Source, corrupt_on_error

_SUMMARY = "\x05SummaryInformation"
_DUAL_STREAM = f"PP97_DUALSTORAGE/{PPT_STREAM}"
"""The slides of a file that was saved for both PowerPoint 95 and 97."""
_CODE_PAGE, _TITLE, _AUTHOR, _CREATED, _SAVED, _PAGES = 1, 2, 4, 12, 13, 14
_TEXT, _WIDE_TEXT, _TIME = 0x1E, 0x1F, b"\x40\0"
_MAX_VALUE_BYTES = 2**14
_EPOCH, _MAX_SECONDS = datetime(1601, 1, 1, tzinfo=UTC), 2**37
_WESTERN, _UTF_16 = 1252, 1200
_CHARSETS = {10000: "macintosh", 10008: "gbk", 65001: "utf-8"}
_DOCUMENT, _SLIDE_ENTRY, _SHEET_ENTRY = 1000, 1011, 0x85
_SLIDE_LIST = (0x000F, 4080)
"""The flags and the type of the list of slides. Masters and notes have other flags."""
_HEADER = struct.Struct("<HHI")


def summary(source: Source) -> Iterator[Field]:
    properties = _read_summary(source)
    page = int.from_bytes(properties.get(_CODE_PAGE, b"")[4:6], "little") or _WESTERN
    yield "title", _text(properties.get(_TITLE, b""), page)
    yield "authors", _text(properties.get(_AUTHOR, b""), page)
    yield "created", _time(properties.get(_CREATED, b""))
    yield "modified", _time(properties.get(_SAVED, b""))
    yield "page_count", int.from_bytes(properties.get(_PAGES, b"")[4:8], "little")


def slides(source: Source) -> Iterator[Field]:
    """Count the slides in the last copy of the document's record, as each fast save adds one."""
    with CompoundFile(source.path, is_writable=False) as file:
        stream = memoryview(file.read_if_present(_DUAL_STREAM) or file.read(PPT_STREAM))
    for document in [data for _, kind, data in _records(stream) if kind == _DOCUMENT][-1:]:
        lists = (data for flags, kind, data in _records(document) if (flags, kind) == _SLIDE_LIST)
        kinds = [kind for entries in lists for _, kind, _ in _records(entries)]
        yield "page_count", kinds.count(_SLIDE_ENTRY)


def sheets(source: Source) -> Iterator[Field]:
    """Count the sheets that the workbook lists. A file of Excel 4 or before is one sheet."""
    from docflow.reading.workbooks.xls.records import read_records

    if _is_compound(source):
        with CompoundFile(source.path, is_writable=False) as file:
            stream = file.read_if_present("Workbook") or file.read("Book")
    else:
        stream = source.path.read_bytes()
    yield "page_count", sum(code == _SHEET_ENTRY for code, _ in read_records(stream, 0)) or 1


def _is_compound(source: Source) -> bool:
    return read_head(source.path).startswith(COMPOUND_FILE)


def _read_summary(source: Source) -> dict[int, bytes]:
    """Return the bytes of each property that is read, which start with its type.

    olefile's parser joins a text to whatever follows its end, and garbles UTF-16.
    """
    if not _is_compound(source):
        return {}
    with CompoundFile(source.path, is_writable=False) as file:
        stream = file.read(_SUMMARY)
    with corrupt_on_error("its summary cannot be read"):
        section = stream[struct.unpack_from("<44xI", stream)[0] :]
        (count,) = struct.unpack_from("<4xI", section)
        places = struct.iter_unpack("<II", section[8 : 8 + 8 * count])
    return {
        number: section[at : at + _MAX_VALUE_BYTES] for number, at in places if number <= _PAGES
    }


def _text(value: bytes, code_page: int) -> str:
    kind, size = (int.from_bytes(value[at : at + 4], "little") for at in (0, 4))
    if kind == _WIDE_TEXT or (kind, code_page) == (_TEXT, _UTF_16):
        return value[8 : 8 + 2 * size].decode("utf-16le", "replace").partition("\0")[0]
    data = value[8 : 8 + size].partition(b"\0")[0] if kind == _TEXT else b""
    if data.isascii():
        return data.decode()
    return charsets.decode(data, _CHARSETS.get(code_page, f"cp{code_page}"))[0]


def _time(value: bytes) -> str | None:
    seconds = int.from_bytes(value[4:12], "little") // 10**7
    is_time = value.startswith(_TIME) and seconds < _MAX_SECONDS
    return (_EPOCH + timedelta(seconds=seconds)).isoformat() if is_time else None


def _records(data: memoryview) -> Iterator[tuple[int, int, memoryview]]:
    """Yield the flags, the type and the content of each of PowerPoint's records."""
    while len(data) >= _HEADER.size:
        flags, kind, size = _HEADER.unpack_from(data)
        yield flags, kind, data[_HEADER.size : _HEADER.size + size]
        data = data[_HEADER.size + size :]
