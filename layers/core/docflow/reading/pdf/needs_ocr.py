"""Decide which pages need OCR.

A page needs OCR when it shows content that its text layer lacks: a scan, with or without a stamp,
letters drawn as outlines, or text in a garbled font. A blank page does not, nor does a scan that
already has an OCR layer, unless that was badly recognised. `figures` finds the pictures of text on
the other pages.
"""

from functools import partial
from typing import NamedTuple

from PIL import Image, ImageDraw
from pypdfium2 import PdfPage, raw

from docflow.layout.page import PageContent
from docflow.model import geometry
from docflow.model.elements import Element, ReadWarning
from docflow.model.geometry import Box
from docflow.reading import ocr
from docflow.reading.pdf import calls, document, images
from docflow.reading.pdf.garbling import is_badly_recognized
from docflow.reading.pdf.objects import PageObjects, upright_matrix
from docflow.reading.print_check import find_print
from docflow.reading.source import Source

# These two are shares of the page's area.
_MAX_SPARSE_TEXT_SHARE = 0.05
_MIN_SCAN_SHARE = 0.5
_MAX_STAMP_CHARS = 100
_MAX_LETTERHEAD_LETTERS = 200
_MIN_OUTLINED_TEXT_OBJECTS = 200
_SAMPLED_OBJECTS, _MAX_SAMPLED_STAMP_OBJECTS = 32, 8
_OCR_DPI = 300
_ILLUSTRATION_DPI = 200
_PRECHECK_DPI = 100
_BLANK_CHECK_DPI = 50


class Survey(NamedTuple):
    """An open page, and what was found in reading its text layer."""

    pdf_page: PdfPage
    content: PageContent
    objects: PageObjects
    has_ocr_layer: bool
    garbled: list[Box]
    """The boxes of the text that was left out for being garbled."""


def plan_ocr(source: Source, survey: Survey) -> ocr.OcrTask | None:
    """Return the OCR task for a page, or None if its text layer is enough."""
    page, is_forced = survey.content, source.options.strategy == "ocr_only"
    is_misread = not is_forced and survey.has_ocr_layer and is_badly_recognized(page.source_text)
    replaces_text = is_forced or is_misread
    with_text, only = replaces_text or not page.runs, []
    if survey.garbled and not with_text:
        with_text, only = True, list(map(page.to_displayed, survey.garbled))
    elif not (replaces_text or survey.garbled or _has_unread_content(source, survey)):
        return None
    if ocr.is_blank(_render(source, survey, _BLANK_CHECK_DPI, with_text)):
        return None
    return ocr.OcrTask(
        partial(_render_for_ocr, source, page.number, with_text, only),
        survey.pdf_page.get_width(),
        partial(_extract_backgrounds, source, page.number),
        replaces_text,
        needs_confidence=is_misread,
        covers_page=not only,
        render_in_colour=None if only else partial(_render_in_colour, source, page.number),
    )


def looks_scanned(pdf_page: PdfPage | None) -> bool:
    """Predict quickly, from a page's kinds of object and any OCR layer, whether it needs OCR."""
    if pdf_page is None:
        return False
    count, handle = raw.FPDFPage_CountObjects(pdf_page), calls.handle_of(pdf_page.raw)
    places = range(0, count, count // _SAMPLED_OBJECTS + 1)
    sampled = [calls.page_object(handle, place) for place in places]
    texts = [each for each in sampled if calls.object_type(each) == raw.FPDF_PAGEOBJ_TEXT]
    if count > _MIN_OUTLINED_TEXT_OBJECTS and not texts:
        return True
    picture_share = 0.0
    if len(texts) <= _MAX_SAMPLED_STAMP_OBJECTS and len(texts) < len(sampled):
        objects = _walk_as_displayed(pdf_page)
        texts, picture_share = list(objects.texts), _picture_share(objects, pdf_page)
    if raw.FPDF_TEXTRENDERMODE_INVISIBLE in map(calls.render_mode, texts):
        return is_badly_recognized(pdf_page.get_textpage().get_text_range())
    return picture_share > _MIN_SCAN_SHARE


def _has_unread_content(source: Source, survey: Survey) -> bool:
    page, objects = survey.content, survey.objects
    if not page.runs:
        return objects.count > 0
    text_area = sum(geometry.area(run.box) for run in page.runs)
    if survey.has_ocr_layer or text_area > _MAX_SPARSE_TEXT_SHARE * page.size[0] * page.size[1]:
        return False
    is_scan = _picture_share(objects, survey.pdf_page) > _MIN_SCAN_SHARE
    if len(page.source_text) < _MAX_STAMP_CHARS:
        return is_scan or objects.count - len(objects.texts) > _MIN_OUTLINED_TEXT_OBJECTS
    if not any(images.is_background(image.box, page.size) for image in objects.images):
        return False
    backdrop = _render(source, survey, _PRECHECK_DPI, with_text=False)
    return find_print(backdrop, _MAX_LETTERHEAD_LETTERS) is not None


def _picture_share(objects: PageObjects, pdf_page: PdfPage) -> float:
    width, height = pdf_page.get_size()
    return sum(geometry.area(image.box) for image in objects.images) / float(width * height)


def _render(source: Source, survey: Survey, dpi: int, with_text: bool) -> Image.Image:
    for image in survey.objects.images:
        images.open_image(survey.pdf_page, image, source.limits)
    return document.render(survey.pdf_page, dpi, with_text=with_text)


def _walk_as_displayed(pdf_page: PdfPage) -> PageObjects:
    return PageObjects.from_page(pdf_page, *upright_matrix(pdf_page, pdf_page.get_rotation()))


def _render_for_ocr(source: Source, number: int, with_text: bool, only: list[Box]) -> Image.Image:
    """Render the page. If boxes are given, all that is outside them is white."""
    with document.open_pdf(source) as pdf, document.open_page(pdf, number) as pdf_page:
        image = document.render(pdf_page, _OCR_DPI, with_text=with_text)
        scale = image.width / pdf_page.get_width()
    if not only:
        return image
    mask = Image.new("1", image.size)
    for x0, y0, x1, y1 in only:
        ImageDraw.Draw(mask).rectangle(geometry.scaled((x0 - 1, y0, x1 + 1, y1), scale), fill=1)
    return Image.composite(image, Image.new("L", image.size, "white"), mask)


def _render_in_colour(source: Source, number: int) -> Image.Image:
    with document.open_pdf(source) as pdf, document.open_page(pdf, number) as pdf_page:
        return document.render(pdf_page, _ILLUSTRATION_DPI, with_text=True, is_grey=False)


def _extract_backgrounds(source: Source, number: int) -> list[Element | ReadWarning]:
    with document.open_pdf(source) as pdf, document.open_page(pdf, number) as pdf_page:
        placed, size = _walk_as_displayed(pdf_page).images, pdf_page.get_size()
        backgrounds = (image for image in placed if images.is_background(image.box, size))
        return [images.extract(pdf_page, image, source.limits) for image in backgrounds]
