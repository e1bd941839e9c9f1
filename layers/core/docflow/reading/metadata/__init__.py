"""Read what a file says of itself: its title, authors, dates, language and number of pages.

Each reader yields fields as the file stores them, the most trusted first. `fields` cleans them and
keeps the first usable value of each. No reader starts a program or interprets the document's text.
"""

from collections.abc import Iterator
from contextlib import suppress
from pkgutil import resolve_name

from docflow.model.errors import Rejected
from docflow.model.outcome import FileMetadata
from docflow.reading.formats import Format
from docflow.reading.metadata.fields import Field, normalize
from docflow.reading.source import Source

READERS = {
    "PDF": ("pdf:properties",),
    "DOCX": ("ooxml:docx",),
    "PPTX": ("ooxml:pptx",),
    "XLSX": ("ooxml:xlsx",),
    "XLSB": ("ooxml:xlsb",),
    "DOC": ("ole:summary",),
    "PPT": ("ole:slides", "ole:summary"),
    "XLS": ("ole:sheets", "ole:summary"),
    "ODT": ("office_xml:odf_properties", "office_xml:writer_pages"),
    "FODT": ("office_xml:odf_properties", "office_xml:writer_pages"),
    "ODP": ("office_xml:odf_properties", "office_xml:odf_slides"),
    "FODP": ("office_xml:odf_properties", "office_xml:odf_slides"),
    "ODS": ("office_xml:odf_properties", "office_xml:odf_sheets"),
    "FODS": ("office_xml:odf_properties", "office_xml:odf_sheets"),
    "Word XML": ("office_xml:properties_2003",),
    "Excel XML": ("office_xml:properties_2003", "office_xml:sheets_2003"),
    "RTF": ("rtf:info",),
    "HTML": ("html:head",),
    "EPUB": ("epub:package",),
    "Markdown": ("markup:front_matter",),
    "RST": ("markup:rst",),
    "Org": ("markup:org",),
    "AsciiDoc": ("markup:asciidoc",),
    "notebook": ("markup:notebook",),
    "LaTeX": ("latex:title_page",),
    "JATS": ("xml_documents:jats",),
    "DocBook": ("xml_documents:docbook",),
    "feed": ("xml_documents:feed",),
    "EML": ("mail:eml",),
    "EMLX": ("mail:emlx",),
    "S/MIME": ("mail:signed",),
    "MSG": ("mail:msg",),
    "TNEF": ("mail:winmail",),
    **dict.fromkeys(("PNG", "JPEG", "TIFF", "BMP", "WebP", "HEIC"), ("pictures:tags",)),
}
"""Each format's readers, as `module:function` in this package, imported when a file needs them."""


def describe(source: Source, found: Format) -> FileMetadata:
    """Return the file's metadata. It never raises: no document is worth losing for its title."""
    try:
        return read_metadata(source, found)
    except Exception:
        return FileMetadata()


def read_metadata(source: Source, found: Format) -> FileMetadata:
    """Return the file's metadata, less what is damaged. Any exception from here is a bug."""
    return normalize(_fields(source, found))


def _fields(source: Source, found: Format) -> Iterator[Field]:
    for reader in READERS.get(found.name, ()):
        with suppress(Rejected, RecursionError):
            yield from resolve_name(f"{__package__}.{reader}")(source)
