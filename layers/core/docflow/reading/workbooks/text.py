"""Text as a sheet shows it: in its font, and without the codes that the file stores it with."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docflow.model.elements import Category, Element
from docflow.reading.ooxml.nodes import Node, is_on, local_name
from docflow.text.symbol_fonts import joined, map_symbol_font

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_SHIFTS = {"superscript": 1, "subscript": -1}
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[^PN])')
_MARGIN_TEXT = {"&&": "\0", "&L": "\n", "&C": "\n", "&R": "\n"}
_PAGE_COUNT = re.compile(r"(?i:\b(?:page|p[aá]gina|seite) *)?&P(?: *\S+ *&N)?|&N")


class Font(NamedTuple):
    name: str | None = None
    shift: int = 0
    is_struck: bool = False

    @classmethod
    def of(cls, node: Node) -> "Font":
        """From an XLSX file's `font` or `rPr`."""
        values = {local_name(child): child.get("val", "1") for child in node}
        shift = _SHIFTS.get(values.get("vertAlign", ""), 0)
        return cls(values.get("name") or values.get("rFont"), shift, is_on(values.get("strike")))


Runs = tuple[tuple[str, Font | None], ...]
"""Pieces of text, each in a font of its own or else in the cell's."""


def rich_text(node: Node) -> str | Runs:
    """A cell's or a comment's text, without the phonetic guides that Japanese input adds."""
    if len(node) == 1 and local_name(node[0]) == "t":
        return unescaped(node[0].text or "")
    pieces = ((run, run.find("{*}rPr")) for run in (node, *node.iterchildren("{*}r")))
    return tuple(
        (unescaped(text), None if font is None else Font.of(font))
        for run, font in pieces
        if (text := run.findtext("{*}t"))
    )


def spelled(text: str | Runs, font: Font) -> str:
    if isinstance(text, str):
        return map_symbol_font(text, font.name)
    runs = ((piece, own or font) for piece, own in text)
    return joined((map_symbol_font(piece, own.name), own.shift) for piece, own in runs)


def is_struck(runs: Runs, font: Font) -> bool:
    return any((own or font).is_struck for _, own in runs)


def unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def comment(address: str, text: str) -> Element:
    return Element(Category.FOOTNOTE, f"Comment on {address}: {text.strip()}")


def margins(coded: Iterable[tuple[Category, str]]) -> Iterator[Element]:
    """Printed headers and footers, less their codes for fonts, dates and page numbers."""
    for category, codes in dict.fromkeys(coded):
        text = _MARGIN_CODE.sub(lambda code: _MARGIN_TEXT.get(code[0], ""), codes)
        words = _PAGE_COUNT.sub("", text).replace("\0", "&").split()
        if any(map(str.isalnum, "".join(words))):
            yield Element(category, " ".join(words))
