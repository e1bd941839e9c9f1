"""A PDF's information dictionary and language, and what its XMP adds to them."""

import ctypes
import logging
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element as Node

from pypdfium2 import PdfDocument, raw

from docflow.model.errors import Rejected
from docflow.reading import xml_tree
from docflow.reading.metadata.fields import Field, Name, normalize
from docflow.reading.pdf.document import open_pdf
from docflow.reading.source import Source, corrupt_on_error

_INFO: dict[Name, str] = {
    "title": "Title",
    "authors": "Author",
    "created": "CreationDate",
    "modified": "ModDate",
}
_XMP: dict[Name, tuple[str, ...]] = {
    "title": ("dc:title",),
    "authors": ("dc:creator",),
    "created": ("xmp:CreateDate", "xap:CreateDate"),
    "modified": ("xmp:ModifyDate", "xap:ModifyDate"),
    "language": ("dc:language",),
}
_PACKET_START, _PACKET_END = b"<rdf:RDF", b"</rdf:RDF>"
_METADATA_STREAM = re.compile(rb"/Type\s{0,2}/Metadata\b")
_MAX_PACKET_BYTES = 2**22
_MAX_XMP_FILE_BYTES = 200_000_000
"""Looking for XMP maps the whole file, which counts against the limit on memory."""


def properties(source: Source) -> Iterator[Field]:
    with open_pdf(source) as pdf:
        fields: list[Field] = [("page_count", len(pdf)), ("language", _language(pdf))]
        fields += ((name, _info_value(pdf, key)) for name, key in _INFO.items())
    yield from fields
    if source.path.stat().st_size <= _MAX_XMP_FILE_BYTES and _xmp_may_add(fields, source):
        yield from _xmp_fields(_catalog_xmp(source))


def _language(pdf: PdfDocument) -> str:
    buffer = (ctypes.c_ushort * 64)()
    raw.FPDFCatalog_GetLanguage(pdf, buffer, ctypes.sizeof(buffer))
    return bytes(buffer).decode("utf-16le", "replace").rstrip("\0")


def _info_value(pdf: PdfDocument, key: str) -> str:
    try:
        return str(pdf.get_metadata_value(key))
    except UnicodeError:
        return ""


def _xmp_may_add(known: list[Field], source: Source) -> bool:
    """Whether pypdf, which is slow to load, might find a missing field in the document's XMP.

    XMP is meant to be found in a file's bytes. But a packet there may be a picture's, or outdated.
    """
    before = normalize(known)
    with source.path.open("rb") as f, mmap.mmap(f.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if _catalog_lacks_xmp(data):
            return False
        end = 0
        while (start := data.find(_PACKET_START, end)) >= 0:
            if (end := data.find(_PACKET_END, start, start + _MAX_PACKET_BYTES)) < 0:
                break
            with suppress(Rejected):
                if normalize([*known, *_xmp_fields(data[start:end] + _PACKET_END)]) != before:
                    return True
        # PDF 2.0 has XMP in place of the dictionary, and it may be compressed or encrypted.
        has_info = before.title or before.authors or before.created
        return not (end or has_info) and bool(_METADATA_STREAM.search(data))


def _catalog_lacks_xmp(data: mmap.mmap) -> bool:
    """Whether the last catalog that is not compressed refers to no metadata."""
    if (at := data.rfind(b"/Catalog")) < 0:
        return False
    start, end = data.rfind(b" obj", 0, at), data.find(b"endobj", at)
    return 0 <= start < end and data.find(b"/Metadata", start, end) < 0


def _catalog_xmp(source: Source) -> bytes:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    with corrupt_on_error("its XMP cannot be read"), source.path.open("rb") as file:
        reader = PdfReader(file)
        for password in ("", *source.passwords) if reader.is_encrypted else ():
            if reader.decrypt(password):
                break
        data: bytes = reader.root_object["/Metadata"].get_data()  # type: ignore[attr-defined]
    return data[data.find(_PACKET_START) : data.rfind(_PACKET_END)] + _PACKET_END


def _xmp_fields(packet: bytes) -> Iterator[Field]:
    descriptions = xml_tree.parse(packet.decode(errors="replace"))[0].findall("*/*")
    for name, tags in _XMP.items():
        values = [value for each in descriptions for value in _values(each, tags)]
        yield name, values if name == "authors" and values[1:] else next(iter(values), None)


def _values(description: Node, tags: tuple[str, ...]) -> Iterator[str]:
    """Yield a property's values. It is an attribute, an element, or an element with a list."""
    yield from (description.attrib[tag] for tag in tags if tag in description.attrib)
    for node in (node for node in description if node.tag in tags):
        items = sorted(node.iter("rdf:li"), key=lambda item: item.get("xml:lang") != "x-default")
        yield from (item.text or "" for item in items or [node])
