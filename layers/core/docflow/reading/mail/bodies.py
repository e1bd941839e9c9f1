"""Read a message's body, which is plain text, HTML, enriched text or RTF."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from urllib.parse import unquote, urljoin

from docflow.model.elements import Element, Item, ReadWarning
from docflow.model.errors import DecodeError
from docflow.reading import charsets, dispatch
from docflow.reading.attachments import as_source
from docflow.reading.formats import BY_NAME
from docflow.reading.mail import enriched, quotes
from docflow.reading.mail.message import MailPart
from docflow.reading.plain import read_text
from docflow.reading.source import Source
from docflow.reading.web import StoredPage, read_pages
from docflow.reading.web.visibility import Medium

_LINE_END = re.compile(r"\r\n?|\n")
_QUOTE_MARKS = re.compile(r"(?:>(?: ?>)* ?)?")
# ">5 kg", ">= 5" and a server's escape of "From" are text, unless other marks have no space either.
_MAY_BE_TEXT = re.compile(r">(?:[\d=]|From )")
_MARK_WITHOUT_SPACE = re.compile(r"(?m)^>(?!From )[^\W\d]")


class RelatedParts:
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
        if part is None or not part.data:
            return None
        self.used.add(part)
        return part.data


def read_body(
    part: MailPart, source: Source, related: RelatedParts, may_quote: bool
) -> Iterator[Item]:
    """Yield the body's elements, with those that it quotes from earlier mail marked."""
    items = _read(part, source, related, may_quote)
    return quotes.mark(list(items)) if may_quote else items


def _read(part: MailPart, source: Source, related: RelatedParts, may_quote: bool) -> Iterator[Item]:
    if part.fallback:
        try:
            with as_source(part.name, part.data, source, part.kind, None) as file:
                yield from list(dispatch.read(file, BY_NAME["RTF"]))
            return
        except DecodeError as error:
            yield ReadWarning("read-as-text", f"The body is read as plain text. {error}")
            part = part.fallback
    text, encoding = charsets.decode(part.data, source.options.encoding or part.charset)
    if encoding.is_guess:
        yield ReadWarning("encoding-guessed", f"The message's text was taken for {encoding.name}.")
    if part.kind == "text/enriched":
        text = enriched.to_html(_LINE_END.sub("\n", text))
    if part.kind in ("text/html", "text/enriched"):
        html = quotes.as_blockquotes(text) if may_quote else text
        page = StoredPage(html, partial(related.load, base=part.location), part.location)
        medium = Medium.MAIL if may_quote else Medium.SITE if part.location else Medium.DOCUMENT
        yield from read_pages([page], source.keeps_hidden, medium)
    elif may_quote:
        yield from _read_plain(text, part.soft_break)
    else:
        yield from read_text(_LINE_END.sub("\n", text))


def _read_plain(text: str, soft_break: str | None) -> Iterator[Item]:
    """Read each run of lines that have the same number of quote marks, without the marks."""
    unquote_line = partial(_unquote, has_spaces=not _MARK_WITHOUT_SPACE.search(text))
    for depth, run in groupby(map(unquote_line, _LINE_END.split(text)), itemgetter(0)):
        lines = [line for _, line in run]
        if soft_break is None:
            joined = "\n".join(lines)
        else:
            joined = "".join(_flow(line, soft_break, is_stuffed=not depth) for line in lines)
        for item in read_text(joined):
            yield replace(item, quote_depth=depth) if depth and isinstance(item, Element) else item


def _unquote(line: str, has_spaces: bool) -> tuple[int, str]:
    if has_spaces and _MAY_BE_TEXT.match(line):
        return 0, line
    marks = found[0] if (found := _QUOTE_MARKS.match(line)) else ""
    return marks.count(">"), line[len(marks) :]


def _flow(line: str, soft_break: str, is_stuffed: bool) -> str:
    """Return a line of `format=flowed` text (RFC 3676) with its ending."""
    line = line.removeprefix(" ") if is_stuffed else line
    return line[:-1] + soft_break if line.endswith(" ") and line != "-- " else line + "\n"
