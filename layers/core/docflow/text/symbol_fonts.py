"""Map the characters of Symbol, Wingdings, Webdings and the rupee fonts to Unicode."""

import re
from functools import lru_cache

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
    | dict(enumerate("⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x80))
    | dict(zip(b"\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xef\xf0\xf3", "←→↑↓←→↑↓⇦⇨⇔", strict=True)),
    "wingdings 2": dict(zip(b" OPQRST\xa3", " ✗✓☒☑☒☒☐", strict=True)),
    "wingdings 3": {0x20: " "},
    "webdings": dict(zip(b" acr", " ✓☐✗", strict=True)),
}
_FONT_NAME = re.compile(
    r".*(rupee)|(wingdings)[- ]?([23])?|(webdings)|(symbol)(?= ?mt|ps| regular|$|[-,])",
    re.IGNORECASE,
)
_PRIVATE_PAGE = 0xF0
_IN_PRIVATE_PAGE = re.compile("[\uf000-\uf0ff]")
UNKNOWN_SYMBOL = "\ufffd"
CHECK_MARKS = frozenset("☐☑☒✓✔✗✘")


@lru_cache(maxsize=256)
def symbol_font_of(font: str | None) -> str:
    """Return which symbol font a family or PostScript name means, or "" for a font of letters.

    "SymbolMT" is `symbol`, "Wingdings2" is `wingdings 2`, and "ITF Rupee" is `rupee`.
    """
    found = _FONT_NAME.match(font or "")
    return " ".join(filter(None, found.groups())).lower() if found else ""


def map_symbol_font(text: str, font: str | None, symbol_font: str | None = None) -> str:
    """Return the characters that the font draws for this text. Other fonts leave it unchanged.

    A symbol font has its own glyphs at U+0020 to U+00FF, and again from U+F020. DrawingML can name
    a separate `symbol_font` for that second range. A rupee font draws ₹ for the backtick.
    """
    name = symbol_font_of(font)
    if name == "rupee" and "`" in text:
        return text.replace("`", "₹")
    plain = _FONTS.get(name)
    if plain is None and (text.isascii() or not _IN_PRIVATE_PAGE.search(text)):
        return text
    tables = {0: plain, _PRIVATE_PAGE: _FONTS.get(symbol_font_of(symbol_font), plain)}
    return "".join(
        table.get(ord(c) & 0xFF, UNKNOWN_SYMBOL) if (table := tables.get(ord(c) >> 8)) else c
        for c in text
    )


def checkbox_bullet(character: str, font: str | None) -> str:
    """Return a bullet that is a tick, a cross or a box, as in `✗ Parking`, and "" for any other."""
    shown = map_symbol_font(character, font)
    return shown if shown in CHECK_MARKS else ""
