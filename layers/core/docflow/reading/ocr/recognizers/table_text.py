"""Find the parts of a page that look like tables, and read their print phrase by phrase.

Given a whole table, Tesseract drops lone digits, joins cells across their rules, and takes a column
of numbers for a word on its side. Only words are found here. Layout decides whether they make a
table, and finds its rows and columns, as it does in a PDF.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from PIL import Image

from docflow.reading.ocr.imaging.projection import PixelBox, projection_runs, to_pixels
from docflow.reading.ocr.imaging.rules import PageRules
from docflow.reading.ocr.imaging.segmentation import Segmenter
from docflow.reading.ocr.recognizers.recognizer import Recognizer
from docflow.reading.ocr.words import OcrWord, confident_share

_MAX_VALUE_WIDTH_EM = 9
_MIN_GUTTER_EM = 1.8
"""A value is a short phrase this far from the one at its left. A typewriter's space is narrower."""
_MIN_ROWS = 3
_MAX_ROW_GAP_EM = 5
"""An unruled table has that many lines with a value, each at most this far from the next."""
_MIN_CROSSED_RULES = 2
"""A vertical rule is a table's if it divides this many horizontal ones."""
_MIN_COLUMN_WIDTH_EM = 2
_MIN_CONFIDENT_SHARE = 0.6
"""What reads worse is a drawing or is not upright, and is left to be read with the page."""
_MAX_HYPHEN_EM, _MAX_DASH_EM = 0.5, 1.6
_DASH_CLEARANCE_EM = 1 / 6
"""A dash is this far inside the top and bottom of its row's print, and a bit of a rule is not."""
_DASH_CONFIDENCE = 0.9
_UNPUNCTUATED_NUMBER = re.compile(r"[^.,\d]*\d{2,}[^.,\d]*")
_BASELINE_TOLERANCE_EM = 0.1
"""A point ends this near the baseline, and a comma further below it."""
_FRINGE_PX = 2
"""The pale edge of print reaches this far outside its box."""

_Band = tuple[int, int]
"""The top and bottom of a part of the page that has its full width."""


def read(
    image: Image.Image, rules: PageRules, recognizer: Recognizer
) -> tuple[list[OcrWord], Image.Image]:
    """Return the words of the page's tables, and the page without them."""
    segmenter = Segmenter.from_image(image, rules.vertical)
    pieces = list(segmenter.cut())
    bands = _find_bands(
        list(filter(segmenter.is_phrase, pieces)), rules, segmenter.em, image.height
    )
    words: list[OcrWord] = []
    rest = image.copy() if bands else image
    for top, bottom in bands:
        inside = [box for box in pieces if top <= (box[1] + box[3]) / 2 < bottom]
        for (x0, y0, x1, y1), found in _read_pieces(inside, image, segmenter, recognizer).items():
            words += found
            rest.paste(255, (x0 - _FRINGE_PX, y0 - _FRINGE_PX, x1 + _FRINGE_PX, y1 + _FRINGE_PX))
    return words, rest


def _find_bands(phrases: list[PixelBox], rules: PageRules, em: float, height: int) -> list[_Band]:
    """Return the bands that have cells side by side, by their gaps or by their rules."""
    profile = bytearray(height)
    for top, bottom in [*_find_rows_of_values(phrases, em, height), *_find_grids(rules, em)]:
        rows = slice(max(top, 0), bottom)
        profile[rows] = b"\1" * len(profile[rows])
    return projection_runs(profile, round(em))


def _find_rows_of_values(phrases: list[PixelBox], em: float, height: int) -> Iterator[_Band]:
    has_value, right_edges = bytearray(height), [0] * height
    for x0, y0, x1, y1 in sorted(phrases):
        before = right_edges[(y0 + y1) // 2]
        if before and x0 - before > _MIN_GUTTER_EM * em and x1 - x0 < _MAX_VALUE_WIDTH_EM * em:
            has_value[y0:y1] = b"\1" * (y1 - y0)
        right_edges[y0:y1] = [x1] * (y1 - y0)
    for top, bottom in projection_runs(has_value, round(_MAX_ROW_GAP_EM * em)):
        if len(projection_runs(has_value[top:bottom])) >= _MIN_ROWS:
            yield top, bottom


def _find_grids(rules: PageRules, em: float) -> Iterator[_Band]:
    width = _MIN_COLUMN_WIDTH_EM * em
    for x, top, _, bottom in rules.vertical:
        crossed = sum(
            left + width < x < right - width and top - em < y < bottom + em
            for left, y, right, _ in rules.horizontal
        )
        if crossed >= _MIN_CROSSED_RULES:
            yield top, bottom


def _read_pieces(
    pieces: list[PixelBox], image: Image.Image, segmenter: Segmenter, recognizer: Recognizer
) -> dict[PixelBox, list[OcrWord]]:
    """Return the pieces that were read, each with the words of its line, if it has a line."""
    phrases = list(filter(segmenter.is_phrase, pieces))
    lines = recognizer.read_lines(image, list(map(segmenter.trim, phrases)))
    if confident_share([word for line in lines for word in line]) < _MIN_CONFIDENT_SHARE:
        return {}
    found = {
        # A bar is what remains of a rule.
        box: [_restore_point(word, segmenter) for word in line if word.text != "|"]
        for box, line in zip(phrases, lines, strict=True)
        if line
    }
    marks = filter(segmenter.is_mark, pieces)
    done = [
        mark for mark in marks if segmenter.is_dot(mark) or _add_dash(mark, found, segmenter.em)
    ]
    return found | {mark: [] for mark in done}


def _add_dash(mark: PixelBox, found: dict[PixelBox, list[OcrWord]], em: float) -> bool:
    """Add the mark, if it is the dash that stands for a missing value, and return whether it is.

    No recogniser reads a dash alone. It joins the line of the nearest phrase in its row, since its
    own ink does not tell its size.
    """
    x0, y0, x1, y1 = mark
    clearance = _DASH_CLEARANCE_EM * em
    row = [
        box for box in found if box[1] + clearance < y0 and y1 < box[3] - clearance and found[box]
    ]
    if not row or x1 - x0 > _MAX_DASH_EM * em:
        return False
    words = found[min(row, key=lambda box: max(box[0] - x1, x0 - box[2]))]
    line = words[0].line
    text = "-" if x1 - x0 < _MAX_HYPHEN_EM * em else "–"
    words.append(OcrWord(text, (x0, line[1], x1, line[3]), _DASH_CONFIDENCE, line))
    return True


def _restore_point(word: OcrWord, segmenter: Segmenter) -> OcrWord:
    """Return a number with its decimal point, which Tesseract drops from small print unawares."""
    if not _UNPUNCTUATED_NUMBER.fullmatch(word.text):
        return word
    x0, y0, x1, y1 = to_pixels(word.box)
    glyphs = list(map(segmenter.fit, segmenter.find_glyphs((x0, y0, x1, y1))))
    for at in range(1, len(word.text)) if len(glyphs) == len(word.text) + 1 else ():
        (_, top, _, baseline), mark = glyphs[at - 1 : at + 1]
        drop = (mark[3] - baseline) / segmenter.em
        is_point = mark[1] > (top + baseline) / 2 and drop > -_BASELINE_TOLERANCE_EM
        if is_point and word.text[at - 1 : at + 1].isdigit():
            point = "," if drop > _BASELINE_TOLERANCE_EM else "."
            return replace(word, text=word.text[:at] + point + word.text[at:])
    return word
