"""Read many small crops in one Tesseract call, by stacking them as the lines of one block."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from PIL import Image

from docflow.model import geometry
from docflow.reading.ocr.imaging.projection import PixelBox, to_pixels
from docflow.reading.ocr.recognizers import tesseract
from docflow.reading.ocr.recognizers.libtesseract import Segmentation
from docflow.reading.ocr.words import OcrWord, box_around

_PADDING_PX = 16
"""The white around each crop in the stack, which makes Tesseract take it as a line of its own."""
_MAX_STACK_HEIGHT_PX = 16_000
"""Half of what Tesseract accepts, since a stack's first crop may take it past this."""
_MAX_CHARACTER_ASPECT = 0.85
"""A crop whose width is under this share of its height holds a single character."""
_CHARACTER_COPIES = 3
"""Tesseract reads a character far better in a row of copies than alone, and they must agree."""
_COPY_GAP_SHARE = 1 / 8
"""The gap between copies, as a share of their height, is about that between a word's letters."""
_AGREED_CONFIDENCE = 0.9
_RULE_FRAGMENTS = "Iil|"
"""What Tesseract makes of the remains of a vertical rule."""


def read(image: Image.Image, boxes: Sequence[PixelBox], languages: str) -> Iterator[list[OcrWord]]:
    """Yield the words in each of the boxes, with their positions on the image."""
    stack_numbers = (y // _MAX_STACK_HEIGHT_PX for y in accumulate(map(_padded_height, boxes)))
    for _, stack in groupby(boxes, lambda _: next(stack_numbers)):
        yield from _read_stack(image, list(stack), languages)


def read_again(
    image: Image.Image, phrases: Sequence[list[OcrWord]], languages: str
) -> Iterator[list[OcrWord]]:
    """Yield a new reading of each phrase, whose words belong to the same line as before."""
    boxes = [box_around(phrase) for phrase in phrases]
    readings = read(image, [to_pixels(box) for box in boxes], languages)
    for phrase, words in zip(phrases, readings, strict=True):
        yield [replace(word, line=phrase[0].line) for word in words]


def _read_stack(
    image: Image.Image, boxes: list[PixelBox], languages: str
) -> Iterator[list[OcrWord]]:
    crops = [_crop(image, box) for box in boxes]
    tops = list(accumulate(map(_padded_height, boxes), initial=0))
    stack = Image.new("L", (max(c.width for c in crops) + 2 * _PADDING_PX, tops[-1]), "white")
    for crop, top in zip(crops, tops, strict=False):
        stack.paste(crop, (_PADDING_PX, top + _PADDING_PX))
    words_by_crop: list[list[OcrWord]] = [[] for _ in boxes]
    for word in tesseract.read_words(stack, languages, Segmentation.SINGLE_BLOCK):
        words_by_crop[bisect(tops, geometry.centre(word.box)[1]) - 1].append(word)
    for box, top, words in zip(boxes, tops, words_by_crop, strict=False):
        if _is_single_character(box):
            yield _merge_copies(words, box)
        else:
            x, y = box[0] - _PADDING_PX, box[1] - top - _PADDING_PX
            yield [replace(word.moved(x, y), line=box) for word in words]


def _padded_height(box: PixelBox) -> int:
    return box[3] - box[1] + 2 * _PADDING_PX


def _is_single_character(box: PixelBox) -> bool:
    return box[2] - box[0] < _MAX_CHARACTER_ASPECT * (box[3] - box[1])


def _crop(image: Image.Image, box: PixelBox) -> Image.Image:
    """Cut out the box with one pixel of its fringe. A single character is repeated in a row."""
    x0, y0, x1, y1 = box
    crop = image.crop(
        (max(0, x0 - 1), max(0, y0 - 1), min(image.width, x1 + 1), min(image.height, y1 + 1))
    )
    copies = _CHARACTER_COPIES if _is_single_character(box) else 1
    advance = crop.width + int(crop.height * _COPY_GAP_SHARE)
    row = Image.new("L", (advance * copies, crop.height), "white")
    for copy in range(copies):
        row.paste(crop, (advance * copy, 0))
    return row


def _merge_copies(words: list[OcrWord], box: PixelBox) -> list[OcrWord]:
    """Reduce a row of copies to one word, which is confident if the first and last agree."""
    text = "".join(word.text for word in words)
    first = text[: max(1, len(text) // _CHARACTER_COPIES)]
    if first in _RULE_FRAGMENTS:  # This holds for an empty text too.
        return []
    copies_agree = len(text) == _CHARACTER_COPIES * len(first) and text.endswith(first)
    return [OcrWord(first, box, _AGREED_CONFIDENCE * copies_agree, box)]
