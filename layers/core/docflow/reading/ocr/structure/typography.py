"""Measure the font size, baseline and weight of print from its ink.

A recogniser's boxes are too loose for this, and a word's height depends on its letters. So each
word is measured from its baseline to its top, which its letters put at a known share of the size.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean, median, mode
from typing import NamedTuple

from PIL import Image, ImageChops

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr.imaging.projection import binarize, projection_runs, to_pixels
from docflow.reading.ocr.words import OcrWord, box_around, count_chars, split_lines

_TALL = re.compile(r"[A-Zbdfhkl\dÀ-ßΑ-ΩβδζθλξЀ-Ябф]")
"""A capital, a digit, or a letter with an ascender."""
_DESCENDING = re.compile(r"[fgjpqyJQçβγζημξρςφχψдруфцщДЦЩ,;()\[\]{}/|@$_]")
"""A character that may reach below the baseline, as an italic f does."""
_CASELESS = re.compile(r"[\u0590-\u1cff\u3040-\ud7a3]")
_TALL_EM, _X_HEIGHT_EM, _CASELESS_EM = 0.7, 0.49, 0.9
"""How far each kind of word rises above its baseline, in an average font."""
_PAPER_SAMPLE_PX = 32, 32
_MIN_CONTRAST_LEVELS = 60
_MAX_SAMPLE_WORDS, _MAX_PAGE_SAMPLE_WORDS = 3, 25
"""So many words of a phrase, and of a page, are measured. This bounds the time."""
_MIN_PHRASE_GAP_EM = 1.5
"""Words that are further apart may be in different fonts, even if they were read as one line."""
_BREAK_RATIO = 16
"""A word is this many times as high as a blank stripe that a till's worn head leaves in it."""
_MIN_SIDEWAYS_CHARS = 3
_SIZE_TOLERANCE_SHARE, _ROUGH_TOLERANCE_SHARE = 0.075, 0.2
"""Measured sizes that are this close to a commoner one are the same size."""
_SIZE_ERROR_PX = 3
"""The size of a single word can be out by this much, and that of more words by less."""
_LINE_TOLERANCE_SHARE = 0.13
"""The sizes of two lines of one paragraph may be measured this far apart."""
_MIN_FULL_LINE_WORDS = 5
_MAX_PITCH_EM, _MAX_INDENT_EM = 1.5, 3
_MAX_OPEN_STACKS = 20
"""How many recent paragraphs a line is compared with."""
_MIN_BOLD_RATIO = 1.2
"""Bold strokes are this much wider than those of the page's other print."""
_END_SHARE = 0.9
"""The end of a phrase is too short to be measured as exactly, so it needs a little less."""
_MIN_SIDEWAYS_ASPECT = 1.5


@dataclass(slots=True)
class Phrase:
    """Words in one font that follow closely on one line. Lengths are in pixels."""

    words: list[OcrWord]
    size: float
    baseline: float
    is_rough: bool = False
    """Whether its size is only a guess, since it has no tall letters."""
    is_bold: bool = False
    is_sideways: bool = False

    @property
    def box(self) -> Box:
        return box_around(self.words)

    @property
    def length(self) -> int:
        """How many characters it has."""
        return sum([len(word.text) for word in self.words])


class _WordHeight(NamedTuple):
    size: float
    baseline: float


