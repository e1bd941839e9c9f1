"""Read an XLSX file's sheets in one pass each.

This reads the XML itself: openpyxl is several times slower and, when it streams, gives no merged
ranges, and cannot tell a formula that has no result from an empty cell.
"""

import re
from collections.abc import Iterator
from datetime import datetime, time
from functools import cache

from docflow.model.elements import Category
from docflow.model.errors import corrupt
from docflow.reading.ooxml.nodes import (
    Node,
    R,
    attribute,
    find_all,
    is_on,
    local_name,
    to_int,
)
from docflow.reading.ooxml.number_formats import BUILT_IN, NumberFormat
from docflow.reading.ooxml.package import Package, Part
from docflow.reading.source import Source, corrupt_on_error
from docflow.reading.workbooks import drawings
from docflow.reading.workbooks.text import CellFont, RichText, margin_elements, parse_text, unescape
from docflow.reading.workbooks.worksheet import CellFormat, Spool, Worksheet

_DIGITS = "0123456789"
_RANGE = re.compile(r"([A-Z]+)(\d{1,9}):([A-Z]+)(\d{1,9})")
_MARGIN_SWITCHES = {"first": "differentFirst", "even": "differentOddEven"}


class XlsxWorkbook:
    """An open XLSX file. Each sheet is read when it is asked for."""

    def __init__(self, source: Source) -> None:
        self._scratch = source.scratch
        self._package = Package(source)
        self._main = main = self._package.main_part()
        self._entries = find_all(main.root, "sheets/sheet")
        self.names = [unescape(entry.get("name", "")) for entry in self._entries]
        self._date1904 = is_on(attribute(main.root, "workbookPr", "date1904"))
        # Libraries that cannot calculate store 0 for each result, and ask Excel to recalculate.
        self._zero_is_unknown = is_on(attribute(main.root, "calcPr", "fullCalcOnLoad"))
        self._plain = CellFormat(NumberFormat("General", self._date1904), CellFont())
        self._styles = {str(index): style for index, style in enumerate(self._read_styles())}
        self._strings = [
            parse_text(node) for part in main.related("sharedStrings") for node in part.scan("si")
        ]
        self._cell_pictures = drawings.read_cell_pictures(main)

    def close(self) -> None:
        self._package.archive.close()

    def _read_styles(self) -> Iterator[CellFormat]:
        root = part.parse() if (part := self._main.first("styles")) else None
        compiled = cache(NumberFormat)
        fonts = dict(enumerate(map(CellFont.from_xml, find_all(root, "fonts//font"))))
        codes = BUILT_IN | {
            to_int(node.get("numFmtId")): node.get("formatCode", "")
            for node in find_all(root, "numFmts/numFmt")
        }
        for node in find_all(root, "cellXfs/xf"):
            code = codes.get(to_int(node.get("numFmtId")), "General")
            font = fonts.get(to_int(node.get("fontId")), CellFont())
            yield CellFormat(compiled(code, self._date1904), font)

    def sheet(self, index: int) -> Worksheet:
        entry = self._entries[index]
        sheet = Worksheet()
        if entry.get("state", "visible") != "visible":
            sheet.hidden.add("sheet")
        if not (identifier := entry.get(R + "id")):
            return sheet  # An old macro module is listed as a sheet, but has no part.
        if not (part := self._main.target(identifier)):
            raise corrupt("a sheet is missing")
        sheet.drawings = drawings.read_drawings(part, self._zero_is_unknown)
        sheet.notes += drawings.read_comments(part)
        self._read_sheet_part(sheet, part)
        return sheet

    def _read_sheet_part(self, sheet: Worksheet, part: Part) -> None:
        # Merged ranges come after the cells that they apply to, so the cells have to wait.
        sheet.rows = rows = Spool(self._scratch)
        number = -1
        for node in part.scan("row", "col", "mergeCell", "headerFooter"):
            name = local_name(node)
            if name == "row":
                number = to_int(node.get("r"), number + 2) - 1
                if cells := self._cells(node, sheet):
                    rows.append((number, cells))
                    if is_on(node.get("hidden")):
                        sheet.hidden.add("rows")
            elif name == "col" and is_on(node.get("hidden")):
                sheet.hidden.add("columns")
            elif name == "mergeCell" and (found := _RANGE.fullmatch(node.get("ref", ""))):
                end = int(found[4]) - 1, _column_index(found[3])
                sheet.merges.setdefault(int(found[2]) - 1, {})[_column_index(found[1])] = end
            elif name == "headerFooter":
                sheet.notes += margin_elements(_printed_margins(node))

    def _cells(self, row: Node, sheet: Worksheet) -> dict[int, str]:
        namespace = str(row.tag).removesuffix("row")
        value_tag, formula_tag, text_tag = namespace + "v", namespace + "f", namespace + "is"
        cells = {}
        column = -1
        for cell in row:
            address = cell.get("r")
            column = _column_index(address.rstrip(_DIGITS)) if address else column + 1
            value: str | RichText | None = None
            kind, is_formula = cell.get("t"), False
            for child in cell:
                tag = child.tag
                if tag == value_tag:
                    value = child.text or ("" if kind == "str" else None)
                elif tag == formula_tag:
                    is_formula = True
                elif tag == text_tag:
                    kind, value = "inlineStr", parse_text(child)
            if is_formula and (value is None or (self._zero_is_unknown and value in ("", "0"))):
                sheet.lacks_results = True
            elif kind == "e" and value == "#VALUE!" and cell.get("vm"):
                sheet.notes += self._cell_pictures
            elif value:
                style = self._styles.get(cell.get("s", "0"), self._plain)
                if text := sheet.format_cell(self._parse_value(value, kind), style).strip():
                    cells[column] = text
        return cells

    def _parse_value(self, value: str | RichText, kind: str | None) -> float | str | RichText:
        if not isinstance(value, str):
            return value
        match kind:
            case None | "n":
                try:
                    return float(value)
                except ValueError:
                    return value
            case "s":
                try:
                    return self._strings[to_int(value)]
                except IndexError:
                    raise corrupt("a cell's text is missing") from None
            case "b":
                return "TRUE" if is_on(value) else "FALSE"
            case "d":
                return _date_to_serial(value, self._date1904)
            case "str":
                return unescape(value)
        return value


def _printed_margins(node: Node) -> Iterator[tuple[Category, str]]:
    """Yield the headers and footers that are in use, with their codes."""
    for margin in node:
        name = local_name(margin)
        category = Category.HEADER if name.endswith("Header") else Category.FOOTER
        switch = _MARGIN_SWITCHES.get(name.removesuffix(category))
        if switch is None or is_on(node.get(switch)):
            yield category, unescape(margin.text or "")


@cache
def _column_index(letters: str) -> int:
    """Return a column's index from its letters: 0 for A."""
    return sum((ord(letter) % 32) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _date_to_serial(moment: str, date1904: bool) -> float:
    """Convert an ISO 8601 date or time, as Strict files write them, to Excel's count of days."""
    epoch = datetime(1904, 1, 1) if date1904 else datetime(1899, 12, 30)
    with corrupt_on_error("a value that must be a date is not one"):
        if moment[2:3] == ":":
            parsed = datetime.combine(epoch, time.fromisoformat(moment))
        else:
            parsed = datetime.fromisoformat(moment)
    return (parsed.replace(tzinfo=None) - epoch).total_seconds() / 86400
