"""Blocks: the paragraphs, tables, pictures and warnings that the Office readers find in XML.

A block is an item of the document model, or something that becomes items later: a paragraph with
no category yet, or a picture or an embedded object whose bytes are not yet read.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeGuard

from docflow.model.elements import (
    Category,
    Cell,
    Element,
    Inline,
    Item,
    ReadWarning,
    Row,
    Style,
    Table,
    table_elements,
    text_of,
)
from docflow.model.geometry import Box
from docflow.reading.embedded import is_decoded, read_object
from docflow.reading.office_pictures import read_picture
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.runs import EMPHASIS, shared_style, without_style
from docflow.reading.pending_pictures import Cover, with_covers
from docflow.text import spans
from docflow.text.classify import classify


@dataclass(frozen=True, slots=True)
class PictureRef:
    """A picture that is stored in a part of the package."""

    part: Part
    shown: Box | None = None
    """The part that cropping leaves, in shares of the width and the height."""
    with_text: bool = True
    """Whether the text in a metafile is to be read."""
    category: Category | None = None
    """The category of that text, if its place decides it."""
    alt_text: str = ""
    is_margin: bool = False
    covers: tuple[Cover, ...] = ()
    box: Box | None = None
    """If it has covers, its whole box in its drawing."""


@dataclass(frozen=True, slots=True)
class ObjectRef:
    """An embedded file, and the picture that the document shows for it."""

    part: Part
    preview: PictureRef | None = None
    is_margin: bool = False


Block = Inline | Element | PictureRef | ObjectRef | ReadWarning
"""Bare text is a paragraph whose category the file does not give."""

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


def paragraph_text(paragraph: Inline | Element) -> Inline:
    """Return a paragraph's styled text, with any list number."""
    if not isinstance(paragraph, Element):
        return paragraph
    content = paragraph.content
    return spans.join([paragraph.marker, content]) if isinstance(content, str | tuple) else ""


def with_category(category: Category, blocks: Iterable[Block]) -> list[Block]:
    """Return the blocks with every paragraph in this category."""
    return [_categorize(block, category) for block in blocks]


def _categorize(block: Block, category: Category) -> Block:
    match block:
        case str() | tuple():
            return Element(category, block)
        case Element(content=str() | tuple()):
            return replace(block, category=category, level=None)
        case PictureRef():
            return replace(block, category=category)
    return block


def as_margin(category: Category, blocks: Iterable[Block]) -> list[Block]:
    """Return the blocks as a header or a footer: all are margins, even tables and pictures."""
    return [
        replace(block, is_margin=True)
        if isinstance(block, Element | PictureRef | ObjectRef)
        else block
        for block in with_category(category, blocks)
    ]


def content_key(blocks: Iterable[Block]) -> Hashable:
    """Return a value that is equal for blocks with the same words and pictures."""
    return tuple(filter(None, map(_content_key, blocks)))


def _content_key(block: Block) -> Hashable:
    if isinstance(block, PictureRef):
        return block.part, block.shown
    return block if isinstance(block, ObjectRef | ReadWarning) else block_text(block)


def heading_text(text: Inline) -> Inline:
    """Return a heading's text without bold, and without the emphasis that covers all of it."""
    return spans.strip(without_style(text, Style.BOLD | shared_style([text]) & EMPHASIS))


def without_shared(style: Style, blocks: list[Block]) -> list[Block]:
    """Return the blocks without those of these styles that cover all their paragraphs."""
    shared = style & shared_style(_content(block) for block in blocks)
    return without(shared, blocks) if shared else blocks


def without(style: Style, blocks: Iterable[Block]) -> list[Block]:
    """Return the blocks with none of these styles in their paragraphs and tables."""
    return [_without(style, block) for block in blocks]


def _content(block: Block) -> Inline:
    content = block.content if isinstance(block, Element) else block
    return content if isinstance(content, str | tuple) else ""


def _without(style: Style, block: Block) -> Block:
    match block:
        case tuple():
            return without_style(block, style)
        case Element(content=tuple() as text):
            return replace(block, content=without_style(text, style))
        case Element(content=Table() as table):
            rows = [_row_without(style, row) for row in table.rows]
            return replace(block, content=replace(table, rows=rows))
    return block


