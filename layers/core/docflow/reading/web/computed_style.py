"""Compute each node's style, as far as it affects the text and its structure."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import Category, Style
from docflow.reading.web.stylesheets import Declarations, Stylesheets, parse_declarations
from docflow.text.superscripts import subscript, superscript
from docflow.text.symbol_fonts import UNKNOWN_SYMBOL, map_symbol_font

BLOCK_TAGS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu
    nav ol p pre section summary table tbody td text textarea tfoot th thead tr ul
    xmp""".split()  # noqa: SIM905
)
INVISIBLE_TAGS = frozenset(
    """-comment annotation annotation-xml datalist defs desc head ix:header metadata noembed
    noframes rp script style title xml""".split()  # noqa: SIM905
)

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
    "q": "“{}”".format,
    "rt": "({})".format,
    "button": _PAD,
}
_TAG_ROLES = {
    **{f"h{level}": Role(Category.TITLE, level) for level in range(1, 7)},
    **dict.fromkeys(("pre", "listing", "xmp"), Role(Category.CODE_SNIPPET)),
    **dict.fromkeys(("caption", "figcaption"), Role(Category.FIGURE_CAPTION)),
    "address": Role(Category.ADDRESS),
}
_TAG_STYLES = {
    **dict.fromkeys(("b", "strong"), Style.BOLD),
    **dict.fromkeys(("i", "em", "cite", "dfn", "var"), Style.ITALIC),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), Style.CODE),
    **dict.fromkeys(("del", "s", "strike"), Style.STRIKE),
}
_FONT_PROPERTIES = (
    (Style.BOLD, "font-weight", {"bold", "bolder", "600", "700", "800", "900"}),
    (Style.ITALIC, "font-style", {"italic", "oblique"}),
)
_REGULAR_FONT = {"normal", "lighter", "100", "200", "300", "400", "500"}
_BOLD_BY_DEFAULT = re.compile("h[1-6]|th")
_BLOCK_DISPLAYS = ("block", "flex", "grid", "list-item", "table", "table-row")
_SYMBOL_FONT = re.compile(r"""["']?(symbol|wingdings(?: [23])?|webdings|rupee)\b""")
_FRACTION_OF_LINE = re.compile(r"(-?)0?\.[2-9]\d*em")
_WORD_LIST_LEVEL = re.compile(r"\blevel(\d)")


@dataclass(frozen=True, slots=True)
class ComputedStyle:
    """How a browser presents one node. None for white space or the font means inherited."""

    is_hidden: bool
    """The node's own attributes hide it."""
    may_be_hidden: bool
    """It or a style sheet hides it. Another rule or a click may overrule a sheet, as for a tab."""
    is_block: bool
    separates_children: bool
    """It is a flex or grid container, whose children stand apart even with no space between."""
    role: Role | None
    transform: Transform | None
    emphasis: tuple[Style, Style] | None
    """The styles that it turns on, and those that it turns off, as `font-weight: normal` does."""
    list_style: str
    keeps_line_breaks: bool | None
    symbol_font: str | None


class StyleResolver:
    """Computes each node's style, cached by tag, class, id and inline style."""

    def __init__(self, sheets: Stylesheets) -> None:
        self._ids = sheets.ids
        self._cascade = cache(sheets.cascade)
        self._compute_cached = cache(self._compute)

    def resolve(self, node: Node) -> ComputedStyle:
        """Return the node's style."""
        attributes = node.attributes
        identifier = attributes.get("id")
        return self._compute_cached(
            node.tag,
            attributes.get("class") or "",
            identifier if identifier in self._ids else "",
            attributes.get("style") or "",
            attributes.get("face"),
            # `hidden="until-found"` is a folded section, like a closed `<details>`.
            attributes.get("hidden", "until-found") != "until-found",
        )

    def _compute(
        self, tag: str, classes: str, identifier: str, style: str, face: str | None, hidden: bool
    ) -> ComputedStyle:
        own = {"display": "none"} if hidden else {}
        own |= {"font-family": face.lower()} if face else {}
        own |= parse_declarations(style)
        if classes == "katex-html":  # KaTeX writes a formula twice: as MathML, and as glyphs.
            return _compute_style(tag, {"display": "none"}, {})
        return _compute_style(tag, own, self._cascade(tag, classes, identifier) | own)


def word_list_marker(text: str) -> str:
    """Return a list number that Word typed out, or "" for a bullet, such as its letter o."""
    mark = text.strip()
    is_bullet = mark == "o" or (len(mark) == 1 and not mark.isalnum() and mark not in "☐☑☒✗")
    return "" if is_bullet else f"{mark} "


def apply_symbol_font(text: str, symbol_font: str) -> str:
    """Return what the font draws: "mg" is "μγ" in Symbol. Spaces and unknown signs stay."""
    return "".join(
        typed if typed.isspace() or sign == UNKNOWN_SYMBOL else sign
        for typed, sign in zip(text, map_symbol_font(text, symbol_font), strict=True)
    )


def _compute_style(tag: str, own: Declarations, style: Declarations) -> ComputedStyle:
    display, spacing = style.get("display", ""), style.get("white-space")
    # A floated span stays in its line: it may be a word's first letter.
    is_block = tag in BLOCK_TAGS or (display in _BLOCK_DISPLAYS and style.get("float") != "left")
    is_block = is_block and (tag, display) != ("div", "inline")
    level = _WORD_LIST_LEVEL.search(style.get("mso-list", ""))
    return ComputedStyle(
        is_hidden=_hides(own),
        may_be_hidden=_hides(style),
        is_block=is_block,
        separates_children=display.endswith(("flex", "grid")),
        role=_TAG_ROLES.get(tag) or (level and Role(Category.LIST_ITEM, int(level[1]))),
        transform=_TAG_TRANSFORMS.get(tag) or (None if is_block else _transform(style)),
        emphasis=_emphasis(tag, style),
        list_style=style.get("list-style", ""),
        keeps_line_breaks=(
            spacing.startswith(("pre", "break")) if spacing else tag == "textarea" or None
        ),
        symbol_font=_symbol_font(style.get("font-family") or style.get("font")),
    )


def _hides(style: Declarations) -> bool:
    return style.get("display") == "none" or style.get("visibility") == "hidden"


def _emphasis(tag: str, style: Declarations) -> tuple[Style, Style] | None:
    adds, removes = _TAG_STYLES.get(tag, Style.NONE), Style.NONE
    if "line-through" in style.get("text-decoration", ""):
        adds |= Style.STRIKE
    for flag, name, keywords in _FONT_PROPERTIES:
        words = (style.get(name) or style.get("font", "")).split()
        if not keywords.isdisjoint(words):
            adds |= flag
        elif not _REGULAR_FONT.isdisjoint(words):
            removes |= flag
    if _BOLD_BY_DEFAULT.fullmatch(tag):  # A heading's own weight is not emphasis.
        removes |= Style.BOLD
    return (adds, removes) if adds or removes else None


def _transform(style: Declarations) -> Transform | None:
    if style.get("mso-list") == "ignore":
        return word_list_marker
    if style.get("display") == "table-cell" or style.get("float") == "right":
        return _PAD
    if style.get("position") == "relative" and "font-size" in style:
        for side, upward in (("top", "-"), ("bottom", "")):
            if offset := _FRACTION_OF_LINE.fullmatch(style.get(side, "")):
                return superscript if offset[1] == upward else subscript
    return _VERTICAL_ALIGNS.get(style.get("vertical-align", ""))


def _symbol_font(families: str | None) -> str | None:
    if families is None:
        return None
    return font[1] if (font := _SYMBOL_FONT.match(families)) else ""
