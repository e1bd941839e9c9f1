"""`docflow.decode`, which decodes one file on this machine, with no AWS."""

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from docflow.decoding.document import Document
from docflow.decoding.folder import FileDecoder
from docflow.decoding.supervisor import Supervisor
from docflow.model.errors import Rejected
from docflow.model.manifest import DEFAULT_SCOPE
from docflow.model.options import DEFAULT_TIMEOUT, Limits, Options, Settings

_per_thread = threading.local()


def decode(
    source: str | os.PathLike[str] | bytes | BinaryIO,
    out: str | os.PathLike[str] | None = None,
    *,
    name: str | os.PathLike[str] | None = None,
    title: str | None = None,
    user: str = DEFAULT_SCOPE,
    collection: str = DEFAULT_SCOPE,
    attributes: Mapping[str, object] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    **options: object,
) -> Document:
    """Decode a file, given as a path, as bytes or open in binary mode.

    The result is written to `out/doc/<id>/`, or else held in memory. `name` is the file's name,
    whose extension tells the text formats apart. `options` are the options, limits and settings,
    such as `section_strategy="heading"`; a bad one raises ValueError. A file that can't be decoded
    gives a document whose `status` and `error` say why.
    """
    try:
        decoder = FileDecoder(
            None if out is None else Path(out),
            Options.from_values(Limits.select_others(Settings.select_others(options))),
            Limits.from_values(Limits.select_own(options)),
            Settings.from_values(Settings.select_own(options)),
            timeout,
            title,
            user,
            collection,
            attributes or {},
        )
    except Rejected as error:
        raise ValueError(error.message) from None
    supervisor, name = _get_supervisor(), os.fspath(name) if name else None
    if isinstance(source, str | os.PathLike):
        return decoder.decode(Path(source), supervisor, name)
    stream = BytesIO(source) if isinstance(source, bytes | bytearray | memoryview) else source
    _rewind(stream)
    return decoder.decode_stream(stream, supervisor, name or _name_of(stream))


def _rewind(stream: BinaryIO) -> None:
    """Go back to the start of a file that was just written or sniffed. A pipe stays as it is."""
    with suppress(AttributeError, OSError):
        stream.seek(0)


def _name_of(stream: BinaryIO) -> str | None:
    name = getattr(stream, "name", None)
    return Path(name).name if isinstance(name, str) else None


def _get_supervisor() -> Supervisor:
    """Return this thread's supervisor, whose worker stays warm until the thread ends."""
    supervisor: Supervisor = vars(_per_thread).setdefault("supervisor", Supervisor())
    return supervisor
