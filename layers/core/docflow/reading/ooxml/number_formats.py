"""Apply Excel's number formats. xlfmt interprets them, and this module corrects its gaps.

Where Excel shows `####`, hides a value, or shortens a long whole number to `4.00638E+12`, the
number is written out. `blanks` tells whether Excel hides it.

xlfmt parses the code again for each value, which would be most of a big sheet's time. So the
usual codes have shortcuts, each of which is used only if it gives xlfmt's result for a few probes.
"""

import operator
import re
import time
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property, lru_cache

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

# How each field of the probe, Saturday 3 February 2001 at 16:05:06, may be shown.
_STRFTIME_FIELDS = {
    "2001": "%Y", "01": "%y", "February": "%B", "Feb": "%b", "02": "%m", "2": "%-m",
    "Saturday": "%A", "Sat": "%a", "03": "%d", "3": "%-d", "16": "%H", "04": "%I", "4": "%-I",
    "05": "%M", "06": "%S", "PM": "%p", "%": "%%",
}

# xlfmt lacks other calendars and eras, and the East Asian codes for weekdays and halves of days.
_EASTERN_DATE_PARTS = {
    "^B[12]": "", "g*e+(?![a-z])|b{2,4}": "yyyy", "aaaa": "dddd", "aaa": "ddd",
    "上午/下午": "AM/PM",
}
# fmt: on

