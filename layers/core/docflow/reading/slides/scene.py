"""Track what a slide paints, to tell which colours lie behind a text and which text is covered.

Shapes are known only by their boxes, so every doubt is settled in favour of keeping the text.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ooxml.colours import NoColour, Paint, Theme
from docflow.reading.ooxml.frames import EMU_PER_POINT
from docflow.reading.ooxml.nodes import Node, attribute, find, find_all, local_name, to_float

EVERYWHERE: Box = (-math.inf, -math.inf, math.inf, math.inf)

_MAX_LAYERS = 300
"""How many of the shapes beneath or above a text are looked at. It bounds the time of a map."""
_MIN_BAR_POINTS = 6
"""A line that is this wide can be a text's background."""
_DEFAULT_SIZE_POINTS = 18
_CHARACTER_WIDTH_EM, _LINE_HEIGHT_EM = 0.5, 1.2
_TOLERANCE_POINTS = 1


class Layer(NamedTuple):
    """The area that one shape paints."""

    box: Box
    paint: Paint
    fills_box: bool = False
    """Whether it is a level rectangle, and is there for the whole of the slide's showing."""

    def covers(self, box: Box) -> bool:
        x0, y0, x1, y1 = _grown(self.box, _TOLERANCE_POINTS, _TOLERANCE_POINTS)
        return self.fills_box and x0 <= box[0] and y0 <= box[1] and box[2] <= x1 and box[3] <= y1


@dataclass
class Scene:
    """A slide's background, and the layers that are painted on it so far, from the bottom up."""

    theme: Theme
    background: Paint
    layers: list[Layer] = field(default_factory=list)

    def behind(self, box: Box, own: Layer | None = None) -> list[Paint]:
        """Return each colour that may show in a box. `own` is the layer of the text's shape."""
        paints = []
        # A shape of any outline keeps its text inside it.
        layers = [own._replace(fills_box=True)] if own else []
        for layer in (*layers, *islice(reversed(self.layers), _MAX_LAYERS)):
            if geometry.intersects(layer.box, box):
                paints.append(layer.paint)
                if layer.covers(box):
                    return paints
        return [*paints, self.background if len(self.layers) <= _MAX_LAYERS else NoColour.UNKNOWN]

    def is_covered(self, box: Box, first_above: int) -> bool:
        """Whether an opaque rectangle, among the layers from this index up, lies over the box."""
        above = self.layers[first_above : first_above + _MAX_LAYERS]
        return any(isinstance(layer.paint, tuple) and layer.covers(box) for layer in above)

    def layer(self, lineage: Sequence[Node], box: Box, is_level: bool) -> Layer | None:
        """Return what a shape paints. `lineage` is the shape and the placeholders it inherits."""
        shape = lineage[0]
        if local_name(shape) not in ("sp", "cxnSp") or shape.get("useBgFill") in ("1", "true"):
            return Layer(box, NoColour.UNKNOWN)
        width = to_float(attribute(shape, "spPr/ln", "w")) / EMU_PER_POINT
        if width >= _MIN_BAR_POINTS and find(shape, "spPr/ln/noFill") is None:
            return Layer(_grown(box, width / 2, width / 2), NoColour.UNKNOWN)
        paint = next(filter(None, self._fills(lineage)), NoColour.CLEAR)
        if paint is NoColour.CLEAR:  # The shadow of a shape with no fill is that of its text.
            has_shadow = any(find(node, "spPr/effectLst/*") is not None for node in lineage)
            return Layer(box, NoColour.UNKNOWN) if has_shadow else None
        outlines = [
            found for node in lineage for found in find_all(node, "spPr/*") if _is_outline(found)
        ]
        return Layer(box, paint, is_level and all(o.get("prst") == "rect" for o in outlines[:1]))

    def _fills(self, lineage: Sequence[Node]) -> Iterator[Paint | None]:
        for node in lineage:
            yield self.theme.fill(find(node, "spPr"))
            yield self.theme.styled_fill(find(node, "style/fillRef"))


def text_reach(lineage: Sequence[Node], box: Box) -> Box:
    """Return a shape's box, grown by as much as its text is estimated to overflow it."""
    body = find(lineage[0], "txBody")
    settings = [found for node in lineage for found in find_all(node, "txBody/bodyPr")]
    wraps = next(filter(None, (found.get("wrap") for found in settings)), "square") != "none"
    scale = (
        to_float((attribute(body, "bodyPr/normAutofit", "fontScale") or "1e5").rstrip("%")) / 1e5
    )
    width, height = max(box[2] - box[0], 1), box[3] - box[1]
    text_width = text_height = 0.0
    for paragraph in find_all(body, "p"):
        sizes = [to_float(run.get("sz")) / 100 for run in find_all(paragraph, "r/rPr")]
        size = (max(sizes, default=0) or _DEFAULT_SIZE_POINTS) * scale
        length = (
            sum(len(t.text or "") for t in find_all(paragraph, "*/t")) * size * _CHARACTER_WIDTH_EM
        )
        line_count = max(math.ceil(length / width), 1) if wraps else 1
        text_width = max(text_width, 0 if wraps else length)
        text_height += (line_count + len(find_all(paragraph, "br"))) * size * _LINE_HEIGHT_EM
    return _grown(box, max(text_width - width, 0), max(text_height - height, 0))


def _is_outline(node: Node) -> bool:
    return local_name(node) in ("prstGeom", "custGeom")


def _grown(box: Box, x: float, y: float) -> Box:
    return box[0] - x, box[1] - y, box[2] + x, box[3] + y
