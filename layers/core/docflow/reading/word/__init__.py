"""Word documents, and through LibreOffice their legacy, OpenDocument and RTF twins.

The document is what Word shows with every tracked change accepted. pandoc could read ODT and RTF
without LibreOffice, but drops their headers and footers without a word.
"""

from collections.abc import Iterator

from docflow.model.elements import Item
from docflow.reading.office.libreoffice import convert_to_ooxml
from docflow.reading.ooxml.blocks import items
from docflow.reading.ooxml.package import Package
from docflow.reading.source import Source
from docflow.reading.word.document import Document


def read(source: Source, is_converted: bool = False) -> Iterator[Item]:
    with Package(source.path) as package:
        yield from items(Document(package.main_part(), source, is_converted).blocks())


def read_converted(source: Source) -> Iterator[Item]:
    return read(convert_to_ooxml(source, "docx"), is_converted=True)
