"""A page's shaded areas as they look. Word processors paint one cell in many seamless pieces."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from docflow.layout.page import Graphics
from docflow.model import geometry
from docflow.model.geometry import Box

_SEAM = 0.3
"""Points. Pieces of one colour with no more between them look like one."""
_MOST_AREAS = 600
"""Of one colour. More are an illustration, and slow to compare."""
_WHITE = "ffffffff"


def areas(graphics: Graphics, colours: Collection[str | None], thinnest: float) -> Iterator[Box]:
    by_colour = defaultdict(list)
    for shape in graphics.shapes:
        if shape.fill_color in colours and shape.fill_color != _WHITE and not shape.has_curve:
            by_colour[shape.fill_color].append(shape.box)
    for pieces in by_colour.values():
        fused = _fused(_fused(_fused(pieces, axis=1), axis=0), axis=1)
        broad = [box for box in fused if min(box[2] - box[0], box[3] - box[1]) > thinnest]
        if len(broad) <= _MOST_AREAS:
            yield from _outermost(broad)


def _fused(pieces: list[Box], axis: int) -> list[Box]:
    """Join the boxes of equal breadth that follow one another along the axis."""
    lanes: dict[tuple[int, int], list[Box]] = defaultdict(list)
    for box in sorted(pieces, key=lambda box: box[axis]):
        lane = lanes[round(box[1 - axis]), round(box[3 - axis])]
        if lane and box[axis] <= lane[-1][axis + 2] + _SEAM:
            lane[-1] = geometry.union((lane[-1], box))
        else:
            lane.append(box)
    return [box for lane in lanes.values() for box in lane]


def _outermost(found: list[Box]) -> Iterator[Box]:
    outer: list[Box] = []
    for box in sorted(found, key=geometry.area, reverse=True):
        x0, y0, x1, y1 = box[0] + _SEAM, box[1] + _SEAM, box[2] - _SEAM, box[3] - _SEAM
        if not any(o[1] <= y0 and y1 <= o[3] and o[0] <= x0 and x1 <= o[2] for o in outer):
            outer.append(box)
            yield box
