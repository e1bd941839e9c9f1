"""Group blocks into topics, and find the headings that a chunk is under.

A topic is some headings and the body under them, and no chunk crosses from one into the next.
Headings, margins and pictures that have no body of their own join the next topic, or else the last.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise, takewhile
from operator import itemgetter
from typing import NamedTuple

from docflow.chunking.blocks import Block, Role

_MAX_WAITING_BLOCKS = 1000
"""This many blocks in a row with no body are a topic, so that memory stays bounded."""


class _Tally(NamedTuple):
    """How much some blocks hold."""

    length: int = 0
    has_body: bool = False

    def add(self, block: Block) -> "_Tally":
        return _Tally(self.length + len(block.text), self.has_body or block.role is Role.BODY)

    def is_enough(self, min_length: int) -> bool:
        return self.has_body and self.length >= min_length


def split_into_topics(blocks: Iterable[Block], min_length: int) -> Iterator[Iterator[Block]]:
    """Yield each topic's blocks, lazily. One with fewer characters joins a neighbour."""
    for _, topic in groupby(_number_topics(blocks, min_length), itemgetter(0)):
        yield map(itemgetter(1), topic)


def _number_topics(blocks: Iterable[Block], min_length: int) -> Iterator[tuple[int, Block]]:
    number, current, following = 0, _Tally(), _Tally()
    waiting: list[Block] = []  # From a heading on, until they are enough for a topic.
    for block in blocks:
        if not waiting and block.role is not Role.HEADING:
            current = current.add(block)
            yield number, block
            continue
        waiting.append(block)
        following = following.add(block)
        is_complete = block.role is Role.BODY and following.is_enough(min_length)
        if is_complete or len(waiting) == _MAX_WAITING_BLOCKS:
            number += current.is_enough(min_length)
            yield from ((number, each) for each in waiting)
            waiting, current, following = [], following, _Tally()
    yield from ((number, each) for each in waiting)


def find_heading_path(blocks: Sequence[Block]) -> tuple[str, ...]:
    """Return the headings that all of a chunk's body is under, or without one all its headings."""
    outlines = [block.outline for block in blocks if block.role is Role.BODY]
    if not outlines:
        every = [block.outline for block in blocks if block.role is Role.HEADING]
        outlines = [a for a, b in pairwise(every) if b[: len(a)] != a] + [blocks[-1].outline]
    shared = takewhile(lambda level: len(set(level)) == 1, zip(*set(outlines), strict=False))
    return tuple(title for (_, title), *_ in shared)
