"""Walk a page's objects in paint order: its text, paths and images, also inside form XObjects.

Boxes are in the page's upright coordinates, which `upright_matrix` defines.
"""

import ctypes
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from typing import NamedTuple

from pypdfium2 import PdfPage, raw

from docflow.layout.page import Graphics, VectorLine, VectorShape
from docflow.model import geometry
from docflow.model.geometry import Box, Size
from docflow.reading.pdf import calls
from docflow.reading.pdf.calls import Color, Handle, Matrix

_MAX_RULE_THICKNESS_PT = 2
"""A path this thin is a line whatever its segments, and hides no text."""
_MAX_TRACED_SEGMENTS = 5000
"""A longer path is a drawing, of which only the box is kept."""
_MAX_TRACED_PATHS = 20_000
"""Past this many, a page is a map or a plan, and only the paths that may hide text are kept."""
_MAX_SLANT_PT = 0.3
"""An edge whose ends are this level, or this plumb, is no diagonal."""
_MAX_SIGN_POINTS = 64
_MAX_MARK_BYTES = 64

ACTUAL_TEXT = "ActualText"
"""The mark of glyphs for which the file gives one text, such as those of an Indic syllable."""


class Clip(NamedTuple):
    """The part of the page in which an object can paint."""

    box: Box
    is_rectangle: bool = True


class Container(NamedTuple):
    """The page, or a form XObject on it, with what its objects inherit."""

    matrix: Matrix
    clip: Clip
    alpha: float = 1
    marks: frozenset[str] = frozenset()
    content_id: int = -1
    """The id by which the page's structure tags refer to it."""
    is_form: bool = False

    def id_of(self, handle: Handle) -> int:
        """Return the id by which the page's structure tags refer to one of its objects."""
        return max(int(calls.marked_content_id(handle)), self.content_id)


class Paint(NamedTuple):
    """A filled area, an image or a gradient: something that can lie behind text or cover it."""

    order: int
    box: Box
    color: Color | None
    """None unless it is one flat colour."""


class PlacedImage(NamedTuple):
    """An image object, and the part of its box that is shown."""

    handle: Handle
    box: Box
    content_id: int


def upright_matrix(page: PdfPage, direction: int) -> tuple[Matrix, Size]:
    """Return the matrix from user space to upright coordinates, and the page's size in those.

    They run from the top left of the page, turned so that text which runs at `direction`
    anticlockwise degrees in user space is horizontal.
    """
    left, bottom, right, top = page.get_bbox()
    matrices: dict[int, Matrix] = {
        0: (1, 0, 0, -1, -left, top),
        90: (0, 1, 1, 0, -bottom, -left),
        180: (-1, 0, 0, 1, right, -bottom),
        270: (0, -1, -1, 0, top, right),
    }
    width, height = right - left, top - bottom
    return matrices[direction], (height, width) if direction % 180 else (width, height)


def multiply(first: Matrix, then: Matrix) -> Matrix:
    """Return the matrix that applies one transformation and then another."""
    a, b, c, d, e, f = first
    g, h, i, j, k, m = then
    return (
        a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j,
        e * g + f * i + k, e * h + f * j + m,
    )  # fmt: skip


def transform(box: Box, matrix: Matrix) -> Box:
    """Return the bounding box of a transformed box."""
    (x0, y0, x1, y1), (a, b, c, d, e, f) = box, matrix
    if b or c:
        xs = [a * x + c * y + e for x in (x0, x1) for y in (y0, y1)]
        ys = [b * x + d * y + f for x in (x0, x1) for y in (y0, y1)]
        return min(xs), min(ys), max(xs), max(ys)
    x0, y0, x1, y1 = a * x0 + e, d * y0 + f, a * x1 + e, d * y1 + f
    if x0 > x1:
        x0, x1 = x1, x0
    return (x0, y0, x1, y1) if y0 < y1 else (x0, y1, x1, y0)


