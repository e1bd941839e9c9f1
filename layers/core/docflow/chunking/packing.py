"""Pack one topic's blocks into chunks.

One rule decides every cut: of the places where a chunk could end and still fit, take those with
the least flaws, of these the strongest kind of boundary, and of these the furthest.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property, partial
from itertools import takewhile
from operator import attrgetter, ge
from typing import NamedTuple

from docflow.chunking.blocks import Block, Role
from docflow.chunking.sizes import ChunkSize
from docflow.chunking.window import Segment, Window

_SHORT_LENGTH = 200
"""A chunk is short below this many characters, or below a quarter of what would fit."""

_MAX_TOKENS_PER_CHARACTER = 4
_WORD = re.compile(r"\S+")


class _Boundary(IntEnum):
    """The kinds of place to cut at, strongest first."""

    ELEMENT = 0
    PARAGRAPH = 1
    LINE = 2
    """The end of a line or of a table's row."""
    SENTENCE = 3
    WORD = 4
    CHARACTER = 5
    """Within a word that is longer than a chunk."""


_ENDS = {
    _Boundary.PARAGRAPH: re.compile(r"\S(?=[^\S\n]*\n[^\S\n]*\n)"),
    _Boundary.LINE: re.compile(r"\S(?=[^\S\n]*\n)"),
    _Boundary.SENTENCE: re.compile(
        r"""\S(?=[^\S\n]*\n) | [。！？][」』）”’]*
        | [.!?…؟।] ["'”’»)\]*_]*+ (?=\s++[^a-zß-öø-ÿа-я])""",
        re.VERBOSE,
    ),
    _Boundary.WORD: re.compile(r"\S(?=\s)|[。！？、，；][」』）”’]*"),
}


class _Flaws(NamedTuple):
    """What is wrong with a cut, worst first, so that a lesser value is a better cut."""

    lacks_body: bool = False
    """The chunk or the rest of the topic has only headings, margins and pictures."""
    breaks: bool = False
    """It falls in a link, in code or in a heading, or directly after a heading."""
    is_short: bool = False
    """The chunk or the rest of the topic is short."""


class _Cut(NamedTuple):
    """A chunk's range, and the kind of place where it ends."""

    start: int
    end: int
    boundary: _Boundary = _Boundary.ELEMENT


def pack(topic: Iterable[Block], size: ChunkSize) -> Iterator[Segment]:
    """Yield the chunks of a topic, holding only a few chunks' worth of its blocks."""
    window = Window(iter(topic))
    start, overlap_start = window.next_start(0), None
    while start is not None:
        search = _CutSearch(window, size, start)
        cut = search.find_best(overlap_start or start)
        yield window.segment(cut.start, cut.end)
        window.drop_before(start)
        if start := window.next_start(cut.end):
            overlap_start = search.find_overlap(cut)


