"""Read what an XLSX sheet shows besides cells: shapes, charts, pictures, controls and objects."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from lxml import etree

from docflow.model.elements import Category, Element, Table
from docflow.reading.embedded import NOT_DECODED
from docflow.reading.ooxml.blocks import Block, ObjectRef, as_margin, to_items
from docflow.reading.ooxml.canvas import Canvas
from docflow.reading.ooxml.charts import NO_VALUES
from docflow.reading.ooxml.colours import Theme
from docflow.reading.ooxml.drawingml import body_text, read_shape_text
from docflow.reading.ooxml.frames import pair
from docflow.reading.ooxml.graphics import embedded_object, read_graphics, vml_pictures
from docflow.reading.ooxml.nodes import (
    Node,
    R,
    attribute,
    find,
    find_all,
    is_on,
    local_name,
    select_alternative,
    to_int,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.workbooks.areas import Area, covered_area
from docflow.reading.workbooks.worksheet import Anchored

_ZERO = re.compile(r"\W*0[\W0]*")
_TICKABLE_KINDS = ("checkbox", "radio")
_CORNERS = [
    f"{end}/{part}" for end in ("from", "to") for part in ("col", "colOff", "row", "rowOff")
]


class _Drawing(NamedTuple):
    blocks: list[Block]
    area: Area | None = None
    is_hidden: bool = False


def read_drawings(sheet: Part, root: Node | None, zero_is_unknown: bool) -> Iterator[Anchored]:
    """Yield a sheet's drawings from the top down, and then its controls and embedded objects.

    `root` is the sheet's XML, if it is XML. With `zero_is_unknown`, a chart that has a zero was
    never calculated, and becomes a warning.
    """
    shapes = [shape for part in sheet.related("vmlDrawing") for shape in _vml_shapes(part)]
    captions = set(filter(None, map(_caption, shapes)))
    drawings = [
        drawing for part in sheet.related("drawing") for drawing in _read_drawing(part, captions)
    ]
    drawings += (*_form_controls(sheet, root, shapes), *_objects(sheet, root, shapes))
    for blocks, area, is_hidden in drawings:
        checked = [NO_VALUES if zero_is_unknown and _is_chart_with_zero(b) else b for b in blocks]
        yield Anchored(to_items(checked), area, is_hidden)


def _read_drawing(part: Part, captions: Container[str]) -> Iterator[_Drawing]:
    root = part.parse()
    canvas = Canvas(part, Theme.of(part.package.main_part()))
    if find(root, ".//blip") is not None and not part.package.source.keeps_hidden:
        for anchor in root:
            canvas.add_all(anchor, None if _states_its_place(anchor) else anchor)
    for anchor in sorted(root, key=_position):
        for shape, is_hidden in _shapes(anchor, captions):
            blocks = [*read_shape_text(shape, part), *read_graphics(shape, part)]
            yield _Drawing(canvas.with_covers(shape, blocks), _area(anchor), is_hidden)


def _states_its_place(anchor: Node) -> bool:
    """Whether a drawing has its offset on the sheet, as Excel writes it, and not only its cells."""
    starts = [to_int(node.text) for node in find_all(anchor, ".//from/*")]
    return bool(pair(find(anchor, ".//xfrm"), "off") or (starts and not any(starts)))


def _is_chart_with_zero(block: Block) -> bool:
    if not (isinstance(block, Element) and isinstance(block.content, Table)):
        return False
    return any(_ZERO.fullmatch(str(cell)) for row in block.content.rows for cell in row)


def _position(anchor: Node) -> list[int]:
    return [to_int(anchor.findtext(f".//{{*}}from/{{*}}{axis}")) for axis in ("row", "col")]


def _area(anchor: Node) -> Area | None:
    """Return the cells between an anchor's corners, if the drawing shrinks with them."""
    nodes = [find(anchor, f".//{path}") for path in _CORNERS]
    numbers = [to_int(node.text) for node in nodes if node is not None]
    keeps_size = anchor.get("editAs") in ("oneCell", "absolute")
    return None if keeps_size or len(numbers) < len(nodes) else covered_area(numbers)


