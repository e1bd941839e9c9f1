"""Read the little-endian fields of a binary structure in order."""

import struct
from typing import Any

from docflow.model.errors import corrupt


class Cursor:
    """A position in some bytes. Reading beyond their end raises `corrupt`."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self._data = data
        self._position = position

    @property
    def remaining(self) -> int:
        return len(self._data) - self._position

    def take(self, size: int, alignment: int = 1) -> bytes:
        """Return the next bytes, and skip the padding up to a multiple of `alignment`."""
        if size > self.remaining:
            raise corrupt("it ends in the middle")
        start = self._position
        self._position += size + -size % alignment
        return self._data[start : start + size]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def uint32(self) -> int:
        return int.from_bytes(self.take(4), "little")
