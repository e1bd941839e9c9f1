"""Raised and lowered text, written so that it cannot fuse with what comes before: 10⁶, not 106."""

import re

_PLAIN = "0123456789+-−=()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
# These read rightly on the line: 1st, 2ème, note marks, ®.
_UNAMBIGUOUS = re.compile(r"st|nd|rd|th|[eè]me|[eè]re?|\[.*\]|\([^()]*\)|\W*")


def superscript(text: str) -> str:
    return _shifted(text, _RAISED, "^")


def subscript(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, characters: dict[int, int], mark: str) -> str:
    """Unicode has few raised letters, so anything but a number is marked instead: x^(n+1)."""
    core = text.strip()
    if all(ord(character) in characters for character in core):
        return text.translate(characters)
    if _UNAMBIGUOUS.fullmatch(core):
        return text
    return text.replace(core, mark + (core if len(core) == 1 else f"({core})"))
