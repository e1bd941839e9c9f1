"""What a piece of text is, by its wording."""

import re
from collections.abc import Iterable

FIGURE = re.compile(r"[^\w(]*\d[\d\W]*[a-zA-Z¹²³⁰-⁹]?\W*|\(\W*\d[\d\W]*")
"""A number or a range, with any signs and a note's letter."""
LABEL = re.compile(r"\w\S+( \S+){0,3}(?<![,;-])")
NO_VALUE = re.compile(r"[-–—−†‡#*]|\.{2,3}|…|(?i:n[./]?a\.?)")
YEAR = re.compile(r"(19|20)\d\d\b(?![.,]\d)")
PREFIX = re.compile(r"[$€£¥•●○◦▪■□❖➢►·\ue000-\uf8ff]")
"""It belongs to what follows, however far away that is set."""
MARKER = re.compile(r"[\Wo]|\(?(\d{1,3}|[a-zA-Z]|[ivx]+)[.):]|\[\d+\]")
LEADER = re.compile(r"(?: ?[.…·]){4,} ?$|^[-_=]{5,}$")
CAPTION = re.compile(
    r"(?i)(tab(le|\.|elle|leau|la|ela|ella)|exhibit|fig(ure|\.)?|chart) ?[A-Z]{0,3}[-. ]?[\dIVX]+\b"
    r"|(sources?|notes?) ?:"
)

LONG_LINE = 35
"""Characters."""


def mostly(verdicts: Iterable[object]) -> bool:
    found = list(map(bool, verdicts))
    return 2 * sum(found) > len(found)


def is_sentence(text: str) -> bool:
    """Whether it reads as running text, unlike a row of names or figures."""
    if len(text) < LONG_LINE:
        return False
    words = text.split()
    return 2 * sum(word[0].isalpha() and not word[0].isupper() for word in words) >= len(words)


def runs_on(text: str) -> bool:
    """Whether it starts as the rest of something does."""
    return text[0].islower() or text[0] == "("
