"""Read mail, calendars and contacts.

Every format is parsed into a `MailMessage`: by `mime`, `outlook`, `calendar` or `contacts`.
`wrappers` opens what is packed inside one, and `presentation` turns it into elements.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from docflow.model.elements import Element, Item, ReadWarning
from docflow.model.errors import Rejected
from docflow.reading.attachments import read_file
from docflow.reading.dispatch import translate_errors
from docflow.reading.hidden import left_out
from docflow.reading.mail import mailbox, mime, smime
from docflow.reading.mail.outlook import msg, tnef
from docflow.reading.mail.presentation import read_message
from docflow.reading.source import Source


def read_eml(source: Source) -> Iterator[Item]:
    """Read a MIME message, or a web page saved as MHTML."""
    return read_message(mime.parse(source.path.read_bytes()), source)


def read_emlx(source: Source) -> Iterator[Item]:
    """Read a message as Apple Mail stores it."""
    return read_message(mailbox.parse_emlx(source.path.read_bytes()), source)


def read_mbox(source: Source) -> Iterator[Item]:
    """Read a mailbox's messages in order. One that is rejected becomes a warning."""
    deleted = 0
    for number, data in enumerate(mailbox.split(source.path), 1):
        try:
            with translate_errors("a message"):
                if mailbox.is_deleted(data) and not source.keeps_hidden:
                    deleted += 1
                else:
                    yield from read_message(mime.parse(data), source)
        except Rejected as error:
            yield ReadWarning("message-unreadable", f"Message {number} is not read. {error}")
    if deleted:
        yield left_out(f"Deleted mail ({deleted:,} of the mailbox's {number:,} messages)")


def read_msg(source: Source) -> Iterator[Item]:
    """Read an Outlook message, appointment, contact, task or note."""
    return read_message(msg.parse(source.path), source)


def read_tnef(source: Source) -> Iterator[Item]:
    """Read a `winmail.dat` that was saved from its message."""
    return read_message(tnef.parse(source.path.read_bytes()), source)


def read_smime(source: Source) -> Iterator[Item]:
    """Read what a `.p7m` file signs, which is a message or any other document."""
    content = smime.signed_content(source.path.read_bytes())
    if mime.is_entity(content):
        yield from read_message(mime.parse(content), source)
        return
    name = re.sub(r"(?i)\.p7m$", "", source.name)
    inner = replace(source, depth=source.depth + 1)
    for item in read_file(name, content, inner, encoding=source.options.encoding):
        yield replace(item, bbox=None) if isinstance(item, Element) else item
