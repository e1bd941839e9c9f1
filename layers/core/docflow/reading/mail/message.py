"""A message as a mail program shows it: subject, addresses, body, then each attachment by name.

No attachment can cost the message: one that cannot be read is a notice.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urljoin

import webencodings

from docflow.model.elements import Category, Element, Item, Page, ReadWarning
from docflow.model.errors import DecodeError
from docflow.reading import dispatch
from docflow.reading.formats import BY_NAME
from docflow.reading.pictures import picture_element
from docflow.reading.plain import read_text
from docflow.reading.source import Source
from docflow.reading.web import read_html

_WORKBOOKS = ("XLSX", "XLS", "ODS")


@dataclass(frozen=True, eq=False)
class Part:
    data: bytes
    kind: str
    name: str = ""
    charset: str | None = None
    content_id: str = ""
    location: str = ""
    is_body: bool = False
    is_inline: bool = False
    is_furniture: bool = False
    """A saved page's style sheet or font, which is no attachment."""
    soft_break: str | None = None
    """In `format=flowed` text, what a space before a line's end stands for."""
    letter: "Letter | None" = None
    """An attached message that has no bytes of its own."""
    stand_in: "Part | None" = None
    """The plain text of a body in RTF."""


@dataclass(frozen=True)
class Letter:
    subject: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    notices: list[ReadWarning] = field(default_factory=list)


def read_letter(letter: Letter, source: Source) -> Iterator[Item]:
    if subject := " ".join(letter.subject.split()):
        yield Element(Category.TITLE, subject, level=1)
    if lines := [f"{name}: {value}" for name, value in letter.fields.items() if value]:
        yield Element(Category.HEADER, "\n".join(lines))
    yield from letter.notices

    pictures = _Pictures(letter.parts)
    bodies = {part: list(_body(part, source, pictures)) for part in letter.parts if part.is_body}
    attachments = []
    for part in letter.parts:
        if part.is_body:
            yield from bodies[part]
        elif part in pictures.shown or part.is_furniture:
            continue
        elif part.is_inline and part.kind.startswith("image/"):
            yield picture_element(part.data)
        else:
            attachments.append(part)
    for number, part in enumerate(attachments, 1):
        yield from _attachment(replace(part, name=part.name or f"unnamed {number}"), source)


class _Pictures:
    """The parts that a body may point to, and those that it did."""

    def __init__(self, parts: list[Part]) -> None:
        self._parts = {part.location: part for part in parts if part.location}
        self._parts |= {f"cid:{part.content_id}": part for part in parts if part.content_id}
        self.shown: set[Part] = set()

    def find(self, address: str, base: str) -> bytes | None:
        part = self._parts.get(address) or self._parts.get(unquote(address))
        with suppress(ValueError):
            part = part or self._parts.get(urljoin(base, address))
        if part is None:
            return None
        self.shown.add(part)
        return part.data


def _body(part: Part, source: Source, pictures: _Pictures) -> Iterator[Item]:
    with _as_file(part, source, source.options.encoding) as file:
        if part.stand_in:
            try:
                yield from list(dispatch.read(file, BY_NAME["RTF"]))
            except DecodeError as error:
                yield ReadWarning("read-as-text", f"The body is read as plain text. {error}")
                yield from _body(part.stand_in, source, pictures)
            return
        if file.is_encoding_a_guess and not part.data.isascii():
            yield ReadWarning(
                "encoding-guessed", f"The message's text was taken for {file.encoding}."
            )
        if part.kind == "text/html":
            yield from read_html(file.text(), lambda address: pictures.find(address, part.location))
        elif part.soft_break is None:
            yield from read_text(file.text())
        else:
            yield from read_text(_unwrapped(file.text(), part.soft_break))


def _unwrapped(text: str, soft_break: str) -> str:
    """A signature's `-- ` is no soft break, and quoted lines keep their marks."""
    return re.sub(r"(?m)^(?!>|-- $)(.*) \n(?!>|$)", rf"\1{soft_break}", text)


def _attachment(part: Part, source: Source) -> Iterator[Item]:
    yield Element(Category.TITLE, f"Attachment: {part.name}", level=1)
    try:
        for item in _attached_items(part, replace(source, depth=source.depth + 1)):
            if isinstance(item, ReadWarning):
                yield replace(item, message=f"{part.name}: {item.message}")
            elif not isinstance(item, Page):
                level = (item.level or 1) + 1 if item.category == Category.TITLE else item.level
                yield replace(item, level=level, bbox=None)
    except DecodeError as error:
        if part.kind.startswith("image/") and error.code != "too-large":
            yield picture_element(part.data)
        yield ReadWarning(
            "attachment-unreadable", f"{part.name} is not read ({error.code}). {error}"
        )


def _attached_items(part: Part, source: Source) -> Iterator[Item]:
    if part.letter:
        source.limits.enforce(max_attachment_depth=source.depth)
        yield from read_letter(part.letter, source)
        return
    with _as_file(part, source) as file:
        found = dispatch.identify(file)
        for item in dispatch.read(file, found):
            # With no page to bear it, a sheet's name would be lost. A slide's is in its text.
            if isinstance(item, Page) and item.title and found.name in _WORKBOOKS:
                yield Element(Category.TITLE, item.title, level=1)
            yield item


@contextmanager
def _as_file(part: Part, source: Source, encoding: str | None = None) -> Iterator[Source]:
    with TemporaryDirectory(dir=source.scratch) as folder:
        path = Path(folder, "part")
        path.write_bytes(part.data)
        encoding = encoding or fitting_charset(part.data, part.charset)
        options = source.options.model_copy(update={"encoding": encoding})
        yield Source(
            path, part.name, path.parent, options, source.limits, part.kind, depth=source.depth
        )


def fitting_charset(data: bytes, charset: str | None) -> str | None:
    """The declared one, if the bytes fit it."""
    # Senders that know no better say ASCII, so that tells nothing.
    if not charset or "ascii" in charset:
        return None
    name = codec_of(charset)
    try:
        data.decode(name)
    except (LookupError, ValueError):
        return None
    return name


def codec_of(charset: str) -> str:
    """As mail programs take the name: Latin-1 is Windows-1252, and GB2312 is GBK."""
    known = webencodings.lookup(charset)
    return str(known.codec_info.name) if known and known.name != "replacement" else charset
