"""A second OCR pass, for the words that Tesseract missed. It takes an isolated digit for noise.

The words of the first pass are erased, and the ink that remains is read again wherever it has the
size of a word. An em here is the median height of the page's words.
"""

from dataclasses import replace
from statistics import median

from PIL import Image

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr.imaging import projection
from docflow.reading.ocr.imaging.projection import PixelBox
from docflow.reading.ocr.recognizers import crops
from docflow.reading.ocr.structure import shapes
from docflow.reading.ocr.words import (
    OcrWord,
    confident_share,
    count_chars,
    mean_confidence,
    split_lines,
    split_phrases,
)
from docflow.text import prose

_MIN_CONFIDENT_SHARE = 0.5
"""A page that reads worse is a photograph or is not upright, and a second pass would add noise."""
_MAX_CROP_HEIGHT_EM = 2
"""Taller ink is a drawing."""
_MIN_CROP_WIDTH_EM = 1 / 5
"""Narrower ink is a speck or the remains of a rule."""
_MAX_WORD_HEIGHT_EM = 1.5
"""A narrow word that is taller spans several lines, so it is a column of characters."""
_LETTER_GAP_SHARE = 1 / 4
"""A letter that is within this share of its own height from a word is part of that word."""
_MIN_LARGE_PRINT_RATIO = 1.8
_PALEST_INK_LEVEL = 215
_MAX_GREY_WORD_WIDTH_EM = 4
"""Longer grey print is found as an unread line, and is read again or warned of."""
_MIN_GREY_CONFIDENCE = 0.9
_FRINGE_PX = 2
"""A word's ink can reach this far outside Tesseract's box."""


def recover(words: list[OcrWord], image: Image.Image, languages: str) -> list[OcrWord]:
    """Return the words with the missed ones inserted, and with suspect ones read again."""
    heights = [word.height for word in words if word.is_confident]
    if not heights or confident_share(words) < _MIN_CONFIDENT_SHARE:
        return words
    height = round(median(heights))
    suspects = {word for word in words if _is_suspect(word, height) or _has_check_box(word, image)}
    trusted = [word for word in words if word not in suspects]
    boxes = [
        _skip_check_box(b, image) for b in _find_ink(projection.binarize(image), trusted, height)
    ]
    missed = [
        OcrWord(" ".join(word.text for word in found), box, mean_confidence(found), box)
        for box, found in zip(boxes, crops.read(image, boxes, languages), strict=True)
        if all(word.is_confident for word in found)
        and any(prose.alphanumerics(word.text) for word in found)
    ]
    missed += _read_grey_words(image, words, height, languages)
    missed = [new for new in missed if not any(_repeats(word, new) for word in trusted)]
    replaced = {
        old for old in suspects if any(geometry.intersects(old.box, new.box) for new in missed)
    }
    words = [word for word in words if word not in replaced]
    for new in missed:
        _insert(new, words)
    return words


def revise_large_print(words: list[OcrWord], image: Image.Image, languages: str) -> list[OcrWord]:
    """Read again each title that shares a line with small print, whose spaces would split it."""
    large = []
    for phrases in (split_phrases(line) for line in split_lines(words)):
        heights = [median(word.height for word in phrase) for phrase in phrases]
        least = _MIN_LARGE_PRINT_RATIO * min(heights)
        large += [p for p, h in zip(phrases, heights, strict=True) if h >= least and len(p) > 1]
    better = {
        old[0]: new
        for old, new in zip(large, crops.read_again(image, large, languages), strict=True)
        if len(new) < len(old) and mean_confidence(new) >= mean_confidence(old)
    }
    return [word for phrase in split_phrases(words) for word in better.get(phrase[0], phrase)]


def _has_check_box(word: OcrWord, image: Image.Image) -> bool:
    """Whether the word is doubtful because it took in the check box before it."""
    box = projection.to_pixels(word.box)
    return not word.is_confident and _skip_check_box(box, image) != box


