"""Spell a whole number from 1 to 9999 in the languages that Word's number formats name."""

_ENGLISH = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_ENGLISH_TENS = "zero ten twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH_ORDINAL_ENDINGS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "ve": "fth",
    "eight": "eighth",
    "nine": "ninth",
    "y": "ieth",
    "": "th",
}
_HINDI = (
    "शून्य एक दो तीन चार पाँच छह सात आठ नौ दस ग्यारह बारह तेरह चौदह पंद्रह सोलह सत्रह अठारह उन्नीस "
    "बीस इक्कीस बाईस तेईस चौबीस पच्चीस छब्बीस सत्ताईस अट्ठाईस उनतीस "
    "तीस इकतीस बत्तीस तैंतीस चौंतीस पैंतीस छत्तीस सैंतीस अड़तीस उनतालीस "
    "चालीस इकतालीस बयालीस तैंतालीस चौवालीस पैंतालीस छियालीस सैंतालीस अड़तालीस उनचास "
    "पचास इक्यावन बावन तिरपन चौवन पचपन छप्पन सत्तावन अट्ठावन उनसठ "
    "साठ इकसठ बासठ तिरसठ चौंसठ पैंसठ छियासठ सड़सठ अड़सठ उनहत्तर "
    "सत्तर इकहत्तर बहत्तर तिहत्तर चौहत्तर पचहत्तर छिहत्तर सतहत्तर अठहत्तर उन्यासी "
    "अस्सी इक्यासी बयासी तिरासी चौरासी पचासी छियासी सत्तासी अट्ठासी नवासी "
    "नब्बे इक्यानवे बानवे तिरानवे चौरानवे पचानवे छियानवे सत्तानवे अट्ठानवे निन्यानवे"
)
_THAI = "ศูนย์ หนึ่ง สอง สาม สี่ ห้า หก เจ็ด แปด เก้า"
_VIETNAMESE = "không một hai ba bốn năm sáu bảy tám chín"
_KOREAN_ONES = ("", "하나", "둘", "셋", "넷", "다섯", "여섯", "일곱", "여덟", "아홉")
_KOREAN_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")


def english(number: int) -> str:
    """Return `twenty-one` for 21."""
    hundreds, rest = _hundreds(number, _ENGLISH, "thousand", "hundred"), number % 100
    if rest < 20:
        return " ".join(hundreds + _word(_ENGLISH, rest))
    return " ".join(
        [*hundreds, "-".join(_word(_ENGLISH_TENS, rest // 10) + _word(_ENGLISH, rest % 10))]
    )


def english_ordinal(number: int) -> str:
    """Return `twenty-first` for 21."""
    words = english(number)
    ending = next(filter(words.endswith, _ENGLISH_ORDINAL_ENDINGS), "")
    return words.removesuffix(ending) + _ENGLISH_ORDINAL_ENDINGS[ending]


def hindi(number: int) -> str:
    """Return `इक्कीस` for 21."""
    return " ".join(_hundreds(number, _HINDI, "हज़ार", "सौ") + _word(_HINDI, number % 100))


def thai(number: int) -> str:
    """Return `ยี่สิบเอ็ด` for 21."""
    tens, ones = divmod(number % 100, 10)
    words = _hundreds(number, _THAI, "พัน", "ร้อย")
    words += {0: [], 1: ["สิบ"], 2: ["ยี่สิบ"]}.get(tens, [*_word(_THAI, tens), "สิบ"])
    return "".join(words + (["เอ็ด"] if ones == 1 and words else _word(_THAI, ones)))


def vietnamese(number: int) -> str:
    """Return `hai mươi mốt` for 21."""
    tens, ones = divmod(number % 100, 10)
    words = _hundreds(number, _VIETNAMESE, "nghìn", "trăm")
    gap = ["lẻ"] if words and ones else []
    words += {0: gap, 1: ["mười"]}.get(tens, [*_word(_VIETNAMESE, tens), "mươi"])
    text = " ".join(words + _word(_VIETNAMESE, ones))
    return text.replace("ươi một", "ươi mốt").replace("i năm", "i lăm")


def native_korean(number: int) -> str:
    """Return `스물하나` for 21. These words end at 99."""
    return _KOREAN_TENS[number // 10] + _KOREAN_ONES[number % 10]


def _hundreds(number: int, digits: str, thousand: str, hundred: str) -> list[str]:
    """Return the words for the thousands and the hundreds of a number."""
    places = ((number // 1000, thousand), (number // 100 % 10, hundred))
    return [word for count, unit in places if count for word in (*_word(digits, count), unit)]


def _word(words: str, number: int) -> list[str]:
    """Return a list of the word for the number, which is empty for 0."""
    return [words.split()[number]] if number else []
