"""Turn a picture's bytes into an `Image` element, with its real type and size."""

from contextlib import suppress
from io import BytesIO

import magic
from PIL import Image

from docflow.model.elements import Category, Element, Picture, ReadWarning
from docflow.model.geometry import Box

# Only headers are read here, and `max-pixels` guards whatever decodes pixels.
Image.MAX_IMAGE_PIXELS = None

# Pillow takes EMF for WMF, and gives a camera's JPEG with a preview a type that nothing opens.
_TYPED_BY_MAGIC = ("WMF", "MPO")
_EMF_SIGNATURE = b" EMF"


def picture_element(data: bytes, bbox: Box | None = None) -> Element | ReadWarning:
    """Return the picture as an element, or a warning if the bytes are not a picture.

    The type comes from the bytes, whatever the document calls it.
    """
    kind, width, height = None, None, None
    with suppress(OSError, ValueError, ZeroDivisionError), Image.open(BytesIO(data)) as image:
        kind = None if image.format in _TYPED_BY_MAGIC else image.get_format_mimetype()
        width, height = image.size
    # Debian 12's libmagic (5.44) gives EMF the type application/octet-stream.
    kind = kind or ("image/emf" if data[40:44] == _EMF_SIGNATURE else magic.from_buffer(data, True))
    if not kind.startswith("image/"):
        return ReadWarning("image-unreadable", "A picture is damaged or of no known type.")
    return Element(Category.IMAGE, Picture(data, kind, width, height), bbox=bbox)
