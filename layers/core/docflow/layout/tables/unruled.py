"""Table candidates from text alignment: numbers or short labels that stand one under another."""

import re
from bisect import bisect, bisect_left
from collections.abc import Iterator
from itertools import takewhile
from math import inf

from docflow.layout.page import Run
from docflow.layout.tables import cell_text
from docflow.layout.tables.params import PHRASES, UNRULED
from docflow.layout.tables.run_index import RunIndex, middle
from docflow.model import geometry
from docflow.model.geometry import Box

_Strip = list[Run]
"""The runs between two vertical cuts that cross no text."""


def find_aligned_regions(index: RunIndex) -> Iterator[Box]:
    """Yield the box of each aligned column together with the columns beside it, longest first."""
    short = [run for run in index.runs if not (run.angle or cell_text.is_long(run.text))]
    numbers = _aligned_columns(short, cell_text.NUMBER, UNRULED.max_number_pitch_em)
    labels = _aligned_columns(short, cell_text.LABEL, UNRULED.max_label_pitch_em)
    labels = [column for column in labels if _is_label_column(column, index)]
    tried: list[Box] = []
    for column in sorted(numbers + labels, key=len, reverse=True):
        box = geometry.union(run.box for run in column)
        x, y = geometry.centre(box)
        if not any(geometry.contains(other, x, y) for other in tried):
            tried.append(_widen(box, _table_strips(box, index)))
            yield tried[-1]


def include_row_labels(box: Box, index: RunIndex) -> Box:
    """Widen a ruled box to the labels at its left. Accounts often rule only their numbers."""
    if not index.within((-inf, box[1], box[0], box[3])):
        return box
    inside = _split_into_strips(index.within(box))
    if not (inside and _is_numeric(inside[0])):
        return box
    strips = _table_strips(box, index)
    return box if not strips or _is_numeric(strips[0]) else _widen(box, strips)


def _aligned_columns(runs: list[Run], pattern: re.Pattern[str], pitch_em: float) -> list[list[Run]]:
    """Return the chains of matching runs in which each is close under the one before."""
    columns: list[list[Run]] = []
    active: list[list[Run]] = []
    for run in runs:
        if not pattern.fullmatch(run.text):
            continue
        left, top, right, _ = run.box
        max_pitch = pitch_em * run.size
        active = [column for column in active if top - column[-1].box[1] < max_pitch]
        if above := [c for c in active if c[-1].box[0] < right and left < c[-1].box[2]]:
            above[0].append(run)
        else:
            columns.append([run])
            active.append(columns[-1])
    return [column for column in columns if len(column) >= UNRULED.min_aligned_runs]


def _is_label_column(column: list[Run], index: RunIndex) -> bool:
    """Whether the labels are flush left, have no other text among them, and each have a neighbour.

    Short lines of prose also stand one under another, but fail these tests.
    """
    left, top, right, bottom = geometry.union(run.box for run in column)
    slack = PHRASES.tolerance_pt
    if any(run.box[0] > left + slack for run in column):
        return False
    band, em = index.within((-inf, top, inf, bottom)), column[0].size
    if sum(run.box[0] < right and left < run.box[2] for run in band) != len(column):
        return False
    beside = (run for run in band if run.box[0] > right + em or run.box[2] < left - em)
    ys = sorted(run.box[3] for run in beside if not _is_mid_sentence(run.text))
    return all(bisect(ys, r.box[3] - slack) < bisect_left(ys, r.box[3] + slack) for r in column)


def _table_strips(box: Box, index: RunIndex) -> list[_Strip]:
    """Return the strips in and beside the box, stopping at prose and at text on other baselines."""
    left, top, _, bottom = box
    heights = {
        round(middle(run)) + rounding for run in index.within(box) for rounding in (-1, 0, 1)
    }

    def belongs(strip: _Strip) -> bool:
        on_lines = sum(round(middle(run)) in heights for run in strip)
        return (
            on_lines >= UNRULED.min_level_share * len(strip)
            and not cell_text.mostly(_is_paragraph_line(run.text) for run in strip)
            and not _is_part_of_page_column(strip, index)
        )

    strips = _split_into_strips(index.within((-inf, top, inf, bottom)))
    before = [strip for strip in strips if max(run.box[2] for run in strip) <= left]
    leftwards = list(takewhile(belongs, reversed(before)))
    return [*reversed(leftwards), *takewhile(belongs, strips[len(before) :])]


def _is_part_of_page_column(strip: _Strip, index: RunIndex) -> bool:
    """Whether justified lines continue above and below the strip, as in a list of references."""
    left, top, right, bottom = geometry.union(run.box for run in strip)
    em = strip[0].size

    def is_justified(start: float, end: float) -> bool:
        runs = [run for run in index.within((-inf, start, inf, end)) if run.box[2] > left]
        flush_right = sum(abs(run.box[2] - right) < PHRASES.tolerance_pt for run in runs)
        return flush_right > 1 and all(run.box[0] > left - em for run in runs)

    reach = UNRULED.page_column_reach_em * em
    is_wide = right - left > UNRULED.min_page_column_width_em * em
    return is_wide and is_justified(top - reach, top) and is_justified(bottom, bottom + reach)


def _widen(box: Box, strips: list[_Strip]) -> Box:
    left, _, right, _ = geometry.union([box, *(run.box for strip in strips for run in strip)])
    return left, box[1], right, box[3]


def _split_into_strips(runs: list[Run]) -> list[_Strip]:
    strips: list[_Strip] = []
    edge = -inf
    for run in sorted(runs, key=lambda run: run.box[0]):
        if run.box[0] > edge:
            strips.append([])
        strips[-1].append(run)
        edge = max(edge, run.box[2])
    return strips


def _is_numeric(strip: _Strip) -> bool:
    return cell_text.are_numbers(run.text for run in strip)


def _is_paragraph_line(text: str) -> bool:
    # A long label starts with a capital, and most lines of a paragraph do not.
    return cell_text.is_sentence(text) and not text[0].isupper()


def _is_mid_sentence(text: str) -> bool:
    return cell_text.is_continuation(text) and not cell_text.LABEL.fullmatch(text)
