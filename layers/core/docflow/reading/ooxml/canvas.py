"""Find the opaque shapes and pictures that lie over each picture, so that OCR skips those parts.

Only what is certain to hide is a cover. A fill is not looked at unless a picture lies beneath it.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ooxml.blocks import Block, PictureRef
from docflow.reading.ooxml.colours import FILLS, Theme, to_fraction
from docflow.reading.ooxml.frames import CORNERS, Frame
from docflow.reading.ooxml.nodes import (
    Node,
    R,
    attribute,
    find,
    find_all,
    is_on,
    local_name,
    select_alternative,
)
from docflow.reading.ooxml.outlines import outline
from docflow.reading.ooxml.package import Part
from docflow.reading.pending_pictures import Cover

_SHAPES = ("sp", "wsp", "pic")
_GROUPS = ("grpSp", "wgp", "wpc")
_NAMING_PATHS = ("cNvPr", "nvSpPr/cNvPr", "nvPicPr/cNvPr", "nvGrpSpPr/cNvPr")
_IN_PLACE = Frame(0, 1, 1j)
_MAX_SHAPES_ABOVE = 1000
"""This bounds the time of a map or a mosaic."""
_MIN_OPAQUE_ALPHA = 0.95
_WHOLE: Box = (0, 0, 1, 1)


@dataclass
class _Shape:
    lineage: Sequence[Node]
    frame: Frame
    space: Hashable
    canvas: "Canvas"

    @cached_property
    def box(self) -> Box:
        return self.frame.box

    @cached_property
    def cover(self) -> Cover | None:
        """What it hides, in the canvas's coordinates."""
        forms = [
            f for n in self.lineage for k in ("prst", "cust") for f in find_all(n, f"spPr/{k}Geom")
        ]
        if not (self.frame.area and (shares := outline(next(iter(forms), None), self.frame))):
            return None
        points = tuple(map(self.frame.point, shares))
        if (fill := _picture_fill(self.lineage[0])) is None:
            return Cover(points) if _is_opaque(self.lineage, self.canvas.theme) else None
        picture = self.canvas.part.target(attribute(fill, "blip", R + "embed"))
        return Cover(points, picture.read()) if picture and _is_solid_picture(fill) else None


@dataclass
class Canvas:
    """The shapes of a slide, a sheet or a Word paragraph, from the bottom up."""

    part: Part
    theme: Theme
    _shapes: list[_Shape] = field(default_factory=list)
    _indexes: dict[Node, int] = field(default_factory=dict)

    def add(self, lineage: Sequence[Node], frame: Frame, space: Hashable = None) -> None:
        """Lay a shape on top. `lineage` is the shape and the placeholders that it inherits from.

        Shapes hide each other only within one `space`, in which their relative places are fixed.
        """
        self._indexes[lineage[0]] = len(self._shapes)
        self._shapes.append(_Shape(lineage, frame, space, self))

    def add_all(
        self, holder: Node, space: Hashable, within: Frame = _IN_PLACE, groups: Sequence[Node] = ()
    ) -> None:
        """Lay on the visible shapes that a node holds, and those in its groups.

        `within` is where the unit square of their coordinates is on the canvas.
        """
        for node in holder:
            if any(is_on(attribute(node, path, "hidden")) for path in _NAMING_PATHS):
                continue
            if (name := local_name(node)) == "AlternateContent":
                self.add_all(select_alternative(node), space, within, groups)
            elif name in _GROUPS:
                self.add_all(node, space, within, [*find_all(node, "grpSpPr/xfrm"), *groups])
            elif name in _SHAPES and (transform := find(node, "spPr/xfrm")) is not None:
                self.add([node], within.inner(Frame.of(transform, groups)), space)

    def with_covers(
        self, shape: Node, blocks: Iterable[Block], bounds: Box | None = None
    ) -> list[Block]:
        """Return a shape's blocks, with what hides its picture. Nothing shows beyond `bounds`."""
        return [self._covered(shape, b, bounds) if isinstance(b, PictureRef) else b for b in blocks]

    def _covered(self, node: Node, picture: PictureRef, bounds: Box | None) -> PictureRef:
        index, fill = self._indexes.get(node), _picture_fill(node)
        if index is None or fill is None or find(fill, "tile") is not None:
            return picture
        own = self._shapes[index]
        frame = own.frame.part(_place_in_shape(fill, picture.shown or _WHOLE))
        if not frame.area:
            return picture
        box = frame.box
        covers = [
            above.cover
            for above in self._shapes[index + 1 : index + 1 + _MAX_SHAPES_ABOVE]
            if geometry.intersects(above.box, box) and above.space == own.space and above.cover
        ]
        covers += _overhangs(box, bounds) if bounds else ()
        if not covers:
            return picture
        in_shares = (c._replace(outline=tuple(map(frame.share, c.outline))) for c in covers)
        return replace(picture, covers=tuple(in_shares), box=box)


