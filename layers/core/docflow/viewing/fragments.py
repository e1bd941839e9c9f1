"""Cut an element's text wherever a chunk starts or ends."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from docflow.model.manifest import Child

Span = tuple[int, int]
"""A start and an end within the document's text."""


@dataclass(frozen=True, slots=True)
class Chunk:
    number: int
    """From 1, through the whole document."""
    start: int
    end: int
    child: Child


@dataclass(frozen=True, slots=True)
class Piece:
    """Some text, or a table's row, that the same chunks cover throughout."""

    content: str
    chunks: Sequence[Chunk]
    opens: Sequence[Chunk]
    closes: Sequence[Chunk]

    @property
    def numbers(self) -> str:
        return " ".join(str(chunk.number) for chunk in self.chunks)


class Cutter:
    """Takes the document's elements in order, and opens each chunk on the first piece it covers."""

    def __init__(self, chunks: Iterable[Child]) -> None:
        ordered = sorted(chunks, key=span_of)
        self._chunks = [Chunk(n, *span_of(child), child) for n, child in enumerate(ordered, 1)]
        self._starts = [chunk.start for chunk in self._chunks]
        self._reach = list(accumulate((chunk.end for chunk in self._chunks), max))
        self._opened = 0

    def cut(self, text: str, offset: int) -> list[Piece]:
        end = offset + len(text)
        edges = {edge for chunk in self._over(offset, end) for edge in (chunk.start, chunk.end)}
        cuts = sorted({offset, end} | {edge for edge in edges if offset < edge < end})
        return [self.piece(text[a - offset : b - offset], a, b) for a, b in pairwise(cuts)]

    def piece(self, content: str, start: int, end: int) -> Piece:
        chunks = self._over(start, end)
        opens = [chunk for chunk in chunks if chunk.number > self._opened]
        if opens:
            self._opened = opens[-1].number
        return Piece(content, chunks, opens, [chunk for chunk in chunks if chunk.end <= end])

    def _over(self, start: int, end: int) -> list[Chunk]:
        near = self._chunks[bisect_right(self._reach, start) : bisect_left(self._starts, end)]
        return [chunk for chunk in near if chunk.end > start]


def span_of(child: Child) -> Span:
    start = child.char_offset or 0
    return start, start + (child.char_length or 0)
