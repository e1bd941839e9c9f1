"""The file as PDFium sees it: whether it opens, what its pages draw, and how they look."""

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
_DEVICE_UNITS = 20
"""To a point. PDFium gives places on the page as shown only in whole units."""


@contextmanager
def opened(source: Source) -> Iterator[PdfDocument]:
    try:
        pdf = PdfDocument(source.path)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise encrypted() from None
        raise corrupt("it does not open as a PDF") from None
    with closing(pdf):
        source.limits.enforce(max_pages=len(pdf))
        yield pdf


def reopened(source: Source, numbers: Iterable[int]) -> Iterator[tuple[PdfDocument, Iterator[int]]]:
    """The numbers in stretches, each with the file opened anew: PDFium keeps all that it parses."""
    for _, stretch in groupby(numbers, lambda number: (number - 1) // _PAGES_BEFORE_REOPENING):
        with opened(source) as pdf:
            yield pdf, stretch


def pages(source: Source) -> Iterator[PdfPage | None]:
    """Every page in turn; None for a damaged one."""
    with opened(source) as pdf:
        count = len(pdf)
    for pdf, numbers in reopened(source, range(1, count + 1)):
        for number in numbers:
            try:
                page = pdf[number - 1]
            except PdfiumError:
                yield None
            else:
                with closing(page):
                    yield page


def has_text(source: Source) -> bool:
    return any(page and page.get_textpage().get_text_range().strip() for page in pages(source))


def notices(pdf: PdfDocument, number: int) -> Iterator[ReadWarning]:
    """What the file holds beside its pages. It is reported once, on the first."""
    if number == 1 and (count := pdf.count_attachments()):
        yield ReadWarning(
            "attachment-skipped",
            f"Files attached to the PDF ({count}) were not read. Upload them separately.",
        )
    if number == 1 and pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        yield ReadWarning(
            "form-skipped", "This XFA form draws its own pages. Print it to PDF and upload that."
        )


def cut_out(pdf: PdfDocument, numbers: list[int]) -> bytes:
    with closing(PdfDocument.new()) as excerpt:
        excerpt.import_pages(pdf, [number - 1 for number in numbers])
        excerpt.save(data := BytesIO())
    return data.getvalue()


def rendered(page: PdfPage, dots_per_inch: int, *, with_text: bool) -> Image.Image:
    texts = [] if with_text else page.get_objects([raw.FPDF_PAGEOBJ_TEXT])
    modes = [(text, raw.FPDFTextObj_GetTextRenderMode(text)) for text in texts]
    for text, _ in modes:
        raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    scale = ocr.fitting_scale(page.get_size(), dots_per_inch / 72)
    with closing(page.render(scale, grayscale=True, draw_annots=with_text)) as bitmap:
        image: Image.Image = bitmap.to_pil().copy()
    for text, mode in modes:
        raw.FPDFTextObj_SetTextRenderMode(text, mode)
    return image


def shown_at(page: PdfPage, bounds: Box) -> Box:
    """A rectangle of PDF space as a box on the page as shown."""
    width, height = (round(side * _DEVICE_UNITS) for side in page.get_size())
    across, down = c_int(), c_int()
    corners = []
    for x, y in (bounds[:2], bounds[2:]):
        raw.FPDF_PageToDevice(page, 0, 0, width, height, 0, x, y, across, down)
        corners.append((across.value, down.value, across.value, down.value))
    return geometry.scaled(geometry.union(corners), 1 / _DEVICE_UNITS)


def images(page: PdfPage) -> Iterator[tuple[PdfImage, Box]]:
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        bounds, form = image.get_bounds(), image.container
        while form:
            bounds, form = form.get_matrix().on_rect(*bounds), form.container
        yield image, shown_at(page, bounds)


def picture(image: PdfImage, box: Box) -> Element | ReadWarning:
    """A JPEG as it is stored, and anything else as a PNG."""
    if image.get_filters(skip_simple=True) == ["DCTDecode"]:
        return picture_element(bytes(image.get_data(decode_simple=True)), geometry.rounded(box))
    png = BytesIO()
    try:
        image.get_bitmap().to_pil().save(png, "PNG", compress_level=1)
    except PdfiumError:
        png.truncate(0)
    return picture_element(png.getvalue(), geometry.rounded(box))
