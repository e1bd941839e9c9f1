"""Load the pictures and style sheets that are stored with a page, and report what is skipped."""

import binascii
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote_to_bytes

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import Element, ReadWarning
from docflow.reading.pictures import picture_element

ResourceLoader = Callable[[str], bytes | None]
"""Returns the bytes at an address inside the same book or message, or None. It fetches nothing."""

_REASONS = {
    "image-not-embedded": "Pictures outside the file are not fetched",
    "content-not-embedded": "Frames, objects and media are not read",
    "drawing-skipped": "Of a drawing, only the text is kept",
    "hidden-text": "Text that the page hides is left out",
    "hidden-text-kept": "Text that a style sheet may hide is kept",
}
_MAX_NAMES_LISTED = 5
_MAX_NAME_CHARS = 100


class SkippedContent:
    """The names of what a document's pages skip or hide, by warning code."""

    def __init__(self) -> None:
        self._names: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def add(self, code: str, name: str) -> None:
        """Record an address or a tag under a warning code."""
        self._names[code][name[:_MAX_NAME_CHARS]] = None

    def add_hidden(self, node: Node, is_kept: bool) -> None:
        """Record a hidden node, if it has text."""
        code, name = "hidden-text-kept" if is_kept else "hidden-text", f"<{node.tag}>"
        if name not in self._names.get(code, ()) and node.text().strip():
            self.add(code, name)

    def warnings(self) -> Iterator[ReadWarning]:
        """Yield one warning for each code, since a page may have thousands of icons."""
        for code, names in self._names.items():
            listed = ", ".join(list(names)[:_MAX_NAMES_LISTED])
            more = f" and {len(names) - _MAX_NAMES_LISTED} more" * (len(names) > _MAX_NAMES_LISTED)
            yield ReadWarning(code, f"{_REASONS[code]}: {listed}{more}.")


@dataclass(frozen=True)
class PageResources:
    """The pictures and style sheets of one page."""

    load: ResourceLoader
    skipped: SkippedContent

    def stylesheets(self, page: LexborHTMLParser) -> Iterator[str]:
        """Yield the text of each style sheet that applies on a screen, in the page's order."""
        for node in page.css('style, link[rel="stylesheet" i]'):
            if node.attrs.get("media") == "print":
                continue
            if node.tag == "style":
                yield node.text()
            elif linked := self.load(node.attrs.get("href") or ""):
                yield linked.decode("utf-8-sig", "replace")

    def picture(self, address: str, alt_text: str) -> Element | ReadWarning | None:
        """Return the picture, a warning if it is damaged, or None if it is outside the file."""
        data = _decode_data_url(address) if address[:5].lower() == "data:" else self.load(address)
        if data is None:
            self.skipped.add("image-not-embedded", address)
            return None
        item = picture_element(data)
        if isinstance(item, Element) and item.picture:
            return replace(item, content=replace(item.picture, alt_text=" ".join(alt_text.split())))
        return item


def _decode_data_url(address: str) -> bytes:
    kind, _, payload = address.partition(",")
    data = unquote_to_bytes(payload)
    try:
        return binascii.a2b_base64(data + b"==") if kind.lower().endswith("base64") else data
    except binascii.Error:
        return b""
