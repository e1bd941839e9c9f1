"""Read again with PP-OCR what Tesseract was unsure of: a few words, or a whole page."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from statistics import median

from PIL import Image

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr.imaging.projection import to_pixels
from docflow.reading.ocr.recognizers.line_detection import LineRegion
from docflow.reading.ocr.recognizers.ppocr import PpOcr
from docflow.reading.ocr.words import (
    SIDEWAYS_CONFIDENCE,
    OcrWord,
    box_around,
    count_chars,
    mean_confidence,
    split_lines,
    split_phrases,
)

_MIN_TRUSTED_CONFIDENCE = 0.93
_MIN_TRUSTED_WORDS = 6
"""On a page that is hard to read, Tesseract is reliable only in a line of prose that is so sure."""
_MIN_UNDETECTED_CONFIDENCE = 0.85
"""A word where the detector saw no line, such as a lone digit, is kept from this confidence."""
_MIN_COVERED_SHARE = 0.85
"""Tesseract has skipped some of a line if its words span less of it."""
_MIN_CHARS_PER_HEIGHT = 0.6
"""A line has more characters than this for each stretch that is as long as it is high."""
_DETECTED_WORD_HEIGHT_PX = 14
"""The page is scaled for the detector so that words are about this high."""
_DETECTED_REGION_HEIGHT_PX = 32
"""A region has one line or two."""
_MARGIN_SHARE = 0.2
"""The white that the recogniser expects around print, as a share of the print's height."""
_CONFIDENCE_ALLOWANCE = 0.2
"""PP-OCR's reading is taken even if it scores this much less, since it is right more often."""


def revise_words(words: list[OcrWord], image: Image.Image, model: PpOcr) -> list[OcrWord]:
    """Return the words, with each stretch of doubtful ones read again."""
    revised = []
    for phrase in split_phrases(words):
        for needs_check, group in groupby(phrase, lambda word: word.needs_check):
            stretch = list(group)
            if needs_check:
                again = model.read_line(image, _isolate(stretch, phrase))
                stretch = _choose(stretch, [replace(w, line=phrase[0].line) for w in again])
            revised += stretch
    return revised


def revise_page(words: list[OcrWord], image: Image.Image, model: PpOcr) -> list[OcrWord]:
    """Find the lines afresh, and read all but those that Tesseract is very sure of.

    The result runs from the top down, whatever columns there are.
    """
    heights = [word.height for word in words if word.is_confident]
    scale = _DETECTED_WORD_HEIGHT_PX / median(heights) if heights else 1
    outside = dict.fromkeys(words)
    lines = []
    for line in model.find_lines(image, scale):
        own = sorted((word for word in outside if line.holds(word.box)), key=lambda w: w.box[0])
        for word in own:
            del outside[word]
        best = own if _is_trusted(own, line) else _choose(own, _read_whole(image, line, model))
        lines.append(best or [OcrWord.illegible(line.box)])
    found = [box_around(line) for line in lines]
    lines += split_lines(
        word
        for word in outside
        if word.confidence
        >= (SIDEWAYS_CONFIDENCE if word.is_sideways else _MIN_UNDETECTED_CONFIDENCE)
        and not any(geometry.intersects(word.box, box) for box in found)
    )
    ordered = sorted(
        map(list, map(_as_one_line, lines)), key=lambda w: geometry.centre(w[0].line)[1]
    )
    return [word for line in ordered for word in line]


def _read_whole(image: Image.Image, line: LineRegion, model: PpOcr) -> list[OcrWord]:
    """Read a line. In an unknown script the model sees only the digits and signs, so give none."""
    words, (x0, y0, x1, y1) = model.read_line(image, line), line.box
    fewest = _MIN_CHARS_PER_HEIGHT * ((x1 - x0) / (y1 - y0) - 1)
    return words if sum(len(word.text) + 1 for word in words) >= fewest else []


def read_region(box: Box, image: Image.Image, model: PpOcr) -> list[OcrWord]:
    """Find the lines in a part of the page, and return the words of those that read well."""
    x0, y0, x1, y1 = box
    margin = min(y1 - y0, x1 - x0)
    around = geometry.intersection(
        ((x0 - margin, y0 - margin, x1 + margin, y1 + margin), (0, 0, *image.size))
    )
    left, top, right, bottom = to_pixels(around)
    crop = image.crop((left, top, right, bottom))
    inside = x0 - left, y0 - top, x1 - left, y1 - top
    lines = (
        _read_whole(crop, line, model)
        for line in model.find_lines(crop, _DETECTED_REGION_HEIGHT_PX / (y1 - y0))
        if geometry.contains(inside, *geometry.centre(line.box))
    )
    legible = (line for line in lines if mean_confidence(line) >= _MIN_UNDETECTED_CONFIDENCE)
    return [word.moved(left, top) for line in legible if count_chars(line) > 1 for word in line]


def _as_one_line(words: list[OcrWord]) -> Iterator[OcrWord]:
    box = box_around(words)
    return (replace(word, line=box) for word in words)


def _is_trusted(words: list[OcrWord], line: LineRegion) -> bool:
    lowest = min((word.confidence for word in words), default=0)
    if len(words) < _MIN_TRUSTED_WORDS or lowest < _MIN_TRUSTED_CONFIDENCE:
        return False
    x0, y0, x1, y1 = line.box
    spanned = sum(word.box[2] - word.box[0] + (y1 - y0) / 2 for word in words)
    return spanned >= _MIN_COVERED_SHARE * (x1 - x0)


def _isolate(stretch: list[OcrWord], phrase: list[OcrWord]) -> LineRegion:
    """Return the region of some words, at their phrase's height so that case can be told."""
    left, _, right, _ = box_around(stretch)
    _, top, _, bottom = box_around(phrase)
    margin = _MARGIN_SHARE * (bottom - top)
    return LineRegion((left - margin, top - margin, right + margin, bottom + margin))


def _choose(first: list[OcrWord], second: list[OcrWord]) -> list[OcrWord]:
    """Return the likelier reading. Words on which the two agree are confident."""
    if mean_confidence(second) + _CONFIDENCE_ALLOWANCE < mean_confidence(first) or not second:
        return first
    agreed = {word.text: word.confidence for word in first}
    return [
        replace(word, confidence=1 - (1 - word.confidence) * (1 - agreed.get(word.text, 0)))
        for word in second
    ]
