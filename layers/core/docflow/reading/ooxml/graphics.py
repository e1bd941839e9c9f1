"""Pictures, charts and SmartArt, which all Office programs hold in the same way."""

from collections import defaultdict
from collections.abc import Iterator

from docflow.model.elements import Category
from docflow.reading.ooxml.blocks import ABSENT, EMBEDDED, Block, Paragraph, image
from docflow.reading.ooxml.charts import chart
from docflow.reading.ooxml.nodes import Node, R, find, find_all, local_name, to_int
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.text import body_text

_EMBEDDED = ("OLEObject", "oleObj", "control", "videoFile", "audioFile")
GRAPHICS = frozenset({"blip", "imagedata", "chart", "relIds", *_EMBEDDED})


def graphics_in(shape: Node, part: Part) -> Iterator[Block]:
    for node in shape.iter(*(f"{{*}}{name}" for name in GRAPHICS)):
        if next(node.iterancestors("{*}buBlip"), None) is None:
            yield from graphic(node, part)


def graphic(node: Node, part: Part) -> Iterator[Block]:
    """`node` is one of `GRAPHICS`."""
    match local_name(node):
        case "blip":
            # An SVG may be stored with no bitmap to stand in for it.
            stored = (found.get(R + "embed") for found in node.iter("{*}blip", "{*}svgBlip"))
            yield image(part, next(filter(None, stored), None))
        case "imagedata":
            if identifier := node.get(R + "id") or node.get(R + "href"):
                yield image(part, identifier)
        case "chart":
            target = part.target(node.get(R + "id"))
            yield from chart(target) if target else [ABSENT]
        case "relIds":
            target = part.target(node.get(R + "dm"))
            yield from _diagram(target) if target else [ABSENT]
        case _:
            yield EMBEDDED


def _diagram(part: Part) -> Iterator[Block]:
    """SmartArt is a tree, and reads as the outline that its text pane shows."""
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
                yield Paragraph(text, Category.LIST_ITEM, max(depth, 1))
            waiting += [(child, depth + 1) for child in reversed(children[key])]
    for blip in find_all(root, ".//blip"):
        yield from graphic(blip, part)
