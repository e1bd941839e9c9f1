"""Compute a node's style from its declarations, as far as it affects the text and its structure."""

import re
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from docflow.model.elements import Category, Style
from docflow.reading.web.declarations import UNKNOWN, Declared, pixels, substitute
from docflow.reading.web.default_styles import DEFAULTS
from docflow.reading.web.paint import (
    INHERITS,
    Hiding,
    Paint,
    hiding_of,
    inherit_paint,
    is_out_of_flow,
)
from docflow.text.superscripts import subscript, superscript
from docflow.text.symbol_fonts import CHECK_MARKS, UNKNOWN_SYMBOL, map_symbol_font, symbol_font_of

Transform = Callable[[str], str]
"""Rewrites a node's text to show what its style does, such as 10⁶ for a raised 6."""


class Role(NamedTuple):
    """The category and the level that markup gives a block."""

    category: Category
    level: int | None = None


_PAD = " {} ".format
_VERTICAL_ALIGNS = {"super": superscript, "sub": subscript}
_TAG_TRANSFORMS: dict[str, Transform] = {
    "sup": superscript,
    "sub": subscript,
    "rt": lambda text: f"({text})" if text.strip() else text,
    "button": _PAD,
}
_TAG_ROLES = {
    **{f"h{level}": Role(Category.TITLE, level) for level in range(1, 7)},
    **dict.fromkeys(("pre", "listing", "xmp"), Role(Category.CODE_SNIPPET)),
    **dict.fromkeys(("caption", "figcaption"), Role(Category.FIGURE_CAPTION)),
    "address": Role(Category.ADDRESS),
}
_CODE_TAGS = ("code", "kbd", "samp", "tt")
_FONT_KEYWORDS = (
    (Style.BOLD, {"bold", "bolder", "600", "700", "800", "900"}),
    (Style.ITALIC, {"italic", "oblique"}),
)
_BOLD_BY_DEFAULT = re.compile("h[1-6]|th")
_INLINE_DISPLAYS = ("inline", "-webkit-inline", "contents", "ruby", "math", "table-cell", "none")
_TABLE_DISPLAYS = ("table", "inline-table", "grid", "inline-grid")
_TABLE_ROLES = ("table", "grid", "treegrid")
_FLOW_DISPLAYS = ("inline", "block", "list-item")
_ROW_TAGS = ("p", "a", "span", "li", "section", "article")
_MIN_GAP_PIXELS = _MAX_LINE_PIXELS = 3
_MIDWAY = re.compile(r"[45]\d%")
_FRACTION_OF_LINE = re.compile(r"(-?)0?\.[2-9]\d*em")
_WORD_LIST_LEVEL = re.compile(r"\blevel(\d)")
_ICON_FONT = re.compile(r"icon|awesome|material symbols|icomoon|fontello")


@dataclass(frozen=True, eq=False)
class Variables:
    """The custom properties in force. Nodes that set no new value share one instance."""

    values: ChainMap[str, str]


class Inherited(NamedTuple):
    """What a node passes on to its text and its children."""

    paint: Paint = Paint()
    emphasis: Style = Style.NONE
    keeps_line_breaks: bool = False
    symbol_font: str = ""
    is_icon_font: bool = False
    list_style: str = "disc"
    quotes: str = "auto"
    variables: Variables = Variables(ChainMap())


@dataclass(eq=False)
class ComputedStyle:
    """How a browser presents one node."""

    tag: str
    declared: Declared
    inherited: Inherited
    display: str
    is_block: bool
    role: Role | None
    transform: Transform | None
    hiding: Hiding | None
    hides_text: bool
    """Its own text cannot be seen, for a reason of its own or an inherited one."""
    is_decoration: bool
    """It is kept from screen readers."""
    separates_children: bool
    """It is a flex or grid container, whose children stand apart even with no space between."""
    may_be_table: bool
    may_be_row: bool
    gaps: tuple[bool, bool]
    """Whether it is set off from the text before it, and from that after it, as by a space."""
    counts: bool
    """It changes a counter."""
    before: "ComputedStyle | None" = None
    after: "ComputedStyle | None" = None
    marker: "ComputedStyle | None" = None

    @cached_property
    def is_plain(self) -> bool:
        """Whether its text is written as it stands, with nothing added."""
        changes = self.hides_text, self.transform, self.role, self.counts, self.before, self.after
        return not (any(changes) or self.inherited.symbol_font or self.inherited.keeps_line_breaks)


