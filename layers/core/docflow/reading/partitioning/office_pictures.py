"""Plug-ins that make unstructured return the pictures of DOCX and PPTX files.

Without them it leaves pictures out. Importing this module imports unstructured.
"""

from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from unstructured.documents.elements import ElementMetadata, Image
from unstructured.partition import docx, pptx

_RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"


def register() -> None:
    """Register both plug-ins for the life of the process."""
    docx.register_picture_partitioner(_ParagraphPictures)
    pptx.register_picture_partitioner(_SlidePictures)


class _ParagraphPictures:
    @classmethod
    def iter_elements(cls, paragraph: Any, opts: Any) -> Iterator[Image]:
        return _images(paragraph, None)


class _SlidePictures:
    @classmethod
    def iter_elements(cls, picture: Any, opts: Any) -> Iterator[Image]:
        return _images(picture, opts.page_number)


def _images(holder: Any, page_number: int | None) -> Iterator[Image]:
    """Yield the pictures in a paragraph or a shape. A linked picture comes without bytes."""
    for blip in holder._element.xpath(".//a:blip"):
        relationship = holder.part.rels.get(blip.get(f"{_RELATIONSHIP}embed"))
        metadata = ElementMetadata(page_number=page_number)
        if relationship is not None and not relationship.is_external:
            metadata.image_base64 = b64encode(relationship.target_part.blob).decode()
        yield Image("", metadata=metadata)
