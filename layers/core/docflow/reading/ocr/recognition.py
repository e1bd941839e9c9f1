"""OCR one greyscale image, whichever way up it was scanned.

The page is first read as it is. Other rotations are tried only if confidence is low, and the best
result is kept.
"""

from dataclasses import dataclass, field
from itertools import groupby
from statistics import median

from PIL import Image

from docflow.layout.margins import find_numbered_margins
from docflow.layout.page import PageContent, Run
from docflow.model import geometry
from docflow.model.elements import Category, Element, ReadWarning, table_elements
from docflow.model.geometry import Box, Size
from docflow.reading.ocr import background, missed_words, ruled_tables, tesseract
from docflow.reading.ocr.deskew import Orientation
from docflow.reading.ocr.ruled_tables import OcrTable
from docflow.reading.ocr.rules import RuleMasks
from docflow.reading.ocr.tesseract import (
    OcrWord,
    confident_share,
    count_confident_chars,
    join_words,
)
from docflow.text.classify import classify

_MAX_PIXELS = 36_000_000
"""This bounds one page's time and memory. It is about A2 at 300 dots an inch."""
_MAX_SIDE_PX = 32_000
"""Tesseract's coordinates are signed 16-bit numbers."""
_MIN_CONFIDENT_SHARE = 0.7
"""A page with less text in confident words may be rotated, blurred or in another language."""
_MIN_CHARS = 2
_MIN_CHARS_IF_UNSURE = 8
"""Tesseract sees characters in a photograph's grain, so fewer confident ones are no text."""
_MIN_WORDS_TO_DETECT_ROTATION = 60
"""Tesseract's orientation detection needs much text. With less, trying each rotation is cheap."""
_MIN_WORDS_FOR_MARGINS = 150
"""With fewer it may be a receipt or a screenshot, on which a lone number is no page number."""
_MIN_WORD_HEIGHT_PX = 13
"""Tesseract misreads smaller text, such as a screenshot's."""
_TARGET_WORD_HEIGHT_PX = 26
"""Small text is enlarged towards this height, which Tesseract reads well."""
_MAX_ZOOM = 3
"""Enlarging further costs time and adds no detail."""

LOW_CONFIDENCE_WARNING = ReadWarning(
    "ocr-doubtful",
    "Much of this page was hard to read, so its text may be wrong. "
    "Check the languages option, or upload a sharper scan.",
)


@dataclass(frozen=True, slots=True)
class OcrResult:
    """The words and tables of one page. Their boxes are in pixels, on the upright page."""

    orientation: Orientation
    running_text: list[OcrWord] = field(default_factory=list)
    """The words outside tables, in reading order."""
    tables: list[OcrTable] = field(default_factory=list)

    @property
    def words(self) -> list[OcrWord]:
        """All the words, including those in tables."""
        return self.running_text + [word for table in self.tables for word in table.words]

    @property
    def is_low_confidence(self) -> bool:
        """Whether so much was hard to read that the text may be wrong."""
        return confident_share(self.words) < _MIN_CONFIDENT_SHARE

    def to_elements(self, page_width: float) -> list[Element]:
        """Return the paragraphs and tables, with boxes on a page `page_width` points wide."""
        needed = _MIN_CHARS_IF_UNSURE if self.is_low_confidence else _MIN_CHARS
        if count_confident_chars(self.words) < needed:
            return []

        def page_box(*boxes: Box) -> Box:
            pixels = geometry.union(map(self.orientation.map_to_page, boxes))
            return geometry.rounded(geometry.scaled(pixels, page_width / self.orientation.size[0]))

        margins = self._find_margins()
        blocks: list[tuple[Box, list[Element]]] = []
        for _, paragraph in groupby(self.running_text, lambda word: word.paragraph):
            words = list(paragraph)
            boxes = [word.box for word in words]
            text, bbox = join_words(words), page_box(*boxes)
            if all(word in margins for word in words):
                element = Element(margins[words[0]], text, bbox=bbox, is_margin=True)
            else:
                element = classify(text, bbox)
            blocks.append((geometry.union(boxes), [element]))
        for table in self.tables:
            ends = (i + 1 for i, (box, _) in enumerate(blocks) if _precedes(box, table.box))
            elements = list(table_elements(table.rows, bbox=page_box(table.box)))
            blocks.insert(max(ends, default=0), (table.box, elements))
        return [element for _, elements in blocks for element in elements]

    def _find_margins(self) -> dict[OcrWord, Category]:
        """Return the words of a header and a footer that have the page's number."""
        if len(self.running_text) < _MIN_WORDS_FOR_MARGINS:
            return {}
        size = max(median(word.height for word in self.running_text), 1)
        words = {Run(word.text, word.box, size): word for word in self.running_text}
        page = PageContent(0, self.orientation.upright_size, list(words))
        return {
            words[run]: Category.HEADER if edge == "top" else Category.FOOTER
            for edge, line in find_numbered_margins(page)
            for run in line
        }


