"""Decide from a node's style whether its box and its text can be seen.

Nothing is laid out, so only what certainly hides counts. A colour that is not known is None.
"""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import tinycss2
from tinycss2.color4 import Color, parse_color

from docflow.reading.hidden import RGB, WHITE, is_invisible
from docflow.reading.web.declarations import (
    DEFAULT_FONT_SIZE,
    UNKNOWN,
    WINDOW_WIDTH,
    Declared,
    pixels,
)
from docflow.reading.web.default_styles import SVG_TAGS

INHERITS = ("", "inherit", "unset")
BODY_COLOR = "-body"
"""A table's colour in quirks mode. Web mail does not use that mode, so it inherits there."""
_MIN_FONT_PIXELS = 2.2
_MAX_COLLAPSED_PIXELS = 1
_MIN_LINE_PIXELS = 8
_MIN_OPACITY = 0.06
_OFF_SCREEN_PIXELS, _FAR_OFF_SCREEN_PIXELS = 900, 5000
_NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)")
_ZERO_SCALE = re.compile(
    r"scale[xy]?\((?:[^()]*,\s*)?(?:0|0?\.00?|0?\.00\d+)\s*[,)]|matrix\(0,\s*0,\s*0,\s*0,"
)
_SCALING = re.compile("scale|matrix")
_TRANSLATION = re.compile(r"translate(?:[xy]|3d)?\(([^()]*)\)")
_EMPTY_PATH = re.compile(
    r"inset\(\s*(?:(?:[5-9]\d|100)%(?: \S+)?\)|(?:\S+ ){0,3}100%)|circle\(\s*0(?:px|%)?[ )]"
    r"|(?:polygon|rect)\((?:0(?:px|%)?[ ,]*)+\)"
)
_NO_OPACITY = re.compile(r"opacity\(0%?\)")
_PICTURE = re.compile(r"url\(|gradient\(|image-set\(")
_EFFECTS = frozenset(("text-shadow", "text-stroke", "background-clip", "mix-blend-mode", "filter"))
_NO_EFFECT = ("none", "normal", "0", "border-box", "padding-box", "content-box", UNKNOWN)

HIDING_PROPERTIES = frozenset(
    """clip clip-path content-visibility filter height left margin-left margin-top max-height
    max-width mso-hide opacity right scale text-indent top transform width""".split()  # noqa: SIM905
)
"""Those that can hide a box with all that is in it, besides `display`."""


class Hiding(Enum):
    """How a box is hidden, with all that is in it."""

    REMOVED = auto()
    """It takes no space, as under `display: none`."""
    TRANSPARENT = auto()
    """It takes its space, but shows nothing."""
    IN_OUTLOOK = auto()
    """It is removed by `mso-hide`, which only Outlook and Word obey."""
    CLIPPED = auto()
    """It is cut to nothing or moved off the screen, which is how text is left to screen readers."""


class Paint(NamedTuple):
    """What a node inherits that decides whether its text can be seen."""

    color: RGB | None = (0, 0, 0)
    background: RGB | None = WHITE
    is_transparent: bool = False
    """The text's colour is, which an effect such as a shadow may make up for."""
    has_effect: bool = False
    font_size: float = DEFAULT_FONT_SIZE
    root_font_size: float = DEFAULT_FONT_SIZE
    is_visible: bool = True
    """By `visibility`, which an inner node can set again."""
    is_in_hidden_box: bool = False
    body_color: RGB | None = None

    @property
    def hidings(self) -> tuple[bool, ...]:
        """For each way to hide text, whether it does."""
        return self.is_in_hidden_box, not self.is_visible, self.is_too_small, self.blends_in

    @property
    def hides_box(self) -> bool:
        """Whether even a picture cannot be seen."""
        return self.is_in_hidden_box or not self.is_visible

    @property
    def is_too_small(self) -> bool:
        """Whether the letters are too small to make out."""
        return self.font_size < _MIN_FONT_PIXELS

    @property
    def blends_in(self) -> bool:
        """Whether the text is transparent, or has the colour of what is behind it."""
        return not self.has_effect and (
            self.is_transparent
            or bool(self.color and self.background and is_invisible(self.color, self.background))
        )


