"""OCR one greyscale image, whichever way up it was scanned.

The page is first read as it is. Other rotations are tried only if confidence is low, and the best
result is kept.
"""

from dataclasses import replace
from statistics import median
from typing import NamedTuple

from PIL import Image

from docflow.model.elements import Element, ReadWarning
from docflow.model.geometry import Size
from docflow.reading.ocr import background, legibility, libtesseract, rules, table_text
from docflow.reading.ocr.deskew import Orientation
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.page_layout import lay_out
from docflow.reading.ocr.recognizer import Recognizer
from docflow.reading.ocr.words import count_confident_chars

_MAX_PIXELS = 36_000_000
"""This bounds one page's time and memory. It is about A2 at 300 dots an inch."""
_MAX_SIDE_PX = 32_000
"""Tesseract's coordinates are signed 16-bit numbers."""
_MIN_CHARS = 2
_MIN_CHARS_IF_UNSURE = 8
"""Tesseract sees characters in a photograph's grain, so fewer confident ones are no text."""
_MIN_WORDS_TO_DETECT_ROTATION = 60
"""Tesseract's orientation detection needs much text. With less, trying each rotation is cheap."""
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
UNREAD_WARNING = ReadWarning(
    "ocr-unread",
    "Some print on this page could not be read, and is left out. Upload a sharper scan.",
)


class OcrText(NamedTuple):
    """What OCR gives for one image."""

    elements: list[Element]
    warnings: list[ReadWarning]
    is_low_confidence: bool
    """Whether much of the image was hard to read, so that it is worth keeping as a picture."""


def read_image(image: Image.Image, width: float, recognizer: Recognizer) -> OcrText:
    """Read a greyscale image into elements, with boxes on a page that is `width` points wide."""
    page = recognize(image, recognizer)
    elements = lay_out(page, width) if has_text(page) else []
    return OcrText(
        elements,
        [LOW_CONFIDENCE_WARNING] * page.is_low_confidence + [UNREAD_WARNING] * bool(page.unread),
        page.is_low_confidence,
    )


def has_text(page: OcrPage) -> bool:
    """Whether enough was read with confidence that the page has print on it."""
    needed = _MIN_CHARS_IF_UNSURE if page.is_low_confidence else _MIN_CHARS
    return count_confident_chars(page.words) >= needed


def recognize(image: Image.Image, recognizer: Recognizer) -> OcrPage:
    """OCR the image, in the orientation that gives the most confident text."""
    best = recognize_oriented(image, Orientation.estimate(image, 0), recognizer)
    if best.is_low_confidence:
        for rotation in _candidate_rotations(image, len(best.words)):
            other = recognize_oriented(image, Orientation.estimate(image, rotation), recognizer)
            if count_confident_chars(other.words) > count_confident_chars(best.words):
                best = other
                if not best.is_low_confidence:
                    break
    words, unread = legibility.separate(recognizer.revise_page(best.words, best.image), best.image)
    return replace(best, words=words, unread=unread)


def recognize_oriented(
    image: Image.Image, orientation: Orientation, recognizer: Recognizer
) -> OcrPage:
    """OCR the image in a known orientation.

    Small text is read again enlarged, and the result's orientation then has the enlarged size.
    """
    first = _recognize_once(image, orientation, recognizer)
    heights = [word.height for word in first.words if word.is_confident]
    height = median(heights or [_TARGET_WORD_HEIGHT_PX])
    zoom = int(fitting_scale(image.size, min(_MAX_ZOOM, _TARGET_WORD_HEIGHT_PX / height)))
    if height >= _MIN_WORD_HEIGHT_PX or zoom <= 1:
        return first
    enlarged = image.resize((image.width * zoom, image.height * zoom), Image.Resampling.LANCZOS)
    return _recognize_once(enlarged, Orientation(enlarged.size, orientation.degrees), recognizer)


def fitting_scale(size: Size, wanted: float) -> float:
    """Return the largest scale, up to `wanted`, at which a page is small enough for Tesseract."""
    width, height = size
    return min(wanted, float((_MAX_PIXELS / (width * height)) ** 0.5), _MAX_SIDE_PX / max(size))


def _candidate_rotations(image: Image.Image, word_count: int) -> list[int]:
    has_enough_text = word_count >= _MIN_WORDS_TO_DETECT_ROTATION
    found = libtesseract.detect(image) if has_enough_text else None
    if found is None:
        return [90, 270, 180]
    return [found.rotation] if found.rotation else []


def _recognize_once(
    image: Image.Image, orientation: Orientation, recognizer: Recognizer
) -> OcrPage:
    """Deskew, normalise the background, erase the rules, read the tables, then read the rest."""
    upright = orientation.make_upright(image)
    clean, page_rules = rules.remove(background.normalize(upright))
    in_tables, rest = table_text.read(clean, page_rules, recognizer)
    return OcrPage(orientation, clean, page_rules, recognizer.read_page(rest) + in_tables)
