"""Find the colour of Word's text, of its shading and of its shapes' fills."""

import re
from functools import cached_property, lru_cache

from docflow.reading.hidden import is_invisible
from docflow.reading.ooxml.colours import NoColour, Paint, Theme, from_hex
from docflow.reading.ooxml.nodes import Node, W, attribute, find, local_name
from docflow.reading.ooxml.package import Part

Colour = str
"""`RRGGBB`, `CLEAR` or `UNKNOWN`. Of several layers, `top or bottom` is the one that is seen."""

CLEAR = ""
"""No fill. As the colour of text it is Word's automatic one, which contrasts with the shading."""
UNKNOWN = "unknown"
"""A picture, a pattern or a gradient, or anything else that is not certain to be one colour."""
BLACK, WHITE = "000000", "FFFFFF"

_NAMED = {
    "black": BLACK,
    "white": WHITE,
    "window": WHITE,
    "none": CLEAR,
    "auto": CLEAR,
    "red": "FF0000",
    "green": "00FF00",
    "blue": "0000FF",
    "lightGray": "C0C0C0",
    "cyan": "00FFFF",
    "magenta": "FF00FF",
    "yellow": "FFFF00",
    "darkGray": "808080",
    "darkRed": "800000",
    "darkGreen": "008000",
    "darkBlue": "000080",
    "darkCyan": "008080",
    "darkMagenta": "800080",
    "darkYellow": "808000",
}
_HEX = re.compile("#?([0-9a-fA-F]{6})")
_VML_FILL_DETAILS = ("type", "opacity", "color")
_MAX_DARK_LEVEL = 127


@lru_cache
def is_lost_in(text: Colour, highlight: Colour, shading: Colour) -> bool:
    """Whether text cannot be told from its highlight, or without one from its shading.

    The automatic colour turns white on dark shading, but takes no account of a highlight.
    """
    if not text and (beneath := from_hex(shading)) and min(beneath) > _MAX_DARK_LEVEL:
        text = BLACK
    letters, background = from_hex(text), from_hex(highlight or shading)
    return bool(letters and background and is_invisible(letters, background))


def literal_colour(value: str) -> Colour:
    """Parse a colour that is written in hexadecimal, or is the name of a highlight."""
    return digits[1].upper() if (digits := _HEX.fullmatch(value)) else _NAMED.get(value, UNKNOWN)


class Palette:
    """Resolves colours through a document's theme."""

    def __init__(self, main: Part, is_complete: bool) -> None:
        self._main = main
        self.is_complete = is_complete
        """False if a conversion has lost some background, so that none is certain."""

    def colour(self, node: Node, name: str = "val", theme_name: str = "themeColor") -> Colour:
        """Return the colour in an attribute, unless another names one of the theme's."""
        if in_theme := node.get(W + theme_name):
            tint, shade = (
                _share(node.get(W + theme_name.removesuffix("Color") + change))
                for change in ("Tint", "Shade")
            )
            if found := self.theme.named(in_theme, 1 - tint or shade - 1):
                return _from_paint(found)
        return literal_colour(node.get(W + name, "auto"))

    def shading(self, node: Node) -> Colour:
        """Return the colour of a `w:shd`."""
        match node.get(W + "val", "clear") if self.is_complete else None:
            case "nil":
                return CLEAR
            case "clear":
                return self.colour(node, "fill", "themeFill")
            case "solid":
                return self.colour(node, "color") or BLACK
        return UNKNOWN

    def fill(self, shape: Node) -> Colour:
        """Return the fill of a DrawingML or VML shape."""
        if local_name(shape) != "wsp":
            return _vml_fill(shape)
        paint = self.theme.fill(find(shape, "spPr"))
        paint = paint or self.theme.styled_fill(find(shape, "style/fillRef"))
        return _from_paint(paint or NoColour.CLEAR)

    def text_fill(self, node: Node) -> Colour:
        """Return the colour of a `w14:textFill`, in which alpha counts transparency."""
        if (alpha := attribute(node, "solidFill/*/alpha")) and alpha != "0":
            return CLEAR if alpha == "100000" else UNKNOWN
        return _from_paint(NoColour.UNKNOWN if alpha else self.theme.fill(node))

    @cached_property
    def theme(self) -> Theme:
        """The document's theme."""
        settings = self._main.first("settings")
        return Theme.of(self._main).mapped(
            find(settings.root if settings else None, "clrSchemeMapping")
        )


def _from_paint(paint: Paint | None) -> Colour:
    if isinstance(paint, tuple):
        return bytes(paint).hex().upper()
    return CLEAR if paint is NoColour.CLEAR else UNKNOWN


def _vml_fill(shape: Node) -> Colour:
    if shape.get("filled", "t") in ("f", "false") or attribute(shape, "fill", "on") == "f":
        return CLEAR
    is_plain = all(attribute(shape, "fill", key) in (None, "solid") for key in _VML_FILL_DETAILS)
    # A theme's colour has its number after it: `#4472c4 [3204]`.
    name = shape.get("fillcolor", "white").partition(" ")[0]
    return literal_colour(name) if is_plain else UNKNOWN


def _share(value: str | None) -> float:
    """Parse a tint or a shade, which is a share of 255 in hexadecimal."""
    return int(value, 16) / 255 if value and re.fullmatch("[0-9a-fA-F]{1,2}", value) else 1
