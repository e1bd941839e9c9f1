"""The input and output of layout analysis: a page's positioned content, and its blocks.

Coordinates are in points from the top left of the page, turned so that most of its text is upright.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from docflow.layout.fonts import PLAIN, FontStyle
from docflow.layout.params import PARAGRAPHS
from docflow.model import geometry
from docflow.model.elements import Element, ReadWarning, Span, Style, Table
from docflow.model.geometry import Box, Size

BlockKind = Literal[
    "heading",
    "paragraph",
    "list_item",
    "code",
    "table",
    "figure",
    "header",
    "footer",
    "aside",
]
"""An aside is text outside the flow of the page: rotated text, or a column of line numbers."""


ARTIFACT, FIELD = "Artifact", "Field"
"""The marks of a run that is not content, and of one that is a form's value."""
BLOCK_QUOTE, CAPTION = "BlockQuote", "Caption"
"""The marks of a run that the file's tags put in a quote, or in a caption."""
SAME_LINE = "SameLine"
"""The mark of a run that goes on from the one beside it, unless a gutter is between them."""
NEW_COLUMN = "NewColumn"
"""The mark of a run that is known to have a gutter on its left."""
ENTRY = "Entry"
"""The mark of a run whose line is an entry of a form or a receipt, and no part of a paragraph."""

ASCENT_EM, DESCENT_EM = 0.95, 0.25
"""A glyph's box, above and below its baseline. Fonts state these too unevenly to be compared."""


class WordBox(NamedTuple):
    """One word of a run, and where it is."""

    text: str
    box: Box
    is_placed: bool = False
    """Whether the source positions it by itself, and does not just go on from the word before."""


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
    is_stroked: bool = False
    has_diagonal: bool = False
    """Whether it has a straight edge that is neither horizontal nor vertical."""
    line_count: int = 4
    """How many straight edges it has. A circle has none."""
    is_frame: bool = False
    """Whether it is filled only between an outer and an inner outline."""
    sign: str = ""
    """`✓` or `✗`, if it has the outline of one."""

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
    """A piece of text on one line, as the source gave it. It may be a word or the whole line."""

    text: str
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
    style: Style = Style.NONE
    is_set_apart: bool = False
    """Whether the gap before it is not a space, in a file whose spaces are characters."""
    color: tuple[int, int, int, int] = (0, 0, 0, 255)
    """Red, green, blue and alpha, each from 0 to 255."""
    marks: frozenset[str] = frozenset()
    """What the source marks it as, such as `ARTIFACT`."""
    styled: tuple[Span, ...] = ()
    """Its text with its emphasis and links, or nothing if it has neither."""


@dataclass(eq=False, slots=True)
class Block:
    """A paragraph, heading, table or picture, with the runs that it is made of.

    Only a figure has a `picture`, and only a table has a `table`.
    """

    kind: BlockKind
    box: Box
    runs: list[Run] = field(default_factory=list)
    picture: Element | ReadWarning | None = None
    table: Table | None = None
    columns: Sequence[tuple[float, float]] = ()
    """The left and right edges of the text in each of a table's columns."""
    text: str = ""
    size: float = 0
    """The font size of most of its text."""
    line_count: int = 0
    level: int | None = None
    """The depth of a list item, or a heading's level if the file states it."""
    number_runs: Sequence[Run] = ()
    """The runs of a heading's number, if that is on a line of its own. They are not in `runs`."""
    is_quote: bool = False

    @property
    def is_long(self) -> bool:
        """Whether the text is longer than a label tends to be."""
        return len(self.text) > PARAGRAPHS.max_label_chars

    def absorb(self, rest: "Block", text: str) -> None:
        """Take in the block that goes on from this one. `text` is that of both."""
        self.text = text
        self.runs += rest.runs
        self.line_count += rest.line_count


@dataclass(slots=True)
class PageContent:
    """Everything on one page that layout analysis looks at."""

    number: int
    size: Size
    runs: list[Run]
    blocks: list[Block] = field(default_factory=list)
    """The pictures, and any tables that are already finished. Their text is not in `runs`."""
    graphics: Graphics = field(default_factory=Graphics)
    overlays: list[Run] = field(default_factory=list)
    """Text that lies across the page without being part of its lines, such as a stamp's."""
    source_text: str = ""
    """The text in the source's own order, which hints at what belongs to one line."""
    rotation: int = 0
    """Clockwise degrees from these upright coordinates to the page as it is displayed."""
    skew: float = 0
    """Clockwise degrees by which the lines are off level, as those of a scan may be."""
    is_ocr: bool = False
    """Whether OCR read the runs, so that their order says nothing and their places are inexact."""
    has_tables: bool = True
    """False for a receipt, whose rows are read as lines, since its columns change as it goes."""
    has_margins: bool = True
    """False for a receipt or a screenshot, whose first and last lines are content."""

    def to_displayed(self, box: Box) -> Box:
        """Convert an upright box to the coordinates of the page as it is displayed."""
        return geometry.rotate(box, self.rotation, self.size)
