"""Convert right-to-left text, such as Hebrew and Arabic, from visual order to logical order."""

import re

RTL_RANGES = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
"""The right-to-left characters. Arabic digits are left out, since they run left to right."""
RTL = re.compile(f"[{RTL_RANGES}]")

_LTR_LETTER = rf"[^\W\d_{RTL_RANGES}]"
_BETWEEN = f"[^{RTL_RANGES}()]*"
_LTR_PHRASE = rf"{_LTR_LETTER}(?:{_BETWEEN}(?:\({_BETWEEN}\)|{_LTR_LETTER}|\d))*"
_TELEPHONE = r"\+\d+(?:[- ]\d+)+"
_NUMBER = rf"{_TELEPHONE}|(?:(?<!\S)[-−+])?[$€£₪]?\d+(?:[-.,:/\u066b\u066c]\d+)*[%°]?"
_EMBEDDED_LTR = re.compile(f"(?:{_NUMBER})?{_LTR_PHRASE}|{_NUMBER}")
"""Numbers and words that keep their own order within right-to-left text."""
_EMBEDDED_RTL = re.compile(rf"{RTL.pattern}(?:[\W\d_]*{RTL.pattern})*")
"""Right-to-left words within left-to-right text."""
_REVERSED_BRACKET = re.compile(r"(?<!\S)[)\]»](?=\w)|(?<=[\w.!؟])[(\[«](?![^\s.,:،])")
"""A bracket that faces away from its text. Some files name a bracket by shape, and some by role."""
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


def to_logical_order(graphemes: list[str], is_rtl: bool) -> str:
    """Return a line in the order in which it is read.

    `graphemes` go from left to right, and each is a letter with its marks, a ligature or a space.
    `is_rtl` gives the direction of the line as a whole.
    """
    if is_rtl:
        return _reverse(graphemes)
    result = [*graphemes]
    for match in reversed(list(_EMBEDDED_RTL.finditer(_base_characters(graphemes)))):
        place = slice(*match.span())
        result[place] = [_reverse(graphemes[place])]
    return "".join(result)


def _reverse(graphemes: list[str]) -> str:
    result = [grapheme.translate(_MIRRORED) for grapheme in graphemes]
    for match in _EMBEDDED_LTR.finditer(_base_characters(graphemes)):
        place = slice(*match.span())
        result[place] = reversed(graphemes[place])
    text = "".join(reversed(result))
    return _REVERSED_BRACKET.sub(lambda bracket: bracket[0].translate(_MIRRORED), text)


def _base_characters(graphemes: list[str]) -> str:
    return "".join([grapheme[0] for grapheme in graphemes])
