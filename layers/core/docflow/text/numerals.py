"""Write the number of a list item or a note as a Roman numeral, a letter or in another script.

Number formats have the names that Word gives them (`ST_NumberFormat` in ECMA-376). A custom format
is named by its first numbers: `001, 002, 003, ...`. Where Word departs from the standard, so do we.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial

from docflow.text import number_words

MAX_SPELLED_NUMBER = 3999
"""Greater numbers are written in digits, whatever the format."""

_CODED_FORMATS = """
    decimal upperRoman lowerRoman upperLetter lowerLetter ordinal cardinalText ordinalText hex
    chicago ideographDigital japaneseCounting aiueo iroha decimalFullWidth decimalHalfWidth
    japaneseLegal japaneseDigitalTenThousand decimalEnclosedCircle decimalFullWidth2 aiueoFullWidth
    irohaFullWidth decimalZero bullet ganada chosung decimalEnclosedFullstop decimalEnclosedParen
    decimalEnclosedCircleChinese ideographEnclosedCircle ideographTraditional ideographZodiac
    ideographZodiacTraditional taiwaneseCounting ideographLegalTraditional taiwaneseCountingThousand
    taiwaneseDigital chineseCounting chineseLegalSimplified chineseCountingThousand decimal
    koreanDigital koreanCounting koreanLegal koreanDigital2 hebrew1 arabicAlpha hebrew2 arabicAbjad
    hindiVowels hindiConsonants hindiNumbers hindiCounting thaiLetters thaiNumbers thaiCounting
    vietnameseCounting numberInDash russianLower russianUpper
