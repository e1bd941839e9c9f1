"""Read an XLSX file's sheets in one pass each.

This reads the XML itself. openpyxl is several times slower and, when it streams, gives no merged
ranges. python-calamine is quick, but gives no styles and holds a whole sheet in memory.
"""

from collections.abc import Iterator

from docflow.model.elements import Category
from docflow.model.errors import corrupt
from docflow.reading.ooxml.nodes import (
    Node,
    R,
    attribute,
    find,
    find_all,
    is_on,
    local_name,
    to_float,
    to_int,
)
from docflow.reading.ooxml.package import Package, Part, link_target
from docflow.reading.source import Source
from docflow.reading.workbooks.areas import MAX_ROWS, WHOLE_SHEET, parse_areas
from docflow.reading.workbooks.text import printed_margins
from docflow.reading.workbooks.worksheet import Worksheet
from docflow.reading.workbooks.xlsx.cells import CellReader
from docflow.reading.workbooks.xlsx.comments import read_comments
from docflow.reading.workbooks.xlsx.rules import read_rules
from docflow.reading.workbooks.xlsx.styles import XlsxStyles, unescape

_MARGIN_SWITCHES = {"first": "differentFirst", "even": "differentOddEven"}
_DRAWN_PARTS = ("drawing", "vmlDrawing", "oleObject", "package", "control")


class XlsxWorkbook:
    """An open XLSX file. Each sheet is read when it is asked for."""

    def __init__(self, source: Source) -> None:
        self._package = Package(source)
        self._main = main = self._package.main_part()
        self._entries = find_all(main.root, "sheets/sheet")
        self.names = [unescape(entry.get("name", "")) for entry in self._entries]
        states = (entry.get("state", "visible") for entry in self._entries)
        self.hidden = {index for index, state in enumerate(states) if state != "visible"}
        self.defined_names = {
            node.get("name", "").upper(): node.text or ""
            for node in find_all(main.root, "definedNames/definedName")
            if node.get("localSheetId") is None
        }
        self._styles = XlsxStyles(main)
        self._cells = CellReader(main, self._styles)

    def close(self) -> None:
        self._package.archive.close()

    def sheet(self, index: int) -> Worksheet:
        sheet = Worksheet(styles=self._styles.cell_formats)
        if not (identifier := self._entries[index].get(R + "id")):
            return sheet  # An old macro module is listed as a sheet, but has no part.
        if not (part := self._main.target(identifier)):
            raise corrupt("a sheet is missing")
        sheet.notes += read_comments(part, self._styles)
        root = self._cells.read(part, sheet)
        sheet.notes.append(printed_margins(_coded_margins(find(root, "headerFooter"))))
        sheet.rules = read_rules(root, self._styles)
        _read_layout(sheet, part, root)
        if any(map(part.first, _DRAWN_PARTS)):
            from docflow.reading.workbooks.xlsx.drawings import read_drawings

            sheet.drawings = read_drawings(part, root, self._cells.zero_is_unknown)
        return sheet


def _read_layout(sheet: Worksheet, part: Part, root: Node) -> None:
    """Add the sheet's links, merged ranges, hidden columns, tables and filters."""
    for node in find_all(root, "hyperlinks/hyperlink"):
        if link := link_target(part.address(node.get(R + "id")), node.get("location")):
            sheet.links += ((area, link) for area in parse_areas(node.get("ref")))
    for node in find_all(root, "mergeCells/mergeCell"):
        sheet.merges += parse_areas(node.get("ref"))
    for node in find_all(root, "cols/col"):
        has_no_width = is_on(node.get("customWidth")) and not to_float(node.get("width"))
        if (is_on(node.get("hidden")) or has_no_width) and not to_int(node.get("outlineLevel")):
            sheet.hidden_columns.append(range(to_int(node.get("min")) - 1, to_int(node.get("max"))))
    tables = [table.root for table in part.related("table")]
    pivots = [find(table.root, "location") for table in part.related("pivotTable")]
    for table in (*tables, *pivots):
        sheet.tables += parse_areas(attribute(table, ".", "ref"))
    if find(root, "picture") is not None:
        sheet.tables.append(WHOLE_SHEET)
    sheet.filtered_rows = list(_filtered_rows(root, tables))


def _filtered_rows(root: Node, tables: list[Node]) -> Iterator[range]:
    """Yield the rows under each filter that has criteria, and is not just a row of buttons."""
    filters = [node for holder in (root, *tables) for node in find_all(holder, "autoFilter")]
    active = [node for node in filters if find(node, "filterColumn/*") is not None]
    if not active and is_on(attribute(root, "sheetPr", "filterMode")):
        # An advanced filter keeps its criteria in cells.
        yield range(MAX_ROWS)
    yield from (area.filtered_rows for node in active for area in parse_areas(node.get("ref")))


def _coded_margins(node: Node | None) -> Iterator[tuple[Category, str]]:
    """Yield the headers and footers that are in use, with their codes."""
    for margin in find_all(node, "*"):
        name = local_name(margin)
        category = Category.HEADER if name.endswith("Header") else Category.FOOTER
        switch = _MARGIN_SWITCHES.get(name.removesuffix(category))
        if switch is None or is_on(attribute(node, ".", switch)):
            yield category, unescape(margin.text or "")
