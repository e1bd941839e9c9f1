"""Group the characters that PP-OCR reads in a line into words, and find each word's box.

The recogniser tends to leave spaces out and gives only rough positions, so the ink decides both.
"""

from itertools import pairwise, repeat
from statistics import mean, median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr.recognizers.line_detection import LineRegion
from docflow.reading.ocr.words import MIN_CONFIDENCE, OcrWord
from docflow.text import prose

INK_LEVEL = 128

_SIGNS_OF_SPACE = (0.5, -1), (0.05, 0.08), (0.01, 0.25)
"""A space's least probability, and then how much wider than usual its gap is, in line heights."""
_HALF_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
"""The model also knows Chinese, and at times gives its full-width signs in Latin text."""


class Character(NamedTuple):
    """A character that the recogniser read."""

    text: str
    position: float
    """Its middle, as a share of the line's width."""
    probability: float
    space_before: float
    """The probability that a space comes before it."""


class _Gap(NamedTuple):
    middle: int
    width: int


def to_words(characters: list[Character], crop: Image.Image, line: LineRegion) -> list[OcrWord]:
    """Return the words of a line. `crop` is that line, levelled and dark on white."""
    if not characters:
        return []
    ink = _find_own_ink(crop)
    columns = ink.sum(axis=0) > 0
    gaps = [_find_widest_gap(columns, *pair) for pair in pairwise(characters)]
    usual = median([gap.width for gap in gaps] or [0])
    words, cuts = [characters[:1]], [0]
    for character, gap in zip(characters[1:], gaps, strict=True):
        if _starts_word(words[-1], character, (gap.width - usual) / crop.height):
            words.append([])
            cuts.append(gap.middle)
        words[-1].append(character)
    boxes = [_locate(ink, *span, line) for span in pairwise([*cuts, crop.width])]
    texts = ["".join(character.text for character in word) for word in words]
    whole = geometry.union(boxes)
    if any(_is_unspaced(c) and c.probability >= MIN_CONFIDENCE for c in characters):
        # A word is then a whole clause, which one doubtful character does not spoil.
        scores = [mean(c.probability for c in word) for word in words]
        return list(map(OcrWord, texts, boxes, scores, repeat(whole)))
    return [
        OcrWord(text.translate(_HALF_WIDTH), box, min(c.probability for c in word), whole)
        for word, text, box in zip(words, texts, boxes, strict=True)
        if not all(map(_is_unspaced, word))  # It is a mark, taken for a Chinese character.
    ]


def _is_unspaced(character: Character) -> bool:
    return character.text.isalpha() and bool(prose.UNSPACED_SCRIPT.match(character.text))


def _starts_word(word: list[Character], character: Character, extra_gap: float) -> bool:
    """Whether a space comes between. In fixed-pitch type a number's point has gaps around it."""
    before = "".join(each.text for each in word[-2:])
    is_in_number = before[0].isdigit() and before[-1] in ".,:" and character.text.isdigit()
    is_in_word = before[-1].isalnum() and character.text.isalnum()
    signs = _SIGNS_OF_SPACE[: 1 if is_in_number else 3 if is_in_word else 2]
    return any(character.space_before > least and extra_gap > gap for least, gap in signs)


def _find_own_ink(crop: Image.Image) -> NDArray[np.bool_]:
    """Return the mask of the ink, without what reaches in from the lines above and below."""
    ink = np.asarray(crop) < INK_LEVEL
    counts, third = ink.sum(axis=1), len(ink) // 3
    if third:
        ink[: counts[:third].argmin()] = False
        ink[len(ink) - counts[::-1][:third].argmin() :] = False
    return ink


def _find_widest_gap(columns: NDArray[np.bool_], left: Character, right: Character) -> _Gap:
    start, end = (min(round(c.position * len(columns)), len(columns)) for c in (left, right))
    inked = np.flatnonzero(np.r_[True, columns[start:end], True])
    widest = np.diff(inked).argmax()
    before, after = int(inked[widest]), int(inked[widest + 1])
    return _Gap(start + (before + after - 1) // 2, after - before - 1)


def _locate(ink: NDArray[np.bool_], start: int, end: int, line: LineRegion) -> Box:
    """Return the box, on the page, of the ink between two columns of the crop."""
    ys, xs = np.nonzero(ink[:, start:end])
    if not len(xs):
        ys, xs = np.array([0, len(ink) - 1]), np.array([0, max(end - start - 1, 0)])
    x0, x1 = (line.box[0] + start + int(x) for x in (xs.min(), xs.max() + 1))
    top = line.box[1] + line.drop_at((x0 + x1) / 2)
    return x0, top + int(ys.min()), x1, top + int(ys.max()) + 1
