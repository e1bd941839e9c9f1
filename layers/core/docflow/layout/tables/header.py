"""Which of a table's first lines are its header, and what rows they make."""

from itertools import pairwise

from docflow.layout.tables import bounds, wording
from docflow.layout.tables.columns import SLIVER
from docflow.layout.tables.entries import Entry, Row

_MOST_LINES = 10


def rows(entries: list[Entry], cuts: list[float]) -> list[Row]:
    """A row ends at a rule, and under a heading that stands over several others."""
    top = entries[: _MOST_LINES + 1]
    found: list[Row] = []
    for entry in top[: _ruled_off(top, cuts, len(entries)) or _before_records(top)]:
        if found and not entry.rules and not _heads_several(found[-1], entry):
            found[-1].append(entry)
        else:
            found.append([entry])
    return found


def _ruled_off(top: list[Entry], cuts: list[float], length: int) -> int:
    """The lines above the first rule across the table, or a later one that names more columns."""
    ruled = [
        index
        for index, entry in enumerate(top)
        if any(r.start < cuts[0] - SLIVER and cuts[-1] < r.end for r in entry.rules)
    ]
    if not ruled:
        return 0
    count = ruled[0]
    records = sum(entry.is_record for entry in top[:count])
    # Headings may be figures, but a rule under many, or low down, only parts two rows.
    if records > 2 or (records == 2 and top[0].is_record) or (records and length < 2 * count):
        return 0
    for following in ruled[1:3]:
        named = {0, *(column for entry in top[:count] for column in entry.cells)}
        band = top[count:following]
        if any(e.is_record for e in band) or all(e.cells.keys() <= named for e in band):
            break
        count = following
    return count


def _before_records(top: list[Entry]) -> int:
    count = next((index for index, entry in enumerate(top) if entry.is_record), 1)
    if count > 1 and _began_above(top[count], top[count - 1]):
        spaces = [round(b.line.top - a.line.bottom) for a, b in pairwise(top[: count + 1])]
        count -= spaces[::-1].index(max(spaces))
    while count > 1 and top[count - 1].cells.keys() == {0}:
        count -= 1
    # Lines that fill every column, one after another, are rows of words.
    full = [i for i in range(count) if top[i].cells.keys() == top[count].cells.keys()]
    return full[0] + 1 if len(full) > 2 else count


def _began_above(record: Entry, above: Entry) -> bool:
    """Then its row starts after the widest space above it."""
    return wording.runs_on(record.cells[0].text) or bounds.overlap(above.line, record.line)


def _heads_several(row: Row, below: Entry) -> bool:
    spans = (span for entry in row for span in entry.spans if len(span) > 1)
    return any(sum(column in span for column in below.cells) > 1 for span in spans)
