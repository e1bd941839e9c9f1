"""Lay out a page that OCR has read, with the analysis that PDFs get."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from docflow.layout.analyze import DocumentStats, analyze, to_elements
from docflow.layout.headings import HeadingLevels
from docflow.layout.page import Block, PageContent, Run
from docflow.model import geometry
from docflow.model.elements import DoubtfulWord, Element, Table
from docflow.model.geometry import Box
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.words import OcrWord, mean_confidence, split_lines


def lay_out(page: OcrPage, page_width: float) -> list[Element]:
    """Return the page's elements in reading order, with boxes on a page that many points wide."""
    scale = page_width / page.orientation.size[0]
    content = _to_content(page, scale)
    blocks = analyze(content, DocumentStats.from_pages([content]))
    levels = HeadingLevels.from_pages([blocks])

    def on_page(box: Box) -> Box:
        return geometry.rounded(geometry.scaled(page.orientation.map_to_page(box), scale))

    def elements_of(block: Block) -> Iterator[Element]:
        box = geometry.scaled(block.box, 1 / scale)
        words = [w for w in page.words if geometry.contains(box, *geometry.centre(w.box))]
        doubtful = (DoubtfulWord(w.text, on_page(w.box)) for w in words if not w.is_confident)
        for element in to_elements([block], levels):
            assert isinstance(element, Element)
            yield replace(
                element,
                bbox=on_page(box),
                origin="ocr",
                confidence=round(mean_confidence(words), 2),
                doubtful_words=tuple(doubtful),
            )

    return [element for block in blocks for element in elements_of(block)]


def _to_content(page: OcrPage, scale: float) -> PageContent:
    body_height = median([word.line[3] - word.line[1] for word in page.running_text] or [0])

    def to_run(word: OcrWord) -> Run:
        _, top, _, bottom = word.line
        size = body_height if abs(bottom - top - body_height) < 0.3 * body_height else bottom - top
        box = geometry.scaled((word.box[0], top, word.box[2], bottom), scale)
        return Run(word.text, box, max(size * scale, 1))

    runs = [to_run(word) for line in split_lines(page.running_text) for word in line]
    tables = [
        Block("table", geometry.scaled(table.box, scale), table=Table(table.rows))
        for table in page.tables
    ]
    size = page.image.width * scale, page.image.height * scale
    return PageContent(1, size, runs, tables, source_text=" ".join(run.text for run in runs))
