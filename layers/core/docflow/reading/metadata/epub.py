"""The metadata in an EPUB's package document."""

from collections.abc import Iterator
from zipfile import ZipFile

from lxml import etree

from docflow.reading.metadata.fields import Field
from docflow.reading.source import Source, corrupt_on_error

_DC, _OPF = "{http://purl.org/dc/elements/1.1/}", "{http://www.idpf.org/2007/opf}"


def package(source: Source) -> Iterator[Field]:
    parser = etree.XMLParser(recover=True, resolve_entities=False)
    with corrupt_on_error("its package cannot be read"), ZipFile(source.path) as book:
        container = etree.fromstring(book.read("META-INF/container.xml"), parser)
        path = container.findall(".//{*}rootfile")[0].attrib["full-path"]
        metadata = etree.fromstring(book.read(path), parser).findall("{*}metadata")[0]
    yield "title", metadata.findtext(f".//{_DC}title")
    yield "authors", [node.text or "" for node in metadata.iter(f"{_DC}creator")]
    yield "language", metadata.findtext(f".//{_DC}language")
    yield "modified", metadata.findtext("{*}meta[@property='dcterms:modified']")
    for date in metadata.iter(f"{_DC}date"):
        yield "modified" if date.get(f"{_OPF}event") == "modification" else "created", date.text
