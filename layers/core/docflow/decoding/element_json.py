"""Write a document's elements in unstructured's JSON, which its `elements_from_json` loads."""

import base64
import html
import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from docflow.decoding.document import Document
from docflow.model import keys
from docflow.model.elements import Category, ElementRecord, Outline, push_heading
from docflow.model.outcome import Child

_TAG = re.compile("<[^>]*>")


def to_element_json(document: Document) -> Iterator[dict[str, Any]]:
    """Yield each element and picture of a document that was written as plain text."""
    children = {child.id: child for child in document.children}
    images = {child.element_id: child for child in document.children if child.element_id}
    sizes = {child.page_number: child.page_size for child in document.children if child.page_size}
    outline: Outline = ()  # It holds the headings' ids.
    for element in _with_all_pictures(document.elements, images, children):
        element_id = keys.derived_id(document.id, element.element_id)
        above = outline
        if element.category is Category.TITLE:
            outline = push_heading(outline, element.level, element_id)
            above = outline[:-1]
        metadata = {
            "filename": document.file_name,
            "filetype": document.kind,
            "last_modified": document.file_metadata.modified,
            "page_number": element.page_number,
            "parent_id": above[-1][1] if above else None,
            "category_depth": element.level and element.level - 1,
            "coordinates": _coordinates(element, sizes.get(element.page_number)),
            "origin": element.origin,
            "confidence": element.confidence,
            "doubtful_words": [asdict(word) for word in element.doubtful_words] or None,
        }
        text = element.text
        if element.category is Category.TABLE:
            metadata["text_as_html"], text = text, _strip_tags(text)
        if image := images.get(element.element_id):
            data = base64.b64encode(document.read(image)).decode()
            metadata |= {"image_base64": data, "image_mime_type": image.kind}
        yield {
            "type": element.category.value,
            "element_id": element_id,
            "text": text,
            "metadata": {k: v for k, v in metadata.items() if v is not None} | _links(element),
        }


def _with_all_pictures(
    elements: list[ElementRecord], images: dict[str, Child], children: dict[str, Child]
) -> list[ElementRecord]:
    """Add the pictures of pages without text, and leave out the dropped margins."""
    listed = {element.element_id for element in elements}
    pictures = [
        ElementRecord(
            child_id=image.parent_id,
            element_id=element_id,
            category=Category.IMAGE,
            page_number=children[image.parent_id].page_number,
            bbox=image.bbox,
        )
        for element_id, image in images.items()
        if element_id not in listed
    ]
    kept = [each for each in elements if each.char_length or each.element_id in images]
    return sorted(kept + pictures, key=lambda each: int(each.element_id.rpartition("-")[2]))


def _coordinates(element: ElementRecord, size: tuple[float, float] | None) -> object:
    if not (element.bbox and size):
        return None
    left, top, right, bottom = element.bbox
    return {
        "points": [[left, top], [left, bottom], [right, bottom], [right, top]],
        "system": "PixelSpace",  # The one that counts from the top left.
        "layout_width": size[0],
        "layout_height": size[1],
    }


def _links(element: ElementRecord) -> dict[str, object]:
    if not element.links:
        return {}
    starts = [link.char_offset - element.char_offset for link in element.links]
    texts = [
        element.text[start : start + link.char_length]
        for start, link in zip(starts, element.links, strict=True)
    ]
    urls = [link.url for link in element.links]
    if element.category is Category.TABLE:  # The offsets count in its HTML.
        return {"link_urls": urls, "link_texts": list(map(_strip_tags, texts))}
    return {"link_urls": urls, "link_texts": texts, "link_start_indexes": starts}


def _strip_tags(table: str) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", table)).split())
