"""Patterns and tests for the text in and around tables: numbers, labels, captions and prose."""

import re
from collections.abc import Iterable

from docflow.layout.tables.params import PHRASES
from docflow.text.symbol_fonts import CHECK_MARKS

_CODES = (
    "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|ZAR|BRL|MXN|SGD|HKD|AED"
    r"|RM|Rs|R\$|kr|zł|Kč|CR|DR|Cr|Dr"
)
CURRENCY = re.compile(f"[$€£¥]|{_CODES}")
"""A currency's sign or code, or an accountant's mark of a credit or a debit."""
NUMBER = re.compile(
    f"[{''.join(sorted(CHECK_MARKS))}]|"
    rf"[^\w(]*\d[\d\W]*(?:\^?[a-zA-Z]|[¹²³⁰-⁹]+|{_CODES})?\W*|(?:\(|-?(?:{_CODES}))\W*\d[\d\W]*"
)
"""A number, an amount or a range, with any signs and a footnote's mark. A tick is a value too."""
AMOUNT = re.compile(r"\D*\d[\d ,.']*[.,]\d\d\D*")
"""A number with two decimals, as a sum of money has."""
LABEL = re.compile(r"\w\S+( \S+){0,3}(?<![,;-])")
"""Up to four words that do not break off in the middle of a sentence."""
MISSING_VALUE = re.compile(r"[-–—−†‡#*]|\.{2,3}|…|(?i:n[./]?a\.?)")
"""What a table prints in place of a number that it lacks."""
YEAR = re.compile(r"(19|20)\d\d\b(?![.,]\d)")
LEADER = re.compile(r"(?: ?[.…·]){4,} ?$|^[-_=]{5,}$")
"""A dot leader at the end of the text, or a rule typed as dashes."""

# These three are wider than their counterparts in `text.patterns`, which classify a paragraph from
# its text alone. Here a match only keeps text together, or out of a table.
PREFIX = re.compile(r"[$€£¥•●○◦▪■□❖➢►·\ue000-\uf8ff]")
"""A currency sign or a bullet, which belongs to the text after it however wide the gap is."""
MARKER = re.compile(r"[\Wo]|\(?(\d{1,3}|[a-zA-Z]|[ivx]+)[.):]|\[\d+\]")
"""A bullet, or the number of a list item or a reference, with no text after it."""
CAPTION = re.compile(
    r"(?i)(tab(le|\.|elle|leau|la|ela|ella)|exhibit|fig(ure|\.)?|chart) ?[A-Z]{0,3}[-. ]?[\dIVX]+\b"
    r"|(sources?|notes?) ?:"
)
"""The start of a caption, or of a note under a table."""


def mostly(values: Iterable[object]) -> bool:
    """Whether more than half of the values are true."""
    truths = list(map(bool, values))
    return 2 * sum(truths) > len(truths)


def are_numbers(texts: Iterable[str]) -> bool:
    """Whether more than half of the texts are numbers."""
    return mostly(map(NUMBER.fullmatch, texts))


def is_long(text: str) -> bool:
    """Whether the text is as long as a line of prose."""
    return len(text) >= PHRASES.min_prose_chars


def is_sentence(text: str) -> bool:
    """Whether the text is long and mostly in lower case, unlike a row of names or numbers."""
    if not is_long(text):
        return False
    words = text.split()
    return 2 * sum(word[0].isalpha() and not word[0].isupper() for word in words) >= len(words)


def is_continuation(text: str) -> bool:
    """Whether the text starts in lower case or with a bracket, as a wrapped line does."""
    return text[0].islower() or text[0] == "("
