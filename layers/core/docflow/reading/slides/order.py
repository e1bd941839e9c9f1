"""Put a slide's shapes in reading order."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from docflow.model.geometry import Box
from docflow.reading.ooxml.blocks import Block
from docflow.reading.slides import geometry

_ROW_TOLERANCE_POINTS = 6
_MAX_COLUMNS = 8
_MIN_BODY_TO_HEADING_HEIGHT = 2


@dataclass
class Shape:
    """The content of one shape, and its box on the slide in points."""

    blocks: list[Block]
    box: Box | None = None
    role: str | None = None
    """For a placeholder: `title`, `body`, `hdr`, `ftr`, `dt` (date) or `sldNum`."""


def in_reading_order(members: list[list[Shape]]) -> Iterator[list[Shape]]:
    """Yield shapes and groups from the top down, and from the left where their tops are level.

    Columns that each have a heading are read one after another.
    """
    waiting = deque(sorted(members, key=_top_left))
    while waiting:
        row = [waiting.popleft()]
        while waiting and _top_left(waiting[0])[0] - _top_left(row[0])[0] <= _ROW_TOLERANCE_POINTS:
            row.append(waiting.popleft())
        row.sort(key=lambda member: _top_left(member)[1])
        # If a shape has a tall one right below, the row holds the headings of columns.
        has_columns = any(
            _height_ratio_below(member, below) >= _MIN_BODY_TO_HEADING_HEIGHT
            for member in row
            for below in islice(waiting, _MAX_COLUMNS)
        )
        for member in row:
            yield member
            near = islice(waiting, _MAX_COLUMNS if has_columns else 0)
            if body := next((below for below in near if _height_ratio_below(member, below)), None):
                waiting.remove(body)
                yield body


def _top_left(member: list[Shape]) -> tuple[float, float]:
    boxes = [shape.box for shape in member if shape.box]
    return min((b[1] for b in boxes), default=0), min((b[0] for b in boxes), default=0)


def _height_ratio_below(upper: list[Shape], lower: list[Shape]) -> float:
    return geometry.height_ratio_below(upper[-1].box, lower[0].box)
