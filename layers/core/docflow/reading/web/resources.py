"""Load the pictures and style sheets that are stored with a page, and report what is skipped."""

import binascii
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote_to_bytes

from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import Element, ReadWarning
from docflow.reading.hidden import left_out
from docflow.reading.pictures import picture_element
from docflow.reading.web import dom
from docflow.reading.web.conditions import media_applies
from docflow.reading.web.stylesheets import Stylesheet, parse_stylesheet

ResourceLoader = Callable[[str], bytes | None]
"""Returns the bytes at an address inside the same book or message, or None. It fetches nothing."""

_REASONS = {
    "image-not-embedded": "Pictures outside the file are not fetched",
    "content-not-embedded": "Frames, objects and media are not read",
    "drawing-skipped": "Of a drawing, only the text is kept",
}
_MAX_NAMES_LISTED = 5
_MAX_NAME_CHARS = 100
_SHEETS = "style, link[rel~=stylesheet i]:not([rel~=alternate i], [disabled])"


class SkippedContent:
    """The names of what a document's pages skip, by warning code, and whether they hide any."""

    def __init__(self) -> None:
        self._names: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self.has_hidden = False

    def add(self, code: str, name: str) -> None:
        """Record an address or a tag under a warning code."""
        self._names[code][name[:_MAX_NAME_CHARS]] = None

    def warnings(self) -> Iterator[ReadWarning]:
        """Yield one warning for each code, since a page may have thousands of icons."""
        if self.has_hidden:
            yield left_out("Hidden content")
        for code, names in self._names.items():
            listed = ", ".join(list(names)[:_MAX_NAMES_LISTED])
            more = f" and {len(names) - _MAX_NAMES_LISTED} more" * (len(names) > _MAX_NAMES_LISTED)
            yield ReadWarning(code, f"{_REASONS[code]}: {listed}{more}.")


@dataclass(frozen=True)
class PageResources:
    """The pictures and style sheets of one page."""

    load: ResourceLoader
    skipped: SkippedContent

    def stylesheets(self, page: dom.Page) -> tuple[list[Stylesheet], bool]:
        """Return the sheets that apply on a screen in their order, and whether one is missing."""
        if page.tags.isdisjoint(("style", "link")):
            return [], False
        seen: set[str] = set()
        sheets = [
            sheet
            for node in page.root.css(_SHEETS)
            if media_applies(node.attrs.get("media") or "")
            for sheet in (
                self._with_imports(node.text(), "", seen)
                if node.tag == "style"
                else self._linked(node.attrs.get("href") or "", seen)
            )
        ]
        return [sheet for sheet in sheets if sheet], None in sheets

    def _linked(self, address: str, seen: set[str]) -> Iterator[Stylesheet | None]:
        """Yield a sheet after those that it imports, and None for each that is not in the file."""
        if address in seen:
            return
        seen.add(address)
        if (data := self._data(address)) is not None:
            yield from self._with_imports(data.decode("utf-8-sig", "replace"), address, seen)
        elif "font" not in address.lower():
            yield None

    def _with_imports(self, css: str, address: str, seen: set[str]) -> Iterator[Stylesheet | None]:
        sheet = parse_stylesheet(css)
        for imported in sheet.imports:
            relative = posixpath.normpath(posixpath.join(posixpath.dirname(address), imported))
            is_relative = ":" not in imported + address
            yield from self._linked(relative if is_relative else imported, seen)
        yield sheet

    def _data(self, address: str) -> bytes | None:
        return _decode_data_url(address) if address[:5].lower() == "data:" else self.load(address)

    def leave_out(self, node: Node) -> None:
        """Record that a hidden node is left out, if it has words or a picture in the file."""
        self.skipped.has_hidden = (
            self.skipped.has_hidden
            or dom.has_words(node)
            or any(self._data(each.attrs.get("src") or "") for each in node.css("img"))
        )

    def picture(self, address: str, alt_text: str) -> Element | ReadWarning | None:
        """Return the picture, a warning if it is damaged, or None if it is outside the file."""
        if (data := self._data(address)) is None:
            self.skipped.add("image-not-embedded", address)
            return None
        item = picture_element(data)
        if isinstance(item, Element) and item.picture:
            return replace(item, content=replace(item.picture, alt_text=alt_text))
        return item


def _decode_data_url(address: str) -> bytes:
    kind, _, payload = address.partition(",")
    data = unquote_to_bytes(payload)
    try:
        return binascii.a2b_base64(data + b"==") if kind.lower().endswith("base64") else data
    except binascii.Error:
        return b""
