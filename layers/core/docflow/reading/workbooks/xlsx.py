"""Read an XLSX file's sheets in one pass each.

This reads the XML itself: openpyxl is several times slower and, when it streams, gives no merged
ranges, and cannot tell a formula that has no result from an empty cell.
"""

import re
from datetime import datetime, time
from functools import cache

from docflow.model.errors import corrupt
from docflow.reading.source import Source
from docflow.reading.workbooks import drawings
from docflow.reading.workbooks.display import BUILT_IN, NumberFormat
from docflow.reading.workbooks.package import (
    Node,
    Package,
    attribute,
    is_set,
    local_name,
    rich_text,
    unescaped,
)
from docflow.reading.workbooks.sheet import Sheet, Spool

_DIGITS = "0123456789"
_RANGE = re.compile(r"([A-Z]+)(\d+):([A-Z]+)(\d+)")


class Xlsx:
    def __init__(self, source: Source) -> None:
        self._scratch = source.scratch
        self._package = package = Package(source.path)
        [self._part] = package.linked("", "officeDocument")
        workbook = package.tree(self._part)
        self._entries = workbook.findall("{*}sheets/{*}sheet")
        self._links = package.links(self._part)
        self.names = [unescaped(entry.get("name", "")) for entry in self._entries]
        self._date1904 = is_set(workbook.find("{*}workbookPr"), "date1904")
        # Libraries that cannot calculate store 0 for each result, and ask Excel to do the work.
        self._zero_is_unknown = is_set(workbook.find("{*}calcPr"), "fullCalcOnLoad")
        self._general = NumberFormat("General", self._date1904)
        self._formats = self._number_formats()
        self._strings = [
            rich_text(node)
            for part in package.linked(self._part, "sharedStrings")
            for node in package.stream(part, "si")
        ]
        self._cell_pictures = drawings.cell_pictures(package, self._part)

    def close(self) -> None:
        self._package.close()

    def _number_formats(self) -> dict[str | None, NumberFormat]:
        """By a cell's `s` attribute."""
        formats: dict[str | None, NumberFormat] = {}
        compiled = cache(NumberFormat)
        for styles in map(self._package.tree, self._package.linked(self._part, "styles")):
            codes = BUILT_IN | {
                int(node.get("numFmtId", 0)): node.get("formatCode", "")
                for node in styles.iterfind("{*}numFmts/{*}numFmt")
            }
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                code = codes.get(int(style.get("numFmtId", 0)), "General")
                formats[str(index)] = compiled(code, self._date1904)
        return formats | {None: formats.get("0", self._general)}

    def sheet(self, index: int) -> Sheet:
        entry = self._entries[index]
        sheet = Sheet()
        if entry.get("state", "visible") != "visible":
            sheet.hidden.add("sheet")
        if not (link := self._links.get(attribute(entry, "id"))):
            return sheet  # A module of old macros is listed as a sheet, and has no part.
        if not link.part:
            raise corrupt("a sheet is missing")
        sheet.drawings = drawings.on_sheet(self._package, link.part)
        sheet.notes += drawings.comments(self._package, link.part)
        self._fill(sheet, link.part)
        return sheet

    def _fill(self, sheet: Sheet, part: str) -> None:
        # Merged ranges come after the cells that they apply to, so the cells have to wait.
        sheet.lines = lines = Spool(self._scratch)
        number = -1
        for node in self._package.stream(part, "row", "col", "mergeCell", "headerFooter"):
            name = local_name(node)
            if name == "row":
                number = int(node.get("r") or number + 2) - 1
                if cells := self._cells(node, sheet):
                    lines.append((number, cells))
                    if is_set(node, "hidden"):
                        sheet.hidden.add("rows")
            elif name == "col" and is_set(node, "hidden"):
                sheet.hidden.add("columns")
            elif name == "mergeCell" and (found := _RANGE.fullmatch(node.get("ref", ""))):
                end = int(found[4]) - 1, _column(found[3])
                sheet.merges.setdefault(int(found[2]) - 1, {})[_column(found[1])] = end
            elif name == "headerFooter":
                sheet.notes += drawings.margins(node)

    def _cells(self, row: Node, sheet: Sheet) -> dict[int, str]:
        namespace = str(row.tag).removesuffix("row")
        value_tag, formula_tag, text_tag = namespace + "v", namespace + "f", namespace + "is"
        cells = {}
        column = -1
        for cell in row:
            address = cell.get("r")
            column = _column(address.rstrip(_DIGITS)) if address else column + 1
            kind, value, is_formula = cell.get("t"), None, False
            for child in cell:
                tag = child.tag
                if tag == value_tag:
                    value = child.text or ("" if kind == "str" else None)
                elif tag == formula_tag:
                    is_formula = True
                elif tag == text_tag:
                    kind, value = "inlineStr", rich_text(child)
            if is_formula and (value is None or (self._zero_is_unknown and value in ("", "0"))):
                sheet.lacks_results = True
            elif kind == "e" and value == "#VALUE!" and cell.get("vm"):
                sheet.notes += self._cell_pictures
            elif value and (text := self._shown(value, kind, cell.get("s")).strip()):
                cells[column] = text
        return cells

    def _shown(self, value: str, kind: str | None, style: str | None) -> str:
        shown = self._formats.get(style, self._general)
        match kind:
            case None | "n":
                try:
                    return shown.number(float(value))
                except ValueError:
                    return value
            case "s":
                return shown.text(self._strings[int(value)])
            case "b":
                return "FALSE" if value in ("0", "false") else "TRUE"
            case "d":
                return shown.number(_serial(value, self._date1904))
            case "str":
                return shown.text(unescaped(value))
            case "inlineStr":
                return shown.text(value)
        return value


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) % 32) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _serial(moment: str, date1904: bool) -> float:
    """Strict files write dates and times in ISO 8601."""
    epoch = datetime(1904, 1, 1) if date1904 else datetime(1899, 12, 30)
    if moment[2:3] == ":":
        parsed = datetime.combine(epoch, time.fromisoformat(moment))
    else:
        parsed = datetime.fromisoformat(moment)
    return (parsed.replace(tzinfo=None) - epoch).total_seconds() / 86400
