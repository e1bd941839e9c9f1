"""Turn the properties of an Outlook item into a message: its people, its body and its files."""

from email.utils import format_datetime
from functools import partial

import compressed_rtf

from docflow.model.errors import Rejected
from docflow.reading.mail.message import (
    OLE_OBJECT,
    Fields,
    MailMessage,
    MailPart,
    person,
    text_body,
)
from docflow.reading.mail.outlook import forms, rtf
from docflow.reading.mail.outlook.properties import (
    INTERNET_CODE_PAGE,
    Properties,
    charset_of,
    first_fitting,
)
from docflow.reading.source import corrupt_on_error

CLASS, SUBJECT, SENT, RECEIVED, DISPLAY_NAME = 0x001A, 0x0037, 0x0039, 0x0E06, 0x3001
PLAIN, _REPORT, _RTF, _HTML = 0x1000, 0x1001, 0x1009, 0x1013
SENDER_NAME, SENDER_ADDRESS = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F)
_RECIPIENT_TYPE, RECIPIENT_ADDRESS = 0x0C15, (0x39FE, 0x3003)
RECIPIENT_NAMES = {"To": 0x0E04, "Cc": 0x0E03, "Bcc": 0x0E02}
ATTACHMENT_DATA, SHORT_FILE_NAME, _FILE_NAME = 0x3701, 0x3704, 0x3707
_MIME_TYPE, _CONTENT_ID, _CONTENT_LOCATION, _IS_CONTACT_PHOTO = 0x370E, 0x3712, 0x3713, 0x7FFF
CONTENT = (SUBJECT, PLAIN, _RTF, _HTML, ATTACHMENT_DATA)


def parse(item: Properties) -> MailMessage:
    """Return the item, whose attached items are parsed when they are read."""
    item.choose_charset()
    return _message(item)


def _message(item: Properties) -> MailMessage:
    form = forms.form_of(item.text(CLASS))
    subject = item.text(SUBJECT, DISPLAY_NAME)
    if form == "note" and item.text(PLAIN).startswith(subject):  # It is the note's first line.
        subject = ""
    is_sent = form in ("mail", "meeting")
    return MailMessage(
        subject,
        _headers(item) if is_sent or item.recipients else [],
        forms.details(item, item.text(CLASS)),
        [*_body(item), *map(_attachment, item.attachments)],
    )


def _headers(item: Properties) -> Fields:
    headers = [("From", sender(item))]
    for label, names in RECIPIENT_NAMES.items():
        people = ", ".join(recipients(item, label)) if item.recipients else item.text(names)
        headers.append((label, people))
    if date := item.time(SENT, RECEIVED):
        headers.append(("Date", format_datetime(date).removesuffix(" -0000")))
    return headers


def sender(item: Properties) -> str:
    """Return the name and address of the item's sender."""
    return _person(item, SENDER_NAME, SENDER_ADDRESS)


def recipients(item: Properties, label: str) -> list[str]:
    """Return the name and address of each recipient under To, Cc or Bcc."""
    kind = list(RECIPIENT_NAMES).index(label) + 1
    return [
        _person(recipient, (DISPLAY_NAME,), RECIPIENT_ADDRESS)
        for recipient in item.recipients
        if (recipient.integer(_RECIPIENT_TYPE) & 3 or 1) == kind  # High bits are flags.
    ]


def _person(properties: Properties, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
    # Within one company the first address is often a directory path, not an email address.
    address = next((found for n in addresses if "@" in (found := properties.text(n))), "")
    return person(properties.text(*names), address)


def _body(item: Properties) -> list[MailPart]:
    if html := item.binary(_HTML).rstrip(b"\0"):
        inherited = None if b"charset" in html else item.charset
        charset = first_fitting(html, [charset_of(item.integer(INTERNET_CODE_PAGE)), inherited])
        return [MailPart(html, "text/html", charset=charset, is_body=True)]
    if markup := item.text(_HTML):
        return [text_body(markup, "text/html")]
    plain = item.text(PLAIN, _REPORT)
    rich = _decompress_rtf(item.binary(_RTF), is_needed=not plain)
    if rtf.wraps_html(rich):
        return [text_body(rtf.unwrap(rich, item.charset), "text/html")]
    if rtf.hides_or_strikes(rich):
        fallback = text_body(rtf.to_html(rich, item.charset), "text/html")
    else:
        fallback = text_body(plain or rtf.unwrap(rich, item.charset))
    if rtf.needs_word_reader(rich):
        return [MailPart(rich, "application/rtf", is_body=True, fallback=fallback)]
    return [fallback]


def _decompress_rtf(data: bytes, is_needed: bool) -> bytes:
    try:
        with corrupt_on_error("its body cannot be unpacked"):
            return bytes(compressed_rtf.decompress(data)) if data else b""
    except Rejected:
        if is_needed:
            raise
        return b""


def _attachment(attachment: Properties) -> MailPart:
    inner, is_photo = attachment.message, bool(attachment.integer(_IS_CONTACT_PHOTO))
    kind = "image/*" if is_photo else attachment.text(_MIME_TYPE).lower()
    name = attachment.text(_FILE_NAME, SHORT_FILE_NAME, DISPLAY_NAME)
    return MailPart(
        attachment.ole_object or attachment.binary(ATTACHMENT_DATA),
        OLE_OBJECT if attachment.ole_object else kind,
        name or (inner.text(SUBJECT) if inner else ""),
        content_id=attachment.text(_CONTENT_ID).strip("<>"),
        location=attachment.text(_CONTENT_LOCATION),
        is_inline=is_photo,
        message=partial(_message, inner) if inner else None,
    )
