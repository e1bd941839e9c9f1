"""Tell a table from what only resembles one: prose in columns, a list, a chart, a form's frame."""

from docflow.layout.page import Graphics, Run, VectorShape
from docflow.layout.tables import contents, wording
from docflow.layout.tables.grid import Grid
from docflow.model import geometry
from docflow.model.geometry import Box

_FEWEST_LINES = 3
_SMALL = 5
"""Rows. So few line up by chance, and must be nearly full to count."""
_NEARLY_FULL = 0.7
_LEAST_FILLED = 0.4
_MOST_STRAYS = 0.15
"""Of a body's phrases, those that cross a gutter or share a cell's line with another."""
_MOST_STAGGERED = 1 / 3
_SMALLEST_CURVE = 15
"""Points. Smaller ones are bullets, ticks and icons."""


def is_running_text(runs: list[Run]) -> bool:
    """A quick look, before columns are sought: long lines down the left side, and few figures."""
    if not runs:
        return False
    margin = min(run.box[0] for run in runs)
    first = [run for run in runs if run.box[0] < margin + 2 * run.size]
    long = sum(len(run.text) >= wording.LONG_LINE for run in first)
    if long < _FEWEST_LINES or 2 * long < len(first):
        return False
    return 2 * sum(bool(wording.FIGURE.fullmatch(run.text)) for run in runs) < long


def curves(graphics: Graphics) -> list[VectorShape]:
    return [s for s in graphics.shapes if s.has_curve and s.thickness > _SMALLEST_CURVE]


def is_drawing(box: Box, curves: list[VectorShape]) -> bool:
    """A frame, or a shaded band across the box, may only have round corners."""
    for curve in curves:
        is_band = curve.is_filled and curve.box[2] - curve.box[0] > _NEARLY_FULL * (box[2] - box[0])
        is_frame = geometry.area(curve.box) > geometry.area(box) / 2
        if geometry.contains(box, *geometry.centre(curve.box)) and not (is_band or is_frame):
            return True
    return False


def is_boxed_table(grid: Grid) -> bool:
    """Its walls run through from row to row, and its columns are in use."""
    parted = [row for row in grid.rows if len(row) > 1]
    used = {s.columns for row in parted for s in row if s.phrases and len(s.columns) == 1}
    body = [s for row in grid.rows[grid.header_rows :] if len(row) > 1 for s in row if s.phrases]
    return (
        2 * len(parted) > len(grid.rows) > 1
        and any(count > 1 for count in grid.filled)
        and (any(entry.rules for entry in grid.entries) or contents.are_tabular(grid))
        and len(used) >= _NEARLY_FULL * grid.width
        and sum(len(slot.columns) > 1 for slot in body) <= _MOST_STAGGERED * len(body)
    )


def is_open_table(grid: Grid) -> bool:
    """Its lines keep to their columns, and those hold labels and values."""
    filled = [count for count in grid.filled if count > 1]
    parted = [entry for entry in grid.entries if len(entry.spans) > 1]
    is_telling = grid.is_headed or (grid.width > 2 and any(entry.has_values for entry in parted))
    if not parted or len(filled) < max(_FEWEST_LINES - is_telling, _LEAST_FILLED * len(grid.rows)):
        return False
    least = _NEARLY_FULL if len(filled) < _SMALL else _LEAST_FILLED
    if sum(filled) < least * len(filled) * grid.width:
        return False
    spans = [span for entry in parted for span in entry.spans]
    strays = len(spans) - sum(len(e.cells) for e in parted) + sum(len(span) > 1 for span in spans)
    return strays <= _MOST_STRAYS * len(spans) and contents.are_tabular(grid)
