"""The headings that a file declares, in its bookmarks and in its tags."""

import re
from collections import defaultdict

from liteparse.types import StructureTree
from pypdfium2 import PdfBookmark, PdfDest, PdfDocument

from docflow.layout.looks import NUMBER
from docflow.text import prose

_HEADING_TAG = re.compile(r"H([1-6])")


class Bookmarks:
    def __init__(self, pdf: PdfDocument) -> None:
        self._by_title: dict[str, list[PdfBookmark]] = defaultdict(list)
        self._levels: dict[str, dict[int | None, int]] = {}
        for bookmark in pdf.get_toc():
            self._by_title[_key(bookmark.get_title())].append(bookmark)

    def level(self, text: str, page_number: int) -> int | None:
        """That of a bookmark which has this title and leads to this page."""
        if not self._by_title or not (key := _key(text)) or key not in self._by_title:
            return None
        # Finding a bookmark's page is slow, so it waits until the title is met.
        if key not in self._levels:
            self._levels[key] = {_index(mark): mark.level + 1 for mark in self._by_title[key]}
        return self._levels[key].get(page_number - 1)


def tagged_levels(tree: StructureTree | None) -> dict[int | None, int]:
    """For each piece of marked content within a heading tag, the heading's level."""
    levels: dict[int | None, int] = {}
    waiting = [(root, 0) for root in tree.roots] if tree else []
    while waiting:
        node, level = waiting.pop()
        if tag := _HEADING_TAG.fullmatch(node.type):
            level = int(tag[1])
        if level:
            levels.update(dict.fromkeys(node.marked_content_ids, level))
        waiting += [(child, level) for child in node.children]
    return levels


def _key(title: str) -> str:
    """Bookmarks often leave out the number."""
    title = " ".join(title.split())
    number = NUMBER.match(title)
    return (
        prose.alphanumerics(title[number.end() if number else 0 :]) or prose.alphanumerics(title)
    ).lower()


def _index(bookmark: PdfBookmark) -> int | None:
    destination: PdfDest | None = bookmark.get_dest()
    return destination.get_index() if destination else None
