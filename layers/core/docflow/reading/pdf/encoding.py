"""Give each glyph the plain character that it shows.

PDFium maps a glyph to Unicode by its font's tables. Where those have no entry, it passes on the
glyph's code. The glyph is then identified by its name in the font, its width or its shape.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache

from docflow.reading.pdf import calls
from docflow.reading.pdf.chars import PageChars
from docflow.reading.pdf.glyphs import GlyphRun
from docflow.text.superscripts import subscript, superscript
from docflow.text.symbol_fonts import UNKNOWN_SYMBOL, map_symbol_font, symbol_font_of

GlyphNames = Callable[[str], Mapping[int, tuple[str, float]]]
"""Returns the name and the width in ems of each glyph, by code, of the font with a given name."""

# Radicals, ligatures, joined and vertical forms and mathematical alphabets stand for plain letters.
_FORMS = "\u2f00-\u2fd5\ufb00-\ufdff\ufe10-\ufe48\ufe70-\ufefc\U0001d400-\U0001d7ffℎ"
_FORM = re.compile(f"[{_FORMS}]")
_SUSPECT = re.compile(f"[\0-\x1f!#-&*+\x7f-\x9f\xad\ud800-\udfff\ue000-\uf8ff\ufffe{_FORMS}]")
"""What may stand for another character. A subset font gives its first glyphs the codes of signs."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_END_HYPHEN = 2
_SYMBOL_PAGE = 0xF000
_SMALL_CAPS_AND_FIGURES = range(0xF721, 0xF77B)
"""Adobe's private code points for small capitals and old-style figures, 0xF700 above ASCII."""
_LIGATURES = "ff", "fi", "fl", "ffi", "ffl"
_TEX_CODES = {
    **dict(enumerate(_LIGATURES, 0x0B)),
    **dict(enumerate(_LIGATURES, 0x1B)),
    0x10: "“",
    0x11: "”",
    0x15: "–",
    0x16: "—",
}
"""The control codes in TeX's two encodings of text."""
_TEX_SIZE_SUFFIX = re.compile(r"(?:[bB]igg?|display|text|wide(?:r|st)?)$")
_GLYPH_NAMES = {
    "lessmuch": "≪", "greatermuch": "≫", "bardbl": "‖", "prime": "′", "mapsto": "↦", "owner": "∋",
    "angbracketleft": "⟨", "angbracketright": "⟩", "negationslash": "\u0338", "epsilon1": "ε",
    "lscript": "ℓ", "similarequal": "≃", "floorleft": "⌊", "floorright": "⌋", "ceilingleft": "⌈",
    "ceilingright": "⌉", "latticetop": "⊤", "circledot": "⊙", "minusplus": "∓", "rho1": "ϱ",
    "turnstileleft": "⊢", "precedesequal": "⪯", "followsequal": "⪰", "vector": "\u20d7",
    "unionsq": "⊔", "intersectionsq": "⊓", "subsetsqequal": "⊑", "star": "⋆", "square": "□",
    "circlecopyrt": "○",
    "H11001": "+", "H11002": "−", "H11003": "×", "H11005": "=", "H11006": "±", "H11011": "∼",
    "H11021": "<", "H11022": ">", "H11032": "′", "H11034": "°", "H11349": "≤", "H11350": "≥",
    "H20849": "(", "H20850": ")", "H20851": "[", "H20852": "]", "H9004": "Δ", "H9024": "Ω",
    **{f"H{9251 + at}": letter for at, letter in enumerate("αβγδεζηθικλμνξοπρσςτυφχψω")},
}  # fmt: skip
"""Glyphs of TeX's fonts and of Linotype's mathematical fonts, which Adobe's glyph list lacks."""
_NUMBER = re.compile("[0-9]+")
_MAX_SCRIPT_FIGURE_WIDTH_EM, _MAX_INFERIOR_TOP_EM = 0.44, 0.36
_MIN_SUPERIOR_RISE_EM, _MIN_INFERIOR_DROP_EM = 0.2, 0.05
_BOX_ASPECT_RATIOS = 0.9, 1.3
_MAX_WIDTH_ERROR_EM = 0.05
_MIN_LETTER_SIDE_EM, _MAX_BULLET_SIDE_EM = 0.2, 0.45
_MAX_BULLET_ASPECT_RATIO, _MIN_MINUS_ASPECT_RATIO = 1.3, 4


