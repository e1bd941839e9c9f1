"""Read email. EML, mbox and MSG are each parsed into a `MailMessage`, which is read in one way."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import Rejected
from docflow.reading.detect import MAILBOX_MARK
from docflow.reading.dispatch import translate_errors
from docflow.reading.mail import mime, outlook
from docflow.reading.mail.message import read_message
from docflow.reading.source import Source

# An mbox stores a line of text that would pass for the start of a message behind one more `>`.
_FROM_ESCAPE = re.compile(rb"^>(?=>*From )", re.MULTILINE)


def read_eml(source: Source) -> Iterator[Item]:
    """Read a MIME message, or a web page saved as MHTML."""
    return read_message(mime.parse(source.path.read_bytes()), source)


def read_mbox(source: Source) -> Iterator[Item]:
    """Read a mailbox's messages in order. One that is rejected becomes a warning."""
    for number, data in enumerate(_split_mbox(source.path), 1):
        try:
            with translate_errors("a message"):
                yield from read_message(mime.parse(data), source)
        except Rejected as error:
            yield ReadWarning("message-unreadable", f"Message {number} is not read. {error}")


def read_msg(source: Source) -> Iterator[Item]:
    """Read an Outlook message."""
    return read_message(outlook.parse(source.path), source)


def _split_mbox(path: Path) -> Iterator[bytes]:
    """Yield each message of a mailbox, as Gmail, Thunderbird and Apple Mail export one.

    The standard library's `mailbox` cuts at any line that starts with "From ", and drops that line.
    List archives leave such lines of text unescaped.
    """
    with path.open("rb") as file:
        for is_mark, lines in groupby(file, lambda line: bool(MAILBOX_MARK.match(line))):
            if not is_mark and (data := b"".join(lines)).strip():
                yield _FROM_ESCAPE.sub(b"", data)
