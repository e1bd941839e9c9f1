"""Find the connected components of a mask, by joining its horizontal runs from row to row."""

import re
from collections import defaultdict, deque

from PIL import Image

from docflow.reading.ocr.imaging.projection import PixelBox

PixelRun = tuple[int, int, int]
"""A row, and the start and end of some consecutive pixels in it."""

_RUN = re.compile(b"\xff\xff*")
"""With a literal first byte, the search skips blank stretches much faster."""


def find_components(mask: Image.Image) -> list[PixelBox]:
    """Return the box around each group of white pixels that touch, if only at their corners."""
    return [
        (min(lefts), rows[0], max(rights), rows[-1] + 1)
        for rows, lefts, rights in (zip(*group, strict=True) for group in group_runs(mask))
    ]


def group_runs(mask: Image.Image, *, by_corners: bool = True) -> list[list[PixelRun]]:
    """Return the runs of each group of white pixels that touch, from the top down."""
    overlap = 0 if by_corners else 1
    stride = mask.width + 1  # A blank column keeps each run within its row.
    data = mask.crop((0, 0, stride, mask.height)).tobytes()
    runs = [match.span() for match in _RUN.finditer(data)]
    parents = list(range(len(runs)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    recent: deque[int] = deque()
    for index, (start, end) in enumerate(runs):
        while recent and runs[recent[0]][1] < start - stride + overlap:
            recent.popleft()
        for above in recent:
            if runs[above][0] > end - stride - overlap:
                break
            parents[root(index)] = root(above)
        recent.append(index)

    groups: dict[int, list[PixelRun]] = defaultdict(list)
    for index, (start, end) in enumerate(runs):
        y, x = divmod(start, stride)
        groups[root(index)].append((y, x, x + end - start))
    return list(groups.values())