@dataclass(slots=True)
class PageObjects:
    """What a page paints. An object's `order` is its place in paint order."""

    texts: dict[Handle, tuple[int, Container]] = field(default_factory=dict)
    """The order and the container of each text object."""
    paints: list[Paint] = field(default_factory=list)
    images: list[PlacedImage] = field(default_factory=list)
    shapes: list[VectorShape] = field(default_factory=list)
    lines: list[VectorLine] = field(default_factory=list)
    count: int = 0
    top_level_orders: list[int] = field(default_factory=list)
    """The order of each object that is in no form."""
    _clips: dict[tuple[Handle, Matrix], Clip] = field(default_factory=dict)
    _marks: dict[Handle, frozenset[str]] = field(default_factory=dict)

    @classmethod
    def from_page(cls, page: PdfPage, matrix: Matrix, size: Size) -> "PageObjects":
        """Walk the page, whose upright matrix and size are given."""
        objects, count = cls(), raw.FPDFPage_CountObjects(page)
        handles = map(calls.page_object, repeat(calls.handle_of(page.raw)), range(count))
        objects._add_all(handles, Container(matrix, Clip((0, 0, *size))))
        return objects

    @property
    def graphics(self) -> Graphics:
        """The paths, as layout analysis takes them."""
        return Graphics(self.shapes, self.lines)

    def clip_of(self, handle: Handle, container: Container) -> Clip:
        """Return the intersection of an object's own clip paths and its container's."""
        path = calls.clip_path(handle)
        if (count := calls.count_clip_paths(path)) <= 0:
            return container.clip
        # Objects that are painted under the same clip share its segments.
        key = calls.clip_segment(path, count - 1, 0), container.matrix
        if key not in self._clips:
            parts = [_measure_clip(path, index, container.matrix) for index in range(count)]
            parts.append(container.clip)
            box = geometry.intersection(part.box for part in parts)
            self._clips[key] = Clip(box, all(part.is_rectangle for part in parts))
        return self._clips[key]

    def marks_of(self, handle: Handle, container: Container) -> frozenset[str]:
        """Return the names of the marked content that an object is in, and any `ACTUAL_TEXT`."""
        names = container.marks
        for index in range(calls.count_marks(handle)):
            if (mark := calls.mark(handle, index)) not in self._marks:
                self._marks[mark] = _read_mark(mark)
            names = names | self._marks[mark] if names else self._marks[mark]
        return names

    def group_by_actual_text(self) -> dict[Handle, list[Handle]]:
        """Map each text object that has `ACTUAL_TEXT` to all those that share it, in order."""
        groups: dict[Handle, list[Handle]] = {}
        for handle, (_, container) in self.texts.items():
            if ACTUAL_TEXT in self.marks_of(handle, container):
                own = map(calls.mark, repeat(handle), range(calls.count_marks(handle)))
                mark = next((mark for mark in own if ACTUAL_TEXT in self._marks[mark]), handle)
                groups.setdefault(mark, []).append(handle)
        return {handle: group for group in groups.values() for handle in group}

    def _add_all(self, handles: Iterator[Handle], container: Container) -> None:
        for handle in handles:
            self.count += 1
            if not container.is_form:
                self.top_level_orders.append(self.count)
            kind = calls.object_type(handle)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.texts[handle] = self.count, container
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(handle, container)
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                self._add_form(handle, container)
            elif box := self._shown_box(handle, container):
                self.paints.append(Paint(self.count, box, None))
                if kind == raw.FPDF_PAGEOBJ_IMAGE:
                    self.images.append(PlacedImage(handle, box, container.id_of(handle)))

    def _add_form(self, form: Handle, outer: Container) -> None:
        inner = Container(
            multiply(calls.object_matrix(form), outer.matrix),
            self.clip_of(form, outer),
            outer.alpha * calls.fill_color(form)[3] / 255,
            self.marks_of(form, outer),
            outer.id_of(form),
            is_form=True,
        )
        count = calls.count_form_objects(form)
        self._add_all(map(calls.form_object, repeat(form), range(count)), inner)

    def _shown_box(self, handle: Handle, container: Container) -> Box | None:
        box = transform(calls.object_bounds(handle), container.matrix)
        shown = geometry.intersection((box, self.clip_of(handle, container).box))
        return shown if shown[0] < shown[2] and shown[1] < shown[3] else None

    def _add_path(self, path: Handle, container: Container) -> None:
        x0, y0, x1, y1 = box = transform(calls.object_bounds(path), container.matrix)
        is_thin = min(x1 - x0, y1 - y0) <= _MAX_RULE_THICKNESS_PT
        is_filled, is_stroked = calls.draw_mode(path)
        if not (is_filled or is_stroked) or not math.isfinite(x0 + y0 + x1 + y1):
            return
        color = calls.fill_color(path) if is_filled else None
        if not is_thin and (is_filled or calls.count_path_segments(path) == 2):
            self.paints.append(Paint(self.count, box, color))  # A broad stroke can cover text too.
        if len(self.shapes) >= _MAX_TRACED_PATHS:
            return
        if color and not color[3] and not is_stroked:
            return
        fill = bytes(color).hex() if color else None
        if is_thin and not is_stroked:
            self.shapes.append(VectorShape(box, True, fill))
            self.lines.append(_centre_line(box, fill))
            return
        points, edges, has_curve = _trace(path, container.matrix)
        if not (is_stroked or has_curve) and (sides := _partial_frame(points)):
            self.shapes += [VectorShape(side, True, fill) for side in sides]
            self.lines += [_centre_line(side, fill) for side in sides]
            return
        if points:
            xs, ys = zip(*points, strict=True)
            traced = min(xs), min(ys), max(xs), max(ys)
            # A line that is stroked broadly, as a highlight may be, is the area that it covers.
            if len(points) == 2 and (band := _stroked_band(path, traced, container.matrix)):
                self.shapes.append(band)
                return
            box = traced
        has_diagonal = any(
            min(abs(a[0] - b[0]), abs(a[1] - b[1])) > _MAX_SLANT_PT for a, b in edges
        )
        is_frame = bool(is_filled) and _has_inner_outline(points, box)
        form = has_curve, bool(is_stroked), has_diagonal, sum(a != b for a, b in edges), is_frame
        sign = _read_sign(points, box) if has_diagonal else ""
        self.shapes.append(VectorShape(box, bool(is_filled), fill, *form, sign))
        self.lines += [VectorLine(*a, *b, bool(is_stroked), fill) for a, b in edges]


