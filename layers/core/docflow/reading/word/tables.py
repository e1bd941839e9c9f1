"""Read a Word table, turning its merged cells into row and column spans."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from docflow.model.elements import Category, Cell, Element, Table
from docflow.reading.ooxml.blocks import Block, split_cell
from docflow.reading.ooxml.nodes import Node, W, attribute, find, is_on, is_set, to_int
from docflow.reading.word.colours import CLEAR, UNKNOWN
from docflow.reading.word.hiding import DELETED, HIDDEN, is_all_deleted, warn_if_filled
from docflow.reading.word.styles import CellFormat, WordStyles

_WRAPPERS = {W + name for name in ("sdt", "sdtContent", "customXml", "ins", "moveTo")}
_LOOK_BITS = ("firstRow", "lastRow", "firstColumn", "lastColumn", "noHBand", "noVBand")
_FIRST_LOOK_BIT = 0x20
_DEFAULT_LOOK = "04A0"
_CORNERS = {
    "nwCell": {"firstRow", "firstCol"},
    "neCell": {"firstRow", "lastCol"},
    "swCell": {"lastRow", "firstCol"},
    "seCell": {"lastRow", "lastCol"},
}

CellReader = Callable[[Node, CellFormat, bool], list[Block]]
"""Takes a cell, its format, and whether a tracked change deletes it."""
_Columns = dict[int, tuple[list[Cell], int]]
"""For each column of a row, the row in which its cell starts, and the cell's index there."""


