"""The tesseract program: a grey image in, words out."""

import os
import re
import subprocess
from tempfile import NamedTemporaryFile

from PIL import Image

from docflow.model.errors import Failed
from docflow.reading.ocr.words import Word
from docflow.reading.programs import TESSERACT

_SURE = 70
"""Confidence, of 100. Clean print scores above 90, and print upside down about 40."""
_MINUS = re.compile(r"^[—–]-?(?=\.?\d)")
"""Tesseract has no minus sign, and reads one as a dash."""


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


def words(image: Image.Image, languages: str, *, as_one_block: bool = False) -> list[Word]:
    """In reading order. As one block, nothing is set aside as a picture or as dirt."""
    settings = ("-l", languages.replace(",", "+"), "--psm", "6" if as_one_block else "3")
    result = _run_on(image, *settings, "-c", "tessedit_create_tsv=1")
    if result.returncode:
        raise Failed("ocr-failed", f"Tesseract stopped with status {result.returncode}.")
    found = []
    for row in result.stdout.decode(errors="replace").split("\n")[1:-1]:
        _, _, block, paragraph, line, _, *place, confidence, text = row.split("\t", 11)
        if text := _MINUS.sub("-", text.strip()):
            x, y, width, height = map(int, place)
            # Tesseract reads some sideways words well, but then puts their lines out of order.
            is_sideways = len(text) > 3 and height > width
            is_legible = float(confidence) >= _SURE and not is_sideways
            box = x, y, x + width, y + height
            found.append(Word(text, box, is_legible, (block, paragraph), line))
    return found


def turn(image: Image.Image) -> int | None:
    """The clockwise degrees that set the text upright, if there is enough of it to tell."""
    found = re.search(rb"Rotate: (\d+)", _run_on(image, "--psm", "0").stdout)
    return int(found[1]) if found else None


def _run_on(image: Image.Image, *settings: str) -> subprocess.CompletedProcess[bytes]:
    """Through a file, since Tesseract reads a pipe one byte at a time."""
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
        # Its own threads gain little, and fight with the other pages' processes.
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
