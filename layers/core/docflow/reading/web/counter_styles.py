"""Write a counter's value in a CSS counter style, such as `lower-greek` or a page's own."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from tinycss2.ast import Node as Token

from docflow.text.numerals import MAX_SPELLED_NUMBER, numeral

Descriptors = Mapping[str, list[Token]]

_BULLETS = ("none", "disc", "circle", "square", "disclosure-open", "disclosure-closed")
_AS_IN_WORD = {
    "decimal": "decimal",
    "decimal-leading-zero": "decimalZero",
    "lower-roman": "lowerRoman",
    "upper-roman": "upperRoman",
    "hebrew": "hebrew1",
    "cjk-heavenly-stem": "ideographTraditional",
    "cjk-earthly-branch": "ideographZodiac",
    "japanese-informal": "japaneseCounting",
    "japanese-formal": "japaneseLegal",
    "simp-chinese-informal": "chineseCountingThousand",
    "simp-chinese-formal": "chineseLegalSimplified",
    "trad-chinese-informal": "taiwaneseCountingThousand",
    "trad-chinese-formal": "ideographLegalTraditional",
    "cjk-ideographic": "taiwaneseCountingThousand",
    "korean-hanja-informal": "japaneseCounting",
}
_ZEROS = {
    "arabic-indic": "٠", "persian": "۰", "urdu": "۰", "devanagari": "०", "bengali": "০",
    "gurmukhi": "੦", "gujarati": "૦", "oriya": "୦", "tamil": "௦", "telugu": "౦", "kannada": "೦",
    "malayalam": "൦", "thai": "๐", "lao": "໐", "tibetan": "༠", "myanmar": "၀", "khmer": "០",
    "cambodian": "០", "mongolian": "᠐",
}  # fmt: skip
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_HIRAGANA = "あいうえおかきくけこさしすせそたちつてとなにぬねの"
_HIRAGANA += "はひふへほまみむめもやゆよらりるれろわゐゑをん"
_IROHA = "いろはにほへとちりぬるをわかよたれそつねならむうゐ"
_IROHA += "のおくやまけふこえてあさきゆめみしゑひもせす"
_TO_KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_ALPHABETS = {
    **dict.fromkeys(("lower-alpha", "lower-latin"), _LATIN),
    **dict.fromkeys(("upper-alpha", "upper-latin"), _LATIN.upper()),
    "lower-greek": "αβγδεζηθικλμνξοπρστυφχψω",
    "hiragana": _HIRAGANA,
    "hiragana-iroha": _IROHA,
    "katakana": _HIRAGANA.translate(_TO_KATAKANA),
    "katakana-iroha": _IROHA.translate(_TO_KATAKANA),
    "hangul": "가나다라마바사아자차카타파하",
    "hangul-consonant": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
}
_ARMENIAN = "".join(map(chr, range(ord("Ա"), ord("Ք") + 1)))
_LETTER_NUMERALS = {
    **dict.fromkeys(("armenian", "upper-armenian"), _ARMENIAN),
    "lower-armenian": _ARMENIAN.lower(),
    "georgian": "აბგდევზჱთიკლმნჲოპჟრსტჳფქღყშჩცძწჭხჴჯჰ",
}
_SUFFIXES = dict.fromkeys(("cjk", "hiragana", "katakana", "japanese", "simp", "trad"), "、")
_SUFFIXES["korean"] = ", "


def _alphabetic(symbols: Sequence[str], number: int) -> str:
    text = ""  # Browsers count aa, ab, ac, where Word counts aa, bb, cc.
    while number > 0 and len(symbols) > 1:
        number, index = divmod(number - 1, len(symbols))
        text = symbols[index] + text
    return text


def _numeric(digits: Sequence[str], number: int) -> str:
    text = ""
    while number > 0 and len(digits) > 1:
        number, index = divmod(number, len(digits))
        text = digits[index] + text
    return text or digits[0] * (number == 0)


def _places(number: int) -> list[tuple[int, int]]:
    """Return the power of ten and the digit of each place that is not zero, up to thousands."""
    digits = map(int, f"{number:04}" if 0 < number < 10_000 else "0000")
    return [(power, digit) for power, digit in zip((3, 2, 1, 0), digits, strict=True) if digit]


def _letter_numeral(letters: str, number: int) -> str:
    """Write each decimal place with its own nine letters."""
    return "".join(letters[9 * power + digit - 1] for power, digit in _places(number))


def _with_units(digits: str, units: str, number: int) -> str:
    return "".join(digits[digit] + ["", *units][power] for power, digit in _places(number))


_SYSTEMS: dict[str, Callable[[Sequence[str], int], str]] = {
    "alphabetic": _alphabetic,
    "numeric": _numeric,
    "cyclic": lambda symbols, n: symbols[(n - 1) % len(symbols)],
    "fixed": lambda symbols, n: symbols[n - 1] if 0 < n <= len(symbols) else "",
    "symbolic": lambda symbols, n: (
        symbols[(n - 1) % len(symbols)] * -(-n // len(symbols)) if n <= MAX_SPELLED_NUMBER else ""
    ),
}
_PREDEFINED: dict[str, Callable[[int], str]] = {
    **{name: partial(numeral, number_format=word) for name, word in _AS_IN_WORD.items()},
    **{name: partial(_alphabetic, letters) for name, letters in _ALPHABETS.items()},
    **{name: partial(_letter_numeral, letters) for name, letters in _LETTER_NUMERALS.items()},
    **{
        name: partial(_numeric, [chr(ord(zero) + digit) for digit in range(10)])
        for name, zero in _ZEROS.items()
    },
    "korean-hangul-formal": partial(_with_units, "영일이삼사오육칠팔구", "십백천"),
    "korean-hanja-formal": partial(_with_units, "零壹貳參四五六七八九", "拾百仟"),
    "cjk-decimal": partial(_numeric, "〇一二三四五六七八九"),
}


class CounterStyles:
    """The predefined counter styles, and those of a page's `@counter-style` rules."""

    def __init__(self, own: Mapping[str, Descriptors]) -> None:
        self._own = own

    def number(self, value: int, name: str) -> str:
        """Return the value in a style, in digits if that cannot write it, or "" for a bullet."""
        if name in self._own:
            system, *arguments = self._words(name, "system") or ["symbolic"]
            if (symbols := self._words(name, "symbols")) and system in _SYSTEMS:
                first = int(arguments[0]) if arguments and arguments[0].isdigit() else 1
                return _SYSTEMS[system](symbols, value - first + 1) or str(value)
            name = arguments[0] if system == "extends" and arguments else "decimal"
        name = name.lower()
        return "" if name in _BULLETS else _PREDEFINED.get(name, str)(value) or str(value)

    def marker(self, value: int, name: str) -> str:
        """Return a list item's marker, such as "3. " or a bullet."""
        number = self.number(value, name) or "•" * (name.lower() != "none")
        if not any(map(str.isalnum, number)):
            return number
        suffix = self._words(name, "suffix") or [_SUFFIXES.get(name.partition("-")[0], ". ")]
        return "".join([*self._words(name, "prefix"), number, *suffix])

    def _words(self, name: str, descriptor: str) -> list[str]:
        tokens = self._own.get(name, {}).get(descriptor, [])
        return [t.value if t.type in ("string", "ident") else t.serialize() for t in tokens]
