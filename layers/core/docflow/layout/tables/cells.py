"""Build a table's grid from its lines and column separators, with row and column spans."""

from bisect import bisect, bisect_left
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf

from docflow.layout.inline import find_body_style, with_styles
from docflow.layout.lines import group_runs, join_as_paragraph
from docflow.layout.tables import cell_text
from docflow.layout.tables.itemized import group_items
from docflow.layout.tables.params import ROWS, SEPARATORS
from docflow.layout.tables.phrases import Phrase, PhraseLine
from docflow.layout.tables.rows import RowLine, assign_columns, group_body, group_header
from docflow.layout.tables.rules import Rule, Rules
from docflow.model.elements import Cell, Inline, Style, Table


@dataclass(eq=False, slots=True)
class PhraseCell:
    """A cell while the grid is being built: the columns that it spans, and its phrases."""

    columns: range
    phrases: list[Phrase] = field(default_factory=list)
    rowspan: int = 1

    def to_cell(self, ignored: Style) -> Cell:
        """Convert it to the document model's cell, without some styles."""
        return Cell((self._content(ignored),), self.rowspan, len(self.columns))

    def _content(self, ignored: Style) -> Inline:
        """Return its lines joined into one, with any rotated text after the upright text."""
        runs = [run for phrase in self.phrases for run in phrase.runs]
        if len(runs) < 2:
            return with_styles(runs[0].text, runs, ignored) if runs else ""
        angles = sorted({run.angle for run in runs})
        lines = (line for a in angles for line in group_runs(r for r in runs if r.angle == a))
        runs = [run for line in lines for run in line]
        return with_styles(join_as_paragraph(runs), runs, ignored)


@dataclass(slots=True)
class TableGrid:
    """The rows and cells of a candidate, which may yet prove not to be a table."""

    lines: list[PhraseLine]
    rows: list[list[PhraseCell]]
    """As in HTML, a row leaves out the places that a span from above covers."""
    header_rows: int
    column_count: int
    body_lines: list[RowLine]

    @property
    def filled_counts(self) -> list[int]:
        """How many cells of each row have text."""
        return [sum(bool(cell.phrases) for cell in row) for row in self.rows]

    @property
    def has_ruled_header(self) -> bool:
        """Whether a rule sets off the headings of several columns, which is rare outside tables."""
        headings = max(self.filled_counts[: self.header_rows], default=0)
        return headings > 1 and bool(self.body_lines[0].rules_above)

    @property
    def column_extents(self) -> list[tuple[float, float]]:
        """The left and right edges of each column's text. An empty column has crossed edges."""
        extents = [(inf, -inf)] * self.column_count
        for cell in (cell for row in self.rows for cell in row if len(cell.columns) == 1):
            for phrase in cell.phrases:
                left, right = extents[cell.columns.start]
                extents[cell.columns.start] = min(left, phrase.left), max(right, phrase.right)
        return extents

    def to_table(self) -> Table:
        """Convert the grid to the document model's table."""
        runs = [run for line in self.lines for run in line.runs]
        in_body = find_body_style(runs)
        in_header = in_body | Style.BOLD
        rows = [
            [cell.to_cell(in_header if index < self.header_rows else in_body) for cell in row]
            for index, row in enumerate(self.rows)
        ]
        return Table(rows, self.header_rows)


def build_grid(
    lines: list[PhraseLine],
    separators: list[float],
    rules: Rules,
    is_ruled: bool,
    header_lines: int = 0,
) -> TableGrid:
    """Group the lines into rows and cells. In a lattice (`is_ruled`), a missing rule is a span.

    `header_lines` is given for an itemized table, whose header is known.
    """
    row_lines = assign_columns(lines, separators, rules.horizontal)
    if is_ruled:
        for each in row_lines:
            _trim_overflows(each)
    header = [row_lines[:header_lines]] if header_lines else group_header(row_lines, separators)
    body_lines = row_lines[sum(map(len, header)) :]
    body = group_items(body_lines) if header_lines else group_body(body_lines, is_ruled)
    left = min(line.phrases[0].left for line in lines)
    right = max(line.phrases[-1].right for line in lines)
    centres = [(a + b) / 2 for a, b in pairwise([left, *separators, right])]
    grid = []
    for index, row in enumerate(header + body):
        cells = _filled_cells(row)
        heads_groups = index < len(header) - 1
        spans = _find_spans_between_rules(row, separators, rules.vertical) if is_ruled else []
        if heads_groups:
            spans += _find_spans_over_rules(header[index + 1][0].rules_above, centres)
        if not is_ruled and _spans_value_columns(cells):
            spans.append(range(1, len(centres)))
        for span in spans:
            _widen_cells(cells, span, centres, heads_groups=heads_groups)
        grid.append(_add_empty_cells(cells, len(centres)))
    _merge_row_spans(grid[: len(header)], header, centres, is_header=True)
    if is_ruled:
        _merge_row_spans(grid[len(header) :], body, centres, is_header=False)
    return TableGrid(lines, grid, len(header), len(centres), body_lines)


