"""Group a table's lines into header rows and body rows.

Where rows are ruled, the rules decide. Elsewhere a line starts a new row unless it continues the
text above it.
"""

from bisect import bisect
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import NamedTuple, Self

from docflow.layout.tables import cell_text, columns
from docflow.layout.tables.params import PHRASES, ROWS, RULES, SEPARATORS
from docflow.layout.tables.phrases import Phrase, PhraseLine
from docflow.layout.tables.rules import Rule


@dataclass(eq=False, slots=True)
class RowLine:
    """A line of a table, with its phrases assigned to columns. A row is one or more of these."""

    line: PhraseLine
    spans: list[range]
    """The columns of each of the line's phrases."""
    cells: dict[int, Phrase]
    """The first phrase to start in each column."""
    numeric: set[int]
    """The columns after the first that hold only numbers, or the sign for a missing value."""
    rules_above: list[Rule]
    """The rules between this line and the one above."""

    @classmethod
    def from_line(cls, line: PhraseLine, separators: list[float], rules_above: list[Rule]) -> Self:
        """Assign the line's phrases to the columns between the separators."""
        spans = [columns.column_span(phrase, separators) for phrase in line.phrases]
        cells: dict[int, Phrase] = {}
        textual = {0}
        for span, phrase in zip(spans, line.phrases, strict=True):
            cells.setdefault(span.start, phrase)
            if not (phrase.is_number or cell_text.MISSING_VALUE.fullmatch(phrase.text)):
                textual.add(span.start)
        return cls(line, spans, cells, cells.keys() - textual, rules_above)

    @property
    def has_values(self) -> bool:
        """Whether it has numbers other than years, which are as often headings as values."""
        return any(not cell_text.YEAR.match(self.cells[column].text) for column in self.numeric)

    @property
    def has_amounts(self) -> bool:
        """Whether it has a number with two decimals."""
        return any(cell_text.AMOUNT.fullmatch(self.cells[column].text) for column in self.numeric)

    @property
    def is_data(self) -> bool:
        """Whether it has both a row label and values."""
        return 0 in self.cells and self.has_values


def assign_columns(
    lines: list[PhraseLine], separators: list[float], horizontal: list[Rule]
) -> list[RowLine]:
    """Return each line with its columns and the rules above it, underlines excepted."""
    heights = [rule.position for rule in horizontal]
    assigned = []
    for above, line in pairwise([lines[0], *lines]):
        between = horizontal[bisect(heights, above.middle) : bisect(heights, line.middle)]
        rules = [rule for rule in between if not _is_underline(rule, above)]
        assigned.append(RowLine.from_line(line, separators, rules))
    return assigned


def _is_underline(rule: Rule, line: PhraseLine) -> bool:
    return rule.position < line.bottom + PHRASES.tolerance_pt and any(
        phrase.left - RULES.snap_pt <= rule.start and rule.end <= phrase.right + RULES.snap_pt
        for phrase in line.phrases
    )


