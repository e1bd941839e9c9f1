"""Read a ZIP archive as a message's attachments are read, each file under its path.

One file at a time is unpacked, under a name of our own, so no path in the archive is ever written.
"""

import shutil
import stat
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from zipfile import ZipFile, ZipInfo

from docflow.model.elements import Item
from docflow.model.errors import Rejected, encrypted
from docflow.model.text import is_system_file
from docflow.reading import attachments, charsets
from docflow.reading.source import Source, corrupt_on_error

_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x1, 0x800
_NAME_ENCODINGS = (
    *("utf-8", "cp437", "cp850", "cp852", "cp857", "cp866", "cp874"),
    *("cp932", "gb18030", "cp949", "big5"),
)
"""Windows writes names in its DOS code page, and other systems in UTF-8."""
_READABLE_METHODS = (0, 8, 12, 14)
"""Stored, Deflate, bzip2 and LZMA."""


def read(source: Source) -> Iterator[Item]:
    """Read the files of a ZIP archive, in the order in which it lists them."""
    with corrupt_on_error("its zip archive cannot be opened"):
        archive = ZipFile(source.path)
    with archive:
        listed = zip(_paths(archive.infolist()), archive.infolist(), strict=True)
        files = [(path, member) for path, member in listed if _is_users_file(path)]
        source.count_unpacked(files=len(files))
        if files and all(member.flag_bits & _IS_ENCRYPTED for _, member in files):
            raise encrypted()
        for path, member in files:
            read_member = partial(_read_member, archive, member, path)
            yield from attachments.read_under_heading(path, source, read_member, label="")


def _paths(members: list[ZipInfo]) -> list[str]:
    """Return the members' paths. One that is not marked as UTF-8 is in its maker's code page."""
    # zipfile reads such a name as code page 437, which keeps every byte.
    unmarked = {m: m.filename.encode("cp437", "replace") for m in members if _is_unmarked(m)}
    encoding = charsets.detect(b"\n".join(unmarked.values()), _NAME_ENCODINGS).name
    names = (
        unmarked[m].decode(encoding, "replace") if m in unmarked else m.filename for m in members
    )
    return [name.replace("\\", "/") for name in names]


def _is_unmarked(member: ZipInfo) -> bool:
    return not (member.flag_bits & _HAS_UTF8_NAME or member.filename.isascii())


def _is_users_file(path: str) -> bool:
    """Whether it is no folder, and nothing that a file manager or Office put there."""
    parts = PurePosixPath(path).parts
    return not (path.endswith("/") or "__MACOSX" in parts or any(map(is_system_file, parts)))


def _read_member(archive: ZipFile, member: ZipInfo, path: str, source: Source) -> Iterator[Item]:
    if member.flag_bits & _IS_ENCRYPTED:
        raise encrypted()
    if stat.S_ISLNK(member.external_attr >> 16):
        raise Rejected("unsupported-format", "It is a link. Pack the file that it leads to.")
    if member.compress_type not in _READABLE_METHODS:
        raise Rejected("unsupported-format", "Its compression is not read. Pack it with Deflate.")
    source.limits.enforce(max_file_size=member.file_size)
    with attachments.as_source(path, b"", source, None, source.options.encoding) as file:
        with (
            corrupt_on_error("it cannot be unpacked"),
            archive.open(member) as packed,
            file.path.open("wb") as unpacked,
        ):
            shutil.copyfileobj(packed, unpacked)
        yield from attachments.read_source(file)
