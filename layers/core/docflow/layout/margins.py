"""Find running headers and footers.

Such a line stands apart at the top or bottom of the page, and is not in large type. It either has
a page number, or recurs at that height on another page with at most its numbers changed.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from docflow.layout import lines
from docflow.layout.lines import Line
from docflow.layout.page import PageContent
from docflow.layout.params import MARGINS
from docflow.text import prose

Edge = Literal["top", "bottom"]
MarginCounts = Counter[tuple[str, int]]
"""How often each line appears in a margin, by its text without numbers and its rounded y."""

_EDGES: tuple[Edge, Edge] = ("top", "bottom")
_SEARCH_BAND_SHARE = MARGINS.deep_band_share + 0.05
"""To save time, only this much of the page is looked at: a deep margin and the gap after it."""
_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"(?i)[-–— ]*(page )?(\d{1,4}|[ivx]{1,6})( ?(of|/) ?\d+)?[-–— ]*")


def count_margin_lines(pages: Iterable[PageContent]) -> MarginCounts:
    """Count the lines that stand apart at the top or bottom of the pages."""
    return Counter(
        _signature(line) for page in pages for edge in _EDGES for line in _margin_lines(page, edge)
    )


def find_running_lines(
    page: PageContent, edge: Edge, counts: MarginCounts, body_size: float
) -> Iterator[Line]:
    """Yield the lines of the page's header or footer, from the edge inwards."""
    for line in _margin_lines(page, edge):
        text, height = _signature(line)
        count = sum(counts[text, height + step] for step in (-1, 0, 1))
        if _distances_from_edge(line, page, edge)[1] < MARGINS.band_share * page.size[1]:
            is_running = count >= MARGINS.min_repeats or _has_page_number(line)
        else:
            is_running = count >= MARGINS.min_deep_repeats and _has_page_number(line)
        if not is_running or lines.dominant_size(line) > MARGINS.max_size_ratio * body_size:
            return
        yield line


def _margin_lines(page: PageContent, edge: Edge) -> list[Line]:
    """Return the lines, from the edge inwards, that a gap separates from the rest of the page."""
    height, is_top = page.size[1], edge == "top"
    horizontal = [run for run in page.runs if not run.angle]
    band = _SEARCH_BAND_SHARE * height
    near = [run for run in horizontal if (run.box[1] if is_top else height - run.box[3]) < band]
    found = lines.group_runs(near)[:: 1 if is_top else -1]
    for count in range(min(len(found), MARGINS.max_lines), 0, -1):
        start, end = _distances_from_edge(found[count - 1], page, edge)
        body = _distances_from_edge(found[count], page, edge)[0] if count < len(found) else height
        is_apart = body - end > MARGINS.min_gap_ratio * (end - start)
        # Text at the top of an otherwise empty page is its body.
        is_all = is_top and sum(map(len, found[:count])) == len(horizontal)
        if end < MARGINS.deep_band_share * height and is_apart and not is_all:
            return found[:count]
    return []


def _distances_from_edge(line: Line, page: PageContent, edge: Edge) -> tuple[float, float]:
    """Return how far the line's near and far sides are from that edge of the page."""
    y0, y1 = min(run.box[1] for run in line), max(run.box[3] for run in line)
    return (y0, y1) if edge == "top" else (page.size[1] - y1, page.size[1] - y0)


def _has_page_number(line: Line) -> bool:
    """Whether the line is a page number, or has one far out at either end."""
    parts = lines.split_at_gaps(line, MARGINS.min_page_number_gap_em)
    return any(_PAGE_NUMBER.fullmatch(lines.join_runs(part)) for part in (parts[0], parts[-1]))


def _signature(line: Line) -> tuple[str, int]:
    """Return the line's key in `MarginCounts`."""
    text = _DIGITS.sub("0", prose.alphanumerics("".join(run.raw_text for run in line)))
    return text, round(line[0].box[1] / MARGINS.position_step_pt)
