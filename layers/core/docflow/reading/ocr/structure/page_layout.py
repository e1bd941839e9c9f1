"""Lay out a page that OCR has read, with the analysis that PDFs get.

An image does not say how large its page is. So the analysis sees it at the scale that gives the
body text a usual size, and the elements' boxes are mapped back afterwards.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from PIL import Image

from docflow.layout.analyze import DocumentStats, analyze, to_elements
from docflow.layout.headings import HeadingLevels
from docflow.layout.page import Block, PageContent
from docflow.model import geometry
from docflow.model.elements import DoubtfulWord, Element
from docflow.model.geometry import Box
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.structure import entries, typography
from docflow.reading.ocr.structure.graphics import to_graphics
from docflow.reading.ocr.structure.headings import settle_headings
from docflow.reading.ocr.structure.line_numbers import find_gutter_numbers
from docflow.reading.ocr.structure.runs import build_runs
from docflow.reading.ocr.structure.symbols import read_symbols
from docflow.reading.ocr.words import OcrWord, box_around, mean_confidence

_BODY_SIZE_PT = 10
_PAPER_ASPECTS = (1.2, 1.7), (0.69, 0.725), (0.76, 0.785)
"""Height over width: any upright page, and A4 and Letter on their sides. Screens differ."""
_MIN_SHEET_SIDE_PT = 450
_MIN_SHEET_WORDS = 30


class OcrLayout(NamedTuple):
    """A page as layout analysis saw it, and its blocks in reading order, each with its words."""

    content: PageContent
    blocks: dict[Block, list[OcrWord]]
    scale: float
    """The points of `content` in a pixel of the upright page."""


def lay_out(page: OcrPage, page_width: float) -> list[Element]:
    """Return the page's elements in reading order, with boxes on a page that many points wide."""
    if not page.words:
        return []
    layout = analyze_page(page)

    def on_page(box: Box) -> Box:
        shown = page.orientation.map_to_page(box)
        return geometry.rounded(geometry.scaled(shown, page_width / page.orientation.size[0]))

    def elements_of(block: Block, words: list[OcrWord]) -> Iterator[Element]:
        box = geometry.scaled(block.box, 1 / layout.scale)
        bbox = on_page(box if block.table else box_around(words))
        doubtful = tuple(DoubtfulWord(w.text, on_page(w.box)) for w in words if not w.is_confident)
        confidence = round(mean_confidence(words), 2)
        for element in to_elements([block], HeadingLevels({})):
            assert isinstance(element, Element)
            yield replace(
                element, bbox=bbox, origin="ocr", confidence=confidence, doubtful_words=doubtful
            )
            doubtful = ()  # A very long table is several elements, and the first has them all.

    return [element for pair in layout.blocks.items() for element in elements_of(*pair)]


def analyze_page(page: OcrPage) -> OcrLayout:
    """Measure the page's print, and find its blocks. Each word goes to exactly one block."""
    ink = typography.find_ink(page.image)
    numbers = find_gutter_numbers(page.words)
    printed = [word for word in page.words if word not in numbers and _is_printed(word, ink)]
    text = read_symbols(ink, printed or page.words)
    phrases = typography.measure_phrases(page.image, ink, text)
    scale = _BODY_SIZE_PT / typography.body_size(phrases)
    runs = build_runs(phrases, scale)
    is_receipt = entries.mark_entries(list(runs))
    asides = build_runs([typography.measure(ink, [number]) for number in numbers], scale)
    content = PageContent(
        1,
        (page.image.width * scale, page.image.height * scale),
        list(runs),
        graphics=to_graphics(page.rules, scale),
        overlays=list(asides),
        source_text=" ".join(run.text for run in runs),
        is_ocr=True,
        has_tables=not is_receipt,
        has_margins=not is_receipt and _is_sheet(page, scale),
    )
    runs |= asides
    blocks = {
        block: [word for run in (*block.number_runs, *block.runs) for word in runs[run]]
        for block in analyze(content, DocumentStats.from_pages([content]))
    }
    settle_headings(blocks, _BODY_SIZE_PT, is_receipt)
    return OcrLayout(content, blocks, scale)


def _is_printed(word: OcrWord, ink: Image.Image) -> bool:
    """Whether the word is more than one of the dashes that Tesseract sees in a blank gap."""
    return bool(word.text.strip("_—–-~=") or ink.crop(word.box).getbbox())


def _is_sheet(page: OcrPage, scale: float) -> bool:
    """Whether the image is a whole sheet of paper with text on it, by its shape and its size."""
    width, height = page.orientation.size
    if round(page.orientation.degrees / 90) % 2:
        width, height = height, width
    is_paper = any(least <= height / width <= most for least, most in _PAPER_ASPECTS)
    is_large = max(width, height) * scale >= _MIN_SHEET_SIDE_PT
    return is_paper and is_large and len(page.words) >= _MIN_SHEET_WORDS
