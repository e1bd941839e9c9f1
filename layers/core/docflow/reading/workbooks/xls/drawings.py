"""Read an XLS sheet's embedded files, cell pictures, and PNG and JPEG pictures ([MS-ODRAW]).

A logo is the only drawing in most workbooks, and is not worth the seconds that LibreOffice takes.
"""

import re
import struct
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import olefile

from docflow.model.elements import Item
from docflow.model.geometry import Box
from docflow.reading.detect import unpacked_size
from docflow.reading.embedded import NOT_DECODED, read_storage
from docflow.reading.office_pictures import read_picture
from docflow.reading.ooxml.package import Package
from docflow.reading.source import Source, corrupt_on_error
from docflow.reading.workbooks.areas import Area, covered_area
from docflow.reading.workbooks.worksheet import Anchored, Worksheet
from docflow.reading.workbooks.wps_pictures import WpsPictures
from docflow.reading.workbooks.xls.records import CONTINUED, Record

_BAD_CONTAINER = "its OLE container cannot be read"
_WPS_STREAM = "ETCellImageData"
_OBJECT, _DRAWING_GROUP, _DRAWING = 0x5D, 0xEB, 0xEC
_PICTURE = b"\x08"
_IGNORED_OBJECTS = (b"", b"\x00", b"\x01", b"\x14", b"\x19")
"""The objects with nothing to read: groups, lines, filter arrows and the frames of comments."""
_EMBEDDING = re.compile(rb"(?s).{22}(?:[\x07\x08]\0\x02\0..)*\x09\0..(..)")
"""The record of an embedded file, a control or a link, as far as the size of its formula."""
# The drawing records, which are nested inside the workbook's own.
_CONTAINER = 0xF
_STORED_PICTURE, _PROPERTIES, _ANCHOR, _OBJECT_FOLLOWS = 0xF007, 0xF00B, 0xF010, 0xF011
_JPEG, _PNG = 0xF01D, 0xF01E
_PICTURE_NUMBER, _FLAGS, _HIDDEN = 0x4104, 0x3BF, 0x20002
_CROPS = (0x102, 0x100, 0x103, 0x101)
"""From the left, the top, the right and the bottom, in 65,536ths."""
_ENTRY_SIZE, _NAME_SIZE_AT, _DIGEST_SIZE = 36, 33, 16


class _Shape(NamedTuple):
    properties: dict[int, int]
    area: Area | None = None

    @property
    def is_hidden(self) -> bool:
        return self.properties.get(_FLAGS, 0) & _HIDDEN == _HIDDEN

    @property
    def shown(self) -> Box | None:
        """The part of its picture that cropping leaves."""
        left, top, right, bottom = cuts = [
            max(self.properties.get(c, 0), 0) / 2**16 for c in _CROPS
        ]
        return (left, top, 1 - right, 1 - bottom) if any(cuts) else None


class XlsDrawings:
    """The drawings of a workbook, given the records that come before its sheets."""

    def __init__(self, source: Source, records: list[Record]) -> None:
        self._source = source
        self._records = records
        self._opened = ExitStack()

    def close(self) -> None:
        self._opened.close()

    def add(self, sheet: Worksheet, records: list[Record]) -> None:
        """Add embedded files, and the pictures unless there are drawings that need LibreOffice."""
        objects = [data for code, data in records if code == _OBJECT]
        shapes = list(_shapes(_join(records, _DRAWING)))
        if len(shapes) != len(objects):
            shapes = [_Shape({})] * len(objects)
        pictures = []
        for data, shape in zip(objects, shapes, strict=True):
            if data[4:5] in _IGNORED_OBJECTS:
                continue
            is_picture = data[4:5] == _PICTURE
            if embedding := is_picture and _EMBEDDING.match(data):
                file = self._read_file(
                    data, embedding.end() + int.from_bytes(embedding[1], "little")
                )
                sheet.notes.append(Anchored(file, shape.area, shape.is_hidden))
            if is_picture and (
                picture := self._pictures.get(shape.properties.get(_PICTURE_NUMBER))
            ):
                items = read_picture(picture, self._source, shape.shown)
                pictures.append(Anchored(items, shape.area, shape.is_hidden))
            elif not embedding:
                sheet.lacks_drawings = True
        if not sheet.lacks_drawings:
            sheet.drawings = sorted(pictures, key=lambda picture: picture.area or ())

    @cached_property
    def _pictures(self) -> dict[int | None, bytes]:
        """The workbook's JPEG and PNG pictures by number."""
        pictures: dict[int | None, bytes] = {}
        records = _drawing_records(_join(self._records, _DRAWING_GROUP))
        entries = (data for kind, _, data in records if kind == _STORED_PICTURE)
        for number, entry in enumerate(entries, 1):
            name_size = int.from_bytes(entry[_NAME_SIZE_AT : _NAME_SIZE_AT + 1])
            for kind, instance, data in _drawing_records(entry[_ENTRY_SIZE + name_size :]):
                if kind in (_JPEG, _PNG):
                    pictures[number] = data[_DIGEST_SIZE * (1 + instance % 2) + 1 :]
        return pictures

    def _read_file(self, record: bytes, at: int) -> Iterator[Item]:
        """Yield the file in the storage whose number is at an offset. A control has none."""
        storage = f"MBD{int.from_bytes(record[at : at + 4], 'little'):08X}"
        if self._container and self._container.exists(storage):
            yield from read_storage(self._container, storage, self._source)
        else:
            yield NOT_DECODED

    @cached_property
    def _container(self) -> olefile.OleFileIO | None:
        """The compound file. The oldest workbooks are a bare stream."""
        if not olefile.isOleFile(path := str(self._source.path)):
            return None
        with corrupt_on_error(_BAD_CONTAINER):
            return self._opened.enter_context(olefile.OleFileIO(path))

    @cached_property
    def cell_pictures(self) -> WpsPictures:
        """WPS Office keeps these in a stream that is a zip archive, laid out as in XLSX."""
        if not (self._container and self._container.exists(_WPS_STREAM)):
            return WpsPictures([])
        path = Path(tempfile.mkdtemp(dir=self._source.scratch), "pictures")
        with corrupt_on_error(_BAD_CONTAINER):
            path.write_bytes(self._container.openstream(_WPS_STREAM).read())
        self._source.count_unpacked(size=unpacked_size(path))
        package = self._opened.enter_context(Package(replace(self._source, path=path)))
        return WpsPictures(filter(None, [package.get("xl/cellimages.xml")]))


def _join(records: Iterable[Record], wanted: int) -> bytes:
    """Concatenate the records of one kind, with their continuations."""
    pieces, is_wanted = [], False
    for code, data in records:
        if is_wanted := code == wanted or (is_wanted and code == CONTINUED):
            pieces.append(data)
    return b"".join(pieces)


def _shapes(drawing: bytes) -> Iterator[_Shape]:
    """Yield the shape of each of a sheet's objects."""
    shape = _Shape({})
    for kind, instance, data in _drawing_records(drawing):
        if kind == _PROPERTIES and len(data) >= 6 * instance:
            shape.properties.update(struct.iter_unpack("<Hi", data[: 6 * instance]))
        elif kind == _ANCHOR and len(data) >= 18:
            shape = shape._replace(area=covered_area(struct.unpack_from("<2x8H", data)))
        elif kind == _OBJECT_FOLLOWS:
            yield shape
            shape = _Shape({})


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
