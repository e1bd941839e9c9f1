"""Run the Tesseract program on a greyscale image, and parse the words that it reads."""

import os
import re
import subprocess
from dataclasses import dataclass
from itertools import groupby
from tempfile import NamedTemporaryFile

from PIL import Image

from docflow.model.errors import Failed
from docflow.model.geometry import Box
from docflow.reading.programs import TESSERACT
from docflow.text import prose

_MIN_CONFIDENCE_PERCENT = 70
"""Clean print scores above 90, and print upside down about 40."""
_MAX_NARROW_WORD_CHARS = 3
"""A longer word is wider than it is high, unless it lies on its side."""
_PSM_ORIENTATION_ONLY, _PSM_AUTOMATIC, _PSM_SINGLE_BLOCK = "0", "3", "6"
"""Tesseract's page segmentation modes."""
_MINUS = re.compile(r"^[—–]-?(?=\.?\d)")
"""Tesseract has no minus sign, and reads one as a dash."""


@dataclass(frozen=True, slots=True)
class OcrWord:
    """A word that Tesseract read, with its box in pixels."""

    text: str
    box: Box
    is_confident: bool
    paragraph: tuple[str, str]
    """Tesseract's numbers for the word's block and paragraph. They serve only to group words."""
    line: str
    """Tesseract's number for the line within that paragraph."""

    @property
    def height(self) -> float:
        """The height of the word's box."""
        return self.box[3] - self.box[1]


def count_confident_chars(words: list[OcrWord]) -> int:
    """Count the letters and digits in the words that were read with confidence."""
    return sum(len(prose.alphanumerics(word.text)) for word in words if word.is_confident)


def confident_share(words: list[OcrWord]) -> float:
    """Return the share of letters and digits that are in confident words, or 1 for no text."""
    total = sum(len(prose.alphanumerics(word.text)) for word in words)
    return count_confident_chars(words) / total if total else 1


def join_words(words: list[OcrWord]) -> str:
    """Return the words as the text of one paragraph, with its lines unwrapped."""
    lines = groupby(words, lambda word: (word.paragraph, word.line))
    return prose.join_lines(" ".join(word.text for word in line) for _, line in lines)


def require(languages: str) -> None:
    """Raise `missing-program` unless each of the comma-separated languages is installed."""
    installed = _run("--list-langs").stdout.decode().split()
    if absent := [code for code in languages.split(",") if code not in installed]:
        packages = " ".join(f"tesseract-ocr-{code.replace('_', '-')}" for code in absent)
        raise Failed(
            "missing-program",
            f"The OCR language {', '.join(absent)} is not installed. On Lambda, build the full "
            f"image with it. Elsewhere, run `apt-get install {packages}` or "
            "`brew install tesseract-lang`.",
        )


def read_words(image: Image.Image, languages: str, *, as_one_block: bool = False) -> list[OcrWord]:
    """Return the image's words in reading order.

    `as_one_block` turns layout analysis off, so that nothing is discarded as a picture or as noise.
    """
    mode = _PSM_SINGLE_BLOCK if as_one_block else _PSM_AUTOMATIC
    settings = ("-l", languages.replace(",", "+"), "--psm", mode)
    result = _run_on(image, *settings, "-c", "tessedit_create_tsv=1")
    if result.returncode:
        raise Failed("ocr-failed", f"Tesseract stopped with status {result.returncode}.")
    words = []
    for row in result.stdout.decode(errors="replace").split("\n")[1:-1]:
        _, _, block, paragraph, line, _, *position, confidence, text = row.split("\t", 11)
        if text := _MINUS.sub("-", text.strip()):
            x, y, width, height = map(int, position)
            # Tesseract reads some sideways words well, but then puts their lines out of order.
            is_sideways = len(text) > _MAX_NARROW_WORD_CHARS and height > width
            is_confident = float(confidence) >= _MIN_CONFIDENCE_PERCENT and not is_sideways
            box = x, y, x + width, y + height
            words.append(OcrWord(text, box, is_confident, (block, paragraph), line))
    return words


def detect_rotation(image: Image.Image) -> int | None:
    """Return the clockwise degrees that make the text upright, or None if there is too little."""
    match = re.search(rb"Rotate: (\d+)", _run_on(image, "--psm", _PSM_ORIENTATION_ONLY).stdout)
    return int(match[1]) if match else None


def _run_on(image: Image.Image, *settings: str) -> subprocess.CompletedProcess[bytes]:
    # The image goes through a file, since Tesseract reads a pipe one byte at a time.
    with NamedTemporaryFile() as file:
        image.save(file, "PPM")
        file.flush()
        return _run(file.name, "stdout", *settings)


def _run(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        [TESSERACT.locate(), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
        # Its own threads gain little, and compete with the other pages' processes.
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
