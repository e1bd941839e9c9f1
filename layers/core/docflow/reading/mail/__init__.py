"""Email. Each message, however it is stored, is opened into a `Letter`, and read in one way."""

from collections.abc import Iterator

from docflow.model.elements import Item, Notice
from docflow.model.errors import Rejected, corrupt
from docflow.reading.mail import mbox, mime, outlook
from docflow.reading.mail.letter import read_letter
from docflow.reading.source import Source


def read_eml(source: Source) -> Iterator[Item]:
    return read_letter(mime.opened(source.path.read_bytes()), source)


def read_mbox(source: Source) -> Iterator[Item]:
    number = 0
    for number, data in enumerate(mbox.messages(source.path), 1):
        try:
            yield from read_letter(mime.opened(data), source)
        except Rejected as error:
            yield Notice("message-unreadable", f"Message {number} is not read. {error}")
    if not number:
        raise corrupt("no message starts in it")


def read_msg(source: Source) -> Iterator[Item]:
    return read_letter(outlook.opened(source), source)
