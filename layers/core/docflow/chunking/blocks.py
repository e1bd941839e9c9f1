"""Turn elements into the blocks that chunks are packed from: paragraphs, and rows of tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from docflow.chunking.elements import StoredElement
from docflow.chunking.sizes import ChunkSize
from docflow.model.elements import Category, Outline
from docflow.rendering.stored_tables import StoredRow, find_rows

_FIGURE_LABEL = re.compile(r"\W*(fig|abb)", re.IGNORECASE)
_TABLE, _CAPTION = Category.TABLE, Category.FIGURE_CAPTION


class Role(Enum):
    """What a block is to a chunk."""

    BODY = auto()
    HEADING = auto()
    ASIDE = auto()
    """A margin or a picture."""


_ROLES = {
    Category.TITLE: Role.HEADING,
    Category.HEADER: Role.ASIDE,
    Category.IMAGE: Role.ASIDE,
}
_KEPT_WHOLE = (*_ROLES, Category.FIGURE_CAPTION, Category.CODE_SNIPPET)


class Block(NamedTuple):
    """A stretch of a page's or section's text."""

    offset: int
    text: str
    separator: str
    """What stands between it and the block before."""
    role: Role
    outline: Outline
    unbroken: Sequence[range] = ()
    """The ranges in which a chunk should not end, in order."""
    is_row: bool = False
    """Whether it is rows of a table, and so is never cut."""
    opening: str = ""
    """What a chunk that starts with it repeats first: a table's caption and header."""
    closing: str = ""
    """What a chunk that ends with it adds: a table's end tag, and a caption that stands below."""
    ends_element: bool = True

    @property
    def end(self) -> int:
        return self.offset + len(self.text)


def to_blocks(elements: Iterable[StoredElement], size: ChunkSize) -> Iterator[Block]:
    """Yield a block for each element, but several for a table with its caption."""
    header, caption = "", ""
    for group in _attach_captions(iter(elements)):
        table = next((each for each in group if each.category is _TABLE), None)
        if table is None:
            header = ""
            yield _prose_block(group[0], size)
            continue
        rows = _merge_spanned(find_rows(table.text))
        body = next((rows[at:] for at, row in enumerate(rows) if not row.is_header), [])
        previous_header, header = header, table.text[: body[0].start if body else 0]
        # A long table is stored as several, each with the header. Only the first has the caption.
        inherited = caption if len(group) == 1 and header and header == previous_header else ""
        caption = inherited if table is group[0] else group[0].text + table.separator
        yield from _row_blocks(group, table, body, inherited, size.max_length)


def _prose_block(element: StoredElement, size: ChunkSize) -> Block:
    offset, text, role = element.offset, element.text, _ROLES.get(element.category, Role.BODY)
    if element.category in _KEPT_WHOLE and size.fits(text):
        unbroken = [range(offset + 1, offset + len(text) + (role is Role.HEADING))]
    else:
        links = (r for r in element.links if size.fits(text[r.start - offset : r.stop - offset]))
        unbroken = [link[1:] for link in links]
    return Block(offset, text, element.separator, role, element.outline, unbroken)


def _attach_captions(elements: Iterator[StoredElement]) -> Iterator[list[StoredElement]]:
    """Yield each element by itself, or a table and its caption together."""
    ahead: list[StoredElement] = []
    while ahead := ahead + list(islice(elements, 4 - len(ahead))):
        count = 2 if _starts_with_captioned_table(ahead) else 1
        yield ahead[:count]
        del ahead[:count]


def _starts_with_captioned_table(ahead: Sequence[StoredElement]) -> bool:
    """Whether the first two elements are a table and its caption, in either order.

    A caption is the next table's, unless that table has another one below it to take.
    """
    match [None if each.is_description else each.category for each in ahead]:
        case [Category.FIGURE_CAPTION, Category.TABLE, Category.FIGURE_CAPTION, *_]:
            return not _is_of_figure(ahead[0]) or _is_of_figure(ahead[2])
        case [Category.FIGURE_CAPTION, Category.TABLE, *_]:
            return True
        case [Category.TABLE, Category.FIGURE_CAPTION, *rest]:
            heads_next = rest[:1] == [_TABLE] and rest[1:] != [_CAPTION]
            return not (heads_next or _is_of_figure(ahead[1]))
    return False


def _is_of_figure(caption: StoredElement) -> bool:
    return bool(_FIGURE_LABEL.match(caption.text))


def _row_blocks(
    group: Sequence[StoredElement],
    table: StoredElement,
    body: Sequence[StoredRow],
    inherited_caption: str,
    max_length: int,
) -> Iterator[Block]:
    """Yield a table's body as blocks. The first and last also hold what is around the body.

    A block that would make a chunk pass `max_length` is left to be cut like prose.
    """
    first, separator = group[0], group[0].separator
    text = first.text + "".join(each.separator + each.text for each in group[1:])
    shift = table.offset - first.offset
    rows = [(shift + row.start, shift + row.end) for row in body] or [(0, len(text))]
    opening, closing = inherited_caption + text[: rows[0][0]], text[rows[-1][1] :]
    # Or a huge header would be repeated for every row.
    rows = _merge_up_to(rows, (len(opening) + len(closing)) // 4)
    for number, (start, end) in enumerate(rows):
        is_last = number == len(rows) - 1
        start, end = start if number else 0, len(text) if is_last else end
        before, after = opening if number else inherited_caption, "" if is_last else closing
        separator = text[rows[number - 1][1] : start] if number else separator
        place = first.offset + start, text[start:end], separator, Role.BODY, table.outline
        if len(before) + end - start + len(after) > max_length:
            yield Block(*place)
        else:
            yield Block(*place, (), True, before, after, is_last)


def _merge_spanned(rows: Iterable[StoredRow]) -> list[StoredRow]:
    """Treat rows that a cell spans as one row."""
    merged: list[StoredRow] = []
    for row in rows:
        if merged and merged[-1].is_joined_to_next:
            merged[-1] = row._replace(start=merged[-1].start, is_header=merged[-1].is_header)
        else:
            merged.append(row)
    return merged


def _merge_up_to(rows: Iterable[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    """Join neighbouring ranges while they stay within the length."""
    merged: list[tuple[int, int]] = []
    for start, end in rows:
        if merged and end - merged[-1][0] <= length:
            merged[-1] = merged[-1][0], end
        else:
            merged.append((start, end))
    return merged