"""
FORMATS_BY_CODE = dict(enumerate(_CODED_FORMATS.split())) | {255: "none"}
"""The formats by the numbers that DOC, RTF and Word 2003 XML files have for them."""

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_HEBREW = {"ת": 400, "ש": 300, "ר": 200, "ק": 100}
_HEBREW |= dict(zip("צפעסנמלכיטחזוהדגבא", [*range(90, 9, -10), *range(9, 0, -1)], strict=True))
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
_BULGARIAN = "абвгдежзийклмнопрстуфхцчшщюя"
_SERBIAN = "абвгдђежзијклљмнњопрстћуфхцчџш"
_TURKISH = "abcçdefgğhıijklmnoöprsştuüvyz"
_GREEK = dict(zip("ωψχφυτσρ", range(800, 99, -100), strict=True))
_GREEK |= dict(zip("ϟποξνμλκιθηζϛεδγβα", [*range(90, 9, -10), *range(9, 0, -1)], strict=True))
_STEMS, _BRANCHES = "甲乙丙丁戊己庚辛壬癸", "子丑寅卯辰巳午未申酉戌亥"
_HAN_DIGITS, _HAN_UNITS = "〇一二三四五六七八九", "十百千"
_HANGUL_DIGITS = "영일이삼사오육칠팔구"
_ZERO_PADDED = re.compile(r"0{1,8}1(?=,)")
_ENGLISH_FORMATS = ("ordinal", "cardinalText", "ordinalText")
_ORDINAL_SUFFIXES = {"es": "º", "it": "°", "pt": "º", "nl": "e", "fr": "e", "ru": "-й", "el": "ο"}
_ORDINAL_SUFFIXES |= dict.fromkeys(
    ("cs", "da", "de", "fi", "hr", "hu", "nb", "pl", "sk", "tr"), "."
)
_LATIN_TEXT_IS_ENGLISH = ("en", "ar", "he", "hi", "ja", "ko", "th", "zh", "x", "")


def numeral(number: int, number_format: str, language: str = "en") -> str:
    """Return the number in a format such as `lowerRoman`, or in digits if the format is unknown.

    `language`, such as `de-AT`, is that of the formats that Word translates: 1st, One and First.
    """
    spell = _speller(number_format, language)
    is_in_range = 0 < number <= MAX_SPELLED_NUMBER or number_format.startswith(("0", "decimalZero"))
    return spell(number) if spell and is_in_range else str(number)


def is_known_format(number_format: str, language: str = "en") -> bool:
    """Whether `numeral` can write numbers in this format."""
    return _speller(number_format, language) is not None


def _speller(number_format: str, language: str) -> Callable[[int], str] | None:
    if padded := _ZERO_PADDED.match(number_format):
        return lambda number: str(number).zfill(len(padded[0]))
    language = language.partition("-")[0].lower()
    if number_format not in _ENGLISH_FORMATS or language in _LATIN_TEXT_IS_ENGLISH:
        return _FORMATS.get(number_format.replace("…", "..."))
    if number_format == "ordinal" and (suffix := _ORDINAL_SUFFIXES.get(language)):
        return lambda number: "1er" if (number, language) == (1, "fr") else f"{number}{suffix}"
    return None


def _additive(values: dict[str, int], number: int) -> str:
    text = ""
    for letters, value in values.items():
        count, number = divmod(number, value)
        text += letters * count
    return text


def _hebrew(number: int) -> str:
    # 15 and 16 are written as 9+6 and 9+7, since 10+5 and 10+6 would spell a name of God.
    return _additive(_HEBREW, number).replace("יה", "טו").replace("יו", "טז")


def _greek(number: int) -> str:
    return _additive(_GREEK, number).replace("ϛ", "στ") if number < 900 else str(number)


def _hebrew_letters(number: int) -> str:
    """Write a number as a letter, after one ת for each time that the alphabet has ended."""
    rounds, index = divmod(number - 1, 22)
    return "ת" * rounds + "אבגדהוזחטיכלמנסעפצקרשת"[index]


def _repeating(alphabet: Sequence[str], number: int) -> str:
    """Write a number as a letter, which is repeated once the alphabet ends: y, z, aa, bb."""
    rounds, index = divmod(number - 1, len(alphabet))
    return alphabet[index] * (rounds + 1)


def _columns(alphabet: str, number: int) -> str:
    """Write a number as a spreadsheet names its columns: y, z, aa, ab."""
    rest, index = divmod(number - 1, len(alphabet))
    return (_columns(alphabet, rest) if rest else "") + alphabet[index]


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


def _japanese_legal(number: int) -> str:
    return _chinese("〇壱弐参四伍六七八九", "拾百阡", number).replace("零", "")


def _below_100(small: Callable[[int], str], large: Callable[[int], str], number: int) -> str:
    return small(number) if number < 100 else large(number)


def _english_ordinal(number: int) -> str:
    suffixes = {} if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{suffixes.get(number % 10, 'th')}"


def _code_points(first: str, count: int) -> str:
    return "".join(chr(ord(first) + offset) for offset in range(count))


_han_counting = partial(_chinese, _HAN_DIGITS, _HAN_UNITS)
_han_digits = partial(_positional, "○" + _HAN_DIGITS[1:])
_korean_counting = partial(_japanese, _HANGUL_DIGITS, "십백천")

_FORMATS: dict[str, Callable[[int], str]] = {
    **dict.fromkeys(("decimal", "decimalHalfWidth", "bahtText", "dollarText"), str),
    "decimalZero": "{:02}".format,
    "lowerRoman": partial(_additive, _ROMAN),
    "upperRoman": lambda number: _additive(_ROMAN, number).upper(),
    "lowerLetter": partial(_repeating, _LATIN),
    "upperLetter": partial(_repeating, _LATIN.upper()),
    "z, aa, ab, ...": partial(_columns, _LATIN),
    "Z, AA, AB, ...": partial(_columns, _LATIN.upper()),
    "ordinal": _english_ordinal,
    "cardinalText": lambda number: number_words.english(number).capitalize(),
    "ordinalText": lambda number: number_words.english_ordinal(number).capitalize(),
    "hex": "{:X}".format,
    "numberInDash": "- {} -".format,
    "chicago": partial(_repeating, "*†‡§"),
    "decimalFullWidth2": partial(_positional, _code_points("０", 10)),
    "decimalFullWidth": partial(_positional, _code_points("０", 10)),
    "decimalEnclosedCircle": partial(_finite, _code_points("①", 20)),
    "decimalEnclosedCircleChinese": partial(_finite, _code_points("①", 10)),
    "decimalEnclosedParen": partial(_finite, _code_points("⑴", 20)),
    "decimalEnclosedFullstop": partial(_finite, _code_points("⒈", 20)),
    "russianLower": partial(_repeating, _RUSSIAN),
    "russianUpper": partial(_repeating, _RUSSIAN.upper()),
    "а, б, в, ...": partial(_repeating, _RUSSIAN),
    "А, Б, В, ...": partial(_repeating, _RUSSIAN.upper()),
    "а, й, к, ...": partial(_repeating, _BULGARIAN),
    "А, Й, К, ...": partial(_repeating, _BULGARIAN.upper()),
    "а, ђ, ј, ...": partial(_repeating, _SERBIAN),
    "А, Ђ, Ј, ...": partial(_repeating, _SERBIAN.upper()),
    "١, ٢, ٣, ...": partial(_positional, _code_points("٠", 10)),
    "۱, ۲, ۳, ...": partial(_positional, _code_points("۰", 10)),
    "१, २, ३, ...": partial(_positional, _code_points("०", 10)),
    "ក, ខ, គ, ...": partial(_repeating, _code_points("ក", 29) + "សហឡអ"),
    "㉠, ㉡, ㉢, ...": partial(_cyclic, _code_points("㉠", 14)),
    "㉮, ㉯, ㉰, ...": partial(_cyclic, _code_points("㉮", 14)),
    "a, ç, ĝ, ...": partial(_repeating, _TURKISH),
    "A, Ç, Ĝ, ...": partial(_repeating, _TURKISH.replace("i", "İ").upper()),
    "α, β, γ, ...": _greek,
    "Α, Β, Γ, ...": lambda number: _greek(number).upper(),
    "hebrew1": _hebrew,
    "hebrew2": _hebrew_letters,
    "arabicAlpha": partial(_repeating, "أبتثجحخدذرزسشصضطظعغفقكلمنهوي"),
    "arabicAbjad": partial(_repeating, "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ"),
    "hindiNumbers": partial(_positional, _code_points("०", 10)),
    # Word has the names of these two the wrong way round.
    "hindiVowels": partial(_repeating, _code_points("क", 37)),
    "hindiConsonants": lambda number: _repeating([*_code_points("अ", 16), "अं", "अः"], number),
    "hindiCounting": number_words.hindi,
    "vietnameseCounting": number_words.vietnamese,
    "thaiCounting": number_words.thai,
    "thaiNumbers": partial(_positional, _code_points("๐", 10)),
    "thaiLetters": partial(_repeating, "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ"),
    "chineseCounting": partial(_below_100, _han_counting, _han_digits),
    "taiwaneseCounting": partial(_below_100, _han_counting, _han_digits),
    "chineseCountingThousand": _han_counting,
    "taiwaneseCountingThousand": _han_counting,
    "chineseLegalSimplified": partial(_chinese, "零壹贰叁肆伍陆柒捌玖", "拾佰仟"),
    "ideographLegalTraditional": partial(_chinese, "零壹貳參肆伍陸柒捌玖", "拾佰仟"),
    "ideographDigital": partial(_positional, _HAN_DIGITS),
    "ideographTraditional": partial(_finite, _STEMS),
    "ideographZodiac": partial(_finite, _BRANCHES),
    "ideographZodiacTraditional": lambda n: _cyclic(_STEMS, n) + _cyclic(_BRANCHES, n),
    "ideographEnclosedCircle": partial(_finite, _code_points("㈠", 10)),
    "taiwaneseDigital": _han_digits,
    "japaneseDigitalTenThousand": partial(_positional, _HAN_DIGITS),
    "japaneseLegal": _japanese_legal,
    "japaneseCounting": partial(_japanese, _HAN_DIGITS, _HAN_UNITS),
    "aiueo": partial(_cyclic, _code_points("ｱ", 44) + "ｦﾝ"),
    "aiueoFullWidth": partial(
        _cyclic,
        "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン",
    ),
    "iroha": partial(_cyclic, "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑｳヰﾉｵｸﾔﾏｹﾌｺｴﾃｱｻｷﾕﾒﾐｼヱﾋﾓｾｽﾝ"),
    "irohaFullWidth": partial(
        _cyclic,
        "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン",
    ),
    "koreanCounting": _korean_counting,
    "koreanLegal": partial(_below_100, number_words.native_korean, _korean_counting),
    "koreanDigital2": partial(_positional, "零" + _HAN_DIGITS[1:]),
    "koreanDigital": partial(_positional, _HANGUL_DIGITS),
    "ganada": partial(_cyclic, "가나다라마바사아자차카타파하"),
    "chosung": partial(_cyclic, "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"),
}
