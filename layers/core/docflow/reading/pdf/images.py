"""Choose which of a page's images are pictures worth storing, and extract them."""

import ctypes
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

from pypdfium2 import PdfBitmap, PdfImage, PdfiumError, PdfObject, PdfPage, raw

from docflow.model import geometry
from docflow.model.elements import Element, ReadWarning
from docflow.model.geometry import Box, Size
from docflow.model.options import Limits
from docflow.reading.pdf.objects import PlacedImage
from docflow.reading.pending_pictures import unmark
from docflow.reading.pictures import picture_element

_MIN_SIDE_PT = 25
"""A smaller image is a bullet, an icon, a rule, or one strip of a gradient."""
_MIN_BACKGROUND_SHARE = 0.8
"""A background covers this share of both the page's width and its height."""


def is_background(box: Box, page: Size) -> bool:
    """Whether an image with this box fills the page, as a scan or a backdrop does."""
    return min((box[2] - box[0]) / page[0], (box[3] - box[1]) / page[1]) > _MIN_BACKGROUND_SHARE


def select(images: list[PlacedImage], page: Size, *, is_scan: bool) -> Iterator[PlacedImage]:
    """Yield the images that are pictures: not tiny, and not the scan of the page itself."""
    for image in {image.box: image for image in images}.values():  # The last covers its like.
        x0, y0, x1, y1 = image.box
        is_page = is_scan and is_background(image.box, page)
        if min(x1 - x0, y1 - y0) >= _MIN_SIDE_PT and not is_page:
            yield image


def open_image(page: PdfPage, image: PlacedImage, limits: Limits) -> PdfImage:
    """Return pypdfium2's object for an image, after checking the limit on its pixels."""
    found = PdfObject(ctypes.cast(image.handle, raw.FPDF_PAGEOBJECT), page=page, pdf=page.pdf)
    width, height = found.get_px_size()
    limits.enforce(max_pixels=width * height)
    return found


def _decode(image: PdfImage) -> PdfBitmap:
    """Return the image's pixels. Some colour spaces give none unless the image is rendered."""
    try:
        return image.get_bitmap()
    except PdfiumError:
        return image.get_bitmap(render=True)


def extract(
    page: PdfPage, image: PlacedImage, limits: Limits, alt_text: str = ""
) -> Element | ReadWarning:
    """Return the image as an element: a JPEG as it is stored, and anything else as a PNG."""
    data = BytesIO()
    try:
        found = open_image(page, image, limits)
        if found.get_filters(skip_simple=True) == ["DCTDecode"]:
            data.write(found.get_data(decode_simple=True))
        else:
            _decode(found).to_pil().save(data, "PNG", compress_level=1)
    except PdfiumError:
        data.truncate(0)
    element = picture_element(data.getvalue(), geometry.rounded(image.box))
    if isinstance(element, Element) and element.picture:
        # Its text is read from the page, which may show it turned, masked or covered.
        return unmark(replace(element, content=replace(element.picture, alt_text=alt_text)))
    return element