def _trim_overflows(line: RowLine) -> None:
    """Keep a phrase that runs over its cell's rule out of a neighbour that has text of its own."""
    for index, (span, following) in enumerate(pairwise(line.spans)):
        if span.start < following.start < span.stop:
            line.spans[index] = range(span.start, following.start)


def _filled_cells(row: list[RowLine]) -> list[PhraseCell]:
    """Return the row's cells that have text. Phrases whose columns overlap share a cell."""
    placed = [pair for each in row for pair in zip(each.spans, each.line.phrases, strict=True)]
    cells: list[PhraseCell] = []
    for span, phrase in sorted(placed, key=lambda pair: pair[0].start):
        if cells and span.start < (last := cells[-1]).columns.stop:
            last.columns = range(last.columns.start, max(last.columns.stop, span.stop))
            last.phrases.append(phrase)
        else:
            cells.append(PhraseCell(span, [phrase]))
    return cells


def _find_spans_between_rules(
    row: list[RowLine], separators: list[float], vertical: list[Rule]
) -> list[range]:
    """Return the ranges of several columns that no vertical rule divides in this row."""
    y = (row[0].line.top + row[-1].line.bottom) / 2
    right = separators[-1] + SEPARATORS.min_width_pt
    stops = {
        bisect(separators, x) for x, start, end in vertical if x <= right and start <= y <= end
    }
    edges = sorted({0, *stops, len(separators) + 1})
    return [range(a, b) for a, b in pairwise(edges) if b - a > 1]


def _find_spans_over_rules(rules: list[Rule], centres: list[float]) -> list[range]:
    """Return the columns over each rule. A full-width rule leaves out the first column."""
    spans = [range(bisect_left(centres, rule.start), bisect(centres, rule.end)) for rule in rules]
    return [span[1:] if len(span) == len(centres) else span for span in spans]


def _spans_value_columns(row: list[PhraseCell]) -> bool:
    """Whether the row is one phrase across columns of values, such as the unit of them all."""
    return len(row) == 1 and row[0].columns.start > 0 and len(row[0].columns) > 1


def _widen_cells(
    cells: list[PhraseCell], span: range, centres: list[float], *, heads_groups: bool
) -> None:
    """Give the span's empty columns to its one cell, or share them among headings of groups."""
    inside = [c for c in cells if c.columns.start < span.stop and span.start < c.columns.stop]
    if not (inside and span) or (len(inside) > 1 and not heads_groups):
        return
    first = min(span.start, inside[0].columns.start)
    for cell, following in pairwise(inside):
        # A heading is centred, so its group reaches as far to its right as to its left.
        mirror = 2 * cell.phrases[0].centre - centres[first]
        ends = range(cell.columns[-1], following.columns.start)
        _, last = min((abs(centres[column] - mirror), column) for column in ends)
        cell.columns, first = range(first, last + 1), last + 1
    inside[-1].columns = range(first, max(span.stop, inside[-1].columns.stop))


def _add_empty_cells(cells: list[PhraseCell], column_count: int) -> list[PhraseCell]:
    taken = {column for cell in cells for column in cell.columns}
    empty = [PhraseCell(range(c, c + 1)) for c in range(column_count) if c not in taken]
    return sorted(cells + empty, key=lambda cell: cell.columns.start)


def _merge_row_spans(
    grid: list[list[PhraseCell]],
    rows: list[list[RowLine]],
    centres: list[float],
    *,
    is_header: bool,
) -> None:
    """Merge each cell into the one above it, where no rule comes between and they read as one."""
    above: dict[range, PhraseCell] = {}
    for cells, row in zip(grid, rows, strict=True):
        rules = row[0].rules_above
        current = {cell.columns: cell for cell in cells}
        if not any(rule.start < centres[0] and centres[-1] < rule.end for rule in rules):
            for span in current.keys() & above.keys():
                upper, lower = above[span], current[span]
                x = (centres[span[0]] + centres[span[-1]]) / 2
                is_open = not any(rule.covers(x) for rule in rules)
                if is_open and (is_header or _are_one_cell(upper, lower, bool(rules))):
                    upper.phrases += lower.phrases
                    upper.rowspan += 1
                    cells.remove(lower)
                    current[span] = upper
        above = current


def _are_one_cell(upper: PhraseCell, lower: PhraseCell, is_ruled_beside: bool) -> bool:
    """Whether two cells with no rule between them are one, given whether others have a rule."""
    # Many tables leave the labels of their first column unruled, so there the text decides.
    is_label = upper.columns.start == 0
    if not (upper.phrases and lower.phrases):
        return is_ruled_beside or is_label
    first = lower.phrases[0]
    if first.is_number or not is_ruled_beside:
        return False
    last = upper.phrases[-1].runs[0]
    is_next_line = first.runs[0].box[1] - last.box[1] < ROWS.max_cell_leading_em * last.size
    return not is_label or cell_text.is_continuation(first.text) or is_next_line