def _overhangs(box: Box, bounds: Box) -> Iterator[Cover]:
    """Yield a cover for each side on which the box reaches beyond the bounds."""
    inner = geometry.intersection((box, bounds))
    for side in range(4):
        if abs(inner[side] - box[side]) > 1:
            edges = [*box]
            edges[(side + 2) % 4] = inner[side]
            strip = Frame.around(_to_box(edges))
            yield Cover(tuple(map(strip.point, CORNERS)))


def _to_box(edges: Iterable[float]) -> Box:
    left, top, right, bottom = edges
    return left, top, right, bottom


def _picture_fill(shape: Node) -> Node | None:
    paths = ("blipFill", "spPr/blipFill", "bgPr/blipFill")
    return next((fill for path in paths for fill in find_all(shape, path)), None)


def _sides(fill: Node, path: str) -> Box:
    return _to_box(to_fraction(attribute(fill, path, side)) for side in "ltrb")


def _place_in_shape(fill: Node, shown: Box) -> Box:
    """Return where a `blipFill` draws the part of its picture that is shown, in shares."""
    cuts, insets = _sides(fill, "srcRect"), _sides(fill, "stretch/fillRect")
    scales = [(1 - insets[i] - insets[i + 2]) / (1 - cuts[i] - cuts[i + 2] or 1) for i in (0, 1)]
    return _to_box(
        insets[i % 2] + (edge - cuts[i % 2]) * scales[i % 2] for i, edge in enumerate(shown)
    )


def _is_solid_picture(fill: Node) -> bool:
    """Whether the picture fills its shape, and no effect makes any of it transparent."""
    is_padded = min(_sides(fill, "srcRect")) < 0 or max(_sides(fill, "stretch/fillRect")) > 0
    alpha = attribute(fill, "blip/alphaModFix", "amt")
    is_faded = alpha is not None and to_fraction(alpha) < _MIN_OPAQUE_ALPHA
    return not (is_padded or is_faded or find(fill, "blip/clrChange") is not None)


def _is_opaque(lineage: Sequence[Node], theme: Theme) -> bool:
    """Whether a shape has a colour, a gradient or a pattern through which nothing shows."""
    if is_on(lineage[0].get("useBgFill")):
        return True
    for node in lineage:
        if (fill := _stated_fill(node)) is not None:
            return _is_opaque_fill(fill)
        if (reference := find(node, "style/fillRef")) is not None:
            fill = theme.fill_style(reference)
            return fill is not None and _is_opaque_fill(fill) and not _has_alpha(reference)
    return False


def _stated_fill(shape: Node) -> Node | None:
    """Return a shape's own fill, or its group's if it says to use that."""
    holders = find_all(shape, "spPr") + find_all(shape, "grpSpPr")
    fill = next((fill for holder in holders for fill in holder.iterchildren(*FILLS)), None)
    if fill is not None and local_name(fill) == "grpFill":
        inherited = _stated_fill(next(shape.iterancestors()))
        return fill if inherited is None else inherited
    return fill


def _is_opaque_fill(fill: Node) -> bool:
    is_painted = local_name(fill) in ("solidFill", "gradFill", "pattFill")
    return is_painted and not _has_alpha(fill)


def _has_alpha(node: Node) -> bool:
    alphas = node.iter("{*}alpha", "{*}alphaMod")
    return any(to_fraction(alpha.get("val")) < _MIN_OPAQUE_ALPHA for alpha in alphas)
