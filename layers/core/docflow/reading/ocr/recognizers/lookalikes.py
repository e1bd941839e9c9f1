"""Settle the characters that look alike, by the script of the text around them.

Some Cyrillic and Greek letters have the shapes of Latin ones, and most small Cyrillic letters those
of their capitals.
The simplest Chinese characters have the shapes of rules and boxes, and a sans-serif I of a bar.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from docflow.reading.ocr.words import OcrWord, split_lines, split_phrases
from docflow.text import prose


class _Script(NamedTuple):
    """A script's letters that look like Latin ones."""

    own: str
    latin: str
    """The lookalike of each of `own`."""
    block: str
    """The range of all its letters."""

    @property
    def only_own(self) -> re.Pattern[str]:
        return re.compile(f"(?![{self.own}])[{self.block}]")


_CYRILLIC = _Script("асеорхуАВСЕНКМОРТХ", "aceopxyABCEHKMOPTX", "Ѐ-ӿ")
_GREEK = _Script("ονΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ovABEZHIKMNOPTYX", "Ά-ώ")
_GREEK_WORD = re.compile(f"[{_GREEK.block}]")
_CHINESE_MARKS = re.compile("[一二三十口日]+")
_BAR = re.compile(r"\|(['’][a-z]+)?")
_ON_BASELINE = re.compile(r"[^\Wgjpqy_JQ]+\.?")
_MIN_BAR_DESCENT_SHARE = 0.12
"""A bar hangs below the baseline by a fifth of its height."""
_MIN_SMALL_LETTER_DROP_SHARE = 0.15
"""Small letters start lower than capitals by this share of the line's height."""


def settle(words: list[OcrWord]) -> list[OcrWord]:
    """Give ambiguous words the script of their line, and the case that their height shows."""
    kept = [word for word in words if not _CHINESE_MARKS.fullmatch(word.text)]
    if not any(prose.UNSPACED_SCRIPT.search(word.text) for word in kept):
        words = kept
    words = [word for phrase in split_phrases(words) for word in _restore_capital_i(phrase)]
    words = [_restore_mu(word) for word in words]
    for script in (_CYRILLIC, _GREEK):
        if script.only_own.search("".join(word.text for word in words)):
            words = [word for line in split_lines(words) for word in _settle_line(line, script)]
    return words


def _restore_mu(word: OcrWord) -> OcrWord:
    """Return a Greek word with the letter mu for the micro sign, which a search would not match."""
    is_greek = _GREEK_WORD.search(word.text)
    return replace(word, text=word.text.replace("\u00b5", "\u03bc")) if is_greek else word


def _restore_capital_i(phrase: list[OcrWord]) -> Iterator[OcrWord]:
    """Yield the words, with "I" for each bar that stands on the baseline before a small letter."""
    level = [word.box for word in phrase if _ON_BASELINE.fullmatch(word.text)]
    for word, after in pairwise(phrase):
        is_letter = False
        if level and _BAR.fullmatch(word.text) and after.text[0].islower():
            _, baseline = min((abs(box[0] - word.box[0]), box[3]) for box in level)
            is_letter = abs(word.box[3] - baseline) < _MIN_BAR_DESCENT_SHARE * word.height
        yield replace(word, text=word.text.replace("|", "I")) if is_letter else word
    yield phrase[-1]


def _settle_line(line: list[OcrWord], script: _Script) -> Iterator[OcrWord]:
    only_latin = re.compile(f"(?![{script.latin}])[A-Za-z]")
    text = "".join(word.text for word in line)
    is_own = len(script.only_own.findall(text)) > len(only_latin.findall(text))
    other = only_latin if is_own else script.only_own
    table = str.maketrans(*((script.latin, script.own) if is_own else (script.own, script.latin)))
    top, bottom = min(word.box[1] for word in line), max(word.box[3] for word in line)
    for word in line:
        text = word.text
        is_low = word.box[1] - top > _MIN_SMALL_LETTER_DROP_SHARE * (bottom - top)
        is_acronym = text.isupper() and len(text) > 1 and not is_low
        if not (other.search(text) or is_acronym or any(map(str.isdigit, text))):
            text = text.translate(table)
        is_small = is_own and is_low and script is _CYRILLIC
        yield replace(word, text=text.lower() if is_small else text)
