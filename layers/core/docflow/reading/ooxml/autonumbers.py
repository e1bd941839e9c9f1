"""Write the number of a DrawingML list item (`ST_TextAutonumberScheme` in ECMA-376)."""

import re

from docflow.text.numerals import numeral

_SCHEME = re.compile("(.*?)(ParenBoth|ParenR|DbPeriod|Period|Minus|Plain)?")
_PUNCTUATION = {
    "ParenBoth": "({})",
    "ParenR": "{})",
    "Period": "{}.",
    "DbPeriod": "{}．",
    "Minus": "{} -",
}
_FORMATS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "arabicDb": "decimalFullWidth",
    "arabic1": "arabicAlpha",
    "arabic2": "arabicAbjad",
    "hebrew2": "hebrew2",
    "circleNumDb": "decimalEnclosedCircle",
    "circleNumWdWhite": "decimalEnclosedCircleChinese",
    "ea1Chs": "chineseCounting",
    "ea1Cht": "taiwaneseCounting",
    "ea1JpnChs": "chineseCounting",
    "ea1JpnKor": "ideographDigital",
    "thaiAlpha": "thaiLetters",
    "thaiNum": "thaiNumbers",
    "hindiAlpha": "hindiConsonants",  # Word's names for the two alphabets are swapped.
    "hindiAlpha1": "hindiVowels",
    "hindiNum": "hindiNumbers",
}
"""Word's name for each script."""
_BLACK_CIRCLES = "❶❷❸❹❺❻❼❽❾❿"


def autonumber(number: int, scheme: str) -> str:
    """Return a number with its punctuation, in a scheme such as `alphaLcParenR`: `a)`."""
    parts = _SCHEME.fullmatch(scheme)
    script, punctuation = parts.groups() if parts else ("", "")
    if scheme == "arabicDbPeriod":
        script = "arabicDb"
    if script == "circleNumWdBlack" and 0 < number <= len(_BLACK_CIRCLES):
        return _BLACK_CIRCLES[number - 1]
    return _PUNCTUATION.get(punctuation, "{}").format(
        numeral(number, _FORMATS.get(script, "decimal"))
    )
