"""An ODS file's text, in the fonts that its styles give it."""

import re
from collections.abc import Iterator

from docflow.model.elements import Category, Element
from docflow.reading.office.odf_repair import STYLE, TEXT
from docflow.reading.ooxml.nodes import Node, attribute, find_all, local_name, to_int
from docflow.reading.workbooks.text import Font, margins

_SPACES = re.compile(r"[ \t\r\n]+")
_CHARACTERS = {TEXT + "s": " ", TEXT + "tab": "\t", TEXT + "line-break": "\n"}
_LINE = ("style", "type")
_MARGINS = {"header": Category.HEADER, "footer": Category.FOOTER}
_MARGIN_FIELDS = {"page-number": "&P", "page-count": "&N"} | dict.fromkeys(
    ("sheet-name", "date", "time", "title", "file-name"), ""
)


class Styles:
    def __init__(self) -> None:
        self.fonts: dict[str | None, Font] = {}
        self.hidden_sheets: set[str | None] = set()
        self.page_styles: dict[str | None, str | None] = {}
        self._families: dict[str | None, str] = {}

    def add(self, holder: Node) -> None:
        for face in map(_plain, holder.iter(STYLE + "font-face")):
            self._families[face.get("name")] = face.get("font-family", "")
        for style in holder.iter(STYLE + "style"):
            name = style.get(STYLE + "name")
            self.page_styles[name] = style.get(STYLE + "master-page-name")
            for properties in find_all(style, "table-properties"):
                if _plain(properties).get("display") == "false":
                    self.hidden_sheets.add(name)
            if parent := self.fonts.get(style.get(STYLE + "parent-style-name")):
                self.fonts[name] = parent
            for properties in find_all(style, "text-properties"):
                self.fonts[name] = _font(_plain(properties), self._families)

    def runs(self, holder: Node) -> Iterator[tuple[str, Font | None]]:
        """Of a cell's or a comment's paragraphs."""
        for number, paragraph in enumerate(_paragraphs(holder)):
            if number:
                yield "\n", None
            yield from self._runs(paragraph, None)

    def _runs(self, node: Node, font: Font | None) -> Iterator[tuple[str, Font | None]]:
        if node.tag in _CHARACTERS:
            yield (
                _CHARACTERS[str(node.tag)] * min(max(to_int(node.get(TEXT + "c"), 1), 0), 1000),
                font,
            )
        elif node.text:
            yield _SPACES.sub(" ", node.text), font
        for child in node:
            yield from self._runs(child, self.fonts.get(child.get(TEXT + "style-name"), font))
            if child.tail:
                yield _SPACES.sub(" ", child.tail), font


def _paragraphs(holder: Node) -> Iterator[Node]:
    for child in holder:
        if child.tag == TEXT + "p":
            yield child
        elif child.tag == TEXT + "list":
            yield from child.iter(TEXT + "p")


def _plain(properties: Node) -> dict[str, str]:
    return {str(name).rpartition("}")[2]: str(value) for name, value in properties.items()}


def _font(properties: dict[str, str], families: dict[str | None, str]) -> Font:
    height = properties.get("text-position", "0%").partition(" ")[0]
    shift = 0 if height in ("0", "0%") else -1 if height.startswith(("sub", "-")) else 1
    is_struck = any(properties.get(f"text-line-through-{key}", "none") != "none" for key in _LINE)
    family = families.get(properties.get("font-name")) or properties.get("font-family", "")
    return Font(family.strip("'"), shift, is_struck)


def printed_margins(master_page: Node) -> Iterator[Element]:
    return margins(
        (category, " ".join(map(_coded, margin.iter(TEXT + "p"))))
        for margin in master_page
        if (category := _MARGINS.get(local_name(margin).partition("-")[0]))
        and attribute(margin, ".", "display") != "false"
    )


def _coded(node: Node) -> str:
    """As an XLSX file writes it."""
    if (code := _MARGIN_FIELDS.get(local_name(node), _CHARACTERS.get(str(node.tag)))) is not None:
        return code
    inner = (_coded(child) + (child.tail or "").replace("&", "&&") for child in node)
    return (node.text or "").replace("&", "&&") + "".join(inner)
