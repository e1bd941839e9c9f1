"""Find the entries of a receipt or a form: the rows that have a label and its value.

In a PDF, the order in which the text is drawn shows that a value belongs to a far label. A scan has
only the wording and the positions.
"""

import re
from itertools import pairwise

from docflow.layout import columns, lines
from docflow.layout.page import ENTRY, FIELD, Run
from docflow.text.symbol_fonts import CHECK_MARKS

_AMOUNT = re.compile(r"(\d[.,] ?\d\d|[$€£¥₹] ?\d[\d,.]*|\d ?[€円元])(?!\d)\W{0,2}[A-Z]{0,3}\W?$")
"""The end of a price, with any sign or tax code after it."""
_FIGURES = re.compile(r"\W{0,2}(?:[A-Z]{1,3}\W{0,2})?\d[\d\W]*[A-Za-z]{0,3}\W?")
_LABELLED = re.compile(r"[A-ZÀ-Þ][^\s:]*(?: [^\s:]+){0,2} ?[:：]")
_LOWER_CASE_WORD = re.compile(r"(?<!\S)[a-zß-ÿα-ωа-я]{2}")
_MAX_LABEL_WORDS = 4
"""A run with more words in lower case is prose."""
_MAX_RECEIPT_WIDTH_EM = 42
"""A till prints at most about 60 characters in a row."""
_MIN_RECEIPT_AMOUNTS = 2
_MAX_RECEIPT_PROSE_SHARE = 0.4
_MIN_ENTRY_GAP_EM = 2
"""A narrower gap may be a stretched space in a paragraph."""
_MAX_SIZE_RATIO = 2


def is_receipt(runs: list[Run]) -> bool:
    """Whether the text is a narrow strip with prices in it, and little prose."""
    level = [run for run in runs if not run.angle and len(run.text) > 3]
    if sum(bool(_AMOUNT.search(run.text)) for run in level) < _MIN_RECEIPT_AMOUNTS:
        return False
    width = max(run.box[2] for run in level) - min(run.box[0] for run in level)
    prose = sum(len(run.text) for run in level if _is_prose(run))
    is_narrow = width <= _MAX_RECEIPT_WIDTH_EM * lines.dominant_size(level)
    return is_narrow and prose <= _MAX_RECEIPT_PROSE_SHARE * sum(len(run.text) for run in level)


def mark_entries(runs: list[Run], is_receipt: bool) -> None:
    """Mark, in place, each value that belongs to the run before it, and the rows with values.

    On a receipt, every row is one line.
    """
    rows = columns.group_rows([run for run in runs if not run.angle])
    for row in rows:
        pairs = list(pairwise(row)) if is_receipt else _find_pairs(row)
        for label, value in pairs:
            value.marks |= {FIELD}
            if value.box[0] - label.box[2] > _MIN_ENTRY_GAP_EM * value.size:
                label.marks |= {ENTRY}
        if is_receipt and (_AMOUNT.search(row[-1].text) or _LABELLED.match(row[0].text)):
            row[0].marks |= {ENTRY}


def _find_pairs(row: list[Run]) -> list[tuple[Run, Run]]:
    """Return the neighbours in a row that are a label and its value, or two parts of a value."""
    return [
        (left, right)
        for left, right in pairwise(row)
        if not (_is_prose(left) or _is_prose(right))
        and max(left.size, right.size) < _MAX_SIZE_RATIO * min(left.size, right.size)
        and _is_value(left, right, row)
    ]


def _is_value(left: Run, right: Run, row: list[Run]) -> bool:
    if _LABELLED.match(right.text) or right.text[0] in CHECK_MARKS:
        return False
    is_figure = _FIGURES.fullmatch(right.text) and (right is row[-1] or _AMOUNT.search(right.text))
    return bool(
        left.text.endswith((":", "："))
        or right.text.startswith((":", "："))
        or (is_figure and any(map(str.isalpha, row[0].text)))
    )


def _is_prose(run: Run) -> bool:
    return len(_LOWER_CASE_WORD.findall(run.text)) > _MAX_LABEL_WORDS
