"""The cells of one row, and how many columns each spans."""

from bisect import bisect, bisect_left
from dataclasses import dataclass, field
from itertools import pairwise

from docflow.layout import lines
from docflow.layout.tables.columns import SLIVER
from docflow.layout.tables.entries import Row
from docflow.layout.tables.phrases import Phrase
from docflow.layout.tables.rules import Rule


@dataclass(eq=False, slots=True)
class Slot:
    """A cell in the making."""

    columns: range
    phrases: list[Phrase] = field(default_factory=list)
    rowspan: int = 1

    @property
    def text(self) -> str:
        runs = [run for phrase in self.phrases for run in phrase.runs]
        if len(runs) < 2:
            return runs[0].text if runs else ""
        alike = ([r for r in runs if r.angle == angle] for angle in sorted({r.angle for r in runs}))
        return lines.join_as_paragraph(
            run for own in alike for line in lines.group_runs(own) for run in line
        )


def occupied(row: Row) -> list[Slot]:
    placed = [pair for e in row for pair in zip(e.spans, e.line.phrases, strict=True)]
    slots: list[Slot] = []
    for span, phrase in sorted(placed, key=lambda pair: pair[0].start):
        if slots and span.start < (last := slots[-1]).columns.stop:
            last.columns = range(last.columns.start, max(last.columns.stop, span.stop))
            last.phrases.append(phrase)
        else:
            slots.append(Slot(span, [phrase]))
    return slots


def walled(row: Row, cuts: list[float], walls: list[Rule]) -> list[range]:
    """The stretches of several columns between the walls that reach this row."""
    middle = (row[0].line.top + row[-1].line.bottom) / 2
    inner = (wall for wall in walls if wall.at <= cuts[-1] + SLIVER)
    stops = {bisect(cuts, at) for at, start, end in inner if start <= middle <= end}
    return [range(a, b) for a, b in pairwise(sorted({0, *stops, len(cuts) + 1})) if b - a > 1]


def underlined(rules: list[Rule], centres: list[float]) -> list[range]:
    """The stretches of columns over the rules. One across the table leaves the first column out."""
    found = [range(bisect_left(centres, rule.start), bisect(centres, rule.end)) for rule in rules]
    return [stretch[1:] if len(stretch) == len(centres) else stretch for stretch in found]


def spread(slots: list[Slot], stretch: range, centres: list[float], *, are_groups: bool) -> None:
    """Give the stretch's empty columns to its one cell, or share them among headings of groups."""
    own = [s for s in slots if s.columns.start < stretch.stop and stretch.start < s.columns.stop]
    if not (own and stretch) or (len(own) > 1 and not are_groups):
        return
    first = min(stretch.start, own[0].columns.start)
    for slot, following in pairwise(own):
        # A heading is centred, so its group reaches as far to its right as to its left.
        mirror = 2 * slot.phrases[0].centre - centres[first]
        ends = range(slot.columns[-1], following.columns.start)
        _, last = min((abs(centres[column] - mirror), column) for column in ends)
        slot.columns, first = range(first, last + 1), last + 1
    own[-1].columns = range(first, max(stretch.stop, own[-1].columns.stop))


def padded(slots: list[Slot], width: int) -> list[Slot]:
    taken = {column for slot in slots for column in slot.columns}
    empty = [Slot(range(column, column + 1)) for column in range(width) if column not in taken]
    return sorted(slots + empty, key=lambda slot: slot.columns.start)
