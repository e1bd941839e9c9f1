"""Read the shapes of a slide, a notes page, a layout or a master, in reading order.

A group stays together. A placeholder inherits its position and its styles from the layout and the
master. A shape that is animated may move or change colour, so it is never taken for unseen.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from docflow.model.elements import Category, Element, Inline, ReadWarning, Style
from docflow.model.geometry import Box
from docflow.reading.hidden import left_out
from docflow.reading.ooxml.blocks import (
    Block,
    PictureRef,
    as_margin,
    has_content,
    heading_text,
    is_paragraph,
    paragraph_text,
    without,
)
from docflow.reading.ooxml.code_blocks import BLANK_LINE, with_code_blocks
from docflow.reading.ooxml.drawingml import Backdrop, font_colour, read_paragraphs
from docflow.reading.ooxml.frames import Frame
from docflow.reading.ooxml.graphics import read_graphics
from docflow.reading.ooxml.nodes import (
    Node,
    attribute,
    find,
    find_all,
    is_on,
    local_name,
    select_alternative,
    to_float,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.runs import shared_style, shows_emphasis
from docflow.reading.slides import geometry
from docflow.reading.slides.order import Shape, in_reading_order
from docflow.reading.slides.scene import EVERYWHERE, Layer, Scene, text_reach
from docflow.reading.slides.tables import read_table
from docflow.text import spans

if TYPE_CHECKING:
    from docflow.reading.ooxml.canvas import Canvas

HIDDEN_GROUP_NAME = "docflow-hidden"
"""The name of a group that stands around a hidden shape while its file is converted."""

_MARGINS = {
    "hdr": Category.HEADER,
    "ftr": Category.FOOTER,
    "dt": Category.FOOTER,
    "sldNum": Category.PAGE_NUMBER,
}
_ROLES = {"title": "title", "ctrTitle": "title"} | {kind: kind for kind in _MARGINS}
_SHAPE_TAGS = ("sp", "pic", "graphicFrame", "cxnSp", "contentPart")
_HIDDEN = left_out("A hidden shape", "hidden-content")
_COVERED = left_out("Text that an opaque shape covers", "hidden-content")
_OFF_SLIDE = replace(left_out("A shape that lies wholly outside the slide"), code="off-slide")
_SPACE = re.compile(r"\s*[\n\t]\s*|\s\s+")


@dataclass(frozen=True)
class _Group:
    """What the groups around a shape do to it."""

    frames: Sequence[Node] = ()
    """Their transforms, the innermost first."""
    is_hidden: bool = False
    animated: tuple[str | None, ...] = ()
    """The ids of those that are animated, and the shape's own if it is."""


