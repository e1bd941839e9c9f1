"""Write a time in ISO 8601, as precisely as the file gives it and with the offset that it gives.

Importing `datetime` would add over 1% to the time that a small Office file takes.
"""

import re

_YEARS = range(1602, 2101)
_DAYS_IN_MONTH = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_ZERO_DAYS = (
    *("1899-12-30", "1899-12-31", "1900-01-01", "1903-12-31", "1904-01-01"),
    *("1969-12-31", "1970-01-01", "1979-12-31", "1980-01-01"),
)
"""What a time of zero stands for, in one zone or another. Windows' own is in 1601."""
_MAX_CHARS = 100

# Compiling these takes milliseconds, so it is left until a file needs one.
_NUMERIC = (
    # The forms of PDF, EXIF, YAML and Org, and any other that starts with the year.
    r"[<\[]?(?:D:)?(?P<year>\d{4})(?:[-:/.]?(?P<month>\d\d?)(?:[-:/.]?(?P<day>\d\d?)"
    r"(?: [^\W\d]{2,3}\b\.?)?(?:[T ;]*(?P<hour>\d\d?):?(?P<minute>\d\d)(?::?(?P<second>\d\d))?"
    r"[.,]?\d* ?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d?(?:[:']?\d\d)?)?.*)?)?)?[>\]Z]?"
)
_WRITTEN = (
    r"(?:\w+,? )??(?:(\d\d?)(?:st|nd|rd|th|\.)? )?([a-z]{3,9})\.? (?:(\d\d?)\w{0,2},? )?(\d{4})"
)
_MONTHS = "january february march april may june july august september october november december"


def iso_time(stored: str) -> str | None:
    """Return the time, or None if it is in no known form, is impossible or stands for no time."""
    try:
        time = _parse(" ".join(stored.strip()[:_MAX_CHARS].split()))
    except (ValueError, OverflowError):
        return None
    return None if time.startswith(_ZERO_DAYS) else time


def _parse(text: str) -> str:
    if text[4::3] == "--T::Z":  # As Office writes it.
        year, month, day, *clock = text[:4], *(text[at : at + 2] for at in range(5, 18, 3))
        return f"{_date(year, month, day)}T{_clock(*clock)}+00:00"
    if found := re.fullmatch(_NUMERIC, text, re.IGNORECASE):
        date = _date(*found.group("year", "month", "day"))
        if not found["hour"]:
            return date
        clock_text = _clock(*found.group("hour", "minute", "second", "half"))
        return f"{date}T{clock_text}{_offset(found['zone'] or '')}"
    if found := re.fullmatch(_WRITTEN, text, re.IGNORECASE):
        months = enumerate(_MONTHS.split(), 1)
        number = next((n for n, name in months if name.startswith(found[2].lower())), 0)
        return _date(found[4], str(number), found[1] or found[3])
    from email.utils import parsedate_to_datetime

    return _parse(parsedate_to_datetime(text.replace(" -0000", " +0000")).isoformat())


def _date(year: str, month: str | None, day: str | None) -> str:
    parts = [_number(year, _YEARS)]
    if month:
        parts.append(_number(month, range(1, 13)))
    if month and day:
        is_leap = int(year) % 4 == 0 and (int(year) % 100 != 0 or int(year) % 400 == 0)
        last = _DAYS_IN_MONTH[int(month) - 1] + (is_leap and int(month) == 2)
        parts.append(_number(day, range(1, last + 1)))
    return "-".join(parts)


def _clock(hour: str, minute: str, second: str | None, half: str | None = None) -> str:
    if half:
        hour = str(int(hour) % 12 + 12 * (half.upper() == "PM"))
    return ":".join(
        (_number(hour, range(24)), *(_number(n or "0", range(60)) for n in (minute, second)))
    )


def _offset(zone: str) -> str:
    if zone.isalpha() or not zone.strip("+-0:'"):
        return zone and "+00:00"
    digits = zone[1:].replace(":", "").replace("'", "")
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
    return f"{zone[0]}{_number(hours, range(24))}:{_number(minutes, range(60))}"


def _number(digits: str, allowed: range) -> str:
    if int(digits) not in allowed:
        raise ValueError("out of range")
    return f"{int(digits):02}"
