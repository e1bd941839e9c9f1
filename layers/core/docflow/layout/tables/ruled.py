"""Table candidates from rules: lattices of crossing rules, and stacks of horizontal ones."""

from bisect import bisect, bisect_left
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import sub

from docflow.layout.tables import cell_text, validation
from docflow.layout.tables.params import RULED, RULES
from docflow.layout.tables.rules import Rule, Rules
from docflow.layout.tables.run_index import RunIndex
from docflow.model import geometry
from docflow.model.geometry import Box


def find_lattices(rules: Rules) -> list[Box]:
    """Return the box of each connected set of rules that has a column rule, smallest first."""
    snap, reach = RULES.snap_pt, RULED.max_joint_gap_pt
    heights = [rule.position for rule in rules.horizontal]
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in rules.vertical:
        first, last = bisect_left(heights, rule.start - reach), bisect(heights, rule.end + reach)
        x, nearby = rule.position, rules.horizontal[first:last]
        if crossed := {each for each in nearby if each.start - snap <= x <= each.end + snap}:
            joined = [group for group in groups if not crossed.isdisjoint(group[0])]
            groups = [group for group in groups if crossed.isdisjoint(group[0])]
            vertical = [rule, *(other for _, others in joined for other in others)]
            groups.append((crossed.union(*(horizontal for horizontal, _ in joined)), vertical))
    lattices = []
    for horizontal, vertical in groups:
        box = Rules(list(horizontal), vertical).box
        if select_column_rules(vertical, box):
            lattices.append(box)
    return sorted(lattices, key=geometry.area)


def select_column_rules(vertical: list[Rule], box: Box) -> list[Rule]:
    """Return the vertical rules that divide the box, leaving out its frame."""
    left, right = box[0] + RULED.max_frame_width_pt, box[2] - RULED.max_frame_width_pt
    return [rule for rule in vertical if left < rule.position < right]


def find_stacks(rules: Rules, index: RunIndex) -> Iterator[Box]:
    """Yield the regions between equally wide rules that hold only table rows, widest first."""
    stacks: list[list[Rule]] = []
    for rule in rules.horizontal:
        if rule.end - rule.start >= RULED.min_rule_length_pt:
            if stack := next((each for each in stacks if _have_same_ends(each[0], rule)), None):
                stack.append(rule)
            else:
                stacks.append([rule])
    for stack in sorted(stacks, key=lambda each: each[0].start - each[0].end):
        bands = [
            (min(a.start, b.start), a.position, max(a.end, b.end), b.position)
            for a, b in pairwise(stack)
        ]
        for holds_rows, adjacent in groupby(bands, lambda band: _holds_rows(band, index)):
            if holds_rows:
                yield geometry.union(adjacent)


def _have_same_ends(a: Rule, b: Rule) -> bool:
    offset = RULED.max_end_offset_pt
    return abs(a.start - b.start) < offset and abs(a.end - b.end) < offset


def _holds_rows(band: Box, index: RunIndex) -> bool:
    """Whether the band between two rules is part of a table, and not the space between two."""
    left, top, right, bottom = band
    runs = index.within(band)
    ends = [top, *(run.box[3] for run in runs)]
    starts = [*(run.box[1] for run in runs), bottom]
    if max(map(sub, starts, ends)) > RULED.max_blank_pt:
        return False
    if index.has_table(band) or validation.is_running_text(runs):
        return False
    if len(runs) == 1 and bottom - top > RULED.max_lone_band_heights * (ends[1] - starts[0]):
        return False
    left, right = left - RULED.max_overhang_pt, right + RULED.max_overhang_pt
    return not any(
        run.box[0] < left or run.box[2] > right or cell_text.CAPTION.match(run.text) for run in runs
    )
