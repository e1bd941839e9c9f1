"""Write a file or a folder beside its place, and move it there only once it is whole."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replace_file(path: Path) -> Iterator[BinaryIO]:
    """Yield a file to write. A pipe or a device cannot be replaced, and is written directly."""
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    with _beside(path := path.resolve()) as new:
        with new.open("wb") as file:
            yield file
        if path.exists():
            shutil.copymode(path, new)
        new.replace(path)


@contextmanager
def replace_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder to fill. Whatever was at `path` is then deleted."""
    with _beside(path := path.resolve()) as new:
        new.mkdir()
        yield new
        old = new.with_name("old")
        try:
            if path.exists():
                shutil.copymode(path, new)
                path.rename(old)
            new.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".docflow-", dir=path.parent) as work:
        yield Path(work, "unfinished")
