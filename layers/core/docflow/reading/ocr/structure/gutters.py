"""Tell whether a gap in a row is a gutter, by the blank strip that runs through it.

Recognisers often read straight across a gutter. Layout knows one only by full lines on both sides,
and otherwise trusts the source's order. So here a gap is followed up and down, past short lines.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise

from docflow.layout.page import Run

_MIN_WIDTH_EM = 0.7
_REACH_EM = 14
"""How far up and down the strip is followed."""
_MIN_HEIGHT_EM = 3
"""The wide spaces of justified lines can make a shorter strip by chance."""
_MAX_RAGGED_EM = 5
"""How far from the strip a column's full lines may end or start."""
_MAX_PITCH_EM = 1.6
_MAX_HANG_EM = 10
_MIN_LINES = 3
_MIN_LINE_WORDS = 5
"""A run with this many words is a full line of a column."""
_MIN_MID_SENTENCE_SHARE = 1 / 3
"""This share of the lines of running text start in lower case, as a form's questions do not."""


class BlankStrips:
    """The level runs of a page, indexed to find what stands beside a gap."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._runs = sorted(filter(_is_legible, runs), key=lambda run: run.box[3])
        self._bottoms = [run.box[3] for run in self._runs]
        self._has_columns = sum(map(_is_full, self._runs)) >= _MIN_LINES

    def find_column_starts(self, row: list[Run]) -> Iterator[int]:
        """Yield the index of each run of a row that has a gutter on its left.

        A symbol in a gutter, such as a bullet or a speck, goes with the nearer column.
        """
        legible = (at for at, run in enumerate(row) if _is_legible(run))
        for left, right in pairwise(legible):
            if self._is_gutter(row[left], row[right]):
                starts = range(left + 1, right + 1)
                yield max(starts, key=lambda at: row[at].box[0] - row[at - 1].box[2])

    def _is_gutter(self, left: Run, right: Run) -> bool:
        """Whether two neighbours in a row are in different columns of text."""
        if not self._has_columns or right.box[0] - left.box[2] < _MIN_WIDTH_EM * right.size:
            return False
        # A wide gap may hold a strip at each end.
        return any(
            _are_columns(*self._find_sides(left, right, keeps_right), left, right)
            for keeps_right in (True, False)
        )

    def _find_sides(self, left: Run, right: Run, keeps_right: bool) -> tuple[list[Run], list[Run]]:
        """Return the runs to the left and to the right of the strip, as far as it goes."""
        start, end, em = left.box[2], right.box[0], right.size
        heights = (right.box[3] + offset * em for offset in (-_REACH_EM, 0, _REACH_EM))
        first, own, last = (bisect_left(self._bottoms, height) for height in heights)
        beside = []
        for outwards in (self._runs[own:last], self._runs[first:own][::-1]):
            for run in outwards:
                x0, _, x1, _ = run.box
                if x0 < end and start < x1:
                    parts = [
                        (a, b) for a, b in ((start, x0), (x1, end)) if b - a >= _MIN_WIDTH_EM * em
                    ]
                    if not parts:
                        break
                    start, end = parts[-keeps_right]
                beside.append(run)
        bottoms, ragged = [run.box[3] for run in beside] or [0], _MAX_RAGGED_EM * em
        if max(bottoms) - min(bottoms) < _MIN_HEIGHT_EM * em:
            return [], []
        return (
            [run for run in beside if start - ragged < run.box[2] <= start],
            [run for run in beside if end <= run.box[0] < end + ragged],
        )


def _are_columns(before: list[Run], after: list[Run], left: Run, right: Run) -> bool:
    """Whether the runs on the two sides of a strip are columns, and not labels and values."""
    full_before, full_after = ([*filter(_is_full, side)] for side in (before, after))
    if min(len(full_before), len(full_after)) >= _MIN_LINES:
        return True
    if _is_running_text(full_before):
        return sum(run.text[0].isalpha() for run in after) >= _MIN_LINES
    # Labels may hang beside a column, but not far from it, or in the middle of its sentences.
    if _is_running_text(full_after) and right.box[0] - left.box[2] > _MAX_HANG_EM * right.size:
        return not left.text.endswith(":")
    above = (run for run in after if 0 < right.box[3] - run.box[3] < _MAX_PITCH_EM * right.size)
    return len(full_after) >= _MIN_LINES and not right.text[0].isupper() and any(above)


def _is_running_text(lines: list[Run]) -> bool:
    mid_sentence = sum(line.text[0].islower() for line in lines)
    return len(lines) >= _MIN_LINES and mid_sentence >= _MIN_MID_SENTENCE_SHARE * len(lines)


def _is_legible(run: Run) -> bool:
    return any(map(str.isalnum, run.text))


def _is_full(run: Run) -> bool:
    return run.text.count(" ") + 1 >= _MIN_LINE_WORDS
