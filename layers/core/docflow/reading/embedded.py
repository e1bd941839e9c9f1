"""Read a file that is embedded in an Office document as an OLE object.

Its content stands where the object does, between two labels. Its headings become plain
paragraphs, since a heading would take the rest of the host's section for its own. An old
equation is an object too, and is read as a formula.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from docflow.model.elements import Category, Element, Item, ReadWarning
from docflow.model.errors import DecodeError, Rejected
from docflow.reading.source import Source, corrupt_on_error

if TYPE_CHECKING:
    from olefile import OleFileIO

Content = Element | ReadWarning

NOT_DECODED = ReadWarning("embedded-object", "An embedded file, sound or video is not decoded.")
EQUATION_STREAM = "Equation Native"

_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_BAD_STORAGE = "its OLE container cannot be read"
_FILE_STREAMS = ("Package", "package_stream", "CONTENTS")
"""Each holds a whole file: OOXML, OpenDocument and PDF."""
_EQUATION_HEADER_BYTES = 28
_PACKAGER_STREAM = "\x01Ole10Native"
# A size, a version, the label, the original path, the mark of an embedded file, a temporary path.
_PACKAGER_HEADER = re.compile(rb"(?s).{4}\x02\0([^\0]*)\0([^\0]*)\0\0\0\x03\0.{4}[^\0]*\0(.{4})")


def read_object(data: bytes, source: Source) -> list[Content]:
    """Return the content of an object that is a compound file, or a plain file such as an XLSX.

    An object that cannot be decoded gives only the warning `embedded-object`.
    """
    return _or_warning(_read_bytes(data, source))


def read_storage(host: "OleFileIO", path: str, source: Source) -> list[Content]:
    """Do the same for a storage of an open compound file: `MBD0001F00D`, `ObjectPool/_12345`."""
    return _or_warning(_read_storage(host, path, source))


def is_decoded(items: Iterable[Item]) -> bool:
    """Whether an object's content was read, so that its preview would only repeat it."""
    return any(isinstance(item, Element) for item in items)


def _or_warning(items: Iterator[Content]) -> list[Content]:
    try:
        return list(items)
    except DecodeError as error:
        return [replace(NOT_DECODED, message=f"An embedded file is not decoded ({error.code}).")]


def _read_bytes(data: bytes, source: Source) -> Iterator[Content]:
    if not data.startswith(_COMPOUND_FILE):
        yield from _read_file("", data, source)
        return
    import olefile

    with corrupt_on_error(_BAD_STORAGE):
        storage = olefile.OleFileIO(BytesIO(data))
    yield from _read_storage(storage, "", source, whole=data)


def _read_storage(
    host: "OleFileIO", path: str, source: Source, whole: bytes = b""
) -> Iterator[Content]:
    """Find the file in a storage. `whole` has the storage as a compound file, if it is one."""
    from docflow.reading.office.storage_writer import copy_storage

    prefix = path and f"{path}/"
    name = ""
    if host.exists(prefix + EQUATION_STREAM):
        from docflow.reading.ooxml.mathtype import read_equation

        with corrupt_on_error(_BAD_STORAGE):
            data = host.openstream(prefix + EQUATION_STREAM).read()
        yield Element(Category.FORMULA, read_equation(data[_EQUATION_HEADER_BYTES:]))
        return
    with corrupt_on_error(_BAD_STORAGE):
        streams = filter(host.exists, (prefix + stream for stream in _FILE_STREAMS))
        if stream := next(filter(host.get_size, streams), None):
            data = host.openstream(stream).read()
        elif host.exists(prefix + _PACKAGER_STREAM):
            name, data = _unpack(host.openstream(prefix + _PACKAGER_STREAM).read())
        else:  # The storage itself is the file, as a DOC or an XLS is.
            data = whole or copy_storage(host, path, source.limits)
    yield from _read_file(name, data, source)


def _unpack(stream: bytes) -> tuple[str, bytes]:
    """Return the name and the bytes of a file that Windows' Object Packager wrapped."""
    if not (header := _PACKAGER_HEADER.match(stream)):
        raise Rejected("unsupported-format", "The object is a link, or a program's own data.")
    end = header.end() + int.from_bytes(header[3], "little")
    names = [name.decode("cp1252", "replace") for name in header.group(1, 2)]
    # Since Windows Vista the temporary path, the label and the original path follow in Unicode.
    unicode_names: list[str] = []
    rest = stream[end:]
    while len(unicode_names) < 3 and len(rest) > 4:
        size = 4 + 2 * int.from_bytes(rest[:4], "little")
        unicode_names.append(rest[4:size].decode("utf-16le", "replace"))
        rest = rest[size:]
    label, path = unicode_names[1:] if len(unicode_names) == 3 else names
    return PureWindowsPath(path or label).name, stream[header.end() : end]


def _read_file(name: str, data: bytes, source: Source) -> Iterator[Content]:
    from docflow.reading import attachments

    source.count_unpacked(size=len(data), files=1)  # A document can name one object many times.
    label = f"Embedded file: {name}" if name else "Embedded file"
    yield Element(Category.UNCATEGORIZED_TEXT, f"[{label}]")
    for item in attachments.read_file(name, data, replace(source, depth=source.depth + 1)):
        if isinstance(item, ReadWarning):
            yield replace(item, message=f"{label}: {item.message}")
        elif isinstance(item, Element) and item.category == Category.TITLE:
            yield replace(item, category=Category.UNCATEGORIZED_TEXT, level=None, bbox=None)
        elif isinstance(item, Element):
            yield replace(item, bbox=None)
    yield Element(Category.UNCATEGORIZED_TEXT, "[End of embedded file]")
