"""Carry the cropping of an RTF file's pictures through LibreOffice, which drops it.

LibreOffice does keep a picture's bytes, so the cuts are added to their end and taken off later.
They have the form of a PNG chunk, since a PNG is kept only up to its last chunk.
"""

import re
import struct
import zlib

from docflow.model.geometry import Box

_GROUP = rb"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
_PICTURE = re.compile(rb"(\\pict\b(?:\s|%s|\\[a-z]++-?\d*+)*+)([\da-fA-F\s]*+)(?=\})" % _GROUP)
_MEASURE = re.compile(rb"\\pic(crop[ltrb]|[wh]goal)(-?\d{1,9})")
_SIDES = ((b"cropl", b"wgoal"), (b"cropt", b"hgoal"), (b"cropr", b"wgoal"), (b"cropb", b"hgoal"))
_CUTS, _WHOLE = struct.Struct("<4H"), 2**16 - 1
_CHUNK_SIZE, _CHUNK_TYPE = _CUTS.size.to_bytes(4), b"crOp"
_CHUNK = re.compile(rb"(?s)%s(.{8}).{4}" % (_CHUNK_SIZE + _CHUNK_TYPE))
_PNG_END = b"0000000049454e44ae426082"
_SEARCHED_BYTES = 32


def attach_crops(rtf: bytes) -> bytes:
    """Return the file with each cropped picture's cuts in its bytes."""
    return _PICTURE.sub(_with_cuts, rtf)


def detach_crop(picture: bytes) -> tuple[bytes, Box | None]:
    """Return a picture's own bytes, and the part that is shown if cuts were attached to them."""
    if not (chunk := _CHUNK.search(picture, len(picture) - _SEARCHED_BYTES)):
        return picture, None
    left, top, right, bottom = (cut / _WHOLE for cut in _CUTS.unpack(chunk[1]))
    return picture[: chunk.start()] + picture[chunk.end() :], (left, top, 1 - right, 1 - bottom)


def _with_cuts(picture: re.Match[bytes]) -> bytes:
    twips = {name: int(value) for name, value in _MEASURE.findall(picture[1])}
    shares = [twips.get(cut, 0) / twips[size] if twips.get(size) else 0 for cut, size in _SIDES]
    if max(shares) <= 0:
        return picture[0]
    content = _CHUNK_TYPE + _CUTS.pack(*(round(min(max(share, 0), 1) * _WHOLE) for share in shares))
    chunk = _CHUNK_SIZE + content + zlib.crc32(content).to_bytes(4)
    digits = b"".join(picture[2].lower().split())
    start, end = digits.removesuffix(_PNG_END), _PNG_END * digits.endswith(_PNG_END)
    return picture[1] + start + chunk.hex().encode() + end
