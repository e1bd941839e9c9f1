"""Embedded pictures as Image elements."""

from io import BytesIO

import magic
from PIL import Image

from docflow.model.elements import Box, Category, Element, Notice, Picture

# Only headers are read here, and `max-pixels` guards whatever decodes pixels.
Image.MAX_IMAGE_PIXELS = None


def picture_element(data: bytes, bbox: Box | None = None) -> Element | Notice:
    """Type a picture by its bytes, whatever the document calls it."""
    try:
        with Image.open(BytesIO(data)) as image:
            kind = None if image.format == "WMF" else image.get_format_mimetype()
            width, height = image.size
    except (OSError, ValueError):
        kind = width = height = None
    kind = kind or magic.from_buffer(data, mime=True)
    if not kind.startswith("image/"):
        return Notice("image-unreadable", "A picture is damaged or of no known type.")
    return Element(Category.IMAGE, bbox=bbox, picture=Picture(data, kind, width, height))
