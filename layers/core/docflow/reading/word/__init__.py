"""Word documents, and through LibreOffice their legacy, OpenDocument and RTF twins.

The document is what Word shows with every tracked change accepted. pandoc could read ODT and RTF
without LibreOffice, but drops their headers and footers without a word.
"""

from collections.abc import Iterator
from zipfile import ZipFile

from docflow.model.elements import Item
from docflow.reading.office import doc_repair, rtf_repair
from docflow.reading.office.libreoffice import converted
from docflow.reading.ooxml.blocks import items
from docflow.reading.ooxml.package import Package
from docflow.reading.source import Source
from docflow.reading.word.document import Document


def read(source: Source, is_converted: bool = False) -> Iterator[Item]:
    with ZipFile(source.path) as archive:
        document = Document(Package(archive).main_part(), source, is_converted)
        yield from items(document.blocks())


def read_converted(source: Source) -> Iterator[Item]:
    return read(converted(doc_repair.repaired(source), "docx"), is_converted=True)


def read_odt(source: Source) -> Iterator[Item]:
    return read(converted(source, "docx"), is_converted=True)


def read_rtf(source: Source) -> Iterator[Item]:
    return read_odt(rtf_repair.repaired(source))
