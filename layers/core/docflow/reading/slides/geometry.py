"""Where a shape lies on its slide, through its own turn and those of the groups around it."""

import cmath
import math
from collections.abc import Sequence

from docflow.model.geometry import Box
from docflow.reading.ooxml.nodes import Node, attribute, is_on, to_float

UNITS_IN_A_POINT = 12_700
_UNITS_IN_A_DEGREE = 60_000
_NEAR_IN_POINTS = 6


def box(frame: Node, groups: Sequence[Node]) -> Box:
    """`frame` and `groups` are `xfrm` elements, the innermost group first."""
    start, size = _pair(frame, "off"), _pair(frame, "ext")
    corners = [_turned(start + step, frame) for step in (0, size.real, size.imag * 1j, size)]
    for group in groups:
        corners = [_turned(_out_of(group, corner), group) for corner in corners]
    xs = [corner.real / UNITS_IN_A_POINT for corner in corners]
    ys = [corner.imag / UNITS_IN_A_POINT for corner in corners]
    return min(xs), min(ys), max(xs), max(ys)


def clipped(shape: Box, slide: Box) -> Box | None:
    """The part of a shape that is on the slide, if any is."""
    x0, y0 = max(shape[0], 0.0), max(shape[1], 0.0)
    x1, y1 = min(shape[2], slide[2]), min(shape[3], slide[3])
    if x0 > x1 or y0 > y1:
        return None
    return round(x0, 2), round(y0, 2), round(x1, 2), round(y1, 2)


def height_under(upper: Box | None, lower: Box | None) -> float:
    """How many times as tall `lower` is, if `upper` sits right on it and is as wide. Else 0."""
    if not upper or not lower:
        return 0
    height = max(upper[3] - upper[1], 1)
    is_in_line = max(abs(upper[0] - lower[0]), abs(upper[2] - lower[2])) <= _NEAR_IN_POINTS
    is_next = -_NEAR_IN_POINTS <= lower[1] - upper[3] <= height / 2
    return (lower[3] - lower[1]) / height if is_in_line and is_next else 0


def _out_of(group: Node, point: complex) -> complex:
    inner, outer = _pair(group, "chExt"), _pair(group, "ext")
    offset = point - _pair(group, "chOff")
    x = offset.real * (outer.real / inner.real if inner.real else 1)
    y = offset.imag * (outer.imag / inner.imag if inner.imag else 1)
    return _pair(group, "off") + complex(x, y)


def _turned(point: complex, frame: Node) -> complex:
    centre = _pair(frame, "off") + _pair(frame, "ext") / 2
    arm = point - centre
    arm = -arm.conjugate() if is_on(frame.get("flipH")) else arm
    arm = arm.conjugate() if is_on(frame.get("flipV")) else arm
    angle = math.radians(to_float(frame.get("rot")) / _UNITS_IN_A_DEGREE)
    return centre + arm * cmath.rect(1, angle)


def _pair(frame: Node, name: str) -> complex:
    keys = ("x", "y") if name.lower().endswith("off") else ("cx", "cy")
    x, y = (to_float(attribute(frame, name, key)) for key in keys)
    return complex(x, y)
