"""Build small messages: MIME, Outlook's MSG and winmail.dat, and S/MIME."""

import base64
import struct
from datetime import datetime
from email.message import EmailMessage
from io import BytesIO
from uuid import UUID

from asn1crypto import cms
from PIL import Image

from docflow.reading.office.storage_writer import write_compound_file
from tests.support.reading import read

OUTLOOK_SET = UUID("00062002-0000-0000-c000-000000000046").bytes_le


class Ansi(bytes):
    """An 8-bit string property."""


def message(subject="Gate", body="It is fixed."):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "Zoë <z@example.org>", "a@example.org", subject
    mail.set_content(body)
    return mail


def picture(format="PNG"):
    Image.new("RGB", (4, 3)).save(file := BytesIO(), format)
    return file.getvalue()


def raw(headers, body, **options):
    """Read a message that has these headers after its From and Subject."""
    opening = b"From: a@example.org\nSubject: Gate\n"
    return read("a.eml", opening + headers + b"\n\n" + body, **options)


def multipart(subtype, *parts):
    """Return the headers and the body of a multipart. A part is its type and its bytes."""
    template = b"--b\nContent-Type: %s\nContent-Transfer-Encoding: base64\n\n%s"
    body = b"".join(template % (kind.encode(), base64.encodebytes(data)) for kind, data in parts)
    return f"Content-Type: multipart/{subtype}; boundary=b".encode(), body + b"--b--\n"


def signed(content):
    """Return PKCS #7 signed data with no signer. None makes a detached signature."""
    inner = {"content_type": "data", "content": content}
    data = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner}
    return cms.ContentInfo(
        {"content_type": "signed_data", "content": data | {"signer_infos": []}}
    ).dump()


def _encode(value):
    """Return a MAPI value's type and its bytes."""
    match value:
        case Ansi():
            return 0x1E, value + b"\0"
        case bytes():
            return 0x102, value
        case str():
            return 0x1F, value.encode("utf-16le")
        case datetime():
            return 0x40, struct.pack(
                "<q", int((value - datetime(1601, 1, 1)).total_seconds()) * 10**7
            )
        case float():
            return 0x5, struct.pack("<d", value)
    return 0xB if isinstance(value, bool) else 0x3, struct.pack("<i", value)


def msg_file(item):
    """Return an MSG file. Beside properties, an item has `recipients`, `attachments`, `message`."""
    root = _storage(item, 32, names := {})
    entries = (
        struct.pack("<IHH", *((0, 5) if name == "Keywords" else (name, 6)), n)
        for name, n in names.items()
    )
    root["__nameid_version1.0"] = {
        "__substg1.0_00020102": OUTLOOK_SET,
        "__substg1.0_00030102": b"".join(entries),
        "__substg1.0_00040102": b"\x10\0\0\0" + "Keywords".encode("utf-16le"),
    }
    return write_compound_file(root)


def _storage(item, header, names):
    def number(key):
        is_named = key == "Keywords" or key >= 0x8000
        return 0x8000 + names.setdefault(key, len(names)) if is_named else key

    table, members = bytes(header), {}
    for key, value in item.items():
        if key in ("recipients", "attachments"):
            prefix = "__recip" if key == "recipients" else "__attach"
            for n, member in enumerate(value):
                members[f"{prefix}_version1.0_#{n:08X}"] = _storage(member, 8, names)
        elif key in ("message", "object"):
            members["__substg1.0_3701000D"] = (
                _storage(value, 24, names) if key == "message" else value
            )
        elif isinstance(value, list):
            for n, (kind, data) in enumerate(map(_encode, value)):
                members[f"__substg1.0_{number(key):04X}{kind | 0x1000:04X}-{n:08X}"] = data
        else:
            kind, data = _encode(value)
            table += struct.pack("<HH4x8s", kind, number(key), data)
            if isinstance(value, str | bytes):
                members[f"__substg1.0_{number(key):04X}{kind:04X}"] = data
    return members | {"__properties_version1.0": table}


def tnef_file(item, *attributes):
    """Return the same item as a winmail.dat, after any older attributes (level, id, bytes)."""
    attributes = [*attributes, (1, 0x9003, _property_list(item))]
    if recipients := item.get("recipients"):
        rows = b"".join(map(_property_list, recipients))
        attributes.append((1, 0x9004, struct.pack("<I", len(recipients)) + rows))
    for attachment in item.get("attachments", []):
        attributes += [(2, 0x9002, bytes(14)), (2, 0x9005, _property_list(attachment))]
    return b"\x78\x9f\x3e\x22\1\0" + b"".join(
        struct.pack("<BHHI", level, name, 6, len(data))
        + data
        + struct.pack("<H", sum(data) % 2**16)
        for level, name, data in attributes
    )


def _property_list(item):
    entries = []
    for key, value in item.items():
        if key in ("recipients", "attachments"):
            continue
        if key == "message":
            key, encoded = 0x3701, [(0xD, bytes(16) + tnef_file(value))]
        else:
            encoded = list(map(_encode, value if isinstance(value, list) else [value]))
        kind = encoded[0][0]
        if key == "Keywords":
            tag = struct.pack("<H16xII20s", 0x8000, 1, 18, key.encode("utf-16le"))
        else:
            tag = struct.pack("<H", key)
            tag += OUTLOOK_SET + struct.pack("<II", 0, key) if key >= 0x8000 else b""
        body = encoded[0][1]
        if kind in (0xD, 0x1E, 0x1F, 0x102):
            sized = (struct.pack("<I", len(d)) + d + bytes(-len(d) % 4) for _, d in encoded)
            body = struct.pack("<I", len(encoded)) + b"".join(sized)
        entries.append(struct.pack("<H", kind | 0x1000 * isinstance(value, list)) + tag + body)
    return struct.pack("<I", len(entries)) + b"".join(entries)
