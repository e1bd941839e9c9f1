"""Blocks: the paragraphs, tables, pictures and warnings that the Office readers find in XML.

A block is an item of the document model, or one of two things that become an item later: a
paragraph with no category yet, and a picture whose bytes are not yet read.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeGuard

from docflow.model.elements import (
    Category,
    Element,
    Inline,
    Item,
    ReadWarning,
    Table,
    table_elements,
    text_of,
)
from docflow.model.geometry import Box
from docflow.reading.ooxml.package import Part
from docflow.reading.pictures import picture_element
from docflow.text import spans
from docflow.text.classify import classify


@dataclass(frozen=True, slots=True)
class PictureRef:
    """A picture that is stored in a part of the package."""

    part: Part


Block = Inline | Element | PictureRef | ReadWarning
"""Bare text is a paragraph whose category the file does not give."""

HIDDEN = ReadWarning("hidden-content", "Text or shapes that are marked as hidden are left out.")
STRUCK = ReadWarning(
    "struck-text", "Some text is struck through. It is kept, and reads as plain text."
)
EMBEDDED = ReadWarning("embedded-object", "An embedded file, sound or video is not decoded.")
MISSING = ReadWarning(
    "content-missing", "A picture, chart or file is linked or missing, and left out."
)


def is_paragraph(block: Block) -> TypeGuard[Inline | Element]:
    """Whether the block is text, and not a table, a picture or a warning."""
    return isinstance(block.content if isinstance(block, Element) else block, str | tuple)


def block_text(block: Block) -> str:
    """Return the words of a paragraph or a table, with any list number."""
    if isinstance(block, str | tuple):
        return text_of(block)
    return block.text if isinstance(block, Element) else ""


def with_category(category: Category, blocks: Iterable[Block]) -> list[Block]:
    """Return the blocks with every paragraph in this category."""
    return [_categorize(block, category) if is_paragraph(block) else block for block in blocks]


def _categorize(paragraph: Inline | Element, category: Category) -> Element:
    if not isinstance(paragraph, Element):
        return Element(category, paragraph)
    return replace(paragraph, category=category, level=None)


def split_cell(blocks: Iterable[Block]) -> tuple[tuple[Inline | Table, ...], list[Block]]:
    """Return a cell's content, and the pictures and warnings that are to follow its table."""
    content: list[Inline | Table] = []
    following: list[Block] = []
    for block in blocks:
        match block:
            case Element(content=Table() as table):
                content.append(table)
            case Element(content=str() | tuple() as text):
                _add_line(content, spans.join([block.marker, text]))
            case str() | tuple():
                _add_line(content, block)
            case _:
                following.append(block)
    return tuple(content), following


def _add_line(content: list[Inline | Table], line: Inline) -> None:
    if line and content and not isinstance(content[-1], Table):
        content[-1] = spans.join([content[-1], "\n", line])
    elif line:
        content.append(line)


def to_items(blocks: Iterable[Block], bbox: Box | None = None) -> Iterator[Item]:
    """Yield the blocks as items. Empty ones are dropped, and each warning is given once."""
    warned = set()
    for block in blocks:
        for item in _block_items(block, bbox):
            if isinstance(item, ReadWarning):
                if item in warned:
                    continue
                warned.add(item)
            yield item


def _block_items(block: Block, bbox: Box | None) -> Iterator[Item]:
    match block:
        case PictureRef():
            yield picture_element(block.part.read(), bbox)
        case ReadWarning():
            yield block
        case str() | tuple():
            if block:
                yield classify(block, bbox)
        case Element(content=Table() as table):
            if block.text:
                yield from table_elements(table.rows, table.header_rows, bbox)
        case _ if block.text or block.picture:
            yield replace(block, bbox=bbox) if bbox else block


def warnings_last(items: Iterable[Item]) -> list[Item]:
    """Return a page's elements, followed by each of its warnings once."""
    items = list(items)
    warnings = dict.fromkeys(item for item in items if isinstance(item, ReadWarning))
    return [*(item for item in items if not isinstance(item, ReadWarning)), *warnings]


def comment_label(author: str | None) -> str:
    """Return the words that introduce a reviewer's comment."""
    return f"[Comment by {author}]" if author else "[Comment]"
