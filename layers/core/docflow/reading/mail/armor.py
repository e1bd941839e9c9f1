"""Undo what is encoded inside a plain body: uuencoded and BinHex files, and PGP's armor."""

import re
import struct
from binascii import a2b_base64, a2b_uu
from collections.abc import Iterator
from dataclasses import replace

from docflow.reading import charsets
from docflow.reading.mail.message import MailPart

PGP_MESSAGE = b"-----BEGIN PGP MESSAGE-----"

_CLEAR_SIGNED = re.compile(
    rb"(?m)^-----BEGIN PGP SIGNED MESSAGE----- *\r?\n(?:\w+: .*\n)*+((?:(?!-----BEGIN PGP ).*\n)*+)"
    rb"-----BEGIN PGP SIGNATURE-----.*\n(?:(?!-----).*\n)*+-----END PGP SIGNATURE-----"
)
_DASH_ESCAPE = re.compile(rb"(?m)^- ")
_PACKED = re.compile(
    rb"(?m)^(?:begin [0-7]{3,4} (?P<name>.+)\n(?P<uu>(?:[!-M][ -`]*+\r?\n)++)[ `]?\s++end\b"
    rb"|begin-base64 [0-7]{3,4} (?P<base64_name>.+)\n(?P<base64>(?:(?!====)[\w+/=]*+\r?\n)++)===="
    rb"|\(This file must be converted with BinHex.*+\s++:(?P<binhex>[!-9@-r\r\n]++):"
    rb"|" + PGP_MESSAGE + rb".*\n(?:(?!-----).*\n)*+-----END PGP MESSAGE-----)"
)
_BINHEX_TO_BASE64 = bytes.maketrans(
    b"!\"#$%&'()*+,-012345689@ABCDEFGHIJKLMNPQRSTUVXYZ[`abcdefhijklmpqr",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
)
_BINHEX_RUN = re.compile(rb"(?s)\x90(.)")
_UNKNOWN = "application/octet-stream"


def unpack(part: MailPart) -> Iterator[MailPart]:
    """Yield the part, and then each file that was in its text."""
    is_file = part.kind == "application/mac-binhex40"
    if not (is_file or (part.is_body and part.kind == "text/plain")):
        yield part
        return
    files: list[MailPart] = []

    def take(found: re.Match[bytes]) -> bytes:
        try:
            name, data = _decode(found)
        except (ValueError, IndexError, struct.error):
            return found[0]
        files.append(MailPart(data, _UNKNOWN, charsets.decode(name.strip(), part.charset)[0]))
        return b""

    text = _CLEAR_SIGNED.sub(lambda signed: _DASH_ESCAPE.sub(b"", signed[1]), part.data)
    text = _PACKED.sub(take, text)
    if not files or (text.strip() and not is_file):
        yield replace(part, data=text)
    yield from files


def _decode(found: re.Match[bytes]) -> tuple[bytes, bytes]:
    """Return the name and the bytes of a file."""
    if found["uu"]:
        # A line starts with its number of bytes. Some programs add a checksum after those.
        lines = found["uu"].splitlines()
        cut = (line[: 1 + ((line[0] - 32 & 63) * 4 + 2) // 3] for line in lines)
        return found["name"], b"".join(map(a2b_uu, cut))
    if found["base64"]:
        return found["base64_name"], a2b_base64(found["base64"])
    if found["binhex"]:
        return _decode_binhex(found["binhex"])
    return b"PGP message", found[0]


def _decode_binhex(text: bytes) -> tuple[bytes, bytes]:
    """Return the name and the data fork (RFC 1741). Python 3.11 dropped its own decoder."""
    digits = text.translate(_BINHEX_TO_BASE64, b"\r\n")
    first, *runs = _BINHEX_RUN.split(a2b_base64(digits + b"A" * (-len(digits) % 4)))
    data = bytearray(first)
    for (count,), literal in zip(runs[::2], runs[1::2], strict=True):
        data += (data[-1:] * (count - 1) if count else b"\x90") + literal
    # After the name come a version, a type, a creator, flags, both forks' sizes and a checksum.
    name_end = 1 + data[0]
    (size,) = struct.unpack_from(">11xI", data, name_end)
    return bytes(data[1:name_end]), bytes(data[name_end + 21 :][:size])
