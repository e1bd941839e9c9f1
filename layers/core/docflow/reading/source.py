"""The file that a reader is given, its decoding as text, and the errors of parsing it."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple, TextIO

import chardet
import webencodings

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


class _DetectedEncoding(NamedTuple):
    """The name of a codec, and whether other code pages would fit the bytes about as well."""

    name: str
    is_guess: bool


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
    def keeps_hidden(self) -> bool:
        """Whether what the author hid or deleted is to be read."""
        return self.options.hidden == "keep"

    @property
    def encoding(self) -> str:
        """The encoding that the option names, or else the detected one."""
        return self.options.encoding or self._detected.name

    @property
    def is_encoding_a_guess(self) -> bool:
        """Whether nothing names the encoding, and the bytes would fit other code pages too."""
        return not self.options.encoding and self._detected.is_guess

    @cached_property
    def _detected(self) -> _DetectedEncoding:
        # chardet weighs only the start of its input, so a long ASCII opening is skipped. The first
        # block stays, since it may hold a mark or a declaration.
        with self.path.open("rb") as file:
            first, rest = file.read(_BLOCK_BYTES), iter(partial(file.read, _BLOCK_BYTES), b"")
            blocks = dropwhile(_is_plain_ascii, rest) if first.isascii() else rest
            return _detect_encoding(b"".join([first, *blocks]))

    def text(self) -> str:
        """Return the whole file as text, without its byte-order mark."""
        with self.open_text() as file:
            return file.read().removeprefix("\ufeff")

    @contextmanager
    def open_text(self, newline: str | None = None) -> Iterator[TextIO]:
        """Open the file as text. Bytes that do not fit its encoding raise `bad-encoding`."""
        try:
            with self.path.open(encoding=self.encoding, newline=newline) as file:
                yield file
        except UnicodeError:
            raise Rejected(
                "bad-encoding",
                f"The file is not {self.encoding} text. Set the encoding option to its encoding.",
            ) from None


def _detect_encoding(data: bytes) -> _DetectedEncoding:
    """Ask chardet, which obeys a byte-order mark, a `<meta charset>` or an XML declaration."""
    if data.isascii() and b"\0" not in data:  # With a form feed, chardet may take it for EBCDIC.
        data = data.translate(None, _CONTROLS)
    found = chardet.detect(data, max_bytes=len(data) + 1, exclude_encodings=_RARE_ENCODINGS)
    label = (found["encoding"] or "utf-8").lower()
    is_guess = found["confidence"] < _MIN_CONFIDENCE and not data.isascii()
    return _DetectedEncoding(fitting_codec(data, label) or label, is_guess)


def fitting_codec(data: bytes, label: str) -> str | None:
    """Return the codec for a charset's label, or None if there is none or the bytes do not fit."""
    name = codec_name(label)
    try:
        data.decode(name)
    except (LookupError, ValueError):
        return None
    return name if data else None  # Python decodes empty bytes under any name at all.


def codec_name(label: str) -> str:
    """Return the codec that browsers use for a charset's label: Windows-1252 for Latin-1."""
    known = webencodings.lookup(label)
    # To a browser `utf-16` is little-endian, where Python's codec obeys the byte-order mark.
    if known is None or known.name in ("replacement", "utf-16le"):
        return label
    # Python knows these by their usual names too, which read better in a manifest than cp1252.
    return str(known.name if known.name.startswith("windows-125") else known.codec_info.name)


def _is_plain_ascii(block: bytes) -> bool:
    """Whether the block is ASCII, without the escapes that ISO-2022-JP is made of."""
    return block.isascii() and b"\x1b" not in block
