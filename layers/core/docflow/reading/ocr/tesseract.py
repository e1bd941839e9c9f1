"""One picture through the tesseract program, whichever way up it was scanned.

A page is read as it lies. Only when that reads badly are other turns tried, and the best is kept.
"""

import os
import re
import subprocess
from dataclasses import dataclass
from io import BytesIO
from itertools import groupby

from PIL import Image

from docflow.model.elements import Box, Element
from docflow.model.errors import Failed
from docflow.reading import boxes, prose
from docflow.reading.programs import TESSERACT

_SURE = 70
"""Confidence, of 100. Clean print scores above 90, and print upside down about 40."""
_WORDS_TO_DETECT_A_TURN = 60


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    box: Box
    is_legible: bool
    paragraph: tuple[str, str]
    line: str


@dataclass(frozen=True, slots=True)
class Recognition:
    words: list[Word]

    @property
    def legible_letters(self) -> int:
        return sum(len(prose.letters(word.text)) for word in self.words if word.is_legible)

    @property
    def is_doubtful(self) -> bool:
        return self.legible_letters < 0.7 * sum(len(prose.letters(w.text)) for w in self.words)

    def elements(self, points_per_pixel: float) -> list[Element]:
        """The paragraphs; none if all is guesswork, as it is for the grain of a photograph."""
        if self.legible_letters < (8 if self.is_doubtful else 2):
            return []
        paragraphs = (list(words) for _, words in groupby(self.words, lambda w: w.paragraph))
        return [_paragraph(words, points_per_pixel) for words in paragraphs]


def require(languages: str) -> None:
    installed = _run("--list-langs").stdout.decode().split()
    if absent := [code for code in languages.split(",") if code not in installed]:
        packages = " ".join(f"tesseract-ocr-{code.replace('_', '-')}" for code in absent)
        raise Failed(
            "missing-program",
            f"The OCR language {', '.join(absent)} is not installed. On Lambda, build the full "
            f"image with it. Elsewhere, run `apt-get install {packages}` or "
            "`brew install tesseract-lang`.",
        )


def recognise(image: Image.Image, languages: str) -> Recognition:
    best = _read(image, 0, languages)
    if best.is_doubtful:
        for degrees in _likely_turns(image, len(best.words)):
            other = _read(image, degrees, languages)
            if other.legible_letters > best.legible_letters:
                best = other
                if not best.is_doubtful:
                    break
    return best


def _likely_turns(image: Image.Image, word_count: int) -> list[int]:
    """Orientation detection needs much text, and with little it is cheap to try every turn."""
    if word_count >= _WORDS_TO_DETECT_A_TURN:
        report = _run("stdin", "stdout", "--psm", "0", image=image).stdout
        if found := re.search(rb"Rotate: (\d+)", report):
            return [degrees] if (degrees := int(found[1])) else []
    return [90, 270, 180]


def _read(image: Image.Image, degrees: int, languages: str) -> Recognition:
    """Read the image turned clockwise, and give boxes on the image as it was."""
    upright = image.rotate(-degrees, expand=True) if degrees else image
    settings = ("-l", languages.replace(",", "+"), "-c", "tessedit_create_tsv=1")
    result = _run("stdin", "stdout", *settings, image=upright)
    if result.returncode:
        raise Failed("ocr-failed", f"Tesseract stopped with status {result.returncode}.")
    words = []
    for row in result.stdout.decode(errors="replace").split("\n")[1:-1]:
        _, _, block, paragraph, line, _, *place, confidence, text = row.split("\t", 11)
        if text := text.strip():
            x, y, width, height = map(int, place)
            box = boxes.turned((x, y, x + width, y + height), -degrees, upright.size)
            # Tesseract reads some sideways words well, but then puts their lines out of order.
            is_sideways = len(text) > 3 and height > width
            is_legible = float(confidence) >= _SURE and not is_sideways
            words.append(Word(text, box, is_legible, (block, paragraph), line))
    return Recognition(words)


def _run(*arguments: str, image: Image.Image | None = None) -> subprocess.CompletedProcess[bytes]:
    pixels = BytesIO()
    if image:
        image.save(pixels, "PPM")
    return subprocess.run(
        [TESSERACT.locate(), *arguments],
        input=pixels.getvalue(),
        capture_output=True,
        check=False,
        # Its own threads gain little, and fight with the other pages' processes.
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )


def _paragraph(words: list[Word], points_per_pixel: float) -> Element:
    lines = (" ".join(w.text for w in line) for _, line in groupby(words, lambda w: w.line))
    box = boxes.scaled(boxes.union(word.box for word in words), points_per_pixel)
    return prose.paragraph(prose.unwrapped(lines), boxes.rounded(box))
