"""What unstructured found on an upright page, as our elements on the page as shown."""

from base64 import b64decode
from collections.abc import Iterator
from typing import TYPE_CHECKING

from docflow.model import geometry
from docflow.model.elements import Category, Cell, Element, ReadWarning, table_elements
from docflow.model.geometry import Box
from docflow.reading.ocr.deskew import Orientation
from docflow.reading.pictures import picture_element
from docflow.text import prose
from docflow.text.classify import classify
from docflow.text.patterns import BULLET

if TYPE_CHECKING:
    from unstructured.documents.elements import Element as Partitioned

_INCOMPLETE = ReadWarning(
    "table-incomplete",
    "A table's cells could not all be read, so its text follows without them. "
    "The auto strategy may do better.",
)


def converted(found: "Partitioned", pose: Orientation) -> Iterator[Element | ReadWarning]:
    from docflow.reading.partitioning.elements import text_element

    bbox = _box(found, pose)
    if found.metadata.image_base64:
        yield picture_element(b64decode(found.metadata.image_base64), bbox)
    if found.category == Category.TABLE:
        yield from _table(found.metadata.text_as_html or "<table/>", found.text, bbox)
    elif found.category == Category.IMAGE:
        if found.text.strip():
            yield Element(Category.UNCATEGORIZED_TEXT, found.text, bbox=bbox)
    elif bbox and BULLET.match(found.text):
        yield classify(found.text, bbox)
    else:
        yield text_element(found, bbox)


def _box(found: "Partitioned", pose: Orientation) -> Box | None:
    place = found.metadata.coordinates
    if not (place and place.points and place.system):
        return None
    pixels = geometry.union((float(x), float(y), float(x), float(y)) for x, y in place.points)
    points = geometry.scaled(pixels, pose.upright_size[0] / float(place.system.width))
    return geometry.rounded(pose.as_shown(points))


def _table(html: str, text: str, bbox: Box | None) -> Iterator[Element | ReadWarning]:
    """unstructured fills the cells by OCR of its own, which may miss what the region says."""
    import lxml.html

    table = lxml.html.fromstring(html)
    in_cells = len(prose.alphanumerics(table.text_content()))
    if in_cells:
        rows = [
            [
                Cell((c.text_content(),), int(c.get("rowspan", 1)), int(c.get("colspan", 1)))
                for c in row
            ]
            for row in table.iter("tr")
        ]
        yield from table_elements(rows, len(table.findall(".//thead/tr")), bbox)
    if in_cells <= 0.9 * len(prose.alphanumerics(text)):
        yield Element(Category.UNCATEGORIZED_TEXT, text, bbox=bbox)
        yield _INCOMPLETE
