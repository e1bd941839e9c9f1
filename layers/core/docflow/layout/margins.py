"""Find running headers, footers and page numbers.

A margin is one or a few lines at the top or bottom of the page, with a gap between them and the
body. Each of its lines needs evidence. The strongest is that the file marks it as an artifact, that
it recurs on other pages, or that it has a page number. Otherwise it must lie well out, be set no
larger than the body, and not read like the body.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from docflow.layout import lines
from docflow.layout.lines import Line
from docflow.layout.page import ARTIFACT, PageContent, Run
from docflow.layout.paragraphs import BULLET, CAPTION, CHECK_MARK
from docflow.layout.params import MARGINS
from docflow.text import prose
from docflow.text.superscripts import superscript
from docflow.text.symbol_fonts import UNKNOWN_SYMBOL

Edge = Literal["top", "bottom"]

_EDGES: tuple[Edge, Edge] = ("top", "bottom")
_SEARCH_BAND_SHARE = 0.25
"""Only lines this near the edge are looked at, which saves time."""
_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(
    r"(?i)[-–—\[ ]*((page|seite|página|pagina|p\.) ?)?([a-z]?-?\d{1,4}|\d{4,6}-\d{1,2}|[ivx]{1,6})"
    r"( ?(of|/|von|de|sur) ?\d+)?[-–—\] ]*"
)
_PAGE_OF = re.compile(
    r"(?i)\b(page|seite|página|pagina) \d+( ?(of|/|von|de|sur) ?\d+)?$"
    r"|[|—–•] \d{1,4}$|^\d{1,4} [|—–•]"
)
_IMPRINT = re.compile(
    r"(?i)©|\bcopyright\b|all rights reserved|downloaded|\bdoi\b|\bissn\b|\bvol(ume|\.| \d)|www\.|https?://|\w@\w"
    r"|\b(tel|fax|phone)\b|\d+ ?\((19|20)\d\d\)|\((19|20)\d\d\)[.,]? \d|[a-z]{3}\.[a-z]{2,3}/\w"
)
"""What a publisher's or a sender's line has, and the body's first and last lines seldom do."""
_AMOUNT = re.compile(r"[$€£¥] ?\d|\d ?€")
_OUTER_NUMBER = re.compile(r"^\d{1,4} \D|\D \d{1,3}$")
_LOWER_CASE_WORD = re.compile(r" [a-zà-ÿа-я]+(?= )")
_NOTE_MARK = re.compile(r"[*†‡§⁰¹²³⁴-⁹^]|\d{1,3}[.)]? +\w|\[\d+\]")
_NOTE_START = re.compile(r"(?:[*†‡]+|[⁰¹²³⁴-⁹]+) ?[^\W\d]|(?i:notes?|sources?) ?: ")
_NUMBERED_NOTE = re.compile(r"(\d{1,3})[.)]? ?[^\W\d]")
_SUPERSCRIPT_NUMBER = re.compile("[⁰¹²³⁴-⁹]+")
_SENTENCE_END = re.compile(r"[a-z]{3}[\"”’)]?[.:;,?!-][\"”’)]?$")


class _EdgeLine(NamedTuple):
    """A line near an edge, with the distances of its two sides from that edge."""

    runs: Line
    near: float
    far: float

    @property
    def signature(self) -> tuple[str, int]:
        """Its text without numbers, and its rounded height on the page."""
        text = _DIGITS.sub("0", prose.alphanumerics("".join([run.text for run in self.runs])))
        return text, round(self.runs[0].box[1] / MARGINS.position_step_pt)


@dataclass(frozen=True)
class MarginStats:
    """What other pages show of a document's margins."""

    counts: Counter[tuple[str, int]]
    """How often each signature is on a line that stands apart at the top or bottom."""
    flush_pages: Counter[tuple[Edge, int]]
    """How many pages have their body, not a line that stands apart, at each rounded distance."""

    @classmethod
    def from_pages(cls, pages: Iterable[PageContent]) -> Self:
        stats = cls(Counter(), Counter())
        for page in pages:
            for edge in _EDGES:
                found = _edge_lines(page, edge)
                count = max(_group_sizes(found, page), default=0)
                stats.counts.update(line.signature for line in found[:count])
                stats.flush_pages.update((edge, _step(line.near)) for line in found[count:][:1])
        return stats

    def __add__(self, other: Self) -> Self:
        return type(self)(self.counts + other.counts, self.flush_pages + other.flush_pages)

    def count_repeats(self, line: _EdgeLine) -> int:
        """Count the pages that have this line, at about this height, with any numbers."""
        text, height = line.signature
        return sum(self.counts[text, height + step] for step in (-1, 0, 1))

    def is_in_body_area(self, line: _EdgeLine, edge: Edge) -> bool:
        """Whether the body reaches as far out as this line on several pages."""
        steps = range(_step(line.near) + 2)
        return sum(self.flush_pages[edge, step] for step in steps) >= MARGINS.min_repeats


