"""Prose is cut by a recursive splitter, and a table between its rows."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from semantic_text_splitter import TextSplitter

from docflow.model.text import SEPARATOR

_CHUNKS_IN_A_WINDOW = 16
"""The splitter's time is quadratic in a text with no sentences, so it sees a window at a time."""
_TABLE = "<table>{}</table>"
# Cell text is escaped, so every bracket in a table is markup.
_ROW_MARKUP = re.compile(r'<(/?)table>|(</tr>)|<t[dh] rowspan="(\d+)"')


class Segment(NamedTuple):
    offset: int
    length: int
    """Of the text that it stands for, which for part of a table is the rows that it holds."""
    text: str

    @classmethod
    def verbatim(cls, offset: int, text: str) -> "Segment":
        return cls(offset, len(text), text)


def split_text(
    paragraphs: Iterable[Segment], size: int, overlap: int, body: int
) -> Iterator[Segment]:
    """What lies before the offset `body` is headings, which stay with the first sentence."""
    splitter = TextSplitter(size, min(overlap, size // 2))

    def cut(start: int, text: str) -> list[Segment]:
        headings = text[: max(body - start, 0)]
        found = splitter.chunk_indices(headings.replace("\n", " ") + text[len(headings) :])
        return [Segment.verbatim(start + at, text[at : at + len(own)]) for at, own in found]

    window, start, end, held = size * _CHUNKS_IN_A_WINDOW, 0, 0, list[str]()
    for number, paragraph in enumerate(paragraphs):
        start = start if number else paragraph.offset
        held += [SEPARATOR] if number else []
        for at in range(0, paragraph.length, window):
            held.append(paragraph.text[at : at + window])
            end = paragraph.offset + at + len(held[-1])
            if end - start >= window:
                whole = cut(start, text := "".join(held))
                may_go_on = whole and end - whole[-1].offset < 2 * size
                rest = whole.pop().offset if may_go_on else end
                yield from whole
                start, held = rest, [text[rest - start :]]
    yield from cut(start, "".join(held))


def split_table(table: Segment, size: int, max_length: int) -> Iterator[Segment]:
    """Cut a table between its rows. What is then still past `max_length` is cut like prose."""
    for piece in _between_rows(table, size):
        if len(piece.text) <= max_length:
            yield piece
        else:
            start = piece.offset - table.offset
            rows = table.text[start : start + piece.length]
            yield from split_text([Segment.verbatim(piece.offset, rows)], max_length, 0, 0)


def _between_rows(table: Segment, size: int) -> Iterator[Segment]:
    """Each piece is a table with the header. A row that is too long stands alone."""
    html = table.text
    rows = list(_rows(html)) if table.length > size else []
    body = next((at for at, row in enumerate(rows) if not html.startswith("<tr><th", row[0])), None)
    if body is None:
        yield table
        return
    covered = rows[0][0]
    start = end = rows[body][0]
    header = html[covered:start]
    frame = len(_TABLE.format(header))
    room = max(size - frame, frame // 4)  # Or a huge header would be repeated for every row.
    for _, row_end in [*rows[body:], (0, None)]:
        if row_end is None or (end > start and row_end - start > room):
            text = _TABLE.format(header + html[start:end])
            yield Segment(table.offset + covered, end - covered, text)
            covered = start = end
        end = row_end or end


def _rows(html: str) -> Iterator[tuple[int, int]]:
    """Where each row starts and ends. Rows that a cell spans count as one."""
    depth, start, rows_to_go = 0, len("<table>"), 1
    for found in _ROW_MARKUP.finditer(html):
        closes, row_end, span = found.groups()
        if closes is not None:
            depth += -1 if closes else 1
        elif depth == 1 and span:
            rows_to_go = max(rows_to_go, int(span))
        elif depth == 1 and row_end:
            rows_to_go -= 1
            if not rows_to_go or found.end() == len(html) - len("</table>"):
                yield start, found.end()
                start, rows_to_go = found.end(), 1


def merge_small(pieces: Iterable[Segment], size: int) -> Iterator[Segment]:
    """Neighbours that fit together are one, so a small table stays with its caption."""
    held = None
    for piece in pieces:
        if held and _follows(held, piece) and held.length + len(SEPARATOR) + piece.length <= size:
            piece = Segment.verbatim(held.offset, held.text + SEPARATOR + piece.text)
        elif held:
            yield held
        held = piece
    if held:
        yield held


def _follows(first: Segment, second: Segment) -> bool:
    """Never true of part of a table, whose rows have the table's own tags around them."""
    return first.offset + first.length + len(SEPARATOR) == second.offset
