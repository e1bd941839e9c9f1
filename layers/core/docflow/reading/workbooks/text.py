"""Decode the text of a workbook's cells, comments, headers and footers."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docflow.model.elements import Category, Element
from docflow.reading.ooxml.nodes import Node, is_on, local_name
from docflow.text.superscripts import join_runs
from docflow.text.symbol_fonts import map_symbol_font

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_SHIFTS = {"superscript": 1, "subscript": -1}
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[^PN])')
_MARGIN_TEXT = {"&&": "\0", "&L": "\n", "&C": "\n", "&R": "\n"}
_PAGE_COUNT = re.compile(r"(?i:\b(?:page|p[aá]gina|seite) *)?&P(?: *\S+ *&N)?|&N")


class CellFont(NamedTuple):
    """The properties of a font that change what its text says."""

    name: str | None = None
    shift: int = 0
    """1 for a superscript, -1 for a subscript."""
    is_struck: bool = False

    @classmethod
    def from_xml(cls, node: Node) -> "CellFont":
        """Read an XLSX file's `font` or `rPr` element."""
        values = {local_name(child): child.get("val", "1") for child in node}
        shift = _SHIFTS.get(values.get("vertAlign", ""), 0)
        return cls(values.get("name") or values.get("rFont"), shift, is_on(values.get("strike")))


RichText = tuple[tuple[str, CellFont | None], ...]
"""Runs of text, each with its font, or with None if it has the cell's."""


def parse_text(node: Node) -> str | RichText:
    """Read an XLSX string, without the phonetic guides that Japanese input adds."""
    if len(node) == 1 and local_name(node[0]) == "t":
        return unescape(node[0].text or "")
    pieces = ((run, run.find("{*}rPr")) for run in (node, *node.iterchildren("{*}r")))
    return tuple(
        (unescape(text), None if font is None else CellFont.from_xml(font))
        for run, font in pieces
        if (text := run.findtext("{*}t"))
    )


def to_unicode(text: str | RichText, font: CellFont) -> str:
    """Return text with its symbol fonts, superscripts and subscripts written in Unicode."""
    if isinstance(text, str):
        return map_symbol_font(text, font.name)
    runs = ((piece, own or font) for piece, own in text)
    return join_runs((map_symbol_font(piece, own.name), own.shift) for piece, own in runs)


def is_struck(runs: RichText, font: CellFont) -> bool:
    """Whether any run is struck through. `font` is the cell's."""
    return any((own or font).is_struck for _, own in runs)


def unescape(text: str) -> str:
    """Decode the `_x000D_` escapes of an XLSX string."""
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def comment_element(address: str, text: str) -> Element:
    """Return the element for a comment on a cell such as `B2`."""
    return Element(Category.FOOTNOTE, f"Comment on {address}: {text.strip()}")


def margin_elements(coded: Iterable[tuple[Category, str]]) -> Iterator[Element]:
    """Yield printed headers and footers, without Excel's codes for fonts, dates and pages."""
    for category, codes in dict.fromkeys(coded):
        text = _MARGIN_CODE.sub(lambda code: _MARGIN_TEXT.get(code[0], ""), codes)
        words = _PAGE_COUNT.sub("", text).replace("\0", "&").split()
        if any(map(str.isalnum, "".join(words))):
            yield Element(category, " ".join(words))
