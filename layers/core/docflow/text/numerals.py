"""Write a list's or a note's number in Roman numerals, letters or symbols."""

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def numeral(number: int, style: str) -> str:
    """`style` is Word's name for it (lowerRoman) or PowerPoint's (romanLcPeriod)."""
    style, text = style.lower(), str(number)
    if not 0 < number < 4000:
        return text
    if "roman" in style:
        text = ""
        for letters, value in _ROMAN.items():
            count, number = divmod(number, value)
            text += letters * count
    elif "letter" in style or "alpha" in style:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style == "chicago":
        text = "*†‡§"[(number - 1) % 4] * ((number + 3) // 4)
    return text.upper() if "upper" in style or "uc" in style else text
