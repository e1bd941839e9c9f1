"""One page, from its text layer to its elements. Each step has a module of its own."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from pypdfium2 import PdfDocument

from docflow.model.elements import Element, Notice
from docflow.reading import boxes, ocr
from docflow.reading.pdf import (
    blocks,
    document,
    omissions,
    order,
    paragraphs,
    spelling,
    tables,
    triage,
)
from docflow.reading.pdf.headings import Headings
from docflow.reading.pdf.layer import Layer
from docflow.reading.pdf.margins import Margins
from docflow.reading.source import Source

_GARBLED = Notice(
    "text-garbled",
    "Some text on this page is in a font that does not say which letters it draws, and may come "
    "out wrong. The ocr_only strategy reads it from the page's picture.",
)


def draft(
    source: Source, pdf: PdfDocument, page: Layer, headings: Headings, margins: Margins
) -> ocr.Draft:
    with closing(pdf[page.number - 1]) as drawn:
        glyphs = drawn.get_textpage()
        text = document.characters(glyphs)
        omissions.restore(page, glyphs, text)
        spelling.restore(page, glyphs, text)
        scan = triage.scan(source, page, drawn)
        backdrops = [] if scan else triage.backdrops(page, drawn)
    items = [*_elements(page, headings, margins), *page.asides]
    if page.garbled_share and not (scan and scan.replaces_text):
        items.append(_GARBLED)
    if page.turn:
        items = [_as_shown(item, page) for item in items]
    return ocr.Draft(page.number, [*backdrops, *items, *document.notices(pdf, page.number)], scan)


def _elements(page: Layer, headings: Headings, margins: Margins) -> Iterator[Element | Notice]:
    tables.place(page)
    header, body, footer = margins.split(page, blocks.filled(page))
    yield from header
    for block in order.arranged(paragraphs.regrouped(body)):
        if block.picture:
            yield block.picture
        elif block.kind == "table":
            yield from tables.elements(block)
        else:
            yield headings.title(block) or paragraphs.element(block)
    yield from footer


def _as_shown(item: Element | Notice, page: Layer) -> Element | Notice:
    if isinstance(item, Notice) or not item.bbox:
        return item
    return replace(item, bbox=boxes.rounded(page.as_shown(item.bbox)))
