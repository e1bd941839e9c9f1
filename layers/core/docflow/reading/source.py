"""The one argument that every reader takes."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import chardet

from docflow.model.errors import Rejected
from docflow.model.options import Limits, Options

_LONG_ASCII_OPENING = re.compile(rb"\A([\0-\x7f]{4096})(?:[^\x1b\x80-\xff]{1024})++")


@dataclass(frozen=True)
class Source:
    path: Path
    """Where the bytes are. Its name says nothing about them."""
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

    @cached_property
    def encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        # chardet weighs only the start of a file, so a long ASCII opening is cut short. The cut
        # spares the place for a declaration, and keeps UTF-16 and UTF-32 in step.
        data = _LONG_ASCII_OPENING.sub(rb"\1", self.path.read_bytes(), count=1)
        found = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)
        return (found["encoding"] or "utf-8").lower()

    def text(self) -> str:
        try:
            return self.path.read_text(self.encoding).removeprefix("\ufeff")
        except UnicodeError:
            raise Rejected(
                "bad-encoding",
                f"The file is not {self.encoding} text. Set the encoding option to its encoding.",
            ) from None
