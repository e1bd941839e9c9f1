"""Find the charts and diagrams that a page draws with paths, and render them for `describe-images`.

This runs after layout analysis and changes no block, so a drawing's labels stay in the text.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from io import BytesIO
from itertools import product

from pypdfium2 import PdfDocument, PdfiumError

from docflow.layout.page import Block, PageContent, VectorShape
from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.pdf.figures import join_overlapping
from docflow.reading.pdf.images import is_background
from docflow.reading.pictures import picture_element

_GRID_CELLS = 60
"""Cells along the page's longer side. Paths in the same or in adjacent cells are one drawing."""
_MIN_SHORT_SIDE_PT, _MIN_LONG_SIDE_PT = 50, 100
_MIN_MARKS = 3
_MAX_RULE_THICKNESS_PT = 2
_MIN_PLOT_PT = 40
"""A sloping line or a curve that is this long and high is enough for a chart by itself."""
_MAX_TEXT_SHARE = 0.25
"""Paths around more text than this share of their area are a form, a table or a framed note."""
_LABEL_REACH_PT = 18
_MARGIN_PT = 3
_RENDERED_SIDE_PX = 1200
_WHITE = "ffffffff"


def with_drawings(pdf: PdfDocument, page: PageContent, blocks: list[Block]) -> list[Block]:
    """Return the page's blocks with a picture for each drawing, before that drawing's labels."""
    blocks = list(blocks)
    # Only its labels may connect the parts of a diagram.
    for box in join_overlapping(_find_drawings(page, blocks)):
        if png := _render(pdf, page, box):
            figure = Block("figure", box, picture=picture_element(png, geometry.rounded(box)))
            blocks.insert(_place_of(box, blocks), figure)
    return blocks


def _find_drawings(page: PageContent, blocks: Sequence[Block]) -> Iterator[Box]:
    whole = (0, 0, *page.size)
    taken = [_grown(block.box, _MARGIN_PT) for block in blocks if block.kind in ("table", "figure")]
    shapes = [
        shape._replace(box=geometry.intersection((shape.box, whole)))
        for shape in page.graphics.shapes
        if (shape.is_stroked or shape.fill_color != _WHITE)
        and geometry.intersects(_grown(shape.box, 1), whole)
        and not is_background(shape.box, page.size)
        and not any(_holds(box, shape.box) for box in taken)
    ]
    for group in _group_adjacent(shapes, max(page.size) / _GRID_CELLS):
        box = geometry.union(shape.box for shape in group)
        short, long = sorted((box[2] - box[0], box[3] - box[1]))
        if short < _MIN_SHORT_SIDE_PT or long < _MIN_LONG_SIDE_PT:
            continue
        over = (run.box for run in page.runs if geometry.intersects(run.box, box))
        texts = [geometry.intersection((each, box)) for each in over]
        has_little_text = sum(map(geometry.area, texts)) < _MAX_TEXT_SHARE * geometry.area(box)
        if has_little_text and _has_marks(group, texts):
            yield geometry.intersection((_with_labels(box, blocks), whole))


def _group_adjacent(shapes: Sequence[VectorShape], cell: float) -> Iterator[list[VectorShape]]:
    """Yield the shapes of each connected part of the grid that they cover."""
    spans: dict[tuple[int, ...], list[VectorShape]] = {}
    for shape in shapes:
        spans.setdefault(tuple(int(edge // cell) for edge in shape.box), []).append(shape)
    by_corner: dict[tuple[int, int], list[VectorShape]] = {}
    covered: set[tuple[int, int]] = set()
    for (x0, y0, x1, y1), own in spans.items():
        covered.update(product(range(x0, x1 + 1), range(y0, y1 + 1)))
        by_corner.setdefault((x0, y0), []).extend(own)
    for start in sorted(by_corner):
        group, reached = [], [start]
        while reached:
            if (place := reached.pop()) in covered:
                covered.remove(place)
                group += by_corner.get(place, [])
                x, y = place
                reached += product((x - 1, x, x + 1), (y - 1, y, y + 1))
        if group:
            yield group


def _has_marks(shapes: Sequence[VectorShape], texts: Sequence[Box]) -> bool:
    """Whether there is more than the rules, frames and shading that are set around text."""
    marks = 0
    for shape in shapes:
        is_frame = shape.line_count >= 4 and not shape.has_diagonal  # Its corners may be round.
        if shape.has_diagonal or (shape.has_curve and not is_frame):
            marks += _MIN_MARKS if shape.thickness >= _MIN_PLOT_PT else not shape.sign
        elif shape.is_filled and shape.fill_color != _WHITE and not shape.is_frame:
            marks += shape.thickness > _MAX_RULE_THICKNESS_PT and not any(
                geometry.intersects(shape.box, text) for text in texts
            )
        if marks >= _MIN_MARKS:
            return True
    return False


def _with_labels(box: Box, blocks: Sequence[Block]) -> Box:
    """Widen a box to the short texts around it: the ticks' labels, and then the axes' titles."""
    for _ in range(2):
        reach = _grown(box, _LABEL_REACH_PT)
        labels = (b.box for b in blocks if b.kind in ("paragraph", "aside") and not b.is_long)
        box = geometry.union([box, *(each for each in labels if geometry.intersects(each, reach))])
    return _grown(box, _MARGIN_PT)


def _place_of(box: Box, blocks: Sequence[Block]) -> int:
    """Return the index of the first block that is in the box or below it."""
    below = box[0], box[1], box[2], float("inf")
    for index, block in enumerate(blocks):
        is_after = block.box[1] >= box[1] and geometry.intersects(block.box, below)
        if block.kind == "footer" or (is_after and block.kind != "header"):
            return index
    return len(blocks)


def _render(pdf: PdfDocument, page: PageContent, box: Box) -> bytes | None:
    """Return a part of the page as an upright PNG, or None if the page cannot be drawn."""
    x0, y0, x1, y1 = box
    try:
        with closing(pdf[page.number - 1]) as pdf_page:
            bitmap = pdf_page.render(
                _RENDERED_SIDE_PX / max(x1 - x0, y1 - y0),
                rotation=-page.rotation % 360,
                crop=(x0, page.size[1] - y1, page.size[0] - x1, y0),
                draw_annots=False,
            )
            bitmap.to_pil().save(png := BytesIO(), "PNG", compress_level=3)
    except (PdfiumError, ValueError):
        return None
    return png.getvalue()


def _grown(box: Box, by: float) -> Box:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def _holds(outer: Box, inner: Box) -> bool:
    return geometry.contains(outer, *inner[:2]) and geometry.contains(outer, *inner[2:])
