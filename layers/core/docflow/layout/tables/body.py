"""Which lines of a table's body make one row.

Where rows are ruled, the rules decide. Elsewhere a line starts a row unless it carries on the text
above it.
"""

from itertools import pairwise
from typing import NamedTuple

from docflow.layout.tables import bounds, wording
from docflow.layout.tables.entries import Entry, Row
from docflow.layout.tables.phrases import Phrase

_FEWEST_RULED_ROWS = 3
_FEWEST_LISTED = 3
_BLANK = 0.7
_PADDING = 0.25
"""Spaces between two lines, as a share of their height."""


class _Measure(NamedTuple):
    """What the whole body shows of how it is set."""

    room: float
    """How far right the first column's text may go."""
    row_space: float
    """The least space between two lines that are surely different rows."""


def rows(entries: list[Entry], is_boxed: bool) -> list[Row]:
    starts = [index for index, entry in enumerate(entries) if entry.rules or not index]
    bands = [entries[start:end] for start, end in pairwise([*starts, len(entries)])]
    is_ruled = is_boxed or len(bands) >= _FEWEST_RULED_ROWS
    measure = _measure(entries)
    found = []
    for band in bands:
        inner = _unruled(band, measure)
        is_several = _has_stacked_figures(band) or _is_listing(inner, len(bands))
        found += inner if is_several or not is_ruled else [band]
    return found


def _has_stacked_figures(band: Row) -> bool:
    """A figure in brackets under another, or alone under it, belongs to the same cell."""
    valued = [
        entry
        for entry in band
        if len(entry.cells) > 1 and any(entry.cells[c].text[0] not in "([" for c in entry.figures)
    ]
    return any(a.figures & b.figures for a, b in pairwise(valued))


def _is_listing(inner: list[Row], bands: int) -> bool:
    """Whether a ruled band of words is several rows, each starting afresh in the same columns."""
    starts = [row[0] for row in inner if 0 in row[0].cells and len(row[0].cells) > 1]
    if len(starts) < _FEWEST_LISTED:
        return False
    return bands < _FEWEST_RULED_ROWS or (
        len(starts) == sum(map(len, inner))
        and all(start.cells.keys() == starts[0].cells.keys() for start in starts)
        and not any(wording.runs_on(p.text) for start in starts for p in start.cells.values())
    )


def _measure(entries: list[Entry]) -> _Measure:
    starts = (phrase.left for e in entries for column, phrase in e.cells.items() if column)
    spaces = (_space(a, b) for a, b in pairwise(entries) if a.figures & b.figures)
    return _Measure(min(starts, default=0), min(spaces, default=-1))


def _space(above: Entry, below: Entry) -> float:
    return (below.line.top - above.line.bottom) / min(above.line.height, below.line.height)


def _unruled(band: Row, measure: _Measure) -> list[Row]:
    found: list[Row] = []
    for entry in band:
        if found and _carries_on(found[-1], entry, measure):
            found[-1].append(entry)
        else:
            found.append([entry])
    return found


def _carries_on(row: Row, entry: Entry, measure: _Measure) -> bool:
    if any(not earlier.figures.isdisjoint(entry.cells) for earlier in row):
        return False
    space = _space(row[-1], entry)
    if bounds.overlap(row[-1].line, entry.line) and entry.cells.keys().isdisjoint(row[-1].cells):
        return True
    if space > _BLANK:
        return False
    labels = [earlier.cells[0] for earlier in row if 0 in earlier.cells]
    if space < measure.row_space - _PADDING and not (labels and 0 in entry.cells):
        return True
    is_label_only = all(earlier.cells.keys() == {0} for earlier in row)
    if 0 not in entry.cells:
        is_spaced_as_row = space > _PADDING and measure.row_space > _PADDING
        return (is_label_only or not entry.figures) and not is_spaced_as_row
    label = entry.cells[0]
    if not labels or _is_heading_over(labels[-1], label):
        return False
    if wording.runs_on(label.text) and not labels[0].text[0].islower():
        return True
    is_wrapped = space < measure.row_space - _PADDING or _wraps(labels[-1], label, measure.room)
    return (is_label_only or len(entry.cells) == 1) and is_wrapped


def _is_heading_over(above: Phrase, below: Phrase) -> bool:
    is_bolder = above.runs[-1].font.is_bold and not below.runs[0].font.is_bold
    return is_bolder or above.text.endswith(":")


def _wraps(above: Phrase, below: Phrase, room: float) -> bool:
    """Whether the first word below, with a space on either side, would not have fitted above."""
    if " " not in above.text or below.left < above.left - 1:
        return False
    letter = (below.right - below.left) / len(below.text)
    return above.right + letter * (len(below.text.split()[0]) + 3) > room
