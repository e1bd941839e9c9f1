"""Read an ODS file's sheets in one pass. Each cell stores its text as it was last shown."""

import re
from collections.abc import Iterator

from xlrd import cellname

from docflow.model.elements import Category, Element
from docflow.reading.office.libreoffice import check_package
from docflow.reading.office.odf_repair import DRAW, OFFICE, STYLE, TABLE, TEXT
from docflow.reading.ooxml.nodes import Node, attribute, find_all, local_name, to_int
from docflow.reading.ooxml.number_formats import NumberFormat
from docflow.reading.ooxml.package import Package, Part
from docflow.reading.source import Source
from docflow.reading.workbooks.text import CellFont, comment_element, margin_elements, to_unicode
from docflow.reading.workbooks.worksheet import CellFormat, Spool, Worksheet

_MAX_COLUMNS = 16_384
_SCANNED = ("font-face-decls", "automatic-styles", "shapes", "table-column", "table-row", "table")
_FORMATTED_KINDS = ("percentage", "time", "boolean")
_AS_STORED = NumberFormat("General", False)
_VALUES = tuple(f"{OFFICE}{kind}value" for kind in ("", "string-", "date-", "time-", "boolean-"))
_SPACES = re.compile(r"[ \t\r\n]+")
_CHARACTERS = {TEXT + "s": " ", TEXT + "tab": "\t", TEXT + "line-break": "\n"}
_STRIKE_PROPERTIES = ("style", "type")
_MARGINS = {"header": Category.HEADER, "footer": Category.FOOTER}
_MARGIN_FIELDS = {"page-number": "&P", "page-count": "&N"} | dict.fromkeys(
    ("sheet-name", "date", "time", "title", "file-name"), ""
)


class OdsWorkbook:
    """An ODS file, all of whose sheets are read when it is opened."""

    def __init__(self, source: Source) -> None:
        self._scratch = source.scratch
        self._styles = OdsStyles()
        self._master_pages: dict[str | None, Node] = {}
        self._column_styles: list[str | None] = []
        self._sheets: list[Worksheet] = []
        self.names: list[str] = []
        with Package(source) as package:
            check_package(package)
            if part := package.get("styles.xml"):
                for holder in part.root.iterchildren("{*}font-face-decls", "{*}styles"):
                    self._styles.add(holder)
                pages = part.root.iter(STYLE + "master-page")
                self._master_pages = {page.get(STYLE + "name"): page for page in pages}
            self._read(Part(package, "content.xml"))

    def close(self) -> None:
        """Do nothing, since the file is already closed."""

    def sheet(self, index: int) -> Worksheet:
        return self._sheets[index]

    def _read(self, content: Part) -> None:
        sheet, rows, number = Worksheet(), Spool(self._scratch), 0
        for node in content.scan(*_SCANNED):
            is_hidden = node.get(TABLE + "visibility", "visible") != "visible"
            match local_name(node):
                case "font-face-decls" | "automatic-styles":
                    self._styles.add(node)
                case "shapes":
                    sheet.lacks_drawings |= len(node) > 0
                case "table-column":
                    sheet.hidden |= {"columns"} if is_hidden else set()
                    count = _repeated_columns(node)
                    self._column_styles += [node.get(TABLE + "default-cell-style-name")] * count
                case "table-row":
                    count = max(to_int(node.get(TABLE + "number-rows-repeated"), 1), 0)
                    if cells := self._cells(node, number, sheet):
                        sheet.hidden |= {"rows"} if is_hidden else set()
                        for row in range(number, number + count):
                            rows.append((row, cells.copy()))
                    number += count
                case "table":
                    sheet.rows = rows
                    self._add_sheet(node, sheet)
                    self._column_styles = []
                    sheet, rows, number = Worksheet(), Spool(self._scratch), 0

    def _add_sheet(self, table: Node, sheet: Worksheet) -> None:
        name, style = table.get(TABLE + "name", ""), table.get(TABLE + "style-name")
        is_linked = next(table.iterancestors(TABLE + "dde-link"), None) is not None
        if is_linked or (name.startswith("'") and "'#" in name):
            return  # This is a cache of another file's cells, which is never shown.
        if style in self._styles.hidden_sheets:
            sheet.hidden.add("sheet")
        if (page := self._master_pages.get(self._styles.page_styles.get(style))) is not None:
            sheet.notes += _read_margins(page)
        self.names.append(name or f"Sheet{len(self.names) + 1}")
        self._sheets.append(sheet)

    def _cells(self, row: Node, number: int, sheet: Worksheet) -> dict[int, str]:
        cells: dict[int, str] = {}
        column = 0
        for cell in row:
            count = _repeated_columns(cell)
            height = to_int(cell.get(TABLE + "number-rows-spanned"), 1)
            width = to_int(cell.get(TABLE + "number-columns-spanned"), 1)
            if height > 1 or width > 1:
                end = number + height - 1, column + width - 1
                sheet.merges.setdefault(number, {})[column] = end
            for child in cell:
                if child.tag == OFFICE + "annotation":
                    note = to_unicode(tuple(self._styles.runs(child)), CellFont())
                    sheet.notes.append(comment_element(cellname(number, column), note))
                elif str(child.tag).startswith(DRAW):
                    sheet.lacks_drawings = True
            if text := self._cell_text(cell, column, sheet):
                cells |= dict.fromkeys(range(column, column + count), text)
            column += count
        return cells

    def _cell_text(self, cell: Node, column: int, sheet: Worksheet) -> str:
        default = self._column_styles[column] if column < len(self._column_styles) else None
        style = cell.get(TABLE + "style-name", default)
        if runs := tuple(self._styles.runs(cell)):
            font = self._styles.fonts.get(style, CellFont())
            return sheet.format_cell(runs, CellFormat(_AS_STORED, font)).strip()
        # Some libraries store a value and no text. Only LibreOffice can then work out the text.
        stored = next((value for name in _VALUES if (value := cell.get(name)) is not None), None)
        is_formatted = style is not None or cell.get(OFFICE + "value-type") in _FORMATTED_KINDS
        needs_libreoffice = TABLE + "formula" in cell.attrib or (
            stored is not None and is_formatted
        )
        if needs_libreoffice and stored != "" and cell.find(TEXT + "p") is None:
            sheet.lacks_results = True
            return ""
        return stored or ""


