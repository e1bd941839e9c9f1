"""A paragraph's or a run's properties: its own, then its style's, then its style's ancestors'."""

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

_NAMED: dict[str, tuple[Category, int | None]] = {
    **{f"heading {level}": (Category.TITLE, level) for level in range(1, 10)},
    "title": (Category.TITLE, 1),
    "subtitle": (Category.TITLE, 2),
    "caption": (Category.FIGURE_CAPTION, None),
    "html preformatted": (Category.CODE_SNIPPET, None),
    "preformatted text": (Category.CODE_SNIPPET, None),
    "source code": (Category.CODE_SNIPPET, None),
}
_READ = "pStyle rStyle outlineLvl numId ilvl vanish vertAlign position strike dstrike del moveFrom"
_TAGS = {W + name: name for name in _READ.split()}
_BODY_TEXT = 9
_LEAST_SHIFT_IN_HALF_POINTS = 4


class Styles:
    def __init__(self, part: Part | None) -> None:
        styles = find_all(part.parse(), "style") if part else []
        self._styles = {style.get(W + "styleId"): style for style in styles}
        defaults = (s for s in styles if is_on(s.get(W + "default")))
        self._default = next(
            (s.get(W + "styleId") for s in defaults if s.get(W + "type") == "paragraph"), None
        )
        self.inherited = cache(self._inherited)

    def of_paragraph(self, node: Node | None) -> Properties:
        own = _own(node)
        return self.inherited(own.get("pStyle", self._default), "pPr") | own

    def of_run(self, node: Node | None, paragraph: Properties) -> Properties:
        found = self.inherited(paragraph.get("pStyle", self._default), "rPr")
        if node is None:
            return found
        own = _own(node)
        return found | self.inherited(own.get("rStyle"), "rPr") | own

    def _inherited(self, identifier: str | None, kind: str) -> Properties:
        found: Properties = {}
        seen = set()
        while identifier and identifier not in seen and identifier in self._styles:
            seen.add(identifier)
            style = self._styles[identifier]
            own = _own(find(style, kind))
            if (name := (attribute(style, "name") or "").lower()) in _NAMED:
                # A style that is merely based on a heading may have been made body text again.
                own |= {"role": name} if "outlineLvl" not in found else {}
            if "numId" in own:
                own["numberedStyle"] = identifier
            found = own | found
            identifier = attribute(style, "basedOn")
        return found


def _own(node: Node | None) -> Properties:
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


def role(paragraph: Properties) -> tuple[Category | None, int | None]:
    """A heading is whatever Word's navigation pane lists, so styles of any name count."""
    outline = to_int(paragraph.get("outlineLvl"), _BODY_TEXT)
    named = _NAMED.get(paragraph.get("role", ""))
    return named or ((Category.TITLE, outline + 1) if 0 <= outline < _BODY_TEXT else (None, None))


def shift(run: Properties) -> int:
    if (alignment := run.get("vertAlign")) in ("superscript", "subscript"):
        return 1 if alignment == "superscript" else -1
    offset = to_float(run.get("position", "0").rstrip("cimnpt"))
    return (offset >= _LEAST_SHIFT_IN_HALF_POINTS) - (offset <= -_LEAST_SHIFT_IN_HALF_POINTS)
