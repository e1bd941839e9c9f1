"""Place the drawings of one Word paragraph, to find the shapes that lie over its pictures.

A file does not say where its text falls on the page. So two drawings are compared only if both are
placed from the same point, and otherwise only the shapes within one group or drawing canvas are.
"""

from collections.abc import Hashable
from typing import NamedTuple

from docflow.reading.ooxml.canvas import Canvas
from docflow.reading.ooxml.frames import Frame, pair
from docflow.reading.ooxml.nodes import (
    Node,
    W,
    attribute,
    find,
    find_all,
    is_on,
    is_set,
    local_name,
    to_float,
    to_int,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.word.colours import Palette
from docflow.reading.word.page import PageBackground
from docflow.reading.word.styles import WordStyles

_UNSHOWN = (W + "del", W + "moveFrom", "{*}Fallback")
_LINE_CONTENT = (W + "t", W + "sym", W + "br", W + "object", W + "pict", "{*}oMath", "{*}inline")
_PARAGRAPH_CORNER = "column", "paragraph"
_EMU_PER_TWIP = 635


class _Place(NamedTuple):
    space: Hashable
    offset: complex = 0


def paragraph_canvas(
    paragraph: Node, part: Part, styles: WordStyles, palette: Palette, page: PageBackground
) -> Canvas:
    """Return the shapes that are anchored in a paragraph, or stand in its lines."""
    canvas = Canvas(part, palette.theme)
    drawings = [d for d in paragraph.iter("{*}inline", "{*}anchor") if _is_shown_in(paragraph, d)]
    is_overlaid = any(local_name(drawing) == "anchor" for drawing in drawings)
    first = _first_in_line(paragraph)
    for drawing in sorted(drawings, key=_height):
        if local_name(drawing) == "anchor":
            place = _anchored(drawing)
        elif drawing is first and is_overlaid and not page.has_line_grid:
            place = _at_start(drawing, styles.paragraph_layers(find(paragraph, "pPr")))
        else:
            place = None
        for holder in find_all(drawing, "graphic/graphicData"):
            space, offset = place or _Place(drawing)
            canvas.add_all(holder, space, _fitted(holder, offset, pair(drawing, "extent")))
    return canvas


def _fitted(holder: Node, offset: complex, extent: complex) -> Frame:
    """Return the transform that fits a graphic to its drawing, whose size overrules its own."""
    own = find(holder, "*/*/xfrm") if find(holder, "wpc") is None else None
    start, size = pair(own, "off"), pair(own, "ext")
    if not (size.real and size.imag and extent):
        return Frame(offset, 1, 1j)
    scaled = Frame(offset, extent.real / size.real, extent.imag / size.imag * 1j)
    return scaled._replace(origin=scaled.point(-start))


def _is_shown_in(paragraph: Node, drawing: Node) -> bool:
    run = next(drawing.iterancestors(W + "r"), None)
    is_hidden = is_on(attribute(drawing, "docPr", "hidden")) or is_set(find(run, "rPr/vanish"))
    return not is_hidden and next(drawing.iterancestors(W + "p", *_UNSHOWN)) is paragraph


def _height(drawing: Node) -> tuple[int, int]:
    """Return a sort key: behind the text, in line with it, and in front of it."""
    if local_name(drawing) == "inline":
        return 0, 0
    return -1 if is_on(drawing.get("behindDoc")) else 1, to_int(drawing.get("relativeHeight"))


def _anchored(anchor: Node) -> _Place | None:
    """Return the place of a floating drawing, if it is an offset that Word will not adjust."""
    offsets = [anchor.findtext(f"{{*}}position{axis}/{{*}}posOffset") for axis in "HV"]
    if None in offsets or is_on(anchor.get("simplePos")) or anchor.get("allowOverlap") == "0":
        return None
    across, down = (attribute(anchor, f"position{axis}", "relativeFrom") for axis in "HV")
    space = "column" if across == "margin" else across, down
    return _Place(space, complex(*map(to_float, offsets)))


def _first_in_line(paragraph: Node) -> Node | None:
    """Return what starts the paragraph's first line, unless a drawing may push the line aside."""
    if any(find(anchor, "wrapNone") is None for anchor in paragraph.iter("{*}anchor")):
        return None
    for node in paragraph.iter(*_LINE_CONTENT, W + "tab"):
        if next(node.iterancestors(W + "p", W + "pPr", *_UNSHOWN)) is paragraph:
            return node
    return None


def _at_start(inline: Node, layers: list[Node]) -> _Place | None:
    """Return the place of the drawing that starts a paragraph with these `w:pPr`, nearest first."""

    def stated(path: str, *names: str) -> str:
        values = (attribute(layer, path, name) for layer in layers for name in names)
        return next(filter(None, values), "0")

    indent = stated("ind", "left", "start")
    shifts = (
        stated("ind", "firstLine", "hanging", "leftChars", "firstLineChars"),
        stated("spacing", "before", "beforeLines", "beforeAutospacing"),
        stated("numPr/numId", "val"),
    )
    is_plain = (
        stated("jc", "val") in ("0", "left", "start", "both")
        and stated("spacing", "lineRule") != "exact"
        and not any(is_set(find(layer, name)) for layer in layers for name in ("bidi", "framePr"))
    )
    if not (is_plain and set(shifts) == {"0"} and indent.removeprefix("-").isdecimal()):
        return None
    effects = complex(*(to_float(attribute(inline, "effectExtent", side)) for side in "lt"))
    return _Place(_PARAGRAPH_CORNER, to_float(indent) * _EMU_PER_TWIP + effects)
