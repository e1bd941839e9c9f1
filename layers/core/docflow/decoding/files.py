"""Find the files that some paths name, and account for every one that cannot be read."""

import os
import stat
from collections import deque
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

from docflow.decoding.sidecars import is_sidecar
from docflow.model import keys
from docflow.model.text import is_system_file


@dataclass
class FileBatch:
    """The files to read, and those that must be skipped."""

    files: dict[Path, Path] = field(default_factory=dict)
    """For each file, its relative path, which starts with the name of the given folder."""
    skipped: dict[Path, str] = field(default_factory=dict)
    """Each path that cannot be read, and why."""


def find_files(paths: Sequence[Path], out: Path | None = None) -> FileBatch:
    """List each file once. Hidden files, sidecars and what `out` holds are passed over."""
    finder = _FileFinder(out and out.resolve())
    for path in paths:
        if not os.path.lexists(path):
            raise FileNotFoundError(f"{path} is not a file or a folder.")
        is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises if it may not look.)
        finder.add(path, Path(path.resolve().name if is_folder else path.name))
    finder.follow_links({above for path in paths for above in Path(os.path.realpath(path)).parents})
    if not (finder.batch.files or finder.batch.skipped):
        raise FileNotFoundError(f"There are no files in {paths[0]}.")
    return finder.batch


class _FileFinder:
    """Walks folders, and collects each file once however many links lead to it."""

    def __init__(self, out: Path | None) -> None:
        self.batch = FileBatch()
        self._out = out
        self._seen: set[Path] = set()
        self._links: deque[tuple[Path, Path]] = deque()

    def add(self, path: Path, name: Path) -> None:
        try:
            mode, real = path.stat().st_mode, path.resolve()
            if real in self._seen:
                return
            self._seen.add(real)
            if stat.S_ISDIR(mode):
                self._add_folder(path, name, real)
            elif stat.S_ISREG(mode):
                path.open("rb").close()
                if not is_sidecar(path):
                    self.batch.files[path] = name
            else:
                self.batch.skipped[path] = "It is not a regular file."
        except FileNotFoundError:
            self.batch.skipped[path] = "It is a broken link, or was deleted."
        except OSError as error:
            self.batch.skipped[path] = f"{error.strerror}."

    def follow_links(self, folders_above: Set[Path]) -> None:
        """Add the links last, so that a file that a link also leads to keeps its own name."""
        while self._links:
            link, name = self._links.popleft()
            target = Path(os.path.realpath(link))
            if target in folders_above and target not in self._seen:
                self.batch.skipped[link] = "It links to a folder above those that were given."
            else:
                self.add(link, name)

    def _add_folder(self, folder: Path, name: Path, real: Path) -> None:
        for path in sorted(folder.iterdir()):
            if (
                path.name.startswith(".")
                or is_system_file(path.name)
                or self._is_output(real / path.name)
            ):
                continue
            if os.path.islink(path):  # noqa: PTH114 (As above.)
                self._links.append((path, name / path.name))
            else:
                self.add(path, name / path.name)

    def _is_output(self, path: Path) -> bool:
        if self._out is None or not keys.is_id(path.name):
            return False
        return path == self._out / keys.document_prefix(path.name)