def inherit_paint(tag: str, outer: Paint, declared: Declared, hiding: Hiding | None) -> Paint:
    """Return a node's paint, given its parent's."""
    color, is_transparent = outer.color, outer.is_transparent
    if (value := declared.get("text-fill-color") or declared.get("color", "")) == BODY_COLOR:
        color = color if color == outer.body_color else None
    elif value not in INHERITS:
        color, opacity = (color, 1.0) if value == "currentcolor" else _color(value)
        is_transparent = opacity < _MIN_OPACITY
    background = _background(outer.background, declared, color)
    if "dark" in declared.get("color-scheme", ""):
        color = background = None
    font_size = _font_size(declared.get("font-size", ""), outer)
    if font_size and (tag in SVG_TAGS or _SCALING.search(declared.get("transform", ""))):
        font_size = DEFAULT_FONT_SIZE  # Its size on the screen is another.
    visibility = declared.get("visibility", "")
    is_shown = visibility not in ("hidden", "collapse") or _is_animated(declared)
    return Paint(
        color,
        background,
        is_transparent,
        outer.has_effect
        or any(declared[e] not in _NO_EFFECT for e in _EFFECTS.intersection(declared)),
        font_size,
        font_size if tag == "html" else outer.root_font_size,
        outer.is_visible if visibility in INHERITS else is_shown,
        outer.is_in_hidden_box or hiding is not None,
        color if tag == "body" else outer.body_color,
    )


def is_out_of_flow(declared: Declared) -> bool:
    """Whether the box is placed over others, and takes no space among them."""
    return declared.get("position") in ("absolute", "fixed")


def has_background(declared: Declared) -> bool:
    """Whether the box paints a colour or a picture behind its content."""
    picture, color = declared.get("background-image", ""), declared.get("background-color", "none")
    return bool(_PICTURE.search(picture)) or _color(color)[1] > 0


def hiding_of(declared: Declared, display: str, font_size: float) -> Hiding | None:
    """Return how the node's own style hides its box, if it does."""
    if display == "none":
        return Hiding.REMOVED
    if HIDING_PROPERTIES.isdisjoint(declared):
        return None
    if declared.get("content-visibility") == "hidden":
        return Hiding.REMOVED
    if _is_animated(declared):
        return None
    # A size, an indent or a transform has no effect on a box that is part of a line.
    is_box = display not in ("inline", "contents") or is_out_of_flow(declared)
    if _is_clipped(declared) or _is_off_screen(declared, font_size, is_box):
        return Hiding.CLIPPED
    if is_box and not display.startswith("table") and _is_collapsed(declared):
        return Hiding.CLIPPED if is_out_of_flow(declared) else Hiding.REMOVED
    is_scaled_away = (
        _ZERO_SCALE.search(declared.get("transform", "")) or declared.get("scale") == "0"
    )
    if (is_box and is_scaled_away) or is_faded(declared):
        return Hiding.TRANSPARENT
    return Hiding.IN_OUTLOOK if declared.get("mso-hide") == "all" else None


def is_faded(declared: Declared) -> bool:
    """Whether the box has no opacity to speak of."""
    opacity = _fraction(declared.get("opacity", "1"))
    has_filter = _NO_OPACITY.search(declared.get("filter", ""))
    return bool(has_filter) or (opacity is not None and opacity < _MIN_OPACITY)


def _is_animated(declared: Declared) -> bool:
    return declared.get("animation", "none").partition(" ")[0] not in ("none", "initial", *INHERITS)


def _is_clipped(declared: Declared) -> bool:
    edges = [float(number) for number in _NUMBER.findall(declared.get("clip", ""))]
    if len(edges) == 4 and is_out_of_flow(declared):
        top, right, bottom, left = edges
        if min(right - left, bottom - top) <= _MAX_COLLAPSED_PIXELS:
            return True
    return bool(_EMPTY_PATH.match(declared.get("clip-path", "")))


def _is_collapsed(declared: Declared) -> bool:
    if not declared.get("overflow", "").startswith(("hidden", "clip", "auto", "scroll")):
        return False
    sizes = {
        name: pixels(declared.get(name, ""))
        for name in ("height", "max-height", "width", "max-width")
    }
    tiny = {
        name for name, size in sizes.items() if size is not None and size <= _MAX_COLLAPSED_PIXELS
    }
    has_min_height = declared.get("min-height", "0") not in ("0", "0px", "auto")
    has_height = has_min_height or _shows_in_padding(declared)
    return any("width" in name or not has_height for name in tiny) or (
        declared.get("text-indent") == "100%" and declared.get("white-space") == "nowrap"
    )