def group_header(lines: list[RowLine], separators: list[float]) -> list[list[RowLine]]:
    """Return the header's rows. A row ends at a rule, or under a heading that spans others."""
    top = lines[: ROWS.max_header_lines + 1]
    count = _count_ruled_header(top, separators, len(lines)) or _count_unruled_header(top)
    rows: list[list[RowLine]] = []
    for line in top[:count]:
        if rows and not line.rules_above and not _has_group_heading(rows[-1], line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return rows


def _count_ruled_header(top: list[RowLine], separators: list[float], line_count: int) -> int:
    """Count the lines above the first full-width rule, or a later one if they name more columns."""
    left, right = separators[0] - SEPARATORS.min_width_pt, separators[-1]
    ruled = [
        index
        for index, line in enumerate(top)
        if any(rule.start < left and right < rule.end for rule in line.rules_above)
    ]
    if not ruled:
        return 0
    count = ruled[0]
    # Headings may be numbers, but a rule under many of them, or low down, only separates two rows.
    if data_lines := sum(line.is_data for line in top[:count]):
        allowed = 1 if top[0].is_data else ROWS.max_numeric_header_lines
        if data_lines > allowed or line_count < 2 * count:
            return 0
    for following in ruled[1 : ROWS.max_header_bands]:
        named = {0, *(column for line in top[:count] for column in line.cells)}
        band = top[count:following]
        if any(line.is_data or line.has_amounts for line in band) or all(
            line.cells.keys() <= named for line in band
        ):
            break
        count = following
    return count


def _count_unruled_header(top: list[RowLine]) -> int:
    """Count the lines above the first row of data."""
    count = next((index for index, line in enumerate(top) if line.is_data), 1)
    if count > 1 and _continues_line_above(top[count], top[count - 1]):
        # The row then starts after the widest gap above it.
        gaps = [round(b.line.top - a.line.bottom) for a, b in pairwise(top[: count + 1])]
        count -= gaps[::-1].index(max(gaps))
    while count > 1 and top[count - 1].cells.keys() == {0}:
        count -= 1
    full = [i for i in range(count) if top[i].cells.keys() == top[count].cells.keys()]
    are_pairs = len(full) > 1 and all(max(line.cells) == 1 for line in top)  # Labels and values.
    return full[0] + 1 if len(full) > ROWS.max_full_header_lines or are_pairs else count


def _continues_line_above(data: RowLine, above: RowLine) -> bool:
    return cell_text.is_continuation(data.cells[0].text) or above.line.overlaps(data.line)


def _has_group_heading(row: list[RowLine], below: RowLine) -> bool:
    """Whether a heading in the row spans several of the cells in the line below."""
    spans = (span for line in row for span in line.spans if len(span) > 1)
    return any(sum(column in span for column in below.cells) > 1 for span in spans)


class _BodyMetrics(NamedTuple):
    """Measurements of a table's whole body."""

    label_limit: float
    """The x that text in the first column cannot pass."""
    row_gap: float
    """The least gap between lines that are surely different rows, in line heights."""

    @classmethod
    def from_lines(cls, lines: list[RowLine]) -> Self:
        starts = (p.left for line in lines for column, p in line.cells.items() if column)
        gaps = (_gap(a, b) for a, b in pairwise(lines) if a.numeric & b.numeric)
        return cls(min(starts, default=0), min(gaps, default=-1))


def group_body(lines: list[RowLine], is_ruled: bool) -> list[list[RowLine]]:
    """Return the body's rows. `is_ruled` says that the table is a lattice."""
    starts = [index for index, line in enumerate(lines) if line.rules_above or not index]
    bands = [lines[start:end] for start, end in pairwise([*starts, len(lines)])]
    has_row_rules = len(bands) >= ROWS.min_ruled_rows
    metrics = _BodyMetrics.from_lines(lines)
    rows = []
    for band in bands:
        by_text = _group_by_text(band, metrics)
        is_several = _has_stacked_numbers(band) or _are_rows_of_words(by_text, has_row_rules)
        rows += by_text if is_several or not (is_ruled or has_row_rules) else [band]
    return rows


def _has_stacked_numbers(band: list[RowLine]) -> bool:
    """Whether one number stands under another, which shows that the band has several rows."""
    # A number in brackets under another, or alone on its line, belongs to the cell above.
    with_values = [
        line
        for line in band
        if len(line.cells) > 1 and any(line.cells[c].text[0] not in "([" for c in line.numeric)
    ]
    return any(a.numeric & b.numeric for a, b in pairwise(with_values))


def _are_rows_of_words(rows: list[list[RowLine]], has_row_rules: bool) -> bool:
    """Whether the words between two rules are several rows, each starting in the same columns."""
    starts = [row[0] for row in rows if 0 in row[0].cells and len(row[0].cells) > 1]
    if len(starts) < ROWS.min_rows_in_band:
        return False
    return not has_row_rules or (
        len(starts) == sum(map(len, rows))
        and all(start.cells.keys() == starts[0].cells.keys() for start in starts)
        and not any(cell_text.is_continuation(p.text) for s in starts for p in s.cells.values())
    )


def _gap(above: RowLine, below: RowLine) -> float:
    """Return the space between two lines, in line heights."""
    return (below.line.top - above.line.bottom) / min(above.line.height, below.line.height)


def _group_by_text(band: list[RowLine], metrics: _BodyMetrics) -> list[list[RowLine]]:
    rows: list[list[RowLine]] = []
    for line, below in zip_longest(band, band[1:]):
        if (
            rows
            and _continues_row(rows[-1], line, metrics)
            and not (below and _starts_centred_row(rows[-1], line, below))
        ):
            rows[-1].append(line)
        else:
            rows.append([line])
    return rows


def _starts_centred_row(row: list[RowLine], line: RowLine, below: RowLine) -> bool:
    """Whether the line starts a label beside the next row's values, which are centred on it."""
    is_beside = line.line.overlaps(below.line) and line.cells.keys().isdisjoint(below.cells)
    is_next_row = any(not earlier.numeric.isdisjoint(below.cells) for earlier in row)
    return is_beside and is_next_row and not row[-1].line.overlaps(line.line)


def _continues_row(row: list[RowLine], line: RowLine, metrics: _BodyMetrics) -> bool:
    """Whether the line holds wrapped text of the row's cells, and does not start a new row."""
    if any(not earlier.numeric.isdisjoint(line.cells) for earlier in row):
        return False
    if row[-1].line.overlaps(line.line) and line.cells.keys().isdisjoint(row[-1].cells):
        return True
    gap, padding = _gap(row[-1], line), ROWS.min_row_padding_heights
    if gap > ROWS.max_wrap_gap_heights:
        return False
    labels = [earlier.cells[0] for earlier in row if 0 in earlier.cells]
    is_tight = gap < metrics.row_gap - padding
    if is_tight and not (labels and 0 in line.cells):
        return True
    is_label_only = all(earlier.cells.keys() == {0} for earlier in row)
    if 0 not in line.cells:
        is_spaced_as_row = gap > padding and metrics.row_gap > padding
        return (is_label_only or not line.numeric) and not is_spaced_as_row
    label = line.cells[0]
    if not labels or _is_heading_over(labels[-1], label):
        return False
    if cell_text.is_continuation(label.text) and not labels[0].text[0].islower():
        return True
    is_wrapped = is_tight or _is_wrapped(labels[-1], label, metrics.label_limit)
    return (is_label_only or len(line.cells) == 1) and is_wrapped


def _is_heading_over(above: Phrase, below: Phrase) -> bool:
    is_bolder = above.runs[-1].font.is_bold and not below.runs[0].font.is_bold
    return is_bolder or above.text.endswith(":")


def _is_wrapped(above: Phrase, below: Phrase, limit: float) -> bool:
    """Whether the first word of the lower phrase would not have fitted after the upper one."""
    if " " not in above.text or below.left < above.left - PHRASES.tolerance_pt:
        return False
    char_width = (below.right - below.left) / len(below.text)
    return above.right + char_width * (len(below.text.split()[0]) + ROWS.wrap_slack_chars) > limit
