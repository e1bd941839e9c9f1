"""Level runs as lines that each stay within one column.

A wide gap may be a gutter, a tab or a stretched space. It is a gutter when prose lines up along it.
Otherwise the file decides: what it draws in one go is one line.
"""

import re
from bisect import bisect_left, insort
from itertools import pairwise

from docflow.layout import lines
from docflow.layout.gutters import Gap, Gutters
from docflow.layout.lines import Line, R
from docflow.layout.page import Run
from docflow.text import prose

MARKER = re.compile(r"[(\[]?(\d{1,3}(\.\d+)*|[a-zA-Z]|[ivx]{2,4})[.)\]]|\d{1,3}(\.\d+)+")
"""The number of a clause or of a list item."""

# Lengths are in ems.
_SPACE = 0.6
_STRETCHED_SPACE = 1.0
_WIDEST_TAB = 8
_SCRIPT_SIZE = 0.85
_SIZE_LEEWAY = 0.25

_TELLING_LETTERS = 12
_LONGEST_LABEL = 30


def lines_of(runs: list[Run], drawn: str) -> list[Line]:
    """`drawn` is the page's letters, in the order in which the file draws them."""
    pieces = [lines.split_at_gaps(row, _SPACE) for row in rows(runs)]
    gutters = Gutters(pieces)
    found: list[Line] = []
    for row in (_with_markers(row, gutters) for row in pieces):
        found.append([*row[0]])
        for left, right in pairwise(row):
            gap = Gap(left, right)
            if _is_one_line(gap, drawn) and gap not in gutters:
                found[-1] += right
            else:
                found.append([*right])
    return [lines.sort_runs(line) for line in found]


def rows(runs: list[R]) -> list[list[R]]:
    """From the left, each run joins the row that ends nearest to it at its height."""
    found: list[list[R]] = []
    ends: list[tuple[float, int, R]] = []
    for run in sorted(runs, key=lambda run: run.box[0]):
        middle = (run.box[1] + run.box[3]) / 2
        near = ends[
            bisect_left(ends, (middle - run.size,)) : bisect_left(ends, (middle + run.size,))
        ]
        level = [end for end in near if abs(end[0] - middle) < lines.line_tolerance(run, end[2])]
        if not level:
            insort(ends, (middle, len(found), run))
            found.append([run])
            continue
        end = max(level, key=lambda end: found[end[1]][-1].box[2])
        found[end[1]].append(run)
        is_script = run.size < _SCRIPT_SIZE * end[2].size and run.box[0] - end[2].box[2] < run.size
        if not is_script:
            del ends[bisect_left(ends, end[:2])]
            insort(ends, (middle, end[1], run))
    return found


def _with_markers(pieces: list[Line], gutters: Gutters) -> list[Line]:
    """A bullet or a number goes with the text after it, unless the text before it is nearer."""
    joined = [pieces[0]]
    before = float("inf")
    for left, right in pairwise(pieces):
        gap = Gap(left, right)
        mark = left[0].text
        is_mark = len(joined[-1]) == 1 and (MARKER.fullmatch(mark) or not prose.alphanumerics(mark))
        if is_mark and gap.width < min(before, _WIDEST_TAB * right[0].size) and gap not in gutters:
            joined[-1] = left + right
        else:
            joined.append(right)
        before = gap.width
    return joined


def _is_one_line(gap: Gap, drawn: str) -> bool:
    last, first = gap.left[-1], gap.right[0]
    before, after = (
        prose.alphanumerics("".join([r.raw_text for r in side])) for side in (gap.left, gap.right)
    )
    before, after = before[-_TELLING_LETTERS:], after[:_TELLING_LETTERS]
    if before + after in drawn:
        return max(last.size, first.size) < 2 * min(last.size, first.size)
    ways = {lines.is_rtl([run]) for run in (last, first) if any(map(str.isalpha, run.raw_text))}
    if ways == {True} or (len(ways) < 2 and (before not in drawn or after not in drawn)):
        return abs(last.size - first.size) < _SIZE_LEEWAY * first.size
    is_level = last.size == first.size and abs(last.box[3] - first.box[3]) < first.size / 4
    is_value = after.isdigit() or (last.text.endswith(":") and len(last.text) < _LONGEST_LABEL)
    return is_level and (is_value or gap.width < _STRETCHED_SPACE * first.size)
