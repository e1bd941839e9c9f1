"""Take messages out of the files that mail programs store them in: mbox and Apple's EMLX."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

from docflow.reading.detect import MAILBOX_MARK
from docflow.reading.mail import mime
from docflow.reading.mail.message import DAMAGED, MailMessage

# An mbox stores a line of text that would pass for the start of a message behind one more `>`.
_ESCAPED_FROM = re.compile(rb">+From ")
_HEADER_START = re.compile(rb">From |[!-9;-~]+ ?:")
_END_OF_HEADERS = re.compile(rb"\n\r?\n|\r\r")
_HEX_FLAGS = re.compile(r"(?:\w+-)?([0-9a-fA-F]{1,8})\b")
_DELETED_BITS = {"X-Mozilla-Status": 0x8, "X-Mozilla-Status2": 0x200000, "X-Evolution": 0x2}
# Mutt, Pine, Dovecot and KMail write a letter for each flag. Other senders write a word here.
_DELETED_LETTERS = re.compile(r"(?!DRAFT|DONT)[AFNORTU$ ]*D[AFNORTU$ ]*")


def split(path: Path) -> Iterator[bytes]:
    """Yield each message of a mailbox, as Gmail, Thunderbird and Apple Mail export one.

    The standard library's `mailbox` cuts at any line that starts with "From ", and drops that line.
    List archives leave such lines of text unescaped.
    """
    lines: list[bytes] = []
    # Latin-1 keeps every byte, and text mode also ends a line at old Macs' lone carriage return.
    with path.open(encoding="latin-1", newline="") as file:
        for line, following in pairwise(
            chain((each.encode("latin-1") for each in file), [b""] * 2)
        ):
            if line and not _is_separator(line, following):
                lines.append(line[1:] if _ESCAPED_FROM.match(line) else line)
                continue
            if (data := b"".join(lines)).strip():
                yield data
            lines = []


def _is_separator(line: bytes, following: bytes) -> bool:
    return bool(MAILBOX_MARK.match(line.rstrip(b"\r\n") + b"\n") and _HEADER_START.match(following))


def is_deleted(data: bytes) -> bool:
    """Whether mail programs do not list the message, which stays until the file is compacted."""
    headers = mime.parse_entity(_END_OF_HEADERS.split(data.lstrip(), maxsplit=1)[0])
    flags = ((_HEX_FLAGS.match(headers.get(name, "")), bit) for name, bit in _DELETED_BITS.items())
    return (
        any(found and int(found[1], 16) & bit for found, bit in flags)
        or any(_DELETED_LETTERS.fullmatch(headers.get(name, "")) for name in ("Status", "X-Status"))
        # UW-IMAP and Dovecot keep a folder's state in a message of their own.
        or headers.get("Subject") == "DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA"
    )


def parse_emlx(data: bytes) -> MailMessage:
    """Parse the message between a line with its length and a list of Apple Mail's properties."""
    length, _, rest = data.partition(b"\n")
    # The length is not relied on, since it is wrong once the line ends have been converted.
    if rest.rstrip().endswith(b"</plist>") and (end := rest.rfind(b"<?xml")) > 0:
        return mime.parse(rest[:end])
    size = int(found[0]) if (found := re.search(rb"\d{1,12}", length)) else len(rest)
    message = mime.parse(rest[:size] if rest[size:].lstrip().startswith(b"<") else rest)
    return replace(message, warnings=[DAMAGED]) if len(rest) < size else message
