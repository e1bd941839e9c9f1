"""Read an ODS or FODS file's sheets in one pass. Each cell stores its text as it was last shown."""

import re
from collections.abc import Iterator
from zipfile import is_zipfile

from lxml import etree

from docflow.model.errors import Rejected
from docflow.reading.office.libreoffice import check_package
from docflow.reading.office.odf_repair import DRAW, OFFICE, TABLE
from docflow.reading.office.strip_links import parse_xml
from docflow.reading.ooxml.nodes import Node, local_name, to_int
from docflow.reading.ooxml.package import Package, Part
from docflow.reading.source import Source
from docflow.reading.workbooks.areas import MAX_COLUMNS, Area
from docflow.reading.workbooks.links import formula_link
from docflow.reading.workbooks.ods.drawings import (
    embedded_file,
    is_inside_drawing,
    without_drawings,
)
from docflow.reading.workbooks.ods.rules import listed_rules, mapped_rules
from docflow.reading.workbooks.ods.styles import OdsStyles
from docflow.reading.workbooks.spool import Spool
from docflow.reading.workbooks.text import comment, date_to_serial
from docflow.reading.workbooks.worksheet import (
    HIDDEN_DRAWING,
    Anchored,
    Preformatted,
    StoredCells,
    Value,
    Worksheet,
)

_STYLE_HOLDERS = ("font-face-decls", "styles", "automatic-styles", "master-styles")
_SCANNED = (*_STYLE_HOLDERS, "shapes", "table-column", "table-row", "conditional-format", "table")
_FORMATTED_KINDS = ("percentage", "time", "boolean")
_VALUES = tuple(f"{OFFICE}{kind}value" for kind in ("", "string-", "date-", "time-", "boolean-"))
_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M(\d+\.?\d*)S")
_NO_LENGTH = re.compile(r"0*\.?0*[a-z]{2}")
_MAX_REPEATED_CELLS = 5_000_000
_CHARACTERS_PER_CELL = 50
"""A cell with more text counts as several."""


