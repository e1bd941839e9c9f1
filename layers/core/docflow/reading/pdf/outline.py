"""Read the headings that a PDF declares in its bookmarks."""

from collections import defaultdict
from contextlib import suppress

from pypdfium2 import PdfBookmark, PdfDest, PdfDocument

from docflow.layout.headings import HEADING_NUMBER
from docflow.text import prose


class Bookmarks:
    """A PDF's bookmarks, looked up by title."""

    def __init__(self, pdf: PdfDocument) -> None:
        self._by_title: dict[str, list[PdfBookmark]] = defaultdict(list)
        self._levels: dict[str, dict[int | None, int]] = {}
        for bookmark in pdf.get_toc():
            with suppress(UnicodeDecodeError):
                self._by_title[_title_key(bookmark.get_title())].append(bookmark)

    def get_level(self, page_number: int, text: str) -> int | None:
        """Return the level of the bookmark that has this title and leads to this page, if any."""
        if not self._by_title or not (key := _title_key(text)) or key not in self._by_title:
            return None
        # Finding a bookmark's page is slow, so it is done only when its title is looked up.
        if key not in self._levels:
            self._levels[key] = {_page_index(mark): mark.level + 1 for mark in self._by_title[key]}
        return self._levels[key].get(page_number - 1)


def _title_key(title: str) -> str:
    """Reduce a title to its letters and digits, without the number that bookmarks often omit."""
    title = " ".join(title.split())
    number = HEADING_NUMBER.match(title)
    return (
        prose.alphanumerics(title[number.end() if number else 0 :]) or prose.alphanumerics(title)
    ).lower()


def _page_index(bookmark: PdfBookmark) -> int | None:
    destination: PdfDest | None = bookmark.get_dest()
    return destination.get_index() if destination else None
