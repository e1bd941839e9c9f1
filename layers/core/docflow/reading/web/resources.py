"""What a page points to. Only what came inside the file is read; the rest is named."""

import binascii
from collections import defaultdict
from collections.abc import Callable, Iterator
from urllib.parse import unquote_to_bytes

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import Element, ReadWarning
from docflow.reading.pictures import picture_element

Enclosed = Callable[[str], bytes | None]

_REASONS = {
    "image-not-embedded": "Pictures outside the file are not fetched",
    "content-not-embedded": "Frames, objects and media are not read",
    "drawing-skipped": "Of a drawing, only the text is kept",
    "hidden-text": "Text that the page hides is left out",
    "hidden-text-kept": "Text that a style sheet may hide is kept",
}
_NAMES_SHOWN = 5
_LONGEST_NAME = 100


class Resources:
    def __init__(self) -> None:
        self.enclosed: Enclosed = lambda address: None
        """Finds what travels with the page in hand."""
        self._skipped: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def sheets(self, page: LexborHTMLParser) -> Iterator[str]:
        for node in page.css('style, link[rel="stylesheet" i]'):
            if node.attrs.get("media") == "print":
                continue
            if node.tag == "style":
                yield node.text()
            elif linked := self.enclosed(node.attrs.get("href") or ""):
                yield linked.decode("utf-8-sig", "replace")

    def picture(self, address: str) -> Element | ReadWarning | None:
        is_inline = address[:5].lower() == "data:"
        data = _inline_data(address) if is_inline else self.enclosed(address)
        if data is None:
            self.skip("image-not-embedded", address)
            return None
        return picture_element(data)

    def note_hidden(self, node: Node, is_kept: bool) -> None:
        code, name = "hidden-text-kept" if is_kept else "hidden-text", f"<{node.tag}>"
        if name not in self._skipped.get(code, ()) and node.text().strip():
            self.skip(code, name)

    def skip(self, code: str, name: str) -> None:
        self._skipped[code][name[:_LONGEST_NAME]] = None

    def notices(self) -> Iterator[ReadWarning]:
        """One for each reason: a page may have thousands of icons."""
        for code, names in self._skipped.items():
            shown = ", ".join(list(names)[:_NAMES_SHOWN])
            more = f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
            yield ReadWarning(code, f"{_REASONS[code]}: {shown}{more}.")


def _inline_data(address: str) -> bytes:
    kind, _, payload = address.partition(",")
    data = unquote_to_bytes(payload)
    try:
        return binascii.a2b_base64(data + b"==") if kind.lower().endswith("base64") else data
    except binascii.Error:
        return b""
