"""Group runs into lines, measure and join them, and handle drop caps and line numbers."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import TypeVar

from docflow.layout import fonts
from docflow.layout.fonts import FontStyle
from docflow.layout.page import Run
from docflow.layout.params import LINES
from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.text import prose
from docflow.text.bidi import RTL

Line = list[Run]
"""The runs of one line of text, or of a part of it."""
AnyRun = TypeVar("AnyRun", bound=Run)

_WORD = re.compile(r"[^\W\d_]{2}")
_CODE_SYMBOL = re.compile(r"\w[(\[_]\w|[{};`\\<>]|=(?!=)|\w\(\)| -{1,2}[a-z]")
_LINE_NUMBER_STEPS = (1, 5, 10)


def group_runs(runs: Iterable[Run]) -> list[Line]:
    """Group runs of one angle, given in any order, into lines from the top down."""
    return [sort_runs(line) for line in split_into_lines(sorted(runs, key=_middle))]


def split_into_lines(runs: Iterable[Run]) -> list[Line]:
    """Split runs that are already in reading order wherever a new line starts."""
    lines: list[Line] = []
    for run in runs:
        last = lines[-1][-1] if lines else None
        if last and abs(_middle(run) - _middle(last)) < line_tolerance(run, last):
            lines[-1].append(run)
        else:
            lines.append([run])
    return lines


def line_tolerance(a: Run, b: Run) -> float:
    """Return how far apart, in points, the middles of two runs of one line may be."""
    return min(
        LINES.max_offset_of_larger_em * max(a.size, b.size),
        LINES.max_offset_of_smaller_em * min(a.size, b.size),
    )


def sort_runs(line: Line) -> Line:
    """Return the line's runs from left to right, or the reverse for right-to-left text."""
    if len(line) == 1:
        return line
    return sorted(line, key=lambda run: _upright_box(run)[0], reverse=is_rtl(line))


def is_rtl(runs: Iterable[Run]) -> bool:
    """Whether most of the letters are in a right-to-left script."""
    text = "".join([run.text for run in runs])
    count = 0 if text.isascii() else len(RTL.findall(text))
    return count > 0 and count > sum(map(str.isalpha, text)) / 2


def split_at_gaps(line: list[AnyRun], ems: float) -> list[list[AnyRun]]:
    """Split a line at every gap that is wider than `ems` times the font size."""
    if len(line) == 1:
        return [line]
    cuts = [i for i in range(1, len(line)) if _gap(line[i - 1], line[i]) > ems * line[i].size]
    return [line[start:end] for start, end in pairwise([0, *cuts, len(line)])]


def join_runs(line: Line) -> str:
    """Return a line's text, with a space between runs unless they touch."""
    parts = [line[0].text]
    for before, run in pairwise(line):
        touches = abs(_gap(before, run)) < LINES.min_space_em * max(run.size, before.size)
        parts.append(run.text if touches else " " + run.text)
    return "".join(parts)


def join_as_paragraph(runs: Iterable[Run]) -> str:
    """Return the text of runs in reading order, with their lines joined and dehyphenated."""
    return prose.join_lines(map(join_runs, split_into_lines(runs)))


def bounding_box(runs: Iterable[Run]) -> Box:
    """Return the box around the runs, rounded for output."""
    return geometry.rounded(geometry.union(run.box for run in runs))


def dominant_size(runs: Iterable[Run]) -> float:
    """Return the font size that the most characters have, or 0 if there are no runs."""
    counts: dict[float, int] = {}
    for run in runs:
        counts[run.size] = counts.get(run.size, 0) + len(run.text)
    return max(counts, key=counts.__getitem__, default=0)


def dominant_font(runs: Iterable[Run]) -> FontStyle:
    """Return the font that the most characters have."""
    counts: dict[FontStyle, int] = {}
    for run in runs:
        counts[run.font] = counts.get(run.font, 0) + len(run.text)
    return max(counts, key=counts.__getitem__, default=fonts.PLAIN)


