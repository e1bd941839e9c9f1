"""Write a storage as a compound file of its own (MS-CFB). olefile only edits existing files."""

import math
import struct
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from docflow.model.options import Limits

if TYPE_CHECKING:
    from olefile.olefile import OleDirectoryEntry, OleFileIO

Storage = Mapping[str, "bytes | Storage"]
"""Streams and inner storages, by name."""

_SECTOR_BYTES, _MINI_SECTOR_BYTES, _MINI_STREAM_CUTOFF = 512, 64, 4096
_DIFAT_SECTOR, _FAT_SECTOR, _END_OF_CHAIN, _FREE = -4, -3, -2, -1
_LISTED_IN_HEADER, _LISTED_IN_DIFAT_SECTOR = 109, 127
_STORAGE, _STREAM, _ROOT = 1, 2, 5
_HEADER = struct.Struct("<8s16x5H6x9i")
_ENTRY = struct.Struct("<64sHBB3i36xiQ")


def copy_storage(host: "OleFileIO", path: str, limits: Limits) -> bytes:
    """Return the storage at a path such as `ObjectPool/_12345` as a compound file."""
    entry = host.root
    for name in path.split("/"):
        entry = entry.kids_dict[name.lower()]
    size = 0

    def read(entry: "OleDirectoryEntry", names: list[str]) -> Storage:
        nonlocal size
        size += sum(kid.size for kid in entry.kids)
        limits.enforce(max_unpacked_size=size)
        return {
            kid.name: host.openstream([*names, kid.name]).read()
            if kid.entry_type == _STREAM
            else read(kid, [*names, kid.name])
            for kid in entry.kids
        }

    return write_compound_file(read(entry, path.split("/")))


def write_compound_file(root: Storage) -> bytes:
    """Return a compound file of version 3, the only one that xlrd reads."""
    sectors, mini_sectors = _Sectors(_SECTOR_BYTES), _Sectors(_MINI_SECTOR_BYTES)
    entries = [b""]

    def add_tree(members: list[tuple[str, "bytes | Storage"]]) -> int:
        """Add sorted members to the directory as a binary tree, and return its top's number."""
        if not members:
            return _FREE
        middle = len(members) // 2
        name, content = members[middle]
        left, right = add_tree(members[:middle]), add_tree(members[middle + 1 :])
        if isinstance(content, bytes):
            start = (mini_sectors if len(content) < _MINI_STREAM_CUTOFF else sectors).add(content)
            entries.append(_entry(name, _STREAM, left, right, _FREE, start, len(content)))
        else:
            entries.append(_entry(name, _STORAGE, left, right, add_tree(_sorted(content)), 0, 0))
        return len(entries) - 1

    top = add_tree(_sorted(root))
    mini_stream = sectors.add(mini_sectors.data), len(mini_sectors.data)
    entries[0] = _entry("Root Entry", _ROOT, _FREE, _FREE, top, *mini_stream)
    mini_table, directory = mini_sectors.packed_table(), b"".join(entries)
    mini_start, directory_start = sectors.add(mini_table), sectors.add(directory)
    fat, difat = _reserve_fat(sectors)
    header = _HEADER.pack(
        *(bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 3, 0xFFFE, 9, 6),
        *(0, len(fat), directory_start, 0, _MINI_STREAM_CUTOFF),
        *(mini_start, len(mini_table) // _SECTOR_BYTES, [*difat, _END_OF_CHAIN][0], len(difat)),
    )
    listing = _pack(fat[:_LISTED_IN_HEADER], _LISTED_IN_HEADER)
    starts = range(_LISTED_IN_HEADER, len(fat), _LISTED_IN_DIFAT_SECTOR)
    difat_sectors = (
        _pack(fat[start:][:_LISTED_IN_DIFAT_SECTOR], _LISTED_IN_DIFAT_SECTOR)
        + _pack([following], 1)
        for start, following in zip(starts, [*difat[1:], _END_OF_CHAIN], strict=False)
    )
    return b"".join([header, listing, sectors.data, sectors.packed_table(), *difat_sectors])


def _reserve_fat(sectors: "_Sectors") -> tuple[range, range]:
    """Return the sectors for the allocation table (FAT), and for the list of those (DIFAT)."""
    used, fat, difat = len(sectors.table), 0, 0
    while fat * _SECTOR_BYTES // 4 < used + fat + difat:
        fat += 1
        difat = math.ceil((fat - _LISTED_IN_HEADER) / _LISTED_IN_DIFAT_SECTOR)
    sectors.table += [_FAT_SECTOR] * fat + [_DIFAT_SECTOR] * difat
    return range(used, used + fat), range(used + fat, used + fat + difat)


class _Sectors:
    """Sectors of one size, and the allocation table that chains them."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.data = bytearray()
        self.table: list[int] = []

    def add(self, content: bytes | bytearray) -> int:
        """Store the content in a new chain, and return its first sector's number."""
        if not content:
            return _END_OF_CHAIN
        first = len(self.table)
        self.data += content + bytes(-len(content) % self._size)
        self.table += [*range(first + 1, len(self.data) // self._size), _END_OF_CHAIN]
        return first

    def packed_table(self) -> bytes:
        return _pack(self.table, _SECTOR_BYTES // 4)


def _pack(numbers: Sequence[int], multiple: int) -> bytes:
    """Pack sector numbers, with free ones added up to a multiple."""
    padded = [*numbers, *[_FREE] * (-len(numbers) % multiple)]
    return struct.pack(f"<{len(padded)}i", *padded)


def _sorted(storage: Storage) -> list[tuple[str, "bytes | Storage"]]:
    return sorted(storage.items(), key=lambda member: (len(member[0]), member[0].upper()))


def _entry(name: str, kind: int, *links_start_and_size: int) -> bytes:
    encoded = name.encode("utf-16le")
    return _ENTRY.pack(encoded, len(encoded) + 2, kind, 1, *links_start_and_size)
