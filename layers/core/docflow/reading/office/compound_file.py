"""Read and overwrite the streams of a DOC, PPT or XLS file, which is an OLE compound file."""

from pathlib import Path
from typing import Self

import olefile

from docflow.reading.source import corrupt_on_error

PPT_STREAM = "PowerPoint Document"
"""The slides, from PowerPoint 95 on."""

_BAD_STREAM = "one of its streams is missing or cannot be read"


class CompoundFile:
    """A compound file that is open, by default for editing. Damage raises `corrupt`."""

    def __init__(self, path: Path, is_writable: bool = True) -> None:
        with corrupt_on_error("its directory cannot be read"):
            self._storage = olefile.OleFileIO(path, write_mode=is_writable)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._storage.close()

    def streams(self) -> list[list[str]]:
        """Return the path of each stream, as a list of names."""
        return list(self._storage.listdir())

    def read(self, stream: str | list[str]) -> bytes:
        """Return a stream's bytes."""
        with corrupt_on_error(_BAD_STREAM):
            return bytes(self._storage.openstream(stream).read())

    def read_if_present(self, stream: str) -> bytes:
        """Return a stream's bytes, or none if the file has no such stream."""
        return self.read(stream) if self._storage.exists(stream) else b""

    def write(self, stream: str | list[str], data: bytes) -> None:
        """Overwrite a stream with as many bytes as it has."""
        with corrupt_on_error(_BAD_STREAM):
            self._storage.write_stream(stream, data)