def compute_style(tag: str, declared: Declared, outer: Inherited) -> ComputedStyle:
    """Return the style of a node with these declarations, whose parent passes on `outer`."""
    defaults = DEFAULTS.get(tag, {})
    variables, declared = _with_variables(outer.variables, {**defaults, **declared})
    usual_display = defaults.get("display", "inline")
    display = declared.get("display", "inline")
    if display.startswith(("inherit", "revert", "initial", "unset", UNKNOWN)):
        display = usual_display
    # A floated span stays in its line: it may be a word's first letter.
    is_block = not display.startswith(_INLINE_DISPLAYS) and declared.get("float") != "left"
    if usual_display != "inline":
        is_block = display != "inline" or tag not in ("div", "p") or is_out_of_flow(declared)
    hiding = hiding_of(declared, display, outer.paint.font_size)
    paint = inherit_paint(tag, outer.paint, declared, hiding)
    level = _WORD_LIST_LEVEL.search(declared.get("mso-list", ""))
    return ComputedStyle(
        tag,
        declared,
        _inherit(tag, declared, outer, paint, variables),
        display,
        is_block,
        _TAG_ROLES.get(tag) or (level and Role(Category.LIST_ITEM, int(level[1]))),
        _TAG_TRANSFORMS.get(tag) or _transform(declared, is_block),
        hiding,
        hides_text=any(paint.hidings),
        is_decoration=declared.get("aria-hidden") == "true",
        separates_children=display.endswith(("flex", "grid")),
        may_be_table=tag == "table"
        or display in _TABLE_DISPLAYS
        or declared.get("role") in _TABLE_ROLES,
        may_be_row=tag == "div" or (tag in _ROW_TAGS and display not in _FLOW_DISPLAYS),
        gaps=(False, False) if is_block else _gaps(tag, declared),
        counts=not declared.keys().isdisjoint(
            ("counter-reset", "counter-increment", "counter-set")
        ),
    )


def list_marker(text: str) -> str:
    """Return a list item's number with its space, or "" for a bullet, such as Word's letter o."""
    mark = text.strip()
    is_bullet = len(mark) <= 1 and not mark.isalnum() and mark not in CHECK_MARKS
    is_word_bullet = mark == "o"
    return "" if is_bullet or is_word_bullet else mark + " " * (mark[-1] != "、")


def apply_symbol_font(text: str, symbol_font: str) -> str:
    """Return what the font draws: "mg" is "μγ" in Symbol. Spaces and unknown signs stay."""
    return "".join(
        typed if typed.isspace() or sign == UNKNOWN_SYMBOL else sign
        for typed, sign in zip(text, map_symbol_font(text, symbol_font), strict=True)
    )


def draws_strike(pseudo_element: Declared) -> bool:
    """Whether a pseudo-element is a thin line across the middle of its owner."""
    get = pseudo_element.get
    thickness = pixels(get("height", "0"))
    is_across = get("width") == "100%" or ("left" in pseudo_element and "right" in pseudo_element)
    is_line = (
        get("content") in ('""', '" "') and thickness is not None and thickness <= _MAX_LINE_PIXELS
    )
    is_midway = bool(_MIDWAY.fullmatch(get("top", "")))
    return is_out_of_flow(pseudo_element) and is_line and is_across and is_midway


def _with_variables(variables: Variables, declared: dict[str, str]) -> tuple[Variables, Declared]:
    """Return the node's custom properties, and its other declarations with those substituted."""
    own = {name: declared.pop(name) for name in list(declared) if name.startswith("--")}
    if any(variables.values.get(name) != value for name, value in own.items()):
        variables = Variables(variables.values.new_child(own))
    for name, value in declared.items():
        if "var(" in value:
            declared[name] = substitute(name, value, variables.values)
    return variables, declared


