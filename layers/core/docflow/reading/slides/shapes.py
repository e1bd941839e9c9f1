"""The shapes on one sheet: a slide, its notes page, its layout or its master.

A group stays together. A placeholder takes its place and its bullets from the layout and master.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from docflow.model.elements import Category, ReadWarning
from docflow.model.geometry import Box
from docflow.reading.ooxml.blocks import HIDDEN, Block, Paragraph, classify_as
from docflow.reading.ooxml.graphics import graphics_in
from docflow.reading.ooxml.nodes import (
    Node,
    attribute,
    find,
    find_all,
    is_on,
    local_name,
    select_alternative,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.paragraphs import paragraphs
from docflow.reading.slides import geometry
from docflow.reading.slides.tables import grid

_MARGINS = {
    "hdr": Category.HEADER,
    "ftr": Category.FOOTER,
    "dt": Category.FOOTER,
    "sldNum": Category.PAGE_NUMBER,
}
_FAMILIES = {"title": "title", "ctrTitle": "title"} | {kind: kind for kind in _MARGINS}
_OFF_SLIDE = ReadWarning("off-slide", "A shape that lies wholly outside the slide is left out.")
_ROW_TOLERANCE_IN_POINTS = 6
_MOST_COLUMNS = 8
_BODY_IN_HEADINGS = 2


@dataclass
class Shape:
    blocks: list[Block]
    box: Box | None = None
    role: str | None = None
    """For a placeholder: `title`, `body`, or the name of a margin."""


@dataclass
class Sheet:
    part: Part
    root: Node
    number: int
    """The slide's number as it is shown."""
    bounds: Box | None
    templates: Sequence[Part] = ()
    """The layout, then the master."""

    def shapes(self) -> list[Shape]:
        # What these fields store is stale, or a prompt such as `<number>`.
        for text in find_all(self.root, ".//fld[@type='slidenum']/t"):
            text.text = str(self.number)
        tree = find(self.root, "cSld/spTree")
        return [] if tree is None else self._group(tree, ())

    def _group(self, group: Node, frames: Sequence[Node]) -> list[Shape]:
        members = [shapes for node in group if (shapes := self._member(node, frames))]
        return [shape for member in _in_reading_order(members) for shape in member]

    def _member(self, node: Node, frames: Sequence[Node]) -> list[Shape]:
        if local_name(node) == "AlternateContent":
            return self._group(select_alternative(node), frames)
        if is_on(attribute(node, "*/cNvPr", "hidden")):
            return [Shape([HIDDEN])]
        if local_name(node) == "grpSp":
            return self._group(node, [*find_all(node, "grpSpPr/xfrm"), *frames])
        lineage = [node, *self._ancestors(node)]
        role = _role(node) or ("sldNum" if _is_slide_number(node) else None)
        shape = Shape(list(self._content(node, lineage)), role=role)
        if not shape.blocks:
            return []
        placed = [f for n in lineage for f in find_all(n, "spPr/xfrm") + find_all(n, "xfrm")]
        if placed and self.bounds:
            shape.box = geometry.clipped(geometry.box(placed[0], frames), self.bounds)
            # A title is often parked beside its slide, to name it without being seen.
            if shape.box is None and shape.role != "title":
                return [Shape([_OFF_SLIDE])]
        if shape.role == "title":
            shape.blocks = _as_one_heading(shape.blocks)
        elif shape.role in _MARGINS:
            classify_as(_MARGINS[shape.role], shape.blocks)
        return [shape]

    def _content(self, node: Node, lineage: list[Node]) -> Iterator[Block]:
        if (table := find(node, "graphic/graphicData/tbl")) is not None:
            yield grid(table, self.part)
            return
        styles = [find(ancestor, "txBody/lstStyle") for ancestor in lineage[1:]]
        if _role(node) == "body" and self.templates:
            styles.append(find(self.templates[-1].root, "txStyles/bodyStyle"))
        yield from paragraphs(find(node, "txBody"), styles)
        yield from graphics_in(node, self.part)

    def _ancestors(self, node: Node) -> Iterator[Node]:
        """A layout's placeholder is matched by its index, and a master's by its role."""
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
    return None if placeholder is None else _FAMILIES.get(placeholder.get("type", ""), "body")


def _is_slide_number(node: Node) -> bool:
    """In a PPT, the number is a field alone in an ordinary text box."""
    texts = find_all(node, "txBody/p/r") + find_all(node, "txBody/p/fld")
    return [text.get("type") for text in texts] == ["slidenum"]


def _index(node: Node) -> str | None:
    return attribute(node, "*/nvPr/ph", "idx")


def _as_one_heading(blocks: list[Block]) -> list[Block]:
    words = [word for b in blocks if isinstance(b, Paragraph) for word in b.text.split()]
    rest: list[Block] = [block for block in blocks if not isinstance(block, Paragraph)]
    return [Paragraph(" ".join(words), Category.TITLE, 1), *rest] if words else rest


def _in_reading_order(members: list[list[Shape]]) -> Iterator[list[Shape]]:
    """From the top down, and from the left among shapes whose tops are nearly level."""
    waiting = deque(sorted(members, key=_corner))
    while waiting:
        row = [waiting.popleft()]
        while waiting and _corner(waiting[0])[0] - _corner(row[0])[0] <= _ROW_TOLERANCE_IN_POINTS:
            row.append(waiting.popleft())
        row.sort(key=lambda member: _corner(member)[1])
        # Columns with a heading each read one by one. One tall body marks the row as headings.
        has_columns = any(
            _height_under(member, below) >= _BODY_IN_HEADINGS
            for member in row
            for below in islice(waiting, _MOST_COLUMNS)
        )
        for member in row:
            yield member
            near = islice(waiting, _MOST_COLUMNS if has_columns else 0)
            if body := next((below for below in near if _height_under(member, below)), None):
                waiting.remove(body)
                yield body


def _corner(member: list[Shape]) -> tuple[float, float]:
    boxes = [shape.box for shape in member if shape.box]
    return min((b[1] for b in boxes), default=0), min((b[0] for b in boxes), default=0)


def _height_under(upper: list[Shape], lower: list[Shape]) -> float:
    return geometry.height_under(upper[-1].box, lower[0].box)
