"""Access to a PDF through PDFium: opening it, and rendering or extracting pages and pictures."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from ctypes import c_int
from io import BytesIO
from itertools import groupby

from PIL import Image
from pypdfium2 import PdfDocument, PdfImage, PdfiumError, PdfPage, raw

from docflow.model import geometry
from docflow.model.elements import Element, ReadWarning
from docflow.model.errors import corrupt, encrypted
from docflow.model.geometry import Box
from docflow.reading import ocr
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source

_PAGES_BEFORE_REOPENING = 256
_DEVICE_UNITS_PER_POINT = 20
"""PDFium gives positions on the displayed page only in whole units."""


@contextmanager
def open_pdf(source: Source) -> Iterator[PdfDocument]:
    """Open the file, or reject it if it is encrypted, damaged or has too many pages.

    Damage that PDFium meets later, within the `with` block, rejects the file too.
    """
    try:
        pdf = PdfDocument(source.path)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise encrypted() from None
        raise corrupt("it does not open as a PDF") from None
    with closing(pdf):
        source.limits.enforce(max_pages=len(pdf))
        try:
            yield pdf
        except PdfiumError as error:
            raise corrupt("a part of the PDF cannot be read") from error


def is_page_readable(pdf: PdfDocument, number: int) -> bool:
    """Whether a page exists and has a size. Its content is not parsed."""
    try:
        return all(map(math.isfinite, pdf.get_page_size(number - 1)))
    except PdfiumError:
        return False


def open_page(pdf: PdfDocument, number: int) -> closing[PdfPage]:
    """Open a page, counted from 1, for the length of a `with` block."""
    return closing(pdf[number - 1])


def reopen_periodically(
    source: Source, numbers: Iterable[int]
) -> Iterator[tuple[PdfDocument, Iterator[int]]]:
    """Yield the page numbers in groups, each with the file opened anew to free PDFium's memory."""
    for _, group in groupby(numbers, lambda number: (number - 1) // _PAGES_BEFORE_REOPENING):
        with open_pdf(source) as pdf:
            yield pdf, group


def iter_pages(source: Source) -> Iterator[PdfPage | None]:
    """Yield every page in turn, or None for a damaged one."""
    with open_pdf(source) as pdf:
        count = len(pdf)
    for pdf, numbers in reopen_periodically(source, range(1, count + 1)):
        for number in numbers:
            if is_page_readable(pdf, number):
                with open_page(pdf, number) as page:
                    yield page
            else:
                yield None


def has_text(source: Source) -> bool:
    """Whether any page has a text layer."""
    return any(page and page.get_textpage().get_text_range().strip() for page in iter_pages(source))


def skipped_content_warnings(pdf: PdfDocument, number: int) -> Iterator[ReadWarning]:
    """Yield a warning for attached files and for an XFA form, on the first page only."""
    if number == 1 and (count := pdf.count_attachments()):
        yield ReadWarning(
            "attachment-skipped",
            f"Files attached to the PDF ({count}) were not read. Upload them separately.",
        )
    if number == 1 and pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        yield ReadWarning(
            "form-skipped", "This XFA form draws its own pages. Print it to PDF and upload that."
        )


def extract_pages(pdf: PdfDocument, numbers: list[int]) -> bytes:
    """Return a new PDF that holds only these pages."""
    with closing(PdfDocument.new()) as excerpt:
        excerpt.import_pages(pdf, [number - 1 for number in numbers])
        excerpt.save(data := BytesIO())
    return data.getvalue()


def render(page: PdfPage, dpi: int, *, with_text: bool) -> Image.Image:
    """Render the page in grey, with or without its text layer and annotations."""
    texts = [] if with_text else page.get_objects([raw.FPDF_PAGEOBJ_TEXT])
    modes = [(text, raw.FPDFTextObj_GetTextRenderMode(text)) for text in texts]
    for text, _ in modes:
        raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    scale = ocr.fitting_scale(page.get_size(), dpi / 72)
    with closing(page.render(scale, grayscale=True, draw_annots=with_text)) as bitmap:
        image: Image.Image = bitmap.to_pil().copy()
    for text, mode in modes:
        raw.FPDFTextObj_SetTextRenderMode(text, mode)
    return image


def to_displayed_box(page: PdfPage, bounds: Box) -> Box:
    """Convert a rectangle in PDF user space to a box on the page as it is displayed."""
    width, height = (round(side * _DEVICE_UNITS_PER_POINT) for side in page.get_size())
    device_x, device_y = c_int(), c_int()
    corners = []
    for x, y in (bounds[:2], bounds[2:]):
        raw.FPDF_PageToDevice(page, 0, 0, width, height, 0, x, y, device_x, device_y)
        corners.append((device_x.value, device_y.value, device_x.value, device_y.value))
    return geometry.scaled(geometry.union(corners), 1 / _DEVICE_UNITS_PER_POINT)


def iter_images(page: PdfPage) -> Iterator[tuple[PdfImage, Box]]:
    """Yield each picture that the page draws, with its box on the page as it is displayed."""
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        bounds, form = image.get_bounds(), image.container
        while form:
            bounds, form = form.get_matrix().on_rect(*bounds), form.container
        yield image, to_displayed_box(page, bounds)


def extract_picture(image: PdfImage, box: Box) -> Element | ReadWarning:
    """Return the picture as an element: a JPEG as it is stored, and anything else as a PNG."""
    if image.get_filters(skip_simple=True) == ["DCTDecode"]:
        return picture_element(bytes(image.get_data(decode_simple=True)), geometry.rounded(box))
    png = BytesIO()
    try:
        image.get_bitmap().to_pil().save(png, "PNG", compress_level=1)
    except PdfiumError:
        png.truncate(0)
    return picture_element(png.getvalue(), geometry.rounded(box))
