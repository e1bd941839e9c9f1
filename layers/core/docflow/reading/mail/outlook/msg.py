"""Load an MSG file, which stores each property in a stream of an OLE container ([MS-OXMSG])."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from olefile.olefile import STGTY_STREAM, OleDirectoryEntry, OleFileIO

from docflow.model.errors import corrupt
from docflow.reading.mail.message import MailMessage
from docflow.reading.mail.outlook import items
from docflow.reading.mail.outlook.properties import (
    BINARY,
    FIRST_NAMED,
    MULTIPLE,
    STRING8,
    UNICODE,
    Key,
    Properties,
    named_key,
)
from docflow.reading.office.storage_writer import Storage, write_compound_file
from docflow.reading.source import corrupt_on_error

_TABLE, _NAMES, _EMBEDDED = "__properties_version1.0", "__nameid_version1.0", "__substg1.0_3701000D"
_VALUE_STREAM = re.compile(r"__substg1\.0_([0-9A-F]{4})([0-9A-F]{4})(-[0-9A-F]{8})?")
_TOP_HEADER, _ATTACHED_HEADER, _MEMBER_HEADER = 32, 24, 8
_FIRST_LISTED_SET = 3
_STREAM_TYPES = (BINARY, STRING8, UNICODE)
_EMPTY_SIZE = 2
"""The size that the table gives an empty string, which some programs write no stream for."""

_Names = dict[int, Key | None]


class _Container(OleFileIO):  # type: ignore[misc]
    """Avoids olefile's two linear searches for each stream, of which a recipient has a dozen."""

    def _check_duplicate_stream(self, first_sect: int, minifat: bool = False) -> None:
        """Skip the check, which only logs. `load` refuses streams that outgrow the file."""

    def load(self) -> Storage:
        """Return every stream and storage."""
        if sum(e.size for e in self.direntries[1:] if _is_stream(e)) > self._filesize:
            raise corrupt("it ends in the middle")
        return self._storage(self.root)

    def _storage(self, entry: OleDirectoryEntry) -> Storage:
        return {k.name: self._bytes(k) if _is_stream(k) else self._storage(k) for k in entry.kids}

    def _bytes(self, entry: OleDirectoryEntry) -> bytes:
        data: bytes = self._open(entry.isectStart, entry.size).read() if entry.size else b""
        if len(data) < entry.size:  # olefile returns as much of a stream as there is.
            raise corrupt("it ends in the middle")
        return data


def parse(path: Path) -> MailMessage:
    """Parse an Outlook item and those attached to it."""
    with corrupt_on_error("its OLE container cannot be read"), _Container(str(path)) as file:
        root = file.load()
    names = dict(enumerate(_names(_storage(root, _NAMES)), FIRST_NAMED))
    return items.parse(_properties(root, _TOP_HEADER, names))


def _is_stream(entry: OleDirectoryEntry | None) -> bool:
    return entry is not None and entry.entry_type == STGTY_STREAM


def _names(storage: Storage) -> Iterator[Key | None]:
    """Yield the key of each named property, in the order of their numbers in this file."""
    sets, entries, strings = (_stream(storage, f"__substg1.0_000{n}0102") for n in (2, 3, 4))
    for name, flags, _ in _records("<IHH", entries):
        if flags & 1:  # The name is a string, and this is its offset.
            size = min(int.from_bytes(strings[name : name + 4], "little"), 512)
            name = strings[name + 4 : name + 4 + size].decode("utf-16le", "replace")
        start = 16 * ((flags >> 1) - _FIRST_LISTED_SET)
        yield named_key(sets[start : start + 16] if start >= 0 else b"", name)


def _properties(storage: Storage, header_size: int, names: _Names) -> Properties:
    table = _records("<HH4x8s", _stream(storage, _TABLE)[header_size:])
    stored = {(number, kind): [value] for kind, number, value in table}
    streams = defaultdict(list)
    properties = Properties()
    for name, content in sorted(storage.items()):
        if not isinstance(content, bytes):
            _add_member(properties, name, content, names)
        elif found := _VALUE_STREAM.fullmatch(name):
            number, kind = int(found[1], 16), int(found[2], 16)
            if found[3] or not kind & MULTIPLE:  # Otherwise it holds the lengths of the values.
                streams[number, kind].append(content)
    for (number, kind), values in (stored | streams).items():
        is_missing = (number, kind) not in streams and (kind in _STREAM_TYPES or kind & MULTIPLE)
        if not is_missing:
            properties.add(number if number < FIRST_NAMED else names.get(number), kind, values)
        elif number in items.CONTENT and int.from_bytes(values[0][:4], "little") > _EMPTY_SIZE:
            raise corrupt("one of its properties is missing")
    return properties


def _add_member(owner: Properties, name: str, storage: Storage, names: _Names) -> None:
    if name.startswith("__recip_version1.0_"):
        owner.recipients.append(_properties(storage, _MEMBER_HEADER, names))
    elif name.startswith("__attach_version1.0_"):
        owner.attachments.append(_properties(storage, _MEMBER_HEADER, names))
    elif name == _EMBEDDED and _TABLE in storage:
        owner.message = _properties(storage, _ATTACHED_HEADER, names)
    elif name == _EMBEDDED and (pasted := _stream(storage, "CONTENTS")):  # A picture or a PDF.
        owner.add(items.ATTACHMENT_DATA, BINARY, [pasted])
    elif name == _EMBEDDED:
        owner.ole_object = write_compound_file(storage)


def _records(layout: str, data: bytes) -> Iterator[tuple[Any, ...]]:
    return struct.iter_unpack(layout, data[: len(data) - len(data) % struct.calcsize(layout)])


def _stream(storage: Storage, name: str) -> bytes:
    return content if isinstance(content := storage.get(name), bytes) else b""


def _storage(storage: Storage, name: str) -> Storage:
    return {} if isinstance(content := storage.get(name, b""), bytes) else content
