"""Load a `winmail.dat`, which is a list of attributes that hold MAPI properties ([MS-OXTNEF]).

The library for this, tnefparse, loses the properties after a string that it cannot decode.
"""

import struct
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from docflow.model.errors import Rejected, corrupt
from docflow.reading.mail.message import DAMAGED, MailMessage
from docflow.reading.mail.outlook import items
from docflow.reading.mail.outlook.cursor import Cursor
from docflow.reading.mail.outlook.properties import (
    BINARY,
    FIRST_NAMED,
    MESSAGE_CODE_PAGE,
    MULTIPLE,
    OBJECT,
    STRING8,
    UNICODE,
    Key,
    Properties,
    named_key,
)

SIGNATURE = b"\x78\x9f\x3e\x22"

_FROM, _NEW_ATTACHMENT, _RECIPIENTS, _PROPERTY_LISTS = 0x8000, 0x9002, 0x9004, (0x9003, 0x9005)
# The attributes that stand for one property, with that property's number and type.
_ATTRIBUTES = {
    0x8004: (items.SUBJECT, STRING8),
    0x8008: (items.CLASS, STRING8),
    0x800C: (items.PLAIN, STRING8),
    0x800F: (items.ATTACHMENT_DATA, BINARY),
    0x8010: (items.SHORT_FILE_NAME, STRING8),
    0x9007: (MESSAGE_CODE_PAGE, 0x3),
}
_DATE_ATTRIBUTES = {0x8005: items.SENT, 0x0006: 0x0060, 0x0007: 0x0061}
_ATTACHMENT_LEVEL, _ATTRIBUTE_OVERHEAD = 2, 11
_VALUE_SIZES = {0x2: 4, 0x3: 4, 0x4: 4, 0xA: 4, 0xB: 4, 0x48: 16}
"""With padding. A value of any other fixed type has 8 bytes."""


def parse(data: bytes) -> MailMessage:
    """Parse an Outlook item. Of a file that is cut short, the whole attributes are read."""
    if not data.startswith(SIGNATURE):
        raise corrupt("it does not start as a winmail.dat does")
    properties = Properties()
    try:
        _load(data, properties)
    except Rejected:
        message = items.parse(properties)
        if not any(part.data for part in message.parts):
            raise
        return replace(message, warnings=[DAMAGED])
    return items.parse(properties)


def _load(data: bytes, message: Properties) -> None:
    cursor = Cursor(data, len(SIGNATURE) + 2)
    while cursor.remaining >= _ATTRIBUTE_OVERHEAD:
        level, attribute, size = cursor.unpack("BH2xI")
        value = cursor.take(size)
        cursor.take(min(2, cursor.remaining))  # A checksum, which some programs get wrong or omit.
        is_attachment = level == _ATTACHMENT_LEVEL
        if attribute == _NEW_ATTACHMENT or (is_attachment and not message.attachments):
            message.attachments.append(Properties())
        _add_attribute(message.attachments[-1] if is_attachment else message, attribute, value)


def _add_attribute(owner: Properties, attribute: int, value: bytes) -> None:
    cursor = Cursor(value)
    if attribute in _PROPERTY_LISTS:
        _add_properties(owner, cursor)
    elif attribute == _RECIPIENTS:
        for _ in range(cursor.uint32()):
            owner.recipients.append(Properties())
            _add_properties(owner.recipients[-1], cursor)
    elif attribute == _FROM:
        name, address = map(cursor.take, cursor.unpack("4xHH"))
        owner.add(items.SENDER_NAME[-1], STRING8, [name])
        owner.add(items.SENDER_ADDRESS[-1], STRING8, [address.rpartition(b":")[2]])
    elif attribute in _DATE_ATTRIBUTES:  # These are on the sender's clock, in no stated zone.
        with suppress(ValueError, struct.error):
            time = datetime(*struct.unpack_from("<6H", value))
            owner.values.setdefault(_DATE_ATTRIBUTES[attribute], [time])
    elif attribute in _ATTRIBUTES and _ATTRIBUTES[attribute][0] not in owner.values:
        owner.add(*_ATTRIBUTES[attribute], [value])


def _add_properties(owner: Properties, cursor: Cursor) -> None:
    for _ in range(cursor.uint32()):
        kind, number = cursor.unpack("HH")
        key = number if number < FIRST_NAMED else _name(cursor)
        single = kind & ~MULTIPLE
        if single in (STRING8, UNICODE, BINARY, OBJECT):
            values = [cursor.take(cursor.uint32(), 4) for _ in range(cursor.uint32())]
        else:
            count = cursor.uint32() if kind & MULTIPLE else 1
            values = [cursor.take(_VALUE_SIZES.get(single, 8)) for _ in range(count)]
        if kind != OBJECT:
            owner.add(key, kind, values)
        elif (content := b"".join(values)[16:]).startswith(SIGNATURE):  # It follows a GUID.
            owner.message = Properties()
            _load(content, owner.message)
        else:
            owner.ole_object = content


def _name(cursor: Cursor) -> Key | None:
    property_set, is_string, value = cursor.unpack("16sII")
    if is_string:
        value = cursor.take(value, 4).decode("utf-16le", "replace").rstrip("\0")
    return named_key(property_set, value)
