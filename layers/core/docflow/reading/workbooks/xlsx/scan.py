"""Stream the long parts of an XLSX file: a sheet's rows, and the shared strings.

An XML parser makes an object of every element, which is most of a big workbook's time. But programs
write nearly all cells and strings in a few fixed forms, which a regular expression takes apart
several times as quickly. So a part is cut into chunks of whole rows or strings, and the parser gets
only those that hold anything else. That always includes the first and the last.
"""

import re
from collections.abc import Iterator
from html import unescape

from lxml import etree

from docflow.reading.ooxml.nodes import Node
from docflow.reading.ooxml.package import BAD_ARCHIVE, BAD_XML, Part
from docflow.reading.source import corrupt_on_error

_CHUNK_BYTES = 2**16

Groups = list[list[str]]
"""For each group of a pattern, what it held in each match: None, if it took no part."""


class Scanner:
    """Iterates over the elements of one name, without holding them all."""

    def __init__(self, part: Part, name: str, usual: re.Pattern[str]) -> None:
        """`usual` matches the usual forms, piece by piece. Its last group is their text."""
        self._part, self._name, self._usual = part, name, usual
        self.rest: Node = etree.Element("unread")
        """After the iteration, the part's root without those elements."""

    def __iter__(self) -> Iterator[Groups | Node]:
        parser = etree.XMLPullParser(
            tag=f"{{*}}{self._name}", resolve_entities=False, remove_comments=True
        )
        for chunk in self._chunks():
            if groups := self._match(chunk):
                yield groups
                continue
            with corrupt_on_error(BAD_XML):
                parser.feed(chunk)
            for _, node in parser.read_events():
                # A drawing's anchor has a `row` too, further down.
                if (parent := node.getparent()) is not None and len(list(node.iterancestors())) < 3:
                    yield node
                    node.clear()
                    if node.getprevious() is not None:
                        del parent[0]
        with corrupt_on_error(BAD_XML):
            self.rest = parser.close()

    def _chunks(self) -> Iterator[bytes]:
        """Yield the part in pieces, each of which ends with the element if it has one."""
        ends = [f"</{prefix}{self._name}>".encode() for prefix in ("", "x:")]
        rest = b""
        with (
            corrupt_on_error(BAD_ARCHIVE),
            self._part.package.archive.open(self._part.name) as file,
        ):
            while data := file.read(_CHUNK_BYTES):
                data = rest + data
                cut = next((at + len(end) for end in ends if (at := data.rfind(end)) >= 0), None)
                yield data[:cut]
                rest = data[cut:] if cut else b""
        yield rest

    def _match(self, chunk: bytes) -> Groups | None:
        """Take a chunk apart, if it is whole elements and all have a usual form."""
        try:
            xml = chunk.decode()
        except UnicodeError:
            return None
        if xml.startswith("<x:"):  # Microsoft's SDK gives the namespace this prefix.
            xml = xml.replace("<x:", "<").replace("</x:", "</")
        if not (xml.startswith(f"<{self._name}") and xml.endswith(f"</{self._name}>")):
            return None
        pieces, stride = self._usual.split(xml), self._usual.groups + 1
        if any(pieces[::stride]):
            return None
        groups = [pieces[group::stride] for group in range(1, stride)]
        if "&" in xml:
            groups[-1] = [text and unescape(text) for text in groups[-1]]
        return groups
