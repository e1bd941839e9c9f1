"""Apply Excel's number formats. xlfmt interprets them, and this module corrects its gaps.

No value is lost to its format. Where Excel shows `####`, hides a value, or shortens a long whole
number to `4.00638E+12`, the number is written out.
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
    # These follow the viewer's region, which no file records. ISO 8601 is unambiguous.
    22: "yyyy-mm-dd h:mm",
    **dict.fromkeys([14, *range(27, 32), *range(34, 37), *range(50, 59)], "yyyy-mm-dd"),
}
"""The format codes that a file refers to by id, without storing them."""
# fmt: on

_GENERAL_WIDTH = 11
_SECONDS_PER_DAY = 86_400
_END_OF_9999 = 2_958_466
_LOCALE = re.compile(r"\[\$-[^\]]*\]")
_CURRENCY = re.compile(r"\[\$([^\]-]+)[^\]]*\]")
_LITERAL = r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]'
_CONDITION = re.compile(r"\[[<>=]")
_FORMATTED_PROBE = re.compile(r"(\D*)1(,?)234,?567(\.0{1,10})?(\D*)")


class NumberFormat:
    """A compiled format code, such as `#,##0.00` or `d-mmm-yy`."""

    def __init__(self, code: str, date1904: bool) -> None:
        # xlfmt takes a bare locale for a dollar sign, and a currency's letters for a date.
        code = _CURRENCY.sub(r'"\1"', _LOCALE.sub("", code))
        self._date1904 = date1904
        self._resolution = _resolution_seconds(code)
        self._code = _repair_date_code(code) if self._resolution else _repair_number_code(code)
        self._is_general = self._code.lower() in ("general", "standard", "@", "")
        self._fast_paths = {sign: self._build_fast_path(sign) for sign in (1, -1)}
        self.number: Callable[[float], str] = _format_general
        """Formats a number, which for a date or a time is a count of days."""
        if not self._is_general:
            self.number = lru_cache(4096)(
                self._format_date if self._resolution else self._format_number
            )

    def text(self, value: str) -> str:
        """Format a text value, by the code's `@` section if it has one."""
        if "@" not in self._code or self._is_general:
            return value
        return str(format_value(value, self._code)) or value

    def _format_date(self, value: float) -> str:
        if not abs(value) < _END_OF_9999 or (value < 0 and not self._date1904):
            return _format_general(value)
        days = abs(value)
        if self._resolution > 1:
            # Excel truncates to the smallest unit that it shows, where xlfmt rounds.
            days = (
                round(days * _SECONDS_PER_DAY)
                // self._resolution
                * self._resolution
                / _SECONDS_PER_DAY
            )
        return "-" * (value < 0) + self._call_xlfmt(days)

    def _format_number(self, value: float) -> str:
        if 1 <= abs(value) < 1e15 and (fast_path := self._fast_paths[1 if value > 0 else -1]):
            return fast_path(_to_15_digits(abs(value)))
        shown = self._call_xlfmt(value)
        return _format_general(value) if shown.startswith("###") or (value and not shown) else shown

    def _call_xlfmt(self, value: float) -> str:
        try:
            return " ".join(format_value(_to_15_digits(value), self._code, self._date1904).split())
        except (ArithmeticError, LookupError, ValueError):
            return _format_general(value)

    def _build_fast_path(self, sign: int) -> Callable[[Decimal], str] | None:
        """Return a quick formatter for numbers of this sign, or None if the format is too complex.

        xlfmt parses the code again for each value, which would be most of a big sheet's time. Most
        formats are fixed decimals between two strings. These are learnt from one probe value, and
        used if they give xlfmt's result for three others.
        """
        found = _FORMATTED_PROBE.fullmatch(self._call_xlfmt(sign * 1234567))
        if not found or _CONDITION.search(self._code):
            return None
        before, comma, decimals, after = found.groups("")
        step = Decimal("1" + decimals)

        def format_fixed(value: Decimal) -> str:
            return f"{before}{value.quantize(step, ROUND_HALF_UP):{comma}f}{after}"

        probes = (1, 7.123456789, 98765432109.55)
        agrees = all(format_fixed(_to_15_digits(n)) == self._call_xlfmt(sign * n) for n in probes)
        return format_fixed if agrees else None


def _repair_date_code(code: str) -> str:
    # A slash stands for the region's separator, and only a dot is followed by a space.
    code = _replace_outside_literals(r"(?<=[dm])/(?=\\? )", ".", code)
    # xlfmt has no imperial or Buddhist years, and drops the dots of dd.mm.yyyy.
    code = _replace_outside_literals(r"g*e+(?![a-z])|b{2,4}", "yyyy", code)
    return _replace_outside_literals(r"\.(?!0)", r"\.", code)


def _repair_number_code(code: str) -> str:
    """Escape a bare unit, as in `0.0 m²`, which xlfmt would take for part of a date."""
    return re.sub(
        rf"(?i)({_LITERAL}|general)|[ymdhs]", lambda found: found[1] or f"\\{found[0]}", code
    )


def _replace_outside_literals(pattern: str, replacement: str, code: str) -> str:
    return re.sub(rf"({_LITERAL})|{pattern}", lambda found: found[1] or replacement, code)


def _resolution_seconds(code: str) -> int:
    """Return the seconds in the smallest unit of a date or time format, or 0 for other formats."""
    letters = re.sub(rf"{_LITERAL}|am/pm|(?<=[s\]])\.0+", "", code.lower())
    if re.search("[0#?]|general", letters) or not re.search("[ymdhs]", letters):
        return 0
    if "s" in letters:
        return 1
    return 60 if re.search(r"h.*m|\[m", letters) else 3600


def _to_15_digits(value: float) -> Decimal:
    """Round to Excel's precision, which hides binary noise: 0.1 + 0.2 is 0.3."""
    return Decimal(f"{value:.15g}")


def _format_general(value: float) -> str:
    digits = f"{value or 0:.15g}"
    if digits[-1].isalpha():
        return "#NUM!"
    if "e" not in digits and (len(digits) <= _GENERAL_WIDTH or abs(value) >= 1e9):
        return digits
    return str(format_value(value))
