"""From a table's lines to its cells: first the columns, then the rows, then the spans."""

from dataclasses import dataclass
from itertools import pairwise

from docflow.layout.tables import body, entries, header, slots, wording
from docflow.layout.tables.entries import Entry, Row
from docflow.layout.tables.phrases import Line
from docflow.layout.tables.rules import Rules
from docflow.layout.tables.slots import Slot
from docflow.model.elements import Cell, Table

_LEADING = 1.3
"""Of the size of the type. Rows are further apart than the lines of a cell."""


@dataclass(slots=True)
class Grid:
    lines: list[Line]
    rows: list[list[Slot]]
    """A row leaves out the places that a span from above covers."""
    header_rows: int
    width: int
    entries: list[Entry]
    """The lines of the body."""

    @property
    def filled(self) -> list[int]:
        """How many cells of each row have text."""
        return [sum(bool(slot.phrases) for slot in row) for row in self.rows]

    @property
    def is_headed(self) -> bool:
        """Whether a rule sets off headings for several columns, as little but a table has."""
        headings = max(self.filled[: self.header_rows], default=0)
        return headings > 1 and bool(self.entries[0].rules)

    def table(self) -> Table:
        cells = [[Cell((s.text,), s.rowspan, len(s.columns)) for s in row] for row in self.rows]
        return Table(cells, self.header_rows)


def of(lines: list[Line], cuts: list[float], rules: Rules, is_boxed: bool) -> Grid:
    every = entries.of(lines, cuts, rules.across)
    head = header.rows(every, cuts)
    rest = every[sum(map(len, head)) :]
    rows = head + body.rows(rest, is_boxed)
    left = min(line.phrases[0].left for line in lines)
    right = max(line.phrases[-1].right for line in lines)
    centres = [(a + b) / 2 for a, b in pairwise([left, *cuts, right])]
    cells = []
    for index, row in enumerate(rows):
        own = slots.occupied(row)
        are_groups = index < len(head) - 1
        stretches = slots.walled(row, cuts, rules.down) if is_boxed else []
        if are_groups:
            stretches += slots.underlined(rows[index + 1][0].rules, centres)
        if not is_boxed and _is_banner(own):
            stretches.append(range(1, len(centres)))
        for stretch in stretches:
            slots.spread(own, stretch, centres, are_groups=are_groups)
        cells.append(slots.padded(own, len(centres)))
    _join_downwards(cells[: len(head)], head, centres, is_header=True)
    if is_boxed:
        _join_downwards(cells[len(head) :], rows[len(head) :], centres, is_header=False)
    return Grid(lines, cells, len(head), len(centres), rest)


def _is_banner(row: list[Slot]) -> bool:
    """A lone line across columns of values, such as their unit, speaks for them all."""
    return len(row) == 1 and row[0].columns.start > 0 and len(row[0].columns) > 1


def _join_downwards(
    cells: list[list[Slot]], rows: list[Row], centres: list[float], *, is_header: bool
) -> None:
    above: dict[range, Slot] = {}
    for own, row in zip(cells, rows, strict=True):
        rules = row[0].rules
        current = {slot.columns: slot for slot in own}
        if not any(rule.start < centres[0] and centres[-1] < rule.end for rule in rules):
            for span in current.keys() & above.keys():
                upper, lower = above[span], current[span]
                x = (centres[span[0]] + centres[span[-1]]) / 2
                is_open = not any(rule.covers(x) for rule in rules)
                if is_open and (is_header or _is_one_cell(upper, lower, bool(rules))):
                    upper.phrases += lower.phrases
                    upper.rowspan += 1
                    own.remove(lower)
                    current[span] = upper
        above = current


def _is_one_cell(upper: Slot, lower: Slot, is_ruled_beside: bool) -> bool:
    """Many tables leave the labels of their first column unruled, so there the text decides."""
    is_label = upper.columns.start == 0
    if not (upper.phrases and lower.phrases):
        return is_ruled_beside or is_label
    first = lower.phrases[0]
    if first.is_figure or not is_ruled_beside:
        return False
    last = upper.phrases[-1].runs[0]
    is_next_line = first.runs[0].box[1] - last.box[1] < _LEADING * last.size
    return not is_label or wording.runs_on(first.text) or is_next_line
