"""The hi_res strategy: unstructured's layout and table models, one page at a time.

The models know only upright pages. So a page is set upright first, by its text layer or by OCR.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from io import BytesIO
from math import degrees, prod

from PIL import Image
from pypdfium2 import PdfDocument, PdfPage, raw

from docflow.model import geometry
from docflow.model.elements import Element, Item, Page, ReadWarning
from docflow.model.geometry import Size
from docflow.reading import ocr
from docflow.reading.hi_res import models
from docflow.reading.hi_res.conversion import converted
from docflow.reading.ocr.deskew import Orientation
from docflow.reading.ocr.recognition import recognise
from docflow.reading.ocr.scheduler import DOUBTFUL
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source

PAGE_SECONDS = 15.0
"""A guess at a page with a table, on one core."""

_DOTS_PER_INCH = 300
_STAMP_CHARACTERS = 200


def read_pdf_page(source: Source, number: int, pdf: bytes, size: Size) -> Iterator[Item]:
    """Read page `number`, which has been cut out as a PDF of its own."""
    settings = models.prepared(source.options.languages)
    from unstructured.partition.pdf import partition_pdf

    scale = ocr.fitting_scale(size, _DOTS_PER_INCH / 72)
    with closing(PdfDocument(pdf)) as document, closing(document[0]) as page:
        for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
            source.limits.enforce(max_pixels=prod(image.get_px_size()))
        if _is_scan(page):
            yield from read_image_page(source, number, page.render(scale).to_pil(), size)
            return
        pose = Orientation(size, _set_upright(page))
        document.save(upright := BytesIO())
    upright.seek(0)
    yield Page(number)
    for found in partition_pdf(file=upright, pdf_image_dpi=max(1, int(72 * scale)), **settings):
        yield from converted(found, pose)


def read_image_page(source: Source, number: int, image: Image.Image, size: Size) -> Iterator[Item]:
    settings = models.prepared(source.options.languages)
    from unstructured.partition.image import partition_image

    yield Page(number)
    if ocr.is_blank(grey := image.convert("L")):
        return
    recognised = recognise(grey, source.options.languages)
    paragraphs = recognised.elements(size[0])
    pose = recognised.pose if paragraphs else Orientation(image.size)
    items: list[Element | ReadWarning] = [
        item
        for found in partition_image(file=_png(pose.upright(image)), **settings)
        for item in converted(found, replace(pose, size=size))
    ]
    # Where the layout model finds nothing, unstructured drops what OCR read.
    yield from (
        items
        or paragraphs
        or [picture_element(_png(image).read(), geometry.rounded((0, 0, *size)))]
    )
    if recognised.is_doubtful:
        yield DOUBTFUL


def _is_scan(page: PdfPage) -> bool:
    """It has no text, or no more than a stamp on pictures that cover most of it."""
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
    is_covered = (
        sum(geometry.area(image.get_bounds()) for image in pictures) > prod(page.get_size()) / 2
    )
    return bool(page.get_textpage().count_chars() < (_STAMP_CHARACTERS if is_covered else 1))


def _set_upright(page: PdfPage) -> int:
    """Turn the page until most of its text is level, and say by how many clockwise degrees."""
    glyphs = page.get_textpage()
    angles = (degrees(raw.FPDFText_GetCharAngle(glyphs, i)) for i in range(glyphs.count_chars()))
    [(rotation, _)] = Counter(-round(angle / 90) * 90 % 360 for angle in angles).most_common(1)
    turn: int = rotation - page.get_rotation()
    page.set_rotation(rotation)
    # unstructured measures text from the media box, and all else from the crop box.
    page.set_mediabox(*page.get_bbox())
    return turn


def _png(image: Image.Image) -> BytesIO:
    image.convert("RGB").save(png := BytesIO(), "PNG", compress_level=1)
    png.seek(0)
    return png
