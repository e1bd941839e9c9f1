"""Read pictures, charts, SmartArt and embedded objects, which Office programs store alike."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from docflow.model.elements import Category, ReadWarning
from docflow.model.geometry import Box
from docflow.reading.embedded import EQUATION_STREAM, NOT_DECODED, read_object
from docflow.reading.ooxml.alt_text import alt_text
from docflow.reading.ooxml.blocks import MISSING, Block, ObjectRef, PictureRef
from docflow.reading.ooxml.colours import to_fraction
from docflow.reading.ooxml.drawingml import Backdrop, read_text
from docflow.reading.ooxml.nodes import Node, R, find, find_all, is_on, local_name, to_float, to_int
from docflow.reading.ooxml.package import BAD_XML, Part
from docflow.reading.source import corrupt_on_error

_PICTURE_TAGS = ("{*}blip", "{*}imagedata")
_OBJECT_TAGS = ("{*}OLEObject", "{*}objectEmbed", "{*}oleObj")
_OTHER_TAGS = ("{*}chart", "{*}relIds", "{*}control", "{*}videoFile", "{*}audioFile")
_TAGS = (*_PICTURE_TAGS, *_OBJECT_TAGS, *_OTHER_TAGS)
GRAPHIC_TAGS = frozenset(tag.removeprefix("{*}") for tag in _TAGS)
_OFFICE = "{urn:schemas-microsoft-com:office:office}"
_VML_PARSER = etree.XMLParser(recover=True, resolve_entities=False)
_VML_SIDES = ("cropleft", "croptop", "cropright", "cropbottom")


def read_graphics(shape: Node, part: Part) -> Iterator[Block]:
    """Yield the blocks of every graphic under a node, except pictures used as bullets."""
    # Within a shape, a choice is a Mac's PDF or an object without its picture. The fallback is not.
    unused = [
        unwanted
        for unwanted in shape.iter("{*}buBlip", "{*}Choice")
        if local_name(unwanted) == "buBlip"
        or any(next(other.iter(*_TAGS), None) is not None for other in unwanted.itersiblings())
    ]
    skipped = {node for unwanted in unused for node in unwanted.iter(*_TAGS)}
    for node in shape.iter(*_TAGS):
        if node not in skipped:
            yield from read_graphic(node, part)


def read_graphic(node: Node, part: Part) -> Iterator[Block]:
    """Yield the blocks of one graphic. The node's name must be in `GRAPHIC_TAGS`."""
    match local_name(node):
        case "blip" | "imagedata":
            if _preview_beside(node) is None:  # A preview is read with its object.
                yield from _picture(node, part)
        case "chart":
            from docflow.reading.ooxml.charts import read_chart  # It is slow to import.

            target = part.target(node.get(R + "id"))
            yield from read_chart(target) if target else [MISSING]
        case "relIds":
            target = part.target(node.get(R + "dm"))
            yield from _diagram(target) if target else [MISSING]
        case "OLEObject" | "objectEmbed" | "oleObj":
            preview = _preview_beside(node)
            in_vml = vml_pictures(part).get(node.get("spid", "")) if preview is None else None
            shown = in_vml if preview is None else next(_picture(preview, part), None)
            yield from embedded_object(node, part, shown)
        case _:
            yield NOT_DECODED


def embedded_object(node: Node, part: Part, preview: Block | None) -> Iterator[Block]:
    """Yield the object of Word's `OLEObject`, PowerPoint's `oleObj` or Excel's `oleObject`."""
    values = {str(name).rpartition("}")[2].lower(): str(v).lower() for name, v in node.items()}
    program = values.get("progid", "")
    if program.startswith("tclayout"):  # The think-cell add-in puts this blank object on slides.
        return
    is_icon = is_on(values.get("showasicon")) or program.startswith("package")
    is_icon |= values.get("drawaspect", values.get("dvaspect", "")).endswith("icon")
    # Read line by line, an equation's picture would part a fraction's halves and misplace powers.
    is_equation = program.startswith(("equation", "mathtype"))
    target = part.target(node.get(R + "id"))
    if target and not program:  # LibreOffice names only some programs.
        is_equation = EQUATION_STREAM.encode("utf-16le") in target.read()
    picture = preview if isinstance(preview, PictureRef) else None
    picture = picture and replace(picture, with_text=not (is_icon or is_equation))
    if not target:
        yield from filter(None, (picture, NOT_DECODED))
    elif is_equation:  # It is read at once, since it may belong in a sentence or a cell.
        content = read_object(target.read(), part.package.source)
        yield from filter(None, (picture, *content))
    else:
        yield ObjectRef(target, picture)


