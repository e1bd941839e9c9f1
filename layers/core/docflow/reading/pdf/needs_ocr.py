"""Decide which pages need OCR, and find the background pictures of those that do not.

A page needs OCR when its text layer is garbled, or when it shows content that the layer lacks: a
scan, with or without a stamp, a large picture of text, or letters drawn as outlines. A blank page
does not, nor does a scan that already has an invisible text layer.
"""

from collections.abc import Iterator
from functools import partial
from itertools import starmap

from PIL import Image
from pypdfium2 import PdfImage, PdfPage, raw

from docflow.model import geometry
from docflow.model.elements import Element, ReadWarning
from docflow.model.geometry import Box
from docflow.reading import ocr
from docflow.reading.pdf import document
from docflow.reading.pdf.text_layer import TextLayer
from docflow.reading.source import Source

_MAX_GARBLED_SHARE = 0.5
"""If more of its characters are garbled, a text layer is replaced by OCR."""
_MAX_SPARSE_TEXT_SHARE = 0.05
"""If its text covers more of its area, a page is digital whatever pictures it has."""
_MIN_LARGE_PICTURE_SHARE = 0.1
"""A picture that covers this much of the page is checked for text."""
_MIN_SCAN_SHARE = 0.5
"""A page with sparse text is a scan if pictures cover this much of it."""
_MIN_BACKGROUND_SHARE = 0.9
"""A background covers this share of both the page's width and its height."""
_MAX_BACKGROUND_DEPTH = 12
"""A background is looked for among this many of the page's first and last objects."""
_MAX_SIMPLE_PAGE_OBJECTS = 100
"""A page with more objects is too slow to render just to check its pictures for text."""
_MAX_STAMP_CHARS = 100
_MIN_OUTLINED_TEXT_OBJECTS = 200
"""A page with this many objects, and no more text than a stamp, may draw its letters as paths."""
_SAMPLED_OBJECTS = 32
_MAX_SAMPLED_TEXTS = 8
"""A page is predicted to be digital if more of its sampled objects are text."""
_OCR_DPI = 300
_PRECHECK_DPI = 100
_BLANK_CHECK_DPI = 50

_PICTURE_UNREAD = ReadWarning(
    "picture-unread",
    "A large picture on this page seems to hold text. The ocr_only strategy reads it.",
)


def plan_ocr(source: Source, page: TextLayer, pdf_page: PdfPage) -> ocr.OcrTask | None:
    """Return the OCR task for a page, or None if its text layer is enough."""
    replaces_text = source.options.strategy == "ocr_only" or page.garbled_share > _MAX_GARBLED_SHARE
    if not (replaces_text or _has_unread_content(page, pdf_page)):
        return None
    for image, _ in document.iter_images(pdf_page):
        width, height = image.get_px_size()
        source.limits.enforce(max_pixels=width * height)
    with_text = replaces_text or not page.runs
    if ocr.is_blank(document.render(pdf_page, _BLANK_CHECK_DPI, with_text=with_text)):
        return None
    render_page = partial(_render_for_ocr, source, page.number, with_text)
    return ocr.OcrTask(
        render_page,
        pdf_page.get_width(),
        partial(_extract_full_page_pictures, source, page.number),
        replaces_text,
    )


def find_backgrounds(page: TextLayer, pdf_page: PdfPage) -> list[Element | ReadWarning]:
    """Return the pictures that fill the page behind its text, unless they are a scan of that text.

    liteparse leaves such pictures out. Text in a large picture on a simple page adds a warning.
    """
    if not (_may_have_background(pdf_page) or any(block.kind == "figure" for block in page.blocks)):
        return []
    full_page = list(_full_page_images(pdf_page))
    is_background = full_page and not _has_invisible_text(pdf_page)
    found = list(starmap(document.extract_picture, full_page)) if is_background else []
    is_simple = raw.FPDFPage_CountObjects(pdf_page) < _MAX_SIMPLE_PAGE_OBJECTS
    return [*found, _PICTURE_UNREAD] if is_simple and _has_picture_of_text(pdf_page) else found