def _shows_in_padding(declared: Declared) -> bool:
    """Whether a box of no height has padding that its content overflows into, or is placed on."""

    def has_room(name: str) -> bool:
        value = declared.get(name, UNKNOWN)
        size = 0 if value in (UNKNOWN, "initial", *INHERITS) else pixels(value)
        return size is None or size >= _MIN_LINE_PIXELS

    # Padding above pushes text out of sight, unless that is placed over it, as on a video.
    may_be_placed = "position" in declared or "%" in declared.get("padding-top", "")
    return has_room("padding-bottom") or (may_be_placed and has_room("padding-top"))


def _is_off_screen(declared: Declared, font_size: float, is_box: bool) -> bool:
    def length(name: str) -> float:
        return (pixels(declared[name], font_size) or 0) if name in declared else 0

    padding = length("padding-left")
    if is_box and length("text-indent") + padding < -_OFF_SCREEN_PIXELS:
        return True
    is_positioned = declared.get("position", "static") != "static"
    left, top, right = map(length, ("left", "top", "right")) if is_positioned else (0, 0, 0)
    if is_out_of_flow(declared):
        is_beside = (_fraction(declared.get("left", "")) or 0) <= -1 and "%" in declared["left"]
        if is_beside or min(left, top) < -_OFF_SCREEN_PIXELS:
            return True
    moves = ",".join(_TRANSLATION.findall(declared.get("transform", "") if is_box else ""))
    leftward = min(
        left, length("margin-left") + padding, *(pixels(m.strip()) or 0 for m in moves.split(","))
    )
    # A wide strip, as of slides, is moved to show another part of it.
    if leftward < -WINDOW_WIDTH and (is_out_of_flow(declared) or declared.get("width") != UNKNOWN):
        return True
    # A box that is moved up may only lie over what came before it.
    return max(-top, -length("margin-top"), left, abs(right)) > _FAR_OFF_SCREEN_PIXELS


def _font_size(value: str, outer: Paint) -> float:
    if value in (*INHERITS, "smaller", "larger"):
        return outer.font_size
    if value.endswith("%") and (share := _fraction(value)) is not None:
        return outer.font_size * share
    basis = outer.root_font_size if value.endswith("rem") else outer.font_size
    size = pixels(value.replace("rem", "em"), basis)
    # All that matters is whether text can be read, and few sizes make for few styles.
    return DEFAULT_FONT_SIZE if size is None or size < 0 or 8 <= size <= 24 else size


def _fraction(value: str) -> float | None:
    number = _NUMBER.fullmatch(value.removesuffix("%"))
    return float(number[0]) / (100 if value.endswith("%") else 1) if number else None


def _background(outer: RGB | None, declared: Declared, text: RGB | None) -> RGB | None:
    if _PICTURE.search(declared.get("background-image", "")):
        return None
    if "inset" in declared.get("box-shadow", ""):
        return None
    value = declared.get("background-color", "none")
    own, opacity = (text, 1.0) if value == "currentcolor" else _color(value)
    if opacity == 0 or value in ("inherit", "initial", "unset"):
        is_moved = declared.get("margin-top", "").startswith("-") or "top" in declared
        return None if is_moved or is_out_of_flow(declared) or "grid-area" in declared else outer
    return own if opacity == 1 or own == outer else None


@lru_cache(maxsize=1024)
def _color(value: str) -> tuple[RGB | None, float]:
    """Return the colour in a value, which may be a shorthand's, and its opacity."""
    for token in tinycss2.parse_component_value_list(value):
        if isinstance(color := parse_color(token), Color):
            if color.space not in ("srgb", "hsl", "hwb") or None in color.coordinates:
                return None, color.alpha
            red, green, blue = (min(max(level, 0), 1) for level in color.to("srgb").coordinates)
            return (round(255 * red), round(255 * green), round(255 * blue)), color.alpha
    return None, 0.0 if value == "none" else 1.0
