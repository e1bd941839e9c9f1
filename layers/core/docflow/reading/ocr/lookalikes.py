"""Settle the characters that look alike, by the script of the text around them.

Some Cyrillic letters have the shapes of Latin ones, and most small ones those of their capitals.
The simplest Chinese characters have the shapes of rules and boxes.
"""

import re
from dataclasses import replace

from docflow.reading.ocr.words import OcrWord, split_lines
from docflow.text import prose

_LATIN, _CYRILLIC = "aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ"
_TO_CYRILLIC, _TO_LATIN = str.maketrans(_LATIN, _CYRILLIC), str.maketrans(_CYRILLIC, _LATIN)
_ONLY_LATIN = re.compile(f"(?![{_LATIN}])[A-Za-z]")
_ONLY_CYRILLIC = re.compile(f"(?![{_CYRILLIC}])[Ѐ-ӿ]")
_CHINESE_MARKS = re.compile("[一二三十口日]+")
_MIN_SMALL_LETTER_DROP_SHARE = 0.15
"""Small letters start lower than capitals by this share of the line's height."""


def settle(words: list[OcrWord]) -> list[OcrWord]:
    """Give ambiguous words the script of their line, and the case that their height shows."""
    kept = [word for word in words if not _CHINESE_MARKS.fullmatch(word.text)]
    if not any(prose.UNSPACED_SCRIPT.search(word.text) for word in kept):
        words = kept
    if not any(_ONLY_CYRILLIC.search(word.text) for word in words):
        return words
    return [word for line in split_lines(words) for word in _settle_line(line)]


def _settle_line(line: list[OcrWord]) -> list[OcrWord]:
    text = "".join(word.text for word in line)
    is_cyrillic = len(_ONLY_CYRILLIC.findall(text)) > len(_ONLY_LATIN.findall(text))
    other = _ONLY_LATIN if is_cyrillic else _ONLY_CYRILLIC
    top, bottom = min(word.box[1] for word in line), max(word.box[3] for word in line)
    settled = []
    for word in line:
        text = word.text
        is_low = word.box[1] - top > _MIN_SMALL_LETTER_DROP_SHARE * (bottom - top)
        is_acronym = text.isupper() and len(text) > 1 and not is_low
        if not (other.search(text) or is_acronym or any(map(str.isdigit, text))):
            text = text.translate(_TO_CYRILLIC if is_cyrillic else _TO_LATIN)
        settled.append(replace(word, text=text.lower() if is_cyrillic and is_low else text))
    return settled
