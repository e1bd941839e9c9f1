"""Patterns for bullets, list numbers, captions and the ends of sentences."""

import re

# Word's symbol fonts put their bullets in the private-use area. A middle dot is also punctuation.
BULLET = re.compile(r"(?:[•◦▪▫●○■‣⁃∙\uf0a7\uf0b7\uf0d8]\s*|·\s+)(?=\S)")
LIST_MARKER = re.compile(r"(?:[-*+–]|\d{1,3}[.)])[ \t]+(?=\S)")
"""Unlike a bullet, this stays in the text: a dash or a star may be a minus or a note's mark."""
CAPTION = re.compile(r"(Figure|Fig\.|Table|Exhibit|Chart) ?[A-Z]?\d+([.-]\d+)*([.:](?!\d)| [–—-])")

_STOPS = ".!?…。！？؟।"
_PAUSES = ":;："
_CLOSING_MARKS = r"""(?:["'”’»)\]⁰¹²³⁴-⁹]|\[\w{1,4}\])*\s*$"""
_SENTENCE_END = re.compile(f"[{_STOPS}]{_CLOSING_MARKS}")
_CLAUSE_END = re.compile(f"[{_STOPS}{_PAUSES}]{_CLOSING_MARKS}")
_TAIL_CHARS = 16


def ends_sentence(text: str) -> bool:
    """Whether the text ends with a full stop or the like, before any quotes and note marks."""
    return bool(_SENTENCE_END.search(text[-_TAIL_CHARS:]))


def ends_clause(text: str) -> bool:
    """Whether the text ends a sentence, or ends with a colon or a semicolon."""
    return bool(_CLAUSE_END.search(text[-_TAIL_CHARS:]))
