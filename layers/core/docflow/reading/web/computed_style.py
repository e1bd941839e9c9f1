"""How a browser presents an element, as far as that changes what its text says."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import Category, Element
from docflow.reading.web.stylesheets import Declarations, Sheets, declarations
from docflow.text.superscripts import subscript, superscript
from docflow.text.symbol_fonts import UNKNOWN_SYMBOL, map_symbol_font

BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu
    nav ol p pre section summary table tbody td text textarea tfoot th thead tr ul
    xmp""".split()  # noqa: SIM905
)
NEVER_SHOWN = frozenset(
    """-comment annotation annotation-xml datalist defs desc head ix:header metadata noembed
    noframes rp script style title xml""".split()  # noqa: SIM905
)

Rewrite = Callable[[str], str]

_SPACED = " {} ".format
_SHIFTS = {"super": superscript, "sub": subscript}
_REWRITES: dict[str, Rewrite] = {
    "sup": superscript,
    "sub": subscript,
    "q": "“{}”".format,
    "rt": "({})".format,
    "button": _SPACED,
}
_ROLES = {
    **{f"h{level}": Element(Category.TITLE, level=level) for level in range(1, 7)},
    **dict.fromkeys(("pre", "listing", "xmp"), Element(Category.CODE_SNIPPET)),
    **dict.fromkeys(("caption", "figcaption"), Element(Category.FIGURE_CAPTION)),
    "address": Element(Category.ADDRESS),
}
_STRUCK = ("del", "s", "strike")
_BLOCK_DISPLAYS = ("block", "flex", "grid", "list-item", "table", "table-row")
_SYMBOL_FONT = re.compile(r"""["']?(symbol|wingdings(?: [23])?|webdings)\b""")
_PART_OF_A_LINE = re.compile(r"(-?)0?\.[2-9]\d*em")
_WORD_LIST_LEVEL = re.compile(r"\blevel(\d)")
_INTEGER = re.compile(r"\s*[-+]?\d{1,9}")


@dataclass(frozen=True, slots=True)
class Look:
    is_hidden: bool
    may_be_hidden: bool
    """A sheet hides it, but another rule or a click may show it: a tab, a menu, a slide."""
    is_block: bool
    is_struck: bool
    parts_children: bool
    role: Element | None
    rewrite: Rewrite | None
    """How plain text says what its look does."""
    list_style: str
    keeps_lines: bool | None
    """None, here and for the font, is as the parent has it."""
    symbol_font: str | None


class Looks:
    """A page has thousands of elements, but few ways of dressing them."""

    def __init__(self, sheets: Sheets) -> None:
        self._sheets = sheets
        self._dressed = cache(self._dressed_anew)
        self._declared = cache(sheets.declared)

    def of(self, node: Node) -> Look:
        attributes = node.attributes
        identifier = attributes.get("id")
        return self._dressed(
            node.tag,
            attributes.get("class") or "",
            identifier if identifier in self._sheets.ids else "",
            attributes.get("style") or "",
            attributes.get("face"),
            # `hidden="until-found"` is a folded section, like a closed `<details>`.
            attributes.get("hidden", "until-found") != "until-found",
        )

    def _dressed_anew(
        self, tag: str, classes: str, identifier: str, style: str, face: str | None, hidden: bool
    ) -> Look:
        own = {"display": "none"} if hidden else {}
        own |= {"font-family": face.lower()} if face else {}
        own |= declarations(style)
        if classes == "katex-html":  # KaTeX writes a formula twice: as MathML, and as glyphs.
            return _look(tag, {"display": "none"}, {})
        return _look(tag, own, self._declared(tag, classes, identifier) | own)


def _look(tag: str, own: Declarations, style: Declarations) -> Look:
    display, spacing = style.get("display", ""), style.get("white-space")
    # A floated span stays in its line: it may be a word's first letter.
    is_block = tag in BLOCKS or (display in _BLOCK_DISPLAYS and style.get("float") != "left")
    is_block = is_block and (tag, display) != ("div", "inline")
    level = _WORD_LIST_LEVEL.search(style.get("mso-list", ""))
    return Look(
        is_hidden=_hides(own),
        may_be_hidden=_hides(style),
        is_block=is_block,
        is_struck=tag in _STRUCK or "line-through" in style.get("text-decoration", ""),
        parts_children=display.endswith(("flex", "grid")),
        role=_ROLES.get(tag) or (level and Element(Category.LIST_ITEM, level=int(level[1]))),
        rewrite=_REWRITES.get(tag) or (None if is_block else _rewrite(style)),
        list_style=style.get("list-style", ""),
        keeps_lines=spacing.startswith(("pre", "break")) if spacing else tag == "textarea" or None,
        symbol_font=_symbol_font(style.get("font-family") or style.get("font")),
    )


def _hides(style: Declarations) -> bool:
    return style.get("display") == "none" or style.get("visibility") == "hidden"


def _rewrite(style: Declarations) -> Rewrite | None:
    if style.get("mso-list") == "ignore":
        return _word_list_marker
    if style.get("display") == "table-cell" or style.get("float") == "right":
        return _SPACED
    if style.get("position") == "relative" and "font-size" in style:
        for side, upward in (("top", "-"), ("bottom", "")):
            if offset := _PART_OF_A_LINE.fullmatch(style.get(side, "")):
                return superscript if offset[1] == upward else subscript
    return _SHIFTS.get(style.get("vertical-align", ""))


def _word_list_marker(text: str) -> str:
    """Word types out each number and bullet. Its second bullet is the letter o."""
    mark = text.strip()
    is_bullet = mark == "o" or (len(mark) == 1 and not mark.isalnum() and mark not in "☐☑☒✗")
    return "" if is_bullet else f"{mark} "


def _symbol_font(families: str | None) -> str | None:
    if families is None:
        return None
    return font[1] if (font := _SYMBOL_FONT.match(families)) else ""


def drawn(text: str, symbol_font: str) -> str:
    """In Symbol, "mg" is "μγ". Spaces, and signs that the font is not known to have, stay."""
    return "".join(
        typed if typed.isspace() or sign == UNKNOWN_SYMBOL else sign
        for typed, sign in zip(text, map_symbol_font(text, symbol_font), strict=True)
    )


def children(node: Node, *tags: str) -> list[Node]:
    return [child for child in node.iter() if child.tag in tags]


def integer(written: str | None, default: int) -> int:
    digits = written and _INTEGER.match(written)
    return int(digits[0]) if digits else default


def control_text(node: Node) -> str:
    """What an `<input>` or a `<select>` shows."""
    attributes = node.attributes
    if node.tag == "select":
        options = node.css("option")
        is_open = "multiple" in attributes or integer(attributes.get("size"), 1) > 1
        chosen = node.css("option[selected]") or (options if is_open else options[:1])
        return ", ".join(option.text().strip() for option in chosen)
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in attributes else "☐"
    if kind in ("hidden", "password"):
        return ""
    return next(filter(None, map(attributes.get, ("value", "placeholder", "alt"))), "")
