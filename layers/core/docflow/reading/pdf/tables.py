"""Table blocks as elements. The grid is liteparse's."""

from collections.abc import Iterator

from liteparse.types import LayoutCell

from docflow.model.elements import Element
from docflow.reading import boxes
from docflow.reading.pdf.layer import Block, Run, box_of
from docflow.reading.tables import table_elements


def cells(block: Block) -> list[list[LayoutCell]]:
    assert block.proposal
    header = [block.proposal.header] if block.proposal.header else []
    return header + (block.proposal.rows or [])


def elements(block: Block) -> Iterator[Element]:
    respelled = [run for run in block.runs if run.shown != run.text.strip()]
    rows = [[_text(cell, respelled) for cell in row] for row in cells(block)]
    has_header = bool(block.proposal and block.proposal.header)
    return table_elements(rows, int(has_header), boxes.rounded(block.box))


def _text(cell: LayoutCell, respelled: list[Run]) -> str:
    text = cell.text
    for run in respelled:
        if cell.bbox and boxes.holds(box_of(cell.bbox), *boxes.centre(run.box)):
            text = text.replace(run.text.strip(), run.shown, 1)
    return text