def vml_pictures(owner: Part) -> dict[str, Block]:
    """Return the pictures of a slide's or a sheet's VML drawings, by their shape's id."""
    pictures: dict[str, Block] = {}
    for part in (part for part in owner.related("vmlDrawing") if part.first("image")):
        with corrupt_on_error(BAD_XML):
            root = etree.fromstring(part.read(), _VML_PARSER)
        for shape in find_all(root, ".//shape"):
            for node in find_all(shape, "imagedata"):
                name = shape.get(_OFFICE + "spid") or shape.get("id", "")
                pictures[name] = next(_picture(node, part), MISSING)
    return pictures


def _preview_beside(node: Node) -> Node | None:
    """Return the picture of the object that this node, a picture or an object, belongs to."""
    holders = [node] if local_name(node) == "oleObj" else []
    for holder in [*holders, *node.iterancestors("{*}oleObj", "{*}object", "{*}pict")][:1]:
        if local_name(holder) == "oleObj" or len([*holder.iterchildren(*_OBJECT_TAGS)]) == 1:
            preview = next(holder.iter(*_PICTURE_TAGS), None)
            return preview if node is preview or node is holder or node in holder else None
    return None


def _picture(node: Node, part: Part) -> Iterator[PictureRef | ReadWarning]:
    if local_name(node) == "blip":
        # An SVG may be stored with no fallback bitmap.
        stored = [found.get(R + "embed") for found in node.iter("{*}blip", "{*}svgBlip")]
        shown = _shown_part(node.getparent())
    else:
        stored = [node.get(name) for name in (R + "id", _OFFICE + "relid", R + "href")]
        shown = _remainder([_vml_fraction(node.get(side, "")) for side in _VML_SIDES])
        if not any(stored):
            return
    target = part.target(next(filter(None, stored), None))
    yield PictureRef(target, shown, alt_text=alt_text(node)) if target else MISSING


def _shown_part(fill: Node | None) -> Box | None:
    """Return what a `blipFill` shows: its source rectangle, less what overhangs the shape."""
    cuts, insets = (
        [0.0 if node is None else to_fraction(node.get(side)) for side in "ltrb"]
        for node in (find(fill, "srcRect"), find(fill, "stretch/fillRect"))
    )
    scales = [(1 - cuts[i] - cuts[i + 2]) / (1 - insets[i] - insets[i + 2] or 1) for i in (0, 1)]
    return _remainder([cut - min(insets[i], 0) * scales[i % 2] for i, cut in enumerate(cuts)])


def _remainder(cuts: list[float]) -> Box | None:
    """Return what is left after cuts from the left, top, right and bottom. One below 0 is none."""
    left, top, right, bottom = shares = [min(max(cut, 0), 1) for cut in cuts]
    return (left, top, 1 - right, 1 - bottom) if any(shares) else None


def _vml_fraction(value: str) -> float:
    """Parse `0.25`, `25%` or `16384f`."""
    return to_float(value.rstrip("f%")) / {"f": 65536, "%": 100}.get(value[-1:], 1)


def _diagram(part: Part) -> Iterator[Block]:
    """Yield SmartArt as the nested list that its text pane shows, and then its pictures."""
    root, backdrop = part.parse(), Backdrop.unknown(part)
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
            text, level = find(point, "t"), max(depth, 1)
            yield from read_text(text, part, Category.LIST_ITEM, backdrop, level)
            waiting += [(child, depth + 1) for child in reversed(children[key])]
    for blip in find_all(root, ".//blip"):
        yield from read_graphic(blip, part)
