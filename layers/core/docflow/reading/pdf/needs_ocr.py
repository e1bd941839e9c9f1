"""Which pages need OCR.

A page does when its text layer is garbled, or when it shows much and says little: a scan, with or
without a stamp, a large picture of print, or lettering drawn as outlines. A blank page does not,
nor does a scan that was given an invisible text layer.
"""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import starmap

from PIL import Image
from pypdfium2 import PdfImage, PdfPage, raw

from docflow.layout.page import PageContent
from docflow.model import geometry
from docflow.model.elements import Element, ReadWarning
from docflow.model.geometry import Box
from docflow.reading import ocr
from docflow.reading.pdf import document
from docflow.reading.source import Source

_GARBLED = 0.5
"""The share of its characters past which a layer is given up."""
_SPARSE_TEXT = 0.05
_LARGE_PICTURE = 0.1
_SCANNED = 0.5
_BACKDROP = 0.9
"""Shares of the page's area."""
_BACKDROP_DEPTH = 12
_FEW_OBJECTS = 100
_STAMP_CHARACTERS = 100
_OUTLINED_LETTERS = 200
_DOTS_PER_INCH = 300
_GLANCE_DOTS_PER_INCH = 100

_PICTURE_UNREAD = ReadWarning(
    "picture-unread",
    "A large picture on this page seems to hold text. The ocr_only strategy reads it.",
)


def scan(source: Source, page: PageContent, drawn: PdfPage) -> ocr.OcrTask | None:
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
    return ocr.OcrTask(
        render, drawn.get_width(), partial(_pictures, source, page.number), replaces_text
    )


def backdrops(page: PageContent, drawn: PdfPage) -> list[Element | ReadWarning]:
    """A picture that fills the page behind its text, unless it is the scan of that text.

    liteparse leaves such pictures out. Print in a large picture on a simple page gets a warning.
    """
    if not (_has_picture_at_an_end(drawn) or any(block.picture for block in page.blocks)):
        return []
    filling = list(_page_filling(drawn))
    is_backdrop = filling and not _has_invisible_text(drawn)
    found = list(starmap(document.picture, filling)) if is_backdrop else []
    is_unread = raw.FPDFPage_CountObjects(drawn) < _FEW_OBJECTS and _has_pictured_print(drawn)
    return [*found, _PICTURE_UNREAD] if is_unread else found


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


def _says_little(page: PageContent, drawn: PdfPage) -> bool:
    if not page.runs:
        return bool(raw.FPDFPage_CountObjects(drawn) or raw.FPDFPage_GetAnnotCount(drawn))
    if _text_share(page) > _SPARSE_TEXT:
        return False
    if _pictured_share(drawn) > _SCANNED:
        return not _has_invisible_text(drawn)
    if _has_pictured_print(drawn):
        return True
    is_stamp = sum(len(run.raw_text) for run in page.runs) < _STAMP_CHARACTERS
    return is_stamp and raw.FPDFPage_CountObjects(drawn) > _OUTLINED_LETTERS


def _text_share(page: PageContent) -> float:
    return sum(geometry.area(run.box) for run in page.runs) / (page.size[0] * page.size[1])


def _has_pictured_print(drawn: PdfPage) -> bool:
    width, height = drawn.get_size()
    places = (
        (max(x0, 0), max(y0, 0), min(x1, width), min(y1, height))
        for _, (x0, y0, x1, y1) in document.images(drawn)
        if geometry.intersects((x0, y0, x1, y1), (0, 0, width, height))
    )
    large = [box for box in places if geometry.area(box) > _LARGE_PICTURE * width * height]
    if not large or _has_invisible_text(drawn):
        return False
    shown = document.rendered(drawn, _GLANCE_DOTS_PER_INCH, with_text=False)
    crops = (shown.crop(geometry.scaled(box, shown.width / width)) for box in large)
    return any(map(ocr.looks_like_print, crops))


def _has_picture_at_an_end(drawn: PdfPage) -> bool:
    """Of what the page draws. Looking through all of it would be slow."""
    count = raw.FPDFPage_CountObjects(drawn)
    ends = {*range(min(count, _BACKDROP_DEPTH)), *range(max(0, count - _BACKDROP_DEPTH), count)}
    kinds = {raw.FPDFPageObj_GetType(raw.FPDFPage_GetObject(drawn, index)) for index in ends}
    return not kinds.isdisjoint((raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM))


def _pictured_share(drawn: PdfPage) -> float:
    width, height = drawn.get_size()
    return sum(geometry.area(box) for _, box in document.images(drawn)) / float(width * height)


def _has_invisible_text(drawn: PdfPage) -> bool:
    modes = map(raw.FPDFTextObj_GetTextRenderMode, drawn.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    return raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes


def _page_filling(drawn: PdfPage) -> Iterator[tuple[PdfImage, Box]]:
    width, height = drawn.get_size()
    for image, box in document.images(drawn):
        if box[2] - box[0] > _BACKDROP * width and box[3] - box[1] > _BACKDROP * height:
            yield image, box


def _rendered(source: Source, number: int, with_text: bool) -> Image.Image:
    with document.opened(source) as pdf, closing(pdf[number - 1]) as drawn:
        return document.rendered(drawn, _DOTS_PER_INCH, with_text=with_text)


def _pictures(source: Source, number: int) -> list[Element | ReadWarning]:
    with document.opened(source) as pdf, closing(pdf[number - 1]) as drawn:
        return list(starmap(document.picture, _page_filling(drawn)))
