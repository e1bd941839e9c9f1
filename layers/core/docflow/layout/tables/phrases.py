"""Cut a region's runs into lines of phrases, the smallest pieces that cells are built from."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, floor, inf
from statistics import median

from docflow.layout.page import Run, WordBox
from docflow.layout.tables import cell_text
from docflow.layout.tables.params import PHRASES
from docflow.layout.tables.rules import Rule
from docflow.model import geometry
from docflow.text import spans


@dataclass(eq=False, slots=True)
class Phrase:
    """Text on one line that no rule or wide gap divides, and that is therefore in one cell."""

    runs: list[Run]
    text: str
    left: float
    right: float
    is_number: bool = False

    @classmethod
    def from_runs(cls, runs: list[Run]) -> "Phrase":
        """Join runs, given from left to right."""
        text, right = " ".join([run.text for run in runs]), max([run.box[2] for run in runs])
        return cls(runs, text, runs[0].box[0], right, bool(cell_text.NUMBER.fullmatch(text)))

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

    def separates(
        self, before: str, end: float, start: float, after: str, by_rules: bool = True
    ) -> bool:
        """Whether the text that stops at `end` and the text from `start` are separate phrases."""
        gap, rules, slack = start - end, self.column_rules, PHRASES.tolerance_pt
        is_ruled = (
            by_rules
            and rules
            and bisect_left(rules, end - slack) < bisect_left(rules, start + slack)
        )
        if is_ruled and gap > PHRASES.min_ruled_gap_pt:
            return True
        if gap > self.min_gap:
            return not cell_text.PREFIX.fullmatch(before)
        # In accounts, a currency's sign stands at the left of its cell, far from its number.
        if gap > self.min_number_gap and (
            after in ("$", "£", "¥") or all(map(cell_text.NUMBER.fullmatch, (before, after)))
        ):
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
    split_tight_columns(lines)
    return lines


def split_tight_columns(lines: list[PhraseLine], header_lines: int = 0) -> None:
    """Split, in place, the phrases that have only a space where other lines have a column's edge.

    Every phrase across that edge must have a word that starts or ends flush with it. One such
    phrase may be chance, unless it is in the first `header_lines`.
    """
    for at_start in (True, False):
        phrases = [phrase for line in lines for phrase in line.phrases]
        cuts: dict[Phrase, set[int]] = defaultdict(set)
        for edge, flush in _find_flush_words(lines, at_start).items():
            across = (p for p in phrases if p.left < edge - 1 and edge + 1 < p.right)
            is_heading = any(p in flush for line in lines[:header_lines] for p in line.phrases)
            if (is_heading or len(flush) >= PHRASES.min_flush_words) and all(
                p in flush for p in across
            ):
                for phrase, index in flush.items():
                    cuts[phrase].add(index)
        for line in lines if cuts else ():
            line.phrases = [
                part for p in line.phrases for part in _cut_phrase(p, sorted(cuts.get(p, ())))
            ]


def _find_flush_words(lines: list[PhraseLine], at_start: bool) -> dict[int, dict[Phrase, int]]:
    """Map each column's start, or end, to the phrases that have a gap there, and which gap."""
    neighbours = [pair for line in lines for pair in pairwise(line.phrases)]
    edges = {round(b.left if at_start else a.right): b if at_start else a for a, b in neighbours}
    flush: dict[int, dict[Phrase, int]] = defaultdict(dict)
    for phrase in (p for line in lines for p in line.phrases if edges and " " in p.text):
        for index, (a, b) in enumerate(pairwise(_words_of(phrase)), 1):
            x = b.box[0] if at_start else a.box[2]
            for edge in edges.keys() & {floor(x), ceil(x)}:
                # Text that shares its other end with that column's may be flush by chance.
                other = edges[edge]
                offset = other.right - phrase.right if at_start else other.left - phrase.left
                is_chance = abs(offset) < PHRASES.tolerance_pt and (at_start or not other.is_number)
                if not (is_chance or _is_amount(a.text, b.text)):
                    flush[edge][phrase] = index
    return flush


def _is_amount(before: str, after: str) -> bool:
    """Whether two words are a number and its currency, in either order."""
    is_suffix = before[-1:].isdigit() and cell_text.CURRENCY.fullmatch(after)
    return bool(is_suffix or cell_text.CURRENCY.fullmatch(before))


def _words_of(phrase: Phrase) -> list[WordBox]:
    return [word for run in phrase.runs for word in run.words or [WordBox(run.text, run.box)]]


def _cut_phrase(phrase: Phrase, cuts: list[int]) -> list[Phrase]:
    """Cut a phrase before the words with these indices."""
    if not cuts:
        return [phrase]
    groups: list[list[Run]] = []
    first = 0
    for run in phrase.runs:
        count = len(run.words) or 1
        inner = [cut - first for cut in cuts if first < cut < first + count]
        for place, piece in enumerate(_cut_run(run, inner) if inner else [run]):
            if place or not groups or first in cuts:
                groups.append([])
            groups[-1].append(piece)
        first += count
    return list(map(Phrase.from_runs, groups))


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
    words = [] if run.angle or " " not in run.text else list(run.words)
    cuts = [
        index
        for index, (a, b) in enumerate(pairwise(words), 1)
        # Words that go on across a rule have overflowed their cell.
        if spacing.separates(
            a.text,
            a.box[2],
            b.box[0],
            b.text,
            by_rules=b.is_placed
            or b.box[0] - a.box[2] > spacing.min_number_gap
            or all(map(cell_text.NUMBER.fullmatch, (a.text, b.text))),
        )
    ]
    return _cut_run(run, cuts) if cuts or cell_text.LEADER.search(run.text) else iter([run])


def _cut_run(run: Run, cuts: list[int]) -> Iterator[Run]:
    """Cut a run before each of these words, and remove its dot leaders."""
    words = list(run.words)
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
            styled = run.styled and spans.to_spans(
                spans.substring(run.styled, offsets[0], offsets[0] + len(text))
            )
            is_set_apart = run.is_set_apart and not start
            yield replace(
                run, text=text, box=box, words=piece, is_set_apart=is_set_apart, styled=styled
            )
        del offsets[:count]


def _join_pieces(pieces: list[Run], spacing: _Spacing) -> list[Phrase]:
    groups: list[list[Run]] = []
    right = -inf
    for run in sorted(pieces, key=lambda run: run.box[0]):
        if not groups or (
            spacing.separates(groups[-1][-1].text, right, run.box[0], run.text)
            or (run.is_set_apart and not cell_text.PREFIX.fullmatch(groups[-1][-1].text))
        ):
            groups.append([])
            right = -inf
        groups[-1].append(run)
        right = max(right, run.box[2])
    return list(map(Phrase.from_runs, groups))
