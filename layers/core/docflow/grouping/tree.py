"""Write one revision's pages, sections and images to a folder.

This is the only code that computes offsets. It counts the characters as it writes them.
"""

import hashlib
import json
import mimetypes
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from posixpath import basename, splitext
from typing import TextIO

from docflow.grouping import groups
from docflow.model import keys
from docflow.model.elements import (
    Category,
    Element,
    Item,
    Link,
    Outline,
    Page,
    Picture,
    push_heading,
)
from docflow.model.geometry import Box
from docflow.model.options import TextFormat
from docflow.model.outcome import Child, DocumentType, Outcome, Problem, RevisionSpec
from docflow.model.text import SEPARATOR, short_title
from docflow.rendering import links, plain

_NO_TEXT = Problem(code="no-text", message="The document holds no text.")


def write_tree(
    items: Iterable[Item], has_pages: bool, revision: RevisionSpec, root: Path
) -> Outcome:
    """Write each child at `root / child.key`, and return the outcome that names them."""
    warnings: dict[Problem, None] = {}
    if revision.options.skips_pages:
        items = groups.select_pages(items, has_pages, revision.options)
    content = groups.clean_items(items, warnings.setdefault)
    elements_key = keys.elements_key(revision.id, revision.revision)
    (root / elements_key).parent.mkdir(parents=True, exist_ok=True)
    with (root / elements_key).open("w", encoding="utf-8") as element_lines:
        writer = _TreeWriter(revision, root, element_lines)
        if has_pages:
            pages = groups.split_pages(content)
            children = [child for page in pages for child in writer.write_page(*page)]
        else:
            children = list(writer.write_sections(groups.drop_pages(content)))
    if not writer.has_text:
        warnings.setdefault(_NO_TEXT)
    return Outcome(
        status="decoded",
        kind=revision.kind,
        options=revision.options,
        warnings=tuple(warnings),
        elements_key=elements_key,
        children=tuple(children),
    )