def _repeated_columns(node: Node) -> int:
    return min(max(to_int(node.get(TABLE + "number-columns-repeated"), 1), 0), _MAX_COLUMNS)


class OdsStyles:
    """The fonts, page styles and hidden sheets that an ODS file's styles define, by style name."""

    def __init__(self) -> None:
        self.fonts: dict[str | None, CellFont] = {}
        self.hidden_sheets: set[str | None] = set()
        self.page_styles: dict[str | None, str | None] = {}
        self._families: dict[str | None, str] = {}

    def add(self, holder: Node) -> None:
        """Add the fonts and styles under a node."""
        for face in map(_local_attributes, holder.iter(STYLE + "font-face")):
            self._families[face.get("name")] = face.get("font-family", "")
        for style in holder.iter(STYLE + "style"):
            name = style.get(STYLE + "name")
            self.page_styles[name] = style.get(STYLE + "master-page-name")
            for properties in find_all(style, "table-properties"):
                if _local_attributes(properties).get("display") == "false":
                    self.hidden_sheets.add(name)
            if parent := self.fonts.get(style.get(STYLE + "parent-style-name")):
                self.fonts[name] = parent
            for properties in find_all(style, "text-properties"):
                self.fonts[name] = _font(_local_attributes(properties), self._families)

    def runs(self, holder: Node) -> Iterator[tuple[str, CellFont | None]]:
        """Yield the text of a cell or a comment as runs, each with its font."""
        for number, paragraph in enumerate(_paragraphs(holder)):
            if number:
                yield "\n", None
            yield from self._runs(paragraph, None)

    def _runs(self, node: Node, font: CellFont | None) -> Iterator[tuple[str, CellFont | None]]:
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


def _local_attributes(properties: Node) -> dict[str, str]:
    """Return a node's attributes by their names without namespace."""
    return {str(name).rpartition("}")[2]: str(value) for name, value in properties.items()}


def _font(properties: dict[str, str], families: dict[str | None, str]) -> CellFont:
    height = properties.get("text-position", "0%").partition(" ")[0]
    shift = 0 if height in ("0", "0%") else -1 if height.startswith(("sub", "-")) else 1
    is_struck = any(
        properties.get(f"text-line-through-{key}", "none") != "none" for key in _STRIKE_PROPERTIES
    )
    family = families.get(properties.get("font-name")) or properties.get("font-family", "")
    return CellFont(family.strip("'"), shift, is_struck)


def _read_margins(master_page: Node) -> Iterator[Element]:
    return margin_elements(
        (category, " ".join(map(_to_excel_codes, margin.iter(TEXT + "p"))))
        for margin in master_page
        if (category := _MARGINS.get(local_name(margin).partition("-")[0]))
        and attribute(margin, ".", "display") != "false"
    )


def _to_excel_codes(node: Node) -> str:
    """Return a header's or a footer's text with its fields written as Excel's `&` codes."""
    if (code := _MARGIN_FIELDS.get(local_name(node), _CHARACTERS.get(str(node.tag)))) is not None:
        return code
    inner = (_to_excel_codes(child) + (child.tail or "").replace("&", "&&") for child in node)
    return (node.text or "").replace("&", "&&") + "".join(inner)
