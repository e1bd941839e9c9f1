"""Find a table's first and last line: trim captions, notes and prose, and add adjacent rows."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from docflow.layout.tables import cell_text, phrases
from docflow.layout.tables.params import BOUNDS, RULES, SEPARATORS
from docflow.layout.tables.phrases import PhraseLine
from docflow.layout.tables.rows import RowLine
from docflow.layout.tables.rules import Rule
from docflow.layout.tables.run_index import RunIndex, middle
from docflow.model.geometry import Box

_UP, _DOWN = -1, 1


def trim_lattice(lines: list[PhraseLine], column_rules: list[Rule], box: Box) -> list[PhraseLine]:
    """Return a lattice's lines, without a caption or notes that share its frame."""
    divided = [
        i for i, line in enumerate(lines) if any(r.covers(line.middle) for r in column_rules)
    ]
    if not divided:
        return []
    start, end = divided[0], divided[-1] + 1
    has_caption = any(_is_caption_or_prose(line, box) for line in lines[:start])
    has_notes = any(_is_caption_or_prose(line, box) for line in lines[end:])
    return lines[start if has_caption else 0 : end if has_notes else None]


def split_region(
    lines: list[PhraseLine], rules: list[Rule], box: Box
) -> Iterator[list[PhraseLine]]:
    """Split an unruled region's lines at captions, titles and prose.

    A lone line, which has only one phrase, is dropped from either end of a part unless it belongs
    to a cell. `rules` are the region's horizontal rules.
    """
    titles = {line for above, line in pairwise(lines) if _is_title(line, above)}
    parts = groupby(lines, lambda line: line in titles or _is_caption_or_prose(line, box))
    for is_text, adjacent in parts:
        part = list(adjacent)
        divided = [index for index, line in enumerate(part) if len(line.phrases) > 1]
        if is_text or not divided:
            continue
        start, end = divided[0], divided[-1] + 1
        first_column_end = min(line.phrases[0].right for line in part[start:end])
        while start and _starts_cell(part[start - 1], part[start], first_column_end, rules):
            start -= 1
        while end < len(part) and _ends_cell(part[end], part[end - 1], rules):
            end += 1
        yield part[start:end]


def _is_title(line: PhraseLine, above: PhraseLine) -> bool:
    gap = line.top - above.bottom
    return len(line.phrases) == 1 and gap > BOUNDS.min_title_gap_heights * line.height


def _starts_cell(
    line: PhraseLine, below: PhraseLine, first_column_end: float, rules: list[Rule]
) -> bool:
    """Whether a lone line starts a cell below it, or heads later columns under the top rule."""
    if line.overlaps(below):
        return True
    is_under_rule = any(rule.position < line.middle for rule in rules)
    return is_under_rule and line.phrases[0].left > first_column_end


def _ends_cell(line: PhraseLine, above: PhraseLine, rules: list[Rule]) -> bool:
    """Whether a lone line is the last line of a cell above it."""
    if any(above.middle < rule.position < line.middle for rule in rules):
        return False
    reach = BOUNDS.max_bottom_rule_distance_heights * line.height
    is_over_rule = any(0 < rule.position - line.middle < reach for rule in rules)
    is_close = line.top - above.bottom < BOUNDS.max_last_line_gap_heights * line.height
    return is_close and (is_over_rule or cell_text.is_continuation(line.text))


def _is_caption_or_prose(line: PhraseLine, box: Box) -> bool:
    """Whether the line is a caption, a note, or prose that runs across the box."""
    if cell_text.CAPTION.match(text := line.text):
        return True
    body = line.phrases[1:] if cell_text.MARKER.fullmatch(line.phrases[0].text) else line.phrases
    if not body or body[-1].is_number:
        return False
    if body[-1].right - body[0].left < BOUNDS.min_prose_width_share * (box[2] - box[0]):
        return False
    is_justified = 2 * len(body) > text.count(" ")
    max_gap = BOUNDS.max_justified_gap_heights if is_justified else BOUNDS.max_prose_gap_heights
    is_unbroken = all(b.left - a.right < max_gap * line.height for a, b in pairwise(body))
    return is_unbroken and cell_text.is_sentence(text)


