"""Find a table's column separators: its vertical rules, and the gutters that its lines share."""

from bisect import bisect, insort
from collections import Counter
from itertools import groupby, pairwise
from typing import NamedTuple

from docflow.layout.tables import cell_text
from docflow.layout.tables.params import SEPARATORS
from docflow.layout.tables.phrases import Phrase, PhraseLine
from docflow.layout.tables.rules import Rule


class _PhraseGap(NamedTuple):
    """The space between two phrases of one line."""

    start: float
    end: float
    is_before_number: bool


class _Valley(NamedTuple):
    """A possible gutter: a local minimum in the projection of all phrases onto the x axis."""

    x: float
    width: float
    crossings: int
    """How many phrases run across it."""


def find_separators(lines: list[PhraseLine], vertical: list[Rule]) -> list[float]:
    """Return each x at which one column ends and the next begins, from left to right."""
    phrases = [phrase for line in lines for phrase in line.phrases]
    ruled = _ruled_separators(vertical, lines, phrases) if vertical else []
    slack = SEPARATORS.max_overhang_pt
    gaps = [
        _PhraseGap(a.right, b.left, b.is_number)
        for line in lines
        for a, b in pairwise(line.phrases)
        if bisect(ruled, a.right - slack) == bisect(ruled, b.left + slack)
        and not (ruled and cell_text.MARKER.fullmatch(a.text) and not b.is_number)
    ]
    valleys = _find_valleys(phrases) if gaps else []
    separators = list(ruled)
    while gutter := _best_gutter(valleys, gaps):
        support = [gap for gap in gaps if gap.start <= gutter.x <= gap.end]
        if not ruled or _divides_ruled_column(gutter, support, len(lines)):
            insort(separators, gutter.x)
        gaps = [gap for gap in gaps if not gap.start <= gutter.x <= gap.end]
    return sorted(separators + _split_sparse_columns(valleys, separators, phrases))


def _split_sparse_columns(
    valleys: list[_Valley], separators: list[float], phrases: list[Phrase]
) -> list[float]:
    """Return the gutters between columns of numbers that no line fills both of."""
    with_words = {bisect(separators, phrase.centre) for phrase in phrases if not phrase.is_number}
    clear = (v.x for v in valleys if not v.crossings and v.width > SEPARATORS.min_width_pt / 2)
    centres = sorted(phrase.centre for phrase in phrases)
    taken = {bisect(centres, x) for x in separators}
    return [
        x
        for x in clear
        if bisect(centres, x) not in taken and bisect(separators, x) not in with_words
    ]


def drop_empty_columns(separators: list[float], lines: list[PhraseLine]) -> list[float]:
    """Keep one of any separators that have no text between them, such as a gutter and a rule."""
    centres = sorted(phrase.centre for line in lines for phrase in line.phrases)
    crossings = {
        x: sum(p.left < x < p.right for line in lines for p in line.phrases) for x in separators
    }
    alike = groupby(separators, lambda x: bisect(centres, x))
    return [min(group, key=crossings.__getitem__) for _, group in alike]


def column_span(phrase: Phrase, separators: list[float]) -> range:
    """Return the columns that the phrase lies in."""
    first = bisect(separators, phrase.left + SEPARATORS.max_overhang_pt)
    last = bisect(separators, phrase.right - SEPARATORS.max_overhang_pt)
    return range(first, max(first, last) + 1)


def _ruled_separators(
    vertical: list[Rule], lines: list[PhraseLine], phrases: list[Phrase]
) -> list[float]:
    """Return the x of each rule that has text on both sides, and that little text crosses.

    A pattern drawn in one cell is left out, because the text of other rows runs across it.
    """
    centres, middles = sorted(p.centre for p in phrases), [line.middle for line in lines]
    lefts, rights = sorted(p.left for p in phrases), sorted(p.right for p in phrases)
    lines_reached: Counter[float] = Counter()
    for x, top, bottom in vertical:
        lines_reached[x] += bisect(middles, bottom) - bisect(middles, top)
    slack = SEPARATORS.max_overhang_pt
    kept: list[float] = []
    for x in sorted(lines_reached):
        crossings = max(bisect(lefts, x - slack) - bisect(rights, x + slack), 0)
        is_clear = crossings < SEPARATORS.max_crossings_per_ruled_line * lines_reached[x]
        is_double = (
            kept
            and x - kept[-1] <= SEPARATORS.min_width_pt
            and bisect(centres, kept[-1]) == bisect(centres, x)
        )
        if centres[0] < x < centres[-1] and is_clear and not is_double:
            kept.append(x)
    return kept


def _find_valleys(phrases: list[Phrase]) -> list[_Valley]:
    edges = sorted([(p.left, 1) for p in phrases] + [(p.right, -1) for p in phrases])
    valleys = []
    crossings = 0
    for (x, step), (next_x, next_step) in pairwise(edges):
        crossings += step
        if step < next_step:
            valleys.append(_Valley((x + next_x) / 2, next_x - x, crossings))
    return valleys


def _best_gutter(valleys: list[_Valley], gaps: list[_PhraseGap]) -> _Valley | None:
    """Return the valley with the most votes. Gaps vote for it, and phrases across it against."""
    starts, ends = sorted(gap.start for gap in gaps), sorted(gap.end for gap in gaps)
    votes = [
        (support - SEPARATORS.crossing_weight * valley.crossings, valley.width, valley)
        for valley in valleys
        if (support := bisect(starts, valley.x) - bisect(ends, valley.x))
        >= max(valley.crossings, 1)
    ]
    return max(votes)[-1] if votes else None


def _divides_ruled_column(gutter: _Valley, gaps: list[_PhraseGap], line_count: int) -> bool:
    """Whether a gutter between column rules is real. More often it is loose justification."""
    if len(gaps) < SEPARATORS.min_gutter_gaps * max(gutter.crossings, 1):
        return False
    ends = [gap.end for gap in gaps]
    is_flush = max(ends) - min(ends) < SEPARATORS.max_overhang_pt
    is_common = len(gaps) > SEPARATORS.min_gutter_share * line_count
    return is_flush or is_common or cell_text.mostly(gap.is_before_number for gap in gaps)
