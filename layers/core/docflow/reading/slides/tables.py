"""Read a slide's table, with the colours that its cells and its style put behind the text."""

from collections.abc import Iterator
from dataclasses import replace

from docflow.model.elements import Category, Cell, Element, Table, text_of
from docflow.reading.hidden import left_out
from docflow.reading.ooxml.blocks import Block, has_content, split_cell
from docflow.reading.ooxml.colours import NoColour, Paint, Theme
from docflow.reading.ooxml.drawingml import Backdrop, read_paragraphs
from docflow.reading.ooxml.graphics import read_graphics
from docflow.reading.ooxml.nodes import Node, attribute, find, find_all, is_on, to_int
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.runs import shows_emphasis
from docflow.reading.table_regions import value_kind

_COVERED = left_out("The text of a cell under a merged cell", "hidden-content")


def read_table(table: Node, part: Part, backdrop: Backdrop | None) -> list[Block]:
    """Return a table, followed by the pictures and warnings of its cells."""
    style = _TableStyle(table, part)
    rows: list[list[Cell]] = []
    following: list[Block] = []
    for y, row in enumerate(find_all(table, "tr")):
        rows.append([])
        for x, node in enumerate(find_all(row, "tc")):
            own = backdrop and style.backdrop(node, x, y, backdrop)
            blocks = [
                *read_paragraphs(find(node, "txBody"), part, (), own),
                *read_graphics(node, part),
            ]
            if not (is_on(node.get("hMerge")) or is_on(node.get("vMerge"))):
                content, others = split_cell(blocks)
                spans = to_int(node.get("rowSpan"), 1), to_int(node.get("gridSpan"), 1)
                rows[-1].append(Cell(content, *spans))
                following += others
            elif has_content(blocks):
                following += blocks if part.package.source.keeps_hidden else [_COVERED]
    has_header = is_on(attribute(table, "tblPr", "firstRow"))
    # Google Slides and LibreOffice give a table no settings, and Markdown's always has a header.
    if shows_emphasis(part.package.source) and not find_all(table, "tblPr[@bandRow]"):
        has_header |= len(rows) > 1 and _may_be_header(rows[0])
    return [Element(Category.TABLE, Table(rows, int(has_header))), *following]


def _may_be_header(row: list[Cell]) -> bool:
    """Whether each cell after the corner holds something other than a number."""
    texts = [text_of(Table([[cell]])) for cell in row[1:]]
    return all(text and value_kind(text) != "number" for text in texts)


class _TableStyle:
    """The style of one table. A file may name one of PowerPoint's own without defining it."""

    def __init__(self, table: Node, part: Part) -> None:
        self._settings = find(table, "tblPr")
        name = table.findtext("{*}tblPr/{*}tableStyleId")
        listing = part.package.main_part().first("tableStyles") if name else None
        styles = [s for s in (listing.root if listing else ()) if s.get("styleId") == name]
        self._style = styles[0] if styles else find(self._settings, "tableStyle")
        self._is_undefined = bool(name) and not styles
        self._last = len(find_all(table, "tblGrid/gridCol")) - 1, len(find_all(table, "tr")) - 1

    def backdrop(self, cell: Node, x: int, y: int, table: Backdrop) -> Backdrop:
        """Return a cell's backdrop, given that of the whole table."""
        theme = table.theme
        regions = [found for name in self._regions(x, y) for found in find_all(self._style, name)]
        fill = theme.fill(find(cell, "tcPr")) or next(
            filter(None, self._fills(regions, theme)), None
        )
        if fill in (None, NoColour.CLEAR):
            has_own = find(self._style, "tblBg") is not None or theme.fill(self._settings)
            fill = NoColour.UNKNOWN if has_own or (self._is_undefined and not fill) else None
        inks = (ink for region in regions for ink in find_all(region, "tcTxStyle/*"))
        ink = next((theme.colour(ink) for ink in inks if str(ink.tag).endswith("Clr")), None)
        return replace(table, behind=[fill] if fill else table.behind, style_colour=ink)

    def _fills(self, regions: list[Node], theme: Theme) -> Iterator[Paint | None]:
        for region in regions:
            yield theme.fill(find(region, "tcStyle/fill"))
            yield theme.styled_fill(find(region, "tcStyle/fillRef"))

    def _regions(self, x: int, y: int) -> list[str]:
        """Return the names of the style's parts that apply to a cell, the strongest first."""
        top, left = self._has("firstRow") and y == 0, self._has("firstCol") and x == 0
        right = self._has("lastCol") and x == self._last[0]
        bottom = self._has("lastRow") and y == self._last[1]
        applies = {
            "nwCell": top and left,
            "neCell": top and right,
            "firstRow": top,
            "swCell": bottom and left,
            "seCell": bottom and right,
            "lastRow": bottom,
            "firstCol": left,
            "lastCol": right,
            f"band{(x - self._has('firstCol')) % 2 + 1}V": self._has("bandCol")
            and not (left or right),
            f"band{(y - self._has('firstRow')) % 2 + 1}H": self._has("bandRow")
            and not (top or bottom),
            "wholeTbl": True,
        }
        return [name for name, is_applied in applies.items() if is_applied]

    def _has(self, setting: str) -> bool:
        return self._settings is not None and is_on(self._settings.get(setting))
