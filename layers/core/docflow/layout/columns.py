"""Find the gutters between columns, and group horizontal runs into lines that never cross one.

A wide gap may be a gutter, a tab or a stretched space. It is a gutter when prose lines up along it.
Otherwise the source's own text order decides: text that is consecutive there is one line.
"""

import re
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from docflow.layout import lines
from docflow.layout.lines import AnyRun, Line
from docflow.layout.page import FIELD, NEW_COLUMN, SAME_LINE, Run
from docflow.layout.params import COLUMNS, LINES
from docflow.text import prose
from docflow.text.symbol_fonts import CHECK_MARKS

ITEM_NUMBER = re.compile(
    r"(?!\(\w+\.$)[(\[]?(\d{1,3}(\.\d+)*|[a-zA-Z]|[ivx]{2,4})[.)\]]|\d{1,3}(\.\d+)+"
)
"""The number of a clause or a list item. It allows more than `patterns.LIST_MARKER`, such as
`(a)` and `4.1`, because on a page the position of the number confirms it."""


class Gap(NamedTuple):
    """A wide gap in a row, with the runs on its left and on its right."""

    left: Line
    right: Line

    @property
    def start(self) -> float:
        return self.left[-1].box[2]

    @property
    def end(self) -> float:
        return self.right[0].box[0]

    @property
    def width(self) -> float:
        return self.end - self.start

    @property
    def top(self) -> float:
        return self.right[0].box[1]


class Gutters:
    """The gaps that separate columns: each has a column of text on both sides, in several rows."""

    def __init__(self, rows: Iterable[list[Line]]) -> None:
        gaps = (gap for row in rows if len(row) > 1 for gap in _gaps_between_columns(row))
        self._gaps = sorted(gaps, key=lambda gap: gap.top)
        self._tops = [gap.top for gap in self._gaps]

    def __contains__(self, gap: Gap) -> bool:
        # A number may hang beside a column, and still belongs to its line.
        if NEW_COLUMN in gap.right[0].marks and not ITEM_NUMBER.fullmatch(gap.left[0].text):
            return True
        size = gap.right[0].size
        reach = COLUMNS.gutter_search_em * size
        first, last = (bisect_left(self._tops, top) for top in (gap.top - reach, gap.top + reach))
        left, right = gap.start, gap.end + COLUMNS.gutter_tolerance_em * size
        aligned = [other for other in self._gaps[first:last] if left < other.end < right]
        # A number that hangs out into the gutter is not a part of the column before it.
        return len(aligned) >= COLUMNS.min_gutter_rows and any(
            gap.left[0].box[0] < other.start for other in aligned
        )


def find_lines(rows: list[list[Line]], source_text: str) -> list[Line]:
    """Join the parts of the page's rows into lines that each stay within one column."""
    source_letters = prose.alphanumerics(source_text)
    gutters = Gutters(rows)
    found: list[Line] = []
    for row in (_attach_markers(row, gutters) for row in rows):
        found.append([*row[0]])
        for left, right in pairwise(row):
            gap = Gap(left, right)
            is_value = FIELD in right[0].marks
            if is_value or (_is_one_line(gap, source_letters) and gap not in gutters):
                found[-1] += right
            else:
                found.append([*right])
    return [lines.sort_runs(line) for line in found]


def split_rows(runs: list[Run]) -> list[list[Line]]:
    """Return the page's rows, each split at the gaps that are wider than a space."""
    return [_split_row(row) for row in group_rows(runs)]


def _split_row(row: Line) -> list[Line]:
    starts = [at for at, run in enumerate(row) if at and NEW_COLUMN in run.marks]
    columns = (row[start:end] for start, end in pairwise([0, *starts, len(row)]))
    return [part for runs in columns for part in lines.split_at_gaps(runs, COLUMNS.max_space_em)]


