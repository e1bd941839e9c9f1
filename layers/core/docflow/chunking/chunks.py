"""A page's or section's chunks, read as a stream.

A heading starts a new chunk, so that a chunk's heading path is true of all its text.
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
from docflow.model.manifest import Child, FrozenModel

_DEEPEST_OUTLINE = 10


class Chunk(FrozenModel):
    child: Child
    text: str


class _Element(NamedTuple):
    piece: Segment
    category: str
    outline: Outline
    passage: int
    """Counts up at each heading, but for one that comes straight after its parent."""


def split_into_chunks(
    task: ChunkTask, text_file: Path, lines: Iterable[bytes], max_length: int = sys.maxsize
) -> Iterator[Chunk]:
    """`lines` are the parent's own, from `elements.jsonl`.

    No chunk passes `max_length` characters, whatever `chunk-size` is and however long a row.
    """
    indexes, options = count(), task.parent.of.options
    size, overlap = min(options.chunk_size, max_length), options.chunk_overlap
    with text_file.open(encoding="utf-8", newline="") as text:
        for _, passage in groupby(_elements(text, lines, task.outline), lambda e: e.passage):
            opening = list(islice(passage, _DEEPEST_OUTLINE))
            body = next((e.piece.offset for e in opening if e.category != Category.TITLE), 0)
            cut = _pieces(chain(opening, passage), size, overlap, body, max_length)  # noqa: B031
            for piece in splitters.merge_small(cut, size):
                child = _child(task.parent, next(indexes), piece, opening[-1].outline)
                yield Chunk(child=child, text=piece.text)


def _elements(text: TextIO, lines: Iterable[bytes], outline: Outline) -> Iterator[_Element]:
    read, passage, follows_heading = 0, 0, False
    for element in map(ElementRecord.from_json, lines):
        if length := element.char_length:
            text.read(element.char_offset - read)
            piece = Segment.verbatim(element.char_offset, text.read(length))
            read = piece.offset + length
            if is_heading := element.category == Category.TITLE:
                before, outline = outline, push_heading(outline, element.level, piece.text)
                passage += not (follows_heading and outline[:-1] == before)
            follows_heading = is_heading
            yield _Element(piece, element.category, outline, passage)


def _pieces(
    passage: Iterable[_Element], size: int, overlap: int, body: int, max_length: int
) -> Iterator[Segment]:
    for is_table, elements in groupby(passage, lambda e: e.category == Category.TABLE):
        whole = (element.piece for element in elements)
        if is_table:
            for table in whole:
                yield from splitters.split_table(table, size, max_length)
        else:
            yield from splitters.split_text(whole, size, overlap, body)


def _child(parent: Parent, index: int, piece: Segment, outline: Outline) -> Child:
    return Child(
        id=keys.chunk_id(parent.child.id, index),
        document_type="chunk",
        parent_id=parent.child.id,
        key=keys.chunk_key(parent.child.key, index),
        kind="text/plain",
        title=f"Chunk {index + 1}",
        published=True,
        page_number=parent.child.page_number,
        char_offset=(parent.child.char_offset or 0) + piece.offset,
        char_length=piece.length,
        heading_path=tuple(title for _, title in outline),
        chunk_index=index,
    )