def _row_without(style: Style, row: Row) -> Row:
    def restyled(cell: Cell) -> Cell:
        parts = (p if isinstance(p, Table) else without_style(p, style) for p in cell.content)
        return Cell(tuple(parts), cell.rowspan, cell.colspan)

    return [restyled(cell) if isinstance(cell, Cell) else cell for cell in row]


def has_content(blocks: Iterable[Block]) -> bool:
    """Whether any block is text, a picture or an object, so that leaving them out is a loss."""
    return any(isinstance(block, PictureRef | ObjectRef) or block_text(block) for block in blocks)


def split_cell(blocks: Iterable[Block]) -> tuple[tuple[Inline | Table, ...], list[Block]]:
    """Return a cell's content, and the pictures and warnings that are to follow its table."""
    content: list[Inline | Table] = []
    following: list[Block] = []
    for block in blocks:
        match block:
            case Element(content=Table() as table):
                content.append(table)
            case str() | tuple() | Element(content=str() | tuple()):
                _add_line(content, paragraph_text(block))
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
        is_margin = isinstance(block, Element | PictureRef | ObjectRef) and block.is_margin
        for item in _block_items(block, bbox):
            if isinstance(item, ReadWarning):
                if item in warned:
                    continue
                warned.add(item)
            elif is_margin and isinstance(item, Element):
                item = replace(item, is_margin=True)
            yield item


def _block_items(block: Block, bbox: Box | None) -> Iterator[Item]:
    match block:
        case PictureRef():
            yield from _picture_items(block, bbox)
        case ObjectRef():
            content = read_object(block.part.read(), block.part.package.source)
            if preview := block.preview:
                with_text = preview.with_text and not is_decoded(content)
                yield from _picture_items(replace(preview, with_text=with_text), bbox)
            yield from (replace(i, bbox=bbox) if isinstance(i, Element) else i for i in content)
        case ReadWarning():
            yield block
        case str() | tuple():
            if block:
                yield classify(block, bbox)
        case Element(content=Table() as table):
            if block.text:
                table = _with_bold_as_header(table)
                yield from table_elements(table.rows, table.header_rows, bbox)
        case _ if block.text or block.picture:
            yield replace(block, bbox=bbox) if bbox else block


def _with_bold_as_header(table: Table) -> Table:
    """Make the first row a header if only it is bold, and drop bold that covers a header row."""
    is_bold = [_is_bold(row) for row in table.rows[: max(table.header_rows, 2)]]
    count = table.header_rows or int(is_bold == [True, False])
    header = [
        _row_without(Style.BOLD, row) if bold else row
        for row, bold in zip(table.rows[:count], is_bold, strict=False)
    ]
    return Table([*header, *table.rows[count:]], count)


def _is_bold(row: Row) -> bool:
    parts = (part for cell in row for part in (cell.content if isinstance(cell, Cell) else [cell]))
    return Style.BOLD in shared_style(part for part in parts if not isinstance(part, Table))


def _picture_items(picture: PictureRef, bbox: Box | None) -> Iterator[Item]:
    data, source = picture.part.read(), picture.part.package.source
    for item in read_picture(data, source, picture.shown, bbox, picture.with_text):
        if picture.category and isinstance(item, Element) and isinstance(item.content, str | tuple):
            item = replace(item, category=picture.category)
        elif picture.alt_text and isinstance(item, Element) and item.picture:
            item = replace(item, content=replace(item.picture, alt_text=picture.alt_text))
        if picture.covers and isinstance(item, Element):
            item = with_covers(item, picture.covers, bbox and picture.box)
        yield item


def warnings_last(items: Iterable[Item]) -> list[Item]:
    """Return a page's elements, followed by each of its warnings once."""
    items = list(items)
    warnings = dict.fromkeys(item for item in items if isinstance(item, ReadWarning))
    return [*(item for item in items if not isinstance(item, ReadWarning)), *warnings]


def comment_label(author: str | None) -> str:
    """Return the words that introduce a reviewer's comment."""
    return f"[Comment by {author}]" if author else "[Comment]"
