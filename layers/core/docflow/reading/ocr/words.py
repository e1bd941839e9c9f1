"""The words that a recogniser reads, and how far they can be trusted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Self

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.text import prose
from docflow.text.symbol_fonts import UNKNOWN_SYMBOL

MIN_CONFIDENCE = 0.7
"""Clean print scores above 0.9, and print upside down about 0.4."""
SIDEWAYS_CONFIDENCE = 0.5
"""The most that a sideways word scores. An axis keeps its label, and a sideways page is turned."""
_MAX_NARROW_WORD_CHARS = 3
"""A longer word is wider than it is high, unless it lies on its side."""
_MIN_NUMBER_CONFIDENCE = 0.9
_MAX_SPACE_SHARE = 1.5
"""A space is no wider than this share of its line's height."""


@dataclass(frozen=True, slots=True)
class OcrWord:
    """A word that was read. Its boxes are in pixels."""

    text: str
    box: Box
    confidence: float
    """From 0 to 1."""
    line: Box
    """The box of the line that it was read in, which the other words of that line share."""

    @classmethod
    def illegible(cls, box: Box) -> Self:
        """Return a word that stands for print which could not be read."""
        return cls(UNKNOWN_SYMBOL, box, 0, box)

    @property
    def height(self) -> float:
        """The height of the word's box."""
        return self.box[3] - self.box[1]

    @property
    def is_confident(self) -> bool:
        """Whether the word is very likely right."""
        return self.confidence >= MIN_CONFIDENCE

    @property
    def is_sideways(self) -> bool:
        """Whether it runs up or down the page."""
        return len(self.text) > _MAX_NARROW_WORD_CHARS and self.height > self.box[2] - self.box[0]

    @property
    def needs_check(self) -> bool:
        """Whether it is worth reading again. A number has no dictionary to bear it out."""
        is_number = any(map(str.isdigit, self.text))
        return self.confidence < (_MIN_NUMBER_CONFIDENCE if is_number else MIN_CONFIDENCE)

    def moved(self, x: float, y: float) -> Self:
        """Return a copy that is further right and down by these distances."""
        box, line = ((b[0] + x, b[1] + y, b[2] + x, b[3] + y) for b in (self.box, self.line))
        return replace(self, box=box, line=line)


def split_lines(words: Iterable[OcrWord]) -> list[list[OcrWord]]:
    """Split words that are in the recogniser's order into its lines."""
    return [list(line) for _, line in groupby(words, lambda word: word.line)]


def split_phrases(words: Iterable[OcrWord]) -> list[list[OcrWord]]:
    """Split words into lines, and those at each gap wider than a space, as between columns."""
    phrases = []
    for line in split_lines(words):
        widest = _MAX_SPACE_SHARE * max(word.height for word in line)
        phrases.append([line[0]])
        for before, word in pairwise(line):
            if max(word.box[0] - before.box[2], before.box[0] - word.box[2]) > widest:
                phrases.append([])
            phrases[-1].append(word)
    return phrases


def box_around(words: Iterable[OcrWord]) -> Box:
    """Return the smallest box that holds the words."""
    return geometry.union(word.box for word in words)


def count_chars(words: Iterable[OcrWord]) -> int:
    """Count the letters and digits. Those of illegible print are guessed from its shape."""
    return sum(
        int((word.box[2] - word.box[0]) / max(word.height, 1)) + 1
        if word.text == UNKNOWN_SYMBOL
        else len(prose.alphanumerics(word.text))
        for word in words
    )


def count_confident_chars(words: Iterable[OcrWord]) -> int:
    """Count the letters and digits in the words that were read with confidence."""
    return count_chars(word for word in words if word.is_confident)


def confident_share(words: Sequence[OcrWord]) -> float:
    """Return the share of letters and digits that are in confident words, or 1 for no text."""
    total = count_chars(words)
    return count_confident_chars(words) / total if total else 1


def mean_confidence(words: Sequence[OcrWord]) -> float:
    """Return the confidence of the average character, or 0 for no text."""
    total = sum(len(word.text) for word in words)
    return sum(word.confidence * len(word.text) for word in words) / total if total else 0
