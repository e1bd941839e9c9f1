"""The input and output of layout analysis: a page's positioned content, and its blocks.

Coordinates are in points from the top left of the page, turned so that most of its text is upright.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from docflow.layout.fonts import PLAIN, FontStyle
from docflow.model import geometry
from docflow.model.elements import Element, ReadWarning, Table
from docflow.model.geometry import Box, Size

MAX_LABEL_CHARS = 60


class WordBox(NamedTuple):
    """One word of a run, and where it is."""

    text: str
    box: Box


class VectorLine(NamedTuple):
    """A straight segment of a drawn path, from (x0, y0) to (x1, y1)."""

    x0: float
    y0: float
    x1: float
    y1: float
    is_stroked: bool = True
    """False if the segment is only the edge of a filled path."""
    fill_color: str | None = None


class VectorShape(NamedTuple):
    """A drawn path, known by its bounding box."""

    box: Box
    is_filled: bool = False
    fill_color: str | None = None
    """Eight hexadecimal digits. Opaque white is `ffffffff`."""
    has_curve: bool = False

    @property
    def thickness(self) -> float:
        """The length of the box's shorter side."""
        x0, y0, x1, y1 = self.box
        return min(x1 - x0, y1 - y0)


class Graphics(NamedTuple):
    """The paths that a page draws. Table rules and shaded cells are found among them."""

    shapes: Sequence[VectorShape] = ()
    lines: Sequence[VectorLine] = ()


@dataclass(eq=False, slots=True)
class Run:
    """A stretch of text on one line, with no wide gap in it."""

    raw_text: str
    """The text as the source gave it, for comparing with `PageContent.source_text`."""
    text: str
    """The text to output: stripped, and with its typography restored."""
    box: Box
    size: float
    """The font size in points."""
    angle: int = 0
    """The direction of the baseline, in clockwise degrees."""
    words: Sequence[WordBox] = ()
    """Empty if the positions of the words are not known."""
    font: FontStyle = PLAIN
    tagged_level: int | None = None
    """The level of the heading that the file's tags put this run in, if any."""


@dataclass(eq=False, slots=True)
class Block:
    """A paragraph, heading, table or picture, with the runs that it is made of."""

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
    """The depth of a list item, or a heading's level if the file states it."""

    @property
    def is_long(self) -> bool:
        """Whether the text is longer than a label tends to be."""
        return len(self.text) > MAX_LABEL_CHARS


@dataclass(slots=True)
class PageContent:
    """Everything on one page that layout analysis looks at."""

    number: int
    size: Size
    rotation: int
    """Clockwise degrees from these upright coordinates to the page as it is displayed."""
    runs: list[Run]
    blocks: list[Block]
    """Its pictures, and its tables once they are found."""
    asides: list[Element | ReadWarning]
    garbled_share: float = 0
    graphics: Graphics = field(default_factory=Graphics)
    skew: float = 0
    """Clockwise degrees by which the lines are off level, as those of a scan may be."""

    def to_displayed(self, box: Box) -> Box:
        """Convert an upright box to the coordinates of the page as it is displayed."""
        return geometry.rotate(box, self.rotation, self.size)

    def to_upright(self, box: Box) -> Box:
        """Convert a box on the page as it is displayed to upright coordinates."""
        width, height = self.size
        size = (height, width) if self.rotation % 180 else self.size
        return geometry.rotate(box, -self.rotation, size)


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
