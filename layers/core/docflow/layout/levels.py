"""How deep a heading is. It is learnt from the document's sample, so it is alike on every page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from docflow.layout import lines
from docflow.layout.looks import NUMBER
from docflow.layout.page import Block
from docflow.model.elements import Category, Element

_DEEPEST = 6


class _Style(NamedTuple):
    """The more prominent sorts first."""

    smallness: int
    is_light: bool
    depth: int
    """Of its number: 2 for 4.1."""


@dataclass(frozen=True)
class Levels:
    known: Mapping[_Style, int]

    @classmethod
    def among(cls, pages: Iterable[list[Block]]) -> Self:
        stated: dict[_Style, Counter[int]] = defaultdict(Counter)
        regular: Counter[_Style] = Counter()
        for blocks in pages:
            headings = [block for block in blocks if block.kind == "heading"]
            for heading in headings:
                stated[_style(heading)].update([heading.level] if heading.level else [])
            regular.update({_style(heading) for heading in headings})
            regular.update({_style(h) for h in headings if h.level or NUMBER.match(h.text)})
        styles = sorted(stated)
        if len(styles) >= _DEEPEST:
            # Covers have many styles of their own, which would push every other heading down.
            styles[1:] = [style for style in styles[1:] if regular[style] > 1]
        known, level = {}, 0
        for style in styles:
            level = stated[style].most_common(1)[0][0] if stated[style] else level + 1
            known[style] = level
        return cls(known)

    def title(self, block: Block) -> Element:
        own = _style(block)
        above = max((level for style, level in self.known.items() if style < own), default=0)
        level = block.level or self.known.get(own, above + 1)
        return Element(Category.TITLE, block.text, min(level, _DEEPEST), block.box)


def _style(block: Block) -> _Style:
    number = NUMBER.match(block.text)
    depth = number[0].strip(". ").count(".") + 1 if number else 1
    return _Style(-round(block.size), not lines.common_font(block.runs).is_bold, depth)
