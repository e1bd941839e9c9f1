"""Notice that print is not in the languages asked for, and choose a script's model that fits it.

A few of the least confident lines are read with each likely model, which costs little.
"""

import re
from collections.abc import Iterator

from PIL import Image

from docflow.model import geometry
from docflow.model.elements import ReadWarning
from docflow.reading.ocr import crops, tesseract
from docflow.reading.ocr.libtesseract import Detection
from docflow.reading.ocr.words import (
    OcrWord,
    confident_share,
    count_chars,
    mean_confidence,
    split_lines,
    split_phrases,
)

_LOOKALIKE_SCRIPTS = "Cyrillic", "Greek"
"""These share so many shapes with Latin that a page of them can read with some confidence."""
_SAME_SCRIPTS = {
    "Fraktur": "Latin",
    "Katakana": "Japanese",
    "Hiragana": "Japanese",
    "Korean": "Hangul",
}
_MODELS_OF_SCRIPT = {"Han": ("HanS", "HanT", "Japanese")}
_SAMPLED_LINES = 3
_MIN_FITTING_CHARS = 15
"""A model can read fewer well by chance."""
_MIN_LINE_LETTERS = 6
_MAX_FOREIGN_CONFIDENCE = 0.85
"""A line in another script scores less, even where many letters look like Latin ones."""
_MAX_ACCENTED_CONFIDENCE = 0.95
_MIN_SHARE_FOR_ACCENTS = 0.4
"""Accents alone do not bring the share of confident text below this."""
_MIN_FITTING_CONFIDENCE = 0.85
_MIN_CONFIDENCE_GAIN = 0.1
_MISREAD_ACCENT = re.compile(r"[a-z]ii[a-z]|[A-Z]ii[a-z]{2}|[A-Za-z][6&¢][a-z]{2}|é")
"""What the English model makes of ü, ö, ß, ç and è."""
_ENGLISH = re.compile("the|of|and|to|is|that|for|with|by|this|are|from|be|it|at|or|not")
_MIN_ENGLISH_SHARE = 0.1
"""Those words are a quarter of English prose."""


def choose_languages(words: list[OcrWord], image: Image.Image, languages: str) -> str:
    """Return the models to read with, given the words that `languages` read."""
    lines = [
        phrase
        for line in split_lines(words)
        for phrase in split_phrases(line)
        if sum(char.isalpha() for word in phrase for char in word.text) >= _MIN_LINE_LETTERS
    ]
    foreign = [line for line in lines if mean_confidence(line) < _MAX_FOREIGN_CONFIDENCE]
    sample = sorted(foreign, key=count_chars)[-_SAMPLED_LINES:]
    for model in filter(None, map(_find_model, _LOOKALIKE_SCRIPTS)):
        readings = zip(sample, _read(sample, image, model), strict=True)
        better = [line for line, other in readings if _is_better(line, other)]
        if better and (better == sample or sum(map(count_chars, better)) >= _MIN_FITTING_CHARS):
            return f"{model},{languages}"
    is_legible = confident_share(words) >= _MIN_SHARE_FOR_ACCENTS
    if languages == "eng" and is_legible and (latin := _find_model("Latin")):
        sample = _suspect_of_accents(lines, is_english=_is_english(words))[:_SAMPLED_LINES]
        if any(map(_has_new_accents, sample, _read(sample, image, latin))):
            return latin
    return languages


def get_other_script(detected: Detection) -> str | None:
    """Return the name of the detected script, unless it is Latin."""
    script = _SAME_SCRIPTS.get(detected.script, detected.script)
    return None if script in ("Latin", "Common", "") else script


def list_languages(script: str, languages: str) -> list[str]:
    """Return the `languages` to try on a script: one for each of its models that is installed."""
    models = filter(None, map(_find_model, _MODELS_OF_SCRIPT.get(script, (script,))))
    return [f"{model},{languages}" for model in models]


def is_sure(line: list[OcrWord]) -> bool:
    """Whether a line among those of an unknown script is surely Latin, and not its lookalikes."""
    return count_chars(line) >= _MIN_LINE_LETTERS and all(
        word.confidence >= _MIN_FITTING_CONFIDENCE for word in line
    )


def warn_of_missing(script: str) -> ReadWarning:
    """Return the warning for a page in a script that no model reads."""
    return ReadWarning(
        "ocr-script-unread",
        f"This page seems to be in {script} script, which no installed model reads, so that text "
        "is left out. Install Tesseract's model for its language, and name it in languages.",
    )


def _find_model(script: str) -> str | None:
    """Return the installed model's name. Homebrew keeps the scripts in a folder."""
    installed = tesseract.installed_models()
    return next((name for name in (script, f"script/{script}") if name in installed), None)


def _read(lines: list[list[OcrWord]], image: Image.Image, model: str) -> Iterator[list[OcrWord]]:
    boxes = [geometry.union(word.box for word in line) for line in lines]
    return crops.read(image, [(int(a), int(b), int(c), int(d)) for a, b, c, d in boxes], model)


def _is_better(first: list[OcrWord], second: list[OcrWord]) -> bool:
    """Whether the second reading is confident, clearly more so, and mostly in its own script."""
    needed = max(_MIN_FITTING_CONFIDENCE, mean_confidence(first) + _MIN_CONFIDENCE_GAIN)
    letters = [char for word in second for char in word.text if char.isalpha()]
    own = sum(not letter.isascii() for letter in letters)
    return mean_confidence(second) >= needed and 2 * own > len(letters)


def _is_english(words: list[OcrWord]) -> bool:
    texts = [word.text.lower() for word in words if word.text[0].isalpha()]
    return sum(bool(_ENGLISH.fullmatch(text)) for text in texts) >= _MIN_ENGLISH_SHARE * len(texts)


def _suspect_of_accents(lines: list[list[OcrWord]], is_english: bool) -> list[list[OcrWord]]:
    """Return the lines in which an accented letter may have been misread, the likeliest first."""
    marked = [line for line in lines if any(_MISREAD_ACCENT.search(word.text) for word in line)]
    unsure = [line for line in lines if _lowest_confidence(line) < _MAX_ACCENTED_CONFIDENCE]
    return marked if is_english else marked + sorted(unsure, key=_lowest_confidence)


def _lowest_confidence(line: list[OcrWord]) -> float:
    return min((word.confidence for word in line if re.search("[a-zA-Z]{2}", word.text)), default=1)


def _has_new_accents(first: list[OcrWord], second: list[OcrWord]) -> bool:
    """Whether the second reading is sure of a word with a letter that the first one lacks."""
    known = {char for word in first for char in word.text}
    return any(
        char.isalpha() and not char.isascii() and char not in known
        for word in second
        if word.confidence >= _MIN_FITTING_CONFIDENCE
        for char in word.text
    )
