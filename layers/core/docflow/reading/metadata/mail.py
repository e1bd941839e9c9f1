"""A message's subject, sender, date and open recipients. Bcc is never read."""

import re
import struct
from collections.abc import Iterator
from itertools import islice

from olefile.olefile import OleDirectoryEntry, OleFileIO

from docflow.reading.detect import open_compound_file
from docflow.reading.mail import mime, smime
from docflow.reading.mail.headers import header
from docflow.reading.mail.message import person
from docflow.reading.mail.outlook import items, tnef
from docflow.reading.mail.outlook.properties import STRING8, UNICODE, Properties
from docflow.reading.metadata.fields import MAX_PEOPLE, Field, Name
from docflow.reading.source import Source

_PEOPLE: dict[Name, str] = {"authors": "From", "to": "To", "cc": "Cc"}
_HEAD_BYTES = 2**22
_END_OF_HEADERS = re.compile(rb"\n\r?\n|\r\r")
_CHARSET = re.compile(rb"(?i)charset=[\"']?([\w.:-]+)")
_ADDRESS = re.compile(r'(?:"(?:[^"\\]|\\.){0,256}+"|<[^<>]*+>|\([^()]*+\)|[^,;])+')
_GROUP_NAME = re.compile(r'\A[^"<(@:]*:')
_QUOTED = re.compile(r'"(.*)"')
_MAX_PIECES = 4 * MAX_PEOPLE

_RECIPIENTS: dict[Name, str] = {"to": "To", "cc": "Cc"}
_TEXTS = [items.SUBJECT, items.DISPLAY_NAME, *items.SENDER_NAME, *items.SENDER_ADDRESS]
_TEXTS += [*items.RECIPIENT_ADDRESS, *(items.RECIPIENT_NAMES[to] for to in _RECIPIENTS.values())]
_TABLE_ROW = struct.Struct("<HH4x8s")
_MESSAGE_HEADER_BYTES, _RECIPIENT_HEADER_BYTES = 32, 8


def eml(source: Source) -> Iterator[Field]:
    return _mime_fields(_head(source))


def emlx(source: Source) -> Iterator[Field]:
    return _mime_fields(_head(source).partition(b"\n")[2])


def signed(source: Source) -> Iterator[Field]:
    if mime.is_entity(content := smime.signed_content(source.path.read_bytes())):
        yield from _mime_fields(content)


def winmail(source: Source) -> Iterator[Field]:
    message = tnef.parse(source.path.read_bytes())
    headers = dict(message.headers)
    yield "title", message.subject
    yield "authors", [headers.get("From", "")]
    yield "created", headers.get("Date")
    yield "to", _addresses(headers.get("To", ""))
    yield "cc", _addresses(headers.get("Cc", ""))


def msg(source: Source) -> Iterator[Field]:
    """Read an Outlook item's people, without its body and attachments."""
    with open_compound_file(source.path) as file:
        item = _properties(file, file.root, _MESSAGE_HEADER_BYTES)
        storages = (kid for kid in file.root.kids if kid.name.startswith("__recip_version1.0_"))
        item.recipients = [_properties(file, kid, _RECIPIENT_HEADER_BYTES) for kid in storages]
    item.choose_charset()
    yield "title", item.text(items.SUBJECT, items.DISPLAY_NAME)
    yield "authors", [items.sender(item)]
    if sent := item.time(items.SENT, items.RECEIVED):
        yield "created", sent.isoformat()
    for name, label in _RECIPIENTS.items():
        yield name, items.recipients(item, label)
        yield name, item.text(items.RECIPIENT_NAMES[label])


def _head(source: Source) -> bytes:
    with source.path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _mime_fields(data: bytes) -> Iterator[Field]:
    message = mime.parse_entity(_END_OF_HEADERS.split(data.lstrip(), maxsplit=1)[0])
    charset = found[1].decode() if (found := _CHARSET.search(data)) else None
    yield "title", header(message, "Subject", charset)
    yield "created", header(message, "Date")
    # In a saved web page, From names the browser.
    if not re.match(r'[<"]?Saved by ', header(message, "From")):
        for name, label in _PEOPLE.items():
            yield name, _addresses(header(message, label, charset))


def _addresses(value: str) -> list[str]:
    """Return the first people in a header, each as `Name <address>`.

    The `email` package's parser drops the whole list if it finds one address wrong.
    """
    people, surname = [], ""
    for found in islice(_ADDRESS.finditer(value), _MAX_PIECES):
        text = _GROUP_NAME.sub("", found[0]).strip()
        is_bare_address = "@" in text and " " not in text
        if surname and is_bare_address:
            people.append(surname)
        elif surname:
            text = f"{surname}, {text}"
        # Once decoded, a name such as `Müller, Jan` has no quotes around it.
        surname = text if "@" not in text and value.startswith(",", found.end()) else ""
        if not surname:
            people.append(_without_quotes(text))
    return people


def _without_quotes(text: str) -> str:
    name, _, address = text[:-1].rpartition("<") if text.endswith(">") else (text, "", "")
    if quoted := _QUOTED.fullmatch(name := name.strip()):
        name = re.sub(r"\\(.)", r"\1", quoted[1])
    return person(name, address) if name.strip("'") != address else address


def _properties(file: OleFileIO, storage: OleDirectoryEntry, header_size: int) -> Properties:
    def read(name: str) -> bytes:
        entry = storage.kids_dict.get(name.lower())
        # `openstream` would search through every recipient for each stream.
        return file._open(entry.isectStart, entry.size).read() if entry and entry.size else b""

    properties, table = Properties(), read("__properties_version1.0")[header_size:]
    for kind, number, value in _TABLE_ROW.iter_unpack(
        table[: len(table) - len(table) % _TABLE_ROW.size]
    ):
        if kind not in (STRING8, UNICODE):
            properties.add(number, kind, [value])
    for number in _TEXTS:
        for kind in (STRING8, UNICODE):
            if text := read(f"__substg1.0_{number:04X}{kind:04X}"):
                properties.add(number, kind, [text])
    return properties
