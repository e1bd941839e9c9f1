"""Prepare elements for display: split them at the edges of chunks, and group them for layout."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import nh3
from markupsafe import Markup

from docflow.model.elements import Category, ElementRecord
from docflow.model.geometry import Box
from docflow.model.outcome import Child
from docflow.rendering import stored_tables
from docflow.viewing.doubts import mark_doubtful_words
from docflow.viewing.pictures import InlineImage

_TAGS_PER_GROUP = 200
_CHARACTERS_PER_TAG = 200
_LIST_MARKER = re.compile(
    r"""(?:>[ ])*(?:
        [(\[]? (?:\d+(?:\.\d+)*|[^\W\d]|[ivxlc]+|[IVXLC]+) [.)\]] (?:\s|$)  # 3.  (b)  iv)  [12]
        | \d+(?:\.\d+)+ \s (?![a-z])                                        # 2.1, but no amount
        | [-*+•–\u25a0-\u27bf] \s                                           # a bullet or a box
    )""",
    re.VERBOSE,
)
_CELL_ATTRIBUTES = {"rowspan", "colspan"}
_TABLE_CLEANER = nh3.Cleaner(
    tags={"table", "tr", "th", "td", "br"},
    attributes={"*": set(), "th": _CELL_ATTRIBUTES, "td": _CELL_ATTRIBUTES},
)


@dataclass(frozen=True, slots=True)
class ChunkRange:
    """A chunk, with its start and end in the document's text."""

    number: int
    """Its position among all the document's chunks, from 1."""
    start: int
    end: int
    child: Child


@dataclass(frozen=True, slots=True)
class Fragment:
    """Some text, or the cells of a table's row, that the same chunks cover throughout."""

    content: str
    chunks: Sequence[ChunkRange]
    opens: Sequence[ChunkRange]
    closes: Sequence[ChunkRange]

    @property
    def numbers(self) -> str:
        """The numbers of its chunks, as the value of an HTML attribute."""
        return " ".join(str(chunk.number) for chunk in self.chunks)


@dataclass(frozen=True, slots=True)
class ViewBlock:
    """An element as it is shown: as fragments of text, as a table's rows, or as an image."""

    element: ElementRecord
    start: int = 0
    """Its offset in the document's text."""
    fragments: Sequence[Fragment] = ()
    rows: Sequence[Fragment] = ()
    image: Child | None = None
    picture: InlineImage | None = None
    has_bullet: bool = False

    @property
    def id(self) -> str:
        """Its id in the HTML page."""
        return self.image.id if self.image else f"element-{self.element.element_id}"

    @property
    def cost(self) -> int:
        """An estimate of the browser's work to lay it out, counted in tags."""
        cells = sum(row.content.count("</") for row in self.rows)
        return 1 + len(self.fragments) + cells + self.element.char_length // _CHARACTERS_PER_TAG


@dataclass(frozen=True, slots=True)
class BlockGroup:
    """Consecutive blocks that the browser lays out together, and only when they are near."""

    blocks: Sequence[ViewBlock]
    is_tall: bool
    is_folded: bool
    """Whether it stays unparsed text until the reader scrolls or jumps to it."""

    @property
    def ids(self) -> list[str]:
        """The ids of its blocks and of the chunks that cover them."""
        fragments = (each for block in self.blocks for each in (*block.fragments, *block.rows))
        chunk_ids = dict.fromkeys(chunk.child.id for each in fragments for chunk in each.chunks)
        return [*(block.id for block in self.blocks), *chunk_ids]


class BlockGrouper:
    """Groups a document's blocks, and folds the groups that come after `max_open_tags`.

    The browser's search finds text only in groups that are not folded.
    """

    def __init__(self, max_open_tags: int) -> None:
        self._tags_left = max_open_tags

    def group(self, blocks: Iterable[ViewBlock]) -> Iterator[BlockGroup]:
        """Yield the groups of one page or section."""
        group, cost = [], 0
        for block in blocks:
            group.append(block)
            cost += block.cost
            if cost >= _TAGS_PER_GROUP:
                yield self._close(group, cost)
                group, cost = [], 0
        if group:
            yield self._close(group, cost)

    def _close(self, blocks: list[ViewBlock], cost: int) -> BlockGroup:
        self._tags_left -= cost
        return BlockGroup(blocks, is_tall=cost >= _TAGS_PER_GROUP, is_folded=self._tags_left < 0)