def find_ink(image: Image.Image) -> Image.Image:
    """Return the mask of all that is darker than the paper, even grey rules and faded print."""
    paper = mode(image.resize(_PAPER_SAMPLE_PX, Image.Resampling.NEAREST).tobytes())
    darkest = next(level for level, count in enumerate(image.histogram()) if count)
    return binarize(image, paper - min(_MIN_CONTRAST_LEVELS, (paper - darkest) // 2 + 1))


def measure_phrases(image: Image.Image, ink: Image.Image, words: Iterable[OcrWord]) -> list[Phrase]:
    """Return the words as phrases, in their order. Print in one font gets exactly one size."""
    phrases = [phrase for line in split_lines(words) for phrase in _measure_line(ink, line)]
    level = [phrase for phrase in phrases if not phrase.is_sideways]
    _average_within_paragraphs(level)
    _even_out_sizes(level)
    _mark_bold(image, level)
    return phrases


def estimate_size(ink: Image.Image, words: Sequence[OcrWord]) -> float:
    """Return about the usual size of one or more words, from a sample of them."""
    legible = [word for word in words if word.is_confident and len(word.text) > 2] or words
    sample = legible[:: len(legible) // _MAX_PAGE_SAMPLE_WORDS + 1]
    return max(median(_measure_word(ink, word).size for word in sample), 1)


def body_size(phrases: Iterable[Phrase]) -> float:
    """Return the size that the most characters have. There must be a phrase."""
    counts: Counter[float] = Counter()
    for phrase in phrases:
        counts[phrase.size] += phrase.length
    return counts.most_common(1)[0][0]


def split_at_gaps(words: list[OcrWord], min_gap: float) -> list[list[OcrWord]]:
    """Split the words of a line, which may run either way, at gaps of more than `min_gap`."""
    cuts = [at for at, pair in enumerate(pairwise(words), 1) if gap_between(*pair) > min_gap]
    return [words[start:end] for start, end in pairwise([0, *cuts, len(words)])]


def gap_between(a: OcrWord, b: OcrWord) -> float:
    """Return the horizontal distance between two words."""
    return max(b.box[0] - a.box[2], a.box[0] - b.box[2])


def _measure_line(ink: Image.Image, words: list[OcrWord]) -> list[Phrase]:
    x0, y0, x1, y1 = box_around(words)
    if y1 - y0 > _MIN_SIDEWAYS_ASPECT * (x1 - x0) and count_chars(words) >= _MIN_SIDEWAYS_CHARS:
        return [Phrase(words, max(x1 - x0, 1), y1, is_sideways=True)]
    line = measure(ink, words)
    parts = split_at_gaps(line.words, _MIN_PHRASE_GAP_EM * line.size)
    if len(parts) == 1:
        return [line]
    return [
        measure(ink, part) if count_chars(part) else replace(line, words=part) for part in parts
    ]


def measure(ink: Image.Image, words: list[OcrWord]) -> Phrase:
    """Measure the words that say most about their font."""

    def worth(word: OcrWord) -> tuple[bool, bool, int]:
        is_plain = len(word.text) > 1 and not _DESCENDING.search(word.text)
        return word.is_confident, is_plain, len(word.text)

    tall = [word for word in words if _TALL.search(word.text)]
    legible = tall or [word for word in words if any(map(str.isalnum, word.text))] or words
    # With words from all along it, a line that is not quite level gets the baseline of its middle.
    cuts = {len(legible) * part // _MAX_SAMPLE_WORDS for part in range(_MAX_SAMPLE_WORDS + 1)}
    sample = [max(legible[start:end], key=worth) for start, end in pairwise(sorted(cuts))]
    heights = [_measure_word(ink, word) for word in sample]
    size = _middle_mean([height.size for height in heights])
    return Phrase(words, max(size, 1), median(height.baseline for height in heights), not tall)


def _measure_word(ink: Image.Image, word: OcrWord) -> _WordHeight:
    x0, y0, x1, y1 = to_pixels(word.box)
    crop = ink.crop((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)))
    rows = crop.reduce((crop.width, 1)).tobytes()
    # A loose box takes in bits of the lines above and below, which have less ink.
    bands = projection_runs(bytes(map(bool, rows)), len(rows) // _BREAK_RATIO + 1) or [
        (0, len(rows))
    ]
    top, bottom = max(bands, key=lambda band: sum(rows[band[0] : band[1]]))
    if _CASELESS.search(word.text):
        size = (bands[-1][1] - bands[0][0]) / _CASELESS_EM
        return _WordHeight(size, y0 + bands[0][0] + _TALL_EM * size)
    if _DESCENDING.search(word.text):
        bottom = top + _find_body_end(rows[top:bottom])
    if word.text.islower() and not _TALL.search(word.text):
        x_height = _find_body_end(rows[top:bottom][::-1])
        return _WordHeight(x_height / _X_HEIGHT_EM, y0 + bottom)
    return _WordHeight((bottom - top) / _TALL_EM, y0 + bottom)


def _find_body_end(rows: bytes) -> int:
    """Return where the small letters end: the row, in the later part, where the ink thins most."""
    padded, count = bytes(2) + rows + bytes(2), len(rows)
    later = range(count - count * 2 // 5, count + 1)
    return max(later, key=lambda y: padded[y] + padded[y + 1] - padded[y + 2] - padded[y + 3])


def _middle_mean(values: Sequence[float]) -> float:
    """Return the mean of the values that are near the median."""
    middle = sorted(values)[len(values) // 2]
    return fmean(v for v in values if abs(v - middle) <= 2 * _SIZE_TOLERANCE_SHARE * middle)


def _average_within_paragraphs(phrases: list[Phrase]) -> None:
    """Give full lines of about one size that stand one beneath the other their mean size."""
    full = (phrase for phrase in phrases if len(phrase.words) >= _MIN_FULL_LINE_WORDS)
    stacks: list[list[Phrase]] = []
    for phrase in sorted(full, key=lambda phrase: phrase.baseline):
        open_stacks = reversed(stacks[-_MAX_OPEN_STACKS:])
        if stack := next((s for s in open_stacks if _is_next_line(s[-1], phrase)), None):
            stack.append(phrase)
        else:
            stacks.append([phrase])
    for stack in stacks:
        size = _middle_mean([phrase.size for phrase in stack])
        for phrase in stack:
            phrase.size, phrase.is_rough = size, phrase.is_rough and len(stack) == 1


def _is_next_line(above: Phrase, below: Phrase) -> bool:
    indent = abs(below.words[0].box[0] - above.words[0].box[0])
    return (
        below.baseline - above.baseline < _MAX_PITCH_EM * below.size
        and indent < _MAX_INDENT_EM * below.size
        and abs(above.size - below.size) < _LINE_TOLERANCE_SHARE * below.size
    )


def _even_out_sizes(phrases: list[Phrase]) -> None:
    """Give the phrases that have about one size exactly that size, from the commonest down."""
    waiting = [(phrase, phrase.length) for phrase in phrases]
    while waiting:
        weights: Counter[int] = Counter()
        for phrase, chars in waiting:
            nearest = round(phrase.size)
            weights.update({nearest - 1: chars, nearest: 2 * chars, nearest + 1: chars})
        peak = weights.most_common(1)[0][0]
        core = [(p.size, chars) for p, chars in waiting if abs(round(p.size) - peak) <= 1]
        size = fmean(*zip(*core, strict=True))
        for phrase, _ in waiting:
            share = _ROUGH_TOLERANCE_SHARE if phrase.is_rough else _SIZE_TOLERANCE_SHARE
            error = _SIZE_ERROR_PX / len(phrase.words) ** 0.5
            is_near = abs(phrase.size - size) <= max(share * size, error)
            if is_near or abs(round(phrase.size) - peak) <= 1:
                phrase.size = size
        waiting = [(phrase, chars) for phrase, chars in waiting if phrase.size != size]


def _mark_bold(image: Image.Image, phrases: list[Phrase]) -> None:
    """Mark the phrases whose strokes are wide for their size, compared with the page's."""
    if not phrases:
        return
    widths = [_stroke_width(image, phrase, phrase.words) for phrase in phrases]
    body = body_size(phrases)
    usual = median(
        width
        for phrase, width in zip(phrases, widths, strict=True)
        if phrase.size == body
        for _ in phrase.words
    )
    for phrase, width in zip(phrases, widths, strict=True):
        least = _MIN_BOLD_RATIO * usual * max(phrase.size / body, 1)
        # Only a part of a line may be bold, such as a run-in heading.
        third = len(phrase.words) // 3 + 1
        ends = phrase.words[:third], phrase.words[-third:]
        phrase.is_bold = width > least and all(
            _stroke_width(image, phrase, end) > _END_SHARE * least for end in ends
        )


def _stroke_width(image: Image.Image, phrase: Phrase, words: list[OcrWord]) -> float:
    """Return the mean width of the strokes that a level line through the small letters crosses."""
    x0, _, x1, _ = geometry.union([words[0].box, words[-1].box])
    top, bottom = (round(phrase.baseline - em * phrase.size) for em in (0.4, 0.1))
    ink = ImageChops.invert(image.crop((round(x0), top, round(x1) + 1, max(bottom, top + 1))))
    edges = ImageChops.difference(ink, ImageChops.offset(ink, 1, 0))
    return 2 * _mean(ink) / (_mean(edges) or 1)


def _mean(image: Image.Image) -> float:
    pixel = image.convert("F").reduce(image.size)
    return memoryview(pixel.tobytes()).cast("f")[0]
