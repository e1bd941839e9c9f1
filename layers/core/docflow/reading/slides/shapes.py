"""Read the shapes of a slide, a notes page, a layout or a master, in reading order.

A group stays together. A placeholder inherits its position and bullets from the layout and master.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from docflow.model.elements import Category, Cell, Element, ReadWarning, Table
from docflow.model.geometry import Box
from docflow.reading.ooxml.blocks import (
    HIDDEN,
    Block,
    block_text,
    is_paragraph,
    split_cell,
    with_category,
)
from docflow.reading.ooxml.drawingml import body_text, read_paragraphs
from docflow.reading.ooxml.graphics import read_graphics
from docflow.reading.ooxml.nodes import (
    Node,
    attribute,
    find,
    find_all,
    is_on,
    local_name,
    select_alternative,
    to_int,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.slides import geometry

_MARGINS = {
    "hdr": Category.HEADER,
    "ftr": Category.FOOTER,
    "dt": Category.FOOTER,
    "sldNum": Category.PAGE_NUMBER,
}
_ROLES = {"title": "title", "ctrTitle": "title"} | {kind: kind for kind in _MARGINS}
_OFF_SLIDE = ReadWarning("off-slide", "A shape that lies wholly outside the slide is left out.")
_ROW_TOLERANCE_POINTS = 6
_MAX_COLUMNS = 8
_MIN_BODY_TO_HEADING_HEIGHT = 2


@dataclass
class Shape:
    """The content of one shape, and its box on the slide in points."""

    blocks: list[Block]
    box: Box | None = None
    role: str | None = None
    """For a placeholder: `title`, `body`, `hdr`, `ftr`, `dt` (date) or `sldNum`."""


@dataclass
class ShapeTree:
    """The shapes (`p:spTree`) of one slide, notes page, layout or master."""

    part: Part
    root: Node
    number: int
    """The slide's number as it is shown."""
    bounds: Box | None
    """The slide's box. Without it, shapes get no box and keep the order of the file."""
    templates: Sequence[Part] = ()
    """The layout, then the master."""

    def shapes(self) -> list[Shape]:
        """Return the shapes that have content, in reading order."""
        # A slide-number field stores a stale number, or a prompt such as `<number>`.
        for text in find_all(self.root, ".//fld[@type='slidenum']/t"):
            text.text = str(self.number)
        tree = find(self.root, "cSld/spTree")
        return [] if tree is None else self._read_group(tree, ())

    def _read_group(self, group: Node, frames: Sequence[Node]) -> list[Shape]:
        members = [shapes for node in group if (shapes := self._read_member(node, frames))]
        return [shape for member in _in_reading_order(members) for shape in member]

    def _read_member(self, node: Node, frames: Sequence[Node]) -> list[Shape]:
        """Read one shape, or all the shapes of a group. `frames` are its groups' transforms."""
        if local_name(node) == "AlternateContent":
            return self._read_group(select_alternative(node), frames)
        if is_on(attribute(node, "*/cNvPr", "hidden")):
            return [Shape([HIDDEN])]
        if local_name(node) == "grpSp":
            return self._read_group(node, [*find_all(node, "grpSpPr/xfrm"), *frames])
        lineage = [node, *self._inherited_placeholders(node)]
        role = _role(node) or ("sldNum" if _is_slide_number(node) else None)
        shape = Shape(list(self._read_content(node, lineage)), role=role)
        if not shape.blocks:
            return []
        transforms = [f for n in lineage for f in find_all(n, "spPr/xfrm") + find_all(n, "xfrm")]
        if transforms and self.bounds:
            shape.box = geometry.clip(geometry.bounding_box(transforms[0], frames), self.bounds)
            # A title is often moved off its slide, to name the slide without being seen.
            if shape.box is None and shape.role != "title":
                return [Shape([_OFF_SLIDE])]
        if shape.role == "title":
            shape.blocks = _merge_into_title(shape.blocks)
        elif shape.role in _MARGINS:
            shape.blocks = with_category(_MARGINS[shape.role], shape.blocks)
        return [shape]

    def _read_content(self, node: Node, lineage: list[Node]) -> Iterator[Block]:
        if (table := find(node, "graphic/graphicData/tbl")) is not None:
            yield from _read_table(table, self.part)
            return
        styles = [find(ancestor, "txBody/lstStyle") for ancestor in lineage[1:]]
        if _role(node) == "body" and self.templates:
            styles.append(find(self.templates[-1].root, "txStyles/bodyStyle"))
        yield from read_paragraphs(find(node, "txBody"), styles)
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


