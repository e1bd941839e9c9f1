"""Find block quotes: by the file's tags, or as inset prose that a sentence leads into."""

import re
from itertools import pairwise

from docflow.layout import lines
from docflow.layout.page import BLOCK_QUOTE, Block
from docflow.layout.paragraphs import ends_sentence
from docflow.layout.params import QUOTES

_QUOTED = re.compile(r"[“„«\"‘].*[”“»\"’]")


def mark_quotes(blocks: list[Block]) -> None:
    """Mark the block quotes among a page's blocks, which are in reading order."""
    for block in blocks:
        is_text = block.kind in ("paragraph", "list_item")
        block.is_quote = is_text and BLOCK_QUOTE in block.runs[0].marks
    for before, block in pairwise(blocks):
        if before.kind == block.kind == "paragraph" and not before.is_quote:
            is_introduced = before.text.endswith(":") or _QUOTED.match(block.text)
            block.is_quote |= bool(is_introduced) and _is_inset_prose(block, before)


def _is_inset_prose(block: Block, before: Block) -> bool:
    """Whether a paragraph of several lines is beneath another, and narrower on both sides."""
    if min(block.line_count, before.line_count) < 2 or not block.is_long:
        return False
    indent = QUOTES.min_indent_em * before.size
    left = lines.split_into_lines(before.runs)[-1][0].box[0]
    return (
        block.box[1] > before.box[1]
        and left + indent < block.box[0]
        and block.box[2] < before.box[2] - indent
        and ends_sentence(block.text)
    )
