"""Place a DrawingML shape, through its own transform and those of its groups.

A point is a complex number, x + yj, in the file's unit (EMU). Boxes are in points.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from docflow.model.geometry import Box
from docflow.reading.ooxml.nodes import Node, attribute, is_on, to_float

EMU_PER_POINT = 12_700
CORNERS = (0j, 1 + 0j, 1 + 1j, 1j)
"""A frame's corners, in shares of its width and height."""

_UNITS_PER_DEGREE = 60_000


class Frame(NamedTuple):
    """A shape's rectangle as it is drawn: its own top left corner, and the sides from there."""

    origin: complex
    across: complex
    down: complex

    @classmethod
    def of(cls, transform: Node, groups: Sequence[Node]) -> Self:
        """`transform` and `groups` are `xfrm` elements, the innermost group first."""
        start, size = pair(transform, "off"), pair(transform, "ext")
        points = [_flip_and_rotate(start + s, transform) for s in (0, size.real, size.imag * 1j)]
        for group in groups:
            points = [_flip_and_rotate(_to_parent_space(group, point), group) for point in points]
        return cls(points[0], points[1] - points[0], points[2] - points[0])

    @staticmethod
    def around(box: Box) -> "Frame":
        """Return the level frame of a box."""
        return Frame(0, EMU_PER_POINT, EMU_PER_POINT * 1j).part(box)

    @property
    def box(self) -> Box:
        """The bounding box."""
        corners = [self.point(corner) / EMU_PER_POINT for corner in CORNERS]
        xs, ys = [corner.real for corner in corners], [corner.imag for corner in corners]
        return min(xs), min(ys), max(xs), max(ys)

    @property
    def area(self) -> float:
        """The area, which is negative if the shape is mirrored."""
        return _cross(self.across, self.down)

    def point(self, share: complex) -> complex:
        """Return the point at these shares of the width and the height."""
        return self.origin + self.across * share.real + self.down * share.imag

    def share(self, point: complex) -> complex:
        """The inverse of `point`, for a frame that has an area."""
        offset = point - self.origin
        return complex(_cross(offset, self.down), _cross(self.across, offset)) / self.area

    def inner(self, shares: "Frame") -> "Frame":
        """Return the frame that is given in shares of this one's width and height."""
        origin, across, down = map(self.point, shares)
        return Frame(origin, across - self.origin, down - self.origin)

    def part(self, shares: Box) -> "Frame":
        """The same for a box."""
        left, top, right, bottom = shares
        return self.inner(Frame(complex(left, top), right - left, (bottom - top) * 1j))


def pair(holder: Node | None, name: str) -> complex:
    """Return an offset such as `a:off`, or an extent such as `a:ext`."""
    keys = ("x", "y") if name.lower().endswith("off") else ("cx", "cy")
    x, y = (to_float(attribute(holder, name, key)) for key in keys)
    return complex(x, y)


def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def _to_parent_space(group: Node, point: complex) -> complex:
    inner, outer = pair(group, "chExt"), pair(group, "ext")
    offset = point - pair(group, "chOff")
    x = offset.real * (outer.real / inner.real if inner.real else 1)
    y = offset.imag * (outer.imag / inner.imag if inner.imag else 1)
    return pair(group, "off") + complex(x, y)


def _flip_and_rotate(point: complex, transform: Node) -> complex:
    centre = pair(transform, "off") + pair(transform, "ext") / 2
    offset = point - centre
    offset = -offset.conjugate() if is_on(transform.get("flipH")) else offset
    offset = offset.conjugate() if is_on(transform.get("flipV")) else offset
    angle = math.radians(to_float(transform.get("rot")) / _UNITS_PER_DEGREE)
    return centre + offset * cmath.rect(1, angle)
