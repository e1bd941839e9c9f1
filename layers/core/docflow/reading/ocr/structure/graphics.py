"""A scan's rules as the vector graphics that layout finds tables by."""

from docflow.layout.page import Graphics, VectorLine
from docflow.model import geometry
from docflow.reading.ocr.imaging.rules import PageRules


def to_graphics(rules: PageRules, scale: float) -> Graphics:
    """Return the centre line of each rule. `scale` is the size of a pixel in points."""
    horizontal = ((x0, (y0 + y1) / 2, x1, (y0 + y1) / 2) for x0, y0, x1, y1 in rules.horizontal)
    vertical = (((x0 + x1) / 2, y0, (x0 + x1) / 2, y1) for x0, y0, x1, y1 in rules.vertical)
    return Graphics(
        lines=[VectorLine(*geometry.scaled(b, scale)) for b in (*horizontal, *vertical)]
    )
