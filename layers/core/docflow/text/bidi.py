"""Hebrew, Arabic and their kin: from the order on the page to the order in which they are read."""

import re

RTL_RANGES = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
"""Without the Arabic digits, which run rightward like any others."""
RTL = re.compile(f"[{RTL_RANGES}]")

_RIGHTWARD = rf"[^\W\d_{RTL_RANGES}]"
_BETWEEN = f"[^{RTL_RANGES}()]*"
_PHRASE = rf"{_RIGHTWARD}(?:{_BETWEEN}(?:\({_BETWEEN}\)|{_RIGHTWARD}|\d))*"
_TELEPHONE = r"\+\d+(?:[- ]\d+)+"
_NUMBER = rf"{_TELEPHONE}|(?:(?<!\S)[-−+])?[$€£₪]?\d+(?:[-.,:/\u066b\u066c]\d+)*[%°]?"
_ISLAND = re.compile(f"(?:{_NUMBER})?{_PHRASE}|{_NUMBER}")
"""What keeps its own order within leftward text."""
_STRETCH = re.compile(rf"{RTL.pattern}(?:[\W\d_]*{RTL.pattern})*")
"""Leftward words within rightward text."""
_FACING_AWAY = re.compile(r"(?<!\S)[)\]»](?=\w)|(?<=[\w.!؟])[(\[«](?![^\s.,:،])")
"""Some files name a bracket by its shape, and some by its role."""
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


def to_logical_order(signs: list[str], is_rtl: bool) -> str:
    """`signs` go from left to right, each a letter with its marks, a ligature or a space."""
    if is_rtl:
        return _from_the_right(signs)
    written = [*signs]
    for stretch in reversed(list(_STRETCH.finditer(_initials(signs)))):
        place = slice(*stretch.span())
        written[place] = [_from_the_right(signs[place])]
    return "".join(written)


def _from_the_right(signs: list[str]) -> str:
    written = [sign.translate(_MIRRORED) for sign in signs]
    for island in _ISLAND.finditer(_initials(signs)):
        place = slice(*island.span())
        written[place] = reversed(signs[place])
    return _FACING_AWAY.sub(lambda sign: sign[0].translate(_MIRRORED), "".join(reversed(written)))


def _initials(signs: list[str]) -> str:
    return "".join([sign[0] for sign in signs])
