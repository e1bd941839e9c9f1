"""The hi_res strategy: unstructured's layout and table models, one page at a time.

The models are fetched once, by `download_models`. Reading never downloads anything.
"""

import os
from base64 import b64decode
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from io import BytesIO
from typing import TYPE_CHECKING, Any

from PIL import Image

from docflow.model.elements import Box, Category, Element, Item, Notice, Page
from docflow.model.errors import Failed
from docflow.reading import boxes, prose
from docflow.reading.boxes import Size
from docflow.reading.ocr import tesseract
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source
from docflow.reading.tables import Cell, table_elements

if TYPE_CHECKING:
    from unstructured.documents.elements import Element as Partitioned

PAGE_SECONDS = 15.0
"""A guess at a page with a table, on one core."""

_OCR_AGENT = "docflow.reading.ocr.agent"
_INCOMPLETE = Notice(
    "table-incomplete",
    "A table's cells could not all be read, so its text follows without them. "
    "The auto strategy may do better.",
)


def download_models(layout: bool = True) -> None:
    """Fill HF_HOME with the table model and, unless told otherwise, the layout model."""
    from unstructured.partition.pdf import default_hi_res_model
    from unstructured_inference.models import base, tables

    tables.load_agent()
    if layout:
        base.get_model(default_hi_res_model())


def read_pdf_page(source: Source, number: int, pdf: bytes, size: Size) -> Iterator[Item]:
    """Read page `number`, which has been cut out as a PDF of its own."""
    settings = _prepared(source.options.languages)
    from unstructured.partition.pdf import partition_pdf

    yield Page(number)
    for found in partition_pdf(file=BytesIO(pdf), **settings):
        yield from _converted(found, size)


def read_picture(source: Source, number: int, image: Image.Image, size: Size) -> Iterator[Item]:
    settings = _prepared(source.options.languages)
    from unstructured.partition.image import partition_image

    image.convert("RGB").save(png := BytesIO(), "PNG", compress_level=1)
    png.seek(0)
    items = [i for found in partition_image(file=png, **settings) for i in _converted(found, size)]
    yield Page(number)
    yield from items or [picture_element(png.getvalue(), boxes.rounded((0, 0, *size)))]


@cache
def _prepared(languages: str) -> dict[str, Any]:
    """Load the models, offline, and give the partitioners' arguments."""
    if not find_spec("unstructured_inference"):
        raise Failed(
            "missing-program",
            "The hi_res strategy needs unstructured's models, which are not installed. On Lambda, "
            "deploy the full image. Elsewhere, run `pip install '.[hi-res]'`.",
        )
    tesseract.require(languages)
    # Hugging Face reads these when it is first imported.
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
    try:
        download_models()
    except (OSError, ImportError) as error:
        raise Failed(
            "missing-program",
            f"A model of the hi_res strategy could not be loaded ({type(error).__name__}). On "
            "Lambda, deploy the full image, built with its layout model. Elsewhere, run `python -c "
            "'from docflow.reading.hi_res import download_models; download_models()'` once.",
        ) from error
    from unstructured.partition.utils.constants import OCR_AGENT_MODULES_WHITELIST

    # The variable of this name is read on import, which an earlier document may have caused.
    OCR_AGENT_MODULES_WHITELIST.append(_OCR_AGENT)
    return {
        "strategy": "hi_res",
        "languages": languages.split(","),
        "ocr_agent": f"{_OCR_AGENT}.Agent",
        "table_ocr_agent": f"{_OCR_AGENT}.Agent",
        "infer_table_structure": True,
        "extract_image_block_types": ["Image"],
        "extract_image_block_to_payload": True,
    }


def _converted(found: "Partitioned", size: Size) -> Iterator[Element | Notice]:
    from docflow.reading.partition import text_element

    bbox = _box(found, size)
    if found.metadata.image_base64:
        yield picture_element(b64decode(found.metadata.image_base64), bbox)
    if found.category == Category.TABLE:
        yield from _table(found.metadata.text_as_html or "<table/>", found.text, bbox)
    elif found.category == Category.IMAGE:
        if found.text.strip():
            yield Element(Category.UNCATEGORIZED_TEXT, found.text, bbox=bbox)
    elif bbox and prose.BULLET.match(found.text):
        yield prose.paragraph(found.text, bbox)
    else:
        yield text_element(found, bbox)


def _box(found: "Partitioned", size: Size) -> Box | None:
    place = found.metadata.coordinates
    if not (place and place.points and place.system):
        return None
    pixels = boxes.union((float(x), float(y), float(x), float(y)) for x, y in place.points)
    return boxes.rounded(boxes.scaled(pixels, size[0] / float(place.system.width)))


def _table(html: str, text: str, bbox: Box | None) -> Iterator[Element | Notice]:
    """unstructured fills the cells by OCR of its own, which may miss what the region says."""
    import lxml.html

    table = lxml.html.fromstring(html)
    in_cells = len(prose.letters(table.text_content()))
    if in_cells:
        rows = [
            [
                Cell(c.text_content(), int(c.get("rowspan", 1)), int(c.get("colspan", 1)))
                for c in row
            ]
            for row in table.iter("tr")
        ]
        yield from table_elements(rows, len(table.findall(".//thead/tr")), bbox)
    if in_cells <= 0.9 * len(prose.letters(text)):
        yield Element(Category.UNCATEGORIZED_TEXT, text, bbox=bbox)
        yield _INCOMPLETE
