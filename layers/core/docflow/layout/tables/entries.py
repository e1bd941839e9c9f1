"""A table's lines, set against its columns and rules."""

from bisect import bisect
from dataclasses import dataclass

from docflow.layout.tables import columns, wording
from docflow.layout.tables.phrases import Line, Phrase
from docflow.layout.tables.rules import SNAP, Rule


@dataclass(eq=False, slots=True)
class Entry:
    line: Line
    spans: list[range]
    """The columns of each of the line's phrases."""
    cells: dict[int, Phrase]
    """The first phrase to start in each column."""
    figures: set[int]
    """The columns after the first that hold only figures, or the sign for a missing one."""
    rules: list[Rule]
    """Those between it and the line above."""

    @property
    def has_values(self) -> bool:
        """Years head columns as often as they fill them."""
        return any(not wording.YEAR.match(self.cells[column].text) for column in self.figures)

    @property
    def is_record(self) -> bool:
        return 0 in self.cells and self.has_values


Row = list[Entry]


def of(lines: list[Line], cuts: list[float], across: list[Rule]) -> list[Entry]:
    heights = [rule.at for rule in across]
    entries = []
    for above, line in zip([lines[0], *lines], lines, strict=False):
        between = across[bisect(heights, above.middle) : bisect(heights, line.middle)]
        entries.append(entry(line, cuts, [r for r in between if not _underlines(r, above)]))
    return entries


def entry(line: Line, cuts: list[float], rules: list[Rule]) -> Entry:
    spans = [columns.of(phrase, cuts) for phrase in line.phrases]
    cells: dict[int, Phrase] = {}
    worded = {0}
    for span, phrase in zip(spans, line.phrases, strict=True):
        cells.setdefault(span.start, phrase)
        if not (phrase.is_figure or wording.NO_VALUE.fullmatch(phrase.text)):
            worded.add(span.start)
    figures = cells.keys() - worded
    return Entry(line, spans, cells, figures, rules)


def _underlines(rule: Rule, line: Line) -> bool:
    return rule.at < line.bottom + 1 and any(
        phrase.left - SNAP <= rule.start and rule.end <= phrase.right + SNAP
        for phrase in line.phrases
    )
