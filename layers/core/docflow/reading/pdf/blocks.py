"""Give every run to exactly one block, so that no text is lost and none is said twice.

A run goes to the smallest block around it that has its words. Runs that liteparse left out of
every block become paragraphs of their own.
"""

import math
from collections import Counter
from itertools import groupby

from docflow.reading import boxes
from docflow.reading.pdf import lines
from docflow.reading.pdf.layer import Block, Layer, Run
from docflow.reading.prose import letters


class _Claim:
    """The letters that liteparse put in a block."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.is_table = block.kind == "table"
        self.text = _proposed_text(block)
        self.letters = letters(self.text)
        self.unclaimed = self.letters
        self.room = Counter(self.letters if self.is_table else "")

    def take(self, run: Run) -> bool:
        own = letters(run.text)
        if self.is_table:
            # A table is written from its cells, so it takes only what those can account for.
            words = run.text.split()
            has_words = all(letters(w) in self.letters if own else w in self.text for w in words)
            if not (has_words and all(self.room[c] >= own.count(c) for c in set(own))):
                return False
            self.room.subtract(own)
        elif run.angle or own not in self.unclaimed:
            return False
        elif own:
            self.unclaimed = self.unclaimed.replace(own, " ", 1)
        self.block.runs.append(run)
        return True


def filled(page: Layer) -> list[Block]:
    """The page's blocks, each with its runs in reading order."""
    claims = [_Claim(block) for block in page.blocks if block.proposal]
    claims.sort(key=lambda claim: boxes.area(claim.block.box))
    placed = {run for block in page.blocks for run in block.runs}
    # Longest first, or a short run could claim the same words inside a long one.
    runs = sorted((run for run in page.runs if run not in placed), key=lambda run: -len(run.text))
    strays = [run for run in runs if not any(c.take(run) for c in _around(run, claims))]
    left_over = [run for run in strays if not _place(run, claims)]
    for claim in claims:
        if not claim.is_table:
            claim.block.runs = _in_order(claim.block.runs, claim.letters)
    blocks = [block for block in page.blocks if block.runs or block.picture]
    for block in _paragraphs(left_over):
        blocks.insert(_position(block, blocks), block)
    return blocks


def _proposed_text(block: Block) -> str:
    assert block.proposal
    return " ".join(
        [block.proposal.marker or "", block.proposal.text or "", *(block.proposal.lines or ())]
    )


def _around(run: Run, claims: list[_Claim]) -> list[_Claim]:
    x, y = boxes.centre(run.box)
    return [claim for claim in claims if boxes.holds(claim.block.box, x, y)]


def _place(run: Run, claims: list[_Claim]) -> bool:
    """A box may cover only part of its block: try the nearest that still lacks these words."""
    if letters(run.text):
        nearest = sorted(claims, key=lambda claim: math.dist(claim.block.box[:2], run.box[:2]))
        if any(claim.take(run) for claim in nearest):
            return True
    around = [claim.block for claim in _around(run, claims) if not claim.is_table]
    if not (around or letters(run.text)):
        around = _beside(run, claims)
    if around and not run.angle:
        around[0].runs.append(run)
        return True
    return False


def _beside(sign: Run, claims: list[_Claim]) -> list[Block]:
    """The text blocks on the line of a lone sign, such as a tick, from the nearest."""
    x, y = boxes.centre(sign.box)
    level = [c.block for c in claims if not c.is_table and c.block.box[1] <= y <= c.block.box[3]]
    return sorted(level, key=lambda block: min(abs(block.box[0] - x), abs(block.box[2] - x)))


def _in_order(runs: list[Run], proposed: str) -> list[Run]:
    """From the top down, except as the proposal has it: a paragraph may run on in a new column."""
    pieces = (piece for line in lines.of(runs) for piece in lines.pieces(line))
    waiting = [(letters("".join(run.text for run in piece)), piece) for piece in pieces]
    ordered: list[Run] = []
    while waiting:
        index = 0
        if proposed.find(waiting[0][0]) > 0:
            next_up = (i for i, (own, _) in enumerate(waiting) if own and proposed.startswith(own))
            index = max(next_up, key=lambda i: len(waiting[i][0]), default=0)
        own, piece = waiting.pop(index)
        proposed = proposed.replace(own, "", 1)
        ordered += piece
    return ordered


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
