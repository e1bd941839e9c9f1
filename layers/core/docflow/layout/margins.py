"""Running headers and footers.

A line is one when it stands apart at the top or bottom of the page, is not set large, and either
has a page number or recurs at that height on another page, with at most its numbers changed.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from docflow.layout import lines
from docflow.layout.lines import Line
from docflow.layout.page import PageContent, Run
from docflow.model.elements import Category, Element
from docflow.text import prose

_BAND = 0.13
_DEEP_BAND = 0.2
"""Of the page's height. Small pages printed on large paper have their running heads deep."""
_MOST_LINES = 3
_NUMBER_APART = 6
"""Ems."""
_HEIGHT_STEP = 4
_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"(?i)[-–— ]*(page )?(\d{1,4}|[ivx]{1,6})( ?(of|/) ?\d+)?[-–— ]*")


@dataclass(frozen=True)
class Margins:
    seen: Counter[tuple[str, int]]
    body_size: float

    @classmethod
    def among(cls, pages: Collection[PageContent]) -> Self:
        body_size = lines.dominant_size(run for page in pages for run in page.runs)
        return cls(Counter(), body_size).including(pages)

    def including(self, pages: Iterable[PageContent]) -> Self:
        outer = (line for page in pages for top in (True, False) for line in _outer(page, top))
        return replace(self, seen=self.seen + Counter(map(_signature, outer)))

    def split(
        self, page: PageContent, runs: list[Run]
    ) -> tuple[list[Element], list[Run], list[Element]]:
        """The header, the body and the footer among these runs of the page."""
        free = set(runs)
        header, footer = (
            [line for line in self._running(page, top) if free.issuperset(line)]
            for top in (True, False)
        )
        taken = {run for line in header + footer for run in line}
        return (
            [_element(Category.HEADER, line) for line in header],
            [run for run in runs if run not in taken],
            [_element(Category.FOOTER, line) for line in reversed(footer)],
        )

    def _running(self, page: PageContent, top: bool) -> Iterator[Line]:
        for line in _outer(page, top):
            words, height = _signature(line)
            count = sum(self.seen[words, height + step] for step in (-1, 0, 1))
            is_modest = lines.dominant_size(line) <= 1.2 * self.body_size
            if _depths(line, page, top)[1] < _BAND * page.size[1]:
                is_running = count > 1 or _has_page_number(line)
            else:
                is_running = count > 2 and _has_page_number(line)
            if not (is_modest and is_running):
                return
            yield line


def _outer(page: PageContent, top: bool) -> list[Line]:
    """The lines of one margin, from the edge inwards, as far as a gap parts them from the rest."""
    height = page.size[1]
    level = [run for run in page.runs if not run.angle]
    near = [run for run in level if (run.box[1] if top else height - run.box[3]) < height / 4]
    found = lines.group_runs(near)[:: 1 if top else -1]
    for count in range(min(len(found), _MOST_LINES), 0, -1):
        start, end = _depths(found[count - 1], page, top)
        following = _depths(found[count], page, top)[0] if count < len(found) else height
        # Text at the top of an otherwise empty page is its body.
        is_all = top and sum(map(len, found[:count])) == len(level)
        if end < _DEEP_BAND * height and following - end > 0.6 * (end - start) and not is_all:
            return found[:count]
    return []


def _depths(line: Line, page: PageContent, top: bool) -> tuple[float, float]:
    """How far the line's two sides are from that edge of the page."""
    y0, y1 = min(run.box[1] for run in line), max(run.box[3] for run in line)
    return (y0, y1) if top else (page.size[1] - y1, page.size[1] - y0)


def _has_page_number(line: Line) -> bool:
    """Alone, or far out at one end."""
    pieces = lines.split_at_gaps(line, _NUMBER_APART)
    return any(_PAGE_NUMBER.fullmatch(lines.join_runs(piece)) for piece in (pieces[0], pieces[-1]))


def _signature(line: Line) -> tuple[str, int]:
    words = _DIGITS.sub("0", prose.alphanumerics("".join(run.raw_text for run in line)))
    return words, round(line[0].box[1] / _HEIGHT_STEP)


def _element(category: Category, line: Line) -> Element:
    return Element(category, lines.join_runs(line), bbox=lines.bounding_box(line))
