"""Compare the boxes of shapes on a slide, which are in points."""

from docflow.model.geometry import Box

_TOLERANCE_POINTS = 6


def clip(shape: Box, slide: Box) -> Box | None:
    """Return the part of a shape's box that is on the slide, or None if it is wholly outside."""
    x0, y0 = max(shape[0], 0.0), max(shape[1], 0.0)
    x1, y1 = min(shape[2], slide[2]), min(shape[3], slide[3])
    if x0 > x1 or y0 > y1:
        return None
    return round(x0, 2), round(y0, 2), round(x1, 2), round(y1, 2)


def height_ratio_below(upper: Box | None, lower: Box | None) -> float:
    """Return `lower`'s height over `upper`'s if it is right below and as wide, and otherwise 0."""
    if not upper or not lower:
        return 0
    height = max(upper[3] - upper[1], 1)
    is_aligned = max(abs(upper[0] - lower[0]), abs(upper[2] - lower[2])) <= _TOLERANCE_POINTS
    is_adjacent = -_TOLERANCE_POINTS <= lower[1] - upper[3] <= height / 2
    return (lower[3] - lower[1]) / height if is_aligned and is_adjacent else 0
