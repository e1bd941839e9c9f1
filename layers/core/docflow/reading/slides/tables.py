"""A slide's table, with merges as spans."""

from docflow.reading.ooxml.blocks import HIDDEN, Grid, GridCell
from docflow.reading.ooxml.graphics import graphics_in
from docflow.reading.ooxml.nodes import Node, attribute, find, find_all, is_on, to_int
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.paragraphs import paragraphs
from docflow.reading.ooxml.text import body_text


def grid(table: Node, part: Part) -> Grid:
    result = Grid(header_rows=int(is_on(attribute(table, "tblPr", "firstRow"))))
    last = GridCell([])
    for row in find_all(table, "tr"):
        result.rows.append([])
        for node in find_all(row, "tc"):
            if not (is_on(node.get("hMerge")) or is_on(node.get("vMerge"))):
                blocks = [*paragraphs(find(node, "txBody")), *graphics_in(node, part)]
                last = GridCell(
                    blocks, to_int(node.get("rowSpan"), 1), to_int(node.get("gridSpan"), 1)
                )
                result.rows[-1].append(last)
            elif body_text(node):
                last.blocks.append(HIDDEN)
    return result
