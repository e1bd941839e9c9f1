"""Read the sidecars that lie beside local files."""

import errno
from pathlib import Path

from docflow.model import attributes
from docflow.model.attributes import MAX_SIDECAR_BYTES, SIDECAR_SUFFIX


def is_sidecar(path: Path) -> bool:
    """Whether the file holds another's attributes, and so is no document."""
    return path.name.endswith(SIDECAR_SUFFIX) and attributes.is_sidecar(path.name, _read(path))


def sidecar_of(file: Path) -> Path | None:
    """Return the path of a file's sidecar, if it has one."""
    sidecar = file.parent / (file.name + SIDECAR_SUFFIX)
    return sidecar if is_sidecar(sidecar) else None


def read_sidecar_of(file: Path) -> dict[str, object]:
    """Return what a file's sidecar holds, if it has one. A bad one raises `bad-attributes`."""
    sidecar = sidecar_of(file)
    return attributes.parse_sidecar(sidecar.name, _read(sidecar)) if sidecar else {}


def _read(path: Path) -> bytes:
    try:
        if not path.is_file():
            return b""
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            return b""
        raise
    with path.open("rb") as file:
        return file.read(MAX_SIDECAR_BYTES + 1)
