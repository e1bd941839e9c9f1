"""The fields that Outlook's forms show for appointments, contacts, tasks and other items."""

import re
from collections.abc import Iterator

from docflow.reading import charsets
from docflow.reading.mail import schedule
from docflow.reading.mail.message import Fields, person
from docflow.reading.mail.outlook import times
from docflow.reading.mail.outlook.properties import Properties

_FORMS = {
    "meeting": r"ipm\.(?:microsoft )?schedule\.",
    # The second is the class of one changed occurrence, which is attached to its series.
    "appointment": r"ipm\.appointment|ipm\.ole\.class\.\{00061055",
    "contact": r"ipm\.contact",
    "list": r"ipm\.distlist",
    "task": r"ipm\.task\b",
    "journal": r"ipm\.activity",
    "note": r"ipm\.stickynote",
}
# The ends of a meeting's class, and of the older names that a winmail.dat has for them.
_MEETING_STATUS = {
    (".canceled", ".mtgcncl"): "Cancelled",
    (".resp.pos", ".mtgrespp"): "Accepted",
    (".resp.neg", ".mtgrespn"): "Declined",
    (".resp.tent", ".mtgrespa"): "Tentative",
}
_START, _END, _PROPOSED_START, _PROPOSED_END = (0x820D, 0x0060), (0x820E, 0x0061), 0x8250, 0x8251
_LOCATION, _IS_ALL_DAY, _STATE, _CANCELLED = 0x8208, 0x8215, 0x8217, 0x4
_RECURRENCE, _RECURRENCE_TEXT, _REPLACED, _IS_COUNTER_PROPOSAL = 0x8216, 0x8232, 0x8228, 0x8257
_ORGANIZER, _REQUIRED, _OPTIONAL = (0x0042, 0x0C1A), (0x823B, 0x8238), 0x823C
_TASK_STATUS = ("Not started", "In progress", "Completed", "Waiting on someone else", "Deferred")
_TASK_STATE, _TASK_PROGRESS, _TASK_OWNER, _TASK_RECURRENCE = 0x8101, 0x8102, 0x811F, 0x8116
_TASK_DAYS = {"Start": (0x8104,), "Due": (0x8105,), "Completed": (0x810F,)}
_JOURNAL_TYPE, _JOURNAL_START, _JOURNAL_END = 0x8700, 0x8706, 0x8708
_MEMBERS, _IS_UNICODE_MEMBER = 0x8054, 0x80
_CONTACT = {
    "Nickname": 0x3A4F, "Organization": 0x3A16, "Department": 0x3A18, "Office": 0x3A19,
    "Job title": 0x3A17, "Role": 0x3A46, "Manager": 0x3A4E, "Assistant": 0x3A30, "Spouse": 0x3A48,
    "Children": 0x3A58, "Phone (primary)": 0x3A1A, "Phone (work)": 0x3A08, "Phone (work 2)": 0x3A1B,
    "Phone (company)": 0x3A57, "Phone (assistant)": 0x3A2E, "Phone (home)": 0x3A09,
    "Phone (home 2)": 0x3A2F, "Phone (cell)": 0x3A1C, "Phone (car)": 0x3A1E,
    "Phone (pager)": 0x3A21, "Phone (callback)": 0x3A02, "Phone (radio)": 0x3A1D,
    "Phone (ISDN)": 0x3A2D, "Phone (textphone)": 0x3A4B, "Phone (other)": 0x3A1F, "Telex": 0x3A2C,
    "Fax (work)": 0x3A24, "Fax (home)": 0x3A25, "Fax (other)": 0x3A23, "Chat": 0x8062,
    "Web page (home)": 0x3A50, "User field 1": 0x804F, "User field 2": 0x8050,
    "User field 3": 0x8051, "User field 4": 0x8052,
}  # fmt: skip
_NAME_PARTS, _TITLE, _WEB_PAGE = (
    (0x3A45, 0x3A06, 0x3A44, 0x3A11, 0x3A05),
    (0x37, 0x3001),
    (0x802B, 0x3A51),
)
_EMAILS = ((0x8083, 0x8084), (0x8093, 0x8094), (0x80A3, 0x80A4))
# Each address whole, and then as its box, street, city, region, postcode and country.
_ADDRESSES = {
    "work": (0x801B, 0x804A, 0x8045, 0x8046, 0x8047, 0x8048, 0x8049),
    "home": (0x801A, 0x3A5E, 0x3A5D, 0x3A59, 0x3A5C, 0x3A5B, 0x3A5A),
    "other": (0x801C, 0x3A64, 0x3A63, 0x3A5F, 0x3A62, 0x3A61, 0x3A60),
    "mailing": (0x3A15, 0x3A2B, 0x3A29, 0x3A27, 0x3A28, 0x3A2A, 0x3A26),
}
_CONTACT_DAYS = {"Birthday": (0x80DE, 0x3A42), "Anniversary": (0x80DF, 0x3A41)}


