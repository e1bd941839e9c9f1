"""Write a time in ISO 8601, as precisely as the file gives it and with the offset that it gives."""

import re
from datetime import date, datetime

_FIRST_YEAR, _LAST_YEAR = 1602, 2100
_EPOCHS = (date(1899, 12, 31), date(1904, 1, 1), date(1970, 1, 1), date(1980, 1, 1))
"""What a time of zero stands for, give or take a day. Windows' own, 1601, is before the first."""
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


def iso_time(stored: str | datetime) -> str | None:
    """Return the time, or None if it is in no known form, is impossible or stands for no time."""
    try:
        if isinstance(stored, datetime):
            text = stored.isoformat(timespec="seconds")
        else:
            text = _parse(" ".join(stored.strip()[:_MAX_CHARS].split()))
        is_zero = text[7:] and any(
            abs((date.fromisoformat(text[:10]) - epoch).days) <= 1 for epoch in _EPOCHS
        )
        return text if _FIRST_YEAR <= int(text[:4]) <= _LAST_YEAR and not is_zero else None
    except (ValueError, OverflowError):
        return None


def _parse(text: str) -> str:
    if text[10:11] == "T" and text[19:] == "Z":  # As Office writes it.
        return datetime.fromisoformat(text).isoformat()
    if found := re.fullmatch(_NUMERIC, text, re.IGNORECASE):
        return _from_numbers(**found.groupdict(""))
    if found := re.fullmatch(_WRITTEN, text, re.IGNORECASE):
        months = (
            n for n, name in enumerate(_MONTHS.split(), 1) if name.startswith(found[2].lower())
        )
        return _from_numbers(found[4], str(next(months, 0)), found[1] or found[3] or "")
    from email.utils import parsedate_to_datetime

    return parsedate_to_datetime(text.replace(" -0000", " +0000")).isoformat()


def _from_numbers(year: str, month: str, day: str, **clock: str) -> str:
    whole = date(int(year), int(month or 1), int(day or 1)).isoformat()
    if not clock.get("hour"):
        return whole if day else whole[:7] if month else whole[:4]
    hour, half = int(clock["hour"]), clock["half"].upper()
    hour = hour % 12 + 12 * (half == "PM") if half else hour
    time = f"{whole}T{hour:02}:{clock['minute']}:{clock['second'] or '00'}{_offset(clock['zone'])}"
    return datetime.fromisoformat(time).isoformat()


def _offset(zone: str) -> str:
    if not zone.startswith(("+", "-")):
        return zone and "+00:00"
    digits = zone[1:].replace(":", "").replace("'", "")
    return zone[0] + (digits.zfill(4) if len(digits) > 2 else digits.zfill(2))
