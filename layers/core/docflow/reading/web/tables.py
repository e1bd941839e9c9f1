"""Find the rows and cells of a table, whether tags, ARIA roles or styles make it one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import Style
from docflow.reading.web import dom
from docflow.reading.web.computed_style import ComputedStyle
from docflow.reading.web.paint import is_out_of_flow

Resolve = Callable[[Node, ComputedStyle], ComputedStyle | None]

_MAX_WRAPPERS = 6
_MAX_PLAIN_CELL_CHARS = 200
_ROW_DISPLAYS = ("table-row", "flex", "grid", "contents", "table")
_CELL_ROLES = ("cell", "gridcell", "columnheader", "rowheader")
_ANY_CELL = ", ".join(f"[role={role}]" for role in _CELL_ROLES)
_HEADING_WITH_TEXT = ":is(h1, h2, h3) + :is(p, div, ul, ol)"
_STRUCTURE_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6", "li", "table", "pre", "textarea")
_STRUCTURE = ", ".join([*_STRUCTURE_TAGS, ":is(p, div) + :is(p, div)"])
_MORE_THAN_TEXT = {"h1", "h2", "h3", "img", "input", "li", "math", "svg", "canvas", "template"}
_MORE_THAN_TEXT |= {"iframe", "embed", "object", "video", "audio"}
_REPEAT = re.compile(r"repeat\(\s*(\d{1,2})\s*,([^()]*)\)")
_TRACK_FUNCTION = re.compile(r"(?:minmax|fit-content|calc|min|max)\([^()]*\)")
_LINE_NAMES = re.compile(r"\[[^\]]*\]")
_HEADER_NAME = re.compile(r"(?<![a-z])(?:t?head(?:er|ing)?|hdr|th)(?![a-z])")


@dataclass(slots=True)
class Box:
    """An element with its style."""

    node: Node
    style: ComputedStyle


class TableRow(NamedTuple):
    """The cells of a row."""

    cells: list[Box]
    is_header: bool
    rows_left: int
    """In its row group, itself included. No cell spans more."""
    boxes: tuple[Box, ...] = ()
    """The row's own element, after that of its group if it is the group's first."""


@dataclass
class TableParts:
    """A table's rows, and its caption and other content that lies in no cell."""

    rows: list[TableRow] = field(default_factory=list)
    captions: list[Box] = field(default_factory=list)
    is_all_text: bool = False
    """It has no heading, and nothing that a cell without text could show."""


