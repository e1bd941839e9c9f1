"""Arithmetic on axis-aligned boxes."""

from collections.abc import Iterable

Box = tuple[float, float, float, float]
"""The edges x0, y0, x1 and y1, in points from the top left of the page."""
Size = tuple[float, float]
"""A width and a height."""


def union(boxes: Iterable[Box]) -> Box:
    """Return the smallest box that contains all of one or more boxes."""
    # Most unions are of a few boxes, for which this is several times quicker than min and max.
    (left, top, right, bottom), *others = boxes
    for x0, y0, x1, y1 in others:
        left, top = x0 if x0 < left else left, y0 if y0 < top else top
        right, bottom = x1 if x1 > right else right, y1 if y1 > bottom else bottom
    return left, top, right, bottom


def intersection(boxes: Iterable[Box]) -> Box:
    """Return the box that one or more boxes share. If they share none, its edges are crossed."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return max(lefts), max(tops), min(rights), min(bottoms)


def area(box: Box) -> float:
    """Return the box's width times its height."""
    return (box[2] - box[0]) * (box[3] - box[1])


def centre(box: Box) -> tuple[float, float]:
    """Return the x and y of the box's centre."""
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def contains(box: Box, x: float, y: float) -> bool:
    """Whether the point is inside the box or on its edge."""
    return box[1] <= y <= box[3] and box[0] <= x <= box[2]


def intersects(a: Box, b: Box) -> bool:
    """Whether the boxes overlap. Boxes that only touch do not."""
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def scaled(box: Box, factor: float) -> Box:
    """Return the box with every coordinate multiplied by a factor."""
    return box[0] * factor, box[1] * factor, box[2] * factor, box[3] * factor


def rounded(box: Box) -> Box:
    """Return the box rounded to a tenth of a point."""
    return round(box[0], 1), round(box[1], 1), round(box[2], 1), round(box[3], 1)


def rotate(box: Box, degrees: int, page: Size) -> Box:
    """Return where the box lands when a page of that size is turned clockwise by right angles."""
    width, height = page
    for _ in range(degrees % 360 // 90):
        box = height - box[3], box[0], height - box[1], box[2]
        width, height = height, width
    return box
