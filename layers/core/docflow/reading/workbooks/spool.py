"""Hold a sheet's rows on disk, so that memory does not grow with their number."""

import marshal
import os
import pickle
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

Cells = TypeVar("Cells", bound=Collection[Any])

_MAX_CELLS_IN_MEMORY = 2000
"""Larger batches are slower, since they leave the processor's cache."""


class Spool(Generic[Cells]):
    """Numbered rows that move to a temporary file as they grow, and can be read repeatedly."""

    def __init__(self, scratch: Path) -> None:
        self._path = scratch / os.urandom(16).hex()
        self._batches: list[tuple[int, Callable[[bytes], list[tuple[int, Cells]]]]] = []
        """The size of each batch in the file, and the function that loads it."""
        self._rows: list[tuple[int, Cells]] = []
        self._cells = 0

    def append(self, row: tuple[int, Cells]) -> None:
        self._rows.append(row)
        self._cells += len(row[1])
        if self._cells > _MAX_CELLS_IN_MEMORY:
            self._write_batch()

    def __iter__(self) -> Iterator[tuple[int, Cells]]:
        return chain.from_iterable(self._read_batches())

    def _write_batch(self) -> None:
        with self._path.open("ab") as file:
            try:
                self._batches.append((file.write(marshal.dumps(self._rows)), marshal.loads))
            except ValueError:  # marshal is quicker, but does not take styled text.
                self._batches.append((file.write(pickle.dumps(self._rows)), pickle.loads))
        self._rows, self._cells = [], 0

    def _read_batches(self) -> Iterator[list[tuple[int, Cells]]]:
        if self._batches:
            with self._path.open("rb") as file:
                yield from (load(file.read(size)) for size, load in self._batches)
        yield self._rows
