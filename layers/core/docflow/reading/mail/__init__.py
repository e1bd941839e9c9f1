"""Email. Each message, however it is stored, is opened into a `Letter`, and read in one way."""

from collections.abc import Iterator

from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import Rejected
from docflow.reading.dispatch import translate_errors
from docflow.reading.mail import mbox, mime, outlook
from docflow.reading.mail.message import read_letter
from docflow.reading.source import Source


def read_eml(source: Source) -> Iterator[Item]:
    return read_letter(mime.opened(source.path.read_bytes()), source)


def read_mbox(source: Source) -> Iterator[Item]:
    for number, data in enumerate(mbox.messages(source.path), 1):
        try:
            with translate_errors("a message"):
                yield from read_letter(mime.opened(data), source)
        except Rejected as error:
            yield ReadWarning("message-unreadable", f"Message {number} is not read. {error}")


def read_msg(source: Source) -> Iterator[Item]:
    return read_letter(outlook.opened(source), source)
