"""Cut a region's runs into lines of phrases, the smallest pieces that cells are built from."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from statistics import median

from docflow.layout.page import Run
from docflow.layout.tables import cell_text
from docflow.layout.tables.params import PHRASES
from docflow.layout.tables.rules import Rule
from docflow.model import geometry


@dataclass(eq=False, slots=True)
class Phrase:
    """Text on one line that no rule or wide gap divides, and that is therefore in one cell."""

    runs: list[Run]
    text: str
    left: float
    right: float
    is_number: bool = False

    @property
    def centre(self) -> float:
        """The x of its centre."""
        return (self.left + self.right) / 2


@dataclass(eq=False, slots=True)
class PhraseLine:
    """One line of text across a region, as phrases from left to right."""

    runs: list[Run]
    """The page's own runs, which the phrases were cut from."""
    phrases: list[Phrase]
    top: float
    bottom: float

    @property
    def middle(self) -> float:
        """The y of its centre."""
        return (self.top + self.bottom) / 2

    @property
    def height(self) -> float:
        """Its height, which is at least one point so that it can be divided by."""
        return max(self.bottom - self.top, 1)

    @property
    def text(self) -> str:
        """Its phrases, joined by spaces."""
        return " ".join(phrase.text for phrase in self.phrases)

    def overlaps(self, below: "PhraseLine") -> bool:
        """Whether the lines overlap, as when a one-line cell is centred beside a two-line cell."""
        return below.top < self.middle + PHRASES.max_overlap_offset_heights * self.height


@dataclass(frozen=True, slots=True)
class _Spacing:
    """What separates phrases on one line: the least gaps in points, and the x of each rule."""

    min_gap: float
    min_number_gap: float
    column_rules: list[float]

    def separates(self, before: str, end: float, start: float, after: str) -> bool:
        """Whether the text that stops at `end` and the text from `start` are separate phrases."""
        gap, rules, slack = start - end, self.column_rules, PHRASES.tolerance_pt
        is_ruled = rules and bisect_left(rules, end - slack) < bisect_left(rules, start + slack)
        if is_ruled and gap > PHRASES.min_ruled_gap_pt:
            return True
        if gap > self.min_gap:
            return not cell_text.PREFIX.fullmatch(before)
        if gap > self.min_number_gap and all(map(cell_text.NUMBER.fullmatch, (before, after))):
            return True
        is_leader = before == "." or before.endswith("..")
        return is_leader and not after.startswith(".") and gap > slack


def build_lines(runs: Sequence[Run], column_rules: Sequence[Rule] = ()) -> list[PhraseLine]:
    """Return the runs, which are sorted from top to bottom, as lines of phrases."""
    if not runs:
        return []
    em = median(run.size for run in runs)
    # Two gaps of each run are sample enough for the width of a space.
    gaps = [b.box[0] - a.box[2] for run in runs for a, b in pairwise(run.words[:3])]
    space = median([gap for gap in gaps if 0 < gap < PHRASES.max_space_em * em] or [0])
    min_gap = max(PHRASES.min_gap_em * em, PHRASES.min_gap_spaces * space)
    lines: list[PhraseLine] = []
    for line in _group_by_height(runs, PHRASES.max_line_offset_em * em):
        _, top, _, bottom = line[len(line) // 2].box
        crossing = [x for x, start, end in column_rules if start <= (top + bottom) / 2 <= end]
        spacing = _Spacing(min_gap, PHRASES.min_number_gap_em * em, crossing)
        if pieces := [piece for run in line for piece in _split_run(run, spacing)]:
            lines.append(PhraseLine(line, _join_pieces(pieces, spacing), top, bottom))
        elif lines:
            lines[-1].runs += line  # A typed rule is taken with the table, but is in no cell.
    return lines


def _group_by_height(runs: Sequence[Run], max_offset: float) -> list[list[Run]]:
    lines: list[list[Run]] = []
    anchor = -inf
    for run in runs:
        middle = (run.box[1] + run.box[3]) / 2
        if middle - anchor > max_offset:
            lines.append([])
        # A superscript sorts first, so the first larger run after it says where the line is.
        if not lines[-1] or run.size > lines[-1][-1].size == lines[-1][0].size:
            anchor = middle
        lines[-1].append(run)
    return lines


def _split_run(run: Run, spacing: _Spacing) -> Iterator[Run]:
    """Cut a run where it passes from one cell to the next, and remove its dot leaders."""
    words = [] if run.angle else [word for word in run.words if word.text]
    cuts = [
        index
        for index, (a, b) in enumerate(pairwise(words), 1)
        if spacing.separates(a.text, a.box[2], b.box[0], b.text)
    ]
    if not (cuts or cell_text.LEADER.search(run.text)):
        yield run
        return
    offsets = [index for index, char in enumerate(run.text) if not char.isspace()]
    # The words cannot be matched to the text of a formula, or of a run with a ligature.
    if sum(len(word.text) for word in words) != len(offsets):
        yield run
        return
    for start, end in pairwise([0, *cuts, len(words)]):
        piece = words[start:end]
        count = sum(len(word.text) for word in piece)
        if text := cell_text.LEADER.sub("", run.text[offsets[0] : offsets[count - 1] + 1]):
            without_dots = [word for word in piece if word.text.strip(".…·")]
            box = geometry.union(word.box for word in without_dots or piece)
            yield replace(run, raw_text=text, text=text, box=box, words=piece)
        del offsets[:count]


def _join_pieces(pieces: list[Run], spacing: _Spacing) -> list[Phrase]:
    phrases: list[Phrase] = []
    for run in sorted(pieces, key=lambda run: run.box[0]):
        left, _, right, _ = run.box
        last = phrases[-1] if phrases else None
        if last and not spacing.separates(last.runs[-1].text, last.right, left, run.text):
            last.runs.append(run)
            last.text += " " + run.text
            last.right = max(last.right, right)
        else:
            phrases.append(Phrase([run], run.text, left, right))
    for phrase in phrases:
        phrase.is_number = bool(cell_text.NUMBER.fullmatch(phrase.text))
    return phrases
