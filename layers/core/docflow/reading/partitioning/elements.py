"""Convert unstructured's elements to docflow's."""

import binascii
from collections.abc import Iterator
from typing import TYPE_CHECKING

import lxml.html

from docflow.model.elements import Category, Cell, Element, ReadWarning, Table, table_elements
from docflow.model.geometry import Box
from docflow.reading.pictures import picture_element
from docflow.text.patterns import LIST_MARKER

if TYPE_CHECKING:
    from unstructured.documents.elements import Element as UnstructuredElement

_CATEGORIES = {
    category.value: category
    for category in Category
    if category not in (Category.TABLE, Category.IMAGE)
}
_MARGINS = (Category.HEADER, Category.FOOTER, Category.PAGE_NUMBER)
_MAX_SPAN = 1000
_LINKED_PICTURE = ReadWarning(
    "image-skipped", "A picture that is linked, or that unstructured does not extract, is not read."
)


def convert_element(
    found: "UnstructuredElement", bbox: Box | None = None
) -> Iterator[Element | ReadWarning]:
    """Yield one of unstructured's elements as a table, or as its picture and then its text."""
    metadata = found.metadata
    if metadata.image_base64:
        yield picture_element(_decode_base64(metadata.image_base64), bbox)
    elif found.category == Category.IMAGE:
        yield _LINKED_PICTURE
    if found.category == Category.TABLE and (table := parse_table(metadata.text_as_html)).rows:
        yield from table_elements(table.rows, table.header_rows or 1, bbox)
    elif found.text.strip():
        yield text_element(found, bbox)


def text_element(found: "UnstructuredElement", bbox: Box | None = None) -> Element:
    """Return the element's text under its category, or as `UncategorizedText` if we have none."""
    category = _CATEGORIES.get(found.category, Category.UNCATEGORIZED_TEXT)
    if category not in (Category.TITLE, Category.LIST_ITEM):
        return Element(category, found.text, bbox=bbox, is_margin=category in _MARGINS)
    # Depths count from 0, but for the lists of HTML and of the formats that are read through it.
    is_from_zero = category is Category.TITLE or "openxml" in (found.metadata.filetype or "")
    level = max(1, (found.metadata.category_depth or 0) + is_from_zero)
    marker = LIST_MARKER.match(found.text) if category is Category.LIST_ITEM else None
    start = marker.end() if marker else 0
    return Element(category, found.text[start:], level, bbox, found.text[:start])


def parse_table(html: str | None) -> Table:
    """Parse an element's `text_as_html`. Only the rows in a `<thead>` count as the header."""
    # lxml's usual limits would cut a large sheet short without an error.
    table = lxml.html.fromstring(html or "<table/>", parser=lxml.html.HTMLParser(huge_tree=True))
    rows = [[_parse_cell(cell) for cell in row] for row in table.xpath("tr | */tr")]
    return Table(rows, len(table.xpath("thead/tr")))


def _parse_cell(cell: lxml.html.HtmlElement) -> str | Cell:
    for line_break in cell.iter("br"):
        line_break.text = "\n"
    text = cell.text_content()
    rowspan, colspan = (_parse_span(cell.get(name, "")) for name in ("rowspan", "colspan"))
    return text if rowspan == colspan == 1 else Cell((text,), rowspan, colspan)


def _parse_span(value: str) -> int:
    return min(max(1, int(value)), _MAX_SPAN) if value.isdecimal() else 1


def _decode_base64(text: str) -> bytes:
    """Return no bytes for a damaged `data:` address, which `picture_element` then warns of."""
    try:
        return binascii.a2b_base64(text)
    except ValueError:
        return b""
