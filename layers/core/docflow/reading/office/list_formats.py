"""Carry a list's number format through LibreOffice, which turns many scripts into digits.

It does keep a level's starting number. So before the conversion an offset that stands for the
format is added to that number, and the reader takes it off again.
"""

from docflow.text.numerals import FORMATS_BY_CODE

_KEPT_CODES = (0, 1, 2, 3, 4, 22, 23, 255)
_ODF_FORMATS: dict[int | str, str] = {
    "α, β, ... (gr)": "α, β, γ, ...",
    "Α, Β, ... (gr)": "Α, Β, Γ, ...",
    **dict.fromkeys(("а, б, .., аа, аб, ... (bg)", "а, б, .., аа, бб, ... (bg)"), "russianLower"),
    **dict.fromkeys(("А, Б, .., Аа, Аб, ... (bg)", "А, Б, .., Аа, Бб, ... (bg)"), "russianUpper"),
    **dict.fromkeys(("а, б, .., аа, аб, ... (sr)", "а, б, .., аа, бб, ... (sr)"), "а, ђ, ј, ..."),
    **dict.fromkeys(("А, Б, .., Аа, Аб, ... (sr)", "А, Б, .., Аа, Бб, ... (sr)"), "А, Ђ, Ј, ..."),
    **{name: name for name in ("١, ٢, ٣, ...", "۱, ۲, ۳, ...", "१, २, ३, ...")},
    **{name: name for name in ("ក, ខ, គ, ...", "㉠, ㉡, ㉢, ...", "㉮, ㉯, ㉰, ...")},
    "a": "z, aa, ab, ...",
    "A": "Z, AA, AB, ...",
    "イ, ロ, ハ, ...": "irohaFullWidth",
    "ｲ, ﾛ, ﾊ, ...": "iroha",
}
_FORMATS: dict[int | str, str] = {
    **{code: name for code, name in FORMATS_BY_CODE.items() if code not in _KEPT_CODES},
    **_ODF_FORMATS,
}
_CARRIED = tuple(dict.fromkeys(_FORMATS.values()))
_STEP = 128
_FIRST_OFFSET = 2**15 - _STEP * len(_CARRIED)
"""LibreOffice allows no starting number past 32,767."""


def marked_start(start: int, number_format: int | str) -> int:
    """Return a level's start, marked with its format: a code in DOC and RTF, a name in ODT."""
    name = _FORMATS.get(number_format)
    if name is None or not 0 <= start < _STEP:
        return start
    return _FIRST_OFFSET + _STEP * _CARRIED.index(name) + start


def carried_format(start: int) -> tuple[str, int] | None:
    """Return the format that a level's start stands for and the offset in it, if it is marked."""
    index = (start - _FIRST_OFFSET) // _STEP
    return (_CARRIED[index], _FIRST_OFFSET + _STEP * index) if 0 <= index < len(_CARRIED) else None
