"""Rows beyond where a table was first seen: above its first rule, below its last shaded band."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass

from docflow.layout.tables import bounds, entries, phrases, wording
from docflow.layout.tables.columns import SLIVER
from docflow.layout.tables.entries import Entry
from docflow.layout.tables.phrases import Line
from docflow.layout.tables.rules import SNAP, Rule
from docflow.layout.tables.run_index import RunIndex, middle
from docflow.model.geometry import Box

_UP, _DOWN = -1, 1
_NEXT_ROW = 1.3
_NEXT_RECORD = 2.2
"""The most space before a line of words and one of figures, in heights of a line."""
_MOST_LABELS = 2
"""Lone lines between two rows, such as the name of a group of rows."""
_TALLEST_CELL = 6


@dataclass(frozen=True, slots=True)
class Surroundings:
    sheet: RunIndex
    across: list[Rule]
    box: Box
    cuts: list[float]

    def with_fitting(self, lines: list[Line]) -> list[Line]:
        """With the lines above and below that keep to the same columns."""
        above = list(self._fitting(lines[0], _UP))
        return above[::-1] + lines + list(self._fitting(lines[-1], _DOWN))

    def _fitting(self, last: Line, direction: int) -> Iterator[Line]:
        labels: list[Line] = []
        while (line := self._next(last, direction)) and not bounds.is_foreign(line, self.box):
            upper, lower = (last, line)[::direction]
            rules = [rule for rule in self.across if upper.middle < rule.at < lower.middle]
            full = [rule for rule in rules if rule.start < self.cuts[0] - SLIVER < rule.end]
            entry = entries.entry(line, self.cuts, [])
            # Two rules are the end of one table and the start of another.
            if len(full) > 1:
                return
            # Past a lone line, words are another table's header, unless a rule sets them off above.
            is_next = not labels or (direction == _UP and bool(full))
            is_heading = direction == _UP and self._heads_groups(entry, rules)
            if not (full or labels) and (is_heading or bounds.overlap(upper, lower)):
                yield line
            elif len(line.phrases) == 1 and not full and _may_pass(labels):
                labels.append(line)
            elif self._fits(entry) and (
                entry.has_values or (is_next and _is_close(upper, lower, full))
            ):
                yield from [*labels, line]
                labels = []
            else:
                return
            last = line

    def _next(self, last: Line, direction: int) -> Line | None:
        left, _, right, _ = self.box
        reach = direction * (1 + _NEXT_RECORD) * last.height
        top, bottom = sorted((last.middle, last.middle + reach))
        own = [middle(run) for run in last.runs]
        near = self.sheet.within((left - SNAP, top, right + SNAP, bottom))
        beyond = [run for run in near if not min(own) <= middle(run) <= max(own)]
        found = phrases.lines_of(beyond)
        return found[::direction][0] if found else None

    def _fits(self, entry: Entry) -> bool:
        """Whether most columns get a phrase, and none two. A heading may outgrow its column."""
        own = {bisect(self.cuts, phrase.centre) for phrase in entry.line.phrases}
        widest = 1 if entry.has_values else 2
        is_clear = len(own) == len(entry.spans) and max(map(len, entry.spans)) <= widest
        return is_clear and len(own) >= max(2, (len(self.cuts) + 1) / 2)

    def _heads_groups(self, entry: Entry, rules: list[Rule]) -> bool:
        """Whether each of its phrases has a rule of its own beneath."""
        own = entry.line.phrases
        is_underlined = all(any(rule.covers(p.centre) for rule in rules) for p in own)
        return (
            is_underlined
            and 0 not in entry.cells
            and rules[0].at - entry.line.bottom < entry.line.height / 2
        )


def _may_pass(labels: list[Line]) -> bool:
    """The further lines of a tall cell do not count."""
    starts = sum(not wording.runs_on(label.text) for label in labels)
    return starts < _MOST_LABELS and len(labels) < _TALLEST_CELL


def _is_close(upper: Line, lower: Line, rules: list[Rule]) -> bool:
    """A rule needs room on both sides."""
    return lower.top - upper.bottom < (_NEXT_ROW + len(rules) / 2) * lower.height
