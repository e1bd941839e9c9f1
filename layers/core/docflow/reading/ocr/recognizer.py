"""Choose which model reads what: Tesseract first, and PP-OCR for what that is unsure of."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self

from PIL import Image

from docflow.model import geometry
from docflow.reading.ocr import crops, missed_words, scripts, tesseract
from docflow.reading.ocr.crops import PixelBox
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.words import OcrWord, count_chars, mean_confidence
from docflow.reading.source import Source

if TYPE_CHECKING:
    from docflow.reading.ocr.ppocr import PpOcr

_MIN_CONFIDENCE_TO_TRUST_LINES = 0.89
"""On a page that averages less, Tesseract has often missed lines, or is sure of wrong words."""
_LAST_LATIN_LETTER = "ɏ"
_MAX_OTHER_SCRIPT_SHARE = 0.02

_loading = threading.Lock()


@dataclass(frozen=True)
class Recognizer:
    """The models to read with. Its images are upright, dark on white and free of rules."""

    languages: str
    """Tesseract's models to try first, comma-separated."""
    weights_folder: Path | None = None
    """Where PP-OCR's weights are, if they are not to be downloaded."""

    @classmethod
    def from_source(cls, source: Source) -> Self:
        return cls(source.options.languages, source.ocr_models)

    def read_page(self, image: Image.Image) -> list[OcrWord]:
        """Find and read all the words with Tesseract, in its own order."""
        words = tesseract.read_words(image, self.languages)
        if (fitting := scripts.choose_languages(words, image, self.languages)) != self.languages:
            words = tesseract.read_words(image, fitting)
        return missed_words.recover(scripts.restore_accents(words, image, fitting), image, fitting)

    def revise_page(
        self, words: list[OcrWord], image: Image.Image, original: Image.Image
    ) -> list[OcrWord]:
        """Return what `read_page` gave, with what is doubtful read again.

        `original` is the image before cleaning, which can erase strokes of faint print.
        """
        is_sure = words and not any(word.needs_check for word in words)
        if is_sure or not (model := self._get_second_model(words)):
            return words
        from docflow.reading.ocr import second_reading

        if mean_confidence(words) >= _MIN_CONFIDENCE_TO_TRUST_LINES:
            return second_reading.revise_words(words, image, model)
        return second_reading.revise_page(words, original, model)

    def recover(self, page: OcrPage) -> OcrPage:
        """Look with PP-OCR at the print that is unread, which Tesseract may have skipped."""
        if not (page.unread and (model := self._get_second_model(page.words))):
            return page
        from docflow.reading.ocr import second_reading

        words, unread = list(page.words), []
        for box in page.unread:
            found = second_reading.read_region(box, page.original, model)
            new = [w for w in found if not any(_is_inside(w, other) for other in words)]
            is_filled = count_chars(new) >= count_chars([OcrWord.illegible(box)])
            unread += [] if is_filled else [box]
            above = (i + 1 for i, w in enumerate(words) if w.box[1] < box[1] and w.box[0] < box[2])
            place = max(above, default=0)
            words[place:place] = new
        return replace(page, words=words, unread=unread)

    def read_lines(self, image: Image.Image, boxes: Sequence[PixelBox]) -> list[list[OcrWord]]:
        """Return the words in each box, which fits closely around one line of text."""
        lines = list(crops.read(image, boxes, self.languages))
        words = [word for line in lines for word in line]
        fitting = scripts.choose_languages(words, image, self.languages)
        return lines if fitting == self.languages else list(crops.read(image, boxes, fitting))

    def _get_second_model(self, words: list[OcrWord]) -> "PpOcr | None":
        """Return PP-OCR if it is there, and the words are in a script that it reads."""
        letters = [c for word in words if word.is_confident for c in word.text if c.isalpha()]
        if sum(c > _LAST_LATIN_LETTER for c in letters) > _MAX_OTHER_SCRIPT_SHARE * len(letters):
            return None
        with _loading:
            return _load_ppocr(self.weights_folder)


def _is_inside(word: OcrWord, other: OcrWord) -> bool:
    return geometry.contains(other.box, *geometry.centre(word.box))


@cache
def _load_ppocr(folder: Path | None) -> "PpOcr | None":
    """Return None without the weights, or without ONNX Runtime, which the slim install lacks."""
    from docflow.reading.ocr import weights

    if not find_spec("onnxruntime"):
        return None
    if not (found := weights.find(folder) if folder else weights.try_download()):
        return None
    from docflow.reading.ocr.ppocr import PpOcr

    return PpOcr(found)
