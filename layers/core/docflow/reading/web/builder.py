"""Gather a page's text, piece by piece, into blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from docflow.model.elements import Category, Element, Item, Table

Block = Item | Table | str
"""A string is a paragraph that the markup says nothing about."""

_BLANK_LINES = re.compile(r"\n\n+")


@dataclass(slots=True)
class Draft:
    blocks: list[Block] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    """The text of the block in hand."""
    role: Element | None = None
    """The category and level that the markup gives the block in hand."""
    marker: str = ""
    """A list number that waits for its item's first text."""
    struck_from: int | None = None
    """While text is being struck out, the first piece that is."""
    _anchored: list[Item] = field(default_factory=list)

    @property
    def in_code(self) -> bool:
        return self.role is not None and self.role.category == Category.CODE_SNIPPET

    def anchor(self, picture: Item) -> None:
        """A picture follows the paragraph that it stands in, so that no sentence is cut."""
        has_text = any(piece.strip() for piece in reversed(self.pieces))
        (self._anchored if has_text else self.blocks).append(picture)

    def end_block(self) -> None:
        if not self.pieces:
            return
        if self.struck_from is not None:
            self.end_strike()
            self.struck_from = 0
        text, self.pieces = "".join(self.pieces), []
        if text.strip():
            self.blocks += self._written(text)
        if self._anchored:
            self.blocks += self._anchored
            self._anchored = []

    def end_strike(self) -> None:
        lines = "".join(self.pieces[self.struck_from :]).split("\n")
        self.pieces[self.struck_from :] = ["\n".join(map(_struck, lines))]
        self.struck_from = None

    def end_marker(self) -> None:
        """Write a number whose item has no text to put it before."""
        if self.marker:
            self.blocks.append(Element(Category.LIST_ITEM, self.marker.strip(), 1))
            self.marker = ""

    def pictures(self) -> list[Item]:
        return [b for b in self.blocks if not isinstance(b, (str, Table)) and not _text(b)]

    def cell_content(self) -> str | list[str | Table]:
        """The blocks as a cell holds them: lines of text, and tables between them."""
        lines = [block for block in self.blocks if isinstance(block, str)]
        return "\n".join(lines) if len(lines) == len(self.blocks) else list(self._cell_parts())

    def _cell_parts(self) -> Iterator[str | Table]:
        for has_text, blocks in groupby(self.blocks, lambda block: bool(_text(block))):
            if has_text:
                yield "\n".join(map(_text, blocks))
            else:
                yield from (block for block in blocks if isinstance(block, Table))

    def _written(self, text: str) -> Iterator[Block]:
        if self.in_code:
            self.end_marker()
            yield Element(Category.CODE_SNIPPET, text.removesuffix("\n"))
            return
        text = text.replace("\u00ad", "").replace("\u200b", "").replace("\ufeff", "")
        text = "\n".join([" ".join(line.split()) for line in text.split("\n")]).strip()
        if not text:
            return
        text, self.marker = self.marker + text, ""
        if self.role is None:
            yield from _BLANK_LINES.split(text)
        else:
            is_heading = self.role.category == Category.TITLE
            yield replace(self.role, content=" ".join(text.split()) if is_heading else text)


def _struck(text: str) -> str:
    return text.replace(core, f"~~{core}~~") if (core := text.strip()) else text


def _text(block: Block) -> str:
    if isinstance(block, Element):
        return block.text
    return block if isinstance(block, str) else ""
