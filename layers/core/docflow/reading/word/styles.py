"""Resolve the properties of Word's paragraphs and runs through their chains of styles."""

from functools import cache

from docflow.model.elements import Category
from docflow.reading.ooxml.nodes import (
    Node,
    W,
    attribute,
    find,
    find_all,
    is_on,
    local_name,
    to_float,
    to_int,
)
from docflow.reading.ooxml.package import Part

Properties = dict[str, str]
"""Values by the name of their XML element, such as `outlineLvl`.

Three keys are added: `font`, `namedStyle` (the nearest style that gives a category) and
`numberedStyle` (the nearest style that names a list).
"""

_NAMED_STYLES: dict[str, tuple[Category, int | None]] = {
    **{f"heading {level}": (Category.TITLE, level) for level in range(1, 10)},
    "title": (Category.TITLE, 1),
    "subtitle": (Category.TITLE, 2),
    "caption": (Category.FIGURE_CAPTION, None),
    "html preformatted": (Category.CODE_SNIPPET, None),
    "preformatted text": (Category.CODE_SNIPPET, None),
    "source code": (Category.CODE_SNIPPET, None),
}
_PROPERTY_NAMES = (
    "pStyle rStyle outlineLvl numId ilvl vanish vertAlign position strike dstrike del moveFrom"
)
_TAGS = {W + name: name for name in _PROPERTY_NAMES.split()}
_BODY_OUTLINE_LEVEL = 9
_MIN_SHIFT_HALF_POINTS = 4


class WordStyles:
    """A document's styles part."""

    def __init__(self, part: Part | None) -> None:
        styles = find_all(part.parse(), "style") if part else []
        self._styles = {style.get(W + "styleId"): style for style in styles}
        defaults = (s for s in styles if is_on(s.get(W + "default")))
        self._default = next(
            (s.get(W + "styleId") for s in defaults if s.get(W + "type") == "paragraph"), None
        )
        self._inherited = cache(self._resolve_style)

    def paragraph_properties(self, node: Node | None) -> Properties:
        """Return the properties in a `w:pPr`, over those of its style."""
        own = _direct_properties(node)
        return self._inherited(own.get("pStyle", self._default), "pPr") | own

    def run_properties(self, node: Node | None, paragraph: Properties) -> Properties:
        """Return the properties in a `w:rPr`, over those of its own and its paragraph's styles."""
        found = self._inherited(paragraph.get("pStyle", self._default), "rPr")
        if node is None:
            return found
        own = _direct_properties(node)
        return found | self._inherited(own.get("rStyle"), "rPr") | own

    def _resolve_style(self, identifier: str | None, kind: str) -> Properties:
        """Return a style's `pPr` or `rPr` properties, over those of the styles it is based on."""
        found: Properties = {}
        seen = set()
        while identifier and identifier not in seen and identifier in self._styles:
            seen.add(identifier)
            style = self._styles[identifier]
            own = _direct_properties(find(style, kind))
            if (name := (attribute(style, "name") or "").lower()) in _NAMED_STYLES:
                # A style that is merely based on a heading may have been made body text again.
                own |= {"namedStyle": name} if "outlineLvl" not in found else {}
            if "numId" in own:
                own["numberedStyle"] = identifier
            found = own | found
            identifier = attribute(style, "basedOn")
        return found


def _direct_properties(node: Node | None) -> Properties:
    found = {}
    for child in () if node is None else node:
        if name := _TAGS.get(str(child.tag)):
            found[name] = child.get(W + "val", "1")
        elif child.tag == W + "numPr":
            found |= {local_name(value): value.get(W + "val", "0") for value in child}
        elif child.tag == W + "framePr":
            found["dropCap"] = child.get(W + "dropCap", "none")
        elif child.tag == W + "rFonts" and (font := child.get(W + "ascii")):
            found["font"] = font
    return found


def paragraph_category(paragraph: Properties) -> tuple[Category | None, int | None]:
    """Return the category and level that a paragraph's style gives it, if any.

    A heading is whatever Word's navigation pane lists, so a style of any name can make one.
    """
    outline = to_int(paragraph.get("outlineLvl"), _BODY_OUTLINE_LEVEL)
    named = _NAMED_STYLES.get(paragraph.get("namedStyle", ""))
    return named or (
        (Category.TITLE, outline + 1) if 0 <= outline < _BODY_OUTLINE_LEVEL else (None, None)
    )


def baseline_shift(run: Properties) -> int:
    """Return 1 for raised text, -1 for lowered text, and 0 for text on the baseline."""
    if (alignment := run.get("vertAlign")) in ("superscript", "subscript"):
        return 1 if alignment == "superscript" else -1
    offset = to_float(run.get("position", "0").rstrip("cimnpt"))
    return (offset >= _MIN_SHIFT_HALF_POINTS) - (offset <= -_MIN_SHIFT_HALF_POINTS)
