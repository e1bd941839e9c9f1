"""Open a MIME message: an email, or a web page saved as MHTML."""

import re
from collections.abc import Iterator
from email import errors, message_from_bytes, policy
from email.headerregistry import HeaderRegistry
from email.message import Message
from typing import cast

from docflow.model.elements import Notice
from docflow.model.errors import encrypted
from docflow.reading.mail.letter import Letter, Part
from docflow.reading.source import Source

_FIELDS = ("From", "Reply-To", "To", "Cc", "Bcc", "Date")
# Read as plain text, a field is shown as written: the address parser drops what it finds wrong.
_AS_WRITTEN = HeaderRegistry(use_default_map=False)
_POLICY = policy.default.clone(refold_source="none")
_LOSSES = (
    errors.CloseBoundaryNotFoundDefect,
    errors.StartBoundaryNotFoundDefect,
    errors.InvalidBase64LengthDefect,
)
_EMPTY_HTML = re.compile(rb"(?:\s|</?(?:html|head|body|div|p|br)\b[^<>]*>)*+", re.IGNORECASE)


def opened(source: Source) -> Letter:
    message = message_from_bytes(source.path.read_bytes(), policy=_POLICY)
    if _is_encrypted(message):
        raise encrypted()
    parts = list(_parts(message))
    notices = []
    if any(isinstance(defect, _LOSSES) for part in message.walk() for defect in part.defects):
        notices.append(Notice("message-damaged", "The message is cut short or damaged."))
    if "To" not in message and any(part.is_body and part.location for part in parts):
        # A saved page: its style sheets, fonts and backgrounds are no attachments.
        kept = [part for part in parts if part.is_body or part.kind.startswith("image/")]
        return Letter(parts=kept, notices=notices)
    fields = {name: _field(message, name) for name in _FIELDS}
    return Letter(_field(message, "Subject"), fields, parts, notices)


def _is_encrypted(message: Message) -> bool:
    kind = message.get_content_type()
    is_signed_only = message.get_param("smime-type") == "signed-data"
    return kind == "multipart/encrypted" or (kind.endswith("pkcs7-mime") and not is_signed_only)


def _field(message: Message, name: str) -> str:
    written = (value for key, value in message.raw_items() if key.lower() == name.lower())
    return ", ".join(" ".join(_AS_WRITTEN(name, re.sub("[\r\n]", "", v)).split()) for v in written)


def _parts(message: Message, is_related: bool = False) -> Iterator[Part]:
    kind = message.get_content_type()
    if not (kind.startswith("multipart/") and message.is_multipart()):
        yield _part(message, is_related)
        return
    members = cast(list[Message], message.get_payload())
    groups = [list(_parts(member, kind == "multipart/related")) for member in members]
    # Alternatives say the same thing, but one may carry an invitation or a file of its own.
    richest = max(reversed(groups), key=_richness, default=None)
    for group in groups:
        is_passed_over = kind == "multipart/alternative" and group is not richest
        yield from (part for part in group if not (is_passed_over and part.is_body))


def _richness(parts: list[Part]) -> tuple[bool, bool]:
    kinds = {part.kind for part in parts if part.is_body and not _EMPTY_HTML.fullmatch(part.data)}
    return "text/html" in kinds, bool(kinds)


def _part(message: Message, is_related: bool) -> Part:
    kind, name = message.get_content_type(), message.get_filename() or ""
    disposition = message.get_content_disposition()
    if message.is_multipart():
        enclosed = cast(list[Message], message.get_payload())
        data = b"".join(each.as_bytes(policy=_POLICY) for each in enclosed)
    else:
        data = cast(bytes, message.get_payload(decode=True))
    # A multipart whose boundary is missing arrives here whole, and is shown as it stands.
    is_text = kind in ("text/plain", "text/html", "message/delivery-status") or "multipart/" in kind
    is_flowed = str(message.get_param("format")).lower() == "flowed"
    deletes_space = str(message.get_param("delsp")).lower() == "yes"
    return Part(
        data,
        kind,
        name,
        message.get_content_charset(),
        content_id=_field(message, "Content-ID").strip("<>"),
        location=_field(message, "Content-Location"),
        is_body=is_text and disposition != "attachment" and not name,
        is_inline=disposition == "inline" or (is_related and disposition is None),
        soft_break=("" if deletes_space else " ") if is_flowed else None,
    )
