"""Sort blocks into reading order: down the page, and column by column along an unbroken gutter.

This is a recursive XY-cut. Pull quotes and pictures stand outside the flow of text, so they are
left out of the cuts and placed afterwards.
"""

from collections.abc import Iterator
from itertools import pairwise

from docflow.layout import lines
from docflow.layout.page import Block
from docflow.layout.paragraphs import CAPTION
from docflow.layout.params import READING_ORDER
from docflow.model import geometry

_X, _Y = 0, 1
# These two only bound the time and the recursion that a map or a chart can take.
_MAX_OVERLAPPING_BLOCKS = 100
_MAX_DEPTH = 20


def sort_blocks(blocks: list[Block]) -> list[Block]:
    """Return the blocks in reading order."""
    runs = [run for block in blocks for run in block.runs]
    body_size = lines.dominant_size(runs)
    insets = _find_insets(blocks, body_size)
    flow = [block for block in blocks if block.kind != "figure" and block not in insets]
    ordered = [*_xy_cut(flow, lines.is_rtl(runs), body_size), *insets]
    return _insert_pictures(ordered, [block for block in blocks if block.kind == "figure"])


def _xy_cut(blocks: list[Block], is_rtl: bool, body_size: float, depth: int = 0) -> Iterator[Block]:
    """Yield the blocks region by region, and within each region column by column."""
    for region in _find_regions(blocks):
        columns = _cut(region, _X)
        if len(columns) == 1 or depth == _MAX_DEPTH:
            yield from _sort_overlapping(region, is_rtl)
            continue
        columns = [sorted(column, key=lambda block: block.box[1]) for column in columns]
        columns = _put_notes_last(columns[::-1] if is_rtl else columns, body_size)
        for column in _put_captions_first(columns, body_size):
            yield from _xy_cut(column, is_rtl, body_size, depth + 1)


def _cut(blocks: list[Block], axis: int) -> list[list[Block]]:
    """Split blocks at every gap along an axis: into columns along x, or into bands along y."""
    groups: list[list[Block]] = []
    edge = float("-inf")
    for block in sorted(blocks, key=lambda block: block.box[axis]):
        if block.box[axis] >= edge - READING_ORDER.max_overlap_pt:
            groups.append([])
        groups[-1].append(block)
        edge = max(edge, block.box[axis + 2])
    return groups


def _find_regions(blocks: list[Block]) -> list[list[Block]]:
    """Return the bands of the page from the top, merged where columns continue through them."""
    regions: list[list[Block]] = []
    for band, following in pairwise([*_cut(blocks, _Y), []]):
        while regions and _share_columns(regions[-1], band):
            if _is_title_over(regions[-1], band, following):
                break
            band = regions.pop() + band
        regions.append(band)
    return regions


def _share_columns(upper: list[Block], lower: list[Block]) -> bool:
    """Whether a gutter between wide columns runs through both bands."""
    if len(upper) == len(lower) == 1:
        return False
    gap = min(block.box[1] for block in lower) - max(block.box[3] for block in upper)
    if gap > READING_ORDER.max_column_break_pt:
        return False
    if len(_cut(upper, _X)) == len(_cut(lower, _X)) == 1:
        return False
    return sum(map(_is_wide, _cut(upper + lower, _X))) > 1


def _is_title_over(upper: list[Block], band: list[Block], following: list[Block]) -> bool:
    """Whether a lone block spans the columns beneath it, though not their short first lines."""
    return (
        len(upper) == 1
        and bool(following)
        and _share_columns(band, following)
        and not _share_columns(upper + band, following)
    )


def _is_wide(column: list[Block]) -> bool:
    return any(b.box[2] - b.box[0] >= READING_ORDER.min_column_width_pt for b in column)


