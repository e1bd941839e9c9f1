"""Assemble each slide from its own shapes, its templates' shapes, its notes and its comments.

A slide's templates are its layout and that layout's master.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from docflow.model.elements import Category, Element, ReadWarning, Style
from docflow.model.geometry import Box
from docflow.reading.hidden import WHITE, left_out
from docflow.reading.ooxml.blocks import (
    Block,
    as_margin,
    comment_label,
    content_key,
    has_content,
    is_paragraph,
    paragraph_text,
    with_category,
)
from docflow.reading.ooxml.colours import NoColour, Theme
from docflow.reading.ooxml.drawingml import styled_text
from docflow.reading.ooxml.frames import EMU_PER_POINT
from docflow.reading.ooxml.graphics import read_graphics
from docflow.reading.ooxml.nodes import Node, R, attribute, find, find_all, is_on, to_float, to_int
from docflow.reading.ooxml.package import Part
from docflow.reading.slides.order import Shape
from docflow.reading.slides.scene import Layer, Scene
from docflow.reading.slides.shapes import ShapeTree
from docflow.text import spans

_NOTES_LABEL = "[Speaker's note] "
_HIDDEN_SLIDE = left_out("A hidden slide", "hidden-slide")
_MISSING_SLIDE = ReadWarning("content-missing", "This slide is listed but is not in the file.")

_Owners = list[tuple[Part, Node]]
"""A slide, its layout and its master, each with its root."""


@dataclass
class Slide:
    """A slide's number, from 1, and its shapes in reading order."""

    number: int
    shapes: list[Shape]

    @property
    def title(self) -> str | None:
        """The title's words, less those that are struck, which a page's title cannot mark."""
        blocks = (block for shape in self.shapes if shape.role == "title" for block in shape.blocks)
        title = spans.to_spans(next(map(paragraph_text, filter(is_paragraph, blocks)), ""))
        return (
            " ".join("".join(s.text for s in title if Style.STRIKE not in s.style).split()) or None
        )


