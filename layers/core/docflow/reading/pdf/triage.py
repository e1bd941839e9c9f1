"""Which pages need OCR.

A page does when its text layer is garbled, or when it shows much and says little: a scan, with or
without a stamp, or lettering drawn as outlines. A blank page does not, nor does a scan that was
given an invisible text layer.
"""

from contextlib import closing
from functools import partial

from PIL import Image
from pypdfium2 import PdfPage, raw

from docflow.model.elements import Element, Notice
from docflow.reading import boxes, ocr
from docflow.reading.pdf import document
from docflow.reading.pdf.layer import Layer
from docflow.reading.source import Source

_GARBLED = 0.5
"""The share of its characters past which a layer is given up."""
_SPARSE_TEXT = 0.05
_SCANNED = 0.5
_BACKDROP = 0.9
"""Shares of the page's area."""
_STAMP_CHARACTERS = 100
_OUTLINED_LETTERS = 200
_DOTS_PER_INCH = 300


def scan(source: Source, page: Layer, drawn: PdfPage) -> ocr.Scan | None:
    replaces_text = source.options.strategy == "ocr_only" or page.garbled_share > _GARBLED
    if not (replaces_text or _says_little(page, drawn)):
        return None
    for image, _ in document.images(drawn):
        width, height = image.get_px_size()
        source.limits.enforce(max_pixels=width * height)
    with_text = replaces_text or not page.runs
    if ocr.is_blank(document.rendered(drawn, 50, with_text=with_text)):
        return None
    render = partial(_rendered, source, page.number, with_text)
    return ocr.Scan(
        render, drawn.get_width(), partial(_pictures, source, page.number), replaces_text
    )


def backdrops(page: Layer, drawn: PdfPage) -> list[Element | Notice]:
    """A picture that fills the page behind its text, unless it is the scan of that text."""
    return _backdrops(drawn) if page.has_backdrop and not _has_invisible_text(drawn) else []


def looks_scanned(drawn: PdfPage | None) -> bool:
    """A quick forecast of `scan`, from the kinds of object on the page."""
    if drawn is None:
        return False
    count = raw.FPDFPage_CountObjects(drawn)
    sample = (raw.FPDFPage_GetObject(drawn, i) for i in range(0, count, count // 32 + 1))
    kinds = [raw.FPDFPageObj_GetType(entry) for entry in sample]
    texts = kinds.count(raw.FPDF_PAGEOBJ_TEXT)
    if texts > 8 or texts == len(kinds):
        return False
    is_outlined = count > _OUTLINED_LETTERS and not texts
    return is_outlined or (_pictured_share(drawn) > _SCANNED and not _has_invisible_text(drawn))


def _says_little(page: Layer, drawn: PdfPage) -> bool:
    if not page.runs:
        return bool(raw.FPDFPage_CountObjects(drawn) or raw.FPDFPage_GetAnnotCount(drawn))
    if sum(boxes.area(run.box) for run in page.runs) > _SPARSE_TEXT * page.size[0] * page.size[1]:
        return False
    if _pictured_share(drawn) > _SCANNED:
        return not _has_invisible_text(drawn)
    is_stamp = sum(len(run.text) for run in page.runs) < _STAMP_CHARACTERS
    return is_stamp and raw.FPDFPage_CountObjects(drawn) > _OUTLINED_LETTERS


def _pictured_share(drawn: PdfPage) -> float:
    width, height = drawn.get_size()
    return sum(boxes.area(box) for _, box in document.images(drawn)) / float(width * height)


def _has_invisible_text(drawn: PdfPage) -> bool:
    modes = map(raw.FPDFTextObj_GetTextRenderMode, drawn.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    return raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes


def _backdrops(drawn: PdfPage) -> list[Element | Notice]:
    width, height = drawn.get_size()
    return [
        document.picture(image, box)
        for image, box in document.images(drawn)
        if box[2] - box[0] > _BACKDROP * width and box[3] - box[1] > _BACKDROP * height
    ]


def _rendered(source: Source, number: int, with_text: bool) -> Image.Image:
    with document.opened(source) as pdf, closing(pdf[number - 1]) as drawn:
        return document.rendered(drawn, _DOTS_PER_INCH, with_text=with_text)


def _pictures(source: Source, number: int) -> list[Element | Notice]:
    with document.opened(source) as pdf, closing(pdf[number - 1]) as drawn:
        return _backdrops(drawn)
