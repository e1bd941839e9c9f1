"""The stored tree as sheets: one for each page, or one for a whole document of sections."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path

from docflow.model.elements import Category, ElementRecord
from docflow.model.geometry import area
from docflow.model.manifest import Child, Manifest, Problem
from docflow.viewing import tables
from docflow.viewing.blocks import Block, Folding, Run
from docflow.viewing.fragments import Cutter, span_of
from docflow.viewing.pictures import Picture, stored_image

MOST_CHARACTERS = 50_000_000
MOST_IMAGES = 5000
MOST_OPEN_TAGS = 60_000


@dataclass(frozen=True)
class Part:
    """A page or section that holds elements of its own."""

    child: Child
    runs: Iterator[Run]
    is_cut_short: bool


@dataclass(frozen=True)
class Sheet:
    page: Child | None
    parts: Iterator[Part]
    picture: Picture | None = None
    boxes: Sequence[Block] = ()
    warnings: Sequence[Problem] = ()


class Sheets:
    def __init__(self, manifest: Manifest, root: Path, chunks: Sequence[Child]) -> None:
        self._root = root
        self._cutter = Cutter(chunks)
        self._folding = Folding(MOST_OPEN_TAGS)
        self._stored_image = lru_cache(maxsize=64)(stored_image)
        self._images_met = count(1)
        self._pages = [child for child in manifest.children if child.document_type == "page"]
        self._sections: dict[int | None, list[Child]] = defaultdict(list)
        for child in manifest.children:
            if child.document_type == "section":
                self._sections[child.page_number].append(child)
        self._warnings: dict[int | None, list[Problem]] = defaultdict(list)
        for warning in manifest.warnings:
            self._warnings[warning.page_number].append(warning)
        self._images = {child.element_id: child for child in manifest.children if child.element_id}
        self._elements = _elements_by_child(manifest, root)
        self.categories = Counter(e.category for each in self._elements.values() for e in each)
        self.note: str | None = None
        if any(span_of(child)[1] > MOST_CHARACTERS for child in manifest.published):
            self.note = f"The text after the first {MOST_CHARACTERS:,} characters is left out."

    def beside(
        self, pictures: Iterator[Picture | None], on_page: Callable[[], object]
    ) -> Iterator[Sheet]:
        for page in self._pages:
            children = self._sections[page.page_number] or [page]
            boxed = [e for child in children for e in self._elements[child.id] if e.bbox]
            # Small boxes go on top, where they can be clicked.
            boxed.sort(key=lambda element: -area(element.bbox or (0, 0, 0, 0)))
            boxes = [Block(e, image=self._images.get(e.element_id)) for e in boxed]
            parts, warnings = map(self._part, children), self._warnings[page.page_number]
            yield Sheet(page, parts, next(pictures, None), boxes, warnings)
            on_page()
        if sections := self._sections[None]:
            yield Sheet(None, map(self._part, sections))

    def _part(self, child: Child) -> Part:
        runs = self._folding.runs(self._blocks(child))
        return Part(child, runs, is_cut_short=span_of(child)[1] > MOST_CHARACTERS)

    def _blocks(self, child: Child) -> Iterator[Block]:
        offset = child.char_offset or 0
        with (self._root / child.key).open(encoding="utf-8", newline="") as file:
            text = file.read(max(0, MOST_CHARACTERS - offset))
        for element in self._elements[child.id]:
            if offset + element.char_offset + element.char_length > MOST_CHARACTERS:
                return
            own = text[element.char_offset : element.char_offset + element.char_length]
            yield self._block(element, own, offset + element.char_offset)

    def _block(self, element: ElementRecord, text: str, start: int) -> Block:
        if image := self._images.get(element.element_id):
            has_room = next(self._images_met) <= MOST_IMAGES
            picture = self._stored_image(self._root / image.key, image.kind) if has_room else None
            return Block(element, image=image, picture=picture)
        if element.category is Category.TABLE and (rows := tables.rows(text, start, self._cutter)):
            return Block(element, start, rows=rows)
        return Block(element, start, pieces=self._cutter.cut(text, start))


def _elements_by_child(manifest: Manifest, root: Path) -> dict[str, list[ElementRecord]]:
    elements = defaultdict(list)
    if manifest.elements_key:
        with (root / manifest.elements_key).open("rb") as lines:
            for element in map(ElementRecord.from_json, lines):
                elements[element.child_id].append(element)
    # A page or section with no text has no lines, though it may have images.
    listed = set(elements)
    for child in manifest.children:
        if child.element_id and child.parent_id not in listed:
            image = ElementRecord(
                child.parent_id, child.element_id, Category.IMAGE, bbox=child.bbox
            )
            elements[child.parent_id].append(image)
    return elements
