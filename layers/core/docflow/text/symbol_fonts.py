"""Runs of text, symbol fonts and automatic numbers, as the characters that a reader sees."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from docflow.text.superscripts import subscript, superscript

Run = tuple[str, int]
"""Text, and whether it is raised (1), lowered (-1) or on the line (0)."""

_SYMBOL_ASCII = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_SYMBOL_UPPER = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑"
_FONTS = {
    "symbol": dict(enumerate(_SYMBOL_ASCII, 0x20))
    | dict(enumerate(_SYMBOL_UPPER, 0xA0))
    | {0xF1: "〉", 0xF2: "∫"},
    "wingdings": dict(zip(b" (*JKLlnopqruvx", " ☎✉☺😐☹●■□□❑❒◆❖☒", strict=True))
    | dict(zip(b"\x9f\xa7\xa8\xab\xd8\xfb\xfc\xfd\xfe", "•▪☐★➢✗✓☒☑", strict=True))
    | dict(zip(b"\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xef\xf0\xf3", "←→↑↓←→↑↓⇦⇨⇔", strict=True)),
    "wingdings 2": dict(zip(b" OPQRST\xa3", " ✗✓☒☑☒☒☐", strict=True)),
    "wingdings 3": {0x20: " "},
    "webdings": dict(zip(b" acr", " ✓☐✗", strict=True)),
}
_PRIVATE_PAGE = 0xF0
_IN_PRIVATE_PAGE = re.compile("[\uf000-\uf0ff]")
UNKNOWN_SYMBOL = "\ufffd"
_VERDICTS = frozenset("☐☑☒✓✔✗✘")


def joined(runs: Iterable[Run]) -> str:
    """Office cuts a word into runs at will, so neighbours on one level are shifted together."""
    groups = [
        ("".join(text for text, _ in group), shift)
        for shift, group in groupby((run for run in runs if run[0]), itemgetter(1))
    ]
    if len(groups) == 1:
        return groups[0][0].strip()
    return "".join((str, superscript, subscript)[shift](text) for text, shift in groups).strip()


def map_symbol_font(text: str, font: str | None, symbol_font: str | None = None) -> str:
    """A symbol font draws its own signs for U+0020 to U+00FF, and again from U+F020."""
    plain = _FONTS.get((font or "").lower())
    if plain is None and (text.isascii() or not _IN_PRIVATE_PAGE.search(text)):
        return text
    tables = {0: plain, _PRIVATE_PAGE: _FONTS.get((symbol_font or "").lower(), plain)}
    return "".join(
        table.get(ord(c) & 0xFF, UNKNOWN_SYMBOL) if (table := tables.get(ord(c) >> 8)) else c
        for c in text
    )


def checkbox_bullet(character: str, font: str | None) -> str:
    """A bullet is dropped unless it answers yes or no: `✗ Free parking`."""
    shown = map_symbol_font(character, font)
    return shown if shown in _VERDICTS else ""
