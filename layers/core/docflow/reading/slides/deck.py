"""A deck's slides, each with what its templates draw on it, its notes and its comments."""

from collections.abc import Iterator
from dataclasses import dataclass

from docflow.model.elements import Category, ReadWarning
from docflow.model.geometry import Box
from docflow.reading.ooxml.blocks import Block, Paragraph, classify_as, comment_label
from docflow.reading.ooxml.graphics import graphics_in
from docflow.reading.ooxml.nodes import Node, R, attribute, find, find_all, is_on, to_float, to_int
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.text import body_text
from docflow.reading.slides.geometry import UNITS_IN_A_POINT
from docflow.reading.slides.shapes import Shape, Sheet

_HIDDEN_SLIDE = ReadWarning(
    "hidden-slide", "This slide is hidden in the show. Its content is kept."
)
_MISSING_SLIDE = ReadWarning("content-missing", "This slide is listed but is not in the file.")


@dataclass
class Slide:
    number: int
    shapes: list[Shape]

    @property
    def title(self) -> str | None:
        blocks = (block for shape in self.shapes if shape.role == "title" for block in shape.blocks)
        return next((block.text for block in blocks if isinstance(block, Paragraph)), None)


class Deck:
    def __init__(self, main: Part) -> None:
        self.parts = [main.target(s.get(R + "id")) for s in find_all(main.root, "sldIdLst/sldId")]
        width, height = (to_float(attribute(main.root, "sldSz", key)) for key in ("cx", "cy"))
        size = width / UNITS_IN_A_POINT, height / UNITS_IN_A_POINT
        self._bounds: Box | None = (0.0, 0.0, *size) if all(size) else None
        self._authors = {
            author.get("id"): author.get("name")
            for part in filter(None, map(main.first, ("commentAuthors", "authors")))
            for author in part.parse()
        }
        self._first_number = to_int(main.root.get("firstSlideNum"), 1)
        self._templates_given: set[Part] = set()
        self._backgrounds_given: set[Block] = set()

    def slides(self) -> Iterator[Slide]:
        for index, part in enumerate(self.parts):
            number = self._first_number + index
            shapes = self._shapes(part, number) if part else [Shape([_MISSING_SLIDE])]
            yield Slide(index + 1, list(shapes))

    def _shapes(self, part: Part, number: int) -> Iterator[Shape]:
        root = part.parse()
        layout = part.first("slideLayout")
        templates = list(filter(None, (layout, layout and layout.first("slideMaster"))))
        shapes = Sheet(part, root, number, self._bounds, templates).shapes()
        yield from sorted(shapes, key=lambda shape: shape.role != "title")
        yield from self._template_shapes(root, number, templates)
        yield from self._background([(part, root), *((t, t.root) for t in templates)])
        yield from _notes(part, number)
        yield Shape(list(self._comments(part)))
        if not is_on(root.get("show", "1")):
            yield Shape([_HIDDEN_SLIDE])

    def _template_shapes(self, root: Node, number: int, templates: list[Part]) -> Iterator[Shape]:
        """A template's placeholders hold prompts, which no slide shows."""
        for template in templates:
            if not is_on(root.get("showMasterSp", "1")):
                return
            root = template.root
            if template not in self._templates_given:
                self._templates_given.add(template)
                for shape in Sheet(template, root, number, self._bounds).shapes():
                    if shape.role is None and shape.box and self._bounds:
                        is_high = shape.box[1] + shape.box[3] < self._bounds[3]
                        classify_as(Category.HEADER if is_high else Category.FOOTER, shape.blocks)
                        yield shape

    def _background(self, sheets: list[tuple[Part, Node]]) -> Iterator[Shape]:
        nearest = [(part, fill) for part, root in sheets for fill in find_all(root, "cSld/bg")][:1]
        for part, fill in nearest:
            for block in graphics_in(fill, part):
                if block not in self._backgrounds_given:
                    self._backgrounds_given.add(block)
                    yield Shape([block], self._bounds)

    def _comments(self, slide: Part) -> Iterator[Paragraph]:
        if part := slide.first("comments"):
            for comment in part.parse().iter("{*}cm", "{*}reply"):
                label = comment_label(self._authors.get(comment.get("authorId")))
                bodies = comment.findtext("{*}text") or body_text(find(comment, "txBody"))
                yield Paragraph(f"{label} {bodies}".strip(), Category.FOOTNOTE)


def _notes(slide: Part, number: int) -> Iterator[Shape]:
    """The notes page also repeats the slide's number, date and footer."""
    if part := slide.first("notesSlide"):
        for shape in Sheet(part, part.parse(), number, bounds=None).shapes():
            if shape.role in (None, "body"):
                classify_as(Category.FOOTNOTE, shape.blocks)
                yield shape
