"""The properties of OpenDocument files, zipped or flat, and of Word's and Excel's 2003 XML."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from zipfile import ZipFile, is_zipfile

from lxml import etree

from docflow.reading.metadata.fields import Field
from docflow.reading.ooxml.nodes import Node, local_name
from docflow.reading.source import Source, corrupt_on_error

_META = "{urn:oasis:names:tc:opendocument:xmlns:meta:1.0}"
_CONTENT = ("body", "Worksheet")
"""The properties come before these elements, if at all."""
_CACHED_SHEET = re.compile(rb"""name="(?:'|&apos;).*(?:'|&apos;)#""")
"""The name of a table that holds another file's cells."""
_BLOCK_BYTES, _MAX_TAG_BYTES = 2**20, 4096


def odf_properties(source: Source) -> Iterator[Field]:
    meta = _properties(source, "meta")
    yield "title", meta.findtext("{*}title")
    yield "authors", meta.findtext("{*}initial-creator")
    yield "authors", meta.findtext("{*}creator")  # Who saved it last.
    yield "created", meta.findtext("{*}creation-date")
    yield "modified", meta.findtext("{*}date")
    yield "language", meta.findtext("{*}language")


def writer_pages(source: Source) -> Iterator[Field]:
    for statistic in _properties(source, "meta").iterfind("{*}document-statistic"):
        yield "page_count", statistic.get(f"{_META}page-count")


def odf_slides(source: Source) -> Iterator[Field]:
    yield "page_count", sum(1 for _ in _outermost_tags(source, b"page"))


def odf_sheets(source: Source) -> Iterator[Field]:
    tables = _outermost_tags(source, b"table|dde-links")
    yield "page_count", sum(b"dde-links" not in t and not _CACHED_SHEET.search(t) for t in tables)


def properties_2003(source: Source) -> Iterator[Field]:
    properties = _properties(source, "DocumentProperties")
    yield "title", properties.findtext("{*}Title")
    yield "authors", properties.findtext("{*}Author")
    yield "created", properties.findtext("{*}Created")
    yield "modified", properties.findtext("{*}LastSaved")
    yield "page_count", properties.findtext("{*}Pages")


def sheets_2003(source: Source) -> Iterator[Field]:
    yield "page_count", sum(1 for _ in _outermost_tags(source, b"Worksheet"))


@contextmanager
def _open(source: Source, member: str) -> Iterator[IO[bytes]]:
    """Open a member of a zipped file, or the whole of a flat one."""
    with corrupt_on_error("its XML cannot be read"):
        if is_zipfile(source.path):
            with ZipFile(source.path) as archive, archive.open(member) as file:
                yield file
        else:
            with source.path.open("rb") as file:
                yield file


def _properties(source: Source, name: str) -> Node:
    """Return the element with this local name, or an empty one. The content is not parsed."""
    tags = [f"{{*}}{each}" for each in (name, *_CONTENT)]
    with _open(source, "meta.xml") as file:
        for event, node in etree.iterparse(
            file, ("start", "end"), tag=tags, recover=True, resolve_entities=False
        ):
            if local_name(node) != name:
                break
            if event == "end":
                return node
    return etree.Element(name)


def _outermost_tags(source: Source, names: bytes) -> Iterator[bytes]:
    """Yield the start tag of each such element that is inside no other.

    Searching the bytes is many times quicker than parsing a large workbook again.
    """
    pattern, depth, rest = re.compile(rb"<(/?)(?:\w++:)?+(?:%s)(?:\s[^<>]*+|/)?>" % names), 0, b""
    with _open(source, "content.xml") as file:
        while block := file.read(_BLOCK_BYTES):
            text = rest + block.replace(b"\0", b"")  # It may be UTF-16.
            whole, _, rest = text.rpartition(b">")
            rest = rest[-_MAX_TAG_BYTES:]
            for tag in pattern.finditer(whole + b">"):
                if not (depth or tag[1]):
                    yield tag[0]
                depth += -1 if tag[1] else not tag[0].endswith(b"/>")
