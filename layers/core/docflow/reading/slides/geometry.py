"""Compute a shape's box on its slide, through its own transform and those of its groups.

A point is a complex number, x + yj, in the file's unit (EMU). Boxes are in points.
"""

import cmath
import math
from collections.abc import Sequence

from docflow.model.geometry import Box
from docflow.reading.ooxml.nodes import Node, attribute, is_on, to_float

EMU_PER_POINT = 12_700
_UNITS_PER_DEGREE = 60_000
_TOLERANCE_POINTS = 6


def bounding_box(frame: Node, groups: Sequence[Node]) -> Box:
    """Return a shape's box. `frame` and `groups` are `xfrm` elements, the innermost group first."""
    start, size = _pair(frame, "off"), _pair(frame, "ext")
    corners = [
        _flip_and_rotate(start + step, frame) for step in (0, size.real, size.imag * 1j, size)
    ]
    for group in groups:
        corners = [_flip_and_rotate(_to_parent_space(group, corner), group) for corner in corners]
    xs = [corner.real / EMU_PER_POINT for corner in corners]
    ys = [corner.imag / EMU_PER_POINT for corner in corners]
    return min(xs), min(ys), max(xs), max(ys)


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


def _to_parent_space(group: Node, point: complex) -> complex:
    inner, outer = _pair(group, "chExt"), _pair(group, "ext")
    offset = point - _pair(group, "chOff")
    x = offset.real * (outer.real / inner.real if inner.real else 1)
    y = offset.imag * (outer.imag / inner.imag if inner.imag else 1)
    return _pair(group, "off") + complex(x, y)


def _flip_and_rotate(point: complex, frame: Node) -> complex:
    centre = _pair(frame, "off") + _pair(frame, "ext") / 2
    offset = point - centre
    offset = -offset.conjugate() if is_on(frame.get("flipH")) else offset
    offset = offset.conjugate() if is_on(frame.get("flipV")) else offset
    angle = math.radians(to_float(frame.get("rot")) / _UNITS_PER_DEGREE)
    return centre + offset * cmath.rect(1, angle)


def _pair(frame: Node, name: str) -> complex:
    keys = ("x", "y") if name.lower().endswith("off") else ("cx", "cy")
    x, y = (to_float(attribute(frame, name, key)) for key in keys)
    return complex(x, y)