def decode_glyphs(runs: list[GlyphRun], chars: PageChars, glyph_names: GlyphNames) -> None:
    """Replace, in place, each glyph's text that is not yet its plain character."""
    glyph_names, has_suspects = cache(glyph_names), _SUSPECT.search(chars.text)
    for run in runs:
        if symbol_font_of(run.style.font.name) or calls.is_unmapped(chars.handle, run.indices[0]):
            places = list(range(len(run.texts)))
        else:
            places = (
                [found.start() for found in _SUSPECT.finditer(run.text)] if has_suspects else []
            )
        if places and _SURROGATE.search(run.text):
            _join_surrogates(run.texts)
        for at in places:
            run.texts[at] = run.texts[at] and _decode(run, at, chars, glyph_names)
        if not (run.style.angle or run.style.is_invisible):
            glyphs = "".join([text[:1] or " " for text in run.texts]) if places else run.text
            _write_script_figures(run, glyphs, chars)


def _write_script_figures(run: GlyphRun, glyphs: str, chars: PageChars) -> None:
    """Rewrite, in place, the digits that are a font's own small raised or lowered figures."""
    size = run.style.size
    for number in _NUMBER.finditer(glyphs):
        for at in reversed(range(*number.span())):
            if run.ends[at] - run.starts[at] > _MAX_SCRIPT_FIGURE_WIDTH_EM * size:
                break
            along_x, along_y, _, up, *_ = calls.char_matrix(chars.handle, run.indices[at])
            if min(along_x, up) <= abs(along_y):  # Ink is measured along the page's own axes.
                return
            _, bottom, _, top = chars.ink_box(run.indices[at])
            baseline = calls.char_origin(chars.handle, run.indices[at])[1]
            low, high = (bottom - baseline) / size, (top - baseline) / size
            if low > _MIN_SUPERIOR_RISE_EM and high < 1:
                run.texts[at] = superscript(run.texts[at])
            elif low < -_MIN_INFERIOR_DROP_EM and 0 < high < _MAX_INFERIOR_TOP_EM:
                run.texts[at] = subscript(run.texts[at])


def _join_surrogates(texts: list[str]) -> None:
    """Join the halves of each character past U+FFFF. In a right-to-left line they are swapped."""
    for at in range(len(texts) - 1):
        high, low = sorted(texts[at : at + 2])
        if "\ud800" <= high < "\udc00" <= low <= "\udfff":
            texts[at : at + 2] = (high + low).encode("utf-16", "surrogatepass").decode("utf-16"), ""


def _decode(run: GlyphRun, at: int, chars: PageChars, glyph_names: GlyphNames) -> str:
    index = run.indices[at]
    # PDFium's text has U+FFFE in the place of any control code.
    code = chars.code(index) if run.texts[at] == "\ufffe" else ord(run.texts[at])
    glyph, is_unmapped = chr(code), calls.is_unmapped(chars.handle, index)
    if code == _LINE_END_HYPHEN and chars.is_line_end_hyphen(index):
        return "-"
    # PDFium knows Symbol's own encoding, but takes the codes of other symbol fonts for Latin.
    font = symbol_font_of(run.style.font.name)
    if font and (
        code >> 8 == _SYMBOL_PAGE >> 8 or (code >> 8 == 0 and (is_unmapped or font != "symbol"))
    ):
        symbol = map_symbol_font(glyph, font)
        return chr(_SYMBOL_PAGE | code) if symbol == UNKNOWN_SYMBOL else symbol
    if code >> 8 == _SYMBOL_PAGE >> 8 and (box := _read_stand_in(run, at, code, chars)):
        return box
    if is_unmapped:
        return _decode_unmapped(run, at, code, chars, glyph_names)
    if code in _SMALL_CAPS_AND_FIGURES:
        return chr(code & 0xFF)
    if glyph == "\xad":  # Within a line, a soft hyphen that is painted is a hyphen.
        return glyph if at == len(run.texts) - 1 else "-" * (run.ends[at] > run.starts[at])
    if unicodedata.category(glyph) in ("Cc", "Cs", "Cn"):
        return "" if glyph in "\r\n" else _identify(run, at, code, chars, glyph_names)
    return _to_plain_letters(glyph)


