"""Values as a cell shows them. xlfmt interprets the number format; this adds what it lacks.

Nothing that the cell holds is shown as nothing: where Excel draws `####`, hides a value or shortens
a long whole number to `4.00638E+12`, the number is written out.
"""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from xlfmt import format_value

# fmt: off
BUILT_IN = {
    1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00",
    5: "$#,##0;($#,##0)", 6: "$#,##0;($#,##0)",
    7: "$#,##0.00;($#,##0.00)", 8: "$#,##0.00;($#,##0.00)", 12: "# ?/?", 13: "# ??/??",
    15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy",
    18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 32: "h:mm", 33: "h:mm:ss",
    37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)",
    39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)",
    41: '#,##0;(#,##0);"-"', 42: '$#,##0;$(#,##0);$"-"',
    43: '#,##0.00;(#,##0.00);"-"', 44: '$#,##0.00;$(#,##0.00);$"-"',
    45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0",
    # These follow the viewer's region, which no file records. ISO reads rightly everywhere.
    22: "yyyy-mm-dd h:mm",
    **dict.fromkeys([14, *range(27, 32), *range(34, 37), *range(50, 59)], "yyyy-mm-dd"),
}
"""The formats that a file names by number alone."""
# fmt: on

_GENERAL_WIDTH = 11
_DAY = 86_400
_END_OF_9999 = 2_958_466
_LOCALE = re.compile(r"\[\$-[^\]]*\]")
_CURRENCY = re.compile(r"\[\$([^\]-]+)[^\]]*\]")
_LITERAL = r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]'
_CONDITION = re.compile(r"\[[<>=]")
_PROBE_SHOWN = re.compile(r"(\D*)1(,?)234,?567(\.0{1,10})?(\D*)")


class NumberFormat:
    def __init__(self, code: str, date1904: bool) -> None:
        # xlfmt takes a bare locale for a dollar sign, and a currency's letters for a date.
        code = _CURRENCY.sub(r'"\1"', _LOCALE.sub("", code))
        self._date1904 = date1904
        self._tick = _tick(code)
        self._code = _as_date(code) if self._tick else _as_amount(code)
        self._is_general = self._code.lower() in ("general", "standard", "@", "")
        self._shortcuts = {sign: self._shortcut(sign) for sign in (1, -1)}
        self.number: Callable[[float], str] = _general
        if not self._is_general:
            self.number = lru_cache(4096)(self._moment if self._tick else self._amount)

    def text(self, value: str) -> str:
        if "@" not in self._code or self._is_general:
            return value
        return str(format_value(value, self._code)) or value

    def _moment(self, value: float) -> str:
        if not abs(value) < _END_OF_9999 or (value < 0 and not self._date1904):
            return _general(value)
        days = abs(value)
        if self._tick > 1:
            # A clock without seconds shows the minute that has begun, where xlfmt rounds.
            days = round(days * _DAY) // self._tick * self._tick / _DAY
        return "-" * (value < 0) + self._interpreted(days)

    def _amount(self, value: float) -> str:
        if 1 <= abs(value) < 1e15 and (shortcut := self._shortcuts[1 if value > 0 else -1]):
            return shortcut(_significant(abs(value)))
        shown = self._interpreted(value)
        return _general(value) if shown.startswith("###") or (value and not shown) else shown

    def _interpreted(self, value: float) -> str:
        try:
            return " ".join(format_value(_significant(value), self._code, self._date1904).split())
        except (ArithmeticError, LookupError, ValueError):
            return _general(value)

    def _shortcut(self, sign: int) -> Callable[[Decimal], str] | None:
        """xlfmt parses the format anew for each value, which would be most of a big sheet's time.

        Amounts are nearly always fixed decimals between two texts. Learn those from one value, and
        use them if they give xlfmt's answer for others.
        """
        found = _PROBE_SHOWN.fullmatch(self._interpreted(sign * 1234567))
        if not found or _CONDITION.search(self._code):
            return None
        before, comma, decimals, after = found.groups("")
        step = Decimal("1" + decimals)

        def shown(value: Decimal) -> str:
            return f"{before}{value.quantize(step, ROUND_HALF_UP):{comma}f}{after}"

        probes = (1, 7.123456789, 98765432109.55)
        agrees = all(shown(_significant(n)) == self._interpreted(sign * n) for n in probes)
        return shown if agrees else None


def _as_date(code: str) -> str:
    # A slash stands for the region's separator, and only a dot is followed by a space.
    code = _outside_literals(r"(?<=[dm])/(?=\\? )", ".", code)
    # xlfmt has no imperial or Buddhist years, and drops the dots of dd.mm.yyyy.
    code = _outside_literals(r"g*e+(?![a-z])|b{2,4}", "yyyy", code)
    return _outside_literals(r"\.(?!0)", r"\.", code)


def _as_amount(code: str) -> str:
    """xlfmt takes a unit without quotation marks, as in `0.0 m²`, for a part of a date."""
    return re.sub(
        rf"(?i)({_LITERAL}|general)|[ymdhs]", lambda found: found[1] or f"\\{found[0]}", code
    )


def _outside_literals(pattern: str, replacement: str, code: str) -> str:
    return re.sub(rf"({_LITERAL})|{pattern}", lambda found: found[1] or replacement, code)


def _tick(code: str) -> int:
    """The seconds in the least unit that a date or time format shows; 0 for any other format."""
    letters = re.sub(rf"{_LITERAL}|am/pm|(?<=[s\]])\.0+", "", code.lower())
    if re.search("[0#?]|general", letters) or not re.search("[ymdhs]", letters):
        return 0
    if "s" in letters:
        return 1
    return 60 if re.search(r"h.*m|\[m", letters) else 3600


def _significant(value: float) -> Decimal:
    """Excel works to 15 digits, which hides binary noise: 0.1 + 0.2 is 0.3."""
    return Decimal(f"{value:.15g}")


def _general(value: float) -> str:
    digits = f"{value or 0:.15g}"
    if digits[-1].isalpha():
        return "#NUM!"
    if "e" not in digits and (len(digits) <= _GENERAL_WIDTH or abs(value) >= 1e9):
        return digits
    return str(format_value(value))
