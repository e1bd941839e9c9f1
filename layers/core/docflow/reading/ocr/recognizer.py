"""Read print with Tesseract, and read what it is unsure of again with PP-OCR."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from PIL import Image

from docflow.reading.ocr import crops, missed_words, tesseract
from docflow.reading.ocr.crops import PixelBox
from docflow.reading.ocr.words import OcrWord
from docflow.reading.source import Source


@dataclass(frozen=True)
class Recognizer:
    """The models to read with. Its images are upright, dark on white and free of rules."""

    languages: str
    """Tesseract's models, comma-separated."""
    weights_folder: Path | None = None
    """Where PP-OCR's weights are, if they are not to be downloaded."""

    @classmethod
    def from_source(cls, source: Source) -> Self:
        return cls(source.options.languages, source.ocr_models)

    def read_page(self, image: Image.Image) -> list[OcrWord]:
        """Find and read all the words, in the recogniser's own order."""
        words = tesseract.read_words(image, self.languages)
        return missed_words.recover(words, image, self.languages)

    def read_lines(self, image: Image.Image, boxes: Sequence[PixelBox]) -> list[list[OcrWord]]:
        """Return the words in each box, which fits closely around one line of text."""
        return list(crops.read(image, boxes, self.languages))
