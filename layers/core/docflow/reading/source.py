"""The file that a reader is given, its decoding as text, and the errors of parsing it."""

import errno
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TextIO

from docflow.model.errors import DecodeError, Rejected, corrupt
from docflow.model.options import Limits, Options
from docflow.reading import charsets


def too_deep() -> Rejected:
    """Return the error for a file that is nested too deeply to parse."""
    return Rejected(
        "too-large", "The file is nested hundreds of levels deep. Flatten it, or upload it as .txt."
    )


@contextmanager
def corrupt_on_error(detail: str) -> Iterator[None]:
    """Report a parsing library's failure as damage. Only calls of such a library belong inside.

    Given bad bytes, libraries such as zipfile, olefile and xlrd raise almost any exception.
    """
    try:
        yield
    except (DecodeError, MemoryError, RecursionError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        raise corrupt(detail) from error


@dataclass(frozen=True)
class Source:
    """A file to read, with its options and limits. It is every reader's only argument."""

    path: Path
    """Where the bytes are. This path's own name is arbitrary."""
    name: str
    """The name that the user gave the file."""
    scratch: Path
    """A folder for temporary files, removed when the document is done."""
    options: Options = field(default_factory=Options)
    limits: Limits = field(default_factory=Limits)
    declared_type: str | None = None
    """The MIME type recorded at upload, without parameters."""
    pages: Container[int] | None = None
    """Read just these page numbers, exactly as a reading of the whole file gives them."""
    passwords: tuple[str, ...] = field(default=(), repr=False)
    """To try in turn, if the file is encrypted."""
    ocr_models: Path | None = None
    """The folder that holds PP-OCR's weights, if they are not to be downloaded."""
    depth: int = 0
    """How many messages, archives and other files this one is within."""
    unpacked: Counter[str] = field(default_factory=Counter)
    """The bytes and files of the archives opened so far, shared by all the files of an upload."""

    def count_unpacked(self, size: int = 0, files: int = 0) -> None:
        """Add an archive to those opened, unless all of them together would pass a limit."""
        total = self.unpacked + Counter(size=size, files=files)
        self.limits.enforce(max_unpacked_size=total["size"], max_pages=total["files"])
        self.unpacked.update(size=size, files=files)

    @property
    def keeps_hidden(self) -> bool:
        """Whether what the author hid or deleted is to be read."""
        return self.options.hidden == "keep"

    @property
    def encoding(self) -> str:
        """The encoding of the byte-order mark, or else of the option, or else the detected one."""
        return self._encoding.name

    @property
    def is_encoding_a_guess(self) -> bool:
        """Whether nothing names the encoding, and the bytes would fit other code pages too."""
        return self._encoding.is_guess

    @cached_property
    def _encoding(self) -> charsets.Encoding:
        return charsets.find_encoding(self.path.read_bytes(), self.options.encoding)

    def text(self, newline: str | None = None) -> str:
        """Return the whole file as text, without its byte-order mark."""
        with self.open_text(newline) as file:
            return file.read().removeprefix("\ufeff")

    @contextmanager
    def open_text(self, newline: str | None = None) -> Iterator[TextIO]:
        """Open the file as text. Bytes that do not fit its encoding raise `bad-encoding`."""
        codec = charsets.codec_name(self.encoding)
        try:
            with self.path.open(
                encoding=codec, errors=charsets.SKIP_HARMLESS, newline=newline
            ) as file:
                yield file
        except UnicodeError:
            raise Rejected(
                "bad-encoding",
                f"The file is not {self.encoding} text. Set the encoding option to its encoding.",
            ) from None
