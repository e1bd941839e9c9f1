"""Where rules suggest a table: they cross in a lattice, or lie one above another."""

from bisect import bisect, bisect_left
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import sub

from docflow.layout.page import Run
from docflow.layout.tables import validation, wording
from docflow.layout.tables.rules import SNAP, Rule, Rules
from docflow.layout.tables.run_index import RunIndex
from docflow.model import geometry
from docflow.model.geometry import Box

_SHORT = 5
"""Points by which a wall may stop short of a rule, as it does in LaTeX."""
_SAME_REACH = 8
_SHORTEST_RULE = 60
_WIDEST_BLANK = 30
"""Points."""
_HEADING_ROOM = 2.8
"""Heights of its text. A lone line with more room between rules stands between two tables."""


def lattices(rules: Rules) -> list[Box]:
    """The boxes of rules that cross or touch, from the smallest."""
    heights = [rule.at for rule in rules.across]
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for wall in rules.down:
        start, end = bisect_left(heights, wall.start - _SHORT), bisect(heights, wall.end + _SHORT)
        met = {r for r in rules.across[start:end] if r.start - SNAP <= wall.at <= r.end + SNAP}
        if met:
            joined = [group for group in groups if not met.isdisjoint(group[0])]
            groups = [group for group in groups if met.isdisjoint(group[0])]
            walls = [wall, *(other for _, others in joined for other in others)]
            groups.append((met.union(*(across for across, _ in joined)), walls))
    found = []
    for across, walls in groups:
        box = Rules(list(across), walls).box
        if inner_walls(walls, box):
            found.append(box)
    return sorted(found, key=geometry.area)


def inner_walls(walls: list[Rule], box: Box) -> list[Rule]:
    return [wall for wall in walls if box[0] + 2 * SNAP < wall.at < box[2] - 2 * SNAP]


def stacks(rules: Rules, sheet: RunIndex) -> Iterator[Box]:
    """The stretches between rules of one reach that hold only cells, from the widest."""
    sets: list[list[Rule]] = []
    for rule in rules.across:
        if rule.end - rule.start >= _SHORTEST_RULE:
            if alike := next((own for own in sets if _reach_alike(own[0], rule)), None):
                alike.append(rule)
            else:
                sets.append([rule])
    for alike in sorted(sets, key=lambda own: own[0].start - own[0].end):
        bands = [(min(a.start, b.start), a.at, max(a.end, b.end), b.at) for a, b in pairwise(alike)]
        for holds_cells, stretch in groupby(bands, lambda band: _holds_cells(band, sheet)):
            if holds_cells:
                yield geometry.union(stretch)


def _reach_alike(a: Rule, b: Rule) -> bool:
    return abs(a.start - b.start) < _SAME_REACH and abs(a.end - b.end) < _SAME_REACH


def _holds_cells(band: Box, sheet: RunIndex) -> bool:
    left, top, right, bottom = band
    runs = sheet.within(band)
    ends = [top, *(run.box[3] for run in runs)]
    starts = [*(run.box[1] for run in runs), bottom]
    if max(map(sub, starts, ends)) > _WIDEST_BLANK:
        return False
    if sheet.has_table(band) or validation.is_running_text(runs):
        return False
    if len(runs) == 1 and bottom - top > _HEADING_ROOM * (runs[0].box[3] - runs[0].box[1]):
        return False
    return not any(_sticks_out(run, left, right) or wording.CAPTION.match(run.text) for run in runs)


def _sticks_out(run: Run, left: float, right: float) -> bool:
    return run.box[0] < left - 2 * _SAME_REACH or run.box[2] > right + 2 * _SAME_REACH
