"""Read a picture as an Office document shows it: cropped, and with the text of a metafile."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO

from PIL import ExifTags, Image, JpegImagePlugin

from docflow.model.elements import Element, Picture, ReadWarning
from docflow.model.errors import DecodeError
from docflow.model.geometry import Box
from docflow.reading.hidden import left_out
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source, corrupt_on_error

_METAFILES = ("image/emf", "image/wmf")
_GZIP = b"\x1f\x8b"
_MAX_UNZIPPED_BYTES = 2**27
_PNG_MODES = ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")


def read_picture(
    data: bytes,
    source: Source,
    shown: Box | None = None,
    bbox: Box | None = None,
    with_text: bool = True,
) -> Iterator[Element | ReadWarning]:
    """Yield a picture, and then the text that it holds.

    `shown` is the part that cropping leaves, in shares of the width and the height, from 0 to 1.
    """
    shown = None if source.keeps_hidden else shown
    element = picture_element(_unzipped(data, source), bbox)
    if isinstance(element, ReadWarning) or (picture := element.picture) is None:
        yield element
        return
    yield _cropped(picture, shown, source, bbox) if shown else element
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


def _cropped(
    picture: Picture, shown: Box, source: Source, bbox: Box | None
) -> Element | ReadWarning:
    """Return the part that is shown. If it cannot be cut out, nothing of the picture is stored."""
    try:
        data = _rasterized(picture.data) if picture.kind in _METAFILES else picture.data
        with corrupt_on_error("its pixels cannot be read"):
            return picture_element(_cut(data, shown, source), bbox)
    except DecodeError as error:
        return left_out(f"A cropped picture that cannot be cut ({error.code})", "hidden-content")


def _rasterized(metafile: bytes) -> bytes:
    """Draw a metafile as a PNG. With only a smaller frame, it would still hold what is cut away."""
    from metafile_render import render_metafile

    with corrupt_on_error("its records cannot be played"):
        return render_metafile(metafile).data


def _cut(data: bytes, shown: Box, source: Source) -> bytes:
    """Cut a bitmap. A JPEG stays one, of the same quality, and any other becomes a PNG."""
    with Image.open(BytesIO(data)) as image:
        left, right = _pixel_range(shown[0], shown[2], image.width)
        top, bottom = _pixel_range(shown[1], shown[3], image.height)
        if (right - left, bottom - top) == image.size:
            return data
        source.limits.enforce(max_pixels=image.width * image.height)
        part, file = image.crop((left, top, right, bottom)), BytesIO()
        # The rest of the metadata is dropped, since it may hold a thumbnail of the whole picture.
        kept = {k: image.info[k] for k in ("icc_profile", "transparency", "dpi") if k in image.info}
        part.info = {}
        if isinstance(image, JpegImagePlugin.JpegImageFile):
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
            sampling = JpegImagePlugin.get_sampling(image)
            part.save(
                file, "JPEG", qtables=image.quantization, subsampling=sampling, exif=exif, **kept
            )
        elif part.mode in _PNG_MODES:
            part.save(file, "PNG", compress_level=3, **kept)
        else:
            part.convert("RGBA").save(file, "PNG", compress_level=3)
    return file.getvalue()


def _pixel_range(start: float, end: float, size: int) -> tuple[int, int]:
    first = min(round(start * size), size - 1)
    return first, max(round(end * size), first + 1)
