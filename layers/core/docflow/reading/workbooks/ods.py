"""Read an ODS file's sheets in one pass. Each cell stores its text as it was last shown."""

from xlrd import cellname

from docflow.reading.office.libreoffice import check_package
from docflow.reading.office.odf_repair import DRAW, OFFICE, STYLE, TABLE, TEXT
from docflow.reading.ooxml.nodes import Node, local_name, to_int
from docflow.reading.ooxml.number_formats import NumberFormat
from docflow.reading.ooxml.package import Package, Part
from docflow.reading.source import Source
from docflow.reading.workbooks.ods_text import Styles, printed_margins
from docflow.reading.workbooks.sheet import Sheet, Spool, Style
from docflow.reading.workbooks.text import Font, comment, spelled

_MOST_COLUMNS = 16_384
_SCANNED = ("font-face-decls", "automatic-styles", "shapes", "table-column", "table-row", "table")
_FORMATTED_KINDS = ("percentage", "time", "boolean")
_AS_STORED = NumberFormat("General", False)
_VALUES = tuple(f"{OFFICE}{kind}value" for kind in ("", "string-", "date-", "time-", "boolean-"))


class Ods:
    def __init__(self, source: Source) -> None:
        self._scratch = source.scratch
        self._styles = Styles()
        self._pages: dict[str | None, Node] = {}
        self._column_styles: list[str | None] = []
        self._sheets: list[Sheet] = []
        self.names: list[str] = []
        with Package(source.path) as package:
            check_package(package)
            if part := package.get("styles.xml"):
                for holder in part.root.iterchildren("{*}font-face-decls", "{*}styles"):
                    self._styles.add(holder)
                pages = part.root.iter(STYLE + "master-page")
                self._pages = {page.get(STYLE + "name"): page for page in pages}
            self._read(Part(package, "content.xml"))

    def close(self) -> None:
        """Nothing is left open."""

    def sheet(self, index: int) -> Sheet:
        return self._sheets[index]

    def _read(self, content: Part) -> None:
        sheet, lines, number = Sheet(), Spool(self._scratch), 0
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
                            lines.append((row, cells.copy()))
                    number += count
                case "table":
                    sheet.lines = lines
                    self._add(node, sheet)
                    self._column_styles = []
                    sheet, lines, number = Sheet(), Spool(self._scratch), 0

    def _add(self, table: Node, sheet: Sheet) -> None:
        name, style = table.get(TABLE + "name", ""), table.get(TABLE + "style-name")
        is_linked = next(table.iterancestors(TABLE + "dde-link"), None) is not None
        if is_linked or (name.startswith("'") and "'#" in name):
            return  # A copy of what formulas take from another file, which is never shown.
        if style in self._styles.hidden_sheets:
            sheet.hidden.add("sheet")
        if (page := self._pages.get(self._styles.page_styles.get(style))) is not None:
            sheet.notes += printed_margins(page)
        self.names.append(name or f"Sheet{len(self.names) + 1}")
        self._sheets.append(sheet)

    def _cells(self, row: Node, number: int, sheet: Sheet) -> dict[int, str]:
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
                    note = spelled(tuple(self._styles.runs(child)), Font())
                    sheet.notes.append(comment(cellname(number, column), note))
                elif str(child.tag).startswith(DRAW):
                    sheet.lacks_drawings = True
            if text := self._text(cell, column, sheet):
                cells |= dict.fromkeys(range(column, column + count), text)
            column += count
        return cells

    def _text(self, cell: Node, column: int, sheet: Sheet) -> str:
        default = self._column_styles[column] if column < len(self._column_styles) else None
        style = cell.get(TABLE + "style-name", default)
        if runs := tuple(self._styles.runs(cell)):
            font = self._styles.fonts.get(style, Font())
            return sheet.shown(runs, Style(_AS_STORED, font)).strip()
        # Some libraries store a value and no text. Only LibreOffice can then work out the text.
        stored = next((value for name in _VALUES if (value := cell.get(name)) is not None), None)
        is_formatted = style is not None or cell.get(OFFICE + "value-type") in _FORMATTED_KINDS
        is_open = TABLE + "formula" in cell.attrib or (stored is not None and is_formatted)
        if is_open and stored != "" and cell.find(TEXT + "p") is None:
            sheet.lacks_results = True
            return ""
        return stored or ""


def _repeated_columns(node: Node) -> int:
    return min(max(to_int(node.get(TABLE + "number-columns-repeated"), 1), 0), _MOST_COLUMNS)
