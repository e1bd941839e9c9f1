"""Write the number of a list item or a note as a Roman numeral, a letter or in another script.

Number formats have the names that Word gives them (`ST_NumberFormat` in ECMA-376).
"""

from collections.abc import Callable
from functools import partial

MAX_SPELLED_NUMBER = 3999
"""Greater numbers are written in digits, whatever the format."""

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_HEBREW = {"ת": 400, "ש": 300, "ר": 200, "ק": 100}
_HEBREW |= dict(zip("צפעסנמלכיטחזוהדגבא", [*range(90, 9, -10), *range(9, 0, -1)], strict=True))
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
_HAN_DIGITS, _HAN_UNITS = "〇一二三四五六七八九", "十百千"
_HANGUL_DIGITS = "영일이삼사오육칠팔구"


def numeral(number: int, number_format: str) -> str:
    """Return the number in a format such as `lowerRoman`, or in digits if the format is unknown."""
    if number_format == "decimalZero":
        return f"{number:02}"
    spell = _FORMATS.get(number_format)
    return spell(number) if spell and 0 < number <= MAX_SPELLED_NUMBER else str(number)


def is_known_format(number_format: str) -> bool:
    """Whether `numeral` can write numbers in this format."""
    return number_format in _FORMATS or number_format in ("decimal", "decimalZero")


def _additive(values: dict[str, int], number: int) -> str:
    text = ""
    for letters, value in values.items():
        count, number = divmod(number, value)
        text += letters * count
    return text


def _hebrew(number: int) -> str:
    # 15 and 16 are written as 9+6 and 9+7, since 10+5 and 10+6 would spell a name of God.
    return _additive(_HEBREW, number).replace("יה", "טו").replace("יו", "טז")


def _repeating(alphabet: str, number: int) -> str:
    """Write a number as a letter, which is repeated once the alphabet ends: y, z, aa, bb."""
    rounds, index = divmod(number - 1, len(alphabet))
    return alphabet[index] * (rounds + 1)


def _cyclic(alphabet: str, number: int) -> str:
    return alphabet[(number - 1) % len(alphabet)]


def _finite(symbols: str, number: int) -> str:
    return symbols[number - 1] if number <= len(symbols) else str(number)


def _positional(digits: str, number: int) -> str:
    return "".join(digits[int(digit)] for digit in str(number))


def _japanese(digits: str, units: str, number: int) -> str:
    """Name each digit's unit, and leave out zeros and a one before a unit: 101 is 百一."""
    places = zip(map(int, f"{number:04}"), [*reversed(units), ""], strict=True)
    return "".join(digits[n] * (n > 1 or not unit) + unit for n, unit in places if n)


def _chinese(digits: str, units: str, number: int) -> str:
    """Name each digit's unit, and write one zero for a gap: 101 is 一百零一."""
    places = zip(map(int, f"{number:04}"), [*reversed(units), ""], strict=True)
    groups = "".join(digits[n] + unit if n else " " for n, unit in places).split()
    return "零".join(groups).replace("一十", "十", 10 <= number < 20)


def _chinese_to_99(number: int) -> str:
    if number < 100:
        return _chinese(_HAN_DIGITS, _HAN_UNITS, number)
    return _positional(_HAN_DIGITS, number)


def _english_ordinal(number: int) -> str:
    suffixes = {} if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{suffixes.get(number % 10, 'th')}"


def _code_points(first: str, count: int) -> str:
    return "".join(chr(ord(first) + offset) for offset in range(count))


_FORMATS: dict[str, Callable[[int], str]] = {
    "lowerRoman": partial(_additive, _ROMAN),
    "upperRoman": lambda number: _additive(_ROMAN, number).upper(),
    "lowerLetter": partial(_repeating, _LATIN),
    "upperLetter": partial(_repeating, _LATIN.upper()),
    "ordinal": _english_ordinal,
    "hex": "{:X}".format,
    "numberInDash": "- {} -".format,
    "chicago": partial(_repeating, "*†‡§"),
    "decimalHalfWidth": str,
    "decimalFullWidth": partial(_positional, _code_points("０", 10)),
    "decimalEnclosedCircle": partial(_finite, _code_points("①", 20)),
    "decimalEnclosedCircleChinese": partial(_finite, _code_points("①", 10)),
    "decimalEnclosedParen": partial(_finite, _code_points("⑴", 20)),
    "decimalEnclosedFullstop": partial(_finite, _code_points("⒈", 20)),
    "russianLower": partial(_repeating, _RUSSIAN),
    "russianUpper": partial(_repeating, _RUSSIAN.upper()),
    "hebrew1": _hebrew,
    "hebrew2": partial(_finite, "אבגדהוזחטיכלמנסעפצקרשת"),
    "arabicAlpha": partial(_repeating, "أبتثجحخدذرزسشصضطظعغفقكلمنهوي"),
    "arabicAbjad": partial(_repeating, "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ"),
    "hindiNumbers": partial(_positional, _code_points("०", 10)),
    "thaiNumbers": partial(_positional, _code_points("๐", 10)),
    "thaiLetters": partial(_repeating, "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ"),
    "chineseCounting": _chinese_to_99,
    "taiwaneseCounting": _chinese_to_99,
    "chineseCountingThousand": partial(_chinese, _HAN_DIGITS, _HAN_UNITS),
    "taiwaneseCountingThousand": partial(_chinese, _HAN_DIGITS, _HAN_UNITS),
    "chineseLegalSimplified": partial(_chinese, "零壹贰叁肆伍陆柒捌玖", "拾佰仟"),
    "ideographLegalTraditional": partial(_chinese, "零壹貳參肆伍陸柒捌玖", "拾佰仟"),
    "ideographDigital": partial(_positional, _HAN_DIGITS),
    "ideographTraditional": partial(_finite, "甲乙丙丁戊己庚辛壬癸"),
    "ideographZodiac": partial(_finite, "子丑寅卯辰巳午未申酉戌亥"),
    "japaneseCounting": partial(_japanese, _HAN_DIGITS, _HAN_UNITS),
    "aiueo": partial(_cyclic, _code_points("ｱ", 44) + "ｦﾝ"),
    "aiueoFullWidth": partial(
        _cyclic,
        "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン",
    ),
    "irohaFullWidth": partial(
        _cyclic,
        "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン",
    ),
    "koreanCounting": partial(_japanese, _HANGUL_DIGITS, "십백천"),
    "koreanDigital": partial(_positional, _HANGUL_DIGITS),
    "ganada": partial(_cyclic, "가나다라마바사아자차카타파하"),
    "chosung": partial(_cyclic, "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"),
}
