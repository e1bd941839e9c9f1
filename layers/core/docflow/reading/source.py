"""The file that a reader is given, its decoding as text, and the errors of parsing it."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import dropwhile
from pathlib import Path

import chardet

from docflow.model.errors import DecodeError, Rejected, corrupt
from docflow.model.options import Limits, Options

_BLOCK_BYTES = 4096
_MIN_CONFIDENCE = 0.2
_CONTROLS = bytes([*range(1, 9), 11, 12, *range(16, 27), *range(28, 32), 127])
# On a short file these outscore the code pages that people still use. The option can name them.
_RARE_ENCODINGS = (
    *("mac-greek", "mac-iceland", "mac-latin2", "mac-turkish", "hp-roman8", "cp737", "cp775"),
    *("cp855", "cp856", "cp857", "cp860", "cp861", "cp862", "cp863", "cp864", "cp865", "cp869"),
    *("cp720", "cp1006", "cp1125", "koi8-t", "kz1048", "ptcp154", "mac-cyrillic"),
)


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
    pages: range | None = None
    """Read just these page numbers, exactly as a reading of the whole file gives them."""
    depth: int = 0
    """How many messages this file is attached within."""

    @property
    def encoding(self) -> str:
        """The encoding that the option names, or else the detected one."""
        return self.options.encoding or (self._detected["encoding"] or "utf-8").lower()

    @property
    def is_encoding_a_guess(self) -> bool:
        """Whether nothing names the encoding, and the bytes would fit other code pages too."""
        return not self.options.encoding and self._detected["confidence"] < _MIN_CONFIDENCE

    @cached_property
    def _detected(self) -> chardet.DetectionDict:
        # chardet weighs only the start of a file, so a long ASCII opening is cut short. The cut
        # spares the place for a declaration, and keeps UTF-16 and UTF-32 in step.
        with self.path.open("rb") as file:
            data, rest = file.read(_BLOCK_BYTES), iter(partial(file.read, _BLOCK_BYTES), b"")
            telling = dropwhile(_says_nothing, rest) if data.isascii() else rest
            data += b"".join(telling)
        if data.isascii() and b"\0" not in data:  # A form feed would make chardet doubt it.
            data = data.translate(None, _CONTROLS)
        return chardet.detect(
            data, max_bytes=len(data) + 1, prefer_superset=True, exclude_encodings=_RARE_ENCODINGS
        )

    def text(self) -> str:
        """Return the whole file as text, without its byte-order mark."""
        try:
            return self.path.read_text(self.encoding).removeprefix("\ufeff")
        except UnicodeError:
            raise Rejected(
                "bad-encoding",
                f"The file is not {self.encoding} text. Set the encoding option to its encoding.",
            ) from None


def _says_nothing(block: bytes) -> bool:
    """Of the encoding. Some Japanese ones are ASCII but for their escapes."""
    return block.isascii() and b"\x1b" not in block
