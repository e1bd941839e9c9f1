"""Split prose with a recursive splitter, and a table between its rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from semantic_text_splitter import TextSplitter

from docflow.model.text import SEPARATOR
from docflow.rendering.stored_tables import StoredRow, find_rows

_CHUNKS_PER_WINDOW = 16
"""The splitter's time is quadratic in a text with no sentences, so it sees a window at a time."""


class Segment(NamedTuple):
    """Some text, and the range of a page or section that it stands for.

    The text of part of a table is longer than its range, which covers only the rows that it holds.
    """

    offset: int
    length: int
    text: str

    @classmethod
    def from_slice(cls, offset: int, text: str) -> "Segment":
        """Return the segment for text that is stored, exactly as it is, at the offset."""
        return cls(offset, len(text), text)


def split_text(
    paragraphs: Iterable[tuple[str, Segment]], size: int, overlap: int, body_offset: int
) -> Iterator[Segment]:
    """Split paragraphs, each after its separator, into segments of at most `size` characters.

    The text before `body_offset` is headings, which stay with the first sentence.
    """
    splitter = TextSplitter(size, min(overlap, size // 2))

    def split(start: int, text: str) -> list[Segment]:
        headings = text[: max(body_offset - start, 0)]
        found = splitter.chunk_indices(headings.replace("\n", " ") + text[len(headings) :])
        return [Segment.from_slice(start + at, text[at : at + len(own)]) for at, own in found]

    window, start, end, buffer = size * _CHUNKS_PER_WINDOW, 0, 0, list[str]()
    for number, (separator, paragraph) in enumerate(paragraphs):
        start = start if number else paragraph.offset
        buffer += [separator] if number else []
        for at in range(0, paragraph.length, window):
            buffer.append(paragraph.text[at : at + window])
            end = paragraph.offset + at + len(buffer[-1])
            if end - start >= window:
                segments = split(start, text := "".join(buffer))
                last_may_continue = segments and end - segments[-1].offset < 2 * size
                rest = segments.pop().offset if last_may_continue else end
                yield from segments
                start, buffer = rest, [text[rest - start :]]
    yield from split(start, "".join(buffer))


def split_table(table: Segment, size: int, max_length: int) -> Iterator[Segment]:
    """Split a table between its rows. A part that still passes `max_length` is split like prose."""
    for part in _split_between_rows(table, size):
        if len(part.text) <= max_length:
            yield part
        else:
            start = part.offset - table.offset
            rows = table.text[start : start + part.length]
            yield from split_text([("", Segment.from_slice(part.offset, rows))], max_length, 0, 0)


def _split_between_rows(table: Segment, size: int) -> Iterator[Segment]:
    """Yield parts that are each a whole table with the header. An oversized row stands alone."""
    rows = _merge_spanned(list(find_rows(table.text))) if table.length > size else []
    body = next((rows[at:] for at, row in enumerate(rows) if not row.is_header), None)
    if body is None:
        yield table
        return
    before, after = table.text[: body[0].start], table.text[body[-1].end :]
    frame = len(before) + len(after)
    room = max(size - frame, frame // 4)  # Or a huge header would be repeated for every row.
    start = body[0].start
    for row, following in zip(body, [*body[1:], None], strict=True):
        if following is None or following.end - start > room:
            covered = rows[0].start if start == body[0].start else start
            text = before + table.text[start : row.end] + after
            yield Segment(table.offset + covered, row.end - covered, text)
            start = following.start if following else row.end


def _merge_spanned(rows: Sequence[StoredRow]) -> list[StoredRow]:
    """Treat rows that a cell spans as one row."""
    merged: list[StoredRow] = []
    for row in rows:
        if merged and merged[-1].is_joined_to_next:
            merged[-1] = row._replace(start=merged[-1].start, is_header=merged[-1].is_header)
        else:
            merged.append(row)
    return merged


def merge_small(segments: Iterable[Segment], size: int) -> Iterator[Segment]:
    """Merge neighbours that fit together, so that a small table stays with its caption."""
    last = None
    for segment in segments:
        if last and _can_merge(last, segment, size):
            segment = Segment.from_slice(last.offset, last.text + SEPARATOR + segment.text)
        elif last:
            yield last
        last = segment
    if last:
        yield last


def _can_merge(first: Segment, second: Segment, size: int) -> bool:
    """Whether two adjacent slices fit in one chunk. A part with a repeated header is no slice."""
    are_slices = len(first.text) == first.length and len(second.text) == second.length
    are_adjacent = first.offset + first.length + len(SEPARATOR) == second.offset
    return are_slices and are_adjacent and first.length + len(SEPARATOR) + second.length <= size
