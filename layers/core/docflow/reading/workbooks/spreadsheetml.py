"""Read an Excel 2003 XML workbook, which web applications often export as `.xls`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from docflow.model.elements import Category, Item
from docflow.reading.hidden import WHITE
from docflow.reading.office.strip_links import parse_xml
from docflow.reading.ooxml.colours import NoColour, Paint, from_hex
from docflow.reading.ooxml.nodes import Node, find, find_all, is_on, local_name, to_float, to_int
from docflow.reading.ooxml.number_formats import BUILT_IN, NumberFormat
from docflow.reading.source import Source
from docflow.reading.workbooks import conditions, read_sheets
from docflow.reading.workbooks.areas import MAX_COLUMNS, Area, address, parse_areas
from docflow.reading.workbooks.conversion import converted
from docflow.reading.workbooks.links import formula_link
from docflow.reading.workbooks.ods.styles import local_attributes
from docflow.reading.workbooks.styles import CellFont, CellFormat, Override, named_colour
from docflow.reading.workbooks.text import comment, date_to_serial, printed_margins
from docflow.reading.workbooks.worksheet import Rule, StoredCells, Value, Worksheet

_SHIFTS = {"Sup": 1, "Sub": -1, "Superscript": 1, "Subscript": -1}
# fmt: off
_NAMED_FORMATS = {
    "General Number": "General", "Fixed": BUILT_IN[2], "Standard": BUILT_IN[4],
    "Percent": BUILT_IN[10], "Scientific": BUILT_IN[11], "Currency": BUILT_IN[7],
    "Euro Currency": '"€"#,##0.00;("€"#,##0.00)', "General Date": BUILT_IN[22],
    "Long Date": "dddd, mmmm d, yyyy", "Medium Date": BUILT_IN[15], "Short Date": BUILT_IN[14],
    "Long Time": BUILT_IN[19], "Medium Time": BUILT_IN[18], "Short Time": BUILT_IN[20],
    "Yes/No": '"Yes";"Yes";"No"', "True/False": '"True";"True";"False"',
    "On/Off": '"On";"On";"Off"',
}
# fmt: on
_AXIS = r"(?:\[(-?\d{1,7})\]|(\d{1,7}))?"
_R1C1 = re.compile(rf'"[^"]*"|\b(R{_AXIS})?(C{_AXIS})?(?<=[RC\d\]])(?![\w(])')
_CSS_PROPERTY = re.compile(r"([\w-]+) *: *([^;]*)")


def read(source: Source) -> Iterator[Item]:
    convert = partial(converted, xml_filter="MS Excel 2003 XML Orcus")
    return read_sheets(source, XmlWorkbook(source), convert)


class XmlWorkbook:
    """A parsed Excel 2003 XML file."""

    def __init__(self, source: Source) -> None:
        root = parse_xml(source.path.read_bytes())
        self._sheets = find_all(root, "Worksheet")
        self.names = [_attributes(sheet).get("Name", "") for sheet in self._sheets]
        states = (sheet.findtext("{*}WorksheetOptions/{*}Visible", "") for sheet in self._sheets)
        self.hidden = {index for index, state in enumerate(states) if "Hidden" in state}
        self.defined_names: dict[str, str] = {}
        # Programs that cannot calculate store 0 for each result. Excel states its version.
        self._zero_is_unknown = find(root, "DocumentProperties/Version") is None
        self._styles = {_attributes(s).get("ID"): s for s in find_all(root, "Styles/Style")}
        self._formats: list[CellFormat] = []
        self._format_index = cache(self._add_format)

    def close(self) -> None:
        """Do nothing, since the file is already closed."""

    def sheet(self, index: int) -> Worksheet:
        node, sheet = self._sheets[index], Worksheet(styles=self._formats)
        table = find(node, "Table")
        column_styles: list[str | None] = [None] * MAX_COLUMNS
        for columns, _, stated in _numbered(table, "Column", "Span"):
            run = slice(columns.start, columns.stop)
            column_styles[run] = [stated.get("StyleID")] * len(column_styles[run])
            if _is_hidden(stated, "Width"):
                sheet.hidden_columns.append(columns)
        sheet.rows = rows = []
        for numbers, row, stated in _numbered(table, "Row", "Span"):
            if _is_hidden(stated, "Height"):
                sheet.hidden_rows.append(numbers)
            if cells := self._cells(row, numbers.start, column_styles, sheet):
                rows.append((numbers.start, cells))
        rows.sort(key=lambda row: row[0])
        for found in find_all(node, "AutoFilter[{*}AutoFilterColumn]"):
            sheet.filtered_rows += (
                a.filtered_rows for a in _areas(_attributes(found).get("Range"))
            )
        sheet.rules = [
            r for holder in find_all(node, "ConditionalFormatting") for r in _rules(holder)
        ]
        margins = (
            (category, _attributes(margin).get("Data", ""))
            for category in (Category.HEADER, Category.FOOTER)
            for margin in find_all(node, f"WorksheetOptions/PageSetup/{category}")
        )
        sheet.notes.append(printed_margins(margins))
        return sheet

    def _cells(
        self, row: Node, number: int, column_styles: list[str | None], sheet: Worksheet
    ) -> StoredCells:
        cells: StoredCells = []
        row_style = _attributes(row).get("StyleID")
        table_style = _attributes(row.getparent()).get("StyleID")
        for columns, cell, stated in _numbered(row, "Cell", "MergeAcross"):
            column, bottom = columns.start, number + max(to_int(stated.get("MergeDown")), 0)
            if bottom > number or columns[-1] > column:
                sheet.merges.append(Area(number, column, bottom, columns[-1]))
            if (note := find(cell, "Comment/Data")) is not None:
                sheet.notes.append(comment(number, column, tuple(_runs(note, CellFont()))))
            sheet.links += formula_link(stated.get("Formula", ""), number, column)
            if "HRef" in stated:
                sheet.links.append((Area(number, column, number, column), stated["HRef"]))
            name = (
                stated.get("StyleID")
                or row_style
                or column_styles[column % MAX_COLUMNS]
                or table_style
            )
            data = find(cell, "Data")
            is_date = _attributes(data).get("Type") == "DateTime"
            style = self._format_index(name, is_date)
            value = None if data is None else _value(data, self._formats[style].font)
            if "Formula" in stated and (data is None or (self._zero_is_unknown and not value)):
                sheet.lacks_results = True
            elif value is not None and value != "":
                cells.append((column, value, style))
        return cells

    def _add_format(self, name: str | None, is_date: bool) -> int:
        font, fill = self._inherited(name, "Font"), self._inherited(name, "Interior")
        code = self._inherited(name, "NumberFormat").get("Format", "General")
        code = "General Date" if is_date and code == "General" else code
        fills: dict[str, Paint] = {"None": WHITE, "Solid": _colour(fill.get("Color"))}
        self._formats.append(
            CellFormat(
                NumberFormat(_NAMED_FORMATS.get(code, code), False),
                CellFont(
                    font.get("FontName"),
                    _SHIFTS.get(font.get("VerticalAlign", ""), 0),
                    is_on(font.get("StrikeThrough")),
                    _colour(font.get("Color")),
                ),
                fills.get(fill.get("Pattern", "" if fill else "None"), NoColour.UNKNOWN),
            )
        )
        return len(self._formats) - 1

    def _inherited(self, name: str | None, part: str) -> dict[str, str]:
        """Return the attributes of a style's `Font` or other part, or of its nearest ancestor's."""
        seen = set()
        while name not in seen:
            seen.add(name)
            if (found := find(style := self._styles.get(name), part)) is not None:
                return _attributes(found)
            name = _attributes(style).get("Parent", "Default")
        return {}


def _attributes(node: Node | None) -> dict[str, str]:
    return {} if node is None else local_attributes(node)


def _numbered(
    parent: Node | None, name: str, span: str
) -> Iterator[tuple[range, Node, dict[str, str]]]:
    """Yield each row, column or cell with the numbers that it takes, and its attributes."""
    numbers = range(0)
    for node in find_all(parent, name):
        stated = _attributes(node)
        first = max(to_int(stated.get("Index"), numbers.stop + 1) - 1, 0)
        numbers = range(first, first + 1 + max(to_int(stated.get(span)), 0))
        yield numbers, node, stated


def _is_hidden(stated: dict[str, str], size: str) -> bool:
    is_fixed = not is_on(stated.get(f"AutoFit{size}", "1"))
    return is_on(stated.get("Hidden")) or (is_fixed and not to_float(stated.get(size, "1")))


def _value(data: Node, font: CellFont) -> Value:
    if len(data):
        return tuple(_runs(data, font))
    text = data.text or ""
    with suppress(ValueError):
        match _attributes(data).get("Type"):
            case "Number":
                return float(text)
            case "Boolean":
                return is_on(text)
            case "DateTime":
                days = date_to_serial(text, False)
                return days - 1 if 1 <= days < 61 else days  # Excel counts a 29 February 1900.
    return text


def _runs(node: Node, font: CellFont) -> Iterator[tuple[str, CellFont]]:
    """Yield the runs of text that is marked up as in HTML."""
    stated, name = _attributes(node), local_name(node)
    font = CellFont(
        stated.get("Face", font.name),
        _SHIFTS.get(name, font.shift),
        font.is_struck or name == "S",
        _colour(stated["Color"]) if "Color" in stated else font.colour,
    )
    yield node.text or "", font
    for child in node:
        yield from _runs(child, font) if isinstance(child.tag, str) else ()
        yield child.tail or "", font


def _colour(value: str | None) -> Paint:
    return from_hex(value) or named_colour(value or "")


def _rules(holder: Node) -> Iterator[Rule]:
    areas = _areas(holder.findtext("{*}Range"))
    for node in find_all(holder, "Condition") if areas else ():
        origin = areas[0].top, areas[0].left
        operands = [_to_a1(node.findtext(f"{{*}}Value{n}", ""), origin) for n in (1, 2)]
        qualifier = node.findtext("{*}Qualifier", "").replace("OrEqual", "ThanOrEqual")
        qualifier = re.sub("(Less|Greater)$", r"\1Than", qualifier)
        formula = conditions.comparison(qualifier, operands) if qualifier else operands[0]
        look = dict(_CSS_PROPERTY.findall(_attributes(find(node, "Format")).get("Style", "")))
        override = Override(
            None,
            look["text-line-through"] != "none" if "text-line-through" in look else None,
            _colour(look["color"]) if "color" in look else None,
            _colour(look["background"]) if "background" in look else None,
        )
        yield Rule(areas, formula, origin, override)


def _areas(references: str | None) -> list[Area]:
    return parse_areas(_to_a1(references or "", (0, 0)).replace(",", " "))


def _to_a1(formula: str, origin: tuple[int, int]) -> str:
    """Rewrite references such as `RC[-1]` as they read in the cell at the origin."""

    def rewrite(found: re.Match[str]) -> str:
        has_row, row_offset, row, has_column, column_offset, column = found.groups()
        if not (has_row or has_column):
            return found[0]
        index = int(column) - 1 if column else origin[1] + int(column_offset or 0)
        letters = "$" * bool(column) + address(0, index)[:-1] if has_column else ""
        digits = f"${row}" if row else str(origin[0] + int(row_offset or 0) + 1)
        return letters + (digits if has_row else "")

    return _R1C1.sub(rewrite, formula)