def _step(distance: float) -> int:
    return max(round(distance / MARGINS.position_step_pt), 0)


def find_margins(
    page: PageContent, stats: MarginStats, body_size: float
) -> tuple[list[Line], list[Line]]:
    """Return the lines of the page's header and of its footer."""
    if not page.has_margins:
        return [], []
    header, footer = (
        [line.runs for line in _find_margin(page, edge, stats, body_size)] for edge in _EDGES
    )
    return header, footer[::-1]


def names_page(line: Line, page: PageContent) -> bool:
    """Whether a line ends as no table's row does: with `Page 2`, or with `2/5` on page 2."""
    text = lines.join_runs(line)
    return bool(_PAGE_OF.search(text) or re.search(rf"(^| ){page.number} ?/ ?\d+$", text))


def is_in_side_margin(runs: list[Run], page: PageContent) -> bool:
    """Whether sideways text runs along the left or right edge, outside all level text."""
    left, _, right, _ = lines.bounding_box(runs)
    band = MARGINS.side_band_share * page.size[0]
    is_inside = band < right and left < page.size[0] - band
    if is_inside or runs[0].angle not in (90, 270) or not page.has_margins:
        return False
    level = [run.box for run in page.runs if not run.angle]
    return 0 < 10 * sum(box[0] < right and left < box[2] for box in level) + 1 <= len(level)


def _edge_lines(page: PageContent, edge: Edge) -> list[_EdgeLine]:
    """Return the level lines near an edge, from the edge inwards."""
    height = page.size[1]
    band = _SEARCH_BAND_SHARE * height
    if edge == "top":
        near = [run for run in page.runs if run.box[1] < band and not run.angle]
    else:
        near = [run for run in page.runs if run.box[3] > height - band and not run.angle]
    found = []
    for line in lines.group_runs(near)[:: 1 if edge == "top" else -1][: MARGINS.max_lines + 1]:
        y0, y1 = min([run.box[1] for run in line]), max([run.box[3] for run in line])
        found.append(
            _EdgeLine(line, y0, y1) if edge == "top" else _EdgeLine(line, height - y1, height - y0)
        )
    return found


def _gap_after(found: list[_EdgeLine], count: int) -> float:
    """Return the gap that follows the first `count` lines, relative to the last one's height."""
    last = found[count - 1]
    return (
        (found[count].near - last.far) / max(last.far - last.near, 1) if count < len(found) else 99
    )


def _group_sizes(found: list[_EdgeLine], page: PageContent) -> Iterator[int]:
    """Yield each number of lines, from the most, that a gap separates from the rest of the page."""
    for count in range(min(len(found), MARGINS.max_lines), 0, -1):
        is_near = found[count - 1].far < MARGINS.deep_band_share * page.size[1]
        if is_near and _gap_after(found, count) > MARGINS.min_gap_ratio:
            yield count


def _find_margin(
    page: PageContent, edge: Edge, stats: MarginStats, body_size: float
) -> list[_EdgeLine]:
    found = _edge_lines(page, edge)
    judge = _Judge(page, edge, stats, body_size)
    notes = (at for at, line in enumerate(found) if edge == "bottom" and _is_note(line.runs, page))
    max_count = next(notes, len(found))
    if not max_count:
        return []
    for count in (count for count in _group_sizes(found, page) if count <= max_count):
        group, gap = found[:count], _gap_after(found, count)
        text = " ".join(lines.join_runs(line.runs) for line in group[:: 1 if edge == "top" else -1])
        # Text at the top of an otherwise empty page is its body.
        is_all = sum(len(line.runs) for line in group) == len(page.runs)
        if not (is_all and edge == "top") and all(
            judge.is_certain(line) or (not is_all and judge.is_likely(line, gap, text))
            for line in group
        ):
            return group
    # With strong evidence, the outermost line needs no gap.
    if stats.is_in_body_area(found[0], edge) or len(page.runs) == len(found[0].runs):
        return []
    is_alone = _PAGE_NUMBER.fullmatch(lines.join_runs(found[0].runs)) and _gap_after(found, 1) > 0
    is_outer = judge.is_within(found[0], MARGINS.outermost_band_share)
    return (
        found[:1]
        if (is_alone or is_outer)
        and judge.is_within(found[0], MARGINS.band_share)
        and judge.is_certain(found[0])
        else []
    )


