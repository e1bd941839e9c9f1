"""Parse an Outlook MSG file, which is a tree of numbered properties."""

import re
from datetime import datetime
from email.utils import format_datetime
from pathlib import Path

import compressed_rtf
from olefile import OleFileIO
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from docflow.model.errors import Rejected, corrupt, encrypted
from docflow.reading.mail import rtf
from docflow.reading.mail.message import MailMessage, MailPart
from docflow.reading.source import corrupt_on_error

# Property numbers and the sizes of the headers before them, from [MS-OXPROPS] and [MS-OXMSG].
_CLASS, _SUBJECT, _SENT, _RECEIVED = 0x001A, 0x0037, 0x0039, 0x0E06
_PLAIN, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_SENDER_NAME, _SENDER_ADDRESS = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F)
_RECIPIENT_TYPE, _RECIPIENT_NAME, _RECIPIENT_ADDRESS = 0x0C15, (0x3001,), (0x39FE, 0x3003)
_DATA, _FILE_NAME, _MIME_TYPE, _CONTENT_ID = 0x3701, (0x3707, 0x3704, 0x3001), 0x370E, 0x3712
_ATTACHED_MESSAGE, _OBJECT = "__substg1.0_3701000D", "CONTENTS"
_TOP_HEADER, _ATTACHED_HEADER, _MEMBER_HEADER = 32, 24, 8
# Only these are worth the seconds that LibreOffice takes.
_RICH_CONTENT = re.compile(rb"\\(?:intbl|pict|super|sub|strike|shp|footnote|mmath)(?![a-z])")
_BAD_PROPERTY = "one of its properties cannot be read"


class _Properties:
    """The properties of a message, a recipient or an attachment. oxmsg parses each on demand."""

    def __init__(self, storage: Storage, header_size: int) -> None:
        self._properties = Properties(storage, header_size)

    @corrupt_on_error(_BAD_PROPERTY)
    def text(self, *numbers: int) -> str:
        """Return the first of these properties that is set."""
        values = ((self._properties.str_prop_value(n) or "").strip("\0 \r\n") for n in numbers)
        return next(filter(None, values), "")

    @corrupt_on_error(_BAD_PROPERTY)
    def binary(self, number: int) -> bytes | None:
        return self._properties.binary_prop_value(number)

    @corrupt_on_error(_BAD_PROPERTY)
    def integer(self, number: int) -> int:
        return self._properties.int_prop_value(number) or 0

    @corrupt_on_error(_BAD_PROPERTY)
    def date(self, number: int) -> datetime | None:
        return self._properties.date_prop_value(number)

    @corrupt_on_error(_BAD_PROPERTY)
    def body_encoding(self) -> str:
        return self._properties.body_encoding


def parse(path: Path) -> MailMessage:
    """Parse a message and those attached to it. An encrypted one is rejected."""
    storage = _load(path)
    message = _message(storage, _TOP_HEADER)
    is_smime = _Properties(storage, _TOP_HEADER).text(_CLASS).lower() == "ipm.note.smime"
    if is_smime and not any(part.is_body for part in message.parts):
        raise encrypted()
    return message


def _load(path: Path) -> Storage:
    with corrupt_on_error("its OLE container cannot be read"), OleFileIO(str(path)) as file:
        storage = Storage.from_ole(file)
        # olefile returns as much of a stream as there is, and a message cut short reads as empty.
        if _stored_size(storage) < sum(map(file.get_size, file.listdir())):
            raise corrupt("it ends in the middle")
    return storage


def _stored_size(storage: Storage) -> int:
    own = sum(len(stream.bytes_) for stream in storage.streams)
    return own + sum(map(_stored_size, storage.storages))


def _message(storage: Storage, header: int) -> MailMessage:
    message = _Properties(storage, header)
    fields = {"From": _person(message, _SENDER_NAME, _SENDER_ADDRESS)}
    recipients = [_Properties(each, _MEMBER_HEADER) for each in storage.iter_recipient_storages()]
    for number, name in enumerate(("To", "Cc", "Bcc"), 1):
        fields[name] = ", ".join(
            _person(recipient, _RECIPIENT_NAME, _RECIPIENT_ADDRESS)
            for recipient in recipients
            # The type's high bits are flags.
            if ((recipient.integer(_RECIPIENT_TYPE)) & 3 or 1) == number
        )
    if date := message.date(_SENT) or message.date(_RECEIVED):
        fields["Date"] = format_datetime(date)
    attachments = map(_attachment, storage.iter_attachment_storages())
    return MailMessage(message.text(_SUBJECT), fields, [*_body(message), *attachments])


def _body(message: _Properties) -> list[MailPart]:
    if html := message.binary(_HTML):
        return [MailPart(html, "text/html", charset=message.body_encoding(), is_body=True)]
    if markup := message.text(_HTML):
        return [_text_body(markup, "text/html")]
    plain = message.text(_PLAIN)
    rich = _decompress_rtf(message.binary(_RTF), is_needed=not plain)
    if rtf.wraps_html(rich):
        return [_text_body(rtf.unwrap(rich), "text/html")]
    body = _text_body(plain or rtf.unwrap(rich), "text/plain")
    if _RICH_CONTENT.search(rich) or (rich and not plain):
        return [MailPart(rich, "application/rtf", is_body=True, plain_alternative=body)]
    return [body] if plain else []


def _text_body(text: str, kind: str) -> MailPart:
    return MailPart(text.encode(), kind, charset="utf-8", is_body=True)


def _decompress_rtf(data: bytes | None, is_needed: bool) -> bytes:
    try:
        with corrupt_on_error("its body cannot be unpacked"):
            return bytes(compressed_rtf.decompress(data)) if data else b""
    except Rejected:
        if is_needed:
            raise
        return b""


def _attachment(storage: Storage) -> MailPart:
    attachment = _Properties(storage, _MEMBER_HEADER)
    kind = attachment.text(_MIME_TYPE).lower()
    # An embedded OLE object has the same name, but none of a message's streams.
    messages = [
        _message(within, _ATTACHED_HEADER)
        for within in storage.storages
        if within.name == _ATTACHED_MESSAGE
        and any(stream.name == "__properties_version1.0" for stream in within.streams)
    ]
    # A picture pasted into rich text is such an object.
    contents = (s.bytes_ for each in storage.storages for s in each.streams if s.name == _OBJECT)
    return MailPart(
        attachment.binary(_DATA) or next(contents, b""),
        "message/rfc822" if kind == "multipart/signed" else kind,
        attachment.text(*_FILE_NAME),
        content_id=attachment.text(_CONTENT_ID).strip("<>"),
        message=messages[0] if messages else None,
    )


def _person(properties: _Properties, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
    name = properties.text(*names)
    # Within one company the first address is often a directory path, not an email address.
    address = next((found for n in addresses if "@" in (found := properties.text(n))), "")
    return f"{name} <{address}>" if name and address not in name else name or address
