"""Read a decoded document from a folder, as the values that the HTML template shows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from statistics import fmean

from docflow.model.elements import Category, ElementRecord
from docflow.model.geometry import area
from docflow.model.manifest import Manifest
from docflow.model.outcome import Child, Problem
from docflow.model.text import short_title
from docflow.viewing.blocks import (
    BlockGroup,
    BlockGrouper,
    Fragmenter,
    ViewBlock,
    get_range,
    mark_doubts,
    needs_bullet,
)
from docflow.viewing.outline import Heading, OutlineEntry, build_outline
from docflow.viewing.pictures import InlineImage, load_image

MAX_CHARACTERS = 50_000_000
MAX_IMAGES = 5000
MAX_OPEN_TAGS = 60_000


@dataclass(frozen=True)
class ChildView:
    """A page or section that holds elements of its own."""

    child: Child
    groups: Iterator[BlockGroup]
    is_truncated: bool


@dataclass(frozen=True)
class OcrSummary:
    """What OCR read of a page or of a document."""

    is_partial: bool
    """Whether some of the text is the file's own."""
    confidence: float
    doubtful_words: int


@dataclass(frozen=True)
class PageView:
    """One page with its picture and its text, or all the sections of a document without pages."""

    page: Child | None
    children: Iterator[ChildView]
    picture: InlineImage | None = None
    boxes: Sequence[ViewBlock] = ()
    warnings: Sequence[Problem] = ()
    ocr: OcrSummary | None = None


class DocumentView:
    """Builds a document's page views one at a time, reading each one's text only when needed."""

    def __init__(self, manifest: Manifest, root: Path, chunks: Sequence[Child]) -> None:
        self._root = root
        self._fragmenter = Fragmenter(chunks)
        self._grouper = BlockGrouper(MAX_OPEN_TAGS)
        self._load_image = lru_cache(maxsize=64)(load_image)
        self._image_numbers = count(1)
        self._is_plain = manifest.options.text_format == "plain"
        self._children = [c for c in manifest.children if c.document_type in ("page", "section")]
        self._pages = [child for child in self._children if child.document_type == "page"]
        self._sections: dict[int | None, list[Child]] = defaultdict(list)
        for child in manifest.children:
            if child.document_type == "section":
                self._sections[child.page_number].append(child)
        self._warnings: dict[int | None, list[Problem]] = defaultdict(list)
        for warning in manifest.warnings:
            self._warnings[warning.page_number].append(warning)
        self._images = {child.element_id: child for child in manifest.children if child.element_id}
        self._elements = _read_elements_by_child(manifest, root)
        elements = [element for each in self._elements.values() for element in each]
        self.categories = Counter(element.category for element in elements)
        self.ocr = _summarize_ocr(elements)
        self.note: str | None = None
        """A notice to the reader that some text is left out."""
        if any(get_range(child)[1] > MAX_CHARACTERS for child in manifest.published):
            self.note = f"The text after the first {MAX_CHARACTERS:,} characters is left out."

    def build_outline(self) -> list[OutlineEntry]:
        """Return the lines of the contents."""
        return build_outline([(child, self._read_headings(child)) for child in self._children])

    def build_pages(
        self, pictures: Iterator[InlineImage | None], on_page: Callable[[], object]
    ) -> Iterator[PageView]:
        """Yield each page's view with the next of the pictures, and call `on_page` after it."""
        for page in self._pages:
            children = self._sections[page.page_number] or [page]
            elements = [element for child in children for element in self._elements[child.id]]
            boxed = [element for element in elements if element.bbox]
            # Small boxes go on top, where they can be clicked.
            boxed.sort(key=lambda element: -area(element.bbox or (0, 0, 0, 0)))
            boxes = [ViewBlock(e, image=self._images.get(e.element_id)) for e in boxed]
            views, warnings = map(self._build_child, children), self._warnings[page.page_number]
            yield PageView(
                page, views, next(pictures, None), boxes, warnings, _summarize_ocr(elements)
            )
            on_page()
        if sections := self._sections[None]:
            yield PageView(None, map(self._build_child, sections))

    def _build_child(self, child: Child) -> ChildView:
        groups = self._grouper.group(self._read_blocks(child))
        return ChildView(child, groups, is_truncated=get_range(child)[1] > MAX_CHARACTERS)

    def _read_headings(self, child: Child) -> list[Heading]:
        titles = [e for e in self._elements[child.id] if e.category is Category.TITLE]
        return [
            Heading(ViewBlock(element).id, element.title or short_title(text), element.level or 1)
            for element, text in (self._read_texts(child, titles) if titles else ())
            if text
        ]

    def _read_blocks(self, child: Child) -> Iterator[ViewBlock]:
        for element, text in self._read_texts(child, self._elements[child.id]):
            yield self._build_block(element, text, (child.char_offset or 0) + element.char_offset)

    def _read_texts(
        self, child: Child, elements: Iterable[ElementRecord]
    ) -> Iterator[tuple[ElementRecord, str]]:
        offset = child.char_offset or 0
        with (self._root / child.key).open(encoding="utf-8", newline="") as file:
            text = file.read(max(0, MAX_CHARACTERS - offset))
        for element in elements:
            if offset + element.char_offset + element.char_length > MAX_CHARACTERS:
                return
            yield element, element.text_in(text)

    def _build_block(self, element: ElementRecord, text: str, start: int) -> ViewBlock:
        if image := self._images.get(element.element_id):
            has_room = next(self._image_numbers) <= MAX_IMAGES
            picture = self._load_image(self._root / image.key, image.kind) if has_room else None
            fragments = self._fragmenter.split_text(text, start)  # Its link, in Markdown.
            return ViewBlock(element, start, fragments, image=image, picture=picture)
        is_table = element.category is Category.TABLE
        if is_table and (rows := self._fragmenter.split_table(text, start)):
            return ViewBlock(element, start, rows=mark_doubts(rows, element))
        fragments = mark_doubts(self._fragmenter.split_text(text, start), element)
        has_bullet = self._is_plain and needs_bullet(element, text)
        return ViewBlock(element, start, fragments, has_bullet=has_bullet)


def _summarize_ocr(elements: Sequence[ElementRecord]) -> OcrSummary | None:
    read = [element for element in elements if element.origin == "ocr"]
    if not read:
        return None
    own = (e for e in elements if not e.origin and e.category is not Category.IMAGE)
    lengths = [element.char_length or 1 for element in read]
    return OcrSummary(
        is_partial=any(own),
        confidence=fmean([element.confidence or 0 for element in read], lengths),
        doubtful_words=sum(len(element.doubtful_words) for element in read),
    )


def _read_elements_by_child(manifest: Manifest, root: Path) -> dict[str, list[ElementRecord]]:
    elements = defaultdict(list)
    if manifest.elements_key:
        with (root / manifest.elements_key).open("rb") as lines:
            for element in map(ElementRecord.model_validate_json, lines):
                elements[element.child_id].append(element)
    # A page or section with no text has no lines, but for margins, though it may have images.
    listed = set(elements)
    for child in manifest.children:
        if child.element_id and child.parent_id not in listed:
            image = ElementRecord(
                child_id=child.parent_id,
                element_id=child.element_id,
                category=Category.IMAGE,
                bbox=child.bbox,
            )
            elements[child.parent_id].append(image)
    return elements
