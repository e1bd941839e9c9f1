"""Which lines of a table's body make one row.

Where rows are ruled, the rules decide. Elsewhere a line starts a row unless it carries on the text
above it.
"""

from itertools import pairwise

from docflow.reading.pdf.tables import wording
from docflow.reading.pdf.tables.entries import Entry, Row
from docflow.reading.pdf.tables.phrases import Phrase

_FEWEST_RULED_ROWS = 3
_FEWEST_LISTED = 3
_OVERLAP = -0.3
_BLANK = 0.7
"""The space between two lines, as a share of their height."""


def rows(entries: list[Entry], is_boxed: bool) -> list[Row]:
    starts = [index for index, entry in enumerate(entries) if entry.rules or not index]
    bands = [entries[start:end] for start, end in pairwise([*starts, len(entries)])]
    is_ruled = is_boxed or len(bands) >= _FEWEST_RULED_ROWS
    room = _room(entries)
    found = []
    for band in bands:
        inner = _unruled(band, room)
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


def _room(entries: list[Entry]) -> float:
    """How far right the first column's text may go."""
    return min((p.left for e in entries for c, p in e.cells.items() if c), default=0)


def _unruled(band: Row, room: float) -> list[Row]:
    found: list[Row] = []
    for entry in band:
        if found and _carries_on(found[-1], entry, room):
            found[-1].append(entry)
        else:
            found.append([entry])
    return found


def _carries_on(row: Row, entry: Entry, room: float) -> bool:
    figures = {column for earlier in row for column in earlier.figures}
    if not figures.isdisjoint(entry.cells):
        return False
    last = row[-1]
    space = (entry.line.top - last.line.bottom) / min(entry.line.height, last.line.height)
    # A cell of one line is often centred beside one of two.
    if space < _OVERLAP and entry.cells.keys().isdisjoint(last.cells):
        return True
    if space > _BLANK:
        return False
    labels = [earlier.cells[0] for earlier in row if 0 in earlier.cells]
    is_label_only = all(earlier.cells.keys() == {0} for earlier in row)
    if 0 not in entry.cells:
        return is_label_only or not entry.figures
    if not labels or labels[-1].text.endswith(":"):
        return False
    label = entry.cells[0]
    if wording.runs_on(label.text) and not labels[0].text[0].islower():
        return True
    return (is_label_only or len(entry.cells) == 1) and _wraps(labels[-1], label, room)


def _wraps(above: Phrase, below: Phrase, room: float) -> bool:
    """Whether the first word below, with a space on either side, would not have fitted above."""
    if " " not in above.text or below.left < above.left - 1:
        return False
    letter = (below.right - below.left) / len(below.text)
    return above.right + letter * (len(below.text.split()[0]) + 3) > room
