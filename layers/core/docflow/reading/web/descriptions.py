"""Join each description in a `<dl>` to its term, as in "Beds: 3"."""

from dataclasses import replace
from typing import NamedTuple

from docflow.model.elements import Category, Element, Inline, Item, text_of
from docflow.text import spans
from docflow.text.classify import classify

Block = Item | Inline
"""Bare text occurs only in a cell, whose paragraphs need no category."""

_AFTER_TERM, _AFTER_DESCRIPTION = ": ", "; "
_SEPARATORS_AFTER_STOPS = {
    _AFTER_TERM: dict.fromkeys(":：=–—", " ") | dict.fromkeys("?!", " — "),
    _AFTER_DESCRIPTION: dict.fromkeys(".;,?!", " "),
}


class Entry(NamedTuple):
    """A `<dt>` or a `<dd>`, with the range of its blocks."""

    tag: str
    start: int
    end: int


class Descriptions:
    """The places where a block of a page or a cell continues the one before it."""

    def __init__(self) -> None:
        self.last: Entry | None = None
        self._separators: dict[int, str] = {}

    def add(self, entry: Entry, before: Entry | None) -> None:
        """Record an entry, with the one that came before it in its list."""
        self.last = entry
        if entry.tag == "dd" and before and before.start < before.end == entry.start < entry.end:
            if before.tag == "dt":
                self._separators[entry.start] = _AFTER_TERM
            elif entry.start - 1 in self._separators:
                self._separators[entry.start] = _AFTER_DESCRIPTION

    def joined(self, blocks: list[Block]) -> list[Block]:
        """Return the blocks with the first paragraph of each description joined to its term."""
        groups: list[tuple[Block, list[Inline]]] = []
        for index, block in enumerate(blocks):
            if (usual := self._separators.get(index)) and _is_running_text(blocks[index - 1]):
                end = text_of(block_text(blocks[index - 1]))[-1]
                separator = _SEPARATORS_AFTER_STOPS[usual].get(end, usual)
                if _is_running_text(block) and not _starts_list(block, blocks[index - 1]):
                    term, more = groups[-1]
                    more.extend((separator, block_text(block)))
                    if isinstance(term, Element) and isinstance(block, Element):
                        is_margin = term.is_margin and block.is_margin
                        groups[-1] = replace(term, is_margin=is_margin), more
                    continue
                if separator == _AFTER_TERM:
                    groups[-1][1].append(":")
            groups.append((block, []))
        return [_extended(block, more) if more else block for block, more in groups]


def block_text(block: Block) -> Inline:
    """Return a block's text with its marker. A table, a picture or a warning has none."""
    if isinstance(block, (str, tuple)):
        return block
    if isinstance(block, Element) and isinstance(block.content, (str, tuple)):
        return spans.join([block.marker, block.content])
    return ""


def _is_running_text(block: Block) -> bool:
    category = block.category if isinstance(block, Element) else None
    return bool(block_text(block)) and category not in (Category.TITLE, Category.CODE_SNIPPET)


def _starts_list(block: Block, term: Block) -> bool:
    """Whether the block is a bulleted item of a list that the term is not in."""
    level = term.level if isinstance(term, Element) else None
    return isinstance(block, Element) and block.level not in (None, level) and not block.marker


def _extended(block: Block, more: list[Inline]) -> Block:
    if not isinstance(block, Element) or not isinstance(block.content, (str, tuple)):
        return spans.join([block_text(block), *more])
    content = spans.join([block.content, *more])
    if block.category is Category.LIST_ITEM:
        return replace(block, content=content)
    return replace(classify(content), quote_depth=block.quote_depth, is_margin=block.is_margin)
