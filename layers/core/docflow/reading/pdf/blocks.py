"""Give every run to exactly one block, so that no text is lost and none is said twice.

A run goes to the smallest block around it that has its words. Runs that liteparse left out of
every block become paragraphs of their own.
"""

from collections import Counter
from itertools import groupby

from docflow.reading import boxes
from docflow.reading.pdf import lines, tables
from docflow.reading.pdf.layer import Block, Layer, Run
from docflow.reading.prose import letters


class _Claim:
    """The letters that liteparse put in a block."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.is_table = block.kind == "table"
        self.letters = letters(_proposed_text(block))
        self.unmatched = Counter(self.letters if self.is_table else "")

    def take(self, run: Run) -> bool:
        """A table is written from its cells, so it takes only what those can still account for."""
        if self.is_table:
            needed = Counter(letters(run.text))
            has_words = all(letters(word) in self.letters for word in run.text.split())
            if not (has_words and needed <= self.unmatched):
                return False
            self.unmatched.subtract(needed)
        elif run.angle or letters(run.text) not in self.letters:
            return False
        self.block.runs.append(run)
        return True


def filled(page: Layer) -> list[Block]:
    claims = [_Claim(block) for block in page.blocks if block.proposal]
    claims.sort(key=lambda claim: boxes.area(claim.block.box))
    strays = [run for run in page.runs if not any(c.take(run) for c in _around(run, claims))]
    left_over = [run for run in strays if not _place(run, claims)]
    blocks = [block for block in page.blocks if block.runs or block.picture]
    for block in _paragraphs(left_over):
        blocks.insert(_position(block, blocks), block)
    return blocks


def _proposed_text(block: Block) -> str:
    if block.kind == "table":
        return " ".join(cell.text for row in tables.cells(block) for cell in row)
    assert block.proposal
    return " ".join(
        [block.proposal.marker or "", block.proposal.text or "", *(block.proposal.lines or ())]
    )


def _around(run: Run, claims: list[_Claim]) -> list[_Claim]:
    x, y = boxes.centre(run.box)
    return [claim for claim in claims if boxes.holds(claim.block.box, x, y)]


def _place(run: Run, claims: list[_Claim]) -> bool:
    """A second chance: a table that has the words elsewhere, or any text block around the run."""
    if letters(run.text) and any(claim.take(run) for claim in claims if claim.is_table):
        return True
    around = [claim.block for claim in _around(run, claims) if not claim.is_table]
    if around and not run.angle:
        around[0].runs.append(run)
        return True
    return False


def _paragraphs(runs: list[Run]) -> list[Block]:
    """Gather runs that follow one another closely, along a line or from line to line."""
    groups: list[list[Run]] = []
    for _, alike in groupby(sorted(runs, key=lambda run: run.angle), lambda run: run.angle):
        for run in (run for line in lines.of(list(alike)) for run in line):
            near = (group for group in reversed(groups[-8:]) if _follows(run, group[-1]))
            if group := next(near, None):
                group.append(run)
            else:
                groups.append([run])
    return [Block("paragraph", boxes.union(run.box for run in group), group) for group in groups]


def _follows(run: Run, last: Run) -> bool:
    x0, y0, x1, y1 = last.box
    reach = last.size * 0.7
    is_near = boxes.meet(run.box, (x0 - reach, y0 - reach, x1 + reach, y1 + reach))
    return is_near and run.angle == last.angle


def _position(block: Block, blocks: list[Block]) -> int:
    """After the last block that starts above it in its column, or else anywhere above it."""
    x0, y0, x1, _ = block.box
    above = [index for index, other in enumerate(blocks) if other.box[1] <= y0]
    in_column = [i for i in above if blocks[i].box[0] < x1 and x0 < blocks[i].box[2]]
    return max(in_column or above, default=-1) + 1
