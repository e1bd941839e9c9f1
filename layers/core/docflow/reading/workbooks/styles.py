"""The parts of a cell's formatting that change what its text says, or whether it can be seen."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from docflow.reading.hidden import WHITE, is_invisible
from docflow.reading.ooxml.colours import NoColour, Paint
from docflow.reading.ooxml.number_formats import NumberFormat
from docflow.text.symbol_fonts import map_symbol_font

BLACK = (0, 0, 0)
GENERAL = NumberFormat("General", False)


class CellFont(NamedTuple):
    """The font of a cell, or of a run of its text."""

    name: str | None = None
    shift: int = 0
    """1 for a superscript, -1 for a subscript."""
    is_struck: bool = False
    colour: Paint = NoColour.UNKNOWN
    """The automatic colour is unknown, since LibreOffice makes it white on a dark fill."""
    link: str | None = None
    """Where the run leads. Only OpenDocument can link a part of a cell."""


@dataclass(frozen=True)
class CellFormat:
    """A cell's own style."""

    number_format: NumberFormat = GENERAL
    font: CellFont = CellFont()  # noqa: RUF009 (a tuple cannot change)
    fill: Paint = WHITE

    @cached_property
    def is_plain(self) -> bool:
        """Whether it shows every number by its format, and every string as it is."""
        font, number_format = self.font, self.number_format
        is_symbol_font = map_symbol_font("a`", font.name) != "a`"
        colours = [font.colour, *map(named_colour, number_format.colours)]
        is_seen = not any(blends_in(colour, self.fill) for colour in colours)
        return number_format.is_plain and is_seen and not (font.is_struck or is_symbol_font)


class Override(NamedTuple):
    """What a conditional format changes in a cell's style. None leaves a property as it is."""

    number_format: NumberFormat | None = None
    is_struck: bool | None = None
    colour: Paint | None = None
    fill: Paint | None = None

    def over(self, other: "Override") -> "Override":
        """Combine this with an override of lower priority."""
        pairs = zip(self, other, strict=True)
        return Override._make(theirs if ours is None else ours for ours, theirs in pairs)


NO_OVERRIDE = Override()

# fmt: off
_NAMED_COLOURS = {
    "black": BLACK, "white": WHITE, "red": (255, 0, 0), "green": (0, 255, 0),
    "blue": (0, 0, 255), "yellow": (255, 255, 0), "magenta": (255, 0, 255), "cyan": (0, 255, 255),
}
# fmt: on


def named_colour(name: str) -> Paint:
    """Return a colour that a number format names, as in `[Red]0`."""
    return _NAMED_COLOURS.get(name, NoColour.UNKNOWN)


def blends_in(colour: Paint | None, fill: Paint | None) -> bool:
    """Whether both colours are known, and text of the first cannot be seen on the second."""
    return isinstance(colour, tuple) and isinstance(fill, tuple) and is_invisible(colour, fill)
