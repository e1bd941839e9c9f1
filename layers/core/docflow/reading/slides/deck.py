"""Assemble each slide from its own shapes, its templates' shapes, its notes and its comments.

A slide's templates are its layout and that layout's master.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from docflow.model.elements import Category, Element, ReadWarning
from docflow.model.geometry import Box
from docflow.reading.ooxml.blocks import (
    Block,
    block_text,
    comment_label,
    is_paragraph,
    with_category,
)
from docflow.reading.ooxml.drawingml import body_text
from docflow.reading.ooxml.graphics import read_graphics
from docflow.reading.ooxml.nodes import Node, R, attribute, find, find_all, is_on, to_float, to_int
from docflow.reading.ooxml.package import Part
from docflow.reading.slides.geometry import EMU_PER_POINT
from docflow.reading.slides.shapes import Shape, ShapeTree

_HIDDEN_SLIDE = ReadWarning(
    "hidden-slide", "This slide is hidden in the show. Its content is kept."
)
_MISSING_SLIDE = ReadWarning("content-missing", "This slide is listed but is not in the file.")


@dataclass
class Slide:
    """A slide's number, from 1, and its shapes in reading order."""

    number: int
    shapes: list[Shape]

    @property
    def title(self) -> str | None:
        blocks = (block for shape in self.shapes if shape.role == "title" for block in shape.blocks)
        return next(map(block_text, filter(is_paragraph, blocks)), None)


class Deck:
    """An open PPTX file. `parts` has each slide's part, or None where that is missing."""

    def __init__(self, main: Part) -> None:
        self.parts = [main.target(s.get(R + "id")) for s in find_all(main.root, "sldIdLst/sldId")]
        width, height = (to_float(attribute(main.root, "sldSz", key)) for key in ("cx", "cy"))
        size = width / EMU_PER_POINT, height / EMU_PER_POINT
        self._bounds: Box | None = (0.0, 0.0, *size) if all(size) else None
        self._authors = {
            author.get("id"): author.get("name")
            for part in filter(None, map(main.first, ("commentAuthors", "authors")))
            for author in part.parse()
        }
        self._first_number = to_int(main.root.get("firstSlideNum"), 1)
        self._seen_templates: set[Part] = set()
        self._seen_backgrounds: set[Block] = set()

    def slides(self) -> Iterator[Slide]:
        """Yield the slides in the order of the show."""
        for index, part in enumerate(self.parts):
            number = self._first_number + index
            shapes = self._shapes(part, number) if part else [Shape([_MISSING_SLIDE])]
            yield Slide(index + 1, list(shapes))

    def _shapes(self, part: Part, number: int) -> Iterator[Shape]:
        root = part.parse()
        layout = part.first("slideLayout")
        templates = list(filter(None, (layout, layout and layout.first("slideMaster"))))
        shapes = ShapeTree(part, root, number, self._bounds, templates).shapes()
        yield from sorted(shapes, key=lambda shape: shape.role != "title")
        yield from self._template_shapes(root, number, templates)
        yield from self._background([(part, root), *((t, t.root) for t in templates)])
        yield from _notes(part, number)
        yield Shape(list(self._comments(part)))
        if not is_on(root.get("show", "1")):
            yield Shape([_HIDDEN_SLIDE])

    def _template_shapes(self, root: Node, number: int, templates: list[Part]) -> Iterator[Shape]:
        """Yield the shapes of new templates, except placeholders, which hold only prompts."""
        for template in templates:
            if not is_on(root.get("showMasterSp", "1")):
                return
            root = template.root
            if template not in self._seen_templates:
                self._seen_templates.add(template)
                for shape in ShapeTree(template, root, number, self._bounds).shapes():
                    if shape.role is None and shape.box and self._bounds:
                        is_high = shape.box[1] + shape.box[3] < self._bounds[3]
                        category = Category.HEADER if is_high else Category.FOOTER
                        yield Shape(with_category(category, shape.blocks), shape.box)

    def _background(self, owners: list[tuple[Part, Node]]) -> Iterator[Shape]:
        """Yield the background picture of the slide, or else of its templates, if it is new."""
        nearest = [(part, fill) for part, root in owners for fill in find_all(root, "cSld/bg")][:1]
        for part, fill in nearest:
            for block in read_graphics(fill, part):
                if block not in self._seen_backgrounds:
                    self._seen_backgrounds.add(block)
                    yield Shape([block], self._bounds)

    def _comments(self, slide: Part) -> Iterator[Block]:
        if part := slide.first("comments"):
            for comment in part.parse().iter("{*}cm", "{*}reply"):
                label = comment_label(self._authors.get(comment.get("authorId")))
                text = comment.findtext("{*}text") or body_text(find(comment, "txBody"))
                yield Element(Category.FOOTNOTE, f"{label} {text}".strip())


def _notes(slide: Part, number: int) -> Iterator[Shape]:
    """Yield the speaker's notes, without the number, date and footer of the notes page."""
    if part := slide.first("notesSlide"):
        for shape in ShapeTree(part, part.parse(), number, bounds=None).shapes():
            if shape.role in (None, "body"):
                yield Shape(with_category(Category.FOOTNOTE, shape.blocks))
