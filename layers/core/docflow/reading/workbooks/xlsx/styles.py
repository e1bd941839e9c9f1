"""Read an XLSX file's fonts, fills and number formats, and the text that has fonts of its own."""

import re
from functools import cache, cached_property

from docflow.reading.hidden import WHITE
from docflow.reading.ooxml.colours import NoColour, Paint, Theme, from_hex, tinted
from docflow.reading.ooxml.nodes import (
    Node,
    attribute,
    find,
    find_all,
    is_on,
    local_name,
    to_float,
    to_int,
)
from docflow.reading.ooxml.number_formats import BUILT_IN, NumberFormat
from docflow.reading.ooxml.package import Part
from docflow.reading.workbooks.styles import BLACK, CellFont, CellFormat, Override
from docflow.reading.workbooks.worksheet import RichText

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_SHIFTS = {"superscript": 1, "subscript": -1}
_PALETTE = """
    000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF 000000 FFFFFF FF0000 00FF00 0000FF
    FFFF00 FF00FF 00FFFF 800000 008000 000080 808000 800080 008080 C0C0C0 808080 9999FF 993366
    FFFFCC CCFFFF 660066 FF8080 0066CC CCCCFF 000080 FF00FF FFFF00 00FFFF 800080 800000 008080
    0000FF 00CCFF CCFFFF CCFFCC FFFF99 99CCFF FF99CC CC99FF FFCC99 3366FF 33CCCC 99CC00 FFCC00
    FF9900 FF6600 666699 969696 003366 339966 003300 333300 993300 993366 333399 333333
"""
"""The colours that a file refers to by index, unless it lists its own."""


def unescape(text: str) -> str:
    """Decode the `_x000D_` escapes of an XLSX string."""
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class XlsxStyles:
    """A workbook's styles part."""

    def __init__(self, workbook: Part) -> None:
        self.date1904 = is_on(attribute(workbook.root, "workbookPr", "date1904"))
        self._root = root = part.parse() if (part := workbook.first("styles")) else None
        self._compile = cache(lambda code: NumberFormat(code, self.date1904))
        self._codes = BUILT_IN | {
            to_int(node.get("numFmtId")): node.get("formatCode", "")
            for node in find_all(root, "numFmts/numFmt")
        }
        own_palette = [node.get("rgb") for node in find_all(root, "colors/indexedColors/rgbColor")]
        self._palette = dict(enumerate(own_palette or _PALETTE.split()))
        self._theme_colour = cache(Theme.of(workbook).indexed)
        fonts = dict(enumerate(map(self._font, find_all(root, "fonts//font"))))
        fills = dict(enumerate(map(self._fill, find_all(root, "fills/fill"))))
        self.cell_formats = [
            CellFormat(
                self._number_format(node),
                fonts.get(to_int(node.get("fontId")), CellFont()),
                fills.get(to_int(node.get("fillId")), WHITE),
            )
            for node in find_all(root, "cellXfs/xf")
        ] + [CellFormat()]
        """The last is for cells whose style is missing."""

    @cached_property
    def differential_formats(self) -> dict[int, Node]:
        """The `dxf` elements that conditional formats refer to, by index."""
        return dict(enumerate(find_all(self._root, "dxfs/dxf")))

    def override(self, dxf: Node | None) -> Override:
        """Return what a `dxf` element changes."""
        number, strike = find(dxf, "numFmt"), find(dxf, "font/strike")
        colour, pattern = find(dxf, "font/color"), find(dxf, "fill/*")
        fill: Paint | None = None
        if pattern is not None:
            kind = pattern.get("patternType", "solid" if len(pattern) else "unset")
            # Unlike a cell's own solid fill, this one has its colour in `bgColor`.
            solid = self._colour(find(pattern, "bgColor"))
            fill = {"solid": solid, "unset": None}.get(kind, NoColour.UNKNOWN)
        return Override(
            None if number is None else self._number_format(number),
            None if strike is None else is_on(strike.get("val", "1")),
            None if colour is None else self._colour(colour),
            fill,
        )

    def runs(self, string: Node) -> RichText:
        """Read a string's runs, without the phonetic guides that Japanese input adds."""
        pieces = ((run, run.find("{*}rPr")) for run in (string, *string.iterchildren("{*}r")))
        return tuple(
            (unescape(text), None if font is None else self._font(font))
            for run, font in pieces
            if (text := run.findtext("{*}t"))
        )

    def text(self, string: Node) -> str | RichText:
        """Read a string. If it is one run, it still has its escapes."""
        is_one_run = len(string) == 1 and local_name(string[0]) == "t"
        return (string[0].text or "") if is_one_run else self.runs(string)

    def _number_format(self, node: Node) -> NumberFormat:
        listed = self._codes.get(to_int(node.get("numFmtId")), "General")
        return self._compile(node.get("formatCode") or listed)

    def _font(self, node: Node) -> CellFont:
        """Read a `font` or an `rPr` element."""
        values = {local_name(child): child.get("val", "1") for child in node}
        return CellFont(
            values.get("name") or values.get("rFont"),
            _SHIFTS.get(values.get("vertAlign", ""), 0),
            is_on(values.get("strike")),
            self._colour(find(node, "color")),
        )

    def _fill(self, node: Node) -> Paint:
        if find(node, "gradientFill") is not None:
            return NoColour.UNKNOWN
        kind = attribute(node, "patternFill", "patternType") or "none"
        stated = find(node, "patternFill/fgColor")
        solid = BLACK if stated is None else self._colour(stated)
        return {"none": WHITE, "solid": solid}.get(kind, NoColour.UNKNOWN)

    def _colour(self, node: Node | None) -> Paint:
        if node is None or is_on(node.get("auto")):
            return NoColour.UNKNOWN
        if theme := node.get("theme"):
            colour = self._theme_colour(to_int(theme))
        else:
            colour = from_hex(node.get("rgb") or self._palette.get(to_int(node.get("indexed"), -1)))
        return tinted(colour, to_float(node.get("tint"))) if colour else NoColour.UNKNOWN
