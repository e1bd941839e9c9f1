"""Read the words of a greyscale image with Tesseract."""

import re
import subprocess
from dataclasses import replace
from functools import cache

from PIL import Image

from docflow.model.errors import Failed
from docflow.reading.ocr.recognizers import libtesseract
from docflow.reading.ocr.recognizers.libtesseract import Segmentation
from docflow.reading.ocr.words import SIDEWAYS_CONFIDENCE, OcrWord
from docflow.reading.programs import TESSERACT

_MINUS = re.compile(r"^[—–]-?(?=\.?\d)")
"""Tesseract has no minus sign, and reads one as a dash."""


@cache
def installed_models() -> list[str]:
    """Return the names of the languages and scripts that Tesseract has models for."""
    command = [TESSERACT.locate(), "--list-langs"]
    listed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return listed.stdout.decode(errors="replace").splitlines()[1:]


def require(languages: str) -> None:
    """Raise `missing-program` unless each of the comma-separated languages is installed."""
    if absent := [code for code in languages.split(",") if code not in installed_models()]:
        installed_models.cache_clear()  # The user may install it and try again.
        packages = " ".join(f"tesseract-ocr-{code.replace('_', '-')}" for code in absent)
        raise Failed(
            "missing-program",
            f"The OCR language {', '.join(absent)} is not installed. On Lambda, build the "
            f"image with it. Elsewhere, run `apt-get install {packages}` or "
            "`brew install tesseract-lang`.",
        )


def read_words(
    image: Image.Image, languages: str, mode: Segmentation = Segmentation.AUTOMATIC
) -> list[OcrWord]:
    """Return the image's words in reading order.

    Only the automatic mode analyses the layout, and discards what looks like a picture or noise.
    """
    words = []
    for word in libtesseract.recognize(image, languages.replace(",", "+"), mode):
        if text := _MINUS.sub("-", word.text.strip()):
            most = SIDEWAYS_CONFIDENCE if word.is_sideways else 1
            words.append(replace(word, text=text, confidence=min(word.confidence, most)))
    return words
