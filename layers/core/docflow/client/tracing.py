"""Where a child's text came from."""

import json
from collections.abc import Iterable, Iterator

from docflow.model.elements import Box
from docflow.model.manifest import Child, Manifest, Origin, Value


class Place(Value):
    page_number: int | None
    bbox: Box
    category: str


class Trace(Value):
    document_id: str
    revision: int
    file_name: str
    source: Origin
    path: tuple[Child, ...]
    """The child, then its parent, and so on up to the document."""
    page_number: int | None
    char_offset: int | None
    char_length: int | None
    boxes: tuple[Place, ...]
    """Of the elements that it touches."""
    text: str


def traced(child: Child, manifest: Manifest, text: str, element_lines: Iterable[bytes]) -> Trace:
    by_id = {each.id: each for each in manifest.children}
    path = [child]
    while parent := by_id.get(path[-1].parent_id):
        path.append(parent)
    return Trace(
        document_id=manifest.id,
        revision=manifest.revision,
        file_name=manifest.file_name,
        source=manifest.source,
        path=tuple(path),
        page_number=child.page_number,
        char_offset=child.char_offset,
        char_length=child.char_length,
        boxes=tuple(_boxes(child, by_id, element_lines)),
        text=text,
    )


def _boxes(child: Child, by_id: dict[str, Child], lines: Iterable[bytes]) -> Iterator[Place]:
    if child.bbox:
        yield Place(page_number=child.page_number, bbox=child.bbox, category="Image")
    if child.char_offset is None:
        return
    end = child.char_offset + (child.char_length or 0)
    for element in map(json.loads, lines):
        start = (by_id[element["child_id"]].char_offset or 0) + element["char_offset"]
        if start >= end:
            return
        is_touched = element["char_length"] and start + element["char_length"] > child.char_offset
        if is_touched and "bbox" in element:
            yield Place.model_validate({"page_number": None} | element)