def recognize(image: Image.Image, languages: str) -> OcrResult:
    """OCR the image, in the orientation that gives the most confident text."""
    best = recognize_oriented(image, Orientation.estimate(image, 0), languages)
    if best.is_low_confidence:
        for rotation in _candidate_rotations(image, len(best.words)):
            other = recognize_oriented(image, Orientation.estimate(image, rotation), languages)
            if count_confident_chars(other.words) > count_confident_chars(best.words):
                best = other
                if not best.is_low_confidence:
                    break
    return best


def recognize_oriented(image: Image.Image, orientation: Orientation, languages: str) -> OcrResult:
    """OCR the image in a known orientation.

    Small text is read again enlarged, and the result's orientation then has the enlarged size.
    """
    first = _recognize_once(image, orientation, languages)
    heights = [word.height for word in first.words if word.is_confident]
    height = median(heights or [_TARGET_WORD_HEIGHT_PX])
    zoom = int(fitting_scale(image.size, min(_MAX_ZOOM, _TARGET_WORD_HEIGHT_PX / height)))
    if height >= _MIN_WORD_HEIGHT_PX or zoom <= 1:
        return first
    enlarged = image.resize((image.width * zoom, image.height * zoom), Image.Resampling.LANCZOS)
    return _recognize_once(enlarged, Orientation(enlarged.size, orientation.degrees), languages)


def fitting_scale(size: Size, wanted: float) -> float:
    """Return the largest scale, up to `wanted`, at which a page is small enough for Tesseract."""
    width, height = size
    return min(wanted, float((_MAX_PIXELS / (width * height)) ** 0.5), _MAX_SIDE_PX / max(size))


def _candidate_rotations(image: Image.Image, word_count: int) -> list[int]:
    has_enough_text = word_count >= _MIN_WORDS_TO_DETECT_ROTATION
    rotation = tesseract.detect_rotation(image) if has_enough_text else None
    if rotation is None:
        return [90, 270, 180]
    return [rotation] if rotation else []


def _recognize_once(image: Image.Image, orientation: Orientation, languages: str) -> OcrResult:
    """Deskew, normalise the background, erase the rules, read the tables, then read the rest."""
    upright = orientation.make_upright(image)
    clean = background.normalize(upright).copy()
    rules = RuleMasks.from_image(clean)
    clean.paste(255, mask=rules.both)
    tables = ruled_tables.read(upright, clean, rules, languages)
    for table in tables:
        x0, y0, x1, y1 = map(round, table.box)
        clean.paste(255, (x0, y0, x1, y1))
    words = missed_words.recover(tesseract.read_words(clean, languages), clean, languages)
    return OcrResult(orientation, words, tables)


def _precedes(box: Box, table: Box) -> bool:
    """Whether the box begins above the table, and not in a column to the right of it."""
    return box[1] < table[1] and box[0] < table[2]
