"""Tell a table from what only resembles one: prose in columns, a list, a chart, a form or code."""

from itertools import pairwise

from docflow.layout.page import Graphics, Run, VectorShape
from docflow.layout.tables import cell_text
from docflow.layout.tables.cell_text import are_numbers, is_continuation, mostly
from docflow.layout.tables.cells import TableGrid
from docflow.layout.tables.params import VALIDATION
from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.text.symbol_fonts import CHECK_MARKS

_ColumnTexts = list[str]


def is_running_text(runs: list[Run]) -> bool:
    """Whether the runs are long lines down the left side, with few numbers.

    This is a cheap test, made before any columns are sought.
    """
    if not runs:
        return False
    margin = min(run.box[0] for run in runs)
    starts = [run for run in runs if run.box[0] < margin + VALIDATION.max_indent_em * run.size]
    long = sum(cell_text.is_long(run.text) for run in starts)
    if long < VALIDATION.min_prose_lines or 2 * long < len(starts):
        return False
    return 2 * sum(bool(cell_text.NUMBER.fullmatch(run.text)) for run in runs) < long


def find_curves(graphics: Graphics) -> list[VectorShape]:
    """Return the curved shapes that are large enough to be part of a drawing."""
    return [s for s in graphics.shapes if s.has_curve and s.thickness > VALIDATION.max_icon_pt]


def is_drawing(box: Box, curves: list[VectorShape]) -> bool:
    """Whether the box holds a curve, other than a frame or a shaded band with round corners."""
    min_band_width = VALIDATION.min_band_width_share * (box[2] - box[0])
    for curve in curves:
        is_band = curve.is_filled and curve.box[2] - curve.box[0] > min_band_width
        is_frame = geometry.area(curve.box) > geometry.area(box) / 2
        if geometry.contains(box, *geometry.centre(curve.box)) and not (is_band or is_frame):
            return True
    return False


def is_ruled_table(grid: TableGrid) -> bool:
    """Whether a lattice's column rules run through from row to row, and its columns are used."""
    divided = [row for row in grid.rows if len(row) > 1]
    used = {c.columns for row in divided for c in row if c.phrases and len(c.columns) == 1}
    body = [c for row in grid.rows[grid.header_rows :] if len(row) > 1 for c in row if c.phrases]
    return (
        2 * len(divided) > len(grid.rows) > 1
        and any(count > 1 for count in grid.filled_counts)
        and (any(line.rules_above for line in grid.body_lines) or _has_tabular_text(grid))
        and len(used) >= VALIDATION.min_used_column_share * grid.column_count
        and sum(len(cell.columns) > 1 for cell in body) <= VALIDATION.max_spanning_share * len(body)
    )


def is_unruled_table(grid: TableGrid) -> bool:
    """Whether the lines keep to their columns, and those hold labels and values."""
    counts = [count for count in grid.filled_counts if count > 1]
    divided = [line for line in grid.body_lines if len(line.spans) > 1]
    has_values = grid.column_count > 2 and any(line.has_values for line in divided)
    min_rows = (
        VALIDATION.min_rows - 1 if has_values or grid.has_ruled_header else VALIDATION.min_rows
    )
    if not divided or len(counts) < max(min_rows, VALIDATION.min_divided_share * len(grid.rows)):
        return False
    is_small = len(counts) <= VALIDATION.max_small_rows
    min_fill = VALIDATION.min_small_fill_share if is_small else VALIDATION.min_fill_share
    if sum(counts) < min_fill * len(counts) * grid.column_count:
        return False
    spans = [span for line in divided for span in line.spans]
    sharing = len(spans) - sum(len(line.cells) for line in divided)
    crossing = sum(len(span) > 1 for span in spans)
    is_aligned = sharing + crossing <= VALIDATION.max_misaligned_share * len(spans)
    return is_aligned and _has_tabular_text(grid)


def _has_tabular_text(grid: TableGrid) -> bool:
    """Whether the columns hold a table's text, and not an axis, contents, prose, a list or code."""
    every = (
        [line.cells[column].text for line in grid.body_lines if column in line.cells]
        for column in range(grid.column_count)
    )
    columns = [column for column in every if column]
    if _is_chart_axis(columns[0]) or _is_contents_page(grid, columns) or _starts_with_prose(grid):
        return False
    is_ticks = [mostly(text in CHECK_MARKS for text in each) for each in columns]
    if is_ticks[0]:  # Boxes that start their rows are a list's, unless more columns follow.
        columns = [each for each, is_tick in zip(columns, is_ticks, strict=True) if not is_tick]
    elif sum(is_ticks) > 1:
        return True
    if not grid.has_ruled_header:
        rows = len(grid.rows) - grid.header_rows
        columns = [each for each in columns if 2 * len(each) >= rows and not _are_markers(each)]
    if any(map(are_numbers, columns[1:])):
        return True
    return len(columns) > 1 and not _is_prose(columns) and not _is_code(grid)


def _are_markers(column: _ColumnTexts) -> bool:
    """Whether the column holds bullets, or the numbers of list items, lines or equations."""
    counts_up = _differences(column) == {1} and not cell_text.YEAR.match(column[0])
    return counts_up or mostly(map(cell_text.MARKER.fullmatch, column))


def _is_chart_axis(column: _ColumnTexts) -> bool:
    """Whether the column is mostly numbers, other than years, that fall by equal steps."""
    ticks = list(filter(cell_text.NUMBER.fullmatch, column))
    if len(ticks) < VALIDATION.min_axis_ticks or 2 * len(ticks) <= len(column):
        return False
    steps = _differences(ticks)
    return len(steps) == 1 and min(steps) < 0 and not cell_text.YEAR.match(ticks[0])


def _is_contents_page(grid: TableGrid, columns: list[_ColumnTexts]) -> bool:
    """Whether the lines are titles, then whole numbers that never fall and have no heading."""
    ends = [line.text.split()[-1].strip(".") for line in grid.lines]
    starts_with_page = ends[0].isdecimal() and not cell_text.YEAR.match(ends[0])
    if not starts_with_page or any(map(are_numbers, columns[1:-1])):
        return False
    pages = list(filter(str.isdecimal, ends))
    return 2 * len(pages) > len(ends) and min(_differences(pages), default=-1) >= 0


def _starts_with_prose(grid: TableGrid) -> bool:
    """Whether the first column is a paragraph that runs past the others."""
    labels = [row[0].phrases[0].text for row in grid.rows if row and row[0].phrases]
    return mostly(is_continuation(text) and cell_text.is_sentence(text) for text in labels)


def _is_prose(columns: list[_ColumnTexts]) -> bool:
    if mostly(map(cell_text.is_long, columns[0])):
        return True
    # In narrow columns, only the flow of the text from line to line shows it.
    return all(mostly(is_continuation(text) and " " in text for text in each) for each in columns)


def _is_code(grid: TableGrid) -> bool:
    runs = (run for each in grid.body_lines for run in each.line.runs)
    return not grid.has_ruled_header and all(run.font.is_fixed_pitch for run in runs)


def _differences(column: _ColumnTexts) -> set[float]:
    """Return the differences between successive numbers, or none if any text is not a number."""
    try:
        numbers = [float(text.strip("$%").replace(",", "").replace("−", "-")) for text in column]
    except ValueError:
        return set()
    return {round(b - a, 6) for a, b in pairwise(numbers)}
