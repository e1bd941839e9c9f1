"""Lines that stand one beneath the other, in type of about one size."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from docflow.layout import lines
from docflow.layout.fonts import FontStyle
from docflow.layout.lines import Line
from docflow.model import geometry
from docflow.model.geometry import Box

_WIDEST_PITCH = 2.6
"""Ems from line to line. Enough for double spacing."""
_SIZE_LEEWAY = 0.2


@dataclass(eq=False, slots=True)
class Placed:
    """A line, with the measures that are asked of it again and again."""

    runs: Line
    text: str
    box: Box
    size: float
    middle: float
    font: FontStyle

    @classmethod
    def of(cls, runs: Line) -> Self:
        main = max(runs, key=lambda run: len(run.raw_text)) if len(runs) > 1 else runs[0]
        middle = (main.box[1] + main.box[3]) / 2
        if len(runs) == 1:
            return cls(runs, main.text, main.box, main.size, middle, main.font)
        box = geometry.union([run.box for run in runs])
        return cls(
            runs,
            lines.join_runs(runs),
            box,
            lines.dominant_size(runs),
            middle,
            lines.common_font(runs),
        )


def of(found: list[Line]) -> list[list[Placed]]:
    """A stack ends where it would fork into columns, or where columns would meet in it."""
    placed = sorted(map(Placed.of, found), key=lambda line: line.middle)
    above = {line: _above(placed, index) for index, line in enumerate(placed)}
    forks = Counter(other for others in above.values() for other in others)
    stacks: list[list[Placed]] = []
    ending_in: dict[Placed, list[Placed]] = {}
    for line, others in above.items():
        if len(others) == 1 and forks[others[0]] == 1:
            stack = ending_in.pop(others[0])
        else:
            stacks.append(stack := [])
        stack.append(line)
        ending_in[line] = stack
    return stacks


def _above(placed: list[Placed], index: int) -> list[Placed]:
    """The lines of its size that a line has straight above it, with nothing between."""
    line = placed[index]
    seen: list[Placed] = []
    for place in range(index - 1, -1, -1):
        other = placed[place]
        if line.middle - other.middle > _WIDEST_PITCH * line.size:
            break
        if _overlap(line, other) and not any(_overlap(other, nearer) for nearer in seen):
            seen.append(other)
    return [other for other in seen if abs(other.size - line.size) <= _SIZE_LEEWAY * line.size]


def _overlap(a: Placed, b: Placed) -> bool:
    return a.box[0] < b.box[2] and b.box[0] < a.box[2]