@dataclass
class ShapeTree:
    """The shapes (`p:spTree`) of one slide, notes page, layout or master."""

    part: Part
    root: Node
    number: int
    """The slide's number as it is shown."""
    bounds: Box | None = None
    """The slide's box. Without it, shapes get no box and keep the order of the file."""
    scene: Scene | None = None
    """What lies beneath, to which these shapes are added. Without it, no text is invisible."""
    templates: Sequence[Part] = ()
    """The layout, then the master."""
    _texts: list[tuple[Shape, Box, int]] = field(default_factory=list)
    """Each text that could be covered, its reach, and the index of the first layer above it."""
    _pictures: list[tuple[Shape, Node, Box | None]] = field(default_factory=list)
    """Each shape with a picture, its node, and the slide's box unless the shape may move."""

    def shapes(self) -> list[Shape]:
        """Return the shapes that have content, in reading order."""
        # A slide-number field stores a stale number, or a prompt such as `<number>`.
        for text in find_all(self.root, ".//fld[@type='slidenum']/t"):
            text.text = str(self.number)
        tree = find(self.root, "cSld/spTree")
        if self._canvas and self.bounds and (background := find(self.root, "cSld/bg")) is not None:
            self._canvas.add([background], Frame.around(self.bounds), ())
        shapes = [] if tree is None else self._read_group(tree, _Group())
        for shape, reach, first_above in self._texts:
            if self.scene and self.scene.is_covered(reach, first_above):
                shape.blocks = [_COVERED]
        for shape, node, bounds in self._pictures:
            shape.blocks = self.with_covers(node, shape.blocks, bounds)
        if shows_emphasis(self.part.package.source):
            _find_code(shapes)
        for shape in shapes:
            if shape.role == "title":
                shape.blocks = _merge_into_title(shape.blocks)
            elif shape.role in _MARGINS:
                shape.blocks = as_margin(_MARGINS[shape.role], shape.blocks)
        return shapes

    def with_covers(self, node: Node, blocks: list[Block], bounds: Box | None) -> list[Block]:
        """Return the blocks of a shape or the background, with the shapes that hide its picture."""
        return self._canvas.with_covers(node, blocks, bounds) if self._canvas else blocks

    @cached_property
    def _canvas(self) -> "Canvas | None":
        if not self.scene or find(self.root, ".//blip") is None:
            return None
        from docflow.reading.ooxml.canvas import Canvas  # Only pictures need it.

        return Canvas(self.part, self.scene.theme)

    @cached_property
    def _animated_ids(self) -> set[str | None]:
        return {target.get("spid") for target in self.root.iter("{*}spTgt")}

    @property
    def _is_template(self) -> bool:
        return local_name(self.root) in ("sldLayout", "sldMaster")

    @property
    def _keeps_hidden(self) -> bool:
        return self.part.package.source.keeps_hidden

    def _read_group(self, node: Node, group: _Group) -> list[Shape]:
        members = [shapes for child in node if (shapes := self._read_member(child, group))]
        return [shape for member in in_reading_order(members) for shape in member]

    def _read_member(self, node: Node, group: _Group) -> list[Shape]:
        """Read one shape, or all the shapes of a group."""
        if (name := local_name(node)) == "AlternateContent":
            return self._read_group(select_alternative(node), group)
        is_hidden = is_on(attribute(node, "*/cNvPr", "hidden"))
        identifier = attribute(node, "*/cNvPr", "id")
        group = _Group(
            [*find_all(node, "grpSpPr/xfrm"), *group.frames],
            group.is_hidden or is_hidden or attribute(node, "*/cNvPr", "name") == HIDDEN_GROUP_NAME,
            (*group.animated, identifier) if identifier in self._animated_ids else group.animated,
        )
        if name == "grpSp":
            return self._read_group(node, group)
        # A template's placeholder holds only a prompt, and is not drawn.
        if name not in _SHAPE_TAGS or (self._is_template and _role(node)):
            return []
        shape = self._read_shape([node, *self._inherited_placeholders(node)], group)
        return [shape] if shape.blocks else []

    def _read_shape(self, lineage: list[Node], group: _Group) -> Shape:
        """Read a shape, given with the placeholders that it inherits from, and paint it."""
        node = lineage[0]
        role = _role(node) or ("sldNum" if _is_slide_number(node) else None)
        if group.is_hidden and not self._keeps_hidden:
            return self._left_out(lineage, _HIDDEN)
        frames = [f for n in lineage for f in find_all(n, "spPr/xfrm") + find_all(n, "xfrm")][:1]
        if not (frames and self.bounds):
            self._paint(lineage, EVERYWHERE, EVERYWHERE, group)
            return Shape(list(self._read_content(lineage, None)), role=role)
        frame = Frame.of(frames[0], group.frames)
        box = frame.box
        reach = text_reach(lineage, box)
        # A title is often moved off its slide, to name the slide in the outline.
        is_kept = role == "title" or group.animated or self._keeps_hidden
        if not (is_kept or geometry.clip(reach, self.bounds)):
            # Beside a template lie its designer's guides, which are no part of any deck.
            return Shape([]) if self._is_template else self._left_out(lineage, _OFF_SLIDE)
        backdrop = self._paint(lineage, box, reach, replace(group, frames=[*frames, *group.frames]))
        blocks = list(self._read_content(lineage, backdrop))
        shape = Shape(blocks, geometry.clip(box, self.bounds), role)
        if self.scene and not is_kept and blocks and all(map(is_paragraph, blocks)):
            self._texts.append((shape, reach, len(self.scene.layers)))
        if self._canvas:  # Shapes that are animated as one group stay over each other.
            self._canvas.add(lineage, frame, group.animated)
        if any(isinstance(block, PictureRef) for block in blocks):
            self._pictures.append((shape, node, None if group.animated else self.bounds))
        return shape

    def _paint(self, lineage: list[Node], box: Box, reach: Box, group: _Group) -> Backdrop | None:
        """Add a shape to the scene, and return the backdrop of its text."""
        if (scene := self.scene) is None:
            return None
        is_level = not any(to_float(frame.get("rot")) for frame in group.frames)
        layer = scene.layer(lineage, box, is_level)
        if group.animated or box == EVERYWHERE:
            scene.layers += [Layer(EVERYWHERE, layer.paint)] if layer else []
            return None
        # A table's cells have fills of their own.
        behind = scene.behind(reach, layer if local_name(lineage[0]) == "sp" else None)
        scene.layers += [layer] if layer else []
        colours = (font_colour(node, scene.theme) for node in lineage)
        return Backdrop(scene.theme, behind, next(filter(None, colours), None))

    def _left_out(self, lineage: list[Node], warning: ReadWarning) -> Shape:
        return Shape([warning] if has_content(self._read_content(lineage, None)) else [])

    def _read_content(self, lineage: list[Node], backdrop: Backdrop | None) -> Iterator[Block]:
        node = lineage[0]
        if (table := find(node, "graphic/graphicData/tbl")) is not None:
            yield from read_table(table, self.part, backdrop)
            return
        styles = [find(ancestor, "txBody/lstStyle") for ancestor in lineage[1:]]
        if (role := _role(node)) in ("title", "body"):
            styles += [find(t.root, f"txStyles/{role}Style") for t in self.templates[-1:]]
        else:
            styles.append(find(self.part.package.main_part().root, "defaultTextStyle"))
        yield from read_paragraphs(find(node, "txBody"), self.part, styles, backdrop)
        yield from read_graphics(node, self.part)

    def _inherited_placeholders(self, node: Node) -> Iterator[Node]:
        """Yield the layout's placeholder with the same index, then the master's of that role."""
        if (role := _role(node)) is None:
            return
        for template in self.templates:
            shapes = find_all(template.root, "cSld/spTree/*")
            matches = [shape for shape in shapes if _role(shape) == role]
            if template is not self.templates[-1] and role == "body":
                matches = [shape for shape in matches if _index(shape) == _index(node)] or matches
            yield from matches[:1]


