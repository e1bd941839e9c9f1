"""A page's text layer: its runs of text, and the blocks that they are gathered into."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from liteparse.types import VectorGraphics, WordBox

from docflow.layout.fonts import PLAIN, Face
from docflow.model import geometry
from docflow.model.elements import Element, ReadWarning, Table
from docflow.model.geometry import Box, Size

LONGEST_LABEL = 60
"""Characters."""


@dataclass(eq=False, slots=True)
class Run:
    """Text on one line, with no wide gap in it."""

    text: str
    """As liteparse spells it."""
    shown: str
    """As the page spells it."""
    box: Box
    size: float
    angle: int = 0
    """Clockwise degrees."""
    words: Sequence[WordBox] = ()
    face: Face = PLAIN
    tagged_level: int | None = None
    """Of the heading that the file's tags make it a part of."""


@dataclass(eq=False, slots=True)
class Block:
    kind: str
    """heading, paragraph, list_item, code, aside, table or figure."""
    box: Box
    runs: list[Run] = field(default_factory=list)
    picture: Element | ReadWarning | None = None
    table: Table | None = None
    text: str = ""
    size: float = 0
    line_count: int = 0
    level: int | None = None
    """Of a list item, or of a heading whose level the file states."""

    @property
    def is_long(self) -> bool:
        """Longer than a label tends to be."""
        return len(self.text) > LONGEST_LABEL


@dataclass(slots=True)
class Layer:
    number: int
    size: Size
    turn: int
    """Clockwise degrees by which the page as shown is turned from these upright coordinates."""
    runs: list[Run]
    blocks: list[Block]
    """Its pictures, and its tables once they are found."""
    asides: list[Element | ReadWarning]
    garbled_share: float = 0
    """Of its characters, those that their fonts give no meaning."""
    graphics: VectorGraphics | None = None
    lean: float = 0
    """Clockwise degrees by which its lines are off level, as those of a scan may be."""

    def as_shown(self, box: Box) -> Box:
        return geometry.rotate(box, self.turn, self.size)

    def upright(self, shown: Box) -> Box:
        width, height = self.size
        return geometry.rotate(shown, -self.turn, (height, width) if self.turn % 180 else self.size)


class _Rectangle(Protocol):
    x: float
    y: float
    width: float
    height: float


def box_of(place: _Rectangle) -> Box:
    return place.x, place.y, place.x + place.width, place.y + place.height


def nearest_angle(degrees: float) -> int:
    """The text layer of a scan leans by a few degrees, and is level all the same."""
    return round(degrees / 15) * 15 % 360


def type_size(stated: float, box: Box, angle: int) -> float:
    """To half a point. A font that draws its own glyphs may state a size at any scale."""
    height = box[2] - box[0] if angle in (90, 270) else box[3] - box[1]
    is_credible = height / 3 <= stated <= height * 2 or (angle % 90 and stated)
    return max(round((stated if is_credible else height / 1.15) * 2) / 2, 0.5)