class Fragmenter:
    """Splits a document's elements into fragments. It must be given the elements in order.

    Each chunk opens on the first fragment that it covers.
    """

    def __init__(self, chunks: Iterable[Child]) -> None:
        ordered = enumerate(sorted(chunks, key=get_range), 1)
        self._chunks = [ChunkRange(number, *get_range(child), child) for number, child in ordered]
        self._starts = [chunk.start for chunk in self._chunks]
        self._furthest_ends = list(accumulate((chunk.end for chunk in self._chunks), max))
        self._last_opened = 0

    def split_text(self, text: str, offset: int) -> list[Fragment]:
        """Split the text at `offset` in the document wherever a chunk starts or ends."""
        end = offset + len(text)
        edges = {edge for c in self._find_chunks(offset, end) for edge in (c.start, c.end)}
        cuts = sorted({offset, end} | {edge for edge in edges if offset < edge < end})
        return [self._build(text[a - offset : b - offset], a, b) for a, b in pairwise(cuts)]

    def split_table(self, table: str, offset: int) -> list[Fragment]:
        """Return a fragment for each row, or none if the markup is not what docflow writes."""
        rows, cells = list(stored_tables.find_rows(table)), _rebuild_rows(table)
        if len(rows) != len(cells):
            return []
        return [
            self._build(content, offset + row.start, offset + row.end)
            for content, row in zip(cells, rows, strict=True)
        ]

    def _build(self, content: str, start: int, end: int) -> Fragment:
        chunks = self._find_chunks(start, end)
        opens = [chunk for chunk in chunks if chunk.number > self._last_opened]
        if opens:
            self._last_opened = opens[-1].number
        return Fragment(content, chunks, opens, [chunk for chunk in chunks if chunk.end <= end])

    def _find_chunks(self, start: int, end: int) -> list[ChunkRange]:
        first, stop = bisect_right(self._furthest_ends, start), bisect_left(self._starts, end)
        return [chunk for chunk in self._chunks[first:stop] if chunk.end > start]


def needs_bullet(element: ElementRecord, text: str) -> bool:
    """Whether an element is a list item whose plain text starts with no marker of its own."""
    return element.category is Category.LIST_ITEM and not _LIST_MARKER.match(text)


def mark_doubts(fragments: list[Fragment], element: ElementRecord) -> list[Fragment]:
    """Return an element's fragments or rows with its doubtful words marked."""
    if not element.doubtful_words:
        return fragments
    marked = mark_doubtful_words([fragment.content for fragment in fragments], element)
    return [replace(each, content=html) for each, html in zip(fragments, marked, strict=True)]


def frame(box: Box) -> tuple[float, ...]:
    """Return the x, y, width and height of a line around a box, a point clear of the print."""
    x0, y0, x1, y1 = box
    return tuple(round(value, 2) for value in (x0 - 1, y0 - 1, x1 - x0 + 2, y1 - y0 + 2))


def get_range(child: Child) -> tuple[int, int]:
    """Return a child's start and end in the document's text."""
    start = child.char_offset or 0
    return start, start + (child.char_length or 0)


def _rebuild_rows(table: str) -> list[Markup]:
    """Return the cells of each row as HTML, with only the allowed tags and attributes."""
    if stored_tables.is_pipe_table(table):
        return [_rebuild_pipe_row(table, row) for row in stored_tables.find_rows(table)]
    clean = _TABLE_CLEANER.clean(table)
    rows = stored_tables.find_rows(clean)
    return [Markup(clean[row.start + len("<tr>") : row.end - len("</tr>")]) for row in rows]


def _rebuild_pipe_row(table: str, row: stored_tables.StoredRow) -> Markup:
    cell = Markup("<th>{}</th>" if row.is_header else "<td>{}</td>")
    texts = stored_tables.split_pipe_row(table[row.start : row.end])
    return Markup().join(map(cell.format, texts))