def _stroked_band(path: Handle, line: Box, outer: Matrix) -> VectorShape | None:
    """Return the area of a level or plumb line, if it is too broad to be a rule."""
    x0, y0, x1, y1 = line
    a, b, *_ = multiply(calls.object_matrix(path), outer)
    reach = calls.stroke_width(path) * math.hypot(a, b) / 2
    if reach <= _MAX_RULE_THICKNESS_PT or min(x1 - x0, y1 - y0) > _MAX_SLANT_PT:
        return None
    box = (
        (x0, y0 - reach, x1, y1 + reach) if x1 - x0 > y1 - y0 else (x0 - reach, y0, x1 + reach, y1)
    )
    return VectorShape(box, True, bytes(calls.stroke_color(path)).hex())


def _centre_line(box: Box, fill: str | None) -> VectorLine:
    x0, y0, x1, y1 = box
    x, y = geometry.centre(box)
    ends = (x0, y, x1, y) if x1 - x0 > y1 - y0 else (x, y0, x, y1)
    return VectorLine(*ends, is_stroked=False, fill_color=fill)


_Point = tuple[float, float]


def _trace(path: Handle, outer: Matrix) -> tuple[list[_Point], list[tuple[_Point, _Point]], bool]:
    """Return a path's points, its straight edges, and whether it has a curve."""
    if (count := calls.count_path_segments(path)) > _MAX_TRACED_SEGMENTS:
        return [], [], True
    segments = list(map(calls.path_segment, repeat(path), range(count)))
    kinds = list(map(calls.segment_type, segments))
    a, b, c, d, e, f = multiply(calls.object_matrix(path), outer)
    points = [(a * x + c * y + e, b * x + d * y + f) for x, y in map(calls.segment_point, segments)]
    edges = zip(pairwise(points), kinds[1:], strict=False)
    straight = [edge for edge, kind in edges if kind == raw.FPDF_SEGMENT_LINETO]
    return points, straight, raw.FPDF_SEGMENT_BEZIERTO in kinds


