"""Which blocks are headings: those that the file declares, and those that look it."""

from collections.abc import Callable

from docflow.layout import looks
from docflow.layout.looks import NUMBER
from docflow.layout.page import Block
from docflow.model import geometry

_LONGEST = 200
"""Characters."""


def marked(
    blocks: list[Block],
    page_number: int,
    body_size: float,
    outline_level: Callable[[str, int], int | None],
) -> list[Block]:
    largest = max((block.size for block in blocks if looks.WORD.search(block.text)), default=0)
    is_cover = not any(looks.is_content(block, body_size) for block in blocks)
    flow = [block for block in blocks if block.kind not in ("figure", "aside")]
    neighbours = zip([None, *flow], flow, [*flow[1:], None], strict=False)
    # From the foot of the page, since what follows a block decides what it is.
    for before, block, after in reversed(list(neighbours)):
        if not 0 < len(block.text) <= _LONGEST:
            continue
        is_title = block.size == largest >= looks.DISPLAY * body_size
        if level := block.runs[0].tagged_level or outline_level(block.text, page_number):
            block.kind, block.level = "heading", level
        elif (
            is_title or looks.heads(block, before, None if is_cover else after, body_size)
        ) and looks.could_head(block):
            block.kind, block.level = "heading", None
    return _with_labels(blocks)


def _with_labels(blocks: list[Block]) -> list[Block]:
    """Join "Chapter 4", on a line of its own, to the heading beneath."""
    result: list[Block] = []
    for block in blocks:
        if block.kind == "heading" and result and _is_label(result[-1], block):
            label = result.pop()
            block.text = f"{label.text} {block.text}"
            block.box = geometry.union([label.box, block.box])
        result.append(block)
    return result


def _is_label(block: Block, heading: Block) -> bool:
    is_bare = NUMBER.fullmatch(block.text) and not NUMBER.match(heading.text)
    return bool(is_bare) and (" " in block.text or block.size >= heading.size)