def _read_table(table: Node, part: Part) -> list[Block]:
    """Return a table, followed by the pictures and warnings of its cells."""
    rows: list[list[Cell]] = []
    following: list[Block] = []
    for row in find_all(table, "tr"):
        rows.append([])
        for node in find_all(row, "tc"):
            if not (is_on(node.get("hMerge")) or is_on(node.get("vMerge"))):
                blocks = [*read_paragraphs(find(node, "txBody")), *read_graphics(node, part)]
                content, others = split_cell(blocks)
                spans = to_int(node.get("rowSpan"), 1), to_int(node.get("gridSpan"), 1)
                rows[-1].append(Cell(content, *spans))
                following += others
            elif body_text(node):
                following.append(HIDDEN)
    header_rows = int(is_on(attribute(table, "tblPr", "firstRow")))
    return [Element(Category.TABLE, Table(rows, header_rows)), *following]


def _role(node: Node) -> str | None:
    placeholder = find(node, "*/nvPr/ph")
    return None if placeholder is None else _ROLES.get(placeholder.get("type", ""), "body")


def _is_slide_number(node: Node) -> bool:
    """Whether the shape holds only a slide-number field, as a text box from a PPT file does."""
    texts = find_all(node, "txBody/p/r") + find_all(node, "txBody/p/fld")
    return [text.get("type") for text in texts] == ["slidenum"]


def _index(node: Node) -> str | None:
    return attribute(node, "*/nvPr/ph", "idx")


def _merge_into_title(blocks: list[Block]) -> list[Block]:
    words = [word for block in filter(is_paragraph, blocks) for word in block_text(block).split()]
    rest: list[Block] = [block for block in blocks if not is_paragraph(block)]
    return [Element(Category.TITLE, " ".join(words), 1), *rest] if words else rest


def _in_reading_order(members: list[list[Shape]]) -> Iterator[list[Shape]]:
    """Yield shapes and groups from the top down, and from the left where their tops are level.

    Columns that each have a heading are read one after another.
    """
    waiting = deque(sorted(members, key=_top_left))
    while waiting:
        row = [waiting.popleft()]
        while waiting and _top_left(waiting[0])[0] - _top_left(row[0])[0] <= _ROW_TOLERANCE_POINTS:
            row.append(waiting.popleft())
        row.sort(key=lambda member: _top_left(member)[1])
        # If a shape has a tall one right below, the row holds the headings of columns.
        has_columns = any(
            _height_ratio_below(member, below) >= _MIN_BODY_TO_HEADING_HEIGHT
            for member in row
            for below in islice(waiting, _MAX_COLUMNS)
        )
        for member in row:
            yield member
            near = islice(waiting, _MAX_COLUMNS if has_columns else 0)
            if body := next((below for below in near if _height_ratio_below(member, below)), None):
                waiting.remove(body)
                yield body


def _top_left(member: list[Shape]) -> tuple[float, float]:
    boxes = [shape.box for shape in member if shape.box]
    return min((b[1] for b in boxes), default=0), min((b[0] for b in boxes), default=0)


def _height_ratio_below(upper: list[Shape], lower: list[Shape]) -> float:
    return geometry.height_ratio_below(upper[-1].box, lower[0].box)
