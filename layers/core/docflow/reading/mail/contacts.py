"""Read vCard files, of versions 2.1, 3 and 4."""

import re
from collections.abc import Iterator

from docflow.model.elements import Item
from docflow.reading.formats import BY_NAME
from docflow.reading.mail import content_lines
from docflow.reading.mail.content_lines import Component, Property
from docflow.reading.mail.message import Fields, MailMessage, MailPart, text_body
from docflow.reading.mail.presentation import read_message
from docflow.reading.source import Source

_LABELS = {
    "NICKNAME": "Nickname", "X-MAIDENNAME": "Maiden name", "PRONOUNS": "Pronouns",
    "ORG": "Organization", "TITLE": "Job title", "ROLE": "Role",
    "TEL": "Phone", "X-MS-TEL": "Phone", "EMAIL": "Email", "ADR": "Address", "LABEL": "Address",
    "URL": "Web page", "IMPP": "Chat", "X-MS-IMADDRESS": "Chat", "X-SKYPE": "Skype",
    "X-JABBER": "Chat", "SOCIALPROFILE": "Profile", "X-SOCIALPROFILE": "Profile",
    "BDAY": "Birthday", "ANNIVERSARY": "Anniversary", "X-ANNIVERSARY": "Anniversary",
    "X-MS-ANNIVERSARY": "Anniversary", "X-ABDATE": "Date", "GENDER": "Gender", "LANG": "Language",
    "RELATED": "Related", "X-ABRELATEDNAMES": "Related", "X-SPOUSE": "Spouse",
    "X-MS-SPOUSE": "Spouse", "X-MS-MANAGER": "Manager", "X-MS-ASSISTANT": "Assistant",
    "MEMBER": "Member", "X-ADDRESSBOOKSERVER-MEMBER": "Member", "CATEGORIES": "Categories",
    "X-EVOLUTION-SPOUSE": "Spouse", "X-EVOLUTION-MANAGER": "Manager",
    "X-EVOLUTION-ASSISTANT": "Assistant", "X-EVOLUTION-ANNIVERSARY": "Anniversary",
    **{f"X-{name}": "Chat" for name in ("AIM", "ICQ", "MSN", "YAHOO", "QQ", "GOOGLE-TALK")},
}  # fmt: skip
_ANDROID_LABELS = {"nickname": "Nickname", "relation": "Related", "contact_event": "Date"}
_DATES = ("Birthday", "Anniversary", "Date")
_UNSHOWN_TYPES = ("", "pref", "internet", "voice", "postal", "parcel", "intl", "dom")
_DATE = re.compile(r"(\d{4}|-)-?(\d\d)-?(\d\d)(?:T00:?00.*)?")
_NO_YEAR = ("-", "1604")  # Apple writes 1604.


def read(source: Source) -> Iterator[Item]:
    """Read each card under its name: its fields, its note and its photo."""
    components, warnings = content_lines.parse(source)
    if components[0].name == "VCALENDAR":  # It has the wrong extension.
        yield from BY_NAME["iCalendar"].read(source)
        return
    yield from warnings
    cards = [each for each in components if each.name == "VCARD"]
    names = {card.text("UID").removeprefix("urn:uuid:"): card.text("FN") for card in cards}
    for card in cards:
        yield from read_message(_contact(card, names), source)


def _contact(card: Component, names: dict[str, str]) -> MailMessage:
    family, given, middle, prefix, suffix = (*card.first("N").split(";"), *[""] * 5)[:5]
    parts = " ".join((prefix, given, middle, family, suffix)).replace(",", " ").split()
    title = card.text("FN") or " ".join(parts) or _value("ORG", card.first("ORG"))
    name = "" if all(part in title for part in parts) else " ".join(parts)
    notes = [text_body(note.text) for note in card.all("NOTE")]
    pictures = filter(None, (each.data() for each in card.all("PHOTO") + card.all("LOGO")))
    return MailMessage(
        title,
        details=[("Name", name), *_details(card, names)],
        parts=[*notes, *(MailPart(data, "image/*", is_inline=True) for data in pictures)],
        may_quote=False,
    )


def _details(card: Component, names: dict[str, str]) -> Fields:
    # Apple and Google put a field and the label that its owner typed in one group.
    own_labels = {each.group: each.text.strip("_$!<>") for each in card.all("X-ABLABEL")}
    details: dict[tuple[str, frozenset[str]], tuple[str, str]] = {}
    for name, label in _LABELS.items():
        for line in card.all(name):
            types = (own_labels.get(line.group) or line.parameter("TYPE").lower()).split(",")
            shown = ", ".join(
                each.removeprefix("x-") for each in types if each not in _UNSHOWN_TYPES
            )
            value = _value(name, line)
            if value.startswith("urn:uuid:"):
                value = names.get(value.removeprefix("urn:uuid:")) or value
            field = f"{label} ({shown})" if shown else label, value
            # A LABEL is mostly an ADR again, with its words in another order.
            words = re.findall(r"\w+", value) if label == "Address" else [value]
            details.setdefault((field[0], frozenset(words)), field)
    return [*details.values(), *_android_details(card)]


def _android_details(card: Component) -> Iterator[tuple[str, str]]:
    """Yield the fields that Android exports as `vnd.android.cursor.item/nickname;Bo;…`."""
    for line in card.all("X-ANDROID-CUSTOM"):
        kind, value, *_ = *line.split(";"), "", ""
        if label := _ANDROID_LABELS.get(kind.rpartition("/")[2]):
            yield label, value


def _value(name: str, line: Property) -> str:
    if name in ("ADR", "ORG", "GENDER"):
        text = "\n".join(line.split(";")).strip() or line.parameter("LABEL").replace("\\n", "\n")
    else:
        text = line.text.removeprefix("tel:").removeprefix("mailto:")
    if _LABELS[name] in _DATES and (day := _DATE.fullmatch(text)):
        return f"{'-' if day[1] in _NO_YEAR else day[1]}-{day[2]}-{day[3]}"
    return ", ".join(filter(None, map(str.strip, text.splitlines())))
