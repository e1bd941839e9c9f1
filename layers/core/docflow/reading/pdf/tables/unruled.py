"""Where figures stand one under another, which suggests a table that has no rules."""

from collections.abc import Iterator
from itertools import takewhile

from docflow.model.elements import Box
from docflow.reading import boxes
from docflow.reading.pdf.layer import Run
from docflow.reading.pdf.tables import wording
from docflow.reading.pdf.tables.sheet import Sheet

_FEWEST_FIGURES = 3
_ROW_PITCH = 2.5
"""Of the size of the type."""


def around_figures(sheet: Sheet) -> Iterator[Box]:
    """Each pile of figures with the columns beside it, as far as any prose. Tallest first."""
    tried: list[Box] = []
    for pile in sorted(_piles(sheet.runs), key=len, reverse=True):
        _, top, _, bottom = box = boxes.union(run.box for run in pile)
        x, y = boxes.centre(box)
        if len(pile) < _FEWEST_FIGURES or any(boxes.holds(other, x, y) for other in tried):
            continue
        strips = _strips(sheet.within((float("-inf"), top, float("inf"), bottom)))
        before = [strip for strip in strips if strip[0].box[0] <= x]
        near = [
            *takewhile(_is_terse, reversed(before)),
            *takewhile(_is_terse, strips[len(before) :]),
        ]
        if len(near) > 1:
            left, _, right, _ = boxes.union(run.box for strip in near for run in strip)
            tried.append((left, top, right, bottom))
            yield tried[-1]


def _piles(runs: list[Run]) -> list[list[Run]]:
    piles: list[list[Run]] = []
    growing: list[list[Run]] = []
    for run in runs:
        if run.angle or not wording.FIGURE.fullmatch(run.shown):
            continue
        left, top, right, _ = run.box
        growing = [pile for pile in growing if top - pile[-1].box[1] < _ROW_PITCH * run.size]
        if over := [pile for pile in growing if pile[-1].box[0] < right and left < pile[-1].box[2]]:
            over[0].append(run)
        else:
            piles.append([run])
            growing.append(piles[-1])
    return piles


def _strips(runs: list[Run]) -> list[list[Run]]:
    """The groups that a straight cut down the page can part, from the left."""
    strips: list[list[Run]] = []
    edge = float("-inf")
    for run in sorted(runs, key=lambda run: run.box[0]):
        if run.box[0] > edge:
            strips.append([])
        strips[-1].append(run)
        edge = max(edge, run.box[2])
    return strips


def _is_terse(strip: list[Run]) -> bool:
    return 2 * sum(wording.is_sentence(run.shown) for run in strip) < len(strip)