def _role(node: Node) -> str | None:
    placeholder = find(node, "*/nvPr/ph")
    return None if placeholder is None else _ROLES.get(placeholder.get("type", ""), "body")


def _is_slide_number(node: Node) -> bool:
    """Whether the shape holds only a slide-number field, as a text box from a PPT file does."""
    texts = find_all(node, "txBody/p/r") + find_all(node, "txBody/p/fld")
    return [text.get("type") for text in texts] == ["slidenum"]


def _index(node: Node) -> str | None:
    return attribute(node, "*/nvPr/ph", "idx")


def _find_code(shapes: list[Shape]) -> None:
    """Join each shape's lines of code, unless all the text, even the title, has their font."""
    blocks = (block for shape in shapes if shape.role not in _MARGINS for block in shape.blocks)
    is_typewritten = Style.CODE in shared_style(map(paragraph_text, filter(is_paragraph, blocks)))
    for shape in shapes:
        found = without(Style.CODE, shape.blocks) if is_typewritten else shape.blocks
        shape.blocks = [block for block in with_code_blocks(found) if block != BLANK_LINE]


def _merge_into_title(blocks: list[Block]) -> list[Block]:
    """Return the paragraphs as one title on one line, followed by the other blocks."""
    parts: list[Inline] = []
    for block in filter(is_paragraph, blocks):
        lines = spans.split(paragraph_text(block), _SPACE)
        parts += (part for line in lines if line for part in (" ", line))
    rest: list[Block] = [block for block in blocks if not is_paragraph(block)]
    title = Element(Category.TITLE, heading_text(spans.join(parts[1:])), 1)
    return [title, *rest] if parts else rest
