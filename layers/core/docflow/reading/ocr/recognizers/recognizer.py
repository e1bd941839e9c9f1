"""Choose which model reads what: Tesseract first, and PP-OCR for what that is unsure of."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self

from PIL import Image, ImageOps

from docflow.model import geometry
from docflow.reading.ocr.imaging import projection
from docflow.reading.ocr.imaging.projection import PixelBox
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.recognizers import crops, missed_words, scripts, tesseract
from docflow.reading.ocr.words import OcrWord, count_chars, mean_confidence
from docflow.reading.source import Source

if TYPE_CHECKING:
    from docflow.reading.ocr.recognizers.ppocr import PpOcr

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
        words = scripts.restore_accents(words, image, fitting)
        words = missed_words.revise_large_print(words, image, fitting)
        return missed_words.recover(words, image, fitting)

    def revise_page(
        self, words: list[OcrWord], image: Image.Image, original: Image.Image
    ) -> list[OcrWord]:
        """Return what `read_page` gave, with what is doubtful read again.

        `original` is the image before cleaning, which can erase strokes of faint print.
        """
        is_sure = words and not any(word.needs_check for word in words)
        if is_sure or not (model := self._get_second_model(words)):
            return words
        from docflow.reading.ocr.recognizers import second_reading

        if mean_confidence(words) >= _MIN_CONFIDENCE_TO_TRUST_LINES:
            return second_reading.revise_words(words, image, model)
        return second_reading.revise_page(words, original, model)

    def recover(self, page: OcrPage) -> OcrPage:
        """Look again at the print that is unread, which Tesseract may have skipped."""
        if not page.unread:
            return page
        if not (model := self._get_second_model(page.words)):
            return _fill_unread(page, self._read_pale_lines(page))
        if not page.words:  # PP-OCR has already failed on the whole page.
            return page
        from docflow.reading.ocr.recognizers.second_reading import read_region

        return _fill_unread(page, (read_region(box, page.original, model) for box in page.unread))

    def read_lines(self, image: Image.Image, boxes: Sequence[PixelBox]) -> list[list[OcrWord]]:
        """Return the words in each box, which fits closely around one line of text."""
        lines = list(crops.read(image, boxes, self.languages))
        words = [word for line in lines for word in line]
        fitting = scripts.choose_languages(words, image, self.languages)
        return lines if fitting == self.languages else list(crops.read(image, boxes, fitting))

    def _read_pale_lines(self, page: OcrPage) -> Iterator[list[OcrWord]]:
        """Read each unread line at full contrast. Beside black print, Tesseract skips grey."""
        stretched, boxes = Image.new("L", page.original.size, "white"), []
        whole = 0, 0, *stretched.size
        for box in page.unread:
            boxes.append(inside := projection.to_pixels(geometry.intersection((box, whole))))
            stretched.paste(ImageOps.autocontrast(page.original.crop(inside)), inside)
        for line in self.read_lines(stretched, boxes):
            is_sure = mean_confidence(line) >= _MIN_CONFIDENCE_TO_TRUST_LINES
            yield line if is_sure and all(word.is_confident for word in line) else []

    def _get_second_model(self, words: list[OcrWord]) -> "PpOcr | None":
        """Return PP-OCR if it is there, and the words are in a script that it reads."""
        letters = [c for word in words if word.is_confident for c in word.text if c.isalpha()]
        if sum(c > _LAST_LATIN_LETTER for c in letters) > _MAX_OTHER_SCRIPT_SHARE * len(letters):
            return None
        with _loading:
            return _load_ppocr(self.weights_folder)


def _fill_unread(page: OcrPage, readings: Iterable[list[OcrWord]]) -> OcrPage:
    """Add the words read in each unread box, unless they are too few to be more than pieces."""
    words, unread = list(page.words), []
    for box, found in zip(page.unread, readings, strict=True):
        new = [w for w in found if not any(_is_inside(w, other) for other in words)]
        if count_chars(new) < count_chars([OcrWord.illegible(box)]):
            unread.append(box)
            continue
        above = (i + 1 for i, w in enumerate(words) if w.box[1] < box[1] and w.line[0] < box[2])
        place = max(above, default=0)
        words[place:place] = new
    return replace(page, words=words, unread=unread)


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
    from docflow.reading.ocr.recognizers.ppocr import PpOcr

    return PpOcr(found)
