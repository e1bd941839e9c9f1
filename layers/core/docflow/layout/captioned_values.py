"""Find tables of two rows: labels, and their values beneath them, as on a payslip."""

import re
from itertools import pairwise

from docflow.layout import inline, lines
from docflow.layout.lines import Line
from docflow.layout.page import Block
from docflow.layout.params import CAPTIONED
from docflow.model.elements import Cell, Table

_FIGURE = re.compile(r"[$€£¥#]?\d")

_Row = list[Line]
"""A row of the page, split at its wide gaps."""


def find_captioned_values(rows: list[_Row]) -> list[Block]:
    """Return a table for each row of labels that has a row of values.

    The labels share a style, and either no value has that style or all the values are figures.
    With more rows beneath them, the labels are the headings of lists or of columns instead.
    """
    ordered = sorted((row for row in rows if _is_short(row)), key=lambda row: row[0][0].box[1])
    blocks: list[Block] = []
    for labels, values in pairwise(ordered):
        if _are_labels(labels, values) and not any(
            _is_under(row[0], values[0]) and _style(row[0]) == _style(values[0]) for row in rows
        ):
            blocks.append(_build_table(labels, values))
    return blocks


def _is_short(row: _Row) -> bool:
    return len(row) > 1 and all(len(lines.join_runs(part)) <= CAPTIONED.max_chars for part in row)


def _are_labels(labels: _Row, values: _Row) -> bool:
    styles = set(map(_style, labels))
    return (
        len(labels) == len(values)
        and len(styles) == 1
        and all(label[0].text[0].isalpha() for label in labels)
        and (
            styles.isdisjoint(map(_style, values)) or all(_FIGURE.match(v[0].text) for v in values)
        )
        and all(map(_is_under, values, labels))
    )


def _style(part: Line) -> tuple[object, ...]:
    return part[0].size, part[0].font.is_bold, part[0].color


def _is_under(lower: Line, upper: Line) -> bool:
    """Whether one part starts close beneath another, and overlaps it horizontally."""
    (_, top, _, bottom), size = upper[0].box, upper[0].size
    return (
        (top + bottom) / 2 < lower[0].box[1] < bottom + CAPTIONED.max_gap_em * size
        and lower[0].box[0] < upper[-1].box[2]
        and upper[0].box[0] < lower[-1].box[2]
    )


def _build_table(labels: _Row, values: _Row) -> Block:
    rows = [
        [inline.with_styles(lines.join_runs(part), part) for part in map(lines.sort_runs, row)]
        for row in (labels, values)
    ]
    runs = [run for part in labels + values for run in part]
    extents = [lines.bounding_box(a + b)[::2] for a, b in zip(labels, values, strict=True)]
    cells = [[Cell((content,)) for content in row] for row in rows]
    return Block("table", lines.bounding_box(runs), runs, table=Table(cells, 1), columns=extents)
