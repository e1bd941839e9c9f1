"""Find the polygon that a DrawingML shape fills, in shares of its frame's width and height."""

import cmath
import math

from docflow.reading.ooxml.frames import CORNERS, Frame
from docflow.reading.ooxml.nodes import Node, attribute, find_all, local_name

_RECTANGLES = ("rect", "flowChartProcess", "wedgeRectCallout")
_ROUNDED_RECTANGLES = ("roundRect", "flowChartAlternateProcess", "wedgeRoundRectCallout")
_ELLIPSES = ("ellipse", "flowChartConnector", "wedgeEllipseCallout")
_DEFAULT_RADIUS_SHARE, _MAX_RADIUS_SHARE = 1 / 6, 1 / 2
"""A rounded corner's radius, as a share of the shorter side."""
_STEPS_PER_CORNER = 8


def outline(geometry: Node | None, frame: Frame) -> tuple[complex, ...]:
    """Return the polygon of a `prstGeom` or a `custGeom`. It is empty for any unusual shape."""
    if geometry is not None and local_name(geometry) == "custGeom":
        return _freeform(geometry)
    preset = "rect" if geometry is None else geometry.get("prst")
    if preset in _ROUNDED_RECTANGLES:
        stated = _number(attribute(geometry, "avLst/gd[@name='adj']", "fmla"))
        share = _DEFAULT_RADIUS_SHARE if stated is None else stated / 100_000
        width, height = abs(frame.across), abs(frame.down)
        radius = min(width, height) * min(share, _MAX_RADIUS_SHARE)
        return _rounded(radius / width, radius / height)
    if preset in _ELLIPSES:
        return _rounded(_MAX_RADIUS_SHARE, _MAX_RADIUS_SHARE)
    return CORNERS if preset in _RECTANGLES else ()


def _rounded(x_radius: float, y_radius: float) -> tuple[complex, ...]:
    points = []
    for quarter, corner in enumerate(CORNERS):
        x, y = abs(corner.real - x_radius), abs(corner.imag - y_radius)
        for step in range(_STEPS_PER_CORNER + 1):
            ray = -cmath.rect(1, (quarter + step / _STEPS_PER_CORNER) * math.pi / 2)
            points.append(complex(x + ray.real * x_radius, y + ray.imag * y_radius))
    return tuple(points)


def _freeform(geometry: Node) -> tuple[complex, ...]:
    """Return a freeform's points, if it is one filled path of straight lines."""
    paths = find_all(geometry, "pathLst/path")
    if len(paths) != 1 or (path := paths[0]).get("fill") == "none":
        return ()
    steps = [name for step in path if (name := local_name(step)) not in ("lnTo", "close")]
    width, height = _number(path.get("w")), _number(path.get("h"))
    if steps != ["moveTo"] or not (width and height):
        return ()
    stated = [(_number(p.get("x")), _number(p.get("y"))) for p in find_all(path, "*/pt")]
    points = [complex(x / width, y / height) for x, y in stated if x is not None and y is not None]
    return tuple(points) if len(points) == len(stated) >= 3 else ()


def _number(value: str | None) -> int | None:
    """Parse `25` or the formula `val 25`. Any other formula, or a guide's name, is None."""
    digits = (value or "").removeprefix("val ")
    return int(digits[:18]) if digits.isdecimal() else None
