"""Read iCalendar and vCalendar files: events, to-dos, journal entries and busy times."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, tzinfo
from io import StringIO
from zoneinfo import ZoneInfo

from dateutil.tz import tzical
from vobject.base import ParseError
from vobject.icalendar import stringToDurations

from docflow.model.elements import Item
from docflow.reading.mail import contacts, content_lines, schedule
from docflow.reading.mail.content_lines import Component, Property
from docflow.reading.mail.message import Fields, MailMessage, MailPart, person, text_body
from docflow.reading.mail.presentation import read_message
from docflow.reading.mail.schedule import Time
from docflow.reading.source import Source

_ENTRIES = ("VEVENT", "VTODO", "VJOURNAL", "VFREEBUSY")
_STATUS_OF_METHOD = {"CANCEL": "CANCELLED", "COUNTER": "New time proposed"}
_TEXT_LABELS = {
    "LOCATION": "Location", "PERCENT-COMPLETE": "Percent complete", "CATEGORIES": "Categories",
    "RESOURCES": "Resources", "CONTACT": "Contact", "COMMENT": "Comment", "URL": "Web page",
    "CONFERENCE": "Conference", "X-GOOGLE-CONFERENCE": "Conference",
}  # fmt: skip
_TIME_LABELS = {
    "DUE": "Due", "COMPLETED": "Completed", "RECURRENCE-ID": "Replaces the occurrence of",
    "RDATE": "Also on", "EXDATE": "Except on", "FREEBUSY": "Busy",
}  # fmt: skip
_ATTENDEE_NOTES = {
    "OPT-PARTICIPANT": "optional", "ACCEPTED": "accepted", "DECLINED": "declined",
    "TENTATIVE": "tentative", "DELEGATED": "delegated",
}  # fmt: skip
_HTML = re.compile(r"(?i)<br ?/?>|</(?:a|b|i|u|p|li|div|span|html-blob)>")
_OLD_RULE = re.compile(r"(D|W|MP|MD|YM|YD)(\d+)((?: \w{1,3}[+-]?)*)(?: #(\d+))?(?: (\d{8}\w*))?")
_OLD_RULE_PARTS = {
    "D": ("DAILY", "BYHOUR"), "W": ("WEEKLY", "BYDAY"), "MP": ("MONTHLY", "BYDAY"),
    "MD": ("MONTHLY", "BYMONTHDAY"), "YM": ("YEARLY", "BYMONTH"), "YD": ("YEARLY", "BYYEARDAY"),
}  # fmt: skip
_ZONE_PROPERTIES = ("DTSTART", "TZOFFSETFROM", "TZOFFSETTO", "RRULE", "RDATE")
# dateutil steps through every occurrence of a zone's rule, so only the ordinary kind is followed.
_ZONE_RULE = re.compile(
    r"(?:(?:FREQ=YEARLY|INTERVAL=1|BYDAY=(?:[+-]?[1-5])?[A-Z]{2}|BYMONTHDAY=[\d,-]{1,30}"
    r"|(?:BYMONTH|UNTIL|COUNT|WKST)=\w+)(?:;|$))*+"
)
_BAD_ZONE = (ValueError, TypeError, OverflowError)
"""What dateutil raises for a damaged zone, some of it only when the zone is used."""

_Zones = dict[str, tzinfo]


def read(source: Source) -> Iterator[Item]:
    """Read each entry under its title: its fields, its description and its attachments."""
    components, warnings = content_lines.parse(source)
    if components[0].name == "VCARD":  # It has the wrong extension.
        yield from contacts.read(source)
        return
    yield from warnings
    zones = _zones(components)
    for each in components:
        if each.name == "VCALENDAR":
            name = each.text("X-WR-CALNAME") or each.text("NAME")
            details = [("Calendar", name), ("Description", each.text("X-WR-CALDESC"))]
            yield from read_message(MailMessage(details=details), source)
        elif each.name in _ENTRIES:
            entry = MailMessage(
                each.text("SUMMARY"), [], _details(each, zones), _parts(each), may_quote=False
            )
            yield from read_message(entry, source)


def _details(entry: Component, zones: _Zones) -> Fields:
    method = (entry.parent or entry).text("METHOD").upper()
    status = _STATUS_OF_METHOD.get(method) or entry.text("STATUS")
    start = entry.first("DTSTART")
    zone = start.parameter("TZID")
    details = [("Status", status.replace("-", " ").capitalize())]
    if entry.name == "VTODO":
        details += [("Start", time) for time in _times(start, zone, zones)]
        due = _after(start.text, entry.text("DURATION"), zone, zones)
        details.append(("Due", str(due or "")))
    else:
        details.append(("When", _when(entry, zones)))
    for name, label in (("RRULE", "Repeats"), ("EXRULE", "Except")):
        details += [(label, _recurrence(rule.text, zone, zones)) for rule in entry.all(name)]
    for name, label in _TIME_LABELS.items():
        lines = (line for line in entry.all(name) if line.parameter("FBTYPE") != "FREE")
        times = (time for line in lines for time in _times(line, zone, zones))
        details.append((label, "; ".join(times)))
    for name, label in _TEXT_LABELS.items():
        details += [(label, line.text) for line in entry.all(name)]
    details.append(("Organizer", _attendee(entry.first("ORGANIZER"))))
    details.append(("Attendees", ", ".join(map(_attendee, entry.all("ATTENDEE")))))
    return details + [("Link", line.text) for line in entry.all("ATTACH") if not line.data()]


def _parts(entry: Component) -> list[MailPart]:
    parts = []
    for line in entry.all("DESCRIPTION"):
        is_html = _HTML.search(text := line.text)  # Google Calendar writes HTML here.
        html = text.replace("\n", "<br>")
        parts.append(text_body(html, "text/html") if is_html else text_body(text))
    if not entry.text("DESCRIPTION"):
        parts.append(text_body(entry.text("X-ALT-DESC"), "text/html"))
    for line in entry.all("ATTACH"):
        if data := line.data():
            name = next((v for key, v in line.parameters.items() if key.endswith("FILENAME")), "")
            parts.append(MailPart(data, line.parameter("FMTTYPE").lower(), name))
    return parts


def _attendee(line: Property) -> str:
    address = re.sub("(?i)^mailto:", "", line.text) if "@" in line.text else line.parameter("EMAIL")
    name = person(line.parameter("CN"), address) or line.text
    codes = (line.parameter(key).upper() for key in ("ROLE", "PARTSTAT", "STATUS"))
    notes = ", ".join(_ATTENDEE_NOTES[code] for code in codes if code in _ATTENDEE_NOTES)
    return f"{name} ({notes})" if notes else name


def _when(entry: Component, zones: _Zones) -> str:
    first, last = entry.first("DTSTART"), entry.first("DTEND")
    start = _time(first.text, first.parameter("TZID"), zones)
    end = _time(last.text, last.parameter("TZID"), zones)
    if start is None or (last.text and end is None):
        return " to ".join(filter(None, [str(start or first.text), last.text]))
    end = end or _after(first.text, entry.text("DURATION"), first.parameter("TZID"), zones)
    if entry.text("X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE" and start.zone != "UTC":
        start = Time(date.fromordinal(start.value.toordinal()))
    return schedule.period(start, end)


def _times(line: Property, entry_zone: str, zones: _Zones) -> Iterator[str]:
    """Describe each time or period of a list. One that cannot be parsed stays as it is written."""
    for item in filter(None, re.split("[,;]", line.text)):
        first, _, last = item.partition("/")
        zone = line.parameter("TZID") or (entry_zone if first.endswith("Z") else "")
        start = _time(first, zone, zones)
        end = _time(last, zone, zones) or _after(first, last, zone, zones)
        yield schedule.period(start, end) if start and end else str(start or item)


def _after(start: str, duration: str, zone: str, zones: _Zones) -> Time | None:
    """Return the time that is a duration such as `PT1H30M` after another."""
    if duration and (time := _time(start, zone, zones)):
        with suppress(ParseError, ValueError, IndexError, OverflowError):
            return _time((time.value + stringToDurations(duration)[0]).isoformat(), zone, zones)
    return None


def _time(text: str, zone: str, zones: _Zones) -> Time | None:
    """Return a time on the clock of `zone`. One in UTC stays so if the zone is not known."""
    with suppress(ValueError, OverflowError):
        if "T" not in text.upper():
            return Time(date.fromisoformat(text.removesuffix("Z")))
        value = datetime.fromisoformat(text.upper())
        if value.tzinfo:
            with suppress(KeyError, OSError, *_BAD_ZONE):
                value = value.astimezone(zones.get(zone) or ZoneInfo(zone)).replace(tzinfo=None)
        if value.tzinfo:
            return Time(value, schedule.zone_label("", value.utcoffset()))
        with suppress(KeyError, *_BAD_ZONE):
            return Time(value, schedule.zone_label(zone, zones[zone].utcoffset(value)))
        return Time(value, zone)
    return None


def _recurrence(text: str, zone: str, zones: _Zones) -> str:
    pairs = (part.partition("=") for part in text.upper().split(";"))
    rule = {name: value for name, _, value in pairs if value} or _old_rule(text)
    if until := _time(rule.get("UNTIL", ""), zone, zones):
        rule["UNTIL"] = str(until)
    return schedule.recurrence(rule) if "FREQ" in rule else text


def _old_rule(text: str) -> dict[str, str]:
    """Convert a rule of vCalendar, such as `W2 MO TH #10` or `MP1 1+ FR #0`."""
    if not (found := _OLD_RULE.fullmatch(text)):
        return {}
    kind, interval, days, count, until = found.groups("")
    frequency, part = _OLD_RULE_PARTS[kind]
    days = ",".join(re.sub(r"(\d+)([+-])(?: (?=[A-Z]))?", r"\2\1", days).split())
    rule = {"FREQ": frequency, "INTERVAL": interval, part: days.replace("LD", "-1")}
    return {k: v for k, v in (rule | {"COUNT": count.lstrip("0"), "UNTIL": until}).items() if v}


def _zones(components: list[Component]) -> _Zones:
    """Return the time zones that the file defines, by TZID."""
    observances: dict[Component, list[Component]] = {}
    for each in components:
        if each.parent and each.parent.name == "VTIMEZONE":
            observances.setdefault(each.parent, []).append(each)
    zones = {}
    for zone, members in observances.items():
        if not all(_ZONE_RULE.fullmatch(r.text) for each in members for r in each.all("RRULE")):
            continue
        lines = ["BEGIN:VTIMEZONE", "TZID:zone"]
        for each in members:
            own = [f"{name}:{line.text}" for name in _ZONE_PROPERTIES for line in each.all(name)]
            lines += [f"BEGIN:{each.name}", *own, f"END:{each.name}"]
        with suppress(*_BAD_ZONE):
            if rules := tzical(StringIO("\n".join([*lines, "END:VTIMEZONE"]))).get():
                zones[zone.text("TZID")] = rules
    return zones
