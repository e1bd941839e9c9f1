"""Email. EML and MSG are each opened into one `Letter`, which is read in one way."""

from collections.abc import Iterator

from docflow.model.elements import Item
from docflow.reading.mail import mime, outlook
from docflow.reading.mail.letter import read_letter
from docflow.reading.source import Source


def read_eml(source: Source) -> Iterator[Item]:
    return read_letter(mime.opened(source), source)


def read_msg(source: Source) -> Iterator[Item]:
    return read_letter(outlook.opened(source), source)
