"""Tell print that was read from print that was not, so that no gibberish is kept as text.

An em here is the median height of the page's confident words.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from statistics import median

from PIL import Image, ImageChops, ImageDraw, ImageStat

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr import crops
from docflow.reading.ocr.crops import PixelBox
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.words import (
    OcrWord,
    count_chars,
    join_words,
    mean_confidence,
    split_phrases,
)

_MIN_LEGIBLE_CONFIDENCE = 0.45
"""What scores less is more often wrong than right."""
_MIN_GIBBERISH_WORDS = 3
"""Fewer such words in sharp print may be right but odd, as an address or a part number is."""
_MAX_BLURRED_SHARPNESS_SHARE = 0.6
"""Print is blurred if its edges are this much less steep than those of the confident words."""
_SAMPLED_WORDS = 15
_MIN_PRINT_HEIGHT_EM, _MAX_PRINT_HEIGHT_EM = 0.55, 2.5
_MIN_PRINT_WIDTH_EM = 3
"""What is narrower is as likely a speck, or a mark of a drawing."""
_MIN_INK_CONTRAST_LEVELS = 30
"""Blurred print can be this little darker than the paper."""
_SEARCHED_EM_PX = 8
"""Skipped lines are looked for on a copy of about this scale, for speed."""
_MIN_PRINT_VARIATION_LEVELS = 6
"""Along a line of print the ink comes and goes, as it does not along a bar."""
_FRINGE_EM = 0.2


def separate(page: OcrPage) -> tuple[list[OcrWord], list[Box]]:
    """Return the legible words, and the boxes of the lines that have print which was not read.

    U+FFFD stands for what was not read in a phrase that is otherwise legible.
    """
    words, image = page.words, page.original
    confident = [word for word in words if word.is_confident and len(word.text) > 2]
    em = median(word.height for word in confident or words) if words else 0
    sample = confident[:: len(confident) // _SAMPLED_WORDS + 1]
    blurred = _MAX_BLURRED_SHARPNESS_SHARE * median(
        [_sharpness(image, w.box) for w in sample] or [0]
    )
    legible, unread = [], []
    for phrase in split_phrases(words):
        if _is_noise(phrase, confident, em):
            box = geometry.union(word.box for word in phrase)
            unread += [box] * _is_shaped_like_print(image, box, em if sample else box[3] - box[1])
            continue
        for is_poor, group in groupby(phrase, lambda w: w.confidence < _MIN_LEGIBLE_CONFIDENCE):
            stretch = list(group)
            box = geometry.union(word.box for word in stretch)
            if is_poor and _is_gibberish(stretch, _sharpness(image, box) < blurred):
                unread.append(box)
                stretch = [replace(OcrWord.illegible(box), line=phrase[0].line)]
            legible += stretch
    return legible, unread + list(_find_skipped_lines(page, em) if confident else ())


def _is_noise(phrase: list[OcrWord], confident: list[OcrWord], em: float) -> bool:
    """Whether a phrase reads too badly to keep. A short value in a row of text is always kept."""
    if mean_confidence(phrase) >= _MIN_LEGIBLE_CONFIDENCE:
        return False
    x0, y0, x1, y1 = geometry.union(word.box for word in phrase)
    is_value = x1 - x0 < _MIN_PRINT_WIDTH_EM * em and any(map(str.isdigit, join_words(phrase)))
    return not is_value or not any(
        max(abs(word.box[1] - y0), abs(word.box[3] - y1)) < em / 2 for word in confident
    )


def _is_gibberish(stretch: list[OcrWord], is_blurred: bool) -> bool:
    return count_chars(stretch) > 1 and (is_blurred or len(stretch) >= _MIN_GIBBERISH_WORDS)


def _sharpness(image: Image.Image, box: Box) -> float:
    """Return the steepest change of grey level in the box, over three pixels."""
    crop = image.crop(box)
    spread = ImageChops.difference(crop, ImageChops.offset(crop, 2, 0))
    return ImageStat.Stat(spread).extrema[0][1] if crop.width and crop.height else 0


def _is_shaped_like_print(image: Image.Image, box: Box, em: float) -> bool:
    width, height = box[2] - box[0], box[3] - box[1]
    is_line = _MIN_PRINT_HEIGHT_EM * em < height < _MAX_PRINT_HEIGHT_EM * em
    is_paper_edge = min(box[1], image.height - box[3]) < em / 2
    if not is_line or width < _MIN_PRINT_WIDTH_EM * em or is_paper_edge:
        return False
    inside = image.crop((box[0] + em / 2, box[1], box[2] - em / 2, box[3]))
    profile = inside.resize((inside.width, 1), Image.Resampling.BOX)
    return ImageStat.Stat(profile).stddev[0] > _MIN_PRINT_VARIATION_LEVELS


def _find_skipped_lines(page: OcrPage, em: float) -> Iterator[Box]:
    """Yield the lines of print in which no recogniser saw a word."""
    step, fringe = max(1, int(em / _SEARCHED_EM_PX)), _FRINGE_EM * em
    rest = page.original.reduce(step)
    paper = ImageStat.Stat(rest).median[0]
    for x0, y0, x1, y1 in (word.box for word in page.words):
        around = geometry.scaled((x0 - fringe, y0 - fringe, x1 + fringe, y1 + fringe), 1 / step)
        ImageDraw.Draw(rest).rectangle(around, paper)
    ink = crops.binarize(rest, paper - _MIN_INK_CONTRAST_LEVELS)
    for x0, y0, x1, y1 in page.rules.vertical:
        ImageDraw.Draw(ink).rectangle(geometry.scaled((x0 - step, y0, x1 + step, y1), 1 / step), 0)
    for block in crops.xy_cut(ink, (0, 0, *ink.size), round(em / step)):
        is_tall = block[3] - block[1] >= _MAX_PRINT_HEIGHT_EM * em / step
        lines = [
            geometry.scaled(box, step) for box in (_split_rows(rest, block) if is_tall else [block])
        ]
        if len(lines) > is_tall and all(
            _is_shaped_like_print(page.original, line, em)
            and not any(geometry.intersects(line, word.box) for word in page.words)
            for line in lines
        ):
            yield from lines


def _split_rows(image: Image.Image, block: PixelBox) -> list[PixelBox]:
    """Return the bands that are darker than the block's mean, as blurred lines still are."""
    x0, y0, x1, y1 = block
    rows = image.crop(block).resize((1, y1 - y0), Image.Resampling.BOX).tobytes()
    mean = sum(rows) / len(rows)
    bands = crops.projection_runs([level < mean for level in rows])
    return [(x0, y0 + top, x1, y0 + bottom) for top, bottom in bands]
