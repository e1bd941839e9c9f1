"""Parse a MIME message: an email, or a web page saved as MHTML."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from dataclasses import replace
from email import errors
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from functools import partial
from typing import cast

from selectolax.lexbor import LexborHTMLParser

from docflow.reading.mail.headers import file_name, header
from docflow.reading.mail.message import DAMAGED, MailMessage, MailPart
from docflow.reading.source import corrupt_on_error, too_deep

_SHOWN_HEADERS = ("From", "Sender", "Reply-To", "To", "Cc", "Bcc", "Date")
_MESSAGES = ("message/rfc822", "message/global", "text/rfc822-headers", "message/global-headers")
_BODY = re.compile(
    # A report of delivery, reading or abuse is text. So is a multipart whose boundary is missing.
    r"text/(?:plain|html|enriched)|message/.*(?:-status|-notification|-report)"
    r"|multipart/(?!encrypted).*"
)
_HEADERS_WITH_TYPE = re.compile(rb"(?i)(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)*?content-type:")
_BAD_PART = "a header or a part of the message cannot be parsed"
_DAMAGE_DEFECTS = (
    errors.CloseBoundaryNotFoundDefect,
    errors.StartBoundaryNotFoundDefect,
    errors.InvalidBase64LengthDefect,
)
# The parser tries every open boundary on each line, and rescans a header for each parameter.
_MAX_NESTING, _MAX_PARAMETER_CHARS = 100, 8000


class _RawHeaders(Compat32):
    """Gives each header unfolded but not decoded, which `headers` then does."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        value = value.replace("\r", "").replace("\n", "").strip()
        match name.lower():
            case "content-type" | "content-disposition":
                return value[:_MAX_PARAMETER_CHARS]
            case "content-transfer-encoding":
                return _first_token(value)
        return value


class _Entity(Message):
    """A MIME entity. An attached message stays bytes, to be parsed when and if it is read."""

    nesting = 0

    @property
    def kind(self) -> str:
        """Its MIME type."""
        return _first_token(super().get_content_type())

    def get_content_type(self) -> str:
        """Hide an attached message from the parser, which would ignore its transfer encoding."""
        return "application/octet-stream" if self.kind.startswith("message/") else self.kind

    def attach(self, payload: Message | str) -> None:
        if self.nesting == _MAX_NESTING:
            raise too_deep()
        cast(_Entity, payload).nesting = self.nesting + 1
        super().attach(payload)


def is_entity(data: bytes) -> bool:
    """Whether the bytes start with headers that give a content type."""
    return bool(_HEADERS_WITH_TYPE.match(data))


def parse_entity(data: bytes) -> Message:
    """Return the headers and the tree of parts."""
    # An editor may have saved it as UTF-16, or put a mark or a blank line before the headers.
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    with corrupt_on_error(_BAD_PART):
        parser = BytesParser(_Entity, policy=_RawHeaders())
        return parser.parsebytes(data.removeprefix(BOM_UTF8).lstrip())


@corrupt_on_error(_BAD_PART)  # The email package parses parameters and decodes parts on demand.
def parse(data: bytes) -> MailMessage:
    """Parse a message, choosing the richest of alternative bodies."""
    message = cast(_Entity, parse_entity(data))
    charset = next(filter(None, message.get_charsets()), None)
    parts = list(_leaf_parts(message, charset))
    defects = (defect for part in message.walk() for defect in part.defects)
    warnings = [DAMAGED] if any(isinstance(each, _DAMAGE_DEFECTS) for each in defects) else []
    if "To" not in message and any(part.is_body and part.location for part in parts):
        saved_page = [replace(part, is_page_resource=part.kind[:6] != "image/") for part in parts]
        return MailMessage(parts=saved_page, warnings=warnings, may_quote=False)
    headers = [(name, header(message, name, charset)) for name in _SHOWN_HEADERS]
    return MailMessage(header(message, "Subject", charset), headers, parts=parts, warnings=warnings)


def _leaf_parts(
    entity: _Entity, charset: str | None, is_related: bool = False
) -> Iterator[MailPart]:
    """Yield the parts that hold content. Of alternative bodies, only the richest is kept."""
    if not entity.is_multipart() or entity.kind == "multipart/encrypted":
        yield _to_part(entity, charset, is_related)
        return
    members = cast(list[_Entity], entity.get_payload())
    groups = [list(_leaf_parts(m, charset, entity.kind == "multipart/related")) for m in members]
    is_choice = entity.kind == "multipart/alternative"
    richest = max(reversed(groups), key=_richness, default=[]) if is_choice else []
    is_chosen = any(part.is_body for part in richest)
    for group in groups:
        is_passed_over = is_chosen and group is not richest
        yield from (part for part in group if not (is_passed_over and _is_form_of_body(part)))


def _is_form_of_body(part: MailPart) -> bool:
    """Whether an alternative is text, such as AMP, and not an invitation or a file of its own."""
    is_text = part.kind.startswith("text/") and "calendar" not in part.kind
    return part.is_body or (is_text and not part.name)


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


def _to_part(entity: _Entity, charset: str | None, is_related: bool) -> MailPart:
    kind, name = entity.kind, file_name(entity, charset)
    data = cast(bytes | None, entity.get_payload(decode=True)) or b""
    disposition = entity.get_content_disposition()
    # Apple Mail keeps a large part in a file of its own, or has not downloaded it.
    is_elsewhere = "X-Apple-Content-Length" in entity and not data.strip()
    is_body = _BODY.fullmatch(kind) and not (name or disposition == "attachment" or is_elsewhere)
    is_flowed = str(entity.get_param("format")).lower() == "flowed"
    deletes_space = str(entity.get_param("delsp")).lower() == "yes"
    return MailPart(
        b"" if is_elsewhere else data,
        kind,
        name,
        _first_token(entity.get_content_charset("")) or None,
        content_id=header(entity, "Content-ID").strip("<>"),
        location=header(entity, "Content-Location"),
        is_body=bool(is_body),
        is_inline=disposition == "inline" or (is_related and disposition is None),
        soft_break=("" if deletes_space else " ") if is_flowed else None,
        message=partial(parse, data) if kind in _MESSAGES and data.strip() else None,
    )


def _first_token(value: str) -> str:
    """Drop the quotes around a value and the comment after it, as in `us-ascii (Plain text)`."""
    return re.split(r"[\s(;\"']", value.lstrip("\"'"), maxsplit=1)[0]
