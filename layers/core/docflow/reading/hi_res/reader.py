"""Read one page with unstructured's hi_res partitioners, and convert their elements to ours.

The models know only upright pages. So a page is first rotated upright, by its text layer or by OCR,
and boxes are mapped back to the page as shown.
"""

from base64 import b64decode
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from io import BytesIO
from math import degrees, prod
from typing import TYPE_CHECKING

from PIL import Image
from pypdfium2 import PdfDocument, PdfPage, raw

from docflow.model import geometry
from docflow.model.elements import (
    Category,
    Element,
    Item,
    Page,
    ReadWarning,
    table_elements,
    text_of,
)
from docflow.model.geometry import Box, Size
from docflow.reading import ocr
from docflow.reading.hi_res import models
from docflow.reading.ocr.imaging.deskew import Orientation
from docflow.reading.ocr.recognition import OcrText, recognize
from docflow.reading.ocr.recognizers.recognizer import Recognizer
from docflow.reading.partitioning.elements import parse_table, text_element
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source
from docflow.text import prose
from docflow.text.classify import classify
from docflow.text.patterns import BULLET

if TYPE_CHECKING:
    from unstructured.documents.elements import Element as UnstructuredElement

PAGE_SECONDS = 15.0
"""A guess at the time that a page with a table takes on one core."""

_RENDER_DPI = 300
"""The usual resolution for OCR, at which Tesseract reads body text well."""
_MIN_SCAN_COVERAGE = 0.5
"""Pictures cover more than this share of a scanned page."""
_MAX_STAMP_CHARS = 200
"""Less text than this on such a page is a stamp, and the page's real text is in the pictures."""
_MIN_TABLE_TEXT_SHARE = 0.9
"""A table's cells must hold more than this share of its text. Two OCR passes differ a little."""

_INCOMPLETE_TABLE_WARNING = ReadWarning(
    "table-incomplete",
    "A table's cells could not all be read, so its text follows without them. "
    "The auto strategy may do better.",
)


def read_pdf_page(source: Source, number: int, pdf: bytes, size: Size) -> Iterator[Item]:
    """Read page `number`, given as a PDF of its own, whose size as shown is `size` points."""
    settings = models.prepare(source.options.languages)
    from unstructured.partition.pdf import partition_pdf

    scale = ocr.fitting_scale(size, _RENDER_DPI / 72)
    with closing(PdfDocument(pdf)) as document, closing(document[0]) as page:
        for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
            source.limits.enforce(max_pixels=prod(image.get_px_size()))
        if _is_scan(page):
            yield from read_image_page(source, number, page.render(scale).to_pil(), size)
            return
        orientation = Orientation(size, _rotate_upright(page))
        document.save(upright := BytesIO())
    upright.seek(0)
    yield Page(number, size=size)
    for found in partition_pdf(file=upright, pdf_image_dpi=max(1, int(72 * scale)), **settings):
        yield from _convert(found, orientation)


def read_image_page(source: Source, number: int, image: Image.Image, size: Size) -> Iterator[Item]:
    """Read page `number`, given as an image, whose size as shown is `size` points."""
    settings = models.prepare(source.options.languages)
    from unstructured.partition.image import partition_image

    yield Page(number, size=size)
    if ocr.is_blank(grey := image.convert("L")):
        return
    result = recognize(grey, Recognizer.from_source(source))
    ocr_elements, warnings, _ = OcrText.from_page(result, size[0])
    orientation = result.orientation if ocr_elements else Orientation(image.size)
    items: list[Element | ReadWarning] = [
        item
        for found in partition_image(file=_to_png(orientation.make_upright(image)), **settings)
        for item in _convert(found, replace(orientation, size=size))
    ]
    # Where the layout model finds nothing, unstructured drops what OCR read.
    yield from (
        items
        or ocr_elements
        or [picture_element(_to_png(image).read(), geometry.rounded((0, 0, *size)))]
    )
    yield from warnings


def _is_scan(page: PdfPage) -> bool:
    """Whether the page has no text, or only a stamp on pictures that cover most of it."""
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
    covered = sum(geometry.area(picture.get_bounds()) for picture in pictures)
    is_covered = covered > _MIN_SCAN_COVERAGE * prod(page.get_size())
    return bool(page.get_textpage().count_chars() < (_MAX_STAMP_CHARS if is_covered else 1))


def _rotate_upright(page: PdfPage) -> int:
    """Rotate the page so that most of its text is upright, and return the clockwise degrees."""
    chars = page.get_textpage()
    angles = (degrees(raw.FPDFText_GetCharAngle(chars, i)) for i in range(chars.count_chars()))
    [(rotation, _)] = Counter(-round(angle / 90) * 90 % 360 for angle in angles).most_common(1)
    change: int = rotation - page.get_rotation()
    page.set_rotation(rotation)
    # unstructured measures text from the media box, and all else from the crop box.
    page.set_mediabox(*page.get_bbox())
    return change


def _to_png(image: Image.Image) -> BytesIO:
    image.convert("RGB").save(png := BytesIO(), "PNG", compress_level=1)
    png.seek(0)
    return png


def _convert(
    found: "UnstructuredElement", orientation: Orientation
) -> Iterator[Element | ReadWarning]:
    """Convert an element that unstructured found on the upright page."""
    bbox = _page_box(found, orientation)
    if found.metadata.image_base64:
        yield picture_element(b64decode(found.metadata.image_base64), bbox)
    if found.category == Category.TABLE:
        yield from _convert_table(found.metadata.text_as_html, found.text, bbox)
    elif found.category == Category.IMAGE:
        if found.text.strip():
            yield Element(Category.UNCATEGORIZED_TEXT, found.text, bbox=bbox)
    elif bbox and BULLET.match(found.text):
        yield classify(found.text, bbox)
    else:
        yield text_element(found, bbox)


def _page_box(found: "UnstructuredElement", orientation: Orientation) -> Box | None:
    """Return the element's box in points, on the page as shown."""
    place = found.metadata.coordinates
    if not (place and place.points and place.system):
        return None
    pixels = geometry.union((float(x), float(y), float(x), float(y)) for x, y in place.points)
    points = geometry.scaled(pixels, orientation.upright_size[0] / float(place.system.width))
    return geometry.rounded(orientation.map_to_page(points))


def _convert_table(
    html: str | None, text: str, bbox: Box | None
) -> Iterator[Element | ReadWarning]:
    """Yield the table, and also its plain text if the cells lack part of that.

    unstructured fills the cells by a separate OCR pass, which can miss text.
    """
    table = parse_table(html)
    chars_in_cells = len(prose.alphanumerics(text_of(table)))
    if chars_in_cells:
        yield from table_elements(table.rows, table.header_rows, bbox)
    if chars_in_cells <= _MIN_TABLE_TEXT_SHARE * len(prose.alphanumerics(text)):
        yield Element(Category.UNCATEGORIZED_TEXT, text, bbox=bbox)
        yield _INCOMPLETE_TABLE_WARNING