def common_font(runs: Line) -> FontStyle:
    """Return the style that all the words share, ignoring the fonts of symbols and numbers."""
    styles = {run.font for run in runs}
    if len(styles) > 1:
        styles = {run.font for run in runs if _WORD.search(run.text)} or styles
    return styles.pop() if len(styles) == 1 else fonts.common_style(styles)


def _upright_box(run: Run) -> Box:
    return geometry.rotate(run.box, -run.angle, (0, 0)) if run.angle else run.box


def _gap(a: Run, b: Run) -> float:
    first, second = _upright_box(a), _upright_box(b)
    return max(second[0] - first[2], first[0] - second[2])


def _middle(run: Run) -> float:
    _, top, _, bottom = _upright_box(run)
    return (top + bottom) / 2


def is_typewritten(runs: list[Run], max_symbol_share: float = LINES.min_code_symbol_share) -> bool:
    """Whether all but a few labels are in a fixed-pitch font, with few of the symbols of code."""
    text = "".join([run.text for run in runs if run.font.is_fixed_pitch])
    return (
        bool(text)
        and 2 * len(text) > sum(len(run.text) for run in runs)
        and all(run.font.is_fixed_pitch or len(run.text) < len(text) / 10 for run in runs)
        and len(_CODE_SYMBOL.findall(text)) < max_symbol_share * len(text)
    )


def merge_drop_caps(runs: list[Run]) -> None:
    """Shrink each drop cap, in place, onto the first of the lines that it stands beside."""
    for cap in runs:
        if len(cap.text) == 1 and cap.text.isupper():
            beside = [run for run in runs if _is_beside_drop_cap(run, cap)]
            if len({round(run.box[1] / run.size) for run in beside}) > 1:
                first = min(beside, key=lambda run: run.box[1])
                cap.box = (cap.box[0], first.box[1], first.box[0], first.box[3])
                cap.size, cap.font = first.size, first.font


def _is_beside_drop_cap(run: Run, cap: Run) -> bool:
    return (
        0 < LINES.min_drop_cap_size_ratio * run.size < cap.size
        and abs(run.box[0] - cap.box[2]) < run.size
        and cap.box[1] < _middle(run) < cap.box[3]
    )


def find_line_numbers(runs: list[Run]) -> list[list[Run]]:
    """Return each column of numbers that counts the lines of prose beside it."""
    numbers = [
        r for r in runs if r.text.isdecimal() and len(r.text) <= LINES.max_line_number_digits
    ]
    columns: list[list[Run]] = []
    for run in sorted(numbers, key=lambda run: run.box[0]):
        if columns and run.box[0] < columns[-1][-1].box[2]:
            columns[-1].append(run)
        else:
            columns.append([run])
    ordered = (sorted(column, key=lambda run: run.box[1]) for column in columns)
    return [column for column in ordered if _counts_up(column) and _is_beside_prose(column, runs)]


def _counts_up(column: list[Run]) -> bool:
    """Whether there are enough numbers, and most of them rise by 1, by 5 or by 10."""
    if len(column) < LINES.min_line_numbers:
        return False
    steps = [int(below.text) - int(run.text) for run, below in pairwise(column)]
    return max(map(steps.count, _LINE_NUMBER_STEPS)) >= LINES.min_regular_step_share * len(steps)


def _is_beside_prose(column: list[Run], runs: list[Run]) -> bool:
    """Whether enough of the numbers stand in mid-sentence, which those of a list never do."""
    left, right = min(run.box[0] for run in column), max(run.box[2] for run in column)
    top, bottom = column[0].box[1], column[-1].box[3]
    own = set(column)
    others = [run for run in runs if top < run.box[3] and run.box[1] < bottom and run not in own]
    if any(run.box[0] < right and left < run.box[2] for run in others):
        return False
    mid_sentence = 0
    for middle in map(_middle, column):
        line = [r for r in others if r.box[1] < middle < r.box[3] and not r.text.isdecimal()]
        after = [run for run in line if run.box[0] > left] or line
        first = min(after, key=lambda run: run.box[0], default=None)
        mid_sentence += bool(first and first.text[0].islower() and not first.font.is_fixed_pitch)
    return mid_sentence >= LINES.min_mid_sentence_share * len(column)