def looks_scanned(pdf_page: PdfPage | None) -> bool:
    """Predict quickly, from the kinds of object on a page, whether it will need OCR."""
    if pdf_page is None:
        return False
    count = raw.FPDFPage_CountObjects(pdf_page)
    sample = (
        raw.FPDFPage_GetObject(pdf_page, i) for i in range(0, count, count // _SAMPLED_OBJECTS + 1)
    )
    kinds = [raw.FPDFPageObj_GetType(entry) for entry in sample]
    texts = kinds.count(raw.FPDF_PAGEOBJ_TEXT)
    if texts > _MAX_SAMPLED_TEXTS or texts == len(kinds):
        return False
    is_outlined = count > _MIN_OUTLINED_TEXT_OBJECTS and not texts
    return is_outlined or (
        _picture_area_share(pdf_page) > _MIN_SCAN_SHARE and not _has_invisible_text(pdf_page)
    )


def _has_unread_content(page: TextLayer, pdf_page: PdfPage) -> bool:
    """Whether the page may show text that its text layer lacks."""
    if not page.runs:
        return bool(raw.FPDFPage_CountObjects(pdf_page) or raw.FPDFPage_GetAnnotCount(pdf_page))
    if _text_area_share(page) > _MAX_SPARSE_TEXT_SHARE:
        return False
    if _picture_area_share(pdf_page) > _MIN_SCAN_SHARE:
        return not _has_invisible_text(pdf_page)
    if _has_picture_of_text(pdf_page):
        return True
    is_stamp = sum(len(run.raw_text) for run in page.runs) < _MAX_STAMP_CHARS
    return is_stamp and raw.FPDFPage_CountObjects(pdf_page) > _MIN_OUTLINED_TEXT_OBJECTS


def _text_area_share(page: TextLayer) -> float:
    return sum(geometry.area(run.box) for run in page.runs) / (page.size[0] * page.size[1])


def _has_picture_of_text(pdf_page: PdfPage) -> bool:
    width, height = pdf_page.get_size()
    places = (
        (max(x0, 0), max(y0, 0), min(x1, width), min(y1, height))
        for _, (x0, y0, x1, y1) in document.iter_images(pdf_page)
        if geometry.intersects((x0, y0, x1, y1), (0, 0, width, height))
    )
    large = [
        box for box in places if geometry.area(box) > _MIN_LARGE_PICTURE_SHARE * width * height
    ]
    if not large or _has_invisible_text(pdf_page):
        return False
    shown = document.render(pdf_page, _PRECHECK_DPI, with_text=False)
    crops = (shown.crop(geometry.scaled(box, shown.width / width)) for box in large)
    return any(map(ocr.looks_like_print, crops))


def _may_have_background(pdf_page: PdfPage) -> bool:
    """Whether a picture or form is among the first or last objects. Checking them all is slow."""
    count = raw.FPDFPage_CountObjects(pdf_page)
    ends = {
        *range(min(count, _MAX_BACKGROUND_DEPTH)),
        *range(max(0, count - _MAX_BACKGROUND_DEPTH), count),
    }
    kinds = {raw.FPDFPageObj_GetType(raw.FPDFPage_GetObject(pdf_page, index)) for index in ends}
    return not kinds.isdisjoint((raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM))


def _picture_area_share(pdf_page: PdfPage) -> float:
    width, height = pdf_page.get_size()
    covered = sum(geometry.area(box) for _, box in document.iter_images(pdf_page))
    return covered / float(width * height)


def _has_invisible_text(pdf_page: PdfPage) -> bool:
    modes = map(raw.FPDFTextObj_GetTextRenderMode, pdf_page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    return raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes


def _full_page_images(pdf_page: PdfPage) -> Iterator[tuple[PdfImage, Box]]:
    width, height = pdf_page.get_size()
    for image, box in document.iter_images(pdf_page):
        if (
            box[2] - box[0] > _MIN_BACKGROUND_SHARE * width
            and box[3] - box[1] > _MIN_BACKGROUND_SHARE * height
        ):
            yield image, box


def _render_for_ocr(source: Source, number: int, with_text: bool) -> Image.Image:
    with document.open_pdf(source) as pdf, document.open_page(pdf, number) as pdf_page:
        return document.render(pdf_page, _OCR_DPI, with_text=with_text)


def _extract_full_page_pictures(source: Source, number: int) -> list[Element | ReadWarning]:
    with document.open_pdf(source) as pdf, document.open_page(pdf, number) as pdf_page:
        return list(starmap(document.extract_picture, _full_page_images(pdf_page)))