def _read_stand_in(run: GlyphRun, at: int, code: int, chars: PageChars) -> str:
    """Return the box or tick of Wingdings that a stand-in font draws, or "" if it is none.

    The code does not say which symbol font was meant, but a box is square, and a letter is not.
    """
    left, bottom, right, top = chars.ink_box(run.indices[at])
    is_square = _BOX_ASPECT_RATIOS[0] < (right - left) / (top - bottom or 1) < _BOX_ASPECT_RATIOS[1]
    if "OpenSymbol" not in run.style.font.name or not (is_square or code & 0xFF >= 0xFB):
        return ""
    marks = (map_symbol_font(chr(code), font) for font in ("wingdings", "wingdings 2"))
    return next((mark for mark in marks if mark in "☐□❑❒☑☒✓✗"), "")


def _decode_unmapped(
    run: GlyphRun, at: int, code: int, chars: PageChars, glyph_names: GlyphNames
) -> str:
    """A font with no map at all often uses ASCII's codes. One whose map has a gap does not."""
    name, neighbours = run.style.font.name, run.indices[max(at - 1, 0) : at + 2]
    if name and (named := _read_glyph_name(glyph_names(name).get(code, ("", 0))[0])):
        return named
    has_no_map = all(calls.is_unmapped(chars.handle, index) for index in neighbours)
    return (
        chr(code)
        if 0x20 < code < 0x7F and has_no_map
        else _identify(run, at, code, chars, glyph_names)
    )


def _to_plain_letters(text: str) -> str:
    return _FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)


def _read_glyph_name(name: str) -> str:
    """Return the characters that a name such as `f_i`, `one.sups` or `summationtext` stands for."""
    # A name like `a65` is only a code, though Adobe's list has dingbats of such names.
    if name in _GLYPH_NAMES or re.fullmatch(r"(a\d+)?", name):
        return _GLYPH_NAMES.get(name, "")
    from pypdf._codecs import adobe_glyphs

    texts = [
        adobe_glyphs.get(f"/{part}") or adobe_glyphs.get(f"/{_TEX_SIZE_SUFFIX.sub('', part)}", "")
        for part in name.partition(".")[0].split("_")
    ]
    return _to_plain_letters("".join(texts)) if all(texts) else ""


def _identify(run: GlyphRun, at: int, code: int, chars: PageChars, glyph_names: GlyphNames) -> str:
    """Identify a glyph that has no known name by its width, TeX's encodings or its shape."""
    left, bottom, right, top = chars.ink_box(run.indices[at])
    width, height = (right - left) / run.style.size, (top - bottom) / run.style.size
    if width <= 0:
        return ""
    if 2 * sum(text.isascii() and text.islower() for text in run.texts) > len(run.texts):
        if ligature := run.style.font.name and _find_ligature(run, at, glyph_names):
            return ligature
        if code in _TEX_CODES and width > _MIN_LETTER_SIDE_EM:
            return _TEX_CODES[code]
    if bottom <= calls.char_origin(chars.handle, run.indices[at])[1]:
        return UNKNOWN_SYMBOL
    if width > _MIN_MINUS_ASPECT_RATIO * height:
        return "−"
    is_dot = max(width, height) < min(
        _MAX_BULLET_ASPECT_RATIO * min(width, height), _MAX_BULLET_SIDE_EM
    )
    return "•" if is_dot and at == 0 else UNKNOWN_SYMBOL


def _find_ligature(run: GlyphRun, at: int, glyph_names: GlyphNames) -> str:
    """Return the ligature of the run's font that has the glyph's width, if just one has."""
    width = (run.ends[at] - run.starts[at]) / run.style.size
    glyphs = glyph_names(run.style.font.name).values()
    alike = {
        _read_glyph_name(name) for name, own in glyphs if abs(own - width) < _MAX_WIDTH_ERROR_EM
    }
    ligatures = [text for text in alike if len(text) > 1]
    return ligatures[0] if len(ligatures) == 1 else ""
