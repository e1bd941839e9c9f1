"""Join paragraphs of code into blocks, since Office stores each line of code as a paragraph."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from docflow.model.elements import Category, Element, Style, text_of
from docflow.reading.ooxml.blocks import Block, paragraph_text
from docflow.reading.ooxml.runs import shared_style, without_style
from docflow.text import spans
from docflow.text.classify import classify

BLANK_LINE = Element(Category.CODE_SNIPPET)
"""An empty paragraph in the format of code. It counts only between two lines of code."""

_MAX_LINE_CHARS = 120
"""Sentences on a longer line are prose that happens to have a monospace font."""


def with_code_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks, with one element for each series of paragraphs that are wholly code."""
    for is_code, group in groupby(map(_categorized, blocks), _is_code):
        if not is_code:
            yield from group
            continue
        lines = [paragraph_text(line) for line in group if isinstance(line, Element)]
        code = spans.join([part for line in lines for part in (line, "\n")])
        text = text_of(code)
        start, end = len(text) - len(text.lstrip("\n")), len(text.rstrip())
        yield replace(BLANK_LINE, content=spans.substring(code, start, end))


def _categorized(block: Block) -> Block:
    """Make a paragraph code if all of it is. A link would be lost in a code block."""
    if not isinstance(block, tuple) or Style.CODE not in shared_style([block]):
        return block
    is_long = max(map(len, text_of(block).splitlines())) > _MAX_LINE_CHARS
    if is_long and classify(block).category is Category.NARRATIVE_TEXT:
        return without_style(block, Style.CODE)
    return block if any(span.href for span in block) else Element(Category.CODE_SNIPPET, block)


def _is_code(block: Block) -> bool:
    return isinstance(block, Element) and block.category is Category.CODE_SNIPPET
