"""PDF: the text layer through liteparse, laid out here, and OCR for just the pages that need it.

Any range of pages reads exactly as it does within the whole, at a cost of its own size. So pages
are parsed in fixed batches, and a page is judged only by its batch and by a fixed sample of the
document.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from pypdfium2 import PdfDocument

from docflow.layout.levels import Levels
from docflow.layout.margins import Margins
from docflow.model.elements import Item, ReadWarning
from docflow.reading import hi_res, ocr
from docflow.reading.pdf import document, needs_ocr, reader, text_layer
from docflow.reading.pdf.outline import Bookmarks
from docflow.reading.source import Source

BATCH_PAGES = 32
_SAMPLE_PAIRS = 8
_SHORT_DOCUMENT = BATCH_PAGES + 2 * _SAMPLE_PAIRS
"""Pages. Up to here, a document is its own sample, and no page is laid out twice."""
_DIGITAL_PAGE_SECONDS = 0.015

_UNREADABLE = ReadWarning("page-unreadable", "This page is damaged and could not be read.")


def read(source: Source) -> Iterator[Item]:
    with document.opened(source) as pdf:
        numbers = [n for n in range(1, len(pdf) + 1) if source.pages is None or n in source.pages]
        if source.options.strategy == "hi_res":
            for number in numbers:
                page = document.cut_out(pdf, [number])
                yield from hi_res.read_pdf_page(source, number, page, pdf.get_page_size(number - 1))
                yield from document.notices(pdf, number)
        else:
            drafts = _drafts(source, pdf, numbers)
            yield from ocr.run_ocr(drafts, source.options, lambda: document.has_text(source))


def page_seconds(source: Source) -> list[float]:
    """Roughly what each page will take on one core, without reading its text."""
    with document.opened(source) as pdf:
        if source.options.strategy == "auto":
            scans = (needs_ocr.looks_scanned(page) for page in document.pages(source))
            return [ocr.PAGE_SECONDS if scan else _DIGITAL_PAGE_SECONDS for scan in scans]
        seconds = {"ocr_only": ocr.PAGE_SECONDS, "hi_res": hi_res.PAGE_SECONDS}
        return [seconds.get(source.options.strategy, _DIGITAL_PAGE_SECONDS)] * len(pdf)


def _drafts(source: Source, pdf: PdfDocument, numbers: Iterable[int]) -> Iterator[ocr.PendingPage]:
    bookmarks = Bookmarks(pdf)
    sample = text_layer.parse(source, pdf, _sample(len(pdf)))
    margins = Margins.among(sample.values())
    proofs = {n: reader.laid_out(source, pdf, p, margins, bookmarks) for n, p in sample.items()}
    levels = Levels.among(proof.blocks for proof in proofs.values())
    for fresh, stretch in document.reopened(source, numbers):
        for index, wanted in groupby(stretch, lambda number: (number - 1) // BATCH_PAGES):
            whole = range(1, len(pdf) + 1)[index * BATCH_PAGES :][:BATCH_PAGES]
            batch = text_layer.parse(source, fresh, whole) if len(pdf) > _SHORT_DOCUMENT else {}
            nearby = margins.including(page for n, page in batch.items() if n not in sample)
            for number in wanted:
                if number in batch:
                    proof = reader.laid_out(source, fresh, batch[number], nearby, bookmarks)
                    yield reader.draft(fresh, proof, levels)
                elif number in proofs:
                    yield reader.draft(fresh, proofs[number], levels)
                else:
                    yield ocr.PendingPage(number, [_UNREADABLE])


def _sample(count: int) -> list[int]:
    """Pairs of facing pages, since left and right pages have different running heads."""
    if count <= _SHORT_DOCUMENT:
        return list(range(1, count + 1))
    starts = (1 + index * (count - 2) // _SAMPLE_PAIRS for index in range(_SAMPLE_PAIRS))
    return [number for start in starts for number in (start, start + 1)]
