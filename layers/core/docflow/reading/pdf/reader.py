"""Read a PDF: its text layer through layout analysis, and OCR for just the pages that need it.

Any selection of pages reads exactly as it does within the whole file, at a cost proportional to its
size. So pages are parsed in fixed batches, and the layout of a page depends only on its batch and
on a fixed sample of the document.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from pypdfium2 import PdfDocument, PdfPage

from docflow.layout.analyze import DocumentStats, analyze, to_elements
from docflow.layout.headings import HeadingLevels
from docflow.layout.page import Block
from docflow.layout.tables.continuation import continue_table, starts_with_table
from docflow.model import geometry
from docflow.model.elements import Element, Item, Page, ReadWarning
from docflow.reading import hi_res, ocr
from docflow.reading.pdf import document, embedded, figures, needs_ocr, text_layer
from docflow.reading.pdf.outline import Bookmarks
from docflow.reading.pdf.syntax import FileSyntax
from docflow.reading.pdf.text_layer import TextLayer
from docflow.reading.source import Source

BATCH_PAGES = 32
_SAMPLE_PAIRS = 8
_MAX_SHORT_DOCUMENT_PAGES = BATCH_PAGES + 2 * _SAMPLE_PAIRS
"""A document up to this long is its own sample."""
_DIGITAL_PAGE_SECONDS = 0.015

_UNREADABLE = ReadWarning("page-unreadable", "This page is damaged and could not be read.")


@dataclass(frozen=True)
class PageLayout:
    """An analysed page. Only the levels of its headings, and any OCR, are still to come."""

    page: TextLayer
    blocks: list[Block]


_Layouts = Iterator[tuple[int, PageLayout | None]]
"""Pages by number. A damaged one has no layout."""


def read(source: Source) -> Iterator[Item]:
    """Yield the pages that the source asks for, each followed by its elements and warnings."""
    with document.open_pdf(source) as pdf:
        syntax = FileSyntax(source.path, source.passwords)
        embedded.reject_dynamic_form(pdf)
        numbers = [n for n in range(1, len(pdf) + 1) if document.is_selected(source, n)]
        if source.options.strategy == "hi_res":
            for number in numbers:
                yield from _read_hi_res_page(source, pdf, number)
        elif numbers:
            levels, layouts = analyze_pages(source, pdf, syntax, numbers)
            if source.options.describe_images:
                layouts = ((number, _with_drawings(pdf, layout)) for number, layout in layouts)
            pages = (_to_pending_page(number, layout, levels) for number, layout in layouts)
            yield from ocr.run_ocr(pages, source, lambda: document.has_text(source))
        yield from embedded.read_attachments(source, pdf, syntax)


def page_seconds(source: Source) -> list[float]:
    """Estimate how long each page will take on one core, without analysing its layout."""
    with document.open_pdf(source) as pdf:
        if source.options.strategy == "auto":
            seconds = list(map(_seconds_under_auto, document.iter_pages(source)))
        else:
            by_strategy = {"ocr_only": ocr.PAGE_SECONDS, "hi_res": hi_res.PAGE_SECONDS}
            seconds = [by_strategy.get(source.options.strategy, _DIGITAL_PAGE_SECONDS)] * len(pdf)
        if not pdf.count_attachments():
            return seconds
        files = embedded.count_portfolio_files(pdf, FileSyntax(source.path, source.passwords))
        return seconds + [_DIGITAL_PAGE_SECONDS] * files


def _seconds_under_auto(page: PdfPage | None) -> float:
    if needs_ocr.looks_scanned(page):
        return ocr.PAGE_SECONDS
    return _DIGITAL_PAGE_SECONDS + (figures.estimate_seconds(page) if page else 0)


def _read_hi_res_page(source: Source, pdf: PdfDocument, number: int) -> Iterator[Item]:
    if document.is_page_readable(pdf, number):
        data = document.extract_pages(pdf, [number])
        yield from hi_res.read_pdf_page(source, number, data, pdf.get_page_size(number - 1))
    else:
        yield from (Page(number), _UNREADABLE)


def analyze_pages(
    source: Source, pdf: PdfDocument, syntax: FileSyntax, numbers: list[int]
) -> tuple[HeadingLevels, _Layouts]:
    """Return the document's heading levels, and lazily each page's layout, or None if damaged."""

    def parse(opened: PdfDocument, wanted: Iterable[int]) -> dict[int, TextLayer]:
        readable = (number for number in wanted if document.is_page_readable(opened, number))
        return {n: text_layer.read_page(source, opened, syntax, n) for n in readable}

    def analyze_page(page: TextLayer, stats: DocumentStats) -> PageLayout:
        figures.mark_margins(page, margin_boxes)
        return PageLayout(page, analyze(page, stats, partial(bookmarks.get_level, page.number)))

    bookmarks, sampled = Bookmarks(pdf), _sample_numbers(len(pdf))
    sample = parse(pdf, sampled)
    stats = DocumentStats.from_pages(sample.values())
    margin_boxes = figures.find_margin_boxes(sample.values())
    layouts = {number: analyze_page(page, stats) for number, page in sample.items()}

    def analyze_in_batches(wanted: Iterable[int]) -> _Layouts:
        for reopened, group in document.reopen_periodically(source, wanted):
            for index, own in groupby(group, _batch_of):
                batch_numbers = range(1, len(pdf) + 1)[index * BATCH_PAGES :][:BATCH_PAGES]
                batch = parse(reopened, (n for n in batch_numbers if n not in sampled))
                nearby = stats.with_margins_of(batch.values())
                for number in own:
                    page = batch.get(number)
                    yield number, analyze_page(page, nearby) if page else layouts.get(number)

    def look_up(wanted: Iterable[int]) -> _Layouts:
        return ((number, layouts.get(number)) for number in wanted)

    levels = HeadingLevels.from_pages(layout.blocks for layout in layouts.values())
    return levels, _continue_tables(
        look_up if len(sampled) == len(pdf) else analyze_in_batches, numbers
    )


def _continue_tables(
    analyze_range: Callable[[Iterable[int]], _Layouts], numbers: list[int]
) -> _Layouts:
    """Yield the pages' layouts, each table with the header from the page where it began."""
    selected = set(numbers)
    for pages in _to_ranges(numbers):
        previous: list[Block] = []
        for number, layout in analyze_range(pages):
            blocks = layout.blocks if layout else []
            if number == pages.start and starts_with_table(blocks):
                previous = _blocks_before(analyze_range, number)
            continue_table(previous, blocks)
            previous = blocks
            if number in selected:
                yield number, layout


