"""Find the line numbers in the gutter between two columns, as a patent has at every fifth line.

They stand so close to both columns that a recogniser reads straight across them.
"""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from docflow.layout.params import LINES
from docflow.model import geometry
from docflow.reading.ocr.structure.typography import gap_between
from docflow.reading.ocr.words import OcrWord

_STEP = 5
_MAX_CHARS = 3
_MAX_GAP_HEIGHTS = 4
"""Text is this close on both sides, in heights of a number. In a table it is further away."""
_MIN_PITCH_HEIGHTS = 5
"""Numbers that count five lines are at least this far apart."""
_MAX_WORDS_PER_NUMBER = 3
"""A column with more is a table's, which counts in ones."""


def find_gutter_numbers(words: Sequence[OcrWord]) -> list[OcrWord]:
    """Return the words that are such numbers, even misread ones, from the top down."""
    numbers = [word for word in words if _value(word)]
    for seed in numbers:
        x = geometry.centre(seed.box)[0]
        column = sorted((w for w in numbers if w.box[0] < x < w.box[2]), key=lambda w: w.box[1])
        if seed in column[:1] and _counts_lines(column) and (found := _fill(column, words)):
            return found
    return []


def _value(word: OcrWord) -> int:
    """Return the multiple of five that a word is, or 0."""
    is_number = len(word.text) <= _MAX_CHARS and word.text.isdecimal()
    return int(word.text) if is_number and int(word.text) % _STEP == 0 else 0


def _counts_lines(column: list[OcrWord]) -> bool:
    steps = sum(
        _value(below) - _value(word) == _STEP
        and below.box[1] - word.box[1] > _MIN_PITCH_HEIGHTS * word.height
        for word, below in pairwise(column)
    )
    return steps >= LINES.min_line_numbers - 1


def _fill(column: list[OcrWord], words: Sequence[OcrWord]) -> list[OcrWord]:
    """Return all the short words in a column of numbers, or none if it is not in a gutter."""
    left, right = (median(word.box[side] for word in column) for side in (0, 2))
    inside = [word for word in words if word.box[0] < right and left < word.box[2]]
    top, bottom = column[0].box[1], column[-1].box[3]
    crossing = sum(len(word.text) > _MAX_CHARS and top < word.box[1] < bottom for word in inside)
    flanked = sum(_is_flanked(number, words) for number in column)
    if 2 * crossing > len(column) or 2 * flanked < len(column):
        return []
    short = (word for word in inside if len(word.text) <= _MAX_CHARS)
    own = [word for word in short if left < geometry.centre(word.box)[0] < right]
    if len(own) > _MAX_WORDS_PER_NUMBER * len(column):
        return []
    return sorted(own, key=lambda word: word.box[1])


def _is_flanked(number: OcrWord, words: Sequence[OcrWord]) -> bool:
    _, top, _, bottom = number.box
    level = (w for w in words if w is not number and w.box[1] < bottom and top < w.box[3])
    near = (w for w in level if gap_between(w, number) < _MAX_GAP_HEIGHTS * number.height)
    return len({word.box[0] < number.box[0] for word in near}) == 2
