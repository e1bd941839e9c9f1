"""Tell a file's separator from its first lines.

The right one cuts most rows into the same number of fields, and leaves no other separator inside
them. The comma in `2,35` or `Smith, Jo` is punctuation, and a file that has no other is one column.
"""

import re
from collections import Counter

from docflow.reading.delimited.records import Records

_USUAL = "\t;|,"
_RARE = "¦~^:"
_NONE = "\uffff"
_LONGEST_LINE = 20_000
_LEFT_OVER = re.compile(r'[\t;|,]"|"[\t;|,]|\t|[;|](?! )|(?<!\d),(?! )|,(?![\d ])')
_DECIMAL = re.compile(r"\W{0,3}\d[\d. ]*,\d+\W{0,3}")


def find_separator(sample: list[str], expected: str) -> str:
    lines = [line for line in sample if line.strip() and len(line) < _LONGEST_LINE]
    lines = [line for line in lines if line[0] != "#"] or [line[:_LONGEST_LINE] for line in sample]
    tables = {mark: [row for row in Records(lines, mark) if row] for mark in _USUAL + _RARE}
    # A tab is hardly ever punctuation, so a file that is called tab-separated is believed.
    if expected == "\t" and any(len(row) > 1 for row in tables["\t"]):
        return "\t"
    found = [mark for mark in _USUAL if _separates(mark, tables[mark], lines)]
    found += [mark for mark in _RARE if _separates_every_row(tables[mark])]
    return max(found, key=lambda mark: _fit(tables[mark]), default=_NONE)


def _separates(mark: str, rows: list[list[str]], lines: list[str]) -> bool:
    widths = [len(row) for row in rows if len(row) > 1]
    if not widths or len(rows[0]) > 1:
        return bool(widths)
    # The first line is whole: either a title above a table, or the heading of the only column.
    if 10 * len(widths) < len(rows):
        return False
    if len(widths) > 1 and widths[0] > 2 and len(set(widths)) == 1:
        return True
    return any(
        mark in line.replace(mark + " ", "") and not _DECIMAL.fullmatch(line.strip())
        for line in lines
    )


def _separates_every_row(rows: list[list[str]]) -> bool:
    """Times and web addresses hold colons, so a rare separator must also cut a row of names."""
    is_regular = len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1
    return is_regular and all(name[:1].isalpha() for name in rows[0])


def _fit(rows: list[list[str]]) -> float:
    [(_, regular)] = Counter(len(row) for row in rows if len(row) > 1).most_common(1)
    fields = [field for row in rows for field in row]
    return regular / len(rows) - sum(map(bool, map(_LEFT_OVER.search, fields))) / len(fields)
