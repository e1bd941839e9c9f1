"""Notice that print is not in the languages asked for, and choose a script's model that fits it.

A few of the least confident lines are read with each likely model, which costs little.
"""

import re
from collections.abc import Iterator

from PIL import Image

from docflow.model import geometry
from docflow.reading.ocr import crops, libtesseract, tesseract
from docflow.reading.ocr.words import (
    OcrWord,
    confident_share,
    count_chars,
    mean_confidence,
    split_lines,
    split_phrases,
)

_USUAL_SCRIPTS = ("Cyrillic", "Greek")
"""These are tried whatever script is detected, since detection takes them for Latin at times."""
_MODELS_OF_SCRIPT = {
    "Han": ("HanS", "HanT"),
    "Korean": ("Hangul",),
    "Katakana": ("Japanese",),
    "Hiragana": ("Japanese",),
}
"""Where a model's name is not the one that detection gives."""
_SAMPLED_LINES = 4
_MIN_LINE_LETTERS = 6
_MAX_FOREIGN_CONFIDENCE = 0.8
"""A line in another script scores less, even where many letters look like Latin ones."""
_MAX_ACCENTED_CONFIDENCE = 0.95
_MIN_FITTING_CONFIDENCE = 0.85
_MIN_CONFIDENCE_GAIN = 0.1
_MAX_SHARE_TO_DETECT = 0.7
"""Detection is slow, so it runs only if less of the text than this is confident."""
_MIN_SCRIPT_CONFIDENCE = 2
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
    for model in _likely_models(words, image) if sample else ():
        if any(map(_is_better, sample, _read(sample, image, model))):
            return f"{model},{languages}"
    if languages == "eng" and not _is_english(words) and (latin := _find_model("Latin")):
        sample = sorted(lines, key=_lowest_confidence)[:_SAMPLED_LINES]
        sample = [line for line in sample if _lowest_confidence(line) < _MAX_ACCENTED_CONFIDENCE]
        if any(map(_has_new_accents, sample, _read(sample, image, latin))):
            return latin
    return languages


def detect_other_script(words: list[OcrWord], image: Image.Image) -> str | None:
    """Return the name of the script of a page that reads badly, unless it is Latin or unclear."""
    if confident_share(words) >= _MAX_SHARE_TO_DETECT:
        return None
    found = libtesseract.detect(image)
    is_clear = found and not found.rotation and found.script_confidence >= _MIN_SCRIPT_CONFIDENCE
    return found.script if found and is_clear and found.script not in ("Latin", "Fraktur") else None


def _likely_models(words: list[OcrWord], image: Image.Image) -> Iterator[str]:
    yield from filter(None, map(_find_model, _USUAL_SCRIPTS))
    if (script := detect_other_script(words, image)) and script not in _USUAL_SCRIPTS:
        yield from filter(None, map(_find_model, _MODELS_OF_SCRIPT.get(script, (script,))))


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