class OdsWorkbook:
    """An open ODS or FODS file, all of whose sheets are read at once."""

    def __init__(self, source: Source) -> None:
        self.names: list[str] = []
        self.hidden: set[int] = set()
        self.defined_names: dict[str, str] = {}
        self._source = source
        self._package = Package(source) if is_zipfile(source.path) else None
        self._styles = OdsStyles()
        self._sheets: list[Worksheet] = []
        self._repeated_cells = 0
        self._drawings_hidden: list[bool] = []
        """Whether each drawing in a cell is left out, in the order of the file."""
        self._start_sheet()
        for node in self._nodes():
            if not is_inside_drawing(node):
                self._read(node)

    def close(self) -> None:
        if self._package:
            self._package.archive.close()

    def sheet(self, index: int) -> Worksheet:
        return self._sheets[index]

    def without_hidden_drawings(self) -> Source:
        """Return the file for LibreOffice, which would move such drawings to a cell that shows."""
        if not any(self._drawings_hidden):
            return self._source
        return without_drawings(self._source, self._package, self._drawings_hidden)

    def _nodes(self) -> Iterator[Node]:
        """Yield the elements that are read, each at its end."""
        if not (package := self._package):
            root = parse_xml(self._source.path.read_bytes())
            etree.strip_tags(root, etree.Comment)
            return (node for _, node in etree.iterwalk(root, tag=[f"{{*}}{n}" for n in _SCANNED]))
        check_package(package)
        if styles := package.get("styles.xml"):
            for holder in styles.parse():
                if local_name(holder) != "automatic-styles":  # Their names are not the sheets'.
                    self._styles.add(holder)
        return Part(package, "content.xml").scan(*_SCANNED)

    def _start_sheet(self) -> None:
        self._rows = Spool[StoredCells](self._source.scratch)
        self._sheet = Worksheet(self._rows, self._styles.cell_formats)
        self._row = 0
        self._column_styles: list[str | None] = []

    def _read(self, node: Node) -> None:
        match local_name(node):
            case "shapes":
                for drawing in node:
                    self._add_drawing(drawing)
            case "table-column":
                first = len(self._column_styles)
                columns = range(first, min(first + _repeats(node, "columns"), MAX_COLUMNS))
                self._column_styles += [node.get(TABLE + "default-cell-style-name")] * len(columns)
                if self._is_hidden(node, "column-width"):
                    self._sheet.hidden_columns.append(columns)
            case "table-row":
                self._add_rows(node)
            case "conditional-format":
                self._sheet.rules += listed_rules(node, self._styles)
            case "table":
                self._add_sheet(node)
                self._start_sheet()
            case _:
                self._styles.add(node)

    def _is_hidden(self, node: Node, size_property: str) -> bool:
        """Whether a row or a column is hidden, and not by a filter or an outline."""
        size = self._styles.properties(node.get(TABLE + "style-name")).get(size_property, "")
        is_hidden = node.get(TABLE + "visibility") == "collapse" or _NO_LENGTH.fullmatch(size)
        groups = node.iterancestors(f"{TABLE}{local_name(node)}-group")
        return bool(is_hidden) and next(groups, None) is None

    def _add_sheet(self, table: Node) -> None:
        name, style = table.get(TABLE + "name", ""), table.get(TABLE + "style-name")
        is_linked = next(table.iterancestors(TABLE + "dde-link"), None) is not None
        if is_linked or (name.startswith("'") and "'#" in name):
            return  # This is a cache of another file's cells, which is never shown.
        if self._styles.properties(style).get("display") == "false":
            self.hidden.add(len(self.names))
        # LibreOffice writes both forms, and its own list has more kinds of rule.
        self._sheet.rules = self._sheet.rules or list(mapped_rules(self._styles))
        self._sheet.notes.append(self._styles.margins(style))
        self.names.append(name or f"Sheet{len(self.names) + 1}")
        self._sheets.append(self._sheet)

    def _add_rows(self, node: Node) -> None:
        rows = range(self._row, self._row + _repeats(node, "rows"))
        if self._is_hidden(node, "row-height"):
            self._sheet.hidden_rows.append(rows)
        if cells := self._cells(node, rows.stop - rows.start):
            for number in rows:
                self._rows.append((number, cells))
        self._row = rows.stop

    def _cells(self, row: Node, row_count: int) -> StoredCells:
        cells: StoredCells = []
        column, row_style = 0, row.get(TABLE + "default-cell-style-name")
        for cell in row:
            count = _repeats(cell, "columns")
            self._add_cell_extras(cell, column)
            default = self._column_styles[column] if column < len(self._column_styles) else None
            style = cell.get(TABLE + "style-name", row_style or default)
            value = self._value(cell, style)
            columns = range(column, max(min(column + count, MAX_COLUMNS), column + 1))
            if len(columns) * row_count > 1 and (value is not None or _is_filled(cell)):
                self._count_repeats(len(columns) * row_count, value or "")
            if value is not None:
                cells += [(at, value, self._styles.index(style)) for at in columns]
            column += count
        return cells

    def _add_cell_extras(self, cell: Node, column: int) -> None:
        """Add the merged range that a cell starts, its formula's link, its comment and drawings."""
        if formula := cell.get(TABLE + "formula"):
            self._sheet.links += formula_link(formula, self._row, column)
        height = to_int(cell.get(TABLE + "number-rows-spanned"), 1)
        width = to_int(cell.get(TABLE + "number-columns-spanned"), 1)
        if height > 1 or width > 1:
            bottom, right = self._row + max(height, 1) - 1, column + max(width, 1) - 1
            self._sheet.merges.append(Area(self._row, column, bottom, right))
        for child in cell:
            if child.tag == OFFICE + "annotation":
                self._sheet.notes.append(comment(self._row, column, self._styles.runs(child)))
            elif str(child.tag).startswith(DRAW):
                rows, columns = self._sheet.hidden_rows[-1:], self._sheet.hidden_columns
                is_hidden = any(self._row in r for r in rows) or any(column in c for c in columns)
                self._drawings_hidden.append(is_hidden and not self._source.keeps_hidden)
                if self._drawings_hidden[-1]:
                    self._sheet.notes.append(Anchored([HIDDEN_DRAWING]))
                else:
                    self._add_drawing(child)

    def _add_drawing(self, drawing: Node) -> None:
        if items := embedded_file(drawing, self._package, self._source):
            self._sheet.notes.append(Anchored(items))
        else:
            self._sheet.lacks_drawings = True

    def _count_repeats(self, count: int, value: Value) -> None:
        """Refuse a file whose few bytes stand for more cells than could be written out."""
        text = value.text if isinstance(value, Preformatted) else value
        length = sum(len(run) for run, _ in text) if isinstance(text, tuple) else len(str(text))
        self._repeated_cells += count * (1 + length // _CHARACTERS_PER_CELL)
        if self._repeated_cells > _MAX_REPEATED_CELLS:
            raise Rejected(
                "too-large",
                f"The workbook repeats values over more than {_MAX_REPEATED_CELLS:,} cells. "
                "Clear the rows or columns that were filled to the end of a sheet.",
            )

    def _value(self, cell: Node, style: str | None) -> Value | None:
        name, stored = next(((n, v) for n in _VALUES if (v := cell.get(n)) is not None), ("", None))
        if (text := self._styles.text(cell, style)) is not None:
            return (
                (text or None) if stored is None else Preformatted(_parse_value(name, stored), text)
            )
        # Some libraries store a value and no text. Only LibreOffice can then work out the text.
        is_formatted = style is not None or cell.get(OFFICE + "value-type") in _FORMATTED_KINDS
        is_formula = TABLE + "formula" in cell.attrib
        if stored != "" and (is_formula or (stored is not None and is_formatted)):
            self._sheet.lacks_results = True
            return None
        return Preformatted(_parse_value(name, stored), stored) if stored else None


def _is_filled(cell: Node) -> bool:
    """Whether a cell has a value or a formula, even if it has no text."""
    return any(name in cell.attrib for name in (*_VALUES, TABLE + "formula"))


def _parse_value(name: str, stored: str) -> float | bool | str:
    """Parse the attribute that holds a cell's value. One that is not valid stays text."""
    try:
        match name.removeprefix(OFFICE):
            case "value":
                return float(stored)
            case "boolean-value":
                return stored == "true"
            case "date-value":
                return date_to_serial(stored, False)
            case "time-value" if found := _DURATION.fullmatch(stored):
                hours, minutes, seconds = map(float, found.groups()[1:])
                return (hours / 24 + minutes / 1440 + seconds / 86400) * (-1 if found[1] else 1)
    except ValueError:
        pass
    return stored


def _repeats(node: Node, axis: str) -> int:
    return max(to_int(node.get(f"{TABLE}number-{axis}-repeated"), 1), 1)