def _has_inner_outline(points: list[_Point], box: Box) -> bool:
    """Whether half of a path's points lie inside its box and not on it, as those of a frame do."""
    x0, y0, x1, y1 = (
        box[0] + _MAX_SLANT_PT,
        box[1] + _MAX_SLANT_PT,
        box[2] - _MAX_SLANT_PT,
        box[3] - _MAX_SLANT_PT,
    )
    return len(points) > 7 and 2 * sum(x0 < x < x1 and y0 < y < y1 for x, y in points) >= len(
        points
    )


def _partial_frame(points: list[_Point]) -> list[Box]:
    """Return the sides of a border that is the space between two rectangles, if it lacks some."""
    if len(points) != 10:
        return []
    inner, outer = sorted(
        (geometry.union(p + p for p in half) for half in (points[:5], points[5:])),
        key=geometry.area,
    )
    widths = inner[0] - outer[0], inner[1] - outer[1], outer[2] - inner[2], outer[3] - inner[3]
    if not -0.01 < min(widths) < 0.01 < max(widths) < 2 * _MAX_RULE_THICKNESS_PT:
        return []
    x0, y0, x1, y1 = outer
    sides = (
        (x0, y0, inner[0], y1),
        (x0, y0, x1, inner[1]),
        (inner[2], y0, x1, y1),
        (x0, inner[3], x1, y1),
    )
    return [side for side, width in zip(sides, widths, strict=True) if width > 0.01]


def _read_sign(points: list[_Point], box: Box) -> str:
    """Return the tick or the cross that a path has the outline of, or "" for any other path."""
    x0, y0, x1, y1 = box
    if not (2 < len(points) < _MAX_SIGN_POINTS and (x1 - x0) / 2 < y1 - y0 < 1.5 * (x1 - x0)):
        return ""
    scaled = [((x - x0) / (x1 - x0), (y - y0) / (y1 - y0)) for x, y in points]
    corners = {(x > 0.5, y > 0.5) for x, y in scaled if min(abs(x - 0.5), abs(y - 0.5)) > 0.28}
    if len(corners) == 4:
        return "✗" * all(abs(abs(x - 0.5) - abs(y - 0.5)) < 0.25 for x, y in scaled)
    lowest, leftmost = max(scaled, key=lambda point: point[1]), min(scaled)
    is_tick = corners == {(True, False)} and 0.2 < lowest[0] < 0.5 and 0.3 < leftmost[1] < 0.75
    is_hollow = not any((x < 0.6 and y < 0.3) or (x > 0.7 and y > 0.6) for x, y in scaled)
    return "✓" * (is_tick and is_hollow and (len(points) > 5 or points[0] != points[-1]))


def _measure_clip(path: Handle, index: int, matrix: Matrix) -> Clip:
    places = range(calls.count_clip_segments(path, index))
    points = [calls.segment_point(calls.clip_segment(path, index, place)) for place in places]
    xs, ys = zip(*points or [(0, 0)], strict=True)
    is_upright = all(
        min(abs(x1 - x0), abs(y1 - y0)) < _MAX_SLANT_PT for (x0, y0), (x1, y1) in pairwise(points)
    )
    is_rectangle = len(points) in (4, 5) and is_upright
    return Clip(transform((min(xs), min(ys), max(xs), max(ys)), matrix), is_rectangle)


def _read_mark(handle: Handle) -> frozenset[str]:
    mark = ctypes.cast(handle, raw.FPDF_PAGEOBJECTMARK)
    buffer, size = (ctypes.c_ushort * (_MAX_MARK_BYTES // 2))(), ctypes.c_ulong()

    is_found = raw.FPDFPageObjMark_GetName(mark, buffer, _MAX_MARK_BYTES, size)
    names = [bytes(buffer)[: size.value * is_found].decode("utf-16-le", "replace").rstrip("\0")]
    if raw.FPDFPageObjMark_GetParamValueType(mark, ACTUAL_TEXT.encode()):
        names.append(ACTUAL_TEXT)
    return frozenset(names)