def form_of(message_class: str) -> str:
    """Return the name of the form that shows an item of this class, such as `IPM.Task`."""
    forms = (name for name, start in _FORMS.items() if re.match(start, message_class.lower()))
    return next(forms, "mail")


def details(item: Properties, message_class: str) -> Fields:
    """Return the item's fields, with the labels that iCalendar and vCard files get."""
    fields: Fields = []
    match form_of(message_class):
        case "meeting" | "appointment":
            fields += _appointment(item, message_class.lower())
        case "contact":
            fields += _contact(item)
        case "list":
            fields += [("Member", _member(each, item.charset)) for each in item.binaries(_MEMBERS)]
        case "task":
            fields += _task(item)
        case "journal":
            when = _period(item, (_JOURNAL_START,), (_JOURNAL_END,))
            fields += [("Type", item.text(_JOURNAL_TYPE)), ("When", when)]
    return [each for each in [*fields, ("Categories", item.text("Keywords"))] if each[1]]


def _appointment(item: Properties, message_class: str) -> Iterator[tuple[str, str]]:
    states = (state for ends, state in _MEETING_STATUS.items() if message_class.endswith(ends))
    yield "Status", next(states, "Cancelled" if item.integer(_STATE) & _CANCELLED else "")
    yield "When", _period(item, _START, _END)
    if item.integer(_IS_COUNTER_PROPOSAL):
        yield "New time proposed", _period(item, (_PROPOSED_START,), (_PROPOSED_END,))
    yield from times.recurrence(item.binary(_RECURRENCE)) or [
        ("Repeats", item.text(_RECURRENCE_TEXT))
    ]
    if replaced := item.time(_REPLACED):
        yield "Replaces the occurrence of", str(times.local(replaced, item))
    yield "Location", item.text(_LOCATION)
    if not item.recipients:  # Otherwise the headers name these people.
        if form_of(message_class) == "appointment":
            yield "Organizer", item.text(*_ORGANIZER)
        yield "Attendees", item.text(*_REQUIRED)
        yield "Optional attendees", item.text(_OPTIONAL)


def _period(item: Properties, starts: tuple[int, ...], ends: tuple[int, ...]) -> str:
    if not (start := item.time(*starts)):
        return ""
    end = item.time(*ends) or start
    if item.integer(_IS_ALL_DAY):
        return schedule.period(times.whole_day(start), times.whole_day(end))
    return schedule.period(times.local(start, item), times.local(end, item, is_end=True))


def _task(item: Properties) -> Iterator[tuple[str, str]]:
    if item.number(_TASK_STATE) in range(len(_TASK_STATUS)):
        yield "Status", _TASK_STATUS[item.integer(_TASK_STATE)]
    for label, keys in _TASK_DAYS.items():
        if day := item.time(*keys):
            yield label, str(times.whole_day(day))
    yield from times.recurrence(item.binary(_TASK_RECURRENCE))
    if (progress := item.number(_TASK_PROGRESS)) is not None:
        yield "Percent complete", f"{100 * progress:g}"
    yield "Owner", item.text(_TASK_OWNER)


def _contact(item: Properties) -> Iterator[tuple[str, str]]:
    parts = list(filter(None, map(item.text, _NAME_PARTS)))
    if not all(part in item.text(*_TITLE) for part in parts):
        yield "Name", " ".join(parts)
    yield from ((label, item.text(key)) for label, key in _CONTACT.items())
    for keys in _EMAILS:  # In a company's directory, the first is a path.
        yield "Email", next((text for key in keys if "@" in (text := item.text(key))), "")
    yield "Web page", item.text(*_WEB_PAGE)
    addresses: dict[str, str] = {}  # The mailing address is a copy of one of the others.
    for kind, (whole, *pieces) in _ADDRESSES.items():
        lines = (item.text(whole) or "\n".join(map(item.text, pieces))).splitlines()
        addresses.setdefault(", ".join(filter(None, map(str.strip, lines))), kind)
    yield from ((f"Address ({kind})", address) for address, kind in addresses.items())
    for label, keys in _CONTACT_DAYS.items():
        if day := item.time(*keys):
            yield label, times.whole_day(day).value.isoformat()


def _member(entry: bytes, charset: str | None) -> str:
    """Read a one-off entry: a header of 24 bytes, then a name, an address type and an address."""
    is_unicode = any(flags & _IS_UNICODE_MEMBER for flags in entry[23:24])
    text = charsets.decode(entry[24:], "utf-16le" if is_unicode else charset or "cp1252")[0]
    name, _, address = (*text.split("\0"), "", "")[:3]
    return person(name, address if "@" in address else "")
