"""Tell print that was read from print that was not, so that no gibberish is kept as text.

Print is illegible if it reads badly and is either blurred or several words long. One odd word in
sharp print, such as an address or a part number, is kept, and is only marked as doubtful.
A recogniser can be confident of a piece of a blurred word, so blurred ink is judged as a whole.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from statistics import median

from PIL import Image, ImageChops, ImageDraw, ImageStat

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr.imaging import projection
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.words import (
    MIN_CONFIDENCE,
    OcrWord,
    box_around,
    confident_share,
    count_chars,
    count_confident_chars,
    mean_confidence,
    split_phrases,
)
from docflow.text.symbol_fonts import UNKNOWN_SYMBOL

_MIN_LEGIBLE_CONFIDENCE = 0.45
"""What scores less is more often wrong than right."""
_MIN_GIBBERISH_WORDS = 3
_MIN_SURE_CONFIDENCE = 0.9
_MIN_LONG_PHRASE_WORDS, _MIN_LONG_PHRASE_CONFIDENCE = 5, 0.6
"""A line of an unknown script scores less than this, and has no sure word."""
_MIN_READABLE_PAGE_SHARE = 0.3
"""A page with less in confident words is in a script that was not detected, or is not print."""
_MIN_BLURRED_READ_SHARE = 0.8
"""If confident words span less of some blurred ink, they are likely to be pieces of words."""
_MAX_BLURRED_SHARPNESS_SHARE = 0.55
"""Print is blurred if its edges are this much less steep than those of the confident words."""
_EDGE_WIDTH_EM = 1 / 16
_SAMPLED_WORDS = 15
_MIN_PRINT_HEIGHT_EM, _MAX_PRINT_HEIGHT_EM = 0.45, 2.5
_MAX_LINE_HEIGHT_EM = 2
_MIN_WORD_WIDTH_EM = 0.6
_MIN_LINE_WIDTH_EM = 3
"""What is narrower, and has no word beside it, is as likely a speck or a mark of a drawing."""
_MIN_INK_CONTRAST_LEVELS = 30
"""Blurred print can be this little darker than the paper."""
_MIN_STROKE_LEVELS = 3
_MIN_STROKES_PER_EM, _MIN_BLURRED_STROKES_PER_EM = 1.2, 0.25
"""Along the middle of a line of print the ink comes and goes, unlike that of a bar or a curve."""
_MIN_INK_SHARE = 0.1
"""Ink covers a third of the middle of a line, and far less of a row of specks."""
_SEARCHED_EM_PX = 8
"""Skipped print is looked for on a copy of about this scale, for speed."""
_MIN_UNREAD_LINES = 3
"""On a page with no legible word, fewer bands of ink are more likely a picture."""
_FRINGE_EM = 0.2


def separate(page: OcrPage) -> tuple[list[OcrWord], list[Box]]:
    """Return the legible words, and the boxes of the print that was not read.

    U+FFFD stands for what was not read in a phrase that is otherwise legible.
    """
    judge = _Judge(page)
    words = judge.drop_blurred_pieces(page.words)
    legible, unread = [], []
    for phrase in split_phrases(words):
        if judge.is_noise(phrase):
            box = box_around(phrase)
            unread += [box] * any(map(judge.is_line, judge.split_rows(box)))
            continue
        for is_poor, group in groupby(phrase, judge.reads_badly):
            stretch = list(group)
            box = box_around(stretch)
            if is_poor and (len(stretch) >= _MIN_GIBBERISH_WORDS or judge.is_blurred_word(box)):
                unread.append(box)
                stretch = [replace(OcrWord.illegible(box), line=phrase[0].line)]
            legible += stretch
    for box in judge.find_skipped_ink(words):
        if beside := judge.find_neighbour(box, legible):
            unread.append(box)
            place = legible.index(beside) + (beside.box < box)
            legible.insert(place, replace(OcrWord.illegible(box), line=beside.line))
        elif judge.is_line(box):
            unread.append(box)
    return legible, unread


class _Judge:
    """Compares print with the page's confident words, whose median height is its em."""

    def __init__(self, page: OcrPage) -> None:
        self._page, self._image = page, page.original
        self._confident = [word for word in page.words if word.is_confident and len(word.text) > 2]
        heights = [word.height for word in self._confident] or _measure_bands(self._image)
        self._em = max(1, median(heights or [word.height for word in page.words] or [1]))
        self._has_lines = bool(heights)
        self._is_unreadable = confident_share(page.words) < _MIN_READABLE_PAGE_SHARE
        sample = self._confident[:: len(self._confident) // _SAMPLED_WORDS + 1]
        self._usual_sharpness = median([self._sharpness(word.box) for word in sample] or [0])

    def drop_blurred_pieces(self, words: list[OcrWord]) -> list[OcrWord]:
        """Return the words without those of each blurred word or line that was mostly not read."""
        blurred = {word for word in words if self.is_blurred(self._widen(word.box))}
        if not blurred:
            return words
        dropped = set()
        for box in self.find_skipped_ink([word for word in words if word not in blurred]):
            own = [word for word in blurred if geometry.contains(box, *geometry.centre(word.box))]
            space = self._em / 2
            read = sum(w.box[2] - w.box[0] + space for w in own if w.is_confident) - space
            is_read = _has_sure_word(own) and read >= _MIN_BLURRED_READ_SHARE * (box[2] - box[0])
            if not is_read and (self.is_line(box) or self.find_neighbour(box, words)):
                dropped.update(own)
        return [word for word in words if word not in dropped]

    def is_noise(self, phrase: list[OcrWord]) -> bool:
        """Whether a phrase reads too badly to keep. A short value in a legible row does not."""
        if self._is_unreadable:
            return mean_confidence(phrase) < _MIN_SURE_CONFIDENCE
        is_mostly_read = 2 * count_confident_chars(phrase) > count_chars(phrase) > 2
        if is_mostly_read or mean_confidence(phrase) >= _needed_confidence(phrase):
            return False
        x0, y0, x1, y1 = box_around(phrase)
        is_short = x1 - x0 < _MIN_LINE_WIDTH_EM * self._em
        offsets = (max(abs(w.box[1] - y0), abs(w.box[3] - y1)) for w in self._confident)
        is_value = is_short and UNKNOWN_SYMBOL not in phrase[0].text and count_chars(phrase) > 0
        return not (is_value and any(offset < self._em / 2 for offset in offsets))

    def reads_badly(self, word: OcrWord) -> bool:
        """Whether a word scores very low, or is blurred and either doubtful or too short."""
        if word.confidence < _MIN_LEGIBLE_CONFIDENCE:
            return True
        is_too_short = word.box[2] - word.box[0] > self._em * len(word.text)
        return (is_too_short or not word.is_confident) and self.is_blurred(word.box)

    def is_blurred(self, box: Box) -> bool:
        """Whether the ink in a box has far softer edges than the page's print."""
        return self._sharpness(box) < _MAX_BLURRED_SHARPNESS_SHARE * self._usual_sharpness

    def is_blurred_word(self, box: Box) -> bool:
        """Whether the ink in a box is blurred, and too large to be a speck."""
        is_wide = box[2] - box[0] >= _MIN_WORD_WIDTH_EM * self._em
        return is_wide and _has_print_height(box, self._em) and self.is_blurred(box)

    def is_line(self, box: Box) -> bool:
        """Whether the ink in a box has the shape and the texture of some words of print."""
        x0, y0, x1, y1 = box
        em = self._em if self._has_lines else max(1, y1 - y0)
        is_paper_edge = min(y0, self._image.height - y1) < em / 2
        if is_paper_edge or x1 - x0 < _MIN_LINE_WIDTH_EM * em or not _has_print_height(box, em):
            return False
        quarter = (y1 - y0) / 4
        middle = self._image.crop((x0 + em / 2, y0 + quarter, x1 - em / 2, y1 - quarter))
        profile = middle.resize((middle.width, 1), Image.Resampling.BOX).tobytes()
        mean = sum(profile) / len(profile)
        strokes = projection.projection_runs(
            [level < mean - _MIN_STROKE_LEVELS for level in profile]
        )
        is_blurred = self.is_blurred(box) or not self._confident
        least = _MIN_BLURRED_STROKES_PER_EM if is_blurred else _MIN_STROKES_PER_EM
        darkest, lightest = ImageStat.Stat(middle).extrema[0]
        is_dense = lightest - mean >= _MIN_INK_SHARE * (lightest - darkest)
        return is_dense and len(strokes) >= least * len(profile) / em

    def find_neighbour(self, box: Box, words: list[OcrWord]) -> OcrWord | None:
        """If the ink is a blurred word, return a word that it stands beside."""
        x0, y0, x1, y1 = box
        reach = x0 - self._em, (y0 + y1) / 2 - 1, x1 + self._em, (y0 + y1) / 2 + 1
        level = (word for word in words if geometry.intersects(word.box, reach))
        beside = (word for word in level if not x0 < geometry.centre(word.box)[0] < x1)
        return next(beside, None) if self.is_blurred_word(box) else None

    def find_skipped_ink(self, words: list[OcrWord]) -> Iterator[Box]:
        """Yield the ink that is in none of the words. A blurred paragraph gives its lines."""
        if not self._has_lines:
            return
        step = max(1, int(self._em / _SEARCHED_EM_PX))
        rest, fringe = self._image.reduce(step), _FRINGE_EM * self._em
        paper, eraser = ImageStat.Stat(rest).median[0], ImageDraw.Draw(rest)
        for x0, y0, x1, y1 in (*(word.box for word in words), *self._page.rules.vertical):
            around = x0 - fringe, y0 - fringe, x1 + fringe, y1 + fringe
            eraser.rectangle(geometry.scaled(around, 1 / step), paper)
        ink = projection.binarize(rest, paper - _MIN_INK_CONTRAST_LEVELS)
        for block in projection.xy_cut(ink, (0, 0, *ink.size), round(self._em / step)):
            box = geometry.scaled(block, step)
            rows = self.split_rows(box)
            if rows == [box] or (len(rows) > 1 and all(map(self.is_line, rows))):
                yield from (
                    r for r in rows if not any(geometry.intersects(r, w.box) for w in words)
                )

    def split_rows(self, box: Box) -> list[Box]:
        """Split ink that is too tall for a line into the bands that are darker than its mean."""
        x0, y0, x1, y1 = projection.to_pixels(box)
        if y1 - y0 < _MAX_LINE_HEIGHT_EM * self._em or x1 <= x0:
            return [box]
        rows = self._image.crop((x0, y0, x1, y1)).resize((1, y1 - y0), Image.Resampling.BOX)
        mean = ImageStat.Stat(rows).mean[0]
        bands = projection.projection_runs(
            [level < mean for level in rows.tobytes()], int(self._em / 8)
        )
        return [(x0, y0 + top, x1, y0 + bottom) for top, bottom in bands]

    def _widen(self, box: Box) -> Box:
        """Grow a box to the size of a letter, since a few pixels do not show how sharp ink is."""
        (x, y), reach = geometry.centre(box), _MIN_WORD_WIDTH_EM * self._em / 2
        return geometry.union((box, (x - reach, y - reach, x + reach, y + reach)))

    def _sharpness(self, box: Box) -> float:
        """Return the steepest step between nearby pixels, as a share of the ink's contrast."""
        shift = max(1, round(_EDGE_WIDTH_EM * self._em))
        x0, y0, x1, y1 = projection.to_pixels(box)
        if x1 - x0 <= shift or y1 <= y0:
            return 1
        left, right = (self._image.crop((x0 + dx, y0, x1 - shift + dx, y1)) for dx in (0, shift))
        darkest, lightest = ImageStat.Stat(left).extrema[0]
        steepest = ImageStat.Stat(ImageChops.difference(left, right)).extrema[0][1]
        return steepest / (lightest - darkest) if lightest > darkest else 1


def _has_sure_word(words: list[OcrWord]) -> bool:
    return any(word.confidence >= _MIN_SURE_CONFIDENCE and count_chars([word]) for word in words)


def _needed_confidence(phrase: list[OcrWord]) -> float:
    """Return the least that a phrase must average to be kept."""
    if all(count_chars([word]) <= 1 for word in phrase):
        return MIN_CONFIDENCE
    is_unsure = len(phrase) >= _MIN_LONG_PHRASE_WORDS and not _has_sure_word(phrase)
    return _MIN_LONG_PHRASE_CONFIDENCE if is_unsure else _MIN_LEGIBLE_CONFIDENCE


def _has_print_height(box: Box, em: float) -> bool:
    return _MIN_PRINT_HEIGHT_EM * em < box[3] - box[1] < _MAX_PRINT_HEIGHT_EM * em


def _measure_bands(image: Image.Image) -> list[float]:
    """Return the heights of the rows of ink on a page of several lines, none of which was read."""
    paper = ImageStat.Stat(image).median[0]
    rows = projection.binarize(image, paper - _MIN_INK_CONTRAST_LEVELS).getprojection()[1]
    bands = projection.projection_runs(rows)
    return [bottom - top for top, bottom in bands] if len(bands) >= _MIN_UNREAD_LINES else []
