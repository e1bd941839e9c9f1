"""A page's runs as blocks in reading order. Every run goes to exactly one block."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from docflow.layout import breaks, columns, lines, ornaments, paragraphs, reading_order, stacks
from docflow.layout.page import Block, Run
from docflow.model import geometry
from docflow.text import prose

_SLANTED_PITCH = 1.7
"""Ems from line to line within a paragraph."""


def blocks(runs: list[Run], fixed: list[Block], drawn: str, lean: float) -> list[Block]:
    """`fixed` are the tables and pictures; `drawn` is the text in the file's own order."""
    level, numbers = ornaments.without_line_numbers([run for run in runs if not run.angle])
    with _levelled(level, lean):
        ornaments.seat_initials(level)
        texts = [
            paragraphs.block(paragraph, drawn)
            for stack in stacks.of(columns.lines_of(level, prose.alphanumerics(drawn)))
            for paragraph in breaks.paragraphs(stack)
        ]
        flow = paragraphs.continued(reading_order.arranged(texts + fixed))
        paragraphs.nest(flow)
    for block in texts:
        block.box = lines.bounding_box(block.runs)
    asides = [*_slanted([run for run in runs if run.angle]), *numbers]
    return [*flow, *(Block("aside", lines.bounding_box(aside), aside) for aside in asides)]


@contextmanager
def _levelled(runs: list[Run], lean: float) -> Iterator[None]:
    """Move the runs, for the time being, to where they would be had the page lain straight."""
    places = [run.box for run in runs]
    if lean:
        slope = math.tan(math.radians(lean))
        for run in runs:
            x0, _, x1, _ = run.box
            x, y = geometry.centre(run.box)
            shift, middle = y * slope, y - x * slope
            run.box = x0 + shift, middle - run.size / 2, x1 + shift, middle + run.size / 2
    yield
    for run, box in zip(runs, places, strict=True):
        run.box = box


def _slanted(runs: list[Run]) -> Iterator[list[Run]]:
    """Gather runs that follow one another closely, along a line or from line to line."""
    for _, alike in groupby(sorted(runs, key=lambda run: run.angle), lambda run: run.angle):
        groups: list[list[Run]] = []
        for run in (run for line in lines.group_runs(alike) for run in line):
            near = (group for group in reversed(groups[-8:]) if _follows(run, group[-1]))
            if group := next(near, None):
                group.append(run)
            else:
                groups.append([run])
        yield from groups


def _follows(run: Run, last: Run) -> bool:
    x0, y0, x1, y1 = last.box
    reach = last.size * (_SLANTED_PITCH - 1)
    return geometry.intersects(run.box, (x0 - reach, y0 - reach, x1 + reach, y1 + reach))