class _CutSearch:
    """The search for the end of the chunk whose new text begins at `start`."""

    def __init__(self, window: Window, size: ChunkSize, start: int) -> None:
        self._window, self._size, self._start = window, size, start
        reach = size.size
        while size.tokenizer and self._is_room_after(start + reach):
            reach *= 2
        self._limit, self._horizon = start + reach, start + 2 * reach
        self._short = min(_SHORT_LENGTH, reach // 4)
        self._topic_end = window.topic_end(self._horizon)
        self._blocks = window.between(start, self._limit)

    def find_best(self, overlap_start: int) -> _Cut:
        """Return the chunk. It starts with the overlap, unless it has fewer flaws without."""
        end = self._topic_end
        if end and end <= self._limit and self._fits(overlap_start, end):
            return _Cut(overlap_start, end)
        if end := self._end_of_oversized_row():
            return _Cut(self._start, end)
        best: tuple[_Flaws, _Cut] | None = None
        for cut in self._find_cuts(overlap_start):
            flaws = self._find_flaws(cut.end)
            if (not best or flaws < best[0]) and self._fits(cut.start, cut.end):
                best = flaws, cut
                if not any(flaws):
                    break
        if best:
            return best[1]
        # The first letter is too long with its accents, or a word has fewer tokens than its start.
        anywhere = range(self._start + 1, min(self._limit, self._blocks[0].end) + 1)
        return _Cut(self._start, max(self._keep_fitting(self._start, anywhere) or anywhere[:1]))

    def find_overlap(self, cut: _Cut) -> int | None:
        """Return where the next chunk starts if it repeats whole units of the cut's own kind."""
        blocks = self._window.between(self._start, cut.end)
        if not self._size.overlap or blocks[-1].is_row:
            return None
        earliest = max((block.end for block in blocks if block.is_row), default=self._start)
        ends = [at for at in self._find_ends(cut.boundary) if earliest <= at < cut.end]

        def fits(end: int) -> bool:
            start = self._window.next_start(end) or end
            return self._size.fits_overlap(self._window.text(start, cut.end))

        fitting = ends[bisect_left(ends, True, key=fits) :]
        return next((self._window.next_start(at) for at in fitting if not self._breaks(at)), None)

    def _find_cuts(self, overlap_start: int) -> Iterator[_Cut]:
        """Yield the cuts that fit, from the most to the least preferred if none had a flaw."""
        for start in dict.fromkeys([overlap_start, self._start]):
            for boundary in _Boundary:
                ends = self._keep_fitting(start, list(self._find_ends(boundary)))
                yield from (_Cut(start, end, boundary) for end in reversed(ends))

    def _is_room_after(self, end: int) -> bool:
        return not self._window.topic_end(end) and self._fits(self._start, end)

    def _fits(self, start: int, end: int) -> bool:
        return self._size.fits(self._window.text(start, end))

    def _keep_fitting(self, start: int, ends: Sequence[int]) -> Sequence[int]:
        return ends[: bisect_left(ends, True, key=lambda end: not self._fits(start, end))]

    def _end_of_oversized_row(self) -> int | None:
        """If the chunk must be a row that is too long, return its end.

        It then takes in the text around the row that could not be a chunk by itself.
        """
        row = next((block for block in self._blocks if block.is_row), None)
        is_first = row and (row.offset <= self._body_start or self._is_short_until(row.offset))
        if not (row and is_first) or self._fits(row.offset, row.end):
            return None
        end = self._window.topic_end(row.end + self._limit - self._start) or row.end
        if end - row.end >= self._short and _find_body(self._window.between(row.end, end)):
            end = row.end
        ends, limit = (end, row.end), self._size.max_length
        return next((at for at in ends if len(self._window.text(self._start, at)) <= limit), None)

    def _find_ends(self, boundary: _Boundary) -> Iterator[int]:
        """Yield the places of this kind where the chunk could end, in order."""
        for block in self._blocks:
            if boundary is not _Boundary.ELEMENT and not block.is_row:
                last = min(self._limit, block.end - 1)
                yield from takewhile(partial(ge, last), self._find_inner_ends(boundary, block))
            if block.end <= self._limit and (block.ends_element or boundary >= _Boundary.LINE):
                yield block.end

    def _find_inner_ends(self, boundary: _Boundary, block: Block) -> Iterator[int]:
        text, offset = block.text, block.offset
        near = max(self._start - offset, 0), self._horizon - offset
        if boundary is not _Boundary.CHARACTER:
            yield from (offset + found.end() for found in _ENDS[boundary].finditer(text, *near))
            return
        for word in _WORD.finditer(text, *near):
            may_not_fit = len(word[0]) * _MAX_TOKENS_PER_CHARACTER > self._size.size
            if may_not_fit and not self._size.fits(word[0]):
                inside = range(word.start() + 1, word.end())
                yield from (offset + at for at in inside if not _joins(text[at - 1], text[at]))

    def _find_flaws(self, end: int) -> _Flaws:
        if end == self._topic_end:
            return _Flaws()
        lacks_body, is_short = end <= self._body_start, self._is_short_until(end)
        if self._topic_end:
            lacks_body |= end >= self._body_end
            is_short |= self._topic_end - (self._window.next_start(end) or end) < self._short
        return _Flaws(lacks_body, self._breaks(end), is_short)

    def _is_short_until(self, end: int) -> bool:
        return len(self._blocks[0].opening) + end - self._start < self._short

    @cached_property
    def _body_start(self) -> int:
        body = _find_body(self._blocks)
        return max(body.offset, self._start) if body else self._horizon

    @cached_property
    def _body_end(self) -> int:
        """Where the topic's body ends, if what follows leaves room for some of it in a chunk."""
        assert self._topic_end
        body = _find_body(reversed(self._window.between(self._start, self._topic_end)))
        if body and self._fits(max(body.end - self._short // 2, body.offset), self._topic_end):
            return body.end
        return self._topic_end

    def _breaks(self, end: int) -> bool:
        unbroken = self._window.between(end - 1, end)[0].unbroken
        index = bisect_right(unbroken, end, key=attrgetter("start"))
        return index > 0 and end in unbroken[index - 1]


def _find_body(blocks: Iterable[Block]) -> Block | None:
    return next((block for block in blocks if block.role is Role.BODY), None)


def _joins(before: str, after: str) -> bool:
    """Whether two characters are shown as one, as a letter and its accent are."""
    return unicodedata.category(after)[0] == "M" or "\u200d" in (before, after)
