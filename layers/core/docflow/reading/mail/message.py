"""Read a message as a mail program shows it: subject, addresses, body, then each attachment.

An attachment that cannot be read becomes a warning, and the rest of the message is kept.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import unquote, urljoin

from docflow.model.elements import Category, Element, Item, ReadWarning
from docflow.model.errors import DecodeError
from docflow.reading import dispatch
from docflow.reading.attachments import as_source, read_file, read_under_heading
from docflow.reading.formats import BY_NAME
from docflow.reading.pictures import picture_element
from docflow.reading.plain import read_text
from docflow.reading.source import Source, fitting_codec
from docflow.reading.web import read_html


@dataclass(frozen=True, eq=False)
class MailPart:
    """A body, an attachment, or a picture that a body refers to."""

    data: bytes
    kind: str
    """Its declared MIME type."""
    name: str = ""
    charset: str | None = None
    content_id: str = ""
    location: str = ""
    is_body: bool = False
    is_inline: bool = False
    is_page_resource: bool = False
    """It is a saved page's style sheet or font, and so not an attachment."""
    soft_break: str | None = None
    """In `format=flowed` text, what a space before a line's end stands for."""
    message: "MailMessage | None" = None
    """An attached message that has no bytes of its own."""
    plain_alternative: "MailPart | None" = None
    """For a body in RTF, the plain text to read if the RTF cannot be."""


@dataclass(frozen=True)
class MailMessage:
    """A parsed message. `fields` holds the headers that are shown, such as From and To."""

    subject: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    parts: list[MailPart] = field(default_factory=list)
    warnings: list[ReadWarning] = field(default_factory=list)


def read_message(message: MailMessage, source: Source) -> Iterator[Item]:
    """Yield the elements of a message and of its attachments."""
    if subject := " ".join(message.subject.split()):
        yield Element(Category.TITLE, subject, level=1)
    if lines := [f"{name}: {value}" for name, value in message.fields.items() if value]:
        yield Element(Category.HEADER, "\n".join(lines))
    yield from message.warnings

    related = _RelatedParts(message.parts)
    bodies = {
        part: list(_read_body(part, source, related)) for part in message.parts if part.is_body
    }
    attachments = []
    for part in message.parts:
        if part.is_body:
            yield from bodies[part]
        elif part in related.used or part.is_page_resource:
            continue
        elif part.is_inline and part.kind.startswith("image/"):
            yield picture_element(part.data)
        else:
            attachments.append(part)
    for number, part in enumerate(attachments, 1):
        yield from _read_attachment(replace(part, name=part.name or f"unnamed {number}"), source)


class _RelatedParts:
    """The parts that a body can refer to by Content-ID or location, and those that it used."""

    def __init__(self, parts: list[MailPart]) -> None:
        self._parts = {part.location: part for part in parts if part.location}
        self._parts |= {f"cid:{part.content_id}": part for part in parts if part.content_id}
        self.used: set[MailPart] = set()

    def load(self, address: str, base: str) -> bytes | None:
        """Return the bytes of the part at an address, which may be relative to `base`."""
        part = self._parts.get(address) or self._parts.get(unquote(address))
        with suppress(ValueError):
            part = part or self._parts.get(urljoin(base, address))
        if part is None:
            return None
        self.used.add(part)
        return part.data


def _read_body(part: MailPart, source: Source, related: _RelatedParts) -> Iterator[Item]:
    encoding = source.options.encoding or declared_codec(part.data, part.charset)
    with as_source(part.name, part.data, source, part.kind, encoding) as file:
        if part.plain_alternative:
            try:
                yield from list(dispatch.read(file, BY_NAME["RTF"]))
            except DecodeError as error:
                yield ReadWarning("read-as-text", f"The body is read as plain text. {error}")
                yield from _read_body(part.plain_alternative, source, related)
            return
        if file.is_encoding_a_guess:
            yield ReadWarning(
                "encoding-guessed", f"The message's text was taken for {file.encoding}."
            )
        if part.kind == "text/html":
            yield from read_html(file.text(), lambda address: related.load(address, part.location))
        elif part.soft_break is None:
            yield from read_text(file.text())
        else:
            yield from read_text(_unwrap_flowed(file.text(), part.soft_break))


def _unwrap_flowed(text: str, soft_break: str) -> str:
    """Join lines at their soft breaks, except quoted lines and a signature's `-- `."""
    return re.sub(r"(?m)^(?!>|-- $)(.*) \n(?!>|$)", rf"\1{soft_break}", text)


def _read_attachment(part: MailPart, source: Source) -> Iterator[Item]:
    def read(inner: Source) -> Iterator[Item]:
        if part.message:
            inner.limits.enforce(max_attachment_depth=inner.depth)
            return read_message(part.message, inner)
        encoding = declared_codec(part.data, part.charset)
        return read_file(part.name, part.data, inner, part.kind, encoding)

    picture = part.data if part.kind.startswith("image/") else b""
    return read_under_heading(part.name, source, read, picture)


def declared_codec(data: bytes, charset: str | None) -> str | None:
    """Return the codec of a declared charset, if the bytes fit it."""
    # ASCII is what senders declare by default, whatever they send.
    return fitting_codec(data, charset) if charset and "ascii" not in charset else None
