"""Word's tables: rows and cells wherever they are wrapped, with merges as spans."""

from collections.abc import Callable, Iterable, Iterator

from docflow.reading.ooxml.blocks import HIDDEN, Block, Grid, GridCell, Paragraph
from docflow.reading.ooxml.nodes import Node, W, attribute, find, is_on, to_int

CellReader = Callable[[Node], Iterable[Block]]

_WRAPPERS = {W + name for name in ("sdt", "sdtContent", "customXml", "ins", "moveTo")}


def grid(table: Node, read: CellReader, read_covered: CellReader) -> Grid:
    rows = [row for row in _within(table, "tr") if find(row, "trPr/del") is None]
    rows = [row for row in rows if not is_emptied(row)]
    result = Grid(header_rows=_header_rows(table, rows))
    above: dict[int, GridCell] = {}
    for row in rows:
        column = to_int(attribute(row, "trPr/gridBefore"))
        cells = [GridCell([], colspan=column)] if column else []
        here = {}
        for node in _within(row, "tc"):
            properties = {child.tag: child.get(W + "val") for child in node.iterfind(f"{W}tcPr/*")}
            if W + "cellDel" in properties:
                continue
            width = to_int(properties.get(W + "gridSpan"), 1)
            if properties.get(W + "vMerge", "restart") != "restart" and column in above:
                here[column] = above[column]
                here[column].rowspan += 1
                here[column].blocks += _covered(read_covered(node))
            elif properties.get(W + "hMerge", "restart") != "restart" and cells:
                cells[-1].colspan += width
                cells[-1].blocks += _covered(read_covered(node))
            else:
                here[column] = GridCell(list(read(node)), colspan=width)
                cells.append(here[column])
            column += width
        result.rows.append(cells)
        above = here
    return result


def is_emptied(node: Node) -> bool:
    """All that it held is deleted. Of a deleted row or item, DOC and RTF mark no more than that."""
    if next(node.iter(W + "delText"), None) is None:
        return False
    shown = node.iter(W + "t", W + "drawing", W + "pict", W + "object", W + "sym", "{*}oMath")
    return all(next(each.iterancestors(W + "del"), None) is not None for each in shown)


def _covered(blocks: Iterable[Block]) -> list[Block]:
    """Word draws nothing of a cell that a merge covers."""
    return [HIDDEN] if any(not isinstance(b, Paragraph) or b.text for b in list(blocks)) else []


def _within(parent: Node, name: str) -> Iterator[Node]:
    for child in parent:
        if child.tag == W + name:
            yield child
        elif child.tag in _WRAPPERS:
            yield from _within(child, name)


def _header_rows(table: Node, rows: list[Node]) -> int:
    """The rows that repeat on each page, or else the first unless the table says it has none."""
    marks = (find(row, "trPr/tblHeader") for row in rows)
    unmarked = (n for n, m in enumerate(marks) if m is None or not is_on(m.get(W + "val", "1")))
    return next(unmarked, 0) or int(is_on(attribute(table, "tblPr/tblLook", "firstRow") or "1"))
