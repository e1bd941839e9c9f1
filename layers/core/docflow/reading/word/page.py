"""Find what lies behind text that has no shading: the page's colour, or perhaps a shape.

A file does not say where its text falls on the page. So the background is unknown wherever a
picture or a filled shape may be on the same page, as it is on a cover or in a sidebar.
"""

import re
from enum import IntEnum
from functools import cached_property

from docflow.reading.ooxml.nodes import Node, W, attribute, find, find_all, is_set, to_int
from docflow.reading.ooxml.package import Part
from docflow.reading.word.colours import CLEAR, UNKNOWN, WHITE, Colour, Palette

_GRAPHICS = (W + "drawing", W + "pict", W + "object")
_PICTURES = ("{*}blip", "{*}imagedata", "{*}chart", "{*}relIds", "{*}sp")
_VML = "{urn:schemas-microsoft-com:vml}"
_VML_SHAPES = ("shape", "rect", "roundrect", "oval", "polyline", "arc", "curve")
_SHAPES = ("{*}wsp", *(_VML + name for name in _VML_SHAPES))
_FLOATING_STYLE = re.compile(r"position:\s*absolute")
_EMU_PER_INCH = 914_400
_MAX_LOGO_AREA = 3 * _EMU_PER_INCH**2
"""A smaller picture in a header or a footer is taken not to lie behind the body."""
_MAX_RULE_WIDTH = _EMU_PER_INCH // 12


class _Cover(IntEnum):
    """What covers the paper. Text in a box may be over anything, other text only over a float."""

    NOTHING = 0
    IN_LINE = 1
    FLOATING = 2


class PageBackground:
    """The background of the page that is being read. The work is done only if it is asked for."""

    def __init__(self, main: Part, palette: Palette) -> None:
        self._main = main
        self._palette = palette
        self.position = 0
        """The index of the body's block that is being read."""

    @cached_property
    def colour(self) -> Colour:
        """The colour of the paper. Word shows the stored one only if a setting says so."""
        if not self._palette.is_complete:
            return UNKNOWN
        first = next(self._main.stream(W + "body"), None)
        if (background := find(first, "../../background")) is None:
            return WHITE
        settings = self._main.first("settings")
        is_shown = is_set(find(settings.root if settings else None, "displayBackgroundShape"))
        colour = self._palette.colour(background, "color") or WHITE
        is_plain = find(background, ".//fill") is None
        return colour if is_plain and (is_shown or colour == WHITE) else UNKNOWN

    @cached_property
    def has_line_grid(self) -> bool:
        """Whether any section snaps its lines to a grid, as East Asian documents do."""
        grids = (g for block in self._main.stream(W + "body") for g in block.iter(W + "docGrid"))
        return any(grid.get(W + "type", "default") != "default" for grid in grids)

    def is_bare(self, part: Part, is_floating: bool) -> bool:
        """Whether nothing but the paper can be behind the text being read, which is in `part`."""
        if part in self._margins:
            cover = self._any_cover
        else:
            cover = _Cover.FLOATING if self._has_backdrop else self._covers[self.position]
        return cover < (_Cover.IN_LINE if is_floating else _Cover.FLOATING)

    @cached_property
    def _margins(self) -> set[Part]:
        return {*self._main.related("header"), *self._main.related("footer")}

    @cached_property
    def _any_cover(self) -> _Cover:
        return max([*self._covers, *(self._find_cover(part.root) for part in self._margins)])

    @cached_property
    def _has_backdrop(self) -> bool:
        """Whether a header or a footer has a shape that may reach behind the body."""
        graphics = (graphic for part in self._margins for graphic in part.root.iter(*_GRAPHICS))
        return any(_floats(g) and not _is_logo(g) and self._covers_paper(g) for g in graphics)

    @cached_property
    def _covers(self) -> list[_Cover]:
        """For each block of the body, what covers the pages that it is on."""
        pages, spans = [_Cover.NOTHING], []
        for block in self._main.stream(W + "body"):
            pages += [_Cover.NOTHING] * is_set(find(block, "pPr/pageBreakBefore"))
            first = len(pages) - 1
            pages += [_Cover.NOTHING] * _has_page_break(block)
            found = self._find_cover(block)
            pages[first:] = [max(found, page) for page in pages[first:]]
            spans.append(slice(first, len(pages)))
        return [max(pages[span]) for span in spans]

    def _find_cover(self, node: Node) -> _Cover:
        graphics = list(filter(self._covers_paper, node.iter(*_GRAPHICS)))
        if any(map(_floats, graphics)):
            return _Cover.FLOATING
        return _Cover.IN_LINE if graphics or self._is_shaded(node) else _Cover.NOTHING

    def _covers_paper(self, graphic: Node) -> bool:
        shapes = (shape for shape in graphic.iter(*_SHAPES) if find(shape, "textpath") is None)
        return (
            next(graphic.iter(*_PICTURES), None) is not None
            or any(self._palette.fill(shape) not in (CLEAR, self.colour) for shape in shapes)
            or any(to_int(line.get("w")) > _MAX_RULE_WIDTH for line in graphic.iter("{*}ln"))
            or self._is_shaded(graphic)
        )

    def _is_shaded(self, node: Node) -> bool:
        shadings = map(self._palette.shading, node.iter(W + "shd"))
        has_styled_table = find(node, ".//tblStyle") is not None
        return has_styled_table or any(each not in (CLEAR, self.colour) for each in shadings)


def _has_page_break(block: Node) -> bool:
    breaks = block.iter(W + "br", W + "lastRenderedPageBreak")
    return any(each.tag != W + "br" or each.get(W + "type") == "page" for each in breaks)


def _floats(graphic: Node) -> bool:
    styles = (shape.get("style", "") for shape in find_all(graphic, "*"))
    return find(graphic, "anchor") is not None or any(map(_FLOATING_STYLE.search, styles))


def _is_logo(graphic: Node) -> bool:
    width, height = (to_int(attribute(graphic, "anchor/extent", side)) for side in ("cx", "cy"))
    return 0 < width * height < _MAX_LOGO_AREA
