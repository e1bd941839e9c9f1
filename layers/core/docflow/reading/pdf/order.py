"""Reading order: liteparse's, except where it goes back and forth between columns of prose."""

from collections.abc import Iterator

from docflow.reading.pdf.layer import Block

_NARROWEST_COLUMN = 100
"""Points. Anything narrower is labels or numbers, which belong with what is beside them."""


def arranged(blocks: list[Block]) -> list[Block]:
    places = {block: index for index, block in enumerate(blocks)}
    result = list(blocks)
    for region in _regions(blocks):
        if len(columns := _columns(region)) > 1 and all(map(_is_prose, columns)):
            ordered = [sorted(column, key=places.__getitem__) for column in columns]
            ordered.sort(key=lambda column: places[column[0]])
            in_turn = (block for column in ordered for block in column)
            for place, block in zip(sorted(places[b] for b in region), in_turn, strict=True):
                result[place] = block
    return result


def _regions(blocks: list[Block]) -> Iterator[list[Block]]:
    """Stretches of the page, from the top, through which one gutter runs unbroken."""
    region: list[Block] = []
    for band in _apart(blocks, axis=1):
        if region and (len(_columns(region)) == 1 or len(_columns(region + band)) == 1):
            yield region
            region = []
        region += band
    yield region


def _columns(blocks: list[Block]) -> list[list[Block]]:
    return _apart(blocks, axis=0)


def _apart(blocks: list[Block], axis: int) -> list[list[Block]]:
    """Groups that a straight cut across the axis can part."""
    groups: list[list[Block]] = []
    edge = float("-inf")
    for block in sorted(blocks, key=lambda block: block.box[axis]):
        if block.box[axis] >= edge:
            groups.append([])
        groups[-1].append(block)
        edge = max(edge, block.box[axis + 2])
    return groups


def _is_prose(column: list[Block]) -> bool:
    return any(
        block.kind == "paragraph"
        and block.box[2] - block.box[0] >= _NARROWEST_COLUMN
        and block.box[3] - block.box[1] > 2 * block.runs[0].size
        for block in column
    )
