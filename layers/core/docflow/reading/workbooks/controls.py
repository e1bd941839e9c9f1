"""A sheet's check boxes, option buttons, buttons and labels."""

from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from docflow.reading.ooxml.nodes import Node, R, is_on
from docflow.reading.ooxml.package import Part

_CAN_BE_TICKED = ("checkbox", "radio")


class Control(NamedTuple):
    mark: str
    caption: str


def controls(sheet: Part) -> Iterator[Control]:
    shapes = [shape for part in sheet.related("vmlDrawing") for shape in _shapes(part)]
    # Excel stores a tick with the shape. LibreOffice stores it only in a part of its own.
    has_own_ticks = any("x:checked" in shape for shape in shapes)
    ticks = _ticks_stored_apart(sheet)
    for shape in shapes:
        kind = shape["x:clientdata"].get("objecttype", "").lower()
        words = "".join(shape["v:textbox"].itertext()).split() if "v:textbox" in shape else []
        if kind in _CAN_BE_TICKED:
            own = "x:checked" in shape and is_on(shape["x:checked"].text)
            is_ticked = own if has_own_ticks else next(ticks, False)
            yield Control("☒" if is_ticked else "☐", " ".join(words))
        elif words and kind != "note":
            yield Control("", " ".join(words))


def _shapes(part: Part) -> Iterator[dict[str, Node]]:
    """What each shape holds, by tag. Excel's VML is not always well-formed, and HTML is lenient."""
    root = etree.HTML(part.read(), etree.HTMLParser(encoding="utf-8"))
    for shape in () if root is None else root.iter("v:shape"):
        if "x:clientdata" in (nodes := {str(node.tag): node for node in shape.iter()}):
            yield nodes


def _ticks_stored_apart(sheet: Part) -> Iterator[bool]:
    if not sheet.first("ctrlProp"):
        return
    # Rows are asked for only so that each is dropped from memory.
    listed = (sheet.target(node.get(R + "id")) for node in sheet.scan("row", "control"))
    for part in filter(None, dict.fromkeys(listed)):
        if part.root.get("objectType", "").lower() in _CAN_BE_TICKED:
            yield part.root.get("checked") == "Checked"
