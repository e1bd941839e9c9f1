"""Reading order: down the page, and column by column wherever one gutter runs unbroken."""

from collections.abc import Iterator

from docflow.layout import floats, lines
from docflow.layout.page import Block

_ACROSS, _DOWN = 0, 1
# Lengths are in points.
_NARROWEST_COLUMN = 70
"""Anything narrower is labels or numbers, which belong with what is beside them."""
_OVERLAP = 3
_WIDEST_BREAK = 100
_MOST_ENTANGLED = 100
_DEEPEST = 20


def arranged(blocks: list[Block]) -> list[Block]:
    runs = [run for block in blocks for run in block.runs]
    insets = floats.insets(blocks, size := lines.dominant_size(runs))
    texts = [block for block in blocks if block.runs and block not in insets]
    ordered = [*_in_order(texts, lines.is_rtl(runs), size), *insets]
    return floats.with_pictures(ordered, [block for block in blocks if block.picture])


def _in_order(blocks: list[Block], is_rtl: bool, size: float, depth: int = 0) -> Iterator[Block]:
    for region in _regions(blocks):
        columns = _apart(region, _ACROSS)
        if len(columns) == 1 or depth == _DEEPEST:
            yield from _disentangled(region, is_rtl)
            continue
        columns = floats.heads_first(columns[::-1] if is_rtl else columns, size)
        for column in columns:
            yield from _in_order(column, is_rtl, size, depth + 1)


def _regions(blocks: list[Block]) -> list[list[Block]]:
    """Bands of the page from the top, joined where columns run on from one to the next."""
    regions: list[list[Block]] = []
    for band in _apart(blocks, _DOWN):
        while regions and _runs_on(regions[-1], band):
            band = regions.pop() + band
        regions.append(band)
    return regions


def _runs_on(upper: list[Block], lower: list[Block]) -> bool:
    if len(upper) == len(lower) == 1:
        return False
    if min(b.box[1] for b in lower) - max(b.box[3] for b in upper) > _WIDEST_BREAK:
        return False
    if len(_apart(upper, _ACROSS)) == len(_apart(lower, _ACROSS)) == 1:
        return False
    return sum(map(_is_wide, _apart(upper + lower, _ACROSS))) > 1


def _is_wide(column: list[Block]) -> bool:
    return any(block.box[2] - block.box[0] >= _NARROWEST_COLUMN for block in column)


def _apart(blocks: list[Block], axis: int) -> list[list[Block]]:
    """Groups that a straight cut across the axis can part."""
    groups: list[list[Block]] = []
    edge = float("-inf")
    for block in sorted(blocks, key=lambda block: block.box[axis]):
        if block.box[axis] >= edge - _OVERLAP:
            groups.append([])
        groups[-1].append(block)
        edge = max(edge, block.box[axis + 2])
    return groups


def _disentangled(blocks: list[Block], is_rtl: bool) -> Iterator[Block]:
    """Where no straight cut helps: next is the leftmost block with nothing unread above it."""
    waiting = sorted(blocks, key=lambda block: block.box[1])
    while 1 < len(waiting) <= _MOST_ENTANGLED:
        free = (b for i, b in enumerate(waiting) if not any(_is_over(a, b) for a in waiting[:i]))
        first = min(free, key=lambda block: -block.box[2] if is_rtl else block.box[0])
        waiting.remove(first)
        yield first
    yield from waiting


def _is_over(a: Block, b: Block) -> bool:
    return a.box[0] < b.box[2] - _OVERLAP and b.box[0] < a.box[2] - _OVERLAP
