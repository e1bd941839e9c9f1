"""The blocks of an Office document, between its XML and its elements."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from docflow.model.elements import (
    Category,
    Cell,
    Element,
    Item,
    ReadWarning,
    Row,
    Table,
    table_elements,
)
from docflow.model.geometry import Box
from docflow.reading.ooxml.package import Part
from docflow.reading.pictures import picture_element
from docflow.text.classify import classify


@dataclass(slots=True)
class Paragraph:
    text: str
    category: Category | None = None
    """None where the file does not say, and the text decides."""
    level: int | None = None
    marker: str = ""


@dataclass(slots=True)
class GridCell:
    blocks: list["Block"]
    rowspan: int = 1
    colspan: int = 1


@dataclass(slots=True)
class Grid:
    rows: list[list[GridCell]] = field(default_factory=list)
    header_rows: int = 1

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]]) -> "Grid":
        return cls([[GridCell([Paragraph(text)]) for text in row] for row in rows])


@dataclass(frozen=True, slots=True)
class Image:
    part: Part


Block = Paragraph | Grid | Image | Element | ReadWarning

HIDDEN = ReadWarning("hidden-content", "Text or shapes that are marked as hidden are left out.")
STRUCK = ReadWarning(
    "struck-text", "Some text is struck through. It is kept, and reads as plain text."
)
EMBEDDED = ReadWarning("embedded-object", "An embedded file, sound or video is not decoded.")
ABSENT = ReadWarning(
    "content-missing", "A picture, chart or file is linked or missing, and left out."
)


def image(part: Part, relationship_id: str | None) -> Block:
    target = part.target(relationship_id)
    return Image(target) if target else ABSENT


def flattened(blocks: Iterable[Block]) -> Iterator[Block]:
    """In reading order, with each table replaced by what is in it."""
    for block in blocks:
        if isinstance(block, Grid):
            yield from flattened(b for row in block.rows for cell in row for b in cell.blocks)
        else:
            yield block


def classify_as(category: Category, blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, Paragraph):
            block.category, block.level = category, None


def items(blocks: Iterable[Block], bbox: Box | None = None) -> Iterator[Item]:
    """A table's pictures follow it. A notice is given once, however often it arose."""
    noticed = set()
    for block in blocks:
        for item in _items(block, bbox):
            if isinstance(item, ReadWarning):
                if item in noticed:
                    continue
                noticed.add(item)
            yield item


def notices_last(found: Iterable[Item]) -> list[Item]:
    """A page's elements, and then each of its notices once."""
    found = list(found)
    notices = dict.fromkeys(item for item in found if isinstance(item, ReadWarning))
    return [*(item for item in found if not isinstance(item, ReadWarning)), *notices]


def _items(block: Block, bbox: Box | None) -> Iterator[Item]:
    match block:
        case Paragraph():
            if (block.marker or block.text) and block.category:
                yield Element(block.category, block.text, block.level, bbox, block.marker)
            elif block.text:
                yield classify(block.text, bbox)
        case Image():
            yield picture_element(block.part.read(), bbox)
        case Grid():
            inside = list(flattened([block]))
            if any(isinstance(b, Paragraph) and (b.marker or b.text) for b in inside):
                yield from table_elements(_rows(block), block.header_rows, bbox)
            yield from items((b for b in inside if not isinstance(b, Paragraph)), bbox)
        case _:
            yield block


def _rows(grid: Grid) -> list[Row]:
    return [
        [Cell(tuple(_content(c.blocks)), c.rowspan, c.colspan) for c in row] for row in grid.rows
    ]


def _content(blocks: list[Block]) -> list[str | Table]:
    content: list[str | Table] = []
    for block in blocks:
        if isinstance(block, Grid):
            content.append(Table(_rows(block), block.header_rows))
        elif isinstance(block, Paragraph) and (text := block.marker + block.text):
            if content and isinstance(content[-1], str):
                content[-1] += "\n" + text
            else:
                content.append(text)
    return content


def comment_label(author: str | None) -> str:
    return f"[Comment by {author}]" if author else "[Comment]"
