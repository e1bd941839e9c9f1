"""Carry the links of a page's own text over to the recognised text that replaces it."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher

from docflow.model import geometry
from docflow.model.elements import Element, Inline, Span, text_of
from docflow.text import spans

_MIN_MATCHED_SHARE = 0.6
"""A link's words may be misread in either text, so only this share of their letters must agree."""


def with_links_of(replaced: Iterable[Element], recognized: list[Element]) -> list[Element]:
    """Return the recognised paragraphs, with the links of the paragraphs in the same places."""
    for own in replaced:
        if isinstance(own.content, tuple) and any(span.href for span in own.content):
            recognized = [_linked(new, own, own.content) for new in recognized]
    return recognized


def _linked(new: Element, own: Element, own_spans: tuple[Span, ...]) -> Element:
    is_same_place = new.bbox and own.bbox and geometry.intersects(new.bbox, own.bbox)
    if not (is_same_place and isinstance(content := new.content, str | tuple)):
        return new
    matcher = SequenceMatcher(None, text_of(own_spans), text_of(content), autojunk=False)
    new_places = {a + n: b + n for a, b, size in matcher.get_matching_blocks() for n in range(size)}
    start = 0
    for span in own_spans:
        own_places = range(start, start := start + len(span.text))
        places = [new_places[place] for place in own_places if place in new_places]
        if not (span.href and places):
            continue
        if len(places) >= _MIN_MATCHED_SHARE * max(len(own_places), places[-1] + 1 - places[0]):
            content = _with_link(content, places[0], places[-1] + 1, span.href)
    return replace(new, content=content)


def _with_link(content: Inline, start: int, end: int, href: str) -> Inline:
    inside = spans.to_spans(spans.substring(content, start, end))
    linked = (replace(span, href=href) for span in inside)
    return spans.join([spans.substring(content, 0, start), *linked, spans.substring(content, end)])