class TableFinder:
    """Finds the tables of one page. `resolve` gives the style of a node that is not left out."""

    def __init__(self, page: dom.Page, resolve: Resolve, is_mail: bool) -> None:
        self._page = page
        self._resolve = resolve
        self._is_mail = is_mail

    def table(self, box: Box) -> TableParts | None:
        """Return the parts of the table that the element is, or None if it only places things."""
        if box.node.tag == "table":
            is_all_text = box.node.mem_id not in self._hold_more_than_text
            is_layout = _is_layout_table(box.node, is_all_text, self._is_mail)
            return None if is_layout else self._tagged_table(box, is_all_text)
        if box.style.display.endswith("grid") and not box.node.css_matches("[role=row]"):
            return self._grid(box)
        parts = TableParts()
        if not self._collect_rows(box, parts, _MAX_WRAPPERS):
            return None
        rows = [row._replace(rows_left=len(parts.rows) - n) for n, row in enumerate(parts.rows)]
        is_stated = bool(rows) and "role" in box.node.attrs
        return TableParts(rows, parts.captions) if is_stated or _holds_data(rows) else None

    def run_of_rows(
        self, first: Box, parent: ComputedStyle
    ) -> tuple[list[Node], TableParts | None]:
        """Return the like rows that start here and have no table around them, and their table."""
        run: list[Box] = []
        rows: list[list[Box]] = []
        box: Box | None = first
        while box and box.node.tag == first.node.tag and box.style.display == first.style.display:
            cells = self._side_by_side(box)
            if not _is_plain_row(box, cells) or (rows and len(cells) != len(rows[0])):
                break
            run.append(box)
            rows.append(cells)
            following = dom.neighbour(box.node, "next")
            style = following and self._resolve(following, parent)
            box = Box(following, style) if following and style else None
        nodes = [box.node for box in run]
        return nodes, _plain_table(rows, run) if len(nodes) > 1 and _are_alike(nodes) else None

    @cached_property
    def _hold_more_than_text(self) -> set[int]:
        holders: set[int] = set()
        for tag in self._page.tags & _MORE_THAN_TEXT:
            for node in self._page.root.css(tag):
                lineage = (outer.mem_id for outer in dom.lineage(node))
                holders.update(takewhile(lambda identity: identity not in holders, lineage))
        return holders

    def _boxes(self, parent: Box, *tags: str) -> list[Box]:
        """Return the children that are read, or if tags are given, those that have one of them."""
        resolve, outer = self._resolve, parent.style
        return [
            Box(node, style)
            for node in parent.node.iter()
            if (style := resolve(node, outer)) and (not tags or style.tag in tags)
        ]

    def _side_by_side(self, row: Box) -> list[Box]:
        """Return the children if they are set in a row, by its display or by their own widths."""
        if row.style.display in _ROW_DISPLAYS:
            return self._boxes(row)
        cells = []
        for node in row.node.iter():
            if style := self._resolve(node, row.style):
                is_beside = style.display == "inline-block" or "float" in style.declared
                if not (style.display == "table-cell" or (is_beside and "width" in style.declared)):
                    return []
                cells.append(Box(node, style))
        return cells

    def _tagged_table(self, table: Box, is_all_text: bool) -> TableParts:
        children = self._boxes(table)
        parts = TableParts([], [box for box in children if box.style.tag == "caption"], is_all_text)
        for group in [
            each
            for tag in ("thead", "tbody", "tfoot")
            for each in children
            if each.style.tag == tag
        ]:
            rows = self._boxes(group, "tr")
            for index, row in enumerate(rows):
                cells = self._boxes(row, "td", "th")
                is_header = group.node.tag == "thead" or _is_header_row(cells)
                boxes = (row,) if index else (group, row)
                parts.rows.append(TableRow(cells, is_header, len(rows) - index, boxes))
        return parts

    def _collect_rows(self, outer: Box, parts: TableParts, depth: int) -> bool:
        """Add the rows under a table or a wrapper. Return False if text would be left over."""
        for box in self._boxes(outer):
            node, display = box.node, box.style.display
            if node.attrs.get("role") == "row" or display == "table-row":
                if dom.has_own_text(node):
                    return False
                cells = list(self._cells(box, _MAX_WRAPPERS))
                is_header = outer.style.display == "table-header-group" or _is_header_row(cells)
                is_header = is_header or (not parts.rows and _looks_like_header(cells, box))
                parts.rows.append(TableRow(cells, is_header, 1, (box,)))
            elif depth and (display.endswith("-group") or node.css_matches("[role=row]")):
                if not self._collect_rows(box, parts, depth - 1):
                    return False
            else:
                parts.captions.append(box)
        return not dom.has_own_text(outer.node)

    def _cells(self, row: Box, depth: int) -> Iterator[Box]:
        for box in self._boxes(row):
            is_cell = box.node.attrs.get("role") in _CELL_ROLES or dom.has_own_text(box.node)
            if depth and not is_cell and box.node.css_matches(_ANY_CELL):
                yield from self._cells(box, depth - 1)
            else:
                yield box

    def _grid(self, grid: Box) -> TableParts | None:
        """Return the table of a CSS grid whose items fill its columns, row by row."""
        declared = grid.style.declared
        width = _count_tracks(declared.get("grid-template-columns", ""))
        if width < 2 or "column" in declared.get("grid-auto-flow", "") or grid.node.tag == "dl":
            return None
        cells = self._boxes(grid)
        if len(cells) % width or not _is_plain_row(grid, cells):
            return None
        if any("grid-area" in cell.style.declared for cell in cells):
            return None
        return _plain_table([cells[at : at + width] for at in range(0, len(cells), width)], [])


def _is_layout_table(table: Node, is_all_text: bool, is_mail: bool) -> bool:
    """Whether the table only places things on the page, as in most newsletters and old sites."""
    groups = dom.children(table, "thead", "tbody", "tfoot")
    rows = [row for group in groups for row in dom.children(group, "tr")]

    def holds(selector: str) -> bool:
        return any(group.css_first(selector) for group in groups)

    def holds_article() -> bool:
        return not is_all_text and holds(_HEADING_WITH_TEXT)

    is_column = _fills_one_column(rows)
    if table.attrs.get("role") in ("presentation", "none"):
        # Receipts are marked so too, and their rows matter.
        return is_column or holds("table, h1, h2, h3")
    if len(rows) <= 1:  # Its `th` heads nothing: frameworks for mail make their columns of it.
        return is_column or (is_mail and holds("table")) or holds_article()
    has_signs = (is_mail or holds("table, h1, h2, h3, p + p")) if is_column else holds_article()
    return has_signs and not any(dom.children(row, "th") for row in rows)


