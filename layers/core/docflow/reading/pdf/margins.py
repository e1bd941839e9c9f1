"""Running headers and footers.

A line is one when it stands apart at the top or bottom of the page, is not set large, and either
is a page number or recurs at that height on another page, with at most its numbers changed.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

from docflow.model.elements import Category, Element
from docflow.reading import prose
from docflow.reading.pdf import lines
from docflow.reading.pdf.layer import Block, Layer
from docflow.reading.pdf.lines import Line

_BAND = 0.13
"""Of the page's height."""
_MOST_LINES = 3
_HEIGHT_STEP = 4
_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"(?i)[-–— ]*(page )?(\d{1,4}|[ivx]{1,6})( ?(of|/) ?\d+)?[-–— ]*")


@dataclass(frozen=True)
class Margins:
    seen: Counter[tuple[str, int]]
    body_size: float

    @classmethod
    def among(cls, pages: Collection[Layer], body_size: float) -> Self:
        outer = (line for page in pages for top in (True, False) for line in _outer(page, top))
        return cls(Counter(map(_signature, outer)), body_size)

    def split(
        self, page: Layer, blocks: list[Block]
    ) -> tuple[list[Element], list[Block], list[Element]]:
        """The page's header, the blocks without it or the footer, and the footer."""
        tabular = {run for block in blocks if block.kind == "table" for run in block.runs}
        header, footer = (
            [line for line in self._running(page, top) if tabular.isdisjoint(line)]
            for top in (True, False)
        )
        taken = {run for line in header + footer for run in line}
        body = [replace(b, runs=[run for run in b.runs if run not in taken]) for b in blocks]
        return (
            [_element(Category.HEADER, line) for line in header],
            [block for block in body if block.runs or block.picture],
            [_element(Category.FOOTER, line) for line in reversed(footer)],
        )

    def _running(self, page: Layer, top: bool) -> Iterator[Line]:
        for line in _outer(page, top):
            words, height = _signature(line)
            recurs = sum(self.seen[words, height + step] for step in (-1, 0, 1)) > 1
            is_modest = lines.usual_size(line) <= 1.2 * self.body_size
            if not (is_modest and (recurs or _PAGE_NUMBER.fullmatch(lines.text(line)))):
                return
            yield line


def _outer(page: Layer, top: bool) -> list[Line]:
    """The lines of one margin, from the edge inwards, as far as a gap parts them from the rest."""
    height = page.size[1]

    def depths(line: Line) -> tuple[float, float]:
        y0, y1 = min(run.box[1] for run in line), max(run.box[3] for run in line)
        return (y0, y1) if top else (height - y1, height - y0)

    level = [run for run in page.runs if not run.angle]
    near = [run for run in level if (run.box[1] if top else height - run.box[3]) < height / 4]
    found = lines.of(near)[:: 1 if top else -1]
    for count in range(min(len(found), _MOST_LINES), 0, -1):
        start, end = depths(found[count - 1])
        following = depths(found[count])[0] if count < len(found) else height
        # Text at the top of an otherwise empty page is its body.
        is_all = top and sum(map(len, found[:count])) == len(level)
        if end < _BAND * height and following - end > 0.6 * (end - start) and not is_all:
            return found[:count]
    return []


def _signature(line: Line) -> tuple[str, int]:
    words = _DIGITS.sub("0", prose.letters("".join(run.text for run in line)))
    return words, round(line[0].box[1] / _HEIGHT_STEP)


def _element(category: Category, line: Line) -> Element:
    return Element(category, lines.text(line), bbox=lines.box(line))
