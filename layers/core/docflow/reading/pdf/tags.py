"""Read what a page's structure tags say: headings, quotes, captions and figures' alt text."""

from ctypes import create_string_buffer
from itertools import islice
from typing import Any, NamedTuple

from pypdfium2 import PdfPage, raw

from docflow.layout.page import BLOCK_QUOTE, CAPTION

_MAX_TAGS = 100_000
_MAX_TYPE_BYTES = 32
_LEVELS = {f"H{level}": level for level in range(1, 7)}


class Tag(NamedTuple):
    """What the tags around a piece of marked content say of it."""

    level: int | None = None
    """The level of the heading that it is in."""
    marks: frozenset[str] = frozenset()
    alt_text: str = ""


UNTAGGED = Tag()


def read_tags(page: PdfPage) -> dict[int, Tag]:
    """Map the id of each piece of marked content to what its tags say, if they say anything."""
    if not (tree := raw.FPDF_StructTree_GetForPage(page)):
        return {}
    roots = range(raw.FPDF_StructTree_CountChildren(tree))
    waiting = [(raw.FPDF_StructTree_GetChildAtIndex(tree, index), UNTAGGED) for index in roots]
    tags = {}
    for node, outer in islice(waiting, _MAX_TAGS):
        if not node:
            continue
        tag = _read_tag(node, outer)
        for index in range(raw.FPDF_StructElement_CountChildren(node)):
            if child := raw.FPDF_StructElement_GetChildAtIndex(node, index):
                waiting.append((child, tag))
            elif tag is not UNTAGGED:
                tags[raw.FPDF_StructElement_GetChildMarkedContentID(node, index)] = tag
    raw.FPDF_StructTree_Close(tree)
    tags.pop(-1, None)  # Of content on other pages.
    return tags


def _read_tag(node: Any, outer: Tag) -> Tag:
    buffer = create_string_buffer(_MAX_TYPE_BYTES)
    raw.FPDF_StructElement_GetType(node, buffer, len(buffer))
    kind = _decode(buffer.raw)
    if kind in _LEVELS:
        return outer._replace(level=_LEVELS[kind])
    if kind in (BLOCK_QUOTE, CAPTION):
        return outer._replace(marks=outer.marks | {kind})
    if kind == "Figure" and (length := raw.FPDF_StructElement_GetAltText(node, None, 0)):
        raw.FPDF_StructElement_GetAltText(node, buffer := create_string_buffer(length), length)
        return outer._replace(alt_text=_decode(buffer.raw).strip())
    return outer


def _decode(data: bytes) -> str:
    return data.decode("utf-16-le", "replace").rstrip("\0")
