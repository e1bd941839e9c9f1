"""Words as Tesseract read them."""

from dataclasses import dataclass
from itertools import groupby

from docflow.model.geometry import Box
from docflow.text import prose


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    box: Box
    is_legible: bool
    paragraph: tuple[str, str]
    line: str

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]


def legible_letters(words: list[Word]) -> int:
    return sum(len(prose.alphanumerics(word.text)) for word in words if word.is_legible)


def legible_share(words: list[Word]) -> float:
    letters = sum(len(prose.alphanumerics(word.text)) for word in words)
    return legible_letters(words) / letters if letters else 1


def as_text(words: list[Word]) -> str:
    lines = groupby(words, lambda word: (word.paragraph, word.line))
    return prose.join_lines(" ".join(word.text for word in line) for _, line in lines)