def group_rows(runs: list[AnyRun]) -> list[list[AnyRun]]:
    """Group runs into rows across the whole page, ignoring columns.

    From the left, each run joins the row that ends nearest to it at its height.
    """
    rows: list[list[AnyRun]] = []
    ends: list[tuple[float, int, AnyRun]] = []  # Each row's height, index and last full-size run.
    for run in sorted(runs, key=lambda run: run.box[0]):
        middle = (run.box[1] + run.box[3]) / 2
        near = ends[
            bisect_left(ends, (middle - run.size,)) : bisect_left(ends, (middle + run.size,))
        ]
        level = [end for end in near if abs(end[0] - middle) < lines.line_tolerance(run, end[2])]
        if not level:
            insort(ends, (middle, len(rows), run))
            rows.append([run])
            continue
        height, index, last = max(level, key=lambda end: rows[end[1]][-1].box[2])
        rows[index].append(run)
        is_small = run.size < COLUMNS.max_script_size_ratio * last.size
        # A superscript or a subscript does not move its row's height.
        if not (is_small and run.box[0] - last.box[2] < run.size):
            del ends[bisect_left(ends, (height, index))]
            insort(ends, (middle, index, run))
    return rows


def _gaps_between_columns(row: list[Line]) -> Iterator[Gap]:
    """Yield the gaps of a row that have a column's width of text on both sides."""
    gaps = [Gap(left, right) for left, right in pairwise(row)]
    widths = [gap.width for gap in gaps]
    for index, gap in enumerate(gaps):
        # Justified lines have wide spaces too, but narrower ones.
        max_space = COLUMNS.max_space_to_gutter_ratio * widths[index]
        first, last = index, index + 1
        while first > 0 and widths[first - 1] < max_space:
            first -= 1
        while last < len(gaps) and widths[last] < max_space:
            last += 1
        before, after = gap.start - row[first][0].box[0], row[last][-1].box[2] - gap.end
        if min(before, after) > COLUMNS.min_column_width_em * gap.right[0].size:
            yield gap


def _attach_markers(row: list[Line], gutters: Gutters) -> list[Line]:
    """Join a bullet or a number to the text after it, unless the text before it is nearer."""
    joined = [row[0]]
    gap_before = float("inf")
    for left, right in pairwise(row):
        gap = Gap(left, right)
        is_near = gap.width < min(gap_before, COLUMNS.max_marker_gap_em * right[0].size)
        if _is_marker(joined[-1]) and is_near and gap not in gutters:
            joined[-1] = left + right
        else:
            joined.append(right)
        gap_before = gap.width
    return joined


def _is_marker(part: Line) -> bool:
    """Whether a part of a row is just a bullet or an item's number."""
    text = part[0].text
    return len(part) == 1 and bool(
        ITEM_NUMBER.fullmatch(text) or not (prose.alphanumerics(text) or text in "′″")
    )


def _is_one_line(gap: Gap, source_letters: str) -> bool:
    """Whether the text on both sides of a gap that is no gutter belongs to one line."""
    last, first = gap.left[-1], gap.right[0]
    if SAME_LINE in (last if lines.is_rtl(gap.left) else first).marks:
        return True
    before, after = (prose.alphanumerics("".join([run.text for run in side])) for side in gap)
    before, after = before[-COLUMNS.context_chars :], after[: COLUMNS.context_chars]
    # A stray symbol of a formula matches anywhere, but a check box does belong to its far label.
    is_stray = not (before and after) and CHECK_MARKS.isdisjoint(last.text + first.text)
    is_far = gap.width > COLUMNS.max_symbol_gap_em * first.size
    if before + after in source_letters and not (is_stray and is_far):
        smaller, larger = sorted((last.size, first.size))
        return larger < COLUMNS.max_consecutive_size_ratio * smaller
    # The source's order says nothing about right-to-left text.
    if {lines.is_rtl([run]) for run in (last, first) if any(map(str.isalpha, run.text))} == {True}:
        return abs(last.size - first.size) < COLUMNS.size_tolerance_em * first.size
    offset = abs(last.box[3] - first.box[3]) / first.size
    if last.text.endswith(":") and len(last.text) < COLUMNS.max_field_label_chars:
        return offset < 2 * COLUMNS.baseline_tolerance_em  # A value is often typed a little off.
    is_level = offset < COLUMNS.baseline_tolerance_em
    is_space = gap.width < COLUMNS.max_stretched_space_em * first.size
    is_page_number = after.isdigit() and len(after) <= LINES.max_line_number_digits
    return last.size == first.size and is_level and (is_page_number or is_space)
