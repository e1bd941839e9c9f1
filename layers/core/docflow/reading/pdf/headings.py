"""Which blocks are headings, and how deep.

liteparse proposes them, but ranks them afresh in each batch. Here a level is the rank of the
heading's size among those of the document's sample, so it means the same on every page.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from docflow.model.elements import Category, Element
from docflow.reading import boxes, prose
from docflow.reading.pdf import lines
from docflow.reading.pdf.layer import Block, Layer

_DEEPEST = 6


@dataclass(frozen=True)
class Headings:
    body_size: float
    sizes: frozenset[int]

    @classmethod
    def among(cls, pages: Collection[Layer]) -> Self:
        sizes = set()
        for page in pages:
            for box in (block.box for block in page.blocks if block.kind == "heading"):
                if runs := [run for run in page.runs if boxes.holds(box, *boxes.centre(run.box))]:
                    sizes.add(round(lines.usual_size(runs)))
        return cls(lines.usual_size(run for page in pages for run in page.runs), frozenset(sizes))

    def title(self, block: Block) -> Element | None:
        if block.kind != "heading" or not prose.letters(text := lines.running_text(block.runs)):
            return None
        own = round(lines.usual_size(block.runs))
        level = 1 + sum(size > own for size in self.sizes)
        return Element(Category.TITLE, text, min(level, _DEEPEST), block.box)