def _to_ranges(numbers: list[int]) -> list[range]:
    """Cover the numbers with ranges. Those of one batch share a range, so it is parsed once."""
    ranges: list[range] = []
    for number in numbers:
        is_near = ranges and (
            number == ranges[-1].stop or _batch_of(number) == _batch_of(ranges[-1][-1])
        )
        ranges.append(range(ranges.pop().start if is_near else number, number + 1))
    return ranges


def _batch_of(number: int) -> int:
    return (number - 1) // BATCH_PAGES


def _blocks_before(analyze_range: Callable[[Iterable[int]], _Layouts], number: int) -> list[Block]:
    """Return the blocks of the page before this one, reading back to where its table began."""
    backwards = analyze_range(range(number - 1, 0, -1))
    start = next(
        (n for n, layout in backwards if not (layout and starts_with_table(layout.blocks))), 1
    )
    previous: list[Block] = []
    for _, layout in analyze_range(range(start, number)):
        blocks = layout.blocks if layout else []
        continue_table(previous, blocks)
        previous = blocks
    return previous


def _sample_numbers(page_count: int) -> list[int]:
    """Choose pairs of facing pages, since left and right pages have different running headers."""
    if page_count <= _MAX_SHORT_DOCUMENT_PAGES:
        return list(range(1, page_count + 1))
    starts = (1 + index * (page_count - 2) // _SAMPLE_PAIRS for index in range(_SAMPLE_PAIRS))
    return [number for start in starts for number in (start, start + 1)]


def _with_drawings(pdf: PdfDocument, layout: PageLayout | None) -> PageLayout | None:
    """Add a picture for each vector drawing, except on a page whose paths OCR reads as text."""
    from docflow.reading.pdf.drawings import with_drawings

    if layout is None or layout.page.ocr_task:
        return layout
    return replace(layout, blocks=with_drawings(pdf, layout.page, layout.blocks))


def _to_pending_page(
    number: int, layout: PageLayout | None, levels: HeadingLevels
) -> ocr.PendingPage:
    if layout is None:
        return ocr.PendingPage(number, [_UNREADABLE])
    page = layout.page
    items = [*to_elements(layout.blocks, levels), *page.comments]
    if page.rotation:
        items = [_to_displayed(item, page) for item in items]
    width, height = page.size[:: -1 if page.rotation % 180 else 1]
    return ocr.PendingPage(number, [*items, *page.warnings], page.ocr_task, (width, height))


def _to_displayed(item: Element | ReadWarning, page: TextLayer) -> Element | ReadWarning:
    if isinstance(item, ReadWarning) or not item.bbox:
        return item
    return replace(item, bbox=geometry.rounded(page.to_displayed(item.bbox)))
