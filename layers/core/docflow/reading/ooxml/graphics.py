"""Read pictures, charts and SmartArt, which Word, PowerPoint and Excel store in the same way."""

from collections import defaultdict
from collections.abc import Iterator

from docflow.model.elements import Category, Element
from docflow.reading.ooxml.blocks import EMBEDDED, MISSING, Block, PictureRef
from docflow.reading.ooxml.charts import read_chart
from docflow.reading.ooxml.drawingml import body_text
from docflow.reading.ooxml.nodes import Node, R, find, find_all, local_name, to_int
from docflow.reading.ooxml.package import Part

_EMBEDDED_TAGS = ("OLEObject", "oleObj", "control", "videoFile", "audioFile")
GRAPHIC_TAGS = frozenset({"blip", "imagedata", "chart", "relIds", *_EMBEDDED_TAGS})


def read_graphics(shape: Node, part: Part) -> Iterator[Block]:
    """Yield the blocks of every graphic under a node, except pictures used as bullets."""
    for node in shape.iter(*(f"{{*}}{name}" for name in GRAPHIC_TAGS)):
        if next(node.iterancestors("{*}buBlip"), None) is None:
            yield from read_graphic(node, part)


def read_graphic(node: Node, part: Part) -> Iterator[Block]:
    """Yield the blocks of one graphic. The node's name must be in `GRAPHIC_TAGS`."""
    match local_name(node):
        case "blip":
            # An SVG may be stored with no fallback bitmap.
            stored = (found.get(R + "embed") for found in node.iter("{*}blip", "{*}svgBlip"))
            yield _picture(part, next(filter(None, stored), None))
        case "imagedata":
            if identifier := node.get(R + "id") or node.get(R + "href"):
                yield _picture(part, identifier)
        case "chart":
            target = part.target(node.get(R + "id"))
            yield from read_chart(target) if target else [MISSING]
        case "relIds":
            target = part.target(node.get(R + "dm"))
            yield from _diagram(target) if target else [MISSING]
        case _:
            yield EMBEDDED


def _picture(part: Part, relationship_id: str | None) -> Block:
    target = part.target(relationship_id)
    return PictureRef(target) if target else MISSING


def _diagram(part: Part) -> Iterator[Block]:
    """Yield SmartArt as the nested list that its text pane shows, and then its pictures."""
    root = part.parse()
    points = {point.get("modelId"): point for point in find_all(root, "ptLst/pt")}
    children: dict[str | None, list[str | None]] = defaultdict(list)
    for link in sorted(find_all(root, "cxnLst/cxn"), key=lambda link: to_int(link.get("srcOrd"))):
        if link.get("type", "parOf") == "parOf":
            children[link.get("srcId")] += map(link.get, ("parTransId", "destId", "sibTransId"))
    starts = sorted(points, key=lambda key: points[key].get("type") != "doc")
    waiting = [(key, 0) for key in reversed(starts)]
    while waiting:
        key, depth = waiting.pop()
        if (point := points.pop(key, None)) is not None:
            if text := body_text(find(point, "t")):
                yield Element(Category.LIST_ITEM, text, max(depth, 1))
            waiting += [(child, depth + 1) for child in reversed(children[key])]
    for blip in find_all(root, ".//blip"):
        yield from read_graphic(blip, part)
