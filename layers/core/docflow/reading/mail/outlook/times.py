"""Read Outlook's time zones and recurrence patterns ([MS-OXOCAL]). Its times are stored in UTC."""

import re
from calendar import monthrange
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

from docflow.model.errors import Rejected
from docflow.reading.mail import schedule
from docflow.reading.mail.message import Fields
from docflow.reading.mail.outlook.cursor import Cursor
from docflow.reading.mail.outlook.properties import Properties
from docflow.reading.mail.schedule import Time

_START_ZONE, _END_ZONE, _SERIES_ZONE, _OLD_ZONE, _ZONE_NAME = 0x825E, 0x825F, 0x8260, 0x8233, 0x8234
_DAMAGE = (Rejected, ValueError, OverflowError, IndexError)
_MINUTES_A_DAY, _LAST = 1440, 5
_YEARLY = 0x200D
_BY_DAY, _BY_WEEK, _BY_DAY_OF_MONTH, _BY_NTH_WEEKDAY, _BY_END_OF_MONTH = range(5)
_ENDS_ON_DATE, _ENDS_AFTER_COUNT = 0x2021, 0x2022


def local(time: datetime, item: Properties, is_end: bool = False) -> Time:
    """Return a time on the clock of the item's zone, or in UTC if it has none."""
    if time.tzinfo is None:
        return Time(time)
    utc = time.replace(tzinfo=None)
    with suppress(*_DAMAGE):
        name, rule = _zone(item, utc.year, is_end)
        offset = _offset(utc, rule)
        return Time(utc + offset, schedule.zone_label(name, offset))
    return Time(utc, "UTC")


def whole_day(midnight: datetime) -> Time:
    """Return the day that starts at this moment in some zone, from UTC-10 to UTC+13."""
    # A birthday may instead be stored as 11:59 UTC of its own day.
    return Time((midnight + timedelta(hours=12 if midnight.minute else 13)).date())


def _zone(item: Properties, year: int, is_end: bool) -> tuple[str, Sequence[int]]:
    """Return a zone's name and its rule for a year: three biases, and two dates of change."""
    keys = (_END_ZONE, _START_ZONE, _SERIES_ZONE) if is_end else (_START_ZONE, _SERIES_ZONE)
    if not (definition := next(filter(None, map(item.binary, keys)), b"")):
        name = re.sub(r"^\((?:UTC|GMT)[^)]*\) *", "", item.text(_ZONE_NAME))
        return name, Cursor(item.binary(_OLD_ZONE)).unpack("3i2x8H2x8H")
    cursor = Cursor(definition)
    name = cursor.take(2 * cursor.unpack("6xH")[0]).decode("utf-16le", "replace")
    rules = [cursor.unpack("6xH14x3i16H") for _ in range(cursor.unpack("H")[0])]
    return name, [rules[0], *(rule for rule in rules if rule[0] <= year)][-1][1:]


def _offset(utc: datetime, rule: Sequence[int]) -> timedelta:
    standard, daylight = (timedelta(minutes=-rule[0] - bias) for bias in rule[1:3])
    if not rule[4]:  # The change to standard time has no month.
        return standard
    end, start = _change(utc.year, rule[3:11]) - daylight, _change(utc.year, rule[11:]) - standard
    is_summer = start <= utc < end if start < end else not end <= utc < start
    return daylight if is_summer else standard


def _change(year: int, system_time: Sequence[int]) -> datetime:
    _, month, weekday, week, hour, minute, *_ = system_time
    first_weekday, length = monthrange(year, month)
    first = 1 + (weekday - 1 - first_weekday) % 7  # Windows counts from Sunday, Python from Monday.
    days = range(first, length + 1, 7)
    return datetime(year, month, days[-1 if week == _LAST else week - 1], hour, minute)


def recurrence(pattern: bytes) -> Fields:
    """Describe a recurrence pattern and its exceptions. One that cannot be parsed gives nothing."""
    with suppress(*_DAMAGE):
        cursor = Cursor(pattern)
        frequency, kind, period, follows_completion = cursor.unpack("4xHH6xII")
        rule = _rule(kind, period, cursor)
        ending, count = cursor.unpack("II4x")
        removed = {_day(cursor.uint32()) for _ in range(cursor.uint32())}
        changed = {_day(cursor.uint32()) for _ in range(cursor.uint32())}
        first, last = map(_day, cursor.unpack("II"))
        if frequency == _YEARLY:
            rule |= {"FREQ": "YEARLY", "INTERVAL": str(period // 12), "BYMONTH": str(first.month)}
        if ending == _ENDS_AFTER_COUNT:
            rule["COUNT"] = str(count)
        elif ending == _ENDS_ON_DATE:
            rule["UNTIL"] = str(Time(last))
        note = ", counted from each completion" if follows_completion else ""
        return [
            ("Repeats", schedule.recurrence(rule) + note),
            ("Also on", "; ".join(str(Time(day)) for day in sorted(changed - removed))),
            ("Except on", "; ".join(str(Time(day)) for day in sorted(removed - changed))),
        ]
    return []


def _rule(kind: int, period: int, cursor: Cursor) -> dict[str, str]:
    """Return the parts of an iCalendar RRULE for a kind of pattern."""
    if kind == _BY_DAY:
        return {"FREQ": "DAILY", "INTERVAL": str(period // _MINUTES_A_DAY)}
    rule, days = {"FREQ": "MONTHLY", "INTERVAL": str(period)}, cursor.uint32()
    chosen = ",".join(code for bit, code in enumerate(schedule.WEEKDAYS) if days >> bit & 1)
    if kind == _BY_WEEK:
        return rule | {"FREQ": "WEEKLY", "BYDAY": chosen}
    if kind == _BY_NTH_WEEKDAY:
        nth = cursor.uint32()
        return rule | {"BYDAY": chosen, "BYSETPOS": "-1" if nth == _LAST else str(nth)}
    if kind in (_BY_DAY_OF_MONTH, _BY_END_OF_MONTH):
        return rule | {"BYMONTHDAY": "-1" if kind == _BY_END_OF_MONTH else str(days)}
    raise ValueError("The months are those of the Hijri calendar.")


def _day(minutes: int) -> date:
    return date(1601, 1, 1) + timedelta(days=minutes // _MINUTES_A_DAY)
