"""Parse a MIME message: an email, or a web page saved as MHTML."""

import re
from binascii import a2b_base64
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace
from email import errors, message_from_bytes, policy
from email.headerregistry import HeaderRegistry
from email.message import Message
from typing import cast

from selectolax.lexbor import LexborHTMLParser

from docflow.model.elements import ReadWarning
from docflow.model.errors import encrypted
from docflow.reading.mail.message import MailMessage, MailPart, declared_codec
from docflow.reading.source import codec_name, corrupt_on_error

_FIELDS = ("From", "Sender", "Reply-To", "To", "Cc", "Bcc", "Date")
_TRANSFER_ENCODING = "Content-Transfer-Encoding"
# Every header is read as unstructured text, since the address parser drops what it finds wrong.
_UNSTRUCTURED_HEADERS = HeaderRegistry(use_default_map=False)
_POLICY = policy.default.clone(refold_source="none")
_ENCODED_WORD_CHARSET = re.compile(r"(?<==\?)[\w.:-]+(?=\?[BbQq]\?)")
_BAD_PART = "a header or a part of the message cannot be parsed"
_DAMAGE_DEFECTS = (
    errors.CloseBoundaryNotFoundDefect,
    errors.StartBoundaryNotFoundDefect,
    errors.InvalidBase64LengthDefect,
)


def parse(data: bytes) -> MailMessage:
    """Parse a message, choosing the richest of alternative bodies. An encrypted one is rejected."""
    # An editor may have put a byte-order mark or a blank line first, which would end the headers.
    data = data.removeprefix(BOM_UTF8).lstrip()
    with corrupt_on_error(_BAD_PART):
        message = message_from_bytes(data, policy=_POLICY)
    if _is_encrypted(message):
        raise encrypted()
    parts = list(_leaf_parts(message))
    warnings = []
    if any(
        isinstance(defect, _DAMAGE_DEFECTS) for part in message.walk() for defect in part.defects
    ):
        warnings.append(ReadWarning("message-damaged", "The message is cut short or damaged."))
    if "To" not in message and any(part.is_body and part.location for part in parts):
        saved_page = [replace(part, is_page_resource=part.kind[:6] != "image/") for part in parts]
        return MailMessage(parts=saved_page, warnings=warnings)
    fields = {name: _header(message, name) for name in _FIELDS}
    return MailMessage(_header(message, "Subject"), fields, parts, warnings)


def _is_encrypted(message: Message) -> bool:
    kind = message.get_content_type()
    is_signed_only = message.get_param("smime-type") == "signed-data"
    return kind == "multipart/encrypted" or (kind.endswith("pkcs7-mime") and not is_signed_only)


def _header(message: Message, name: str) -> str:
    """Return the values of a header, unfolded and decoded, on one line."""
    written = (value for key, value in message.raw_items() if key.lower() == name.lower())
    unfolded = (re.sub("[\r\n]", "", _decode_raw_bytes(value, message)) for value in written)
    widened = (
        _ENCODED_WORD_CHARSET.sub(lambda label: codec_name(label[0]), value) for value in unfolded
    )
    return ", ".join(" ".join(_UNSTRUCTURED_HEADERS(name, value).split()) for value in widened)


def _decode_raw_bytes(value: str, message: Message) -> str:
    """Decode a header's 8-bit bytes: UTF-8 by the standard, or the body's charset in old mail."""
    if value.isascii():
        return value
    data = value.encode("utf-8", "surrogateescape")
    declared = (declared_codec(data, name) for name in ("utf-8", *message.get_charsets()))
    # A header is too short for chardet, which may take a Western name for Cyrillic.
    return data.decode(next(filter(None, declared), "cp1252"), "replace")


def _leaf_parts(message: Message, is_related: bool = False) -> Iterator[MailPart]:
    """Yield the parts that hold content. Of alternative bodies, only the richest is kept."""
    kind = message.get_content_type()
    if not (kind.startswith("multipart/") and message.is_multipart()):
        yield _to_part(message, is_related)
        return
    members = cast(list[Message], message.get_payload())
    groups = [list(_leaf_parts(member, kind == "multipart/related")) for member in members]
    # Alternatives say the same thing, but one may carry an invitation or a file of its own.
    is_choice = kind == "multipart/alternative"
    richest = max(reversed(groups), key=_richness, default=None) if is_choice else None
    for group in groups:
        is_passed_over = is_choice and group is not richest
        yield from (part for part in group if not (is_passed_over and part.is_body))


def _richness(parts: list[MailPart]) -> tuple[bool, bool]:
    """Rank an alternative: HTML above plain text, and either above a blank body."""
    kinds = {part.kind for part in parts if part.is_body and not _is_blank(part)}
    return "text/html" in kinds, bool(kinds)


def _is_blank(part: MailPart) -> bool:
    if part.kind != "text/html":
        return not part.data.strip()
    page = LexborHTMLParser(part.data)
    page.strip_tags(["head", "style", "script"])
    return not (page.text().strip() or page.css_first('img[src^="cid:"], img[src^="data:"]'))


@corrupt_on_error(_BAD_PART)  # The email package parses and decodes a part on demand.
def _to_part(message: Message, is_related: bool) -> MailPart:
    kind, name = message.get_content_type(), message.get_filename() or ""
    disposition = message.get_content_disposition()
    if transfer := _header(message, _TRANSFER_ENCODING).lower():
        message.replace_header(_TRANSFER_ENCODING, transfer)  # The parser does not know "base64 ".
    if message.is_multipart():
        enclosed = cast(list[Message], message.get_payload())
        data = b"".join(each.as_bytes(policy=_POLICY) for each in enclosed)
        # The standard forbids encoding an attached message, so the parser does not decode one.
        if transfer == "base64" and b":" not in data:
            data = a2b_base64(data + b"==")
    else:
        data = cast(bytes, message.get_payload(decode=True))
    # A multipart whose boundary is missing arrives here whole, and is shown as it stands.
    is_text = kind in ("text/plain", "text/html", "message/delivery-status") or "multipart/" in kind
    is_flowed = str(message.get_param("format")).lower() == "flowed"
    deletes_space = str(message.get_param("delsp")).lower() == "yes"
    return MailPart(
        data,
        kind,
        name,
        message.get_content_charset(),
        content_id=_header(message, "Content-ID").strip("<>"),
        location=_header(message, "Content-Location"),
        is_body=is_text and disposition != "attachment" and not name,
        is_inline=disposition == "inline" or (is_related and disposition is None),
        soft_break=("" if deletes_space else " ") if is_flowed else None,
    )
