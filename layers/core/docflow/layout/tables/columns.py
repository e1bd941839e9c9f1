"""Where a table's columns part: at the rules drawn down it, and at gutters that its lines share."""

from bisect import bisect, insort
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from docflow.layout.tables import wording
from docflow.layout.tables.phrases import Line, Phrase
from docflow.layout.tables.rules import Rule

_OVERHANG = 1.5
SLIVER = 12
"""Points: how far text may pass its column's edge, and the width of no column at all."""
_FEWEST_GAPS = 3
_MOST_LINES = 0.6


class _Gap(NamedTuple):
    start: float
    end: float
    is_before_figure: bool


class _Gutter(NamedTuple):
    x: float
    width: float
    crossings: int


def cuts(lines: list[Line], walls: list[Rule]) -> list[float]:
    """The places across the page where one column ends and the next begins."""
    phrases = [phrase for line in lines for phrase in line.phrases]
    drawn = _drawn(walls, lines, phrases) if walls else []
    gaps = [
        _Gap(a.right, b.left, b.is_figure)
        for line in lines
        for a, b in pairwise(line.phrases)
        if bisect(drawn, a.right - _OVERHANG) == bisect(drawn, b.left + _OVERHANG)
        and not (drawn and wording.MARKER.fullmatch(a.text) and not b.is_figure)
    ]
    gutters = _gutters(phrases) if gaps else []
    found = list(drawn)
    while gutter := _best(gutters, gaps):
        own = [gap for gap in gaps if gap.start <= gutter.x <= gap.end]
        if not drawn or _parts_ruled_column(gutter, own, len(lines)):
            insort(found, gutter.x)
        gaps = [gap for gap in gaps if not gap.start <= gutter.x <= gap.end]
    return found


def of(phrase: Phrase, cuts: list[float]) -> range:
    """The columns that the phrase lies in."""
    first, last = bisect(cuts, phrase.left + _OVERHANG), bisect(cuts, phrase.right - _OVERHANG)
    return range(first, max(first, last) + 1)


def _drawn(walls: list[Rule], lines: list[Line], phrases: list[Phrase]) -> list[float]:
    """Where walls stand between the text. A pattern in one cell runs through the text of others."""
    centres, middles = sorted(p.centre for p in phrases), [line.middle for line in lines]
    lefts, rights = sorted(p.left for p in phrases), sorted(p.right for p in phrases)
    reached: Counter[float] = Counter()
    for x, top, bottom in walls:
        reached[x] += bisect(middles, bottom) - bisect(middles, top)
    kept: list[float] = []
    for x in sorted(reached):
        crossings = bisect(lefts, x - _OVERHANG) - bisect(rights, x + _OVERHANG)
        is_double = (
            kept and x - kept[-1] <= SLIVER and bisect(centres, kept[-1]) == bisect(centres, x)
        )
        if centres[0] < x < centres[-1] and 2 * reached[x] > max(crossings, 0) and not is_double:
            kept.append(x)
    return kept


def _gutters(phrases: list[Phrase]) -> list[_Gutter]:
    """Wherever, across all the lines, a phrase's end is followed by a start."""
    edges = sorted([(p.left, 1) for p in phrases] + [(p.right, -1) for p in phrases])
    found = []
    crossings = 0
    for (x, step), (next_x, next_step) in pairwise(edges):
        crossings += step
        if step < next_step:
            found.append(_Gutter((x + next_x) / 2, next_x - x, crossings))
    return found


def _best(gutters: list[_Gutter], gaps: list[_Gap]) -> _Gutter | None:
    """Gaps vote for a gutter, and phrases across it against."""
    starts, ends = sorted(gap.start for gap in gaps), sorted(gap.end for gap in gaps)
    votes = [
        (support - 2 * gutter.crossings, gutter.width, gutter)
        for gutter in gutters
        if (support := bisect(starts, gutter.x) - bisect(ends, gutter.x))
        >= max(gutter.crossings, 1)
    ]
    return max(votes)[-1] if votes else None


def _parts_ruled_column(gutter: _Gutter, gaps: list[_Gap], lines: int) -> bool:
    """Where columns are ruled, a gap between words is more often loose justification."""
    if len(gaps) < _FEWEST_GAPS * max(gutter.crossings, 1):
        return False
    is_flush = max(gap.end for gap in gaps) - min(gap.end for gap in gaps) < _OVERHANG
    is_common = len(gaps) > _MOST_LINES * lines
    return is_flush or is_common or wording.mostly(gap.is_before_figure for gap in gaps)