def _sort_overlapping(blocks: list[Block], is_rtl: bool) -> Iterator[Block]:
    """Yield blocks that no cut separates, taking the leftmost that has none left above it."""
    waiting = sorted(blocks, key=lambda block: block.box[1])
    while 1 < len(waiting) <= _MAX_OVERLAPPING_BLOCKS:
        free = (
            b
            for i, b in enumerate(waiting)
            if not any(_overlaps_horizontally(a, b) for a in waiting[:i])
        )
        first = min(free, key=lambda block: -block.box[2] if is_rtl else block.box[0])
        waiting.remove(first)
        yield first
    yield from waiting


def _overlaps_horizontally(a: Block, b: Block) -> bool:
    allowed = READING_ORDER.max_overlap_pt
    return a.box[0] < b.box[2] - allowed and b.box[0] < a.box[2] - allowed


def _put_notes_last(columns: list[list[Block]], body_size: float) -> list[list[Block]]:
    """If prose runs on to the top of every column, move the footnotes after the text of all."""
    cuts = [_find_notes_start(column, body_size) for column in columns]
    if not all(cuts) or not all(column[0].size >= body_size for column in columns[1:]):
        return columns
    texts = [column[:cut] for column, cut in zip(columns, cuts, strict=True)]
    notes = [column[cut:] for column, cut in zip(columns, cuts, strict=True)]
    return [part for part in texts + notes if part]


def _find_notes_start(column: list[Block], body_size: float) -> int:
    """Return the index of the small print that follows a column's last prose."""
    for index in range(len(column), 0, -1):
        block = column[index - 1]
        if block.table or block.size >= body_size or CAPTION.match(block.text):
            return index if block.is_long and block.size == body_size else len(column)
    return 0


def _put_captions_first(columns: list[list[Block]], body_size: float) -> list[list[Block]]:
    """If every column starts with a figure's caption, move those before the text of any."""
    counts = [_count_caption_blocks(column, body_size) for column in columns]
    if not all(counts) or counts == [len(column) for column in columns]:
        return columns
    captions = [column[:count] for column, count in zip(columns, counts, strict=True)]
    texts = [column[count:] for column, count in zip(columns, counts, strict=True)]
    return [part for part in captions + texts if part]


def _count_caption_blocks(column: list[Block], body_size: float) -> int:
    """Count the blocks down to the last caption that is above the column's prose."""
    count = 0
    for index, block in enumerate(column, 1):
        if CAPTION.match(block.text) or (block.is_long and block.size < body_size):
            count = index
        elif block.is_long:
            break
    return count


def _find_insets(blocks: list[Block], body_size: float) -> list[Block]:
    """Return the blocks of another font size that body text wraps around, such as pull quotes."""
    min_lines = READING_ORDER.min_wrapping_lines
    body = [block for block in blocks if block.size == body_size and block.line_count >= min_lines]
    return [
        block
        for block in blocks
        if block.line_count > 1
        and block.size != body_size
        and any(_reaches_into(block, other) for other in body)
    ]


def _reaches_into(block: Block, other: Block) -> bool:
    x0, y0, x1, y1 = block.box
    depth = READING_ORDER.min_inset_overlap_pt
    return geometry.intersects((x0 + depth, y0 + depth, x1 - depth, y1 - depth), other.box)


def _insert_pictures(blocks: list[Block], pictures: list[Block]) -> list[Block]:
    by_index: dict[int, list[Block]] = {}
    for picture in sorted(pictures, key=lambda picture: (picture.box[1], picture.box[0])):
        by_index.setdefault(_picture_index(picture, blocks), []).append(picture)
    result = by_index.get(0, [])
    for index, block in enumerate(blocks, 1):
        result += [block, *by_index.get(index, ())]
    return result


def _picture_index(picture: Block, blocks: list[Block]) -> int:
    """Return a picture's place: before the next text in its column, or after the text above."""
    x0, y0, x1, _ = picture.box
    in_column = [i for i, block in enumerate(blocks) if block.box[0] < x1 and x0 < block.box[2]]
    if below := [index for index in in_column if blocks[index].box[1] >= y0]:
        return below[0]
    above = [index for index, block in enumerate(blocks) if block.box[1] < y0]
    return max(in_column or above, default=-1) + 1
