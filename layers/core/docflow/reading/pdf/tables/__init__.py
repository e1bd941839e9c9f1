"""Tables, from a page's rules, shades and alignment. liteparse only says where else to look.

`search` tries the places that `ruled` and `unruled` suggest. For each, `grid` makes cells of the
lines there, and `likeness` says whether those are a table.
"""

from collections.abc import Iterator

from docflow.model.elements import Box, Element
from docflow.reading import boxes
from docflow.reading.pdf import lines
from docflow.reading.pdf.layer import Block, Layer
from docflow.reading.pdf.tables import likeness, search
from docflow.reading.pdf.tables.sheet import Sheet
from docflow.reading.tables import table_elements


def place(page: Layer) -> None:
    """Put the page's tables among its blocks, each with its runs, in place of liteparse's."""
    sheet = Sheet(page.runs)
    for table in search.find(page, sheet):
        page.blocks.insert(_position(table, page.blocks), table)
        page.blocks = [block for block in page.blocks if not _is_replaced(block, table)]
    for index, block in enumerate(page.blocks):
        if block.kind == "table" and not block.table:
            page.blocks[index] = _as_text(block.box, sheet)


def elements(block: Block) -> Iterator[Element]:
    assert block.table
    return table_elements(block.table.rows, block.table.header_rows, boxes.rounded(block.box))


def _position(table: Block, blocks: list[Block]) -> int:
    """Where liteparse read its text, or else after what starts above it."""
    for index, block in enumerate(blocks):
        if boxes.holds(table.box, *boxes.centre(block.box)):
            return index
    return max((i for i, b in enumerate(blocks) if b.box[1] <= table.box[1]), default=-1) + 1


def _is_replaced(block: Block, table: Block) -> bool:
    is_within = boxes.area(boxes.union((block.box, table.box))) <= boxes.area(table.box) * 1.01
    return bool(block.proposal) and is_within


def _as_text(box: Box, sheet: Sheet) -> Block:
    """What liteparse wrongly took for a table keeps its lines, unless it is prose."""
    runs = [run for run in sheet.within(box) if not run.angle]
    if not runs or likeness.is_prose(runs) or sheet.has_table(box):
        return Block("paragraph", box)
    return Block(
        "grid_fallback", sheet.take(runs), [run for line in lines.of(runs) for run in line]
    )
