"""Write superscripts and subscripts so that they stay distinct in plain text: 10⁶, not 106."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

TextRun = tuple[str, int]
"""Text, and whether it is a superscript (1), a subscript (-1) or on the baseline (0)."""

_PLAIN = "0123456789+-−=()"
_SUPERSCRIPTS = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_SUBSCRIPTS = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
# These are clear without a mark: 1st, 2ème, note marks, ®.
_UNAMBIGUOUS = re.compile(r"st|nd|rd|th|[eè]me|[eè]re?|\[.*\]|\([^()]*\)|\W*")


def superscript(text: str) -> str:
    """Return the text in Unicode superscripts, or else marked with a caret: `²`, `^(n+1)`."""
    return _shift(text, _SUPERSCRIPTS, "^")


def subscript(text: str) -> str:
    """Return the text in Unicode subscripts, or else marked with an underscore: `₂`, `_i`."""
    return _shift(text, _SUBSCRIPTS, "_")


def join_runs(runs: Iterable[TextRun]) -> str:
    """Join a paragraph's runs, writing superscripts and subscripts as such.

    Office may split a word into several runs, so neighbours at one height are converted together.
    """
    groups = [
        ("".join(text for text, _ in group), shift)
        for shift, group in groupby((run for run in runs if run[0]), itemgetter(1))
    ]
    if len(groups) == 1:
        return groups[0][0].strip()
    return "".join((str, superscript, subscript)[shift](text) for text, shift in groups).strip()


def _shift(text: str, characters: dict[int, int], mark: str) -> str:
    """Translate a number, and mark anything else, since Unicode has few raised letters."""
    core = text.strip()
    if all(ord(character) in characters for character in core):
        return text.translate(characters)
    if _UNAMBIGUOUS.fullmatch(core):
        return text
    return text.replace(core, mark + (core if len(core) == 1 else f"({core})"))
