"""Resolve the properties of Word's paragraphs, runs and cells through their chains of styles."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from docflow.model.elements import Category, Style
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
from docflow.reading.ooxml.runs import emphasis
from docflow.reading.word.colours import CLEAR, UNKNOWN, Colour, Palette, literal_colour

Properties = dict[str, str]
"""Values by the name of their XML element, such as `outlineLvl`. `color` and `shd` are a `Colour`.

These keys are added: `font`, `namedStyle` (the nearest style that gives a category) and
`numberedStyle` (the nearest style that names a list). With emphasis, so are `typeface` (the font,
or the theme's name for it) and `isQuote` and `isCode` (whether a style has such a name).
"""
FrozenProperties = tuple[tuple[str, str], ...]

_NAMED_STYLES: dict[str, tuple[Category, int | None]] = {
    **{f"heading {level}": (Category.TITLE, level) for level in range(1, 10)},
    "title": (Category.TITLE, 1),
    "subtitle": (Category.TITLE, 2),
    "caption": (Category.FIGURE_CAPTION, None),
    "html preformatted": (Category.CODE_SNIPPET, None),
    "preformatted text": (Category.CODE_SNIPPET, None),
    "source code": (Category.CODE_SNIPPET, None),
}
_QUOTE_STYLE = re.compile(r"(intense |block ?)?quot(e|ations?)|block text")
_CODE_STYLE = re.compile(
    r"(source |inline |html )?code( ?(block|char|listing|sample))?|verbatim( char)?|source text"
    r"|teletype|html (keyboard|sample|typewriter)"
)
_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
_TOGGLES = ("strike", "vanish")
_EFFECTS = ("outline", "shadow", "emboss", "imprint", "textOutline", "glow")
"""Each draws the edges of letters, so that they can be read whatever their colour."""
_PLAIN_PROPERTIES = (
    *("pStyle", "rStyle", "outlineLvl", "vertAlign", "position", "dstrike", "highlight"),
    *("rtl", "cs", *_TOGGLES, *_EFFECTS),
)
_PLAIN_TAGS: dict[object, str] = {W + name: name for name in _PLAIN_PROPERTIES}
_EMPHASES = ("b", "i", "bCs", "iCs")
_OTHER_PROPERTIES = ("rFonts", "color", "shd", "numPr", "framePr", "sz", "szCs", "w", "lang")
_OTHER_TAGS: dict[object, str] = {W + name: name for name in _OTHER_PROPERTIES}
_OTHER_TAGS |= {_W14 + name: name for name in ("textFill", *_EFFECTS)}
_VAL, _ASCII, _ASCII_THEME = W + "val", W + "ascii", W + "asciiTheme"
_NUMBER = re.compile(r"\d+(\.\d*)?")
_BODY_OUTLINE_LEVEL = 9
_MIN_SHIFT_HALF_POINTS = 4
_MIN_SIZE_HALF_POINTS = 4
_MIN_WIDTH_PERCENT = 10


class RunFormat(NamedTuple):
    """What a run's properties mean for its text."""

    font: str | None
    shift: int
    """1 for raised text, -1 for lowered text, and 0 for text on the baseline."""
    style: Style
    is_hidden: bool
    is_imperceptible: bool
    """Whether its letters have next to no size, or no fill."""
    colour: Colour
    highlight: Colour
    shading: Colour
    language: str


class CellFormat(NamedTuple):
    """What a table gives the text in one of its cells."""

    shading: Colour = CLEAR
    run: FrozenProperties = ()


class WordStyles:
    """A document's styles part. `is_converted` says that LibreOffice wrote it."""

    def __init__(
        self, part: Part | None, palette: Palette, is_converted: bool, has_emphasis: bool
    ) -> None:
        self.has_emphasis = has_emphasis
        """Whether bold, italics, code and quotes are read."""
        self._plain_tags = _PLAIN_TAGS | {W + name: name for name in _EMPHASES if has_emphasis}
        root = part.parse() if part else None
        self._styles = {style.get(W + "styleId"): style for style in find_all(root, "style")}
        self._defaults = {
            style.get(W + "type"): identifier
            for identifier, style in reversed(self._styles.items())
            if is_on(style.get(W + "default"))
        }
        self._palette = palette
        self._is_converted = is_converted
        self._run_defaults = self.direct(find(root, "docDefaults/rPrDefault/rPr"))
        self._run_defaults.pop("color", None)  # A shape's own text colour would overrule it.
        self._paragraph_defaults = find_all(root, "docDefaults/pPrDefault/pPr")
        self._inherited = cache(self._resolve_style)
        self._run_format = cache(self._resolve_run)
        self.cell_format = cache(self._resolve_cell)
        """Takes a table's style and the regions that a cell is in, the most specific last."""

    def paragraph_properties(self, node: Node | None) -> Properties:
        """Return the properties in a `w:pPr`, over those of its style."""
        own = self.direct(node)
        return self._inherited(own.get("pStyle") or self._defaults.get("paragraph"), "pPr") | own

    def paragraph_layers(self, node: Node | None) -> list[Node]:
        """Return a `w:pPr`, then those of its styles, and then the document's default."""
        styles = self._chain(attribute(node, "pStyle") or self._defaults.get("paragraph"))
        inherited = [layer for style in styles for layer in find_all(style, "pPr")]
        return [*find_all(node, "."), *inherited, *self._paragraph_defaults]

    def run_format(self, own: Properties, paragraph: Properties, cell: CellFormat) -> RunFormat:
        """Return the format of a run that states these properties itself."""
        return self._run_format(tuple(own.items()), paragraph.get("pStyle"), cell.run)

    def direct(self, node: Node | None) -> Properties:
        """Return the properties that an element such as `w:rPr` states itself."""
        found = {}
        for child in () if node is None else node[:]:
            if name := self._plain_tags.get(tag := child.tag):
                found[name] = child.get(_VAL, "1")
            elif (name := _OTHER_TAGS.get(tag)) == "rFonts":
                if font := child.get(_ASCII):
                    found["font"] = font
                if self.has_emphasis and (font := child.get(_ASCII_THEME, font)):
                    found["typeface"] = font
            elif name:
                found |= self._compound(name, child)
        return found

    def _compound(self, name: str, node: Node) -> Properties:
        match name:
            case "sz" | "szCs" | "w" | "lang":
                return {name: value} if (value := node.get(_VAL)) else {}
            case "color":
                return {name: self._palette.colour(node)}
            case "shd":
                return {name: self._palette.shading(node)}
            case "numPr":
                return {local_name(value): value.get(_VAL, "0") for value in node}
            case "framePr":
                return {"dropCap": node.get(W + "dropCap", "none")}
            case "textFill":
                return {name: self._palette.text_fill(node)}
        return {name: "1" if len(node) and find(node, "noFill") is None else "0"}

    def _chain(self, identifier: str | None) -> Iterator[Node]:
        """Yield a style, and then those that it is based on."""
        seen = set()
        while identifier and identifier not in seen and identifier in self._styles:
            seen.add(identifier)
            yield (style := self._styles[identifier])
            identifier = attribute(style, "basedOn")

    def _resolve_style(self, identifier: str | None, kind: str) -> Properties:
        """Return a style's `pPr` or `rPr` properties, over those of the styles it is based on."""
        found: Properties = {}
        for style in self._chain(identifier):
            own = self.direct(find(style, kind))
            if (name := (attribute(style, "name") or "").lower()) in _NAMED_STYLES:
                # A style that is merely based on a heading may have been made body text again.
                own |= {"namedStyle": name} if "outlineLvl" not in found else {}
            if self.has_emphasis and _QUOTE_STYLE.fullmatch(name):
                own["isQuote"] = "1"
            elif self.has_emphasis and _CODE_STYLE.fullmatch(name):
                own["isCode"] = "1"
            if "numId" in own:
                own["numberedStyle"] = style.get(W + "styleId", "")
            found = own | found
        return found

    def _resolve_run(
        self, stated: FrozenProperties, paragraph_style: str | None, in_cell: FrozenProperties
    ) -> RunFormat:
        own, table = dict(stated), dict(in_cell)
        paragraph = self._inherited(paragraph_style or self._defaults.get("paragraph"), "rPr")
        if "color" in table and paragraph.get("color", table["color"]) != table["color"]:
            paragraph = paragraph | {"color": UNKNOWN}  # Which wins depends on Word's version.
        layers = (table, paragraph, self._inherited(own.get("rStyle"), "rPr"))
        found = reduce(or_, layers, self._run_defaults)
        for name in _TOGGLES:
            is_default = is_on(self._run_defaults.get(name)) and not self._is_converted
            found[name] = "1" if is_default else self._toggled(name, layers, found.get(name, "0"))
        # What a table's style or the style of all body text gives is no emphasis.
        usual = self._inherited(self._defaults.get("paragraph"), "rPr")
        for name in _EMPHASES if self.has_emphasis else ():
            stated_by = layers[2:] if is_on(usual.get(name)) else layers[1:]
            found[name] = self._toggled(name, stated_by, "0")
        return _interpret(found | own)

    def _toggled(self, name: str, layers: Sequence[Properties], default: str) -> str:
        """Each kind of style that sets a toggle property turns it over (ECMA-376 part 1, 17.7.3).

        LibreOffice writes its files as if the last one won.
        """
        stated = [layer[name] for layer in layers if name in layer]
        if self._is_converted:
            return stated[-1] if stated else default
        return str(sum(map(is_on, stated)) % 2)

    def _resolve_cell(self, identifier: str | None, regions: Sequence[str]) -> CellFormat:
        styles = list(self._chain(identifier or self._defaults.get("table")))[::-1]
        special = [each for style in styles for each in find_all(style, "tblStylePr")]
        layers = styles + [s for region in regions for s in special if s.get(W + "type") == region]
        table, cell, paragraph, run = (
            reduce(or_, (self.direct(find(layer, kind)) for layer in layers), Properties())
            for kind in ("tblPr", "tcPr", "pPr", "rPr")
        )
        shading = paragraph.get("shd") or cell.get("shd") or table.get("shd", CLEAR)
        return CellFormat(shading, tuple(run.items()))

    def table_property(self, table: Node, name: str) -> str | None:
        """Return the value of a property in a table's `w:tblPr`, or else in its style's."""
        holders = (table, *self._chain(attribute(table, "tblPr/tblStyle")))
        return next(filter(None, (attribute(each, f"tblPr/{name}") for each in holders)), None)


def _interpret(run: Properties) -> RunFormat:
    is_complex_script = is_on(run.get("rtl")) or is_on(run.get("cs"))
    size = _half_points(run.get("szCs" if is_complex_script else "sz", "20"))
    width = to_float(run.get("w", "100").rstrip("%")) or 100
    has_edges = any(is_on(run.get(name)) for name in _EFFECTS)
    is_tiny = size < _MIN_SIZE_HALF_POINTS or width < _MIN_WIDTH_PERCENT
    is_struck = is_on(run.get("strike")) or is_on(run.get("dstrike"))
    is_bold, is_italic = (is_on(run.get(name + "Cs" * is_complex_script)) for name in "bi")
    style = emphasis(is_bold, is_italic, run.get("typeface"))
    style |= Style.CODE if "isCode" in run else Style.NONE
    return RunFormat(
        font=run.get("font"),
        shift=_baseline_shift(run),
        style=style | Style.STRIKE if is_struck else style,
        is_hidden=is_on(run.get("vanish")),
        is_imperceptible=is_tiny or (run.get("textFill") == CLEAR and not has_edges),
        colour=UNKNOWN if has_edges else run.get("textFill") or run.get("color", CLEAR),
        highlight=literal_colour(run.get("highlight", "none")),
        shading=run.get("shd", CLEAR),
        language=run.get("lang", ""),
    )


def _baseline_shift(run: Properties) -> int:
    if (alignment := run.get("vertAlign")) in ("superscript", "subscript"):
        return 1 if alignment == "superscript" else -1
    offset = to_float(run.get("position", "0").rstrip("cimnpt"))
    return (offset >= _MIN_SHIFT_HALF_POINTS) - (offset <= -_MIN_SHIFT_HALF_POINTS)


def _half_points(size: str) -> float:
    """Parse a font's size. One that has a unit is in points, and one that is no number is usual."""
    number = size.removesuffix("pt")
    return float(number) * (1 if number == size else 2) if _NUMBER.fullmatch(number) else 20


def paragraph_category(paragraph: Properties) -> tuple[Category | None, int | None]:
    """Return the category and level that a paragraph's style gives it, if any.

    A heading is whatever Word's navigation pane lists, so a style of any name can make one.
    """
    outline = to_int(paragraph.get("outlineLvl"), _BODY_OUTLINE_LEVEL)
    named = _NAMED_STYLES.get(paragraph.get("namedStyle", ""))
    return named or (
        (Category.TITLE, outline + 1) if 0 <= outline < _BODY_OUTLINE_LEVEL else (None, None)
    )