def _inherit(
    tag: str, declared: Declared, outer: Inherited, paint: Paint, variables: Variables
) -> Inherited:
    def own(name: str) -> str:
        return "" if (value := declared.get(name, "")) in INHERITS else value

    spacing, font = own("white-space"), own("font-family").partition(",")[0].strip("\"' ")
    return Inherited(
        paint,
        _emphasis(
            outer.emphasis, tag, own("font-weight"), own("font-style"), _is_struck(tag, declared)
        ),
        spacing.startswith(("pre", "break")) if spacing else outer.keeps_line_breaks,
        symbol_font_of(font) if font else outer.symbol_font,
        bool(_ICON_FONT.search(font)) if font else outer.is_icon_font,
        own("list-style-type") or outer.list_style,
        own("quotes") or outer.quotes,
        variables,
    )


def _is_struck(tag: str, declared: Declared) -> bool | None:
    """Whether a line is drawn through the node, or None if that is as for its parent."""
    decoration = declared.get("text-decoration", "")
    if tag == "del" or ("line-through" in decoration and "transparent" not in decoration):
        return True
    # An inner node cannot take a line away, unless it is a box of its own.
    is_apart = declared.get("display", "").startswith("inline-") or is_out_of_flow(declared)
    return False if is_apart and decoration == "none" else None


@lru_cache(maxsize=1024)  # Arithmetic on flags is slow.
def _emphasis(outer: Style, tag: str, weight: str, slant: str, is_struck: bool | None) -> Style:
    style = outer | Style.CODE if tag in _CODE_TAGS else outer
    for (flag, keywords), value in zip(_FONT_KEYWORDS, (weight, slant), strict=True):
        if value:
            style = style & ~flag if keywords.isdisjoint(value.split()) else style | flag
    if is_struck is not None:
        style = style | Style.STRIKE if is_struck else style & ~Style.STRIKE
    # A heading's own weight is not emphasis.
    return style & ~Style.BOLD if _BOLD_BY_DEFAULT.fullmatch(tag) else style


def _gaps(tag: str, declared: Declared) -> tuple[bool, bool]:
    if declared.get("float") == "left":
        return False, False
    # Padding alone may only be that of a highlight within a word.
    is_box = tag.startswith("::") or declared.get("display", "").startswith("inline-")
    kinds = ("margin", "padding") if is_box else ("margin",)
    before, after = (
        sum(pixels(declared.get(f"{kind}-{side}", "")) or 0 for kind in kinds) >= _MIN_GAP_PIXELS
        for side in ("left", "right")
    )
    has_width = is_box and "width" in declared
    return before or has_width, after or has_width


def _transform(declared: Declared, is_block: bool) -> Transform | None:
    if declared.get("direction") == "rtl" and "override" in declared.get("unicode-bidi", ""):
        return _reverse
    if not is_block and (transform := _inline_transform(declared)):
        return transform
    return _capitals if declared.get("text-transform") == "uppercase" else None


def _inline_transform(declared: Declared) -> Transform | None:
    if declared.get("mso-list") == "ignore":
        return list_marker
    if declared.get("display") == "table-cell" or declared.get("float") == "right":
        return _PAD
    if declared.get("position") == "relative" and "font-size" in declared:
        for side, upward in (("top", "-"), ("bottom", "")):
            if offset := _FRACTION_OF_LINE.fullmatch(declared.get(side, "")):
                return superscript if offset[1] == upward else subscript
    align = declared.get("vertical-align", "")
    if "font-size" in declared and (offset := _FRACTION_OF_LINE.fullmatch(align)):
        return subscript if offset[1] else superscript
    return _VERTICAL_ALIGNS.get(align) or (_PAD if is_out_of_flow(declared) else None)


def _capitals(text: str) -> str:
    """Capitalise text that has no case of its own: "us" is shown as "US", but "mW" is no "MW"."""
    return text.upper() if text.isascii() and text.islower() else text


def _reverse(text: str) -> str:
    """Reverse Latin text that is forced to run from right to left, as a disguised address is."""
    return text[::-1] if text.isascii() else text
