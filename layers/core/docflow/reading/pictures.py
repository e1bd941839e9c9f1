"""Turn a picture's bytes into an `Image` element, with its real type and size."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from io import BytesIO

from PIL import Image

from docflow.model.elements import Category, Element, Picture, ReadWarning
from docflow.model.geometry import Box, Size
from docflow.reading.pending_pictures import mark
from docflow.reading.source import corrupt_on_error

# Only headers are read here, and `max-pixels` guards whatever decodes pixels.
Image.MAX_IMAGE_PIXELS = None

_HEADER_ERRORS = (OSError, ValueError, ArithmeticError, RuntimeError)
"""What Pillow's plugins raise for a header that is damaged, or of a variant that they lack."""
_EMF = re.compile(rb"(?s)\x01\0\0\0.{36} EMF")
_WMF = re.compile(rb"\xd7\xcd\xc6\x9a|[\x01\x02]\0\x09\0\0[\x01\x03]")
_MIN_DPI, _MAX_DPI = 30, 5000
"""A resolution outside this range is a placeholder, such as 1, and not a scanner's."""
_MAX_PARALLEL_PIXELS = 50_000_000
"""Larger pictures are decoded one at a time, since each may take a gigabyte."""

_decoding_huge = threading.RLock()


def picture_element(data: bytes, bbox: Box | None = None) -> Element | ReadWarning:
    """Return the picture as an element, or a warning if the bytes are not a picture.

    The type comes from the bytes, whatever the document calls it. The picture is marked as pending.
    """
    kind, width, height = None, None, None
    with suppress(*_HEADER_ERRORS), Image.open(BytesIO(data)) as image:
        # MPO is a camera's JPEG with a preview, and few programs know its own type.
        kind = "image/jpeg" if image.format == "MPO" else image.get_format_mimetype()
        width, height = image.size
    kind = _metafile_type(data) or kind or _sniffed_type(data)
    if not kind.startswith("image/"):
        return ReadWarning("image-unreadable", "A picture is damaged or of no known type.")
    return Element(Category.IMAGE, mark(Picture(data, kind, width, height)), bbox=bbox)


@contextmanager
def open_bitmap(data: bytes) -> Iterator[Image.Image]:
    """Open a picture to decode it. Damage that is met within the `with` block raises `corrupt`."""
    with corrupt_on_error("a picture's pixels cannot be read"):
        file = Image.open(BytesIO(data))
        is_huge = file.width * file.height > _MAX_PARALLEL_PIXELS
        with _decoding_huge if is_huge else nullcontext(), closing(file):
            yield file


def stored_resolution(image: Image.Image) -> Size:
    """Return the horizontal and vertical dots an inch, which differ in a fax. The default is 72."""
    x_dpi, y_dpi = map(float, image.info.get("dpi", (0, 0)))
    is_plausible = _MIN_DPI <= x_dpi <= _MAX_DPI and _MIN_DPI <= y_dpi <= _MAX_DPI
    return (x_dpi, y_dpi) if is_plausible else (72, 72)


def _metafile_type(data: bytes) -> str | None:
    """Tell the two kinds of Windows metafile, for which Pillow has one name."""
    return "image/emf" if _EMF.match(data) else "image/wmf" if _WMF.match(data) else None


def _sniffed_type(data: bytes) -> str:
    """Return the type of a picture that Pillow does not open, such as SVG."""
    import magic

    return magic.from_buffer(data, mime=True)
