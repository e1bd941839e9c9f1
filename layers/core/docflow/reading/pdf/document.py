"""Access to a PDF through PDFium: opening it, and rendering or extracting its pages."""

import ctypes
import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from io import BytesIO
from itertools import groupby
from pathlib import Path

from PIL import Image
from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from docflow.model.errors import corrupt, encrypted, password_needed
from docflow.model.geometry import Box
from docflow.reading import ocr
from docflow.reading.pdf.calls import Handle
from docflow.reading.source import Source

_PAGES_BEFORE_REOPENING = 256


def open_document(path: Path, passwords: Sequence[str] = ()) -> PdfDocument:
    """Open a PDF with the first password that fits, if it needs one. The caller closes it.

    A user's password and an owner's both fit. The file is rejected as `encrypted` or `corrupt`.
    """
    for password in (None, *passwords):
        try:
            return PdfDocument(path, password)
        except PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_SECURITY:
                raise encrypted() from None
            if error.err_code != raw.FPDF_ERR_PASSWORD:
                raise corrupt("it does not open as a PDF") from None
    raise password_needed(was_given=bool(passwords))


@contextmanager
def open_pdf(source: Source) -> Iterator[PdfDocument]:
    """Open the file, or reject it if it is encrypted, damaged or has too many pages.

    Damage that PDFium meets later, within the `with` block, rejects the file too.
    """
    with closing(open_document(source.path, source.passwords)) as pdf:
        source.limits.enforce(max_pages=len(pdf))
        try:
            yield pdf
        except PdfiumError as error:
            raise corrupt("a part of the PDF cannot be read") from error


def load_form(pdf: PdfDocument) -> object:
    """Return PDFium's handle for the document's form, loaded on first use, or None for no form."""
    logging.getLogger("pypdfium2").setLevel(logging.ERROR)  # It would say that it runs no XFA.
    pdf.init_forms()
    return pdf.formenv


def is_selected(source: Source, number: int) -> bool:
    """Whether a page is one of those to yield."""
    return source.pages is None or number in source.pages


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


def extract_pages(pdf: PdfDocument, numbers: list[int]) -> bytes:
    """Return a new PDF that holds only these pages."""
    with closing(PdfDocument.new()) as excerpt:
        excerpt.import_pages(pdf, [number - 1 for number in numbers])
        excerpt.save(data := BytesIO())
    return data.getvalue()


def render(page: PdfPage, dpi: int, *, with_text: bool, is_grey: bool = True) -> Image.Image:
    """Render the page, with or without its text layer and annotations."""
    texts = [] if with_text else page.get_objects([raw.FPDF_PAGEOBJ_TEXT])
    modes = [(text, raw.FPDFTextObj_GetTextRenderMode(text)) for text in texts]
    for text, _ in modes:
        raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    scale = ocr.fitting_scale(page.get_size(), dpi / 72)
    with closing(
        page.render(scale, grayscale=is_grey, draw_annots=with_text, may_draw_forms=with_text)
    ) as bitmap:
        image: Image.Image = bitmap.to_pil().copy()
    for text, mode in modes:
        raw.FPDFTextObj_SetTextRenderMode(text, mode)
    return image


def render_part(page: PdfPage, box: Box, dpi: int, without: Sequence[Handle]) -> Image.Image:
    """Render a box of the page as it is displayed, in grey, and leave out some of its objects."""
    (x0, y0, x1, y1), (width, height) = box, page.get_size()
    scale = ocr.fitting_scale((x1 - x0, y1 - y0), dpi / 72)
    objects = [ctypes.cast(handle, raw.FPDF_PAGEOBJECT) for handle in without]
    for each in objects:
        raw.FPDFPageObj_SetIsActive(each, False)
    try:
        crop = x0, height - y1, width - x1, y0
        with closing(page.render(scale, crop=crop, grayscale=True, may_draw_forms=False)) as bitmap:
            image: Image.Image = bitmap.to_pil().copy()
        return image
    finally:
        for each in objects:
            raw.FPDFPageObj_SetIsActive(each, True)
