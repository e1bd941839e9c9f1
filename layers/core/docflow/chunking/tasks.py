"""Plan one chunking task for each page or section, so that no task reads the whole document."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

from docflow.chunking.elements import is_heading
from docflow.model.elements import ElementRecord, Outline, push_heading
from docflow.model.manifest import FrozenModel, Manifest, Revision
from docflow.model.outcome import Child


class Parent(FrozenModel):
    """A published page or section, which is the parent of its chunks."""

    of: Revision
    """The revision that it belongs to."""
    child: Child
    position: int
    """Its index among the manifest's children."""


class ChunkTask(FrozenModel):
    """What the chunker must know to split one page or section."""

    parent: Parent
    elements: tuple[int, int]
    """The byte range of the parent's lines in `elements.jsonl`, with the end excluded."""
    outline: Outline
    """The headings that are still open from earlier pages or sections."""


def plan_chunk_tasks(manifest: Manifest, get_file: Callable[[str], Path]) -> Iterator[ChunkTask]:
    """Yield a task for each published child. `get_file` returns the file that holds a key."""
    revision, published = Revision.from_model(manifest), manifest.published
    positions = {child.id: position for position, child in enumerate(manifest.children)}
    outline: Outline = ()
    end = 0
    with get_file(manifest.elements_key or "").open("rb") as file:
        lines = ((len(line), ElementRecord.model_validate_json(line)) for line in file)
        for child_id, own in groupby(lines, lambda line: line[1].child_id):
            child, start, headings = manifest.children[positions[child_id]], end, []
            for size, element in own:
                end += size
                if is_heading(element):
                    headings.append(element)
            parent = Parent(of=revision, child=child, position=positions[child_id])
            if child.published:  # Any other has only dropped margins.
                yield ChunkTask(parent=parent, elements=(start, end), outline=outline)
            if headings and child is not published[-1]:
                text = get_file(child.key).read_bytes().decode()
                for each in headings:
                    outline = push_heading(outline, each.level, each.title or each.text_in(text))