def _skip_check_box(box: PixelBox, image: Image.Image) -> PixelBox:
    """Return the box of the label, if the ink is a check box and its label, or else all of it."""
    ink = projection.binarize(image.crop(box))
    columns = projection.projection_runs(ink.getprojection()[0])
    if len(columns) <= 1:
        return box

    def fit(left: int, right: int) -> PixelBox:
        _, top, _, bottom = ink.crop((left, 0, right, ink.height)).getbbox() or (0,) * 4
        return left, top, right, bottom

    shape = shapes.find_shape(ink, fit(*columns[0]))
    if not shape or shape.kind != "square" or 2 * shape.side < ink.height:
        return box
    x0, y0, x1, y1 = fit(columns[1][0], columns[-1][1])
    return box[0] + x0, box[1] + y0, box[0] + x1, box[1] + y1


def _is_suspect(word: OcrWord, median_height: int) -> bool:
    """Whether it may be a misread single character, or a column of them taken for one word."""
    is_narrow = word.height > word.box[2] - word.box[0]
    is_tall = word.height > _MAX_WORD_HEIGHT_EM * median_height
    is_odd = len(word.text) == 1 or not word.text.isalpha() or is_tall
    # Tesseract can be confident that an isolated zero is the letter O.
    return is_narrow and is_odd and (not word.is_confident or word.text == "O")


def _repeats(word: OcrWord, new: OcrWord) -> bool:
    """Whether `new` is all of `word` or its end. Tesseract's box can leave out some of the ink."""
    x0, y0, x1, y1 = word.box
    is_touching = geometry.intersects(new.box, (x0, y0, x1 + new.height * _LETTER_GAP_SHARE, y1))
    is_around = geometry.contains(new.box, *geometry.centre(word.box)) and " " not in new.text
    return is_around or (is_touching and word.text.endswith(new.text))


def _read_grey_words(
    image: Image.Image, words: list[OcrWord], height: int, languages: str
) -> list[OcrWord]:
    """Read the short words in grey, which Tesseract skips beside black print."""
    boxes = [
        box
        for box in _find_ink(projection.binarize(image, _PALEST_INK_LEVEL), words, height)
        if 1 < (box[2] - box[0]) / height < _MAX_GREY_WORD_WIDTH_EM
        and not projection.binarize(image.crop(box)).getbbox()
    ]
    return [
        word
        for found in crops.read(image, boxes, languages)
        if mean_confidence(found) >= _MIN_GREY_CONFIDENCE and count_chars(found) > 1
        for word in found
    ]


def _find_ink(ink: Image.Image, words: list[OcrWord], height: int) -> list[PixelBox]:
    """Erase the words from a mask, and return the boxes of what remains and may be text."""
    for word in words:
        x0, y0, x1, y1 = projection.to_pixels(word.box)
        ink.paste(0, (x0 - _FRINGE_PX, y0 - _FRINGE_PX, x1 + _FRINGE_PX, y1 + _FRINGE_PX))
    return [
        (x0, y0, x1, y1)
        for x0, y0, x1, y1 in projection.xy_cut(ink, (0, 0, *ink.size), height)
        if y1 - y0 < _MAX_CROP_HEIGHT_EM * height and x1 - x0 > _MIN_CROP_WIDTH_EM * height
    ]


def _insert(new: OcrWord, words: list[OcrWord]) -> None:
    """Insert a word into the line at its height, or else as a line after those above it."""
    x, y = geometry.centre(new.box)
    if same_line := [i for i, word in enumerate(words) if word.box[1] <= y <= word.box[3]]:
        index = min(same_line, key=lambda i: _horizontal_distance(words[i].box, x))
        neighbour = words[index]
        joined = replace(new, line=neighbour.line)
        words.insert(index + (neighbour.box[0] < x), joined)
    else:
        ends = (i + 1 for i, word in enumerate(words) if word.line[3] < y)
        words.insert(max(ends, default=0), new)


def _horizontal_distance(box: Box, x: float) -> float:
    return max(box[0] - x, x - box[2])
