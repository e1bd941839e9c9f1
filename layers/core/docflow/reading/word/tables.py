"""Read a Word table, turning its merged cells into row and column spans."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from docflow.model.elements import Category, Cell, Element, Table
from docflow.reading.ooxml.blocks import HIDDEN, Block, split_cell
from docflow.reading.ooxml.nodes import Node, W, attribute, find, is_on, to_int

CellReader = Callable[[Node], Iterable[Block]]

_WRAPPERS = {W + name for name in ("sdt", "sdtContent", "customXml", "ins", "moveTo")}


def read_table(table: Node, read_cell: CellReader, read_covered: CellReader) -> list[Block]:
    """Return the table, followed by the pictures and warnings of its cells.

    `read_covered` reads a cell that a merge covers, only to learn whether it hides anything.
    """
    nodes = [row for row in _children(table, "tr") if find(row, "trPr/del") is None]
    nodes = [row for row in nodes if not is_all_deleted(row)]
    rows: list[list[Cell]] = []
    following: list[Block] = []
    # For each column of the previous row, the row and the index of the cell that starts there.
    above: dict[int, tuple[list[Cell], int]] = {}
    for row in nodes:
        column = to_int(attribute(row, "trPr/gridBefore"))
        cells = [Cell((), colspan=column)] if column else []
        here = {}
        for node in _children(row, "tc"):
            properties = {child.tag: child.get(W + "val") for child in node.iterfind(f"{W}tcPr/*")}
            if W + "cellDel" in properties:
                continue
            width = to_int(properties.get(W + "gridSpan"), 1)
            if properties.get(W + "vMerge", "restart") != "restart" and column in above:
                first_row, at = here[column] = above[column]
                first_row[at] = replace(first_row[at], rowspan=first_row[at].rowspan + 1)
                following += _warn_if_filled(read_covered(node))
            elif properties.get(W + "hMerge", "restart") != "restart" and cells:
                cells[-1] = replace(cells[-1], colspan=cells[-1].colspan + width)
                following += _warn_if_filled(read_covered(node))
            else:
                content, others = split_cell(read_cell(node))
                here[column] = cells, len(cells)
                cells.append(Cell(content, colspan=width))
                following += others
            column += width
        rows.append(cells)
        above = here
    return [Element(Category.TABLE, Table(rows, _header_rows(table, nodes))), *following]


def is_all_deleted(node: Node) -> bool:
    """Whether all the content of a row or a paragraph is a tracked deletion.

    DOC and RTF mark only the content of a deleted row or list item, not the row or item itself.
    """
    if next(node.iter(W + "delText"), None) is None:
        return False
    shown = node.iter(W + "t", W + "drawing", W + "pict", W + "object", W + "sym", "{*}oMath")
    return all(next(each.iterancestors(W + "del"), None) is not None for each in shown)


def _warn_if_filled(blocks: Iterable[Block]) -> list[Block]:
    """Return a warning if a covered cell has content, since Word does not show it."""
    # An empty list item does not count, though it has a number.
    contents = [block.content if isinstance(block, Element) else block for block in blocks]
    return [HIDDEN] if any(contents) else []


def _children(parent: Node, name: str) -> Iterator[Node]:
    """Yield the children with this name, looking inside content controls and insertions."""
    for child in parent:
        if child.tag == W + name:
            yield child
        elif child.tag in _WRAPPERS:
            yield from _children(child, name)


def _header_rows(table: Node, rows: list[Node]) -> int:
    """Count the rows that repeat on each page. With none, the first row is the usual header."""
    marks = (find(row, "trPr/tblHeader") for row in rows)
    unmarked = (n for n, m in enumerate(marks) if m is None or not is_on(m.get(W + "val", "1")))
    return next(unmarked, 0) or int(is_on(attribute(table, "tblPr/tblLook", "firstRow") or "1"))
