"""Run OCR on a document's pages in parallel, and yield the results in page order.

One Tesseract runs on each core, and only a few pages are in memory at a time. Pages are rendered
and finished on the caller's thread, since PDFium is not thread-safe. The pool's threads only
prepare the images and wait for Tesseract.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from PIL import Image

from docflow.model import geometry
from docflow.model.elements import Category, Element, Item, Page, ReadWarning
from docflow.model.errors import Failed
from docflow.model.geometry import Box, Size
from docflow.model.options import Options
from docflow.reading.ocr import recognition
from docflow.reading.ocr.recognition import OcrText
from docflow.reading.ocr.recognizers import tesseract
from docflow.reading.ocr.recognizers.recognizer import Recognizer
from docflow.reading.ocr.structure import illustrations
from docflow.reading.ocr.structure.links import with_links_of
from docflow.reading.parallel import run_in_order
from docflow.reading.programs import TESSERACT
from docflow.reading.source import Source
from docflow.text import prose

PAGE_SECONDS = 2.5
"""The time that OCR of a typical full page takes on one core."""

_MAX_QUEUED_PAGES = 64
"""This bounds the memory of the digital pages that wait behind a scanned one."""

_SKIPPED_WARNING = ReadWarning(
    "ocr-skipped", "This page needs OCR, which the fast strategy leaves out. Use auto to read it."
)


@dataclass(frozen=True)
class OcrTask:
    """The OCR that one page needs."""

    render: Callable[[], Image.Image]
    """Returns the page as a greyscale image. It is called before the next page is asked for."""
    width: float
    """The page's width in points."""
    pictures: Callable[[], Iterable[Element | ReadWarning]]
    """Returns the pictures to store if OCR gives no text, or text of low confidence."""
    replaces_text: bool = False
    """Whether recognised text replaces the page's own text. Otherwise it is added to it."""
    needs_confidence: bool = False
    """Whether text of low confidence is discarded, so that the page keeps its own."""
    covers_page: bool = True
    """Whether the image has all that the page shows, its pictures too, or only some lines."""
    render_in_colour: Callable[[], Image.Image] | None = None
    """Returns the page to cut its illustrations from, if they are to be stored."""


@dataclass(frozen=True)
class PendingPage:
    """A page that has been read as far as it can be without OCR."""

    number: int
    items: Sequence[Element | ReadWarning] = ()
    task: OcrTask | None = None
    """None if the page needs no OCR."""
    size: Size | None = None
    """Its width and height as shown, in points. A damaged page has none."""


_Read = tuple[OcrText, list[Box]]
"""A page's text, and the boxes of its illustrations."""


def run_ocr(
    pages: Iterable[PendingPage], source: Source, has_other_text: Callable[[], bool]
) -> Iterator[Item]:
    """Yield each page and its items, with the text that OCR reads on it.

    Without Tesseract, a page that needs it gets a warning if `has_other_text()`, and otherwise the
    document fails. That function must answer for the whole document, so that all page ranges agree.
    """
    options, recognizer = source.options, Recognizer.from_source(source)
    if options.strategy == "ocr_only":
        TESSERACT.locate()
    reason_to_skip = cache(lambda: _reason_to_skip(options, has_other_text))

    def with_job(page: PendingPage) -> tuple[PendingPage, Callable[[], _Read] | None]:
        if not page.task:
            return page, None
        if warning := reason_to_skip():
            return replace(page, items=[warning, *page.items]), None
        return page, partial(_read_page, page.task.render(), page.task.width, recognizer)

    for page, found in run_in_order(map(with_job, pages), _MAX_QUEUED_PAGES):
        yield from _finish_page(page, *(found or (OcrText([], [], False), [])))


def _reason_to_skip(options: Options, has_other_text: Callable[[], bool]) -> ReadWarning | None:
    """Return the warning for pages that will get no OCR, or None if OCR can run."""
    if options.strategy == "fast":
        return _SKIPPED_WARNING
    try:
        TESSERACT.locate()
    except Failed as missing:
        if not has_other_text():
            raise
        return ReadWarning("ocr-unavailable", f"This page was not read by OCR. {missing}")
    tesseract.require(options.languages)
    return None


def _read_page(image: Image.Image, width: float, recognizer: Recognizer) -> _Read:
    page = recognition.recognize(image, recognizer)
    return OcrText.from_page(page, width), illustrations.find_illustrations(page, width)


def _finish_page(page: PendingPage, found: OcrText, illustrated: list[Box]) -> Iterator[Item]:
    yield Page(page.number, size=page.size)
    recognized, warnings, is_low_confidence = found
    items = page.items
    if is_low_confidence and page.task and page.task.needs_confidence:
        recognized = []
    if recognized and page.task and page.task.replaces_text:
        recognized = with_links_of((i for i in items if isinstance(i, Element)), recognized)
        items = [item for item in items if not _is_printed_text(item)]
    if recognized and page.task and not is_low_confidence:
        recognized = _with_illustrations(recognized, illustrated, page.task, items)
    yield from _merge(items, recognized) if recognized else items
    yield from warnings
    if page.task and (is_low_confidence or not recognized):
        yield from page.task.pictures()


def _with_illustrations(
    recognized: list[Element], boxes: list[Box], task: OcrTask, own: Sequence[Element | ReadWarning]
) -> list[Element]:
    """Add the illustrations to the text, but for those that the page has as pictures already."""
    taken = [item.bbox for item in own if isinstance(item, Element) and item.picture and item.bbox]
    new = [box for box in boxes if not any(geometry.intersects(box, other) for other in taken)]
    if not (new and task.render_in_colour):
        return recognized
    image, elements = task.render_in_colour(), list(recognized)
    for box in new:
        illustrations.insert_picture(elements, illustrations.cut_out(image, task.width, box))
    return elements


def _is_printed_text(item: Element | ReadWarning) -> bool:
    """Whether OCR sees the item. It does not see a comment, which is a footnote."""
    return isinstance(item, Element) and not item.picture and item.category != Category.FOOTNOTE


def _merge(
    items: Sequence[Element | ReadWarning], recognized: list[Element]
) -> Iterator[Element | ReadWarning]:
    """Put the page's own items before or after the recognised text, which must not repeat them."""
    own_texts = {prose.alphanumerics(i.text) for i in items if isinstance(i, Element) and i.text}
    top = min(element.bbox[1] for element in recognized if element.bbox)
    above = [i for i in items if isinstance(i, Element) and i.bbox and i.bbox[1] <= top]
    yield from above
    yield from (
        new for new in recognized if new.picture or prose.alphanumerics(new.text) not in own_texts
    )
    yield from (item for item in items if item not in above)
