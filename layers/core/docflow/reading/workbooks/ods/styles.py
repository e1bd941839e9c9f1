"""Read an ODS file's styles, and the text that uses them."""

import re
from collections.abc import Iterator
from copy import deepcopy
from functools import cache

from docflow.model.elements import Category
from docflow.reading.hidden import WHITE
from docflow.reading.office.odf_repair import HREF, STYLE, TEXT
from docflow.reading.ooxml.colours import NoColour, Paint, from_hex
from docflow.reading.ooxml.nodes import Node, attribute, local_name, to_int
from docflow.reading.ooxml.number_formats import NumberFormat
from docflow.reading.workbooks.ods.number_styles import format_code
from docflow.reading.workbooks.styles import GENERAL, CellFont, CellFormat, Override
from docflow.reading.workbooks.text import printed_margins
from docflow.reading.workbooks.worksheet import Anchored, RichText

Properties = dict[str, str]
"""A style's attributes and those of its property elements, by their names without namespace."""

_SPACES = re.compile(r"[ \t\r\n]+")
_CHARACTERS = {TEXT + "s": " ", TEXT + "tab": "\t", TEXT + "line-break": "\n"}
_MAX_SPACES = 1000
_STRIKE_PROPERTIES = ("text-line-through-style", "text-line-through-type")
_MARGINS = {"header": Category.HEADER, "footer": Category.FOOTER}
_MARGIN_FIELDS = {"page-number": "&P", "page-count": "&N"} | dict.fromkeys(
    ("sheet-name", "date", "time", "title", "file-name"), ""
)


