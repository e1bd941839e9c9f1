"""Where figures or labels stand one under another, as in a table with few rules or none."""

import re
from collections.abc import Iterator
from itertools import takewhile
from math import inf

from docflow.layout.page import Run
from docflow.layout.tables import wording
from docflow.layout.tables.run_index import RunIndex, middle
from docflow.model import geometry
from docflow.model.geometry import Box

_LOWEST_PILE = 3
_ROW_PITCH = 3.5
_WRAPPED_ROW_PITCH = 5
_COLUMN_OF_PROSE = 18
"""Of the size of the type."""

Strip = list[Run]


def around_piles(sheet: RunIndex) -> Iterator[Box]:
    """Each pile with the columns beside it, from the tallest."""
    short = [run for run in sheet.runs if len(run.text) < wording.LONG_LINE and not run.angle]
    figures = _piles(short, wording.FIGURE, _ROW_PITCH)
    labels = _piles(short, wording.LABEL, _WRAPPED_ROW_PITCH)
    columns = [pile for pile in labels if _is_a_column(pile, sheet)]
    tried: list[Box] = []
    for pile in sorted(figures + columns, key=len, reverse=True):
        box = geometry.union(run.box for run in pile)
        x, y = geometry.centre(box)
        if not any(geometry.contains(other, x, y) for other in tried):
            tried.append(wide := _spanning(box, _columns_through(box, sheet)))
            yield wide


def _is_a_column(pile: Strip, sheet: RunIndex) -> bool:
    """Short lines of prose pile up too, but not flush, unbroken and each level with a cell."""
    left, top, right, bottom = geometry.union(run.box for run in pile)
    if any(run.box[0] > left + 1 for run in pile):
        return False
    level, em = sheet.within((-inf, top, inf, bottom)), pile[0].size
    apart = (run for run in level if run.box[0] > right + em or run.box[2] < left - em)
    beside = [run.box[3] for run in apart if not _is_mid_sentence(run.text)]
    is_unbroken = sum(run.box[0] < right and left < run.box[2] for run in level) == len(pile)
    return is_unbroken and all(any(abs(run.box[3] - y) < 1 for y in beside) for run in pile)


def with_labels(box: Box, sheet: RunIndex) -> Box:
    """Accounts often rule only their figures, whose labels are then outside the box."""
    if not sheet.within((-inf, box[1], box[0], box[3])):
        return box
    inside = _strips(sheet.within(box))
    if not (inside and _are_figures(inside[0])):
        return box
    columns = _columns_through(box, sheet)
    return box if not columns or _are_figures(columns[0]) else _spanning(box, columns)


def _columns_through(box: Box, sheet: RunIndex) -> list[Strip]:
    """The strips in the box and beside it, as far as prose or text that is not on its lines."""
    left, top, _, bottom = box
    heights = {round(middle(run)) + slack for run in sheet.within(box) for slack in (-1, 0, 1)}

    def belongs(strip: Strip) -> bool:
        is_level = 3 * sum(round(middle(run)) in heights for run in strip) >= len(strip)
        is_prose = wording.mostly(_is_prose(run.text) for run in strip)
        return is_level and not (is_prose or _is_cut_from_a_column(strip, sheet))

    strips = _strips(sheet.within((-inf, top, inf, bottom)))
    before = [strip for strip in strips if max(run.box[2] for run in strip) <= left]
    leftwards = list(takewhile(belongs, reversed(before)))
    return [*reversed(leftwards), *takewhile(belongs, strips[len(before) :])]


def _is_cut_from_a_column(strip: Strip, sheet: RunIndex) -> bool:
    """Justified lines of its own width go on above it and below it, as in a list of references."""
    left, top, right, bottom = geometry.union(run.box for run in strip)
    em = strip[0].size

    def goes_on(start: float, end: float) -> bool:
        runs = [run for run in sheet.within((-inf, start, inf, end)) if run.box[2] > left]
        ends = sum(abs(run.box[2] - right) < 1 for run in runs)
        return ends > 1 and all(run.box[0] > left - em for run in runs)

    reach = _ROW_PITCH * em
    is_wide = right - left > _COLUMN_OF_PROSE * em
    return is_wide and goes_on(top - reach, top) and goes_on(bottom, bottom + reach)


def _spanning(box: Box, strips: list[Strip]) -> Box:
    left, _, right, _ = geometry.union([box, *(run.box for strip in strips for run in strip)])
    return left, box[1], right, box[3]


def _piles(runs: list[Run], kind: re.Pattern[str], pitch: float) -> list[list[Run]]:
    piles: list[list[Run]] = []
    growing: list[list[Run]] = []
    for run in runs:
        if not kind.fullmatch(run.text):
            continue
        left, top, right, _ = run.box
        growing = [pile for pile in growing if top - pile[-1].box[1] < pitch * run.size]
        if over := [pile for pile in growing if pile[-1].box[0] < right and left < pile[-1].box[2]]:
            over[0].append(run)
        else:
            piles.append([run])
            growing.append(piles[-1])
    return [pile for pile in piles if len(pile) >= _LOWEST_PILE]


def _strips(runs: list[Run]) -> list[Strip]:
    """The groups that a straight cut down the page can part, from the left."""
    strips: list[Strip] = []
    edge = float("-inf")
    for run in sorted(runs, key=lambda run: run.box[0]):
        if run.box[0] > edge:
            strips.append([])
        strips[-1].append(run)
        edge = max(edge, run.box[2])
    return strips


def _are_figures(strip: Strip) -> bool:
    return wording.mostly(wording.FIGURE.fullmatch(run.text) for run in strip)


def _is_prose(text: str) -> bool:
    """A long label starts afresh, and most lines of a paragraph do not."""
    return wording.is_sentence(text) and not text[0].isupper()


def _is_mid_sentence(text: str) -> bool:
    return wording.runs_on(text) and not wording.LABEL.fullmatch(text)
