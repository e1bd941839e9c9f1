"""A page's runs as blocks in reading order. Every run goes to exactly one block."""

from collections.abc import Iterator
from itertools import groupby

from docflow.reading import boxes
from docflow.reading.pdf import breaks, columns, lines, order, ornaments, paragraphs, stacks
from docflow.reading.pdf.layer import Block, Run

_SLANTED_PITCH = 1.7
"""Ems from line to line within a paragraph."""


def blocks(runs: list[Run], fixed: list[Block], drawn: str) -> list[Block]:
    """`fixed` are the tables and pictures; `drawn` is the letters in the file's own order."""
    level, numbers = ornaments.without_line_numbers([run for run in runs if not run.angle])
    ornaments.seat_initials(level)
    texts = [
        paragraphs.block(paragraph)
        for stack in stacks.of(columns.lines_of(level, drawn))
        for paragraph in breaks.paragraphs(stack)
    ]
    asides = [*_slanted([run for run in runs if run.angle]), *numbers]
    return [
        *paragraphs.continued(order.arranged(texts + fixed)),
        *(Block("aside", lines.box(aside), aside) for aside in asides),
    ]


def _slanted(runs: list[Run]) -> Iterator[list[Run]]:
    """Gather runs that follow one another closely, along a line or from line to line."""
    for _, alike in groupby(sorted(runs, key=lambda run: run.angle), lambda run: run.angle):
        groups: list[list[Run]] = []
        for run in (run for line in lines.of(alike) for run in line):
            near = (group for group in reversed(groups[-8:]) if _follows(run, group[-1]))
            if group := next(near, None):
                group.append(run)
            else:
                groups.append([run])
        yield from groups


def _follows(run: Run, last: Run) -> bool:
    x0, y0, x1, y1 = last.box
    reach = last.size * (_SLANTED_PITCH - 1)
    return boxes.meet(run.box, (x0 - reach, y0 - reach, x1 + reach, y1 + reach))
