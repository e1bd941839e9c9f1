"""Split one page or section into chunks, reading its text as a stream.

A heading starts a new chunk, so that a chunk's heading path is true of all its text. A topic here
is a run of nested headings and the text under them, and no chunk crosses from one into the next.
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain, count, groupby, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from docflow.chunking import splitters
from docflow.chunking.splitters import Segment
from docflow.chunking.tasks import ChunkTask, Parent
from docflow.model import keys
from docflow.model.elements import Category, ElementRecord, Outline, push_heading
from docflow.model.manifest import FrozenModel
from docflow.model.outcome import Child

_MAX_LEADING_HEADINGS = 10
"""This many of a topic's first elements are searched for its last heading and its body's start."""
_BEFORE_BODY = (Category.TITLE, Category.IMAGE)


class Chunk(FrozenModel):
    """A chunk's record and its text."""

    child: Child
    text: str


class _StoredElement(NamedTuple):
    """An element as it is read back, with the headings that it is under."""

    segment: Segment
    separator: str
    """What stands between it and the element before."""
    category: str
    outline: Outline
    topic: int
    """Its topic's number, which goes up at each heading that does not follow its parent."""


def split_into_chunks(
    task: ChunkTask, text_file: Path, lines: Iterable[bytes], max_length: int = sys.maxsize
) -> Iterator[Chunk]:
    """Yield the chunks of a page or section, given its text and its lines of `elements.jsonl`.

    No chunk passes `max_length` characters, whatever `chunk-size` is and however long a row.
    """
    indexes, options = count(), task.parent.of.options
    size, overlap = min(options.chunk_size, max_length), options.chunk_overlap
    with text_file.open(encoding="utf-8", newline="") as text:
        for _, topic in groupby(_read_elements(text, lines, task.outline), lambda e: e.topic):
            opening = list(islice(topic, _MAX_LEADING_HEADINGS))
            body = next((e.segment.offset for e in opening if e.category not in _BEFORE_BODY), 0)
            segments = _split(chain(opening, topic), size, overlap, body, max_length)  # noqa: B031
            for segment in splitters.merge_small(segments, size):
                child = _build_child(task.parent, next(indexes), segment, opening[-1].outline)
                yield Chunk(child=child, text=segment.text)


def _read_elements(
    text: TextIO, lines: Iterable[bytes], outline: Outline
) -> Iterator[_StoredElement]:
    position, topic, follows_heading = 0, 0, False
    for element in map(ElementRecord.model_validate_json, lines):
        if length := element.char_length:
            separator = text.read(element.char_offset - position)
            segment = Segment.from_slice(element.char_offset, text.read(length))
            position = segment.offset + length
            if is_heading := element.category == Category.TITLE:
                title = element.title or segment.text
                before, outline = outline, push_heading(outline, element.level, title)
                topic += not (follows_heading and outline[:-1] == before)
            if element.category != Category.IMAGE:  # Only Markdown gives a picture any text.
                follows_heading = is_heading
            yield _StoredElement(segment, separator, element.category, outline, topic)


def _split(
    elements: Iterable[_StoredElement], size: int, overlap: int, body_offset: int, max_length: int
) -> Iterator[Segment]:
    """Split one topic: each table between its rows, and the text around tables as prose."""
    for is_table, group in groupby(elements, lambda e: e.category == Category.TABLE):
        if is_table:
            for table in group:
                yield from splitters.split_table(table.segment, size, max_length)
        else:
            paragraphs = ((element.separator, element.segment) for element in group)
            yield from splitters.split_text(paragraphs, size, overlap, body_offset)


def _build_child(parent: Parent, index: int, segment: Segment, outline: Outline) -> Child:
    return Child(
        id=keys.chunk_id(parent.child.id, index),
        document_type="chunk",
        parent_id=parent.child.id,
        key=keys.chunk_key(parent.child.key, index),
        kind=parent.child.kind,
        title=f"Chunk {index + 1}",
        published=True,
        page_number=parent.child.page_number,
        char_offset=(parent.child.char_offset or 0) + segment.offset,
        char_length=segment.length,
        heading_path=tuple(title for _, title in outline),
        chunk_index=index,
    )
