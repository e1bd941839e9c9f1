"""One page, from its text layer to its elements. Each step has a module of its own."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from pypdfium2 import PdfDocument

from docflow.layout import analyze, headings, paragraphs
from docflow.layout.levels import Levels
from docflow.layout.margins import Margins
from docflow.layout.page import Block, PageContent
from docflow.layout.tables.finder import find_tables
from docflow.model import geometry
from docflow.model.elements import Element, ReadWarning, table_elements
from docflow.reading import ocr
from docflow.reading.pdf import document, needs_ocr
from docflow.reading.pdf.chars import Glyphs
from docflow.reading.pdf.outline import Bookmarks
from docflow.reading.pdf.repair import font_styles, latex, missing_text, rebuild_lines, typography
from docflow.reading.source import Source

_GARBLED = ReadWarning(
    "text-garbled",
    "Some text on this page is in a font that does not say which letters it draws, and may come "
    "out wrong. The ocr_only strategy reads it from the page's picture.",
)


@dataclass(frozen=True)
class Proof:
    """A page that lacks only the levels of its headings."""

    page: PageContent
    header: list[Element]
    blocks: list[Block]
    footer: list[Element]
    backdrops: list[Element | ReadWarning]
    scan: ocr.OcrTask | None


def laid_out(
    source: Source, pdf: PdfDocument, page: PageContent, margins: Margins, bookmarks: Bookmarks
) -> Proof:
    with closing(pdf[page.number - 1]) as drawn:
        glyphs = Glyphs(page, drawn)
        latex.restore(page, glyphs.text)
        missing_text.restore(page, glyphs)
        typography.restore(page, glyphs, marks := typography.marks_of(glyphs))
        rebuild_lines.restore(page, glyphs, marks)
        font_styles.correct(page, glyphs)
        scan = needs_ocr.scan(source, page, drawn)
        backdrops = [] if scan else needs_ocr.backdrops(page, drawn)
    page.blocks += find_tables(page)
    fixed = [block for block in page.blocks if block.table or block.picture]
    taken = {run for block in fixed for run in block.runs}
    header, body, footer = margins.split(page, [run for run in page.runs if run not in taken])
    blocks = analyze.blocks(body, fixed, glyphs.text, page.skew)
    blocks = headings.marked(blocks, page.number, margins.body_size, bookmarks.level)
    return Proof(page, header, blocks, footer, backdrops, scan)


def draft(pdf: PdfDocument, proof: Proof, levels: Levels) -> ocr.PendingPage:
    page, scan = proof.page, proof.scan
    items = [*proof.header, *_elements(proof.blocks, levels), *proof.footer, *page.asides]
    is_garbled = page.garbled_share or any("\ufffd" in run.text for run in page.runs)
    if is_garbled and not (scan and scan.replaces_text):
        items.append(_GARBLED)
    if page.rotation:
        items = [_as_shown(item, page) for item in items]
    notices = document.notices(pdf, page.number)
    return ocr.PendingPage(page.number, [*proof.backdrops, *items, *notices], scan)


def _elements(blocks: list[Block], levels: Levels) -> Iterator[Element | ReadWarning]:
    for block in blocks:
        if block.picture:
            yield block.picture
        elif table := block.table:
            yield from table_elements(table.rows, table.header_rows, geometry.rounded(block.box))
        elif block.kind == "heading":
            yield levels.title(block)
        else:
            yield paragraphs.element(block)


def _as_shown(item: Element | ReadWarning, page: PageContent) -> Element | ReadWarning:
    if isinstance(item, ReadWarning) or not item.bbox:
        return item
    return replace(item, bbox=geometry.rounded(page.to_displayed(item.bbox)))