def _shapes(
    node: Node, captions: Container[str], is_hidden: bool = False
) -> Iterator[tuple[Node, bool]]:
    """Yield each shape under a node, and whether it is hidden.

    The copies of form controls, known by `captions`, are skipped.
    """
    name = local_name(node)
    if name in ("sp", "pic", "graphicFrame", "grpSp"):
        is_hidden |= is_on(attribute(node, "*/cNvPr", "hidden"))
    if name not in ("sp", "pic", "graphicFrame"):
        for child in select_alternative(node) if name == "AlternateContent" else node:
            yield from _shapes(child, captions, is_hidden)
    elif " ".join(body_text(node).split()) not in captions and find(node, ".//compatExt") is None:
        yield node, is_hidden


_VmlShape = dict[str, Node]
"""A VML shape's elements, by tag."""


def _vml_shapes(part: Part) -> Iterator[_VmlShape]:
    """Yield the shapes of controls and objects. VML is parsed as HTML, as it may be malformed."""
    root = etree.HTML(part.read(), etree.HTMLParser(encoding="utf-8"))
    for shape in () if root is None else root.iter("v:shape"):
        nodes = {str(node.tag): node for node in shape.iter()}
        if "x:clientdata" in nodes and _kind(nodes) != "note":
            yield nodes


def _kind(shape: _VmlShape) -> str:
    return shape["x:clientdata"].get("objecttype", "").lower()


def _caption(shape: _VmlShape) -> str:
    return " ".join("".join(shape["v:textbox"].itertext()).split()) if "v:textbox" in shape else ""


def _placed(blocks: list[Block], shape: _VmlShape | None) -> _Drawing:
    """Give blocks the place and the visibility of their VML shape."""
    if shape is None:
        return _Drawing(blocks)
    corners = re.findall(r"\d{1,9}", shape["x:anchor"].text or "") if "x:anchor" in shape else []
    area = covered_area(list(map(int, corners))) if len(corners) == len(_CORNERS) else None
    style = shape["v:shape"].get("style", "").replace(" ", "")
    return _Drawing(blocks, area, "visibility:hidden" in style)


def _form_controls(
    sheet: Part, root: Node | None, shapes: Sequence[_VmlShape]
) -> Iterator[_Drawing]:
    """Yield a sheet's check boxes, option buttons, buttons and labels."""
    # Excel stores a tick with the shape. LibreOffice stores it only in a part of its own.
    has_own_ticks = any("x:checked" in shape for shape in shapes)
    ticks = _ticks_in_control_parts(sheet, root)
    for shape in shapes:
        text = _caption(shape)
        if _kind(shape) in _TICKABLE_KINDS:
            own = "x:checked" in shape and is_on(shape["x:checked"].text)
            is_ticked = own if has_own_ticks else next(ticks, False)
            text = f"{'☒' if is_ticked else '☐'} {text}".strip()
        yield _placed([Element(Category.UNCATEGORIZED_TEXT, text)], shape)


def _ticks_in_control_parts(sheet: Part, root: Node | None) -> Iterator[bool]:
    listed = (sheet.target(node.get(R + "id")) for node in find_all(root, ".//control"))
    forms = set(sheet.related("ctrlProp"))
    for part in filter(None, dict.fromkeys(listed)):
        if part in forms and part.root.get("objectType", "").lower() in _TICKABLE_KINDS:
            yield part.root.get("checked") == "Checked"


def _objects(sheet: Part, root: Node | None, shapes: Sequence[_VmlShape]) -> Iterator[_Drawing]:
    """Yield the embedded files, and then the other VML pictures, as of printed headers."""
    pictures = vml_pictures(sheet)
    by_id = {s["v:shape"].get("o:spid") or s["v:shape"].get("id"): s for s in shapes}
    # Each object is listed twice, for new and for old versions of Excel.
    listed = {(n.get("shapeId"), n.get(R + "id")): n for n in find_all(root, ".//oleObject")}
    for (shape_id, _), node in listed.items():
        name = f"_x0000_s{shape_id}"
        yield _placed(list(embedded_object(node, sheet, pictures.pop(name, None))), by_id.get(name))
    read = {sheet.target(identifier) for _, identifier in listed}
    for part in (*sheet.related("oleObject"), *sheet.related("package")):
        if part not in read:
            yield _Drawing([ObjectRef(part)])
    for name, picture in pictures.items():
        blocks = [picture] if name in by_id else as_margin(Category.HEADER, [picture])
        yield _placed(blocks, by_id.get(name))
    if sheet.first("control"):
        yield _Drawing([NOT_DECODED])
