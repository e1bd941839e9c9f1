"""What an XLSX sheet shows besides its cells: shapes, charts, pictures, controls and comments."""

import re
from collections.abc import Container, Iterator

from docflow.model.elements import Category, Element, Item
from docflow.reading.ooxml.blocks import (
    EMBEDDED,
    Block,
    Grid,
    Image,
    Paragraph,
    flattened,
    items,
)
from docflow.reading.ooxml.charts import NO_VALUES
from docflow.reading.ooxml.graphics import graphics_in
from docflow.reading.ooxml.nodes import (
    Node,
    find,
    find_all,
    local_name,
    select_alternative,
    to_int,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.paragraphs import paragraphs
from docflow.reading.ooxml.text import body_text
from docflow.reading.workbooks.controls import controls
from docflow.reading.workbooks.text import Font, comment, rich_text, spelled

_EMBEDDED_PARTS = ("oleObject", "package", "control")
_ZERO = re.compile(r"\W*0[\W0]*")


def on_sheet(sheet: Part, zero_is_unknown: bool) -> Iterator[Item]:
    """From the top of the sheet down, whatever order they were drawn in."""
    form = list(controls(sheet))
    captions = {control.caption for control in form if control.caption}
    blocks = [
        NO_VALUES if zero_is_unknown and _charts_a_zero(block) else block
        for part in sheet.related("drawing")
        for anchor in sorted(part.parse(), key=_position)
        for block in _drawn(anchor, part, captions)
    ]
    blocks += (Paragraph(" ".join(c).strip(), Category.UNCATEGORIZED_TEXT) for c in form)
    blocks += (Image(p) for part in sheet.related("vmlDrawing") for p in part.related("image"))
    blocks += (EMBEDDED for kind in _EMBEDDED_PARTS if sheet.first(kind))
    yield from items(blocks)


def _charts_a_zero(block: Block) -> bool:
    values = flattened([block]) if isinstance(block, Grid) else ()
    return any(isinstance(value, Paragraph) and _ZERO.fullmatch(value.text) for value in values)


def _position(anchor: Node) -> list[int]:
    return [to_int(anchor.findtext(f".//{{*}}from/{{*}}{axis}")) for axis in ("row", "col")]


def _drawn(node: Node, part: Part, captions: Container[str]) -> Iterator[Block]:
    """A control is stored here too, without its state, and is known by its caption."""
    name = local_name(node)
    if name not in ("sp", "pic", "graphicFrame"):
        for child in select_alternative(node) if name == "AlternateContent" else node:
            yield from _drawn(child, part, captions)
    elif " ".join(body_text(node).split()) not in captions:
        yield from paragraphs(find(node, "txBody"))
        yield from graphics_in(node, part)


def cell_pictures(workbook: Part) -> Iterator[Item]:
    """Pictures placed in cells. They belong to the workbook, and such a cell stores `#VALUE!`."""
    parts = workbook.related("richValueRel")
    return items(Image(picture) for part in parts for picture in part.related("image"))


def comments(sheet: Part) -> Iterator[Element]:
    threads = [
        (node.get("ref", ""), node.findtext("{*}text", ""))
        for part in sheet.related("threadedComment")
        for node in find_all(part.parse(), "threadedComment")
    ]
    # Each thread is also stored as a note, behind a paragraph about old versions of Excel.
    threaded = dict(threads)
    notes = [
        (node.get("ref", ""), spelled(rich_text(text), Font()))
        for part in sheet.related("comments")
        for node in find_all(part.parse(), "commentList/comment")
        for text in find_all(node, "text")
        if node.get("ref") not in threaded
    ]
    return (comment(address, text) for address, text in notes + threads if text.strip())