def _is_note(line: Line, page: PageContent) -> bool:
    """Whether a line starts a footnote: with a note's mark, or a number that the page calls out."""
    text = lines.join_runs(line)
    if (numbered := _NUMBERED_NOTE.match(text)) and int(numbered[1]) != page.number:
        return superscript(numbered[1]) in _SUPERSCRIPT_NUMBER.findall(page.source_text)
    return bool(_NOTE_START.match(text))


class _Judge(NamedTuple):
    """Weighs the evidence that a line at one edge of a page is a margin."""

    page: PageContent
    edge: Edge
    stats: MarginStats
    body_size: float

    def is_within(self, line: _EdgeLine, share: float) -> bool:
        return line.far < share * self.page.size[1]

    def is_certain(self, line: _EdgeLine) -> bool:
        """Whether the line is marked as an artifact, recurs, or has a page number."""
        repeats, has_number = self.stats.count_repeats(line), _has_page_number(line.runs)
        if all(ARTIFACT in run.marks for run in line.runs):
            is_marked = not all(ARTIFACT in run.marks for run in self.page.runs)
            if is_marked and (self.is_within(line, MARGINS.band_share) or has_number):
                return True
        ratio = lines.dominant_size(line.runs) / (self.body_size or 1)
        if self.is_within(line, MARGINS.band_share):
            # Where other pages have their body, a number is more likely a heading's or a note's.
            is_running = repeats >= MARGINS.min_repeats or (
                has_number and not self.stats.is_in_body_area(line, self.edge)
            )
            is_far_out = (
                self.edge == "bottom"
                and has_number
                and self.is_within(line, MARGINS.outer_band_share)
            )
            return is_running and (ratio <= MARGINS.max_size_ratio or is_far_out)
        is_running = repeats >= MARGINS.min_deep_repeats or not self.stats.is_in_body_area(
            line, self.edge
        )
        return has_number and is_running and ratio <= MARGINS.max_size_ratio

    def is_likely(self, line: _EdgeLine, gap: float, text: str) -> bool:
        """Whether the line's place and size suggest a margin, with its group's gap and text."""
        size = lines.dominant_size(line.runs)
        if self.stats.is_in_body_area(line, self.edge) or not self.is_within(
            line, MARGINS.band_share
        ):
            return False
        known = text.lstrip(UNKNOWN_SYMBOL)  # Here it is more likely a page number than a bullet.
        if CAPTION.match(text) or BULLET.match(known) or CHECK_MARK.match(text):
            return False
        is_small, is_imprint = (
            size < MARGINS.max_small_ratio * self.body_size,
            bool(_IMPRINT.search(text)),
        )
        is_far_out = self.is_within(line, MARGINS.outer_band_share)
        if size > max(
            self.body_size * (MARGINS.max_size_ratio if is_imprint or is_far_out else 1),
            MARGINS.max_plain_size_pt,
        ):
            return False
        is_numbered = bool(_OUTER_NUMBER.search(text))
        if (
            self.edge == "bottom"
            and _NOTE_MARK.match(text)
            and not (is_far_out and (is_imprint or is_numbered))
        ):
            return False
        if is_imprint and (is_small or is_far_out):
            return True
        is_prose = (
            not is_far_out and len(_LOWER_CASE_WORD.findall(text)) > MARGINS.max_lower_case_words
        )
        if _AMOUNT.search(text) and not is_small:
            return False
        if is_prose or _SENTENCE_END.search(text) or (text[0].islower() and not is_numbered):
            return False
        is_heading = self.edge == "top" and not is_small and lines.common_font(line.runs).is_bold
        signs = (
            is_small + is_far_out + (gap > MARGINS.min_wide_gap_ratio) + (is_imprint or is_numbered)
        )
        signs += self.is_within(line, MARGINS.outermost_band_share)
        return signs >= MARGINS.min_signs + is_heading


def _has_page_number(line: Line) -> bool:
    """Whether the line is a page number, or has one set off at either end."""
    parts = lines.split_at_gaps(line, MARGINS.min_page_number_gap_em)
    ends = (lines.join_runs(part) for part in (parts[0], parts[-1]))
    return any(_PAGE_NUMBER.fullmatch(text) or _PAGE_OF.search(text) for text in ends)