class TableReader:
    """Reads one `w:tbl`."""

    def __init__(
        self, table: Node, styles: WordStyles, read_cell: CellReader, keeps_hidden: bool
    ) -> None:
        self._table = table
        self._styles = styles
        self._read_cell = read_cell
        self._keeps_hidden = keeps_hidden
        self._look = _look(table)
        self._style = attribute(table, "tblPr/tblStyle")
        self._shading = styles.direct(find(table, "tblPr")).get("shd")
        self._band_sizes = {
            way: max(to_int(styles.table_property(table, f"tblStyle{way}BandSize")), 1)
            for way in ("Row", "Col")
        }
        self._following: list[Block] = []

    def read(self) -> list[Block]:
        """Return the table, followed by the pictures and warnings of its cells."""
        nodes = list(filter(self._is_row_read, _children(self._table, "tr")))
        repeated = next((n for n, row in enumerate(nodes) if not _has(row, "trPr/tblHeader")), 0)
        has_header = is_on(attribute(self._table, "tblPr/tblLook", "firstRow") or "1")
        rows: list[list[Cell]] = []
        above: _Columns = {}
        for index, row in enumerate(nodes):
            start = len(self._following)
            regions = self._regions("Row", index, len(nodes), repeated or 1)
            cells, here = self._read_row(row, regions, above)
            is_merged = any(first_row is not cells for first_row, _ in here.values())
            is_blank = not (is_merged or any(cell.content for cell in cells))
            # In DOC, RTF and ODT, a row is hidden by hiding its text.
            if is_blank and HIDDEN in self._following[start:]:
                above = {}
            else:
                rows.append(cells)
                above = here
        return [Element(Category.TABLE, Table(rows, repeated or int(has_header))), *self._following]

    def _is_row_read(self, row: Node) -> bool:
        is_deleted = _has(row, "trPr/del") or is_all_deleted(row)
        if self._keeps_hidden or not (is_deleted or _has(row, "trPr/hidden")):
            return True
        self._following += warn_if_filled(row, DELETED if is_deleted else HIDDEN)
        return False

    def _read_row(
        self, row: Node, row_regions: list[str], above: _Columns
    ) -> tuple[list[Cell], _Columns]:
        """Return the cells that start in a row, and extend those that are merged into it."""
        column = to_int(attribute(row, "trPr/gridBefore"))
        cells = [Cell((), colspan=column)] if column else []
        here = {}
        nodes = list(_children(row, "tc"))
        is_row_deleted = self._keeps_hidden and _has(row, "trPr/del")
        row_shading = self._styles.direct(find(row, "tblPrEx")).get("shd", self._shading)
        for index, node in enumerate(nodes):
            holder = find(node, "tcPr")
            properties = {} if holder is None else {c.tag: c.get(W + "val") for c in holder}
            is_deleted = is_row_deleted or W + "cellDel" in properties
            if is_deleted and not self._keeps_hidden:
                self._following += warn_if_filled(node, DELETED)
                continue
            width = to_int(properties.get(W + "gridSpan"), 1)
            is_covered = True
            if properties.get(W + "vMerge", "restart") != "restart" and column in above:
                owner, at = here[column] = above[column]
                owner[at] = replace(owner[at], rowspan=owner[at].rowspan + 1)
            elif properties.get(W + "hMerge", "restart") != "restart" and cells:
                owner, at = cells, len(cells) - 1
                owner[at] = replace(owner[at], colspan=owner[at].colspan + width)
            else:
                owner, at = here[column] = cells, len(cells)
                cells.append(Cell((), colspan=width))
                is_covered = False
            column += width
            if is_covered:  # Word does not show what a merge covers, nor count its list items.
                warnings = warn_if_filled(node, HIDDEN)
                if not (warnings and self._keeps_hidden):
                    self._following += warnings
                    continue
            regions = self._regions("Col", index, len(nodes)) + row_regions
            cell_format = self._format(regions, self._styles.direct(holder).get("shd"), row_shading)
            content, others = split_cell(self._read_cell(node, cell_format, is_deleted))
            owner[at] = Cell(owner[at].content + content, owner[at].rowspan, owner[at].colspan)
            self._following += others
        return cells, here

    def _regions(self, way: str, index: int, count: int, heads: int = 1) -> list[str]:
        """Return the regions of the table's style that a row or a column is in."""
        name, direction = ("Row", "Horz") if way == "Row" else ("Column", "Vert")
        heads *= f"first{name}" in self._look
        if index < heads:
            return [f"first{way}"]
        band = f"band{(index - heads) // self._band_sizes[way] % 2 + 1}{direction}"
        is_last = index == count - 1 and f"last{name}" in self._look
        return [band] * (f"no{direction[0]}Band" not in self._look) + [f"last{way}"] * is_last

    def _format(self, regions: list[str], own: str | None, of_row: str | None) -> CellFormat:
        corners = [name for name, pair in _CORNERS.items() if pair.issubset(regions)]
        ordered = sorted(regions, key=lambda region: not region.startswith("band"))
        shading, run = self._styles.cell_format(self._style, ("wholeTable", *ordered, *corners))
        # Where these layers disagree, Word and LibreOffice do not show the same one.
        if own is not None:
            return CellFormat(own or (UNKNOWN if shading or of_row else CLEAR), run)
        return CellFormat(UNKNOWN if shading and of_row else shading or of_row or CLEAR, run)


def _look(table: Node) -> set[str]:
    """Return which of its style's regions a table turns on, by the names of `w:tblLook`."""
    digits = attribute(table, "tblPr/tblLook") or _DEFAULT_LOOK
    bits = int(digits, 16) if re.fullmatch("[0-9a-fA-F]+", digits) else 0
    stated = {name: attribute(table, "tblPr/tblLook", name) for name in _LOOK_BITS}
    return {
        name
        for place, (name, value) in enumerate(stated.items())
        if (is_on(value) if value else bits & _FIRST_LOOK_BIT << place)
    }


def _has(row: Node, path: str) -> bool:
    return is_set(find(row, path))


def _children(parent: Node, name: str) -> Iterator[Node]:
    """Yield the children with this name, looking inside content controls and insertions."""
    for child in parent:
        if child.tag == W + name:
            yield child
        elif child.tag in _WRAPPERS:
            yield from _children(child, name)
