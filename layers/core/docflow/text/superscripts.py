"""Write superscripts and subscripts so that they stay distinct in plain text: 10⁶, not 106."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from docflow.model.elements import Inline, Span, Style
from docflow.text import spans

StyledRun = tuple[str, int, Style]
"""Text; whether it is a superscript (1), a subscript (-1) or on the baseline (0); its style."""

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


def join_styled_runs(runs: Iterable[StyledRun]) -> Inline:
    """Join a paragraph's runs, writing superscripts and subscripts as such, and keeping styles.

    Office may split a word into several runs, so neighbours at one height are converted together.
    """
    groups = [
        ("".join([run[0] for run in group]), shift, style)
        for (shift, style), group in groupby((run for run in runs if run[0]), itemgetter(1, 2))
    ]
    is_all_shifted = len({shift for _, shift, _ in groups}) == 1
    parts: list[Inline | Span] = []
    for text, shift, style in groups:
        shown = text if is_all_shifted else (str, superscript, subscript)[shift](text)
        parts.append(Span(shown, style) if style else shown)
    return spans.strip(spans.join(parts))


def _shift(text: str, characters: dict[int, int], mark: str) -> str:
    """Translate a number, and mark anything else, since Unicode has few raised letters."""
    core = text.strip()
    if all(ord(character) in characters for character in core):
        return text.translate(characters)
    if _UNAMBIGUOUS.fullmatch(core):
        return text
    return text.replace(core, mark + (core if len(core) == 1 else f"({core})"))
