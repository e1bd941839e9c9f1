"""Read a message as a mail program shows it: subject, addresses, body, then each attachment.

An attachment that cannot be read becomes a warning, and the rest of the message is kept.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from html import unescape
from itertools import islice

from docflow.model.elements import Category, Element, Item, text_of
from docflow.model.errors import Rejected
from docflow.reading import charsets, embedded
from docflow.reading.attachments import read_file, read_under_heading
from docflow.reading.mail.bodies import RelatedParts, read_body
from docflow.reading.mail.message import OLE_OBJECT, Fields, MailMessage, MailPart
from docflow.reading.mail.wrappers import unwrap
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source

_INVITATION = re.compile(
    rb"(?is)\s*BEGIN:VCALENDAR.{0,1000}?\nMETHOD:(?:REQUEST|REPLY|CANCEL|COUNTER)"
)
_TAG = re.compile(r"<[^<>]*>")
_ADDED_TO_PLAIN_COPY = re.compile(r"<(?:https?|mailto|tel):[^<>]*>|\[cid:[^][]*\]")
_WORD = re.compile(r"\w+")


def read_message(message: MailMessage, source: Source) -> Iterator[Item]:
    """Yield the elements of a message and of its attachments."""
    message = unwrap(message, source.limits)
    if subject := " ".join(message.subject.split()):
        yield Element(Category.TITLE, subject, level=1)
    yield from _labelled_lines(message.headers, Category.HEADER)
    yield from _labelled_lines(message.details, Category.UNCATEGORIZED_TEXT)
    yield from message.warnings

    related = RelatedParts(message.parts)
    bodies = {
        part: list(read_body(part, source, related, message.may_quote))
        for part in message.parts
        if part.is_body
    }
    repeats = _RepeatFilter(subject, bodies)
    attachments = []
    for part in message.parts:
        if part.is_body:
            yield from repeats.drop(bodies[part]) if part.is_copy else bodies[part]
        elif part in related.used or part.is_page_resource:
            continue
        elif part.is_inline and part.kind.startswith("image/") and part.data:
            yield picture_element(part.data)
        else:
            attachments.append(part)
    for number, part in enumerate(attachments, 1):
        items = _read_attachment(replace(part, name=part.name or f"unnamed {number}"), source)
        if part.kind == "text/calendar" and not part.name:  # It is the message, so has no heading.
            yield from repeats.drop(islice(items, 1, None))
        else:
            yield from repeats.drop(items) if _INVITATION.match(part.data) else items


def _labelled_lines(fields: Fields, category: Category) -> Iterator[Element]:
    if lines := [f"{label}: {value}" for label, value in fields if value]:
        yield Element(category, "\n".join(lines))


def _read_attachment(part: MailPart, source: Source) -> Iterator[Item]:
    def read(inner: Source) -> Iterator[Item]:
        if part.message:
            inner.limits.enforce(max_attachment_depth=inner.depth)
            return read_message(part.message(), inner)
        if not part.data:
            raise Rejected("empty", "It has no bytes, or is stored outside the message.")
        if part.kind == OLE_OBJECT:
            return iter(embedded.read_object(part.data, inner))
        # Senders mislabel text, and then the attachment's own reader detects its encoding.
        is_right = part.charset and charsets.decode(part.data, part.charset)[1].name == part.charset
        return read_file(part.name, part.data, inner, part.kind, part.charset if is_right else None)

    picture = part.data if part.kind.startswith("image/") else b""
    return read_under_heading(part.name, source, read, picture)


class _RepeatFilter:
    """Drops the paragraphs that a message has already given, as an invitation repeats its body."""

    def __init__(self, subject: str, bodies: dict[MailPart, list[Item]]) -> None:
        self._subject = subject
        self._bodies = {part: items for part, items in bodies.items() if not part.is_copy}
        self._given = ""

    def drop(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, but for those whose words are in the body or in an earlier copy."""
        given, added = self._given or "".join(map(_words, self._texts())), []
        for item in items:
            words = _words(text_of(item.content)) if isinstance(item, Element) else ""
            if not (words.strip() and words in given):
                added.append(words)
                yield item
        self._given = given + "".join(added)

    def _texts(self) -> Iterator[str]:
        yield self._subject
        for part, items in self._bodies.items():
            elements = [item for item in items if isinstance(item, Element)]
            yield " ".join(element.text for element in elements)
            # A plain copy also repeats the text that the body hides.
            whole = part.fallback or part
            text = charsets.decode(whole.data, whole.charset)[0]
            yield unescape(_TAG.sub(" ", text)) if whole.kind == "text/html" else text


def _words(text: str) -> str:
    """Return the words alone, between single spaces."""
    return f" {' '.join(_WORD.findall(_ADDED_TO_PLAIN_COPY.sub(' ', text)))} "
