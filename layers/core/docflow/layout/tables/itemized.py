"""Find the line items of an invoice, an order or a statement, by the words of their header.

Such a table may have a single row and no rules, and its descriptions may read like prose. Its
header names its columns in a small vocabulary, though, and each of its rows has an amount.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import NamedTuple

from docflow.layout.page import Run
from docflow.layout.tables import cell_text, phrases
from docflow.layout.tables.params import ITEMIZED, PHRASES
from docflow.layout.tables.phrases import Phrase, PhraseLine
from docflow.layout.tables.rows import RowLine
from docflow.layout.tables.run_index import RunIndex, middle
from docflow.model import geometry
from docflow.model.geometry import Box

# In English, German, French, Spanish, Italian, Dutch and Portuguese.
_AMOUNT_HEADING = re.compile(
    r"(?i)\b(amount|total|price|cost|rate|fee|charges?|balance|debits?|credits?|paid (in|out)"
    r"|money (in|out)|withdrawals?|deposits?|payments?|\w*betrag|\w*preis|gesamt|summe|saldo|soll"
    r"|montant|prix|débit|crédit|solde|importe?|importo|precio|prezzo|totale|bedrag|prijs|totaal"
    r"|preço|valor)\b"
)
_ITEM_HEADING = re.compile(
    r"(?i)\b(description|details|particulars|items?|products?|services?|transactions?|qty|quantity"
    r"|hours|date|beschreibung|bezeichnung|artikel|leistung|menge|anzahl|datum|désignation|libellé"
    r"|qté|quantité|descripción|concepto|cantidad|fecha|descrizione|quantità|omschrijving|aantal"
    r"|descrição|quantidade)\b"
)
_HEADING = re.compile(r"\S+( \S+){0,3}(?<![:,;])")
_TOTAL_LABEL = re.compile(
    r"(?i)(sub|grand |net |gross |zwischen|gesamt|sous-)?-?(total|summe|betrag|totaal)"
    r"|(vat|tax|sales tax|gst|mwst|ust|tva|iva|btw|balance due|amount due|netto)\b"
)


class ItemizedRegion(NamedTuple):
    """The lines of a table of line items, of which the first `header_lines` are its header."""

    box: Box
    lines: list[PhraseLine]
    header_lines: int


def find_itemized_regions(index: RunIndex) -> Iterator[ItemizedRegion]:
    """Yield the tables lazily, so that each is made of the text that is still free."""
    short = (run for run in index.runs if not run.angle and len(run.text) < PHRASES.min_prose_chars)
    below = -inf
    for run in [run for run in short if _AMOUNT_HEADING.search(run.text)]:
        if middle(run) > below and (header := _find_header(run, index)):
            if body := _find_body(header, index):
                lines = header + body
                phrases.split_tight_columns(lines, len(header))
                yield ItemizedRegion(_box(lines), lines, len(header))
            below = (body or header)[-1].bottom


def _box(lines: list[PhraseLine]) -> Box:
    return geometry.union(run.box for line in lines for run in line.runs)


def _find_header(heading: Run, index: RunIndex) -> list[PhraseLine]:
    """Return the lines of the header that has this heading, or none if it is in no header."""
    reach = ITEMIZED.max_header_height_em * heading.size
    near = phrases.build_lines(
        index.within((-inf, middle(heading) - reach, inf, middle(heading) + reach))
    )
    first = last = next((at for at, line in enumerate(near) if heading in line.runs), -1)
    if first < 0 or not _is_headings(near[first]):
        return []
    while (
        first
        and _is_headings(near[first - 1])
        and _is_close(near[first - 1], near[first], near[first - 1])
    ):
        first -= 1
    while (
        last + 1 < len(near)
        and _is_headings(near[last + 1])
        and _is_close(near[last], near[last + 1], near[last + 1])
        and not _starts_first_item(near[last + 1], index)
    ):
        last += 1
    header = near[first : last + 1]
    is_wide = max(len(line.phrases) for line in header) >= ITEMIZED.min_columns - (len(header) > 1)
    is_capitalised = cell_text.mostly(not p.text[0].islower() for p in header[0].phrases)
    return (
        header
        if is_wide and is_capitalised and any(_ITEM_HEADING.search(line.text) for line in header)
        else []
    )


def _starts_first_item(line: PhraseLine, index: RunIndex) -> bool:
    """Whether figures are centred beside the line and the next, as in a row that wraps."""
    beside = index.within((-inf, line.top, inf, line.bottom + line.height / 4))
    return any(cell_text.NUMBER.fullmatch(run.text) for run in beside)


def _is_headings(line: PhraseLine) -> bool:
    return all(_HEADING.fullmatch(p.text) and not p.is_number for p in line.phrases)


def _is_close(upper: PhraseLine, lower: PhraseLine, extra: PhraseLine) -> bool:
    """Whether `extra`, one of the two lines, is a part of headings that wrap."""
    is_title = (
        extra.phrases[0].left <= min(upper.phrases[0].left, lower.phrases[0].left) + 1
        and len(extra.phrases) == 1
    )
    return not is_title and lower.top - upper.bottom < ITEMIZED.max_wrap_gap_heights * lower.height


def _find_body(header: list[PhraseLine], index: RunIndex) -> list[PhraseLine]:
    """Return the lines under a header, as far as the last item before any totals or other text."""
    left, _, right, _ = _box(header)
    amounts = [p for line in header for p in line.phrases if _AMOUNT_HEADING.search(p.text)]
    top = max(middle(run) for run in header[-1].runs)
    runs = [
        r
        for r in index.within((-inf, top, inf, inf))
        if middle(r) > top and r.box[0] < right + r.size and left - r.size < r.box[2]
    ]
    body: list[PhraseLine] = []
    count, last = 0, header[-1]
    for line in phrases.build_lines(runs):
        gap = (line.top - last.bottom) / line.height
        is_item = any(p.is_number and _is_under(p, amounts, line.height) for p in line.phrases)
        crosses = any(
            not p.is_number
            and p.left < amounts[-1].left - line.height
            and amounts[-1].centre < p.right
            and cell_text.is_long(p.text)
            for p in line.phrases
        )
        is_total = _TOTAL_LABEL.match(line.text) and (
            len(line.phrases) <= 2 or line.phrases[0].left > (left + right) / 2
        )
        is_next_header = (
            _is_headings(line)
            and len(line.phrases) >= ITEMIZED.min_columns
            and _AMOUNT_HEADING.search(line.text)
        )
        if (
            gap > ITEMIZED.max_row_gap_heights
            or crosses
            or is_total
            or is_next_header
            or len(body) - count > ITEMIZED.max_item_lines
        ):
            break
        body.append(last := line)
        if is_item or (count == len(body) - 1 > 0 and gap < ITEMIZED.max_wrap_gap_heights):
            count = len(body)
    return body[:count] if any(len(line.phrases) > 1 for line in body[:count]) else []


def _is_under(phrase: Phrase, headings: list[Phrase], slack: float) -> bool:
    return any(phrase.left < h.right + slack and h.left - slack < phrase.right for h in headings)


def group_items(lines: list[RowLine]) -> list[list[RowLine]]:
    """Return the rows of an itemized table. Each has one line with amounts, and any that wrap."""
    last_column = max(max(line.numeric, default=0) for line in lines)
    anchors = [
        at
        for at, line in enumerate(lines)
        if line.has_amounts or max(line.numeric, default=-2) >= last_column - 1
    ]
    starts = {0} | {at for at, line in enumerate(lines) if line.rules_above}
    leading = _measure_gaps(lines, range(1, min(anchors, default=0) + 1))
    starts.update(at for at, gap in leading.items() if gap > ITEMIZED.max_wrap_gap_heights)
    for above, below in pairwise(anchors):
        between = range(above + 1, below + 1)
        if not starts.intersection(between):
            starts.update(_find_row_starts(lines, between))
    return [lines[start:end] for start, end in pairwise([*sorted(starts), len(lines)])]


def _measure_gaps(lines: list[RowLine], places: range) -> dict[int, float]:
    """Return the space above each of these lines, in line heights."""
    return {
        at: (lines[at].line.top - lines[at - 1].line.bottom) / lines[at].line.height
        for at in places
    }


def _find_row_starts(lines: list[RowLine], between: range) -> list[int]:
    """Return the lines that start a row, from those after one amount up to the next."""
    gaps = _measure_gaps(lines, between)
    widest, is_spaced = max(gaps.values()), min(gaps.values()) > ITEMIZED.max_wrap_gap_heights
    starts = [at for at, gap in gaps.items() if gap > widest - ITEMIZED.gap_tolerance_heights]
    if is_spaced or len(starts) < len(gaps):
        return starts
    # Evenly spaced lines go with the amount above, unless they start a row with its date.
    dated = [at for at in between if 0 in lines[at].cells and len(lines[at].cells) > 1]
    return dated[:1] or [between[-1]]
