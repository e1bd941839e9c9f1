"""Runs as lines of phrases. A phrase is text that no rule or wide gap parts: it is in one cell."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from docflow.layout.page import Run
from docflow.layout.tables import wording
from docflow.layout.tables.rules import Rule
from docflow.model import geometry

_WIDE_GAP = 0.55
_GAP_BETWEEN_FIGURES = 0.4
_SAME_LINE = 0.45
"""Of the size of the type."""
_WIDE_SPACES = 1.6
"""A gap is wide only past this many spaces, which matters in typewriter faces."""


@dataclass(eq=False, slots=True)
class Phrase:
    runs: list[Run]
    text: str
    left: float
    right: float
    is_figure: bool = False

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


@dataclass(eq=False, slots=True)
class Line:
    runs: list[Run]
    """The page's own, which the phrases are cut from."""
    phrases: list[Phrase]
    top: float
    bottom: float

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def height(self) -> float:
        return max(self.bottom - self.top, 1)

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)


@dataclass(frozen=True, slots=True)
class _Spacing:
    narrow: float
    wide: float
    walls: list[float]

    def parts(self, before: str, end: float, start: float, after: str) -> bool:
        gap = start - end
        if gap > 0.5 and bisect_left(self.walls, end - 1) < bisect_left(self.walls, start + 1):
            return True
        if gap > self.wide:
            return not wording.PREFIX.fullmatch(before)
        if gap > self.narrow and all(map(wording.FIGURE.fullmatch, (before, after))):
            return True
        return (before == "." or before.endswith("..")) and not after.startswith(".") and gap > 1


def lines_of(runs: Sequence[Run], walls: Sequence[Rule] = ()) -> list[Line]:
    """The runs are in order of height."""
    if not runs:
        return []
    size = median(run.size for run in runs)
    spaces = [b.box[0] - a.box[2] for run in runs for a, b in pairwise(run.words[:3])]
    space = median([gap for gap in spaces if 0 < gap < 0.7 * size] or [0])
    wide = max(_WIDE_GAP * size, _WIDE_SPACES * space)
    lines: list[Line] = []
    for level in _levels(runs, size):
        _, top, _, bottom = level[len(level) // 2].box
        reaching = [at for at, start, end in walls if start <= (top + bottom) / 2 <= end]
        spacing = _Spacing(_GAP_BETWEEN_FIGURES * size, wide, reaching)
        if pieces := [piece for run in level for piece in _pieces(run, spacing)]:
            lines.append(Line(level, _phrases(pieces, spacing), top, bottom))
        elif lines:
            lines[-1].runs += level
    return lines


def _levels(runs: Sequence[Run], size: float) -> list[list[Run]]:
    levels: list[list[Run]] = []
    anchor = float("-inf")
    for run in runs:
        middle = (run.box[1] + run.box[3]) / 2
        if middle - anchor > _SAME_LINE * size:
            levels.append([])
        # A raised mark comes first, and is not where its line is.
        if not levels[-1] or run.size > levels[-1][-1].size == levels[-1][0].size:
            anchor = middle
        levels[-1].append(run)
    return levels


def _pieces(run: Run, spacing: _Spacing) -> Iterator[Run]:
    """The run, cut where it passes from cell to cell, and without the dots that lead the eye."""
    words = [] if run.angle else [word for word in run.words if word.text]
    cuts = [
        index
        for index, (a, b) in enumerate(pairwise(words), 1)
        if spacing.parts(a.text, a.box[2], b.box[0], b.text)
    ]
    if not (cuts or wording.LEADER.search(run.text)):
        yield run
        return
    ink = [index for index, letter in enumerate(run.text) if not letter.isspace()]
    # liteparse gives no words for a formula, and spells a ligature as one letter.
    if sum(len(word.text) for word in words) != len(ink):
        yield run
        return
    for start, end in pairwise([0, *cuts, len(words)]):
        own = words[start:end]
        count = sum(len(word.text) for word in own)
        if text := wording.LEADER.sub("", run.text[ink[0] : ink[count - 1] + 1]):
            box = geometry.union(
                word.box for word in [word for word in own if word.text.strip(".…·")] or own
            )
            yield replace(run, raw_text=text, text=text, box=box, words=own)
        del ink[:count]


def _phrases(pieces: list[Run], spacing: _Spacing) -> list[Phrase]:
    phrases: list[Phrase] = []
    for run in sorted(pieces, key=lambda run: run.box[0]):
        left, _, right, _ = run.box
        last = phrases[-1] if phrases else None
        if last and not spacing.parts(last.runs[-1].text, last.right, left, run.text):
            last.runs.append(run)
            last.text += " " + run.text
            last.right = max(last.right, right)
        else:
            phrases.append(Phrase([run], run.text, left, right))
    for phrase in phrases:
        phrase.is_figure = bool(wording.FIGURE.fullmatch(phrase.text))
    return phrases
