"""How deep a heading is. It is learnt from the document's sample, so it is alike on every page."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from docflow.model.elements import Category, Element
from docflow.reading.pdf import lines
from docflow.reading.pdf.layer import Block
from docflow.reading.pdf.outline import NUMBER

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
    def among(cls, pages: Mapping[int, list[Block]]) -> Self:
        stated: dict[_Style, Counter[int]] = defaultdict(Counter)
        inside = set()
        for number, blocks in pages.items():
            for block in (block for block in blocks if block.kind == "heading"):
                stated[_style(block)].update([block.level] if block.level else [])
                if number > 1:
                    inside.add(_style(block))
        known, level = {}, 0
        for style in sorted(stated):
            if stated[style]:
                known[style] = level = stated[style].most_common(1)[0][0]
            # A cover has many sizes, which would push every other heading down.
            elif style in inside or not (inside and known):
                known[style] = level = level + 1
        return cls(known)

    def title(self, block: Block) -> Element:
        own = _style(block)
        above = max((level for style, level in self.known.items() if style < own), default=0)
        level = block.level or self.known.get(own, above + 1)
        return Element(Category.TITLE, block.text, min(level, _DEEPEST), block.box)


def _style(block: Block) -> _Style:
    number = NUMBER.match(block.text)
    depth = number[0].strip(". ").count(".") + 1 if number else 1
    return _Style(-round(block.size), not lines.face(block.runs).is_bold, depth)
