"""What the chunker must know of one page or section, to be spared the whole document."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

from docflow.model.elements import Category, ElementRecord, Outline, push_heading
from docflow.model.manifest import Child, FrozenModel, Manifest, Revision


class Parent(FrozenModel):
    """A published child, whose chunks are its children."""

    of: Revision
    child: Child
    position: int
    """Among the manifest's children."""


class ChunkTask(FrozenModel):
    parent: Parent
    elements: tuple[int, int]
    """The first byte of its lines in `elements.jsonl`, and the byte after them."""
    outline: Outline
    """As earlier pages or sections left it."""


def plan_chunk_tasks(manifest: Manifest, file_of: Callable[[str], Path]) -> Iterator[ChunkTask]:
    """One for each published child. `file_of` gives the file that holds a key."""
    revision, published = Revision.from_model(manifest), manifest.published
    positions = {child.id: position for position, child in enumerate(manifest.children)}
    outline: Outline = ()
    end = 0
    with file_of(manifest.elements_key or "").open("rb") as file:
        lines = ((len(line), ElementRecord.from_json(line)) for line in file)
        for child_id, own in groupby(lines, lambda line: line[1].child_id):
            child, start, headings = manifest.children[positions[child_id]], end, []
            for size, element in own:
                end += size
                if element.category == Category.TITLE:
                    headings.append(element)
            parent = Parent(of=revision, child=child, position=positions[child_id])
            yield ChunkTask(parent=parent, elements=(start, end), outline=outline)
            if headings and child is not published[-1]:
                text = file_of(child.key).read_bytes().decode()
                for each in headings:
                    outline = push_heading(outline, each.level, each.text_in(text))
