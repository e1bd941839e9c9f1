"""Read a page's or section's elements back from its stored text, as a stream."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TextIO

from docflow.model.elements import Category, ElementRecord, Link, Outline, push_heading

_MARGIN_CATEGORIES = (Category.HEADER, Category.FOOTER, Category.PAGE_NUMBER)
"""docflow 0.1 stored no `is_margin`."""
_LINK_DESTINATION = re.compile(r"\]\((?:\\.|[^\s)\\])*+\)")


class StoredElement(NamedTuple):
    """An element's text, with no white space at its ends, and its place."""

    offset: int
    text: str
    separator: str
    """What stands between it and the element before."""
    category: Category
    """Its own category, but `HEADER` for any margin."""
    outline: Outline
    """The headings that it is under. A heading is under itself."""
    links: tuple[range, ...]
    """Where its links are in the page or section, with their markup."""
    is_description: bool = False
    """Whether it is a model's description of a picture."""


def is_heading(record: ElementRecord) -> bool:
    """Whether the element belongs in the heading path of the text after it."""
    return record.category == Category.TITLE and record.char_length > 0 and not record.is_margin


def read_elements(
    file: TextIO, lines: Iterable[bytes], outline: Outline
) -> Iterator[StoredElement]:
    """Yield the elements that have text, given their lines of `elements.jsonl`."""
    position, separator = 0, ""
    for record in map(ElementRecord.model_validate_json, lines):
        if not record.char_length:
            continue
        separator += file.read(record.char_offset - position)
        whole = file.read(record.char_length)
        position = record.char_offset + record.char_length
        if is_heading(record):
            outline = push_heading(outline, record.level, record.title or whole)
        before, text, after = whole.partition(whole.strip() or "\0")
        separator += before
        if text:
            is_margin = record.is_margin or record.category in _MARGIN_CATEGORIES
            category = Category.HEADER if is_margin else record.category
            links = tuple(_with_markup(link, whole, record.char_offset) for link in record.links)
            offset = record.char_offset + len(before)
            is_description = record.origin == "model"
            yield StoredElement(offset, text, separator, category, outline, links, is_description)
            separator = after


def _with_markup(link: Link, text: str, offset: int) -> range:
    """Return the range of a link's words, and in Markdown of its brackets and address too."""
    end = link.char_offset + link.char_length
    if destination := _LINK_DESTINATION.match(text, end - offset):
        return range(link.char_offset - 1, offset + destination.end())
    return range(link.char_offset, end)
