"""Join blocks of fixed-pitch text into listings, and write these with their lines and indents."""

from itertools import pairwise
from statistics import median

from docflow.layout import lines
from docflow.layout.lines import Line
from docflow.layout.page import Block
from docflow.layout.params import CODE
from docflow.model import geometry

_MAX_COLUMN = 200


def join_listings(blocks: list[Block]) -> list[Block]:
    """Join each code block to the one directly above it, from which a blank line parted it."""
    result: list[Block] = []
    for block in blocks:
        if result and _goes_on(last := result[-1], block):
            last.runs += block.runs
            last.box = geometry.union([last.box, block.box])
        else:
            result.append(block)
    return result


def _goes_on(above: Block, block: Block) -> bool:
    return (
        above.kind == block.kind == "code"
        and above.size == block.size
        and -block.size < block.box[1] - above.box[3] < CODE.max_gap_em * block.size
    )


def write_listing(block: Block) -> str:
    """Return a listing's text, with the spaces and blank lines that its positions imply."""
    width = max(median((run.box[2] - run.box[0]) / len(run.text) for run in block.runs), 1)
    rows = lines.split_into_lines(block.runs)
    pitches = [below[0].box[1] - row[0].box[1] for row, below in pairwise(rows)]
    usual = min(max(min(pitches, default=0), block.size), 1.5 * block.size)
    text = [_write_line(rows[0], block.box[0], width)]
    for row, pitch in zip(rows[1:], pitches, strict=True):
        text += [""] * (pitch > 1.5 * usual) + [_write_line(row, block.box[0], width)]
    return "\n".join(text)


def _write_line(line: Line, left: float, width: float) -> str:
    text = ""
    for part in lines.split_at_gaps(line, 1):
        column = min(round((part[0].box[0] - left) / width), _MAX_COLUMN)
        text = (text and text + " ").ljust(column) + lines.join_runs(part)
    return text
