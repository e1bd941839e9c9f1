"""Read what a Word paragraph holds besides text: pictures, shapes, charts and embedded objects."""

import re
from collections.abc import Callable, Iterable, Iterator

from docflow.reading.ooxml.blocks import Block
from docflow.reading.ooxml.drawingml import styled_text
from docflow.reading.ooxml.graphics import GRAPHIC_TAGS, read_graphic
from docflow.reading.ooxml.nodes import Node, R, attribute, is_on, local_name, select_alternative
from docflow.reading.ooxml.package import Part
from docflow.reading.word.hiding import HIDDEN, warn_if_filled

TextBoxReader = Callable[[Node, Node], list[Block]]
"""Takes the content of a text box, and its shape."""
CoverFinder = Callable[[Node, Iterable[Block]], Iterable[Block]]
"""Takes a graphic and its blocks, and returns them with the shapes that lie over a picture."""

_HIDDEN_STYLE = re.compile(r"visibility:\s*hidden")
_NAMING_PATHS = ("docPr", "cNvPr", "nvPicPr/cNvPr")
_LINKING_PATHS = ("cNvPr", "../../../docPr")


def read_drawing(
    node: Node, part: Part, read_text_box: TextBoxReader, with_covers: CoverFinder
) -> Iterator[Block]:
    """Yield the blocks of a `w:drawing`, a `w:pict` or a `w:object`, or of any node inside one."""
    name = local_name(node)
    if len(node) and not part.package.source.keeps_hidden and _is_hidden(node):
        yield from warn_if_filled(node, HIDDEN)
    elif name == "txbxContent":
        shape = next(node.iterancestors("{*}wsp", "{*}textbox"), node)
        is_vml = local_name(shape) == "textbox"
        yield from read_text_box(node, next(shape.iterancestors()) if is_vml else shape)
    elif name in GRAPHIC_TAGS:
        yield from with_covers(node, read_graphic(node, part))
    elif name in ("textpath", "txBody"):  # WordArt and watermarks; shapes from a slide
        if text := node.get("string", "").strip() or styled_text(node):
            yield text
    else:
        for child in select_alternative(node) if name == "AlternateContent" else node:
            yield from read_drawing(child, part, read_text_box, with_covers)


def shape_link(shape: Node, part: Part) -> str | None:
    """Return where a click on a shape leads."""
    clicks = (attribute(shape, f"{path}/hlinkClick", R + "id") for path in _LINKING_PATHS)
    return next(filter(None, map(part.address, clicks)), shape.get("href"))


def _is_hidden(shape: Node) -> bool:
    is_marked = any(is_on(attribute(shape, path, "hidden")) for path in _NAMING_PATHS)
    return is_marked or bool(_HIDDEN_STYLE.search(shape.get("style", "")))
