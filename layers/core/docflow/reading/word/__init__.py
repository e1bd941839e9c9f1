"""Read Word documents. DOC, ODT and RTF files are first converted to DOCX by LibreOffice.

The document is what Word shows with every tracked change accepted. pandoc could read ODT and RTF
without LibreOffice, but it silently drops their headers and footers.
"""

from collections.abc import Iterator

from docflow.model.elements import Item
from docflow.reading.ooxml.blocks import to_items
from docflow.reading.ooxml.package import Package
from docflow.reading.source import Source
from docflow.reading.word.conversion import Conversion
from docflow.reading.word.document import WordDocument


def read(source: Source, conversion: Conversion | None = None) -> Iterator[Item]:
    """Read a DOCX file."""
    with Package(source) as package:
        yield from to_items(WordDocument(package.main_part(), source, conversion).blocks())


def read_converted(source: Source) -> Iterator[Item]:
    """Read a DOC, ODT, FODT or RTF file."""
    from docflow.reading.office.libreoffice import convert_to_ooxml
    from docflow.reading.office.losses import doc_warnings, has_lost_backgrounds
    from docflow.reading.word.rtf_objects import take_out

    source, taken_out = take_out(source)
    converted = convert_to_ooxml(source, "docx")
    yield from read(converted, Conversion(source, has_lost_backgrounds(source), taken_out))
    yield from doc_warnings(source, converted)


def read_word_xml(source: Source) -> Iterator[Item]:
    """Read a Word 2003 XML file."""
    from docflow.reading.word.word_xml import repack

    return read(repack(source))