def _fills_one_column(rows: list[Node]) -> bool:
    """Whether all other columns are empty, as those that make margins are."""
    filled = (
        column
        for cells in (dom.children(row, "td", "th") for row in rows)
        if len(cells) > 1
        for column, cell in enumerate(cells)
        if any(map(dom.has_content, cell.iter(include_text=True)))
    )
    first = next(filled, None)
    return all(column == first for column in filled)


def _holds_data(rows: list[TableRow]) -> bool:
    """Whether rows of `display: table-row` are more than the columns of a page."""
    cells = [cell.node for row in rows for cell in row.cells]
    filled = [row for row in rows if any(dom.has_words(cell.node) for cell in row.cells)]
    is_wide = len(cells) > len(rows) and len(filled) > 1
    return is_wide and not any(cell.css_matches(_HEADING_WITH_TEXT) for cell in cells)


def _is_header_row(cells: list[Box]) -> bool:
    """Whether the row is all headers, apart from an empty corner cell."""

    def is_header(cell: Box) -> bool:
        return cell.node.tag == "th" or cell.node.attrs.get("role") == "columnheader"

    if not cells or not is_header(cells[-1]):
        return False
    return all(map(is_header, cells[1:])) and (
        is_header(cells[0]) or not cells[0].node.text().strip()
    )


def _looks_like_header(cells: list[Box], *row: Box) -> bool:
    """Whether a first row is set in bold, or its class calls it a header."""
    classes = [(box.node.attrs.get("class") or "").lower() for box in (*row, *cells[-1:])]
    return any(map(_HEADER_NAME.search, classes)) or all(
        Style.BOLD in cell.style.inherited.emphasis for cell in cells
    )


def _is_plain_row(row: Box, cells: list[Box]) -> bool:
    """Whether the element holds nothing but short texts side by side."""
    return (
        len(cells) > 1
        and not (dom.has_own_text(row.node) or row.style.before or row.style.after)
        and not row.style.declared.get("flex-direction", "").startswith(("column", "row-reverse"))
        and not any(
            is_out_of_flow(cell.style.declared)
            or cell.node.tag in _STRUCTURE_TAGS
            or any(inner.css_matches(_STRUCTURE) for inner in dom.elements(cell.node))
            or len(" ".join(cell.node.text().split())) > _MAX_PLAIN_CELL_CHARS
            for cell in cells
        )
    )


def _are_alike(rows: list[Node]) -> bool:
    """Whether rows are of one kind. The first may be a header, and the last a total."""
    classes = [set((row.attrs.get("class") or "").split()) for row in rows]
    return len(rows) > 2 or not any(classes) or bool(set.intersection(*classes))


def _plain_table(rows: list[list[Box]], elements: list[Box]) -> TableParts | None:
    """Return a table if several rows and columns have words, and not only those of links."""
    columns = list(zip(*rows, strict=True))
    worded = [column for column in columns if any(dom.has_words(cell.node) for cell in column)]
    is_menu = all(cell.node.css_matches("a, button") for column in worded for cell in column)
    if len(rows) < 2 or len(worded) < 2 or is_menu:
        return None
    boxes = [tuple(elements[at : at + 1]) for at in range(len(rows))]
    has_header = _looks_like_header(rows[0], *boxes[0]) and not _looks_like_header(
        rows[1], *boxes[1]
    )
    return TableParts(
        [TableRow(cells, has_header and not n, 1, boxes[n]) for n, cells in enumerate(rows)]
    )


def _count_tracks(template: str) -> int:
    """Return the number of columns that a grid's template fixes, or 0 if the layout decides."""
    template = _TRACK_FUNCTION.sub("track", _LINE_NAMES.sub("", template))
    template = _REPEAT.sub(lambda repeat: f" {repeat[2]} " * int(repeat[1]), template)
    return 0 if "(" in template else len(template.split())