COMPARISONS: dict[str, Callable[..., bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_OVERFLOW = "###"
_SECONDS_PER_DAY = 86_400
_MARCH_1900, _START_OF_1970, _END_OF_9999, _DAYS_TO_1904 = 61, 25_569, 2_958_466, 1462
_DATE_PROBES = (36925 + 57906 / 86400, 45656 + 1845 / 86400, 41202 + 45296 / 86400)
_LOCALE = re.compile(r"\[\$-[^\]]*\]")
_CURRENCY = re.compile(r"\[\$([^\]-]+)[^\]]*\]")
_LOCAL_GENERAL = re.compile("G/(?:通用格式|標準|표준)|^standard$", re.IGNORECASE)
_LITERAL = r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]'
_SECTION = re.compile(rf"(?:^|;)((?:{_LITERAL}|[^;])*)")
_CONDITION = r"\[ *(<[>=]?|>=?|=) *([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) *\]"
_COLOUR = r"\[(black|blue|cyan|green|magenta|red|white|yellow|color *\d+)\]"
_FORMATTED_PROBE = re.compile(r"(\D*)1(,?)234,?567(\.0{1,10})?(\D*)")

_Formatter = Callable[[float], str]


class NumberFormat:
    """A format code, such as `#,##0.00` or `d-mmm-yy`. It is compiled when it is first used."""

    def __init__(self, code: str, date1904: bool) -> None:
        # xlfmt takes a bare locale for a dollar sign, and a currency's letters for a date.
        code = _CURRENCY.sub(r'"\1"', _LOCALE.sub("", _LOCAL_GENERAL.sub("General", code)))
        sections = [_Section(each, date1904) for each in _SECTION.findall(code or "General")[:4]]
        has_text_section = len(sections) == 4 or "@" in re.sub(_LITERAL, "", sections[-1].code)
        self._for_text = sections.pop() if has_text_section else _Section("@", date1904)
        self._sections = sections or [_Section("General", date1904)]
        if len(sections) > 1:
            first, second = sections[:2]
            first.condition = first.condition or (">=" if len(sections) == 2 else ">", 0)
            second.condition = second.condition or (("<", 0) if len(sections) == 3 else None)

    @cached_property
    def number(self) -> _Formatter:
        """Formats a number, which for a date or a time is a count of days."""
        first, format_any = self._sections[0], lru_cache(4096)(self._format_number)
        if len(self._sections) == 1 and first.is_general:
            return _format_general
        if first.condition not in (None, (">", 0), (">=", 0)):
            return format_any
        if first.is_date:
            shortcut = first.date_shortcut(format_any)
            return lru_cache(4096)(shortcut) if shortcut else format_any
        return first.fixed_shortcut(format_any) or format_any

    def text(self, value: str) -> str:
        """Format a text value, by the code's section for text."""
        section = self._for_text
        if section.code == "@" or section.is_blank:
            return value
        return str(format_value(value, f";;;{section.code}"))

    def blanks(self, value: float | str) -> bool:
        """Whether the format hides the value, as `;;;` does. To leave out zeros is not to hide."""
        return self._section(value or 1).is_blank

    def colour(self, value: float | str) -> str | None:
        """Return the colour that the code gives the value, in lower case: `red`, `color10`."""
        return self._section(value).colour

    @cached_property
    def colours(self) -> set[str]:
        """The colours that the code names."""
        return {each.colour for each in (*self._sections, self._for_text) if each.colour}

    @cached_property
    def is_plain(self) -> bool:
        """Whether it blanks no value, and leaves text as it is."""
        has_blank = any(each.is_blank for each in (*self._sections, self._for_text))
        return not has_blank and self.text("a").strip() == "a"

    def _section(self, value: float | str) -> "_Section":
        if isinstance(value, str):
            return self._for_text
        for section in self._sections:
            if not section.condition:
                return section
            if COMPARISONS[section.condition[0]](value, section.condition[1]):
                return section
        return _GENERAL

    @cached_property
    def _signed_sections(self) -> set["_Section"]:
        """The sections that take positive numbers too. The others show their own minus, if any."""
        limits = [0, *(abs(each.condition[1]) for each in self._sections if each.condition)]
        probes = (limit + step for limit in limits for step in (-1e-6, 0, 1e-6, 1))
        return {_GENERAL, *(self._section(probe) for probe in probes if probe > 0)}

    def _format_number(self, value: float) -> str:
        section = self._section(value)
        shown = section.format(abs(value))
        if shown.startswith(_OVERFLOW) or (value < 0 and section.refuses_negatives):
            return _format_general(value)
        if section.is_blank and self.blanks(value):
            return _format_general(value)
        if value >= 0 or section not in self._signed_sections:
            return shown
        return shown if shown == section.zero and not section.is_date else "-" + shown


class _Section:
    """The part of a code that is for positive numbers, for negative ones, for zero or for text."""

    def __init__(self, code: str, date1904: bool) -> None:
        self.condition: tuple[str, float] | None = None
        self.colour: str | None = None
        self.code = re.sub(rf'(?i){_CONDITION}|{_COLOUR}|"[^"]*"|\\.', self._take_bracket, code)
        self.is_general = self.code.lower() == "general" and not self.condition
        self.is_blank = not re.sub(r'[_*].|" *"|\\? ', "", self.code)
        self._date1904 = date1904
        self._resolution = _resolution_seconds(self.code)
        self.is_date = bool(self._resolution)
        self.refuses_negatives = self.is_date and not date1904

    def _take_bracket(self, found: re.Match[str]) -> str:
        if found[1]:
            self.condition = found[1], float(found[2])
        elif found[3]:
            self.colour = found[3].lower()
        return "" if found.lastindex else found[0]

    @cached_property
    def format(self) -> _Formatter:
        """Formats a number that is not negative."""
        if self.is_blank:
            return lambda _: ""
        if self.code.lower() == "general":
            return _format_general
        if self.is_date:
            return self.date_shortcut(self._format_date) or self._format_date
        return self.fixed_shortcut(self._call_xlfmt) or self._call_xlfmt

    @cached_property
    def zero(self) -> str:
        """What zero is shown as."""
        return self.format(0.0)

    @cached_property
    def _repaired(self) -> str:
        return (_repair_date_code if self.is_date else _repair_number_code)(self.code)

    def _call_xlfmt(self, value: float) -> str:
        try:
            shown = format_value(_to_15_digits(value), self._repaired, self._date1904)
        except (ArithmeticError, LookupError, ValueError):
            return _OVERFLOW
        return " ".join(shown.split())

    def _format_date(self, days: float) -> str:
        if not days < _END_OF_9999:
            return _OVERFLOW
        if self._resolution > 1:
            # Excel truncates to the smallest unit that it shows, where xlfmt rounds.
            units = round(days * _SECONDS_PER_DAY) // self._resolution
            days = units * self._resolution / _SECONDS_PER_DAY
        return self._call_xlfmt(days)

    def date_shortcut(self, otherwise: _Formatter) -> _Formatter | None:
        """Learn a `strftime` template from how one moment is shown."""
        offset = _DAYS_TO_1904 * self._date1904
        probes = [probe - offset for probe in _DATE_PROBES]
        shown = self._format_date(probes[0])
        template = re.sub("|".join(_STRFTIME_FIELDS), lambda f: _STRFTIME_FIELDS[f[0]], shown)
        if not re.search("(?i)hh", self.code):
            template = template.replace("%H", "%-H")
        # Excel counts a 29 February 1900. A time of day does not mind.
        start = _MARCH_1900 if re.search("%-?[YyBbmAad]", template) else 0
        end, epoch = _END_OF_9999 - offset - 1, (offset - _START_OF_1970) * _SECONDS_PER_DAY

        def format_date(days: float) -> str:
            if not start < days < end:
                return otherwise(days)
            return time.strftime(template, time.gmtime(round(days * _SECONDS_PER_DAY) + epoch))

        probes.append(probes[0] + 0.3 / _SECONDS_PER_DAY)
        agrees = (
            bool(template)
            and template.isprintable()
            and all(format_date(probe) == self._format_date(probe) for probe in probes)
        )
        return format_date if agrees else None

    def fixed_shortcut(self, otherwise: _Formatter) -> _Formatter | None:
        """Learn a fixed number of decimals between two strings from how one number is shown."""
        scale = 100 if "%" in re.sub(_LITERAL, "", self.code) else 1
        if not (found := _FORMATTED_PROBE.fullmatch(self._call_xlfmt(1234567 / scale))):
            return None
        before, comma, decimals, after = found.groups("")
        step, places = Decimal("1" + decimals), len(decimals[1:])
        spec, steps_in_one = f"{comma}.{places}f", scale * 10**places
        smallest = 0 if "0" + decimals in self._call_xlfmt(0) else 1  # `#.00` has no leading zero.

        def format_fixed(value: float) -> str:
            steps = value * steps_in_one
            if not (smallest < value and steps < 1e25):
                return otherwise(value)
            if steps < 1e11 and abs(steps % 1 - 0.5) > 0.001:
                return f"{before}{value * scale:{spec}}{after}"
            # Python rounds the binary value, and Excel rounds 15 decimal digits half up.
            rounded = (_to_15_digits(value) * scale).quantize(step, ROUND_HALF_UP)
            return f"{before}{rounded:{spec}}{after}"

        probes = (0.00123, 1, 7.123456789, 98765432109.55)
        agrees = all(format_fixed(n) == self._call_xlfmt(n) for n in probes if n > smallest)
        return format_fixed if agrees else None


def _repair_date_code(code: str) -> str:
    # A slash stands for the region's separator, and only a dot is followed by a space.
    code = _replace_outside_literals(r"(?<=[dm])/(?=\\? )", ".", code)
    for pattern, western in _EASTERN_DATE_PARTS.items():
        code = _replace_outside_literals(pattern, western, code)
    # xlfmt drops the dots of dd.mm.yyyy.
    return _replace_outside_literals(r"\.(?!0)", r"\.", code)


def _repair_number_code(code: str) -> str:
    """Rewrite the forms for which xlfmt would give another number."""
    # Only a space parts a whole number from its fraction, and not the dash of `#-?/?`.
    code = re.sub(rf"(?<=[0#?])(?:{_LITERAL}|[^0#?,./\\\"])++(?=[0#?]+/[\d#?])", " ", code)
    # Commas divide by 1,000 only after the decimals, and not in `0,.0`.
    code = re.sub(rf"({_LITERAL})|(,++)(\.[0#?]+)", r"\1\3\2", code)
    # A bare unit, as in `0.0 m²` or `0 EUR`, is taken for part of a date.
    return re.sub(
        rf"(?i)({_LITERAL}|general|e[-+])|[ymdhsebg]",
        lambda found: found[1] or f"\\{found[0]}",
        code,
    )


def _replace_outside_literals(pattern: str, replacement: str, code: str) -> str:
    return re.sub(rf"({_LITERAL})|{pattern}", lambda found: found[1] or replacement, code)


def _resolution_seconds(code: str) -> int:
    """Return the seconds in the smallest unit of a date or time format, or 0 for other formats."""
    letters = re.sub(rf"{_LITERAL}|am/pm|(?<=[s\]])\.0+", "", code.lower())
    if re.search("[0#?]|general", letters) or not re.search("[ymdhs]|aaa", letters):
        return 0
    if "s" in letters:
        return 1
    return 60 if re.search(r"h.*m|\[m", letters) else 3600


def _to_15_digits(value: float) -> Decimal:
    """Round to Excel's precision, which hides binary noise: 0.1 + 0.2 is 0.3."""
    return Decimal(f"{value:.15g}")


def _format_general(value: float) -> str:
    if not value % 1 and -1e15 < value < 1e15:
        return str(int(value))
    size = abs(value)
    if 1 <= size < 1e9:
        return f"{value:.10g}"
    if 1e-4 <= size < 1:
        return f"{value:.9f}".rstrip("0").rstrip(".")
    digits = f"{value:.15g}"
    if digits[-1].isalpha():
        return "#NUM!"
    return digits if "e" not in digits and size >= 1 else str(format_value(value))


_GENERAL = _Section("General", False)
