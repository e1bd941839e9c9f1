"""Write superscripts and subscripts so that they stay distinct in plain text: 10⁶, not 106."""

import re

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


def _shift(text: str, characters: dict[int, int], mark: str) -> str:
    """Translate a number, and mark anything else, since Unicode has few raised letters."""
    core = text.strip()
    if all(ord(character) in characters for character in core):
        return text.translate(characters)
    if _UNAMBIGUOUS.fullmatch(core):
        return text
    return text.replace(core, mark + (core if len(core) == 1 else f"({core})"))
