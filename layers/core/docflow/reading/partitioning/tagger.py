"""A stand-in for unstructured's part-of-speech tagger and English word list.

The stock tagger loads spaCy, and with it torch, and downloads a model on first use. unstructured
asks it only for sentences, words, and whether a text has a verb, to tell `NarrativeText` from
`Title` and `UncategorizedText`. Here a text "has a verb" when it ends like a sentence or is too
long to be a title. docs/unstructured.md says how the categories then differ.
"""

import re

from docflow.text.classify import MAX_LABEL_WORDS
from docflow.text.patterns import ends_clause

ENGLISH_WORDS: frozenset[str] = frozenset()
"""The real list is slow to load and large, and serves only the language checks, which are off."""

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|(?<=[。！？])(?=.)")
_WORD = re.compile(r"\w+|[^\w\s]")


def sent_tokenize(text: str) -> list[str]:
    """Split the text into sentences."""
    return _BETWEEN_SENTENCES.split(text.strip())


def word_tokenize(text: str) -> list[str]:
    """Split the text into words and punctuation marks."""
    return _WORD.findall(text)


def pos_tag(text: str) -> list[tuple[str, str]]:
    """Tag the whole text as one verb if it looks like a sentence, and otherwise as one noun."""
    is_sentence = ends_clause(text.rstrip()) or len(text.split()) > MAX_LABEL_WORDS
    return [(text, "VB" if is_sentence else "NN")]
