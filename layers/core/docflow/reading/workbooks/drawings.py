"""Read what an XLSX sheet shows besides cells: shapes, charts, pictures, controls, comments."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from lxml import etree

from docflow.model.elements import Category, Element, Item, Table
from docflow.reading.ooxml.blocks import EMBEDDED, Block, PictureRef, to_items
from docflow.reading.ooxml.charts import NO_VALUES
from docflow.reading.ooxml.drawingml import body_text, read_paragraphs
from docflow.reading.ooxml.graphics import read_graphics
from docflow.reading.ooxml.nodes import (
    Node,
    R,
    find,
    find_all,
    is_on,
    local_name,
    select_alternative,
    to_int,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.workbooks.text import CellFont, comment_element, parse_text, to_unicode

_EMBEDDED_PARTS = ("oleObject", "package", "control")
_ZERO = re.compile(r"\W*0[\W0]*")
_TICKABLE_KINDS = ("checkbox", "radio")


def read_drawings(sheet: Part, zero_is_unknown: bool) -> Iterator[Item]:
    """Yield a sheet's drawings from the top down, and then its form controls.

    With `zero_is_unknown`, a chart that has a zero was never calculated, and becomes a warning.
    """
    controls = list(_form_controls(sheet))
    captions = {control.caption for control in controls if control.caption}
    blocks = [
        NO_VALUES if zero_is_unknown and _is_chart_with_zero(block) else block
        for part in sheet.related("drawing")
        for anchor in sorted(part.parse(), key=_position)
        for block in _read_anchor(anchor, part, captions)
    ]
    blocks += (Element(Category.UNCATEGORIZED_TEXT, " ".join(c).strip()) for c in controls)
    blocks += (PictureRef(p) for part in sheet.related("vmlDrawing") for p in part.related("image"))
    blocks += (EMBEDDED for kind in _EMBEDDED_PARTS if sheet.first(kind))
    yield from to_items(blocks)


def _is_chart_with_zero(block: Block) -> bool:
    if not (isinstance(block, Element) and isinstance(block.content, Table)):
        return False
    return any(_ZERO.fullmatch(str(cell)) for row in block.content.rows for cell in row)


def _position(anchor: Node) -> list[int]:
    return [to_int(anchor.findtext(f".//{{*}}from/{{*}}{axis}")) for axis in ("row", "col")]


def _read_anchor(node: Node, part: Part, captions: Container[str]) -> Iterator[Block]:
    """Yield the shapes under a node, except the copies of form controls, known by `captions`."""
    name = local_name(node)
    if name not in ("sp", "pic", "graphicFrame"):
        for child in select_alternative(node) if name == "AlternateContent" else node:
            yield from _read_anchor(child, part, captions)
    elif " ".join(body_text(node).split()) not in captions:
        yield from read_paragraphs(find(node, "txBody"))
        yield from read_graphics(node, part)


def read_cell_pictures(workbook: Part) -> Iterator[Item]:
    """Yield the pictures inside cells. They belong to the workbook, and the cells say `#VALUE!`."""
    parts = workbook.related("richValueRel")
    return to_items(PictureRef(picture) for part in parts for picture in part.related("image"))


def read_comments(sheet: Part) -> Iterator[Element]:
    """Yield a sheet's notes, and then its threaded comments."""
    threads = [
        (node.get("ref", ""), node.findtext("{*}text", ""))
        for part in sheet.related("threadedComment")
        for node in find_all(part.parse(), "threadedComment")
    ]
    # Each thread is also stored as a note, behind a paragraph about old versions of Excel.
    threaded = dict(threads)
    notes = [
        (node.get("ref", ""), to_unicode(parse_text(text), CellFont()))
        for part in sheet.related("comments")
        for node in find_all(part.parse(), "commentList/comment")
        for text in find_all(node, "text")
        if node.get("ref") not in threaded
    ]
    return (comment_element(address, text) for address, text in notes + threads if text.strip())


class _FormControl(NamedTuple):
    mark: str
    caption: str


def _form_controls(sheet: Part) -> Iterator[_FormControl]:
    """Yield a sheet's check boxes, option buttons, buttons and labels."""
    shapes = [shape for part in sheet.related("vmlDrawing") for shape in _vml_shapes(part)]
    # Excel stores a tick with the shape. LibreOffice stores it only in a part of its own.
    has_own_ticks = any("x:checked" in shape for shape in shapes)
    ticks = _ticks_in_control_parts(sheet)
    for shape in shapes:
        kind = shape["x:clientdata"].get("objecttype", "").lower()
        words = "".join(shape["v:textbox"].itertext()).split() if "v:textbox" in shape else []
        if kind in _TICKABLE_KINDS:
            own = "x:checked" in shape and is_on(shape["x:checked"].text)
            is_ticked = own if has_own_ticks else next(ticks, False)
            yield _FormControl("☒" if is_ticked else "☐", " ".join(words))
        elif words and kind != "note":
            yield _FormControl("", " ".join(words))


def _vml_shapes(part: Part) -> Iterator[dict[str, Node]]:
    """Yield each control's elements by tag. VML is parsed as HTML, since it may be malformed."""
    root = etree.HTML(part.read(), etree.HTMLParser(encoding="utf-8"))
    for shape in () if root is None else root.iter("v:shape"):
        if "x:clientdata" in (nodes := {str(node.tag): node for node in shape.iter()}):
            yield nodes


def _ticks_in_control_parts(sheet: Part) -> Iterator[bool]:
    if not sheet.first("ctrlProp"):
        return
    # Rows are scanned too, only so that each is freed.
    listed = (sheet.target(node.get(R + "id")) for node in sheet.scan("row", "control"))
    for part in filter(None, dict.fromkeys(listed)):
        if part.root.get("objectType", "").lower() in _TICKABLE_KINDS:
            yield part.root.get("checked") == "Checked"
