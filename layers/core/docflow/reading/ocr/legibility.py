"""Tell print that was read from print that was not, so that no gibberish is kept as text.

An em here is the median height of the page's confident words.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from statistics import median

from PIL import Image, ImageChops, ImageStat

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr import crops
from docflow.reading.ocr.words import (
    OcrWord,
    count_chars,
    mean_confidence,
    split_lines,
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
_FAINT_INK_LEVEL = 215
"""Blurred print can be as pale as this."""
_MIN_PRINT_VARIATION_LEVELS = 6
"""Along a line of print the ink comes and goes, as it does not along a bar."""
_FRINGE_EM = 0.2


def separate(words: list[OcrWord], image: Image.Image) -> tuple[list[OcrWord], list[Box]]:
    """Return the legible words, and the boxes of the lines that have print which was not read.

    U+FFFD stands for what was not read in a phrase that is otherwise legible.
    """
    confident = [word for word in words if word.is_confident]
    em = median(word.height for word in confident or words) if words else 0
    sample = confident[:: len(confident) // _SAMPLED_WORDS + 1]
    blurred = _MAX_BLURRED_SHARPNESS_SHARE * median(
        [_sharpness(image, w.box) for w in sample] or [0]
    )
    legible, unread = [], []
    for phrase in (phrase for line in split_lines(words) for phrase in split_phrases(line)):
        if _is_noise(phrase):
            box = geometry.union(word.box for word in phrase)
            unread += [box] * _is_shaped_like_print(image, box, em)
            continue
        for is_poor, group in groupby(phrase, lambda w: w.confidence < _MIN_LEGIBLE_CONFIDENCE):
            stretch = list(group)
            box = geometry.union(word.box for word in stretch)
            if is_poor and _is_gibberish(stretch, _sharpness(image, box) < blurred):
                unread.append(box)
                stretch = [replace(OcrWord.illegible(box), line=phrase[0].line)]
            legible += stretch
    return legible, unread + list(_find_skipped_lines(image, words, em) if confident else ())


def _is_noise(phrase: list[OcrWord]) -> bool:
    return mean_confidence(phrase) < _MIN_LEGIBLE_CONFIDENCE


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
    if not is_line or width < _MIN_PRINT_WIDTH_EM * em:
        return False
    inside = image.crop((box[0] + em / 2, box[1], box[2] - em / 2, box[3]))
    profile = inside.resize((inside.width, 1), Image.Resampling.BOX)
    return ImageStat.Stat(profile).stddev[0] > _MIN_PRINT_VARIATION_LEVELS


def _find_skipped_lines(image: Image.Image, words: list[OcrWord], em: float) -> Iterator[Box]:
    """Yield the lines of print in which no recogniser saw a word."""
    rest = image.copy()
    for word in words:
        x0, y0, x1, y1 = word.box
        fringe = _FRINGE_EM * em
        rest.paste(255, (int(x0 - fringe), int(y0 - fringe), int(x1 + fringe), int(y1 + fringe)))
    for block in crops.xy_cut(crops.binarize(rest, _FAINT_INK_LEVEL), (0, 0, *rest.size), int(em)):
        # Blurred lines run together, and part again at their own mean grey level.
        crop = rest.crop(block)
        is_tall = crop.height >= _MAX_PRINT_HEIGHT_EM * em
        rows = crop.resize((1, crop.height), Image.Resampling.BOX)
        mean = ImageStat.Stat(rows).mean[0]
        bands = crops.projection_runs([level < mean for level in rows.tobytes()])
        lines = [(block[0], block[1] + y0, block[2], block[1] + y1) for y0, y1 in bands]
        printed = [
            box for box in (lines if is_tall else [block]) if _is_shaped_like_print(rest, box, em)
        ]
        if not is_tall or len(printed) == len(lines) > 1:
            yield from printed