@dataclass(frozen=True, slots=True)
class TableExtender:
    """The search for a table's rows outside its candidate box, such as a header above its rules."""

    index: RunIndex
    rules: list[Rule]
    """The page's horizontal rules."""
    box: Box
    separators: list[float]

    def extend(self, lines: list[PhraseLine], *, is_framed: bool) -> list[PhraseLine]:
        """Return the lines together with those above and below that keep to the same columns.

        Outside a lattice's frame, rows count only if the nearest fills most of the columns.
        """
        sides = [
            list(self._fitting_lines(lines[0], _UP, self._widen_columns(lines))),
            self.rows_below(lines),
        ]
        least = BOUNDS.min_unframed_fill_share * (len(self.separators) + 1) if is_framed else 0
        above, below = (side if side and len(side[0].phrases) >= least else [] for side in sides)
        return above[::-1] + lines + below

    def rows_below(self, lines: list[PhraseLine]) -> list[PhraseLine]:
        """Return the lines under these that keep to the same columns, such as totals."""
        return list(self._fitting_lines(lines[-1], _DOWN, self._widen_columns(lines)))

    def _widen_columns(self, lines: list[PhraseLine]) -> list[float]:
        """Return the separators moved as far right as they can go, which suits long labels."""
        lefts = sorted(phrase.left for line in lines for phrase in line.phrases)
        limits = (lefts[min(bisect(lefts, x), len(lefts) - 1)] for x in self.separators)
        return [
            max(x, limit - SEPARATORS.min_width_pt / 2)
            for x, limit in zip(self.separators, limits, strict=True)
        ]

    def _fitting_lines(
        self, last: PhraseLine, direction: int, widened: list[float]
    ) -> Iterator[PhraseLine]:
        """Yield the table's lines beyond `last`. Lone lines count only if a row follows them."""
        lone: list[PhraseLine] = []
        first_column = self.separators[0] - SEPARATORS.min_width_pt
        while line := self._next_line(last, direction):
            upper, lower = (last, line)[::direction]
            rules = [rule for rule in self.rules if upper.middle < rule.position < lower.middle]
            full = [rule for rule in rules if rule.start < first_column < rule.end]
            # Two rules are the end of one table and the start of another.
            if len(full) > 1 or _is_caption_or_prose(line, self.box):
                return
            row = RowLine.from_line(line, self.separators, [])
            if row.has_values and max(map(len, row.spans)) > 1:
                row = RowLine.from_line(line, widened, [])
            # Beyond a lone line, a row of words heads another table, unless it is over a full rule.
            may_be_words = not lone or (direction == _UP and bool(full))
            is_heading = direction == _UP and _is_group_heading(row, rules)
            if not (full or lone) and (is_heading or upper.overlaps(lower)):
                yield line
            elif (
                len(line.phrases) == 1
                and (direction == _UP or not full)
                and _allows_another_lone_line(lone)
            ):
                lone.append(line)
            elif self._fits_columns(row) and (
                row.has_values or (may_be_words and _are_close(upper, lower, bool(full)))
            ):
                yield from [*lone, line]
                lone = []
            else:
                return
            last = line

    def _next_line(self, last: PhraseLine, direction: int) -> PhraseLine | None:
        left, _, right, _ = self.box
        reach = direction * BOUNDS.max_row_pitch_heights * last.height
        top, bottom = sorted((last.middle, last.middle + reach))
        middles = [middle(run) for run in last.runs]
        low, high = min(middles), max(middles)
        near = self.index.within((left - RULES.snap_pt, top, right + RULES.snap_pt, bottom))
        lines = phrases.build_lines([run for run in near if not low <= middle(run) <= high])
        return lines[::direction][0] if lines else None

    def _fits_columns(self, row: RowLine) -> bool:
        """Whether at least half the columns get a phrase, and none gets two."""
        filled = {bisect(self.separators, phrase.centre) for phrase in row.line.phrases}
        max_span = 1 if row.has_values else BOUNDS.max_heading_columns
        is_clean = len(filled) == len(row.spans) and max(map(len, row.spans)) <= max_span
        # It may show a column that the other lines leave empty, or set too tightly to see.
        is_finer = (
            len(filled) > len(self.separators) == len(row.spans) - 2
            and max(map(len, row.spans)) == 1
        )
        return (is_clean or is_finer) and len(filled) > 1 and 2 * len(filled) > len(self.separators)


def _is_group_heading(row: RowLine, rules_below: list[Rule]) -> bool:
    """Whether each of the line's phrases is underlined, and none is in the first column."""
    line = row.line
    return (
        all(any(rule.covers(phrase.centre) for rule in rules_below) for phrase in line.phrases)
        and 0 not in row.cells
        and rules_below[0].position - line.bottom < BOUNDS.max_underline_gap_heights * line.height
    )


def _allows_another_lone_line(lone: list[PhraseLine]) -> bool:
    """Whether one more lone line may stand between two rows."""
    labels = sum(not cell_text.is_continuation(line.text) for line in lone)
    return labels < BOUNDS.max_lone_labels and len(lone) < BOUNDS.max_lone_lines


def _are_close(upper: PhraseLine, lower: PhraseLine, is_ruled: bool) -> bool:
    max_gap = BOUNDS.max_ruled_row_gap_heights if is_ruled else BOUNDS.max_row_gap_heights
    return lower.top - upper.bottom < max_gap * lower.height
