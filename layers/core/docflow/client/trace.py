"""Where a child's text, or a fact, came from."""

import re
from collections.abc import Iterator

from docflow.client import downloads, lookup
from docflow.client.extraction import summarize_extraction
from docflow.client.stack import LibraryError, Stack
from docflow.model import keys
from docflow.model.elements import ElementRecord
from docflow.model.geometry import Box
from docflow.model.knowledge import Fact
from docflow.model.manifest import Child, FrozenModel, Manifest, Origin, Problem


class ElementBox(FrozenModel):
    page_number: int | None
    bbox: Box
    category: str


class Trace(FrozenModel):
    document_id: str
    revision: int
    file_name: str
    source: Origin
    facts: tuple[Fact, ...] = ()
    """The one that was traced, or all of a subgraph's."""
    subgraph_id: str | None = None
    path: tuple[Child, ...]
    """The child, or a fact's chunk; then its parent, and so on up to the document."""
    page_number: int | None
    char_offset: int | None
    char_length: int | None
    boxes: tuple[ElementBox, ...]
    """Of the elements that it touches. For a fact, of those that say most of it."""
    text: str
    problems: tuple[Problem, ...] = ()
    """What the models failed to make of a chunk."""


def build_trace(stack: Stack, name: str) -> Trace:
    child_id, index = keys.parse_extraction_id(name) or (name, None)
    child, record = lookup.get_child(stack, child_id)
    manifest = lookup.get_manifest(stack, record)
    by_id, path = {each.id: each for each in manifest.children}, [child]
    while parent := by_id.get(path[-1].parent_id):
        path.append(parent)
    facts = _get_facts(stack, child, index) if child_id != name else ()
    touched = list(_overlapping_elements(stack, manifest, child))
    if index is not None:
        touched = _best_matching(facts[0], touched, downloads.read_text(stack, path[1]))
    boxed = [ElementBox.model_validate(each, from_attributes=True) for each in touched if each.bbox]
    if child.bbox:
        boxed = [ElementBox(page_number=child.page_number, bbox=child.bbox, category="Image")]
    made = summarize_extraction(stack, record) if child.document_type == "chunk" else None
    return Trace.from_model(
        child,
        document_id=manifest.id,
        revision=manifest.revision,
        file_name=manifest.file_name,
        source=manifest.source,
        facts=facts,
        subgraph_id=keys.subgraph_id(child.id) if facts else None,
        path=path,
        boxes=boxed,
        text="" if child.document_type == "image" else downloads.read_text(stack, child),
        problems=made.problems.get(child.id, ()) if made else (),
    )


def _get_facts(stack: Stack, chunk: Child, index: int | None) -> tuple[Fact, ...]:
    found = stack.findings.get(chunk)
    facts = found.facts if found else ()
    if wanted := facts if index is None else facts[index : index + 1]:
        return wanted
    raise LibraryError(f"{chunk.id} has no such facts. `docflow facts` gives each fact's id.")


def _overlapping_elements(
    stack: Stack, manifest: Manifest, child: Child
) -> Iterator[ElementRecord]:
    if child.char_offset is None:
        return
    starts = {each.id: each.char_offset or 0 for each in manifest.children}
    end = child.char_offset + (child.char_length or 0)
    for element in map(ElementRecord.from_json, stack.objects.lines(manifest.elements_key or "")):
        start = starts[element.child_id] + element.char_offset
        if start >= end:
            return
        if element.char_length and start + element.char_length > child.char_offset:
            yield element


def _best_matching(
    fact: Fact, elements: list[ElementRecord], parent_text: str
) -> list[ElementRecord]:
    """A model may reword a fact, so this goes by the words that each element shares with it."""
    words = _words(str(fact))
    shared = [len(words & _words(element.text_in(parent_text))) for element in elements]
    most = max(shared, default=0)
    return [element for element, count in zip(elements, shared, strict=True) if count == most]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