class _TreeWriter:
    """Writes children in reading order, and gives each its number, id and offsets."""

    def __init__(self, revision: RevisionSpec, root: Path, element_lines: TextIO) -> None:
        self.has_text = False
        """Whether anything but pictures has been written."""
        self._revision = revision
        self._root = root
        self._element_lines = element_lines
        self._counts: Counter[str] = Counter()
        self._next_offset = 0
        self._outline: Outline = ()
        self._open_section_ids: list[str] = []
        self._picture_keys: dict[bytes, str] = {}

    def write_page(self, page: Page, elements: Iterator[Element]) -> list[Child]:
        """Write a page, and return it followed by its sections and images."""
        child = self._new_child("page", page.number, self._revision.id, page.number, page.title)
        child = child.replace(
            page_size=page.size and (round(page.size[0], 2), round(page.size[1], 2))
        )
        first, elements = groups.peek_first_text(elements, self._revision.options)
        if first and self._revision.options.section_within_pages:
            inside = list(self.write_sections(elements, child))
            return [self._join_sections(child, [c for c in inside if c.published]), *inside]
        return self._write_text(child, elements)

    def write_sections(
        self, elements: Iterator[Element], page: Child | None = None
    ) -> Iterator[Child]:
        """Write the sections of a document or of one page, and yield each before its images."""
        options = self._revision.options
        parent_id, page_number = (page.id, page.page_number) if page else (self._revision.id, None)
        for group in groups.split_sections(elements, options):
            first, group = groups.peek_first_text(group, options)
            heading = first if first and first.category is Category.TITLE else None
            number = self._next_number("section")
            title = plain.render(heading) if heading else None
            child = self._new_child("section", number, parent_id, page_number, title)
            if options.section_strategy == "heading":
                child = self._place_in_outline(child, heading)
            yield from self._write_text(child, group)

    def _place_in_outline(self, section: Child, heading: Element | None) -> Child:
        """Give a section its heading path, and the enclosing section as its parent.

        The outline runs on across pages, but a section within a page stays that page's child.
        """
        if heading:
            self._outline = push_heading(self._outline, heading.level, section.title)
            enclosing = self._open_section_ids[: len(self._outline) - 1]
            self._open_section_ids = [*enclosing, section.id]
            if enclosing and section.page_number is None:
                section = section.replace(parent_id=enclosing[-1])
        return section.replace(heading_path=tuple(title for _, title in self._outline))

    def _write_text(self, child: Child, elements: Iterable[Element]) -> list[Child]:
        """Write a page or section, and return it followed by its images."""
        length, lines, images, has_dropped = 0, [], [], False
        categories: Counter[str] = Counter()
        options = self._revision.options
        render = _new_renderer(options.text_format)
        with (self._root / child.key).open("w", encoding="utf-8", newline="") as file:
            for element in elements:
                element_id = f"{self._revision.revision}-{self._next_number('element')}"
                if groups.is_dropped(element, options):
                    has_dropped = True
                    lines.append(_format_record(element, element_id, child, length, None))
                    continue
                categories[element.category.value] += 1
                picture_file = ""
                if picture := element.picture:
                    images.append(self._write_image(picture, element, element_id, child))
                    picture_file = basename(images[-1].key)
                else:
                    self.has_text = True
                separator, marked = render(element, picture_file)
                text, found = links.extract(marked)
                if text and length:
                    length += file.write(separator)
                lines.append(_format_record(element, element_id, child, length, text, found))
                length += file.write(text)
                if length:
                    self._element_lines.writelines(lines)
                    lines.clear()
        if has_dropped:  # Otherwise a child that has only pictures lists no elements.
            self._element_lines.writelines(lines)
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

    def _join_sections(self, page: Child, sections: list[Child]) -> Child:
        """Write a page as the text of its sections, which are published in its place."""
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
        """Write a picture. One that appears again, like a logo, shares the first one's key."""
        image = self._new_child("image", self._next_number("image"), parent.id, parent.page_number)
        digest = hashlib.sha256(picture.data).digest()
        if digest not in self._picture_keys:
            self._picture_keys[digest] = splitext(image.key)[0] + _image_suffix(picture.kind)
            (self._root / self._picture_keys[digest]).write_bytes(picture.data)
        return image.replace(
            key=self._picture_keys[digest],
            kind=picture.kind,
            element_id=element_id,
            bbox=_round_box(element.bbox),
            width=picture.width,
            height=picture.height,
        )

    def _new_child(
        self,
        document_type: DocumentType,
        number: int,
        parent_id: str,
        page_number: int | None,
        title: str | None = None,
    ) -> Child:
        position = (self._revision.id, self._revision.revision, document_type, number)
        suffix, kind = keys.TEXT_FILE_TYPES[self._revision.options.text_format]
        return Child(
            id=keys.child_id(*position),
            document_type=document_type,
            parent_id=parent_id,
            key=keys.child_key(*position, suffix),
            kind=kind,
            title=short_title(title or "") or f"{document_type.title()} {number}",
            published=False,
            page_number=page_number,
        )

    def _next_number(self, name: str) -> int:
        self._counts[name] += 1
        return self._counts[name]


def _new_renderer(text_format: TextFormat) -> Callable[[Element, str], tuple[str, str]]:
    """Return a function of an element and its picture's file, which gives a separator and text."""
    if text_format == "plain":
        return lambda element, _: (SEPARATOR, plain.render_marked(element))
    from docflow.rendering.markdown import MarkdownRenderer

    return MarkdownRenderer().render


def _format_record(
    element: Element,
    element_id: str,
    child: Child,
    offset: int,
    text: str | None,
    found: Sequence[Link] = (),
) -> str:
    """Return an element's line of `elements.jsonl`. A dropped margin has no `text` in its child."""
    has_markup = element.category is Category.TITLE and child.kind != "text/plain"
    line = {
        "child_id": child.id,
        "element_id": element_id,
        "category": element.category,
        "char_offset": offset,
        "char_length": len(text or ""),
        "level": element.level,
        "page_number": child.page_number,
        "bbox": _round_box(element.bbox),
        "title": short_title(plain.render(element)) if has_markup else None,
        "is_margin": element.is_margin or None,
        "origin": element.origin,
        "confidence": element.confidence,
        "doubtful_words": [asdict(word) for word in element.doubtful_words] or None,
        "links": [vars(k) | {"char_offset": offset + k.char_offset} for k in found] or None,
        "text": plain.render(element) if text is None else None,
    }
    return json.dumps({name: value for name, value in line.items() if value is not None}) + "\n"


def _round_box(box: Box | None) -> Box | None:
    return box and (round(box[0], 2), round(box[1], 2), round(box[2], 2), round(box[3], 2))


@cache
def _image_suffix(kind: str) -> str:
    subtype = kind.partition("/")[2].removeprefix("x-")
    # The system's own table differs from machine to machine, and keys must not.
    known = mimetypes.MimeTypes().guess_extension(kind)
    return known or (f".{subtype}" if subtype.isalnum() else ".bin")
