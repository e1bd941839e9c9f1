"""What stands outside the flow of text: pictures, their captions, and pulled quotes."""

import re

from docflow.layout.page import Block
from docflow.model import geometry

CAPTION = re.compile(
    r"(?i:fig(ure|ura|\.)?|tab(le|la|elle|leau|\.)|abb(ildung|\.)|algorithm|listing|exhibit|chart)"
    r" ?([A-Z]{1,2}[.-]?)?[\dIVX]+[a-z]?([.-]\d+)*($|[.:]|\s+[^a-z])|(?i:sources?|table)[.:] "
)

_INTRUSION = 6
"""Points."""


def insets(blocks: list[Block], body_size: float) -> list[Block]:
    """Text in a size of its own that the body is wrapped around."""
    body = [block for block in blocks if block.size == body_size and block.line_count > 2]
    return [
        block
        for block in blocks
        if block.line_count > 1
        and block.size != body_size
        and any(_intrudes(block, other) for other in body)
    ]


def heads_first(columns: list[list[Block]], body_size: float) -> list[list[Block]]:
    """Figures side by side at the heads of columns come before the text of any."""
    columns = [sorted(column, key=lambda block: block.box[1]) for column in columns]
    depths = [_float_depth(column, body_size) for column in columns]
    if not all(depths) or all(d == len(c) for d, c in zip(depths, columns, strict=True)):
        return columns
    heads = [column[:depth] for column, depth in zip(columns, depths, strict=True)]
    rests = [column[depth:] for column, depth in zip(columns, depths, strict=True)]
    return [part for part in heads + rests if part]


def with_pictures(blocks: list[Block], pictures: list[Block]) -> list[Block]:
    """Each goes before the nearest text below its top in its column, or else after all above."""
    places: dict[int, list[Block]] = {}
    for picture in sorted(pictures, key=lambda picture: (picture.box[1], picture.box[0])):
        places.setdefault(_place(picture, blocks), []).append(picture)
    result = places.get(0, [])
    for place, block in enumerate(blocks, 1):
        result += [block, *places.get(place, ())]
    return result


def _place(picture: Block, blocks: list[Block]) -> int:
    x0, y0, x1, _ = picture.box
    in_column = [i for i, block in enumerate(blocks) if block.box[0] < x1 and x0 < block.box[2]]
    if below := [index for index in in_column if blocks[index].box[1] >= y0]:
        return below[0]
    above = [index for index, block in enumerate(blocks) if block.box[1] < y0]
    return max(in_column or above, default=-1) + 1


def _intrudes(block: Block, other: Block) -> bool:
    x0, y0, x1, y1 = block.box
    inner = x0 + _INTRUSION, y0 + _INTRUSION, x1 - _INTRUSION, y1 - _INTRUSION
    return geometry.intersects(inner, other.box)


def _float_depth(column: list[Block], body_size: float) -> int:
    """How many blocks there are down to the last caption above the column's prose."""
    depth = 0
    for index, block in enumerate(column, 1):
        if CAPTION.match(block.text) or (block.is_long and block.size < body_size):
            depth = index
        elif block.is_long:
            break
    return depth
