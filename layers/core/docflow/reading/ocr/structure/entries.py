"""Find the entries of a receipt or a form: the rows that have a label and its value.

In a PDF, the order in which the text is drawn shows that a value belongs to a far label. A scan has
only the wording and the positions.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from docflow.layout import columns, lines
from docflow.layout.page import ENTRY, FIELD, NEW_COLUMN, SAME_LINE, Run
from docflow.reading.ocr.structure.gutters import BlankStrips
from docflow.text.symbol_fonts import CHECK_MARKS

_AMOUNT = re.compile(r"(\d ?[.,] ?\d\d|[$€£¥₹] ?\d[\d,.]*|\d ?[€円元])(?!\d)\W{0,2}[A-Z]{0,3}\W?$")
"""The end of a price, with any sign or tax code after it."""
_FIGURES = re.compile(r"\W{0,2}(?:[A-Z]{1,3}\W{0,2})?\d[\d\W]*[A-Za-z]{0,3}\W?")
_LABELLED = re.compile(r"[A-ZÀ-Þ][^\s:]*(?: [^\s:]+){0,2} ?[:：]")
_LOWER_CASE_WORD = re.compile(r"(?<!\S)[a-zß-ÿα-ωа-я]{2}")
_TILL_WORD = re.compile(  # In English, German, French, Spanish, Italian, Dutch and Portuguese.
    r"(?i)\b(receipt|invoice|total|sub-? ?total|cash|cashier|change|paid|payment|visa|thank|tax|vat"
    r"|gst|summe|gesamt|bar|rückgeld|mwst|danke?|beleg|ticket|facture|esp[eè]ces?|rendu|tva|merci|efectivo"
    r"|cambio|iva|gracias|totale|contanti|resto|grazie|totaal|btw|bedankt|troco|obrigado)\b"
)
_MAX_LABEL_WORDS = 4
"""A run with more words in lower case is prose."""
_MAX_RECEIPT_WIDTH_EM = 42
"""A till prints at most about 60 characters in a row."""
_MIN_RECEIPT_ASPECT = 0.7
"""The least height of a receipt's text, over its width."""
_MIN_RECEIPT_SIGNS = 2
"""A receipt has at least this many prices, and this many different words of a till."""
_MAX_RECEIPT_PROSE_SHARE = 0.4
_MAX_RECEIPT_PRICED_SHARE = 0.75
"""With a price in more of its rows, the text is a table. A receipt also says who sold, and when."""
_MIN_ENTRY_GAP_EM = 2
"""A narrower gap may be a stretched space in a paragraph."""
_MAX_PARAGRAPH_PITCH_EM = 1.55
_MAX_SIZE_RATIO = 2

_Row = list[Run]


def mark_entries(runs: list[Run]) -> bool:
    """Mark, in place, which runs are one line and which lines are entries.

    Return whether they are a receipt's.
    """
    level = [run for run in runs if not run.angle]
    rows = columns.group_rows(level)
    is_receipt = _is_receipt(rows)
    for row in rows if is_receipt else _split_at_gutters(rows, level):
        is_prose = any(map(_is_prose, row))
        if is_receipt or (_has_choices(row) and not is_prose):
            for run in row:
                run.marks |= {FIELD} if is_prose or row[0].text[0].islower() else {FIELD, ENTRY}
        elif len(row) > 1:
            _mark_values(row, level)
    return is_receipt


def _split_at_gutters(rows: list[_Row], runs: list[Run]) -> Iterator[_Row]:
    """Yield the part of each row that is in each column, and mark where the columns start."""
    strips, places = BlankStrips(runs), {run: place for place, run in enumerate(runs)}
    for row in rows:
        for left, right in pairwise(row):
            if abs(places[left] - places[right]) > 1:  # It was read after some other run.
                right.marks -= {SAME_LINE}
        cuts = list(strips.find_column_starts(row))
        for at in cuts:
            row[at].marks |= {NEW_COLUMN}
        yield from (row[start:end] for start, end in pairwise([0, *cuts, len(row)]))


def _is_receipt(rows: list[_Row]) -> bool:
    """Whether the text is a narrow strip with prices and a till's words in it, and little prose."""
    priced = sum(any(_AMOUNT.search(run.text) for run in row) for row in rows)
    runs = [run for row in rows for run in row if len(run.text) > 3]
    if not (runs and _MIN_RECEIPT_SIGNS <= priced <= _MAX_RECEIPT_PRICED_SHARE * len(rows)):
        return False
    x0, y0, x1, y1 = lines.bounding_box(runs)
    widest = min(_MAX_RECEIPT_WIDTH_EM * lines.dominant_size(runs), (y1 - y0) / _MIN_RECEIPT_ASPECT)
    text = " ".join(run.text for run in runs).lower()
    return (
        x1 - x0 <= widest
        and len(set(_TILL_WORD.findall(text))) >= _MIN_RECEIPT_SIGNS
        and sum(len(r.text) for r in runs if _is_prose(r)) <= _MAX_RECEIPT_PROSE_SHARE * len(text)
    )


def _has_choices(row: _Row) -> bool:
    """Whether a row has a check box after its start, as a question with its answers has."""
    return not CHECK_MARKS.isdisjoint("".join([run.text for run in row])[1:])


def _mark_values(row: _Row, runs: list[Run]) -> None:
    for left, right in pairwise(row):
        smaller, larger = sorted((left.size, right.size))
        if _is_prose(left) or _LABELLED.match(right.text) or larger > _MAX_SIZE_RATIO * smaller:
            continue
        is_far = right.box[0] - left.box[2] > _MIN_ENTRY_GAP_EM * right.size
        if _reads_as_value(left, right, row) and not _is_prose(right):
            right.marks |= {FIELD, ENTRY} if is_far else {SAME_LINE}
        elif is_far and len(row) == 2 and _stands_as_value(left, right, runs):
            right.marks |= {SAME_LINE}


def _reads_as_value(left: Run, right: Run, row: _Row) -> bool:
    """Whether a colon is between the runs, or the right one is a price or the row's last figure."""
    is_figure = _FIGURES.fullmatch(right.text) and (right is row[-1] or _AMOUNT.search(right.text))
    return bool(
        left.text.endswith((":", "："))
        or right.text.startswith((":", "："))
        or (is_figure and any(map(str.isalpha, row[0].text)))
    )


def _stands_as_value(left: Run, right: Run, runs: list[Run]) -> bool:
    """Whether two runs are not just lines of blocks that stand side by side, as addresses do."""
    if len(left.words) > _MAX_LABEL_WORDS or right.font.is_bold:
        return False
    return left.font.is_bold or not any(_is_next_line(left, other) for other in runs)


def _is_next_line(run: Run, other: Run) -> bool:
    """Whether the other run is as close above or below as a line of the same paragraph is."""
    is_close = 0 < abs(other.box[3] - run.box[3]) < _MAX_PARAGRAPH_PITCH_EM * run.size
    return is_close and other.box[0] < run.box[2] and run.box[0] < other.box[2]


def _is_prose(run: Run) -> bool:
    return len(_LOWER_CASE_WORD.findall(run.text)) > _MAX_LABEL_WORDS
