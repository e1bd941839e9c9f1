"""Group unstructured's elements into pages, and convert their coordinates to points.

unstructured reports no page that is empty, checks none of docflow's limits, and takes a PDF that
it cannot open for an empty one. So PDFs and pictures are measured here before it gets them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from math import isclose, prod
from typing import TYPE_CHECKING

import pi_heif
from PIL import Image
from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from docflow.model import geometry
from docflow.model.elements import Item, Page
from docflow.model.errors import Rejected
from docflow.model.geometry import Box, Size
from docflow.model.options import Limits
from docflow.reading.partitioning.elements import convert_element
from docflow.reading.pictures import stored_resolution
from docflow.reading.source import Source

if TYPE_CHECKING:
    from unstructured.documents.elements import Element as UnstructuredElement


@dataclass(frozen=True)
class PageGeometry:
    """A page's size as shown, and its PDF media box relative to that, both in points."""

    size: Size
    media_box: Box | None = None

    def locate(self, found: "UnstructuredElement") -> Box | None:
        """Return the element's box on the page as shown."""
        place = found.metadata.coordinates
        if not (place and place.points and place.system):
            return None
        width, height = float(place.system.width), float(place.system.height)
        # The text layer is measured in points on the media box, and all else in rendered pixels.
        left, top, right, bottom = self.media_box or (0, 0, 0, 0)
        if not isclose(width, right - left, abs_tol=1):
            left, top, right, bottom = 0, 0, *self.size
        x_scale, y_scale = (right - left) / width, (bottom - top) / height
        corners = ((left + float(x) * x_scale, top + float(y) * y_scale) for x, y in place.points)
        return geometry.rounded(geometry.union((x, y, x, y) for x, y in corners))


def measure_pdf(source: Source) -> list[PageGeometry]:
    """Return each page's geometry, after checking the limits on pages and pixels."""
    try:
        pdf = PdfDocument(source.path)
    except PdfiumError as error:
        if error.err_code != raw.FPDF_ERR_PASSWORD:
            raise
        advice = "Give its password, and set the reader option to native."
        raise Rejected("encrypted", f"unstructured reads no encrypted PDF. {advice}") from None
    with closing(pdf):
        source.limits.enforce(max_pages=len(pdf))
        return [_measure_pdf_page(page, source) for page in pdf]


def _measure_pdf_page(page: PdfPage, source: Source) -> PageGeometry:
    with closing(page):
        if source.options.strategy != "fast":  # The others may render the page.
            for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
                source.limits.enforce(max_pixels=prod(image.get_px_size()))
        width, height = page.get_size()
        shown = page.get_bbox()
        media = page.get_mediabox(fallback_ok=False) or shown
        # What the crop box cuts off, clockwise from the left. PDF's y axis points up.
        cut = [shown[0] - media[0], media[3] - shown[3], media[2] - shown[2], shown[1] - media[1]]
        left, top, right, bottom = (cut[side - page.get_rotation() // 90] for side in range(4))
        return PageGeometry((width, height), (-left, -top, width + right, height + bottom))


def measure_picture(source: Source) -> list[PageGeometry]:
    """Return each frame's geometry, after checking the limits on pages and pixels."""
    pi_heif.register_heif_opener()
    with Image.open(source.path) as image:
        count = getattr(image, "n_frames", 1)
        source.limits.enforce(max_pages=count)
        frames = []
        for index in range(count):
            image.seek(index)
            source.limits.enforce(max_pixels=prod(image.size))
            x_dpi, y_dpi = stored_resolution(image)
            frames.append(PageGeometry((image.width * 72 / x_dpi, image.height * 72 / y_dpi)))
        return frames


def group_pages(
    elements: Sequence["UnstructuredElement"], geometries: Sequence[PageGeometry], limits: Limits
) -> Iterator[Item]:
    """Yield each page and then its elements. Slides and sheets have no geometries."""
    by_page: defaultdict[int, list[UnstructuredElement]] = defaultdict(list)
    count = len(geometries)
    for element in elements:
        number = element.metadata.page_number or 1
        by_page[number].append(element)
        # A break after the last slide that has content means that an empty slide follows.
        count = max(count, number + (element.category == "PageBreak"))
    limits.enforce(max_pages=count)
    for number in range(1, count + 1):
        on_page = by_page[number]
        size = geometries[number - 1].size if number <= len(geometries) else None
        yield Page(number, on_page[0].metadata.page_name if on_page else None, size)
        for element in on_page:
            bbox = geometries[number - 1].locate(element) if number <= len(geometries) else None
            yield from convert_element(element, bbox)
