"""Read a PDF: its text layer through layout analysis, and OCR for just the pages that need it.

Any range of pages reads exactly as it does within the whole file, at a cost proportional to its
length. So pages are parsed in fixed batches, and the layout of a page depends only on its batch and
on a fixed sample of the document.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from pypdfium2 import PdfDocument

from docflow.layout.analyze import DocumentStats, analyze, to_elements
from docflow.layout.headings import HeadingLevels
from docflow.layout.page import Block
from docflow.model import geometry
from docflow.model.elements import Element, Item, Page, ReadWarning
from docflow.reading import hi_res, ocr
from docflow.reading.pdf import document, needs_ocr, text_layer
from docflow.reading.pdf.chars import PageChars
from docflow.reading.pdf.outline import Bookmarks
from docflow.reading.pdf.repair import font_styles, latex, missing_text, rebuild_lines, typography
from docflow.reading.pdf.text_layer import TextLayer
from docflow.reading.source import Source

BATCH_PAGES = 32
"""How many pages are parsed at a time."""
_SAMPLE_PAIRS = 8
"""How many pairs of facing pages give a long document's body size and heading levels."""
_MAX_SHORT_DOCUMENT_PAGES = BATCH_PAGES + 2 * _SAMPLE_PAIRS
"""A document up to this long is its own sample, so that no page is analysed twice."""
_DIGITAL_PAGE_SECONDS = 0.015

_UNREADABLE = ReadWarning("page-unreadable", "This page is damaged and could not be read.")
_GARBLED = ReadWarning(
    "text-garbled",
    "Some text on this page is in a font that does not say which letters it draws, and may come "
    "out wrong. The ocr_only strategy reads it from the page's picture.",
)


@dataclass(frozen=True)
class PageLayout:
    """A page after layout analysis, with its background pictures and the OCR that it needs."""

    page: TextLayer
    blocks: list[Block]
    backgrounds: list[Element | ReadWarning]
    ocr_task: ocr.OcrTask | None


def read(source: Source) -> Iterator[Item]:
    """Yield the pages that the source asks for, each followed by its elements and warnings."""
    with document.open_pdf(source) as pdf:
        numbers = [n for n in range(1, len(pdf) + 1) if source.pages is None or n in source.pages]
        if source.options.strategy == "hi_res":
            for number in numbers:
                yield from _read_hi_res_page(source, pdf, number)
        else:
            levels, layouts = analyze_pages(source, pdf, numbers)
            pages = (_to_pending_page(pdf, number, layout, levels) for number, layout in layouts)
            yield from ocr.run_ocr(pages, source.options, lambda: document.has_text(source))


def page_seconds(source: Source) -> list[float]:
    """Estimate how long each page will take on one core, without reading its text."""
    with document.open_pdf(source) as pdf:
        if source.options.strategy == "auto":
            scans = (needs_ocr.looks_scanned(page) for page in document.iter_pages(source))
            return [ocr.PAGE_SECONDS if scan else _DIGITAL_PAGE_SECONDS for scan in scans]
        seconds = {"ocr_only": ocr.PAGE_SECONDS, "hi_res": hi_res.PAGE_SECONDS}
        return [seconds.get(source.options.strategy, _DIGITAL_PAGE_SECONDS)] * len(pdf)


def _read_hi_res_page(source: Source, pdf: PdfDocument, number: int) -> Iterator[Item]:
    if document.is_page_readable(pdf, number):
        data = document.extract_pages(pdf, [number])
        yield from hi_res.read_pdf_page(source, number, data, pdf.get_page_size(number - 1))
    else:
        yield from (Page(number), _UNREADABLE)
    yield from document.skipped_content_warnings(pdf, number)


def analyze_pages(
    source: Source, pdf: PdfDocument, numbers: Iterable[int]
) -> tuple[HeadingLevels, Iterator[tuple[int, PageLayout | None]]]:
    """Return the document's heading levels, and lazily each page's layout, or None if damaged."""
    bookmarks = Bookmarks(pdf)
    sample = text_layer.parse(source, pdf, _sample_numbers(len(pdf)))
    stats = DocumentStats.from_pages(sample.values())
    layouts = {n: _analyze_page(source, pdf, page, stats, bookmarks) for n, page in sample.items()}

    def analyze_in_batches() -> Iterator[tuple[int, PageLayout | None]]:
        is_long = len(pdf) > _MAX_SHORT_DOCUMENT_PAGES
        for reopened, group in document.reopen_periodically(source, numbers):
            for index, wanted in groupby(group, lambda number: (number - 1) // BATCH_PAGES):
                batch_numbers = range(1, len(pdf) + 1)[index * BATCH_PAGES :][:BATCH_PAGES]
                batch = text_layer.parse(source, reopened, batch_numbers) if is_long else {}
                nearby = stats.with_margins_of(p for n, p in batch.items() if n not in sample)
                for number in wanted:
                    if page := batch.get(number):
                        yield number, _analyze_page(source, reopened, page, nearby, bookmarks)
                    else:
                        yield number, layouts.get(number)

    levels = HeadingLevels.from_pages(layout.blocks for layout in layouts.values())
    return levels, analyze_in_batches()


def _sample_numbers(page_count: int) -> list[int]:
    """Return the sample's pages. They are pairs, since facing pages differ in their headers."""
    if page_count <= _MAX_SHORT_DOCUMENT_PAGES:
        return list(range(1, page_count + 1))
    starts = (1 + index * (page_count - 2) // _SAMPLE_PAIRS for index in range(_SAMPLE_PAIRS))
    return [number for start in starts for number in (start, start + 1)]


def _analyze_page(
    source: Source, pdf: PdfDocument, page: TextLayer, stats: DocumentStats, bookmarks: Bookmarks
) -> PageLayout:
    with document.open_page(pdf, page.number) as pdf_page:
        _repair(page, PageChars(page, pdf_page))
        task = needs_ocr.plan_ocr(source, page, pdf_page)
        backgrounds = [] if task else needs_ocr.find_backgrounds(page, pdf_page)
    blocks = analyze(page, stats, partial(bookmarks.get_level, page.number))
    return PageLayout(page, blocks, backgrounds, task)


def _repair(page: TextLayer, chars: PageChars) -> None:
    """Correct liteparse's runs in place, from PDFium's characters."""
    page.source_text = chars.text
    latex.repair(page, chars.text)
    missing_text.repair(page, chars)
    spellings = typography.find_spellings(chars)
    typography.repair(page, chars, spellings)
    rebuild_lines.repair(page, chars, spellings)
    font_styles.repair(page, chars)


def _to_pending_page(
    pdf: PdfDocument, number: int, layout: PageLayout | None, levels: HeadingLevels
) -> ocr.PendingPage:
    if layout is None:
        return ocr.PendingPage(number, [_UNREADABLE])
    page, task = layout.page, layout.ocr_task
    items = [*to_elements(layout.blocks, levels), *page.comments]
    is_garbled = page.garbled_share or any("\ufffd" in run.text for run in page.runs)
    if is_garbled and not (task and task.replaces_text):
        items.append(_GARBLED)
    if page.rotation:
        items = [_to_displayed(item, page) for item in items]
    skipped = document.skipped_content_warnings(pdf, number)
    return ocr.PendingPage(number, [*layout.backgrounds, *items, *skipped], task)


def _to_displayed(item: Element | ReadWarning, page: TextLayer) -> Element | ReadWarning:
    if isinstance(item, ReadWarning) or not item.bbox:
        return item
    return replace(item, bbox=geometry.rounded(page.to_displayed(item.bbox)))
