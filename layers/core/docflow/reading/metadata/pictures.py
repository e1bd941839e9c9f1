"""A picture's EXIF tags, a PNG's text, and the number of frames that are pages."""

from collections.abc import Iterator

import pi_heif
from PIL import Image
from PIL.ExifTags import IFD, Base

from docflow.reading.metadata.fields import Field
from docflow.reading.source import Source, corrupt_on_error

pi_heif.register_heif_opener()

_PAGED_FORMATS = ("TIFF", "HEIF")


def tags(source: Source) -> Iterator[Field]:
    with source.path.open("rb") as stream:
        with corrupt_on_error("it does not open as a picture"):
            file = Image.open(stream)
            count = getattr(file, "n_frames", 1) if file.format in _PAGED_FORMATS else 1
        yield "page_count", count
        with corrupt_on_error("its EXIF cannot be read"):
            exif = Image.Image.getexif(file)  # A PNG's own method would decode the pixels.
            stored = dict([*file.info.items(), *exif.items(), *exif.get_ifd(IFD.Exif).items()])

    def text(key: int | str) -> str:
        return _decode(value) if isinstance(value := stored.get(key), str) else ""

    yield "title", text("Title")
    yield "authors", text(Base.Artist) or text("Author")
    yield "created", text(Base.DateTimeOriginal) + text(Base.OffsetTimeOriginal)
    yield "created", text(Base.DateTimeDigitized) + text(Base.OffsetTimeDigitized)
    yield "created", text("Creation Time")
    yield "modified", text(Base.DateTime) + text(Base.OffsetTime)


def _decode(value: str) -> str:
    """Return the text of a tag, which Pillow reads as Latin-1 and most programs write as UTF-8."""
    try:
        return value.encode("latin-1").decode().strip("\0")
    except UnicodeError:
        return value
