"""A sliding window over a stream of blocks, which gives the text of any chunk within it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from docflow.chunking.blocks import Block

_NOT_SPACE = re.compile(r"\S")


class Segment(NamedTuple):
    """A chunk's text, and the range of a page or section that it stands for.

    A piece of a table is longer than its range, since it repeats the caption and the header.
    """

    offset: int
    length: int
    text: str
    blocks: Sequence[Block]


class Window:
    """The blocks of a topic that are near the chunk in hand."""

    def __init__(self, source: Iterator[Block]) -> None:
        self._source = source
        self._blocks: list[Block] = []
        self._ends: list[int] = []

    def between(self, start: int, end: int) -> list[Block]:
        """Return the blocks that have text in the range."""
        self._read_past(end)
        stop = bisect_left(self._blocks, end, key=attrgetter("offset"))
        return self._blocks[bisect_right(self._ends, start) : stop]

    def topic_end(self, limit: int) -> int | None:
        """Return where the topic ends, or None if that is past the limit."""
        self._read_past(limit)
        return self._ends[-1] if self._ends[-1] <= limit else None

    def next_start(self, end: int) -> int | None:
        """Return where the text goes on after a cut, or None at the topic's end."""
        self._read_past(end)
        for block in self._blocks[(at := bisect_right(self._ends, end)) : at + 2]:
            if found := _NOT_SPACE.search(block.text, max(end - block.offset, 0)):
                return block.offset + found.start()
        return None

    def text(self, start: int, end: int) -> str:
        """Return the text of a chunk with this range."""
        if not (blocks := self.between(start, end)):
            return ""
        first, *rest = blocks
        parts = [first.opening, first.text[max(start - first.offset, 0) : end - first.offset]]
        parts += [block.separator + block.text[: end - block.offset] for block in rest]
        return "".join(parts) + blocks[-1].closing

    def segment(self, start: int, end: int) -> Segment:
        """Return the chunk with this range. The range of a table's piece has no outer tag."""
        blocks, text = self.between(start, end), self.text(start, end)
        first, last = blocks[0], blocks[-1]
        if first.is_row and last.closing:
            start = first.end - len(first.text.removeprefix("<table>").lstrip())
        if last.is_row and first.opening:
            end = last.offset + len(last.text.removesuffix("</table>").rstrip())
        return Segment(start, end - start, text, blocks)

    def drop_before(self, position: int) -> None:
        """Forget the blocks that end by this position."""
        count = bisect_right(self._ends, position)
        del self._blocks[:count], self._ends[:count]

    def _read_past(self, position: int) -> None:
        while (not self._ends or self._ends[-1] <= position) and (new := next(self._source, None)):
            self._blocks.append(new)
            self._ends.append(new.end)
