"""Join, slice and split styled text. A result with no style or link is a bare string."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from docflow.model.elements import Inline, Span, Style, text_of


def join(parts: Sequence[Inline | Span]) -> Inline:
    """Concatenate the parts, merging neighbours that have the same style and link."""
    if len(parts) == 1 and isinstance(parts[0], str):
        return parts[0]
    texts = [part for part in parts if isinstance(part, str)]
    if len(texts) == len(parts):
        return "".join(texts)
    spans = [span for part in parts for span in to_spans(part) if span.text]
    if len(spans) > 1:
        spans = [_merge(*run) for _, run in groupby(spans, attrgetter("style", "href"))]
    if len(spans) == 1 and spans[0].style is Style.NONE and spans[0].href is None:
        return spans[0].text
    return tuple(spans) or ""


def substring(content: Inline, start: int, end: int | None = None) -> Inline:
    """Return the characters from `start` up to `end`, with their styles. Neither is negative."""
    if isinstance(content, str):
        return content[start:end]
    parts, offset = [], 0
    for span in content:
        text = span.text[max(start - offset, 0) : None if end is None else max(end - offset, 0)]
        parts.append(Span(text, span.style, span.href))
        offset += len(span.text)
    return join(parts)


def strip(content: Inline) -> Inline:
    """Return the text without white space at its ends."""
    if isinstance(content, str):
        return content.strip()
    text = text_of(content)
    return substring(content, len(text) - len(text.lstrip()), len(text.rstrip()))


def split(content: Inline, separator: re.Pattern[str]) -> Iterator[Inline]:
    """Yield the text between the separator's matches. A match cannot cross from span to span."""
    if isinstance(content, str):
        yield from separator.split(content)
        return
    parts: list[Span] = []
    for span in content:
        *finished, rest = separator.split(span.text)
        for text in finished:
            yield join([*parts, Span(text, span.style, span.href)])
            parts = []
        parts.append(Span(rest, span.style, span.href) if finished else span)
    yield join(parts)


def to_spans(content: Inline | Span) -> tuple[Span, ...]:
    """Return the text as spans, even if it has no style."""
    if isinstance(content, tuple):
        return content
    return (Span(content) if isinstance(content, str) else content,)


def _merge(first: Span, *rest: Span) -> Span:
    if not rest:
        return first
    return Span("".join([span.text for span in (first, *rest)]), first.style, first.href)