class OdsStyles:
    """A file's styles, by name. They must all be added before any is asked for."""

    def __init__(self) -> None:
        self.cell_formats: list[CellFormat] = []
        self.maps: list[tuple[int, Properties]] = []
        """The conditions of the styles in `cell_formats`, each with its style's index."""
        self.index = cache(self._add_cell_format)
        """Returns a cell style's index in `cell_formats`."""
        self.properties = cache(self._inherit)
        """Returns a style's properties, with those that it inherits."""
        self._font = cache(self._span_font)
        self._nodes: dict[str | None, Node] = {}
        self._number_styles: dict[str | None, Node] = {}
        self._master_pages: dict[str | None, Node] = {}
        self._families: dict[str | None, str] = {}

    def add(self, holder: Node) -> None:
        """Add the fonts, styles or master pages under a node."""
        for node in deepcopy(holder):  # The reader frees the original.
            name, kind = node.get(STYLE + "name"), local_name(node)
            if kind == "font-face":
                self._families[name] = local_attributes(node).get("font-family", "")
            elif kind == "style":
                self._nodes[name] = self._nodes[node.get(STYLE + "display-name", name)] = node
            elif kind == "master-page":
                self._master_pages[name] = node
            elif name and kind.endswith("-style"):
                self._number_styles[name] = node

    def override(self, name: str | None) -> Override:
        """Return what the style that a condition applies changes."""
        stated = self._inherit(name, without="Default")
        number_style = self._number_styles.get(stated.get("data-style-name"))
        code = "" if number_style is None else format_code(number_style, self._number_styles)
        font = self._to_font(stated)
        return Override(
            # A style that was given no number format may name the General one all the same.
            None if number_style is None or code == "General" else NumberFormat(code, False),
            font.is_struck if stated.keys() & _STRIKE_PROPERTIES else None,
            font.colour if "color" in stated else None,
            _fill(stated) if "background-color" in stated else None,
        )

    def text(self, cell: Node, style: str | None) -> str | RichText | None:
        """Return a cell's text, or None if it has no paragraph."""
        paragraphs = list(_paragraphs(cell))
        if len(paragraphs) == 1 and len(paragraphs[0]) == 0:
            return _SPACES.sub(" ", paragraphs[0].text or "")
        return self.runs(cell, style) if paragraphs else None

    def runs(self, holder: Node, cell_style: str | None = None) -> RichText:
        """Return the text of a cell or a comment as runs, each with its font."""
        runs: list[tuple[str, CellFont | None]] = []
        for number, paragraph in enumerate(_paragraphs(holder)):
            runs += [("\n", None)] if number else []
            runs += self._runs(paragraph, (cell_style,))
        return tuple(runs)

    def margins(self, sheet_style: str | None) -> Anchored:
        """Return the printed headers and footers of the sheet that has this style."""
        page = self._master_pages.get(self.properties(sheet_style).get("master-page-name"))
        return printed_margins(
            (category, " ".join(map(_to_excel_codes, margin.iter(TEXT + "p"))))
            for margin in (() if page is None else page)
            if (category := _MARGINS.get(local_name(margin).partition("-")[0]))
            and attribute(margin, ".", "display") != "false"
        )

    def _inherit(self, name: str | None, without: str | None = None) -> Properties:
        properties: Properties = {}
        seen = {without}
        while name not in seen and (node := self._nodes.get(name)) is not None:
            seen.add(name)
            for part in (node, *node):
                properties = local_attributes(part) | properties
            name = node.get(STYLE + "parent-style-name")
        return properties

    def _add_cell_format(self, name: str | None) -> int:
        properties, index = self.properties(name or "Default"), len(self.cell_formats)
        self.cell_formats.append(CellFormat(GENERAL, self._to_font(properties), _fill(properties)))
        if (node := self._nodes.get(name)) is not None:
            self.maps += ((index, local_attributes(m)) for m in node.iterchildren(STYLE + "map"))
        return index

    def _runs(
        self, node: Node, names: tuple[str | None, ...], link: str | None = None
    ) -> Iterator[tuple[str, CellFont | None]]:
        """`names` holds the cell's style, and then those of the spans around the node."""
        font = self._font(names) if len(names) > 1 else None
        if link := node.get(HREF) if node.tag == TEXT + "a" else link:
            font = (font or self._font((names[0] or "Default",)))._replace(link=link)
        if node.tag in _CHARACTERS:
            count = min(max(to_int(node.get(TEXT + "c"), 1), 0), _MAX_SPACES)
            yield _CHARACTERS[str(node.tag)] * count, font
        elif node.text:
            yield _SPACES.sub(" ", node.text), font
        for child in node:
            own = child.get(TEXT + "style-name")
            yield from self._runs(child, (*names, own) if own else names, link)
            if child.tail:
                yield _SPACES.sub(" ", child.tail), font

    def _span_font(self, names: tuple[str | None, ...]) -> CellFont:
        layers = [self.properties(name) for name in names]
        if "color" in layers[-1]:
            layers.insert(-1, {"use-window-font-color": "false"})
        return self._to_font({key: value for layer in layers for key, value in layer.items()})

    def _to_font(self, properties: Properties) -> CellFont:
        height = properties.get("text-position", "0%").partition(" ")[0]
        shift = 0 if height in ("0", "0%") else -1 if height.startswith(("sub", "-")) else 1
        strikes = [properties[key] for key in _STRIKE_PROPERTIES if key in properties]
        family = self._families.get(properties.get("font-name")) or properties.get(
            "font-family", ""
        )
        is_automatic = properties.get("use-window-font-color") == "true"
        colour = None if is_automatic else from_hex(properties.get("color"))
        is_struck = bool(strikes) and "none" not in strikes
        return CellFont(family.strip("'"), shift, is_struck, colour or NoColour.UNKNOWN)


def local_attributes(node: Node) -> Properties:
    """Return a node's attributes by their names without namespace."""
    return {str(name).rpartition("}")[2]: str(value) for name, value in node.items()}


def _fill(properties: Properties) -> Paint:
    return from_hex(properties.get("background-color")) or WHITE


def _paragraphs(holder: Node) -> Iterator[Node]:
    for child in holder:
        if child.tag == TEXT + "p":
            yield child
        elif child.tag == TEXT + "list":
            yield from child.iter(TEXT + "p")


def _to_excel_codes(node: Node) -> str:
    """Return a header's or a footer's text with its fields written as Excel's `&` codes."""
    if (code := _MARGIN_FIELDS.get(local_name(node), _CHARACTERS.get(str(node.tag)))) is not None:
        return code
    inner = (_to_excel_codes(child) + (child.tail or "").replace("&", "&&") for child in node)
    return (node.text or "").replace("&", "&&") + "".join(inner)
