"""A stand-in for unstructured's tagger and word list, the one place where docflow reaches inside.

The stock module loads spaCy, and with it torch, and downloads a model on first use. unstructured
asks it only for sentences, words, and whether a text has a verb, to tell `NarrativeText` from
`Title` and `UncategorizedText`. Here a text "has a verb" when it ends like a sentence or is too
long to be a title. docs/formats/categories.md says how the categories then differ.
"""

import os
import re
import sys

from docflow.model.telemetry import disable_telemetry

SEAM = "unstructured.nlp.tokenize"
WORD_LIST = "unstructured.nlp.english_words"
ENGLISH_WORDS: frozenset[str] = frozenset()
"""The real list is slow to load and large, and serves only the language checks, which are off."""

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|(?<=[。！？])(?=.)")
_STOP = re.compile("[.!?。！？]")
_WORD = re.compile(r"\w+|[^\w\s]")
_SENTENCE_END = re.compile(r"[.!?:;…。！？][\"'”’)\]]*$")
_LONGEST_TITLE_IN_WORDS = 12


def install() -> None:
    """Call before importing unstructured, which reports to its makers on import unless told."""
    disable_telemetry()
    os.environ["UNSTRUCTURED_DISABLE_NOTICE"] = "1"
    os.environ["UNSTRUCTURED_LANGUAGE_CHECKS"] = "false"
    sys.modules[SEAM] = sys.modules[WORD_LIST] = sys.modules[__name__]


def sent_tokenize(text: str) -> list[str]:
    text = text.strip()
    # The search is several times quicker than the split.
    return _BETWEEN_SENTENCES.split(text) if _STOP.search(text[:-1]) else [text]


def word_tokenize(text: str) -> list[str]:
    return _WORD.findall(text)


def pos_tag(text: str) -> list[tuple[str, str]]:
    is_sentence = _SENTENCE_END.search(text.rstrip()[-8:])
    return [(text, "VB" if is_sentence or len(text.split()) > _LONGEST_TITLE_IN_WORDS else "NN")]
