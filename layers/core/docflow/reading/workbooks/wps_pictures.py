"""Find the pictures that WPS Office stores in cells as the formula `DISPIMG("ID_…",1)`."""

import re
from collections.abc import Iterable, Iterator

from docflow.model.elements import Item
from docflow.reading.ooxml.blocks import MISSING, to_items
from docflow.reading.ooxml.graphics import read_graphics
from docflow.reading.ooxml.nodes import attribute, find_all
from docflow.reading.ooxml.package import Part

_FORMULA = re.compile(r'DISPIMG\((?:"|&quot;)([^"&]*)')


class WpsPictures:
    """The pictures that a workbook's `cellimages.xml` parts list."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self._shapes = {
            attribute(picture, "nvPicPr/cNvPr", "name"): (picture, part)
            for part in parts
            for picture in find_all(part.parse(), "cellImage/pic")
        }

    def find(self, formula: str) -> Iterator[Item] | None:
        """Return the picture that a formula shows, or None for any other formula."""
        if not (found := _FORMULA.search(formula)):
            return None
        shape = self._shapes.get(found[1])
        return to_items(read_graphics(*shape) if shape else [MISSING])
