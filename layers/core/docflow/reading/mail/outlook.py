"""Parse an Outlook MSG file, which is a tree of numbered properties."""

import re
from email.utils import format_datetime
from pathlib import Path

import compressed_rtf
from olefile import OleFileIO
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from docflow.model.errors import encrypted
from docflow.reading.mail import rtf
from docflow.reading.mail.message import MailMessage, MailPart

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


def parse(path: Path) -> MailMessage:
    """Parse a message and those attached to it. An encrypted one is rejected."""
    with OleFileIO(str(path)) as file:
        storage = Storage.from_ole(file)
    message = _message(storage, _TOP_HEADER)
    is_smime = _text(Properties(storage, _TOP_HEADER), _CLASS).lower() == "ipm.note.smime"
    if is_smime and not any(part.is_body for part in message.parts):
        raise encrypted()
    return message


def _message(storage: Storage, header: int) -> MailMessage:
    message = Properties(storage, header)
    fields = {"From": _person(message, _SENDER_NAME, _SENDER_ADDRESS)}
    recipients = [Properties(each, _MEMBER_HEADER) for each in storage.iter_recipient_storages()]
    for number, name in enumerate(("To", "Cc", "Bcc"), 1):
        fields[name] = ", ".join(
            _person(recipient, _RECIPIENT_NAME, _RECIPIENT_ADDRESS)
            for recipient in recipients
            # The type's high bits are flags.
            if ((recipient.int_prop_value(_RECIPIENT_TYPE) or 0) & 3 or 1) == number
        )
    if date := message.date_prop_value(_SENT) or message.date_prop_value(_RECEIVED):
        fields["Date"] = format_datetime(date)
    attachments = map(_attachment, storage.iter_attachment_storages())
    return MailMessage(_text(message, _SUBJECT), fields, [*_body(message), *attachments])


def _body(message: Properties) -> list[MailPart]:
    if html := message.binary_prop_value(_HTML):
        return [MailPart(html, "text/html", charset=message.body_encoding, is_body=True)]
    if markup := _text(message, _HTML):
        return [_text_body(markup, "text/html")]
    plain = _text(message, _PLAIN)
    rich = _decompress_rtf(message.binary_prop_value(_RTF), is_needed=not plain)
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
        return bytes(compressed_rtf.decompress(data)) if data else b""
    except Exception:  # The library raises nothing narrower.
        if is_needed:
            raise
        return b""


def _attachment(storage: Storage) -> MailPart:
    attachment = Properties(storage, _MEMBER_HEADER)
    kind = _text(attachment, _MIME_TYPE).lower()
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
        attachment.binary_prop_value(_DATA) or next(contents, b""),
        "message/rfc822" if kind == "multipart/signed" else kind,
        _text(attachment, *_FILE_NAME),
        content_id=_text(attachment, _CONTENT_ID).strip("<>"),
        message=messages[0] if messages else None,
    )


def _person(properties: Properties, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
    name = _text(properties, *names)
    # Within one company the first address is often a directory path, not an email address.
    address = next((found for n in addresses if "@" in (found := _text(properties, n))), "")
    return f"{name} <{address}>" if name and address not in name else name or address


def _text(properties: Properties, *numbers: int) -> str:
    """Return the first of these properties that is set."""
    values = ((properties.str_prop_value(number) or "").strip("\0 \r\n") for number in numbers)
    return next(filter(None, values), "")
