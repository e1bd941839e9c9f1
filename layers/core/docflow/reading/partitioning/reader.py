"""Run unstructured's `partition()` on the user's file, and yield what it finds.

A document must fetch nothing and read no other file. unstructured runs pandoc in its sandbox and
parses XML without entities, but it runs LibreOffice without cutting links. So docflow converts
the formats that need LibreOffice itself, and attachments, which could be of those, are not read.
"""

import csv
import email
import email.policy
import os
from collections.abc import Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from io import BytesIO
from typing import TYPE_CHECKING, Any

import olefile
from PIL import Image

from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import Rejected
from docflow.reading.formats import BY_NAME, Format
from docflow.reading.ocr.recognizers import tesseract
from docflow.reading.office import libreoffice
from docflow.reading.partitioning import loading, pages
from docflow.reading.partitioning.elements import convert_element
from docflow.reading.programs import Program
from docflow.reading.source import Source

if TYPE_CHECKING:
    from unstructured.documents.elements import Element as UnstructuredElement

_UNREAD_FORMATS = (
    *("XLSB", "Excel XML", "Word XML", "AsciiDoc", "LaTeX", "JATS", "DocBook", "notebook", "feed"),
    *("subtitles", "mbox", "EMLX", "TNEF", "S/MIME", "iCalendar", "vCard", "ZIP"),
)
_CONVERTED_FORMATS: dict[str, libreoffice.Extension] = {
    **dict.fromkeys(("DOC", "ODT", "FODT"), "docx"),
    **dict.fromkeys(("PPT", "ODP", "FODP"), "pptx"),
    **dict.fromkeys(("ODS", "FODS"), "xlsx"),
}
_CONTENT_TYPES = {"TSV": "text/tsv"}
"""Where unstructured does not know a format by its standard MIME type."""
_POPPLER = Program("Poppler", ("pdfinfo",), "poppler-utils", "poppler")
_MORE_FRAMES = ReadWarning(
    "frames-skipped", "With the ocr_only strategy, unstructured reads only the first frame."
)


def read(source: Source, found: Format) -> Iterator[Item]:
    """Partition the whole file, and yield its pages, elements and warnings."""
    if found.name in _UNREAD_FORMATS:
        raise Rejected(
            "unsupported-format",
            f"unstructured does not read {found.name}. Set the reader option to native.",
        )
    if extension := _CONVERTED_FORMATS.get(found.name):
        source, found = libreoffice.convert_to_ooxml(source, extension), BY_NAME[extension.upper()]
    if found.name == "PDF" or found.kind.startswith("image/"):
        yield from _read_pdf_or_picture(source, found)
        return
    elements = _partition(
        source,
        found,
        process_attachments=False,
        include_slide_notes=True,
        extract_image_block_types=["Image"],
        extract_image_block_to_payload=True,
    )
    if found.has_pages:
        yield from pages.group_pages(elements, (), source.limits)
    else:
        yield from (item for element in elements for item in convert_element(element))
    if count := _count_attachments(source, found):
        advice = "Upload them separately, or set the reader option to native."
        yield ReadWarning("attachment-skipped", f"Attachments ({count}) were not read. {advice}")


def _read_pdf_or_picture(source: Source, found: Format) -> Iterator[Item]:
    strategy, is_pdf = source.options.strategy, found.name == "PDF"
    if strategy == "fast" and not is_pdf:
        raise Rejected(
            "bad-option", "unstructured reads no picture with the fast strategy. Choose another."
        )
    geometries = pages.measure_pdf(source) if is_pdf else pages.measure_picture(source)
    if not find_spec("unstructured_inference"):
        raise loading.missing_extra(f"Reading {found.name} with reader=unstructured")
    loading.forbid_downloads()
    if strategy != "fast":
        tesseract.require(source.options.languages)
        if is_pdf:
            _POPPLER.locate()
    os.environ["PDF_RENDER_MAX_PIXELS_PER_PAGE"] = str(source.limits.max_pixels)
    arguments: dict[str, Any] = {"strategy": strategy}
    # For unstructured, auto means hi_res on a picture. On a PDF it means fast, or else ocr_only,
    # unless tables or pictures are asked for.
    if strategy == "hi_res" or (strategy == "auto" and not is_pdf):
        loading.load_models()
        arguments = loading.HI_RES_ARGUMENTS
    skips_frames = strategy == "ocr_only" and not is_pdf and len(geometries) > 1
    elements = _partition(source, found, **arguments)
    yield from pages.group_pages(elements, geometries[: 1 if skips_frames else None], source.limits)
    if skips_frames:
        yield _MORE_FRAMES


def _partition(source: Source, found: Format, **arguments: Any) -> list["UnstructuredElement"]:
    loading.prepare_import()
    from unstructured.errors import UnprocessableEntityError
    from unstructured.partition.auto import partition

    if found.name in ("DOCX", "PPTX"):
        from docflow.reading.partitioning import office_pictures

        office_pictures.register()
    with ExitStack() as cleanup:
        # unstructured lowers these limits for the whole process, which docflow's readers share.
        cleanup.callback(csv.field_size_limit, csv.field_size_limit())
        cleanup.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
        if found.storage == "text":  # Several partitioners take UTF-8 only.
            file: Any = BytesIO(source.text().encode(errors="replace"))
            arguments |= {"encoding": "utf-8"}
        else:
            file = cleanup.enter_context(source.path.open("rb"))
        try:
            return partition(
                file=file,
                content_type=_CONTENT_TYPES.get(found.name, found.kind),
                languages=source.options.languages.split(","),
                **arguments,
            )
        except ImportError as error:
            raise loading.missing_extra(f"Reading {found.name} with reader=unstructured") from error
        except UnprocessableEntityError as error:
            # Only the wording tells its limits from its other refusals.
            if not any(words in str(error) for words in ("exceeds the maximum", "too many pixels")):
                raise
            raise Rejected(
                "too-large",
                "The file has more cells or pixels than unstructured or the max-pixels limit "
                "allows. Split or shrink it, or set the reader option to native.",
            ) from None


def _count_attachments(source: Source, found: Format) -> int:
    if found.name == "MSG":
        with olefile.OleFileIO(source.path) as message:
            paths = message.listdir(streams=False, storages=True)
        return sum(len(path) == 1 and path[0].startswith("__attach_") for path in paths)
    if found.name == "EML":
        parsed = email.message_from_bytes(source.path.read_bytes(), policy=email.policy.default)
        parts = (part for part in parsed.walk() if not part.is_multipart())
        return sum(part.is_attachment() or part.get_content_maintype() != "text" for part in parts)
    return 0
