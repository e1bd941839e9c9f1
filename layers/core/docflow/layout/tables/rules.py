"""The straight lines that a page shows: those drawn, and the edges of shaded areas."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from docflow.layout.page import Graphics
from docflow.layout.tables import shades
from docflow.model import geometry
from docflow.model.geometry import Box

SNAP = 3.0
"""Points. Lines nearer than this are one, and a filled shape thinner than this is a line."""
_MOST_RULES = 1500
"""A page with more is a map or a plan, and slow to search."""

_Piece = tuple[float, float, float]


class Rule(NamedTuple):
    at: float
    start: float
    end: float

    def covers(self, place: float) -> bool:
        return self.start <= place <= self.end


@dataclass(frozen=True, slots=True)
class Rules:
    across: list[Rule]
    """From the top."""
    down: list[Rule]
    """From the left."""

    @classmethod
    def drawn(cls, graphics: Graphics) -> Self:
        shaded = {s.fill_color for s in graphics.shapes if s.is_filled and s.thickness > SNAP}
        across: list[_Piece] = []
        down: list[_Piece] = []
        for x0, y0, x1, y1 in _strokes(graphics, shaded):
            if x1 - x0 > SNAP >= y1 - y0:
                across.append(((y0 + y1) / 2, x0, x1))
            elif y1 - y0 > SNAP >= x1 - x0:
                down.append(((x0 + x1) / 2, y0, y1))
        for x0, y0, x1, y1 in shades.areas(graphics, shaded, SNAP):
            across += (y0, x0, x1), (y1, x0, x1)
            down += (x0, y0, y1), (x1, y0, y1)
        rules = cls(_joined(across), _joined(down))
        return rules if len(rules.across) + len(rules.down) <= _MOST_RULES else cls([], [])

    def within(self, box: Box) -> "Rules":
        x0, y0, x1, y1 = box
        return Rules(_within(self.across, y0, y1, x0, x1), _within(self.down, x0, x1, y0, y1))

    @property
    def box(self) -> Box:
        return geometry.union(
            [(start, at, end, at) for at, start, end in self.across]
            + [(at, start, at, end) for at, start, end in self.down]
        )


def _within(rules: list[Rule], low: float, high: float, start: float, end: float) -> list[Rule]:
    level = (rule for rule in rules if low - SNAP <= rule.at <= high + SNAP)
    return [rule for rule in level if rule.start < end - SNAP and start + SNAP < rule.end]


def _strokes(graphics: Graphics, shaded: Collection[str | None]) -> Iterator[Box]:
    # One filled path may hold many lines, so outlines count too, unless they may be a shade's.
    for line in graphics.lines:
        if line.is_stroked or line.fill_color not in shaded:
            x0, y0, x1, y1 = line.x0, line.y0, line.x1, line.y1
            yield (x0, y0, x1, y1) if x0 + y0 <= x1 + y1 else (x1, y1, x0, y0)
    for shape in graphics.shapes:
        if shape.is_filled and shape.fill_color in shaded and shape.thickness <= SNAP:
            yield shape.box


def _joined(pieces: list[_Piece]) -> list[Rule]:
    levels: list[list[_Piece]] = []
    for piece in sorted(pieces):
        if levels and piece[0] - levels[-1][0][0] <= SNAP:
            levels[-1].append(piece)
        else:
            levels.append([piece])
    return [rule for level in levels for rule in _end_to_end(level)]


def _end_to_end(level: list[_Piece]) -> Iterator[Rule]:
    at = level[len(level) // 2][0]
    reaches = sorted(piece[1:] for piece in level)
    start, end = reaches[0]
    for next_start, next_end in reaches:
        if next_start > end + SNAP:
            yield Rule(at, start, end)
            start = next_start
        end = max(end, next_end)
    yield Rule(at, start, end)
