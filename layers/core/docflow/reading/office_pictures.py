"""Read a picture as an Office document shows it: cropped, and with the text of a metafile.

Pillow takes longer to import than a small deck takes to read, so it is imported only when needed.
"""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from docflow.model.elements import Category, Element, Picture, ReadWarning
from docflow.model.geometry import Box
from docflow.reading.pending_pictures import mark, unmark
from docflow.reading.source import Source

_METAFILES = ("image/emf", "image/wmf")
_GZIP, _JPEG, _PNG = b"\x1f\x8b", b"\xff\xd8", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_JPEG_FRAME_MARKERS = (0xFFC0, 0xFFC1, 0xFFC2)
_MAX_UNZIPPED_BYTES = 2**27


def read_picture(
    data: bytes,
    source: Source,
    shown: Box | None = None,
    bbox: Box | None = None,
    with_text: bool = True,
) -> Iterator[Element | ReadWarning]:
    """Yield a picture, and then any text of a metafile. `picture_text` reads a bitmap's.

    `shown` is the part that cropping leaves, in shares of the width and the height, from 0 to 1.
    """
    shown = None if source.keeps_hidden else shown
    element = _whole(_unzipped(data, source), bbox)
    if isinstance(element, ReadWarning) or (picture := element.picture) is None:
        yield element
        return
    if shown:
        from docflow.reading.cropping import cropped

        element = cropped(picture, shown, source, bbox)
    yield element if with_text or isinstance(element, ReadWarning) else unmark(element)
    if with_text and picture.kind in _METAFILES:
        from docflow.reading.metafiles import read_text

        for item in read_text(picture, shown):
            yield replace(item, bbox=bbox) if isinstance(item, Element) else item


def _unzipped(data: bytes, source: Source) -> bytes:
    """Return the metafile in an EMZ or WMZ file. Other bytes are returned as they are."""
    if data.startswith(_GZIP):
        limit = min(source.limits.max_unpacked_size, _MAX_UNZIPPED_BYTES)
        with suppress(zlib.error):
            unzipped = zlib.decompressobj(zlib.MAX_WBITS + 16).decompress(data, limit)
            return unzipped if len(unzipped) < limit else data
    return data


def _whole(data: bytes, bbox: Box | None) -> Element | ReadWarning:
    with suppress(struct.error):
        if picture := _png_or_jpeg(data):
            return Element(Category.IMAGE, mark(picture), bbox=bbox)
    from docflow.reading.pictures import picture_element

    return picture_element(data, bbox)


def _png_or_jpeg(data: bytes) -> Picture | None:
    """Return an ordinary PNG or JPEG, with the size that its header gives."""
    if data.startswith(_PNG):
        return Picture(data, "image/png", *struct.unpack_from(">II", data, len(_PNG)))
    start = len(_JPEG)
    while data.startswith(_JPEG) and data.startswith(b"\xff", start):
        marker, length, height, width = struct.unpack_from(">HHxHH", data, start)
        if marker in _JPEG_FRAME_MARKERS:
            return Picture(data, "image/jpeg", width, height)
        start += 2 + length
    return None
