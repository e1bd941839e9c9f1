"""Put an event's times and recurrence into words, the same for iCalendar and for Outlook."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta, timezone
from typing import NamedTuple

WEEKDAYS = {
    "SU": "Sunday", "MO": "Monday", "TU": "Tuesday", "WE": "Wednesday",
    "TH": "Thursday", "FR": "Friday", "SA": "Saturday",
}  # fmt: skip
_MONTHS = {str(month): f"{date(2000, month, 1):%B}" for month in range(1, 13)}
_UNITS = {
    "SECONDLY": "second", "MINUTELY": "minute", "HOURLY": "hour", "DAILY": "day",
    "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year",
}  # fmt: skip
_ORDINALS = {"1": "first", "2": "second", "3": "third", "4": "fourth", "5": "fifth", "-1": "last"}
_NUMBERED_DAY = re.compile(r"([+-]?\d+)?(\w\w)")


class Time(NamedTuple):
    """A day, or a time on the clock of the zone that `zone` names."""

    value: date
    zone: str = ""

    def __str__(self) -> str:
        day = f"{self.value:%A} {self.value.day} {self.value:%B} {self.value.year}"
        return f"{day}, {self.clock}" if self.clock else day

    @property
    def clock(self) -> str:
        """The time of day with its zone. A whole day has none."""
        if not isinstance(self.value, datetime):
            return ""
        clock = self.value.time().isoformat("seconds" if self.value.second else "minutes")
        return f"{clock} ({self.zone})" if self.zone else clock


def zone_label(name: str, offset: timedelta | None) -> str:
    """Return a zone's name with its offset at the time, as "Standard Time" names summers too."""
    utc = "" if offset is None else timezone(offset).tzname(None)
    return ", ".join(filter(None, dict.fromkeys([name, utc])))


def period(start: Time, end: Time | None) -> str:
    """Describe when an event is. The `end` of whole days is the day after the last."""
    if not start.clock:
        if end and end.value.toordinal() > start.value.toordinal() + 1:
            return f"{start} to {Time(date.fromordinal(end.value.toordinal() - 1))}, all day"
        return f"{start}, all day"
    if end is None or end == start:
        return str(start)
    if end.clock and (start.value.toordinal(), start.zone) == (end.value.toordinal(), end.zone):
        return f"{Time(start.value)} to {end.clock}"
    return f"{start} to {end}"


def recurrence(rule: Mapping[str, str]) -> str:
    """Describe the parts of an iCalendar RRULE, whose UNTIL is already in words."""
    rest = dict(rule)
    unit, interval = _UNITS.get(rest.pop("FREQ", ""), "period"), rest.pop("INTERVAL", "1")
    words = [f"every {unit}" if interval == "1" else f"every {interval} {unit}s", *_days(rest)]
    if months := rest.pop("BYMONTH", ""):
        words.append("in " + ", ".join(_MONTHS.get(m.lstrip("0"), m) for m in months.split(",")))
    clauses = [" ".join(words)]
    if count := rest.pop("COUNT", ""):
        clauses.append("once" if count == "1" else f"{count} times")
    if until := rest.pop("UNTIL", ""):
        clauses.append(f"until {until}")
    rest.pop("WKST", None)
    return ", ".join([*clauses, *(f"{name}={value}" for name, value in rest.items())])


def _days(rule: dict[str, str]) -> Iterator[str]:
    """Describe the parts of a rule that choose days, and remove them from it."""
    if weekdays := rule.pop("BYDAY", ""):
        names = [_weekday(code) for code in weekdays.split(",")]
        if positions := rule.pop("BYSETPOS", ""):
            yield f"on the {' and '.join(map(_ordinal, positions.split(',')))} {' or '.join(names)}"
        else:
            yield f"on {', '.join(names)}"
    if days := rule.pop("BYMONTHDAY", ""):
        names = [f"the {_ordinal(d)} day" if "-" in d else f"day {d}" for d in days.split(",")]
        yield f"on {', '.join(names)}"


def _weekday(code: str) -> str:
    if not (found := _NUMBERED_DAY.fullmatch(code.strip())):
        return code
    name = WEEKDAYS.get(found[2], found[2])
    return f"the {_ordinal(found[1])} {name}" if found[1] else name


def _ordinal(number: str) -> str:
    if known := _ORDINALS.get(number := number.lstrip("+")):
        return known
    return f"{_ordinal(number.lstrip('-'))} to last" if number.startswith("-") else f"no. {number}"
