"""Read Word documents. DOC, ODT and RTF files are first converted to DOCX by LibreOffice.

The document is what Word shows with every tracked change accepted. pandoc could read ODT and RTF
without LibreOffice, but it silently drops their headers and footers.
"""

from collections.abc import Iterator

from docflow.model.elements import Item
from docflow.reading.ooxml.blocks import to_items
from docflow.reading.ooxml.package import Package
from docflow.reading.source import Source
from docflow.reading.word.document import WordDocument


def read(source: Source, is_converted: bool = False) -> Iterator[Item]:
    """Read a DOCX file. `is_converted` says that LibreOffice wrote it."""
    with Package(source) as package:
        yield from to_items(WordDocument(package.main_part(), source, is_converted).blocks())


def read_converted(source: Source) -> Iterator[Item]:
    """Read a DOC, ODT, FODT or RTF file."""
    from docflow.reading.office.libreoffice import convert_to_ooxml

    return read(convert_to_ooxml(source, "docx"), is_converted=True)


def read_word_xml(source: Source) -> Iterator[Item]:
    """Read a Word 2003 XML file."""
    from docflow.reading.word.word_xml import repack

    return read(repack(source))
