"""Write one revision's children to a folder, and work out their ids and offsets on the way."""

import hashlib
import json
import mimetypes
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from docflow.grouping import groups
from docflow.model import keys
from docflow.model.elements import Category, Element, Item, Outline, Page, Picture, push_heading
from docflow.model.geometry import Box
from docflow.model.manifest import Child, DocumentType, Manifest, Problem, Revision
from docflow.model.text import SEPARATOR, short_title
from docflow.rendering import plain

_NO_TEXT = Problem(code="no-text", message="The document holds no text.")
# The system's own table differs from machine to machine, and keys must not.
_MIME_TYPES = mimetypes.MimeTypes()


def write_tree(items: Iterable[Item], has_pages: bool, revision: Revision, root: Path) -> Manifest:
    """Write each child at `root / child.key`, and return the manifest that names them."""
    warnings: dict[Problem, None] = {}
    content = groups.content(items, warnings.setdefault)
    elements_key = keys.elements_key(revision.id, revision.revision)
    (root / elements_key).parent.mkdir(parents=True, exist_ok=True)
    with (root / elements_key).open("w", encoding="utf-8") as element_lines:
        tree = _Tree(revision, root, element_lines)
        if has_pages:
            children = [c for page in groups.pages(content) for c in tree.write_page(*page)]
        else:
            children = list(tree.write_sections(groups.elements_of(content)))
    if not any(child.published for child in children):
        warnings.setdefault(_NO_TEXT)
    return Manifest(
        **dict(revision),
        status="decoded",
        warnings=tuple(warnings),
        elements_key=elements_key,
        children=tuple(children),
    )


class _Tree:
    def __init__(self, revision: Revision, root: Path, element_lines: TextIO) -> None:
        self._revision = revision
        self._root = root
        self._element_lines = element_lines
        self._counts: Counter[str] = Counter()
        self._next_offset = 0
        self._outline: Outline = ()
        self._open_section_ids: list[str] = []
        self._picture_keys: dict[bytes, str] = {}

    def write_page(self, page: Page, elements: Iterator[Element]) -> list[Child]:
        child = self._new("page", page.number, self._revision.id, page.number, page.title)
        first, elements = groups.first_text(elements)
        if first and self._revision.options.section_within_pages:
            inside = list(self.write_sections(elements, child))
            return [self._spanning(child, [c for c in inside if c.published]), *inside]
        return self._write_text(child, elements)

    def write_sections(
        self, elements: Iterator[Element], page: Child | None = None
    ) -> Iterator[Child]:
        options = self._revision.options
        parent_id, page_number = (page.id, page.page_number) if page else (self._revision.id, None)
        for group in groups.sections(elements, options):
            first, group = groups.first_text(group)
            heading = first if first and first.category is Category.TITLE else None
            number = self._count("section")
            title = plain.render(heading) if heading else None
            child = self._new("section", number, parent_id, page_number, title)
            if options.section_strategy == "heading":
                child = self._placed_in_outline(child, heading)
            yield from self._write_text(child, group)

    def _placed_in_outline(self, section: Child, heading: Element | None) -> Child:
        """The outline runs on across pages, but a section within a page stays that page's child."""
        if heading:
            self._outline = push_heading(self._outline, heading.level, section.title)
            enclosing = self._open_section_ids[: len(self._outline) - 1]
            self._open_section_ids = [*enclosing, section.id]
            if enclosing and section.page_number is None:
                section = section.replace(parent_id=enclosing[-1])
        return section.replace(heading_path=tuple(title for _, title in self._outline))

    def _write_text(self, child: Child, elements: Iterable[Element]) -> list[Child]:
        """Write a page or section, and return it followed by its images."""
        length, lines, images = 0, [], []
        categories: Counter[str] = Counter()
        with (self._root / child.key).open("w", encoding="utf-8", newline="") as file:
            for element in elements:
                element_id = f"{self._revision.revision}-{self._count('element')}"
                categories[element.category.value] += 1
                if element.picture:
                    images.append(self._write_image(element.picture, element, element_id, child))
                elif length:
                    length += file.write(SEPARATOR)
                written_length = file.write(plain.render(element))
                lines.append(_element_line(element, element_id, child, length, written_length))
                length += written_length
                if length:  # Only a published child's elements are listed.
                    self._element_lines.writelines(lines)
                    lines.clear()
        written = child.replace(
            published=length > 0,
            char_offset=self._next_offset if length else None,
            char_length=length,
            element_types=tuple(categories),
            table_count=categories[Category.TABLE],
            image_count=len(images),
        )
        if length:
            self._next_offset += length + len(SEPARATOR)
        return [written, *images]

    def _spanning(self, page: Child, sections: list[Child]) -> Child:
        with (self._root / page.key).open("wb") as file:
            for index, section in enumerate(sections):
                file.write(SEPARATOR.encode() if index else b"")
                file.write((self._root / section.key).read_bytes())
        start = sections[0].char_offset or 0
        return page.replace(
            char_offset=start,
            char_length=self._next_offset - len(SEPARATOR) - start,
            element_types=tuple(dict.fromkeys(t for s in sections for t in s.element_types or ())),
            table_count=sum(section.table_count or 0 for section in sections),
            image_count=sum(section.image_count or 0 for section in sections),
        )

    def _write_image(
        self, picture: Picture, element: Element, element_id: str, parent: Child
    ) -> Child:
        """A picture that appears again, like a logo on every page, shares the first one's key."""
        image = self._new("image", self._count("image"), parent.id, parent.page_number)
        digest = hashlib.sha256(picture.data).digest()
        if digest not in self._picture_keys:
            self._picture_keys[digest] = image.key.removesuffix(".txt") + _suffix(picture.kind)
            (self._root / self._picture_keys[digest]).write_bytes(picture.data)
        return image.replace(
            key=self._picture_keys[digest],
            kind=picture.kind,
            element_id=element_id,
            bbox=_rounded(element.bbox),
            width=picture.width,
            height=picture.height,
        )

    def _new(
        self,
        document_type: DocumentType,
        number: int,
        parent_id: str,
        page_number: int | None,
        title: str | None = None,
    ) -> Child:
        position = (self._revision.id, self._revision.revision, document_type, number)
        return Child(
            id=keys.child_id(*position),
            document_type=document_type,
            parent_id=parent_id,
            key=keys.child_key(*position, ".txt"),
            kind="text/plain",
            title=short_title(title or "") or f"{document_type.title()} {number}",
            published=False,
            page_number=page_number,
        )

    def _count(self, what: str) -> int:
        self._counts[what] += 1
        return self._counts[what]


def _element_line(element: Element, element_id: str, child: Child, offset: int, length: int) -> str:
    line = {
        "child_id": child.id,
        "element_id": element_id,
        "category": element.category,
        "char_offset": offset,
        "char_length": length,
        "level": element.level,
        "page_number": child.page_number,
        "bbox": _rounded(element.bbox),
    }
    return json.dumps({name: value for name, value in line.items() if value is not None}) + "\n"


def _rounded(box: Box | None) -> Box | None:
    return box and (round(box[0], 2), round(box[1], 2), round(box[2], 2), round(box[3], 2))


def _suffix(kind: str) -> str:
    subtype = kind.partition("/")[2].removeprefix("x-")
    return _MIME_TYPES.guess_extension(kind) or (f".{subtype}" if subtype.isalnum() else ".bin")