class Deck:
    """An open PPTX file. `parts` has each slide's part, or None where that is missing."""

    def __init__(self, main: Part, parse: Callable[[Part], Node] = Part.parse) -> None:
        """`parse` returns the root of a slide or of its notes."""
        self._parse = parse
        self.parts = [main.target(s.get(R + "id")) for s in find_all(main.root, "sldIdLst/sldId")]
        width, height = (to_float(attribute(main.root, "sldSz", key)) for key in ("cx", "cy"))
        size = width / EMU_PER_POINT, height / EMU_PER_POINT
        self.size = size if all(size) else None
        """The width and height of its slides in points."""
        self._bounds: Box | None = (0.0, 0.0, *size) if all(size) else None
        self._authors = {
            author.get("id"): author.get("name")
            for part in filter(None, map(main.first, ("commentAuthors", "authors")))
            for author in part.parse()
        }
        self._first_number = to_int(main.root.get("firstSlideNum"), 1)
        self._keeps_hidden = main.package.source.keeps_hidden
        self._painted: dict[Hashable, list[Layer]] = {}
        """The layers of each set of templates, on each background."""
        self._seen: set[Hashable] = set()
        """The backgrounds and the templates' shapes that earlier slides have given."""

    def slides(self) -> Iterator[Slide]:
        """Yield the slides in the order of the show."""
        for index, part in enumerate(self.parts):
            number = self._first_number + index
            shapes = self._shapes(part, number) if part else [Shape([_MISSING_SLIDE])]
            yield Slide(index + 1, list(shapes))

    def _shapes(self, part: Part, number: int) -> Iterator[Shape]:
        root = self._parse(part)
        layout = part.first("slideLayout")
        templates = list(filter(None, (layout, layout and layout.first("slideMaster"))))
        remarks = [*_notes(part, number, self._parse), Shape(list(self._comments(part)))]
        if not (is_on(root.get("show", "1")) or self._keeps_hidden):
            shapes = ShapeTree(part, root, number).shapes() + remarks
            yield Shape([_HIDDEN_SLIDE] if any(has_content(s.blocks) for s in shapes) else [])
            return
        owners = [(part, root), *((template, template.root) for template in templates)]
        scene = None if self._keeps_hidden else _empty_scene(owners)
        inherited = self._template_shapes(owners, number, scene)
        tree = ShapeTree(part, root, number, self._bounds, scene, templates)
        yield from sorted(tree.shapes(), key=lambda shape: shape.role != "title")
        yield from (*inherited, *self._background(owners, tree), *remarks)

    def _template_shapes(self, owners: _Owners, number: int, scene: Scene | None) -> list[Shape]:
        """Paint the templates that the slide shows, and return their new shapes."""
        shown: list[Part] = []
        for (_, root), (template, _) in pairwise(owners):
            if not is_on(root.get("showMasterSp", "1")):
                break
            shown.append(template)
        key = (*shown, scene and (scene.background, *scene.theme.colour_map.items()))
        shapes: list[Shape] = []
        if key not in self._painted:
            for template in reversed(shown):
                found = ShapeTree(template, template.root, number, self._bounds, scene).shapes()
                shapes[:0] = [
                    s for s in found if self._is_new(template, s.box, content_key(s.blocks))
                ]
            self._painted[key] = scene.layers if scene else []
        if scene:
            scene.layers = [*self._painted[key]]
        return [self._as_margin(shape) for shape in shapes if shape.role is None]

    def _as_margin(self, shape: Shape) -> Shape:
        is_high = shape.box and self._bounds and shape.box[1] + shape.box[3] < self._bounds[3]
        category = Category.HEADER if is_high else Category.FOOTER
        return Shape(as_margin(category, shape.blocks), shape.box)

    def _background(self, owners: _Owners, tree: ShapeTree) -> Iterator[Shape]:
        """Yield the background picture of the slide, or else of its templates, if it is new."""
        nearest = [(part, fill) for part, root in owners for fill in find_all(root, "cSld/bg")][:1]
        for part, fill in nearest:
            new = [block for block in read_graphics(fill, part) if self._is_new(block)]
            yield Shape(tree.with_covers(fill, new, None), self._bounds)

    def _is_new(self, *key: Hashable) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _comments(self, slide: Part) -> Iterator[Block]:
        if part := slide.first("comments"):
            for comment in part.parse().iter("{*}cm", "{*}reply"):
                label = comment_label(self._authors.get(comment.get("authorId")))
                text = comment.findtext("{*}text") or styled_text(find(comment, "txBody"))
                yield Element(Category.FOOTNOTE, spans.strip(spans.join([label, " ", text])))


def _empty_scene(owners: _Owners) -> Scene:
    """Return a slide's colours and background, each from the nearest owner that states them."""
    master, master_root = owners[-1]
    maps = [m for _, root in owners for m in find_all(root, "clrMapOvr/overrideClrMapping")]
    theme = Theme.of(master).mapped(maps[0] if maps else find(master_root, "clrMap"))
    if any(part.first("themeOverride") for part, _ in owners):
        theme = Theme()
    for _, root in owners:
        if (stated := find(root, "cSld/bg")) is not None:
            paint = theme.fill(find(stated, "bgPr")) or theme.styled_fill(find(stated, "bgRef"))
            return Scene(theme, WHITE if paint is NoColour.CLEAR else paint or NoColour.UNKNOWN)
    return Scene(theme, WHITE if theme.named("bg1") == WHITE else NoColour.UNKNOWN)


def _notes(slide: Part, number: int, parse: Callable[[Part], Node]) -> Iterator[Shape]:
    """Yield the speaker's notes, without the number, date and footer of the notes page.

    Each paragraph says what it is, since a chunk may start at any of them.
    """
    if part := slide.first("notesSlide"):
        for shape in ShapeTree(part, parse(part), number).shapes():
            if shape.role in (None, "body"):
                blocks = [
                    spans.join([_NOTES_LABEL, paragraph_text(b)]) if is_paragraph(b) else b
                    for b in shape.blocks
                ]
                yield Shape(with_category(Category.FOOTNOTE, blocks))
