"""A page's rules: the straight lines that it draws, and the edges of its shaded areas."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from docflow.layout.page import Graphics
from docflow.layout.tables.params import RULES
from docflow.model import geometry
from docflow.model.geometry import Box

_WHITE = "ffffffff"

_Segment = tuple[float, float, float]
"""A piece of a rule, with the same fields. A page may draw tens of thousands."""


class Rule(NamedTuple):
    """A horizontal or vertical line, from `start` to `end` along its own direction."""

    position: float
    """The y of a horizontal rule, or the x of a vertical one."""
    start: float
    end: float

    def covers(self, coordinate: float) -> bool:
        """Whether the coordinate lies between the rule's ends."""
        return self.start <= coordinate <= self.end


@dataclass(frozen=True, slots=True)
class Rules:
    """Horizontal rules from top to bottom, and vertical rules from left to right."""

    horizontal: list[Rule]
    vertical: list[Rule]

    @classmethod
    def from_graphics(cls, graphics: Graphics) -> Self:
        """Collect a page's rules, joining the segments that look like one line."""
        snap = RULES.snap_pt
        shade_colors = {s.fill_color for s in graphics.shapes if s.is_filled and s.thickness > snap}
        horizontal: list[_Segment] = []
        vertical: list[_Segment] = []
        for x0, y0, x1, y1 in _stroke_boxes(graphics, shade_colors):
            if x1 - x0 > snap >= y1 - y0:
                horizontal.append(((y0 + y1) / 2, x0, x1))
            elif y1 - y0 > snap >= x1 - x0:
                vertical.append(((x0 + x1) / 2, y0, y1))
        for x0, y0, x1, y1 in _shaded_areas(graphics, shade_colors):
            horizontal += (y0, x0, x1), (y1, x0, x1)
            vertical += (x0, y0, y1), (x1, y0, y1)
        rules = cls(_join_segments(horizontal), _join_segments(vertical))
        count = len(rules.horizontal) + len(rules.vertical)
        return rules if count <= RULES.max_rules else cls([], [])

    def within(self, box: Box) -> "Rules":
        """Return the rules that reach into the box or lie on its edges."""
        x0, y0, x1, y1 = box
        return Rules(
            _within(self.horizontal, y0, y1, x0, x1), _within(self.vertical, x0, x1, y0, y1)
        )

    @property
    def box(self) -> Box:
        """The bounding box of all the rules."""
        return geometry.union(
            [(start, y, end, y) for y, start, end in self.horizontal]
            + [(x, start, x, end) for x, start, end in self.vertical]
        )


def _within(rules: list[Rule], low: float, high: float, start: float, end: float) -> list[Rule]:
    snap = RULES.snap_pt
    low, high, end, start = low - snap, high + snap, end - snap, start + snap
    return [r for r in rules if low <= r.position <= high and r.start < end and start < r.end]


def _stroke_boxes(graphics: Graphics, shade_colors: Collection[str | None]) -> Iterator[Box]:
    # One filled path may hold many rules, so its edges count too, unless it has a shading colour.
    for x0, y0, x1, y1, is_stroked, fill_color in graphics.lines:
        if is_stroked or fill_color not in shade_colors:
            yield (x0, y0, x1, y1) if x0 + y0 <= x1 + y1 else (x1, y1, x0, y0)
    for shape in graphics.shapes:
        if (
            shape.is_filled
            and shape.fill_color in shade_colors
            and shape.thickness <= RULES.snap_pt
        ):
            yield shape.box


def _join_segments(segments: list[_Segment]) -> list[Rule]:
    snap = RULES.snap_pt
    groups: list[list[_Segment]] = []
    for segment in sorted(segments):
        if groups and segment[0] - groups[-1][0][0] <= snap:
            groups[-1].append(segment)
        else:
            groups.append([segment])
    return [rule for collinear in groups for rule in _join_end_to_end(collinear, snap)]


def _join_end_to_end(collinear: list[_Segment], max_gap: float) -> Iterator[Rule]:
    position = collinear[len(collinear) // 2][0]
    extents = sorted(segment[1:] for segment in collinear)
    start, end = extents[0]
    for next_start, next_end in extents:
        if next_start > end + max_gap:
            yield Rule(position, start, end)
            start = next_start
        end = max(end, next_end)
    yield Rule(position, start, end)


def _shaded_areas(graphics: Graphics, shade_colors: Collection[str | None]) -> Iterator[Box]:
    """Yield the shaded areas, joining the many pieces in which a word processor paints a cell."""
    by_color = defaultdict(list)
    for shape in graphics.shapes:
        if shape.fill_color in shade_colors and shape.fill_color != _WHITE and not shape.has_curve:
            by_color[shape.fill_color].append(shape.box)
    for boxes in by_color.values():
        merged = _merge_adjacent(_merge_adjacent(_merge_adjacent(boxes, axis=1), axis=0), axis=1)
        areas = [box for box in merged if min(box[2] - box[0], box[3] - box[1]) > RULES.snap_pt]
        if len(areas) <= RULES.max_areas_per_color:
            yield from _drop_nested(areas)


def _merge_adjacent(boxes: list[Box], axis: int) -> list[Box]:
    """Merge the boxes of equal breadth that follow one another along x (axis 0) or y (axis 1)."""
    lanes: dict[tuple[int, int], list[Box]] = defaultdict(list)
    for box in sorted(boxes, key=lambda box: box[axis]):
        lane = lanes[round(box[1 - axis]), round(box[3 - axis])]
        if lane and box[axis] <= lane[-1][axis + 2] + RULES.max_seam_pt:
            lane[-1] = geometry.union((lane[-1], box))
        else:
            lane.append(box)
    return [box for lane in lanes.values() for box in lane]


def _drop_nested(boxes: list[Box]) -> list[Box]:
    seam = RULES.max_seam_pt
    outer: list[Box] = []
    for box in sorted(boxes, key=geometry.area, reverse=True):
        x0, y0, x1, y1 = box[0] + seam, box[1] + seam, box[2] - seam, box[3] - seam
        if not any(o[1] <= y0 and y1 <= o[3] and o[0] <= x0 and x1 <= o[2] for o in outer):
            outer.append(box)
    return outer
