"""The table of formats that docflow reads. To add one, add a row here and write its reader."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from pkgutil import resolve_name
from typing import Literal

from docflow.model.elements import Item
from docflow.reading.source import Source

Reader = Callable[[Source], Iterator[Item]]


@dataclass(frozen=True)
class Format:
    """A file format: how it is recognised, and which function reads it."""

    name: str
    reader: str
    """`module:function` in this package, imported when a file first needs it."""
    storage: Literal["text", "zip", "ole", "binary"]
    extensions: tuple[str, ...]
    mime_types: tuple[str, ...]
    has_pages: bool = False
    estimator: str | None = None
    """`module:function` that estimates each page's work, if pages can be read in ranges."""

    @property
    def kind(self) -> str:
        """The MIME type that manifests record."""
        return self.mime_types[0]

    @property
    def is_textual(self) -> bool:
        """Whether the file is text. Mail counts, though each of its parts has its own encoding."""
        return self.storage == "text" or self.name in ("EML", "mbox")

    def read(self, source: Source) -> Iterator[Item]:
        reader: Reader = resolve_name(f"{__package__}.{self.reader}")
        return reader(source)

    def page_seconds(self, source: Source) -> list[float]:
        """Return each page's estimated seconds, or nothing if it cannot be read in ranges."""
        if self.estimator is None:
            return []
        estimate: Callable[[Source], list[float]] = resolve_name(f"{__package__}.{self.estimator}")
        return estimate(source)


_OOXML = "application/vnd.openxmlformats-officedocument."
_ODF = "application/vnd.oasis.opendocument."

# fmt: off
FORMATS = (
    Format("PDF", "pdf.reader:read", "binary", (".pdf",), ("application/pdf", "application/x-pdf"),
           True, "pdf.reader:page_seconds"),

    Format("PPTX", "slides:read", "zip", (".pptx", ".pptm", ".ppsx", ".potx"),
           (_OOXML + "presentationml.presentation",), True),
    Format("PPT", "slides:read_converted", "ole", (".ppt", ".pps", ".pot"),
           ("application/vnd.ms-powerpoint",), True),
    Format("ODP", "slides:read_converted", "zip", (".odp", ".otp"), (_ODF + "presentation",), True),
    Format("FODP", "slides:read_converted", "binary", (".fodp",),
           (_ODF + "presentation-flat-xml",), True),

    Format("XLSX", "workbooks:read_xlsx", "zip", (".xlsx", ".xlsm", ".xltx"),
           (_OOXML + "spreadsheetml.sheet",), True),
    Format("XLSB", "workbooks:read_xlsb", "zip", (".xlsb",),
           ("application/vnd.ms-excel.sheet.binary.macroenabled.12",), True),
    Format("XLS", "workbooks:read_xls", "ole", (".xls", ".xlt"),
           ("application/vnd.ms-excel",), True),
    Format("ODS", "workbooks:read_ods", "zip", (".ods", ".ots"), (_ODF + "spreadsheet",), True),
    Format("FODS", "workbooks:read_ods", "binary", (".fods",),
           (_ODF + "spreadsheet-flat-xml",), True),
    Format("Excel XML", "workbooks.spreadsheetml:read", "binary", (),
           ("application/vnd.ms-spreadsheetml",), True),

    Format("PNG", "scans:read", "binary", (".png",), ("image/png",), True),
    Format("JPEG", "scans:read", "binary", (".jpg", ".jpeg"), ("image/jpeg",), True),
    Format("TIFF", "scans:read", "binary", (".tiff", ".tif"), ("image/tiff",), True,
           "scans:page_seconds"),
    Format("BMP", "scans:read", "binary", (".bmp",), ("image/bmp", "image/x-ms-bmp"), True),
    Format("WebP", "scans:read", "binary", (".webp",), ("image/webp",), True),
    Format("HEIC", "scans:read", "binary", (".heic", ".heif"), ("image/heic", "image/heif"), True),

    Format("DOCX", "word:read", "zip", (".docx", ".docm", ".dotx"),
           (_OOXML + "wordprocessingml.document",)),
    Format("DOC", "word:read_converted", "ole", (".doc", ".dot"), ("application/msword",)),
    Format("ODT", "word:read_converted", "zip", (".odt", ".ott"), (_ODF + "text",)),
    Format("FODT", "word:read_converted", "binary", (".fodt",), (_ODF + "text-flat-xml",)),
    Format("Word XML", "word:read_word_xml", "binary", (), ("application/vnd.ms-wordml",)),
    Format("RTF", "word:read_converted", "binary", (".rtf",), ("application/rtf", "text/rtf")),

    Format("HTML", "web:read", "text", (".html", ".htm", ".xhtml"),
           ("text/html", "application/xhtml+xml")),
    Format("Markdown", "markup.markdown:read", "text", (".md", ".markdown"),
           ("text/markdown", "text/x-markdown")),
    Format("RST", "markup.pandoc.rst:read", "text", (".rst",),
           ("text/x-rst", "text/prs.fallenstein.rst")),
    Format("Org", "markup.pandoc.org:read", "text", (".org",), ("text/org", "text/x-org")),
    Format("AsciiDoc", "markup.pandoc.asciidoc:read", "text", (".adoc", ".asciidoc"),
           ("text/asciidoc", "text/x-asciidoc")),
    Format("LaTeX", "markup.pandoc.latex:read", "text", (".tex", ".latex", ".ltx"),
           ("text/x-tex", "application/x-tex", "application/x-latex")),
    Format("JATS", "markup.jats:read", "text", (".nxml", ".jats"),
           ("application/jats+xml",)),
    Format("DocBook", "markup.docbook:read", "text", (".dbk", ".docbook"),
           ("application/docbook+xml",)),
    Format("notebook", "markup.notebook:read", "text", (".ipynb",), ("application/x-ipynb+json",)),
    Format("feed", "markup.feed:read", "text", (".rss", ".atom"),
           ("application/rss+xml", "application/atom+xml")),
    Format("subtitles", "markup.subtitles:read", "text", (".vtt", ".srt", ".ass", ".ssa"),
           ("text/vtt", "application/x-subrip", "text/x-ssa")),
    Format("EPUB", "markup.epub:read", "zip", (".epub",), ("application/epub+zip",)),

    Format("text", "plain:read", "text", (".txt", ".text", ".log"), ("text/plain",)),
    Format("CSV", "delimited:read", "text", (".csv",), ("text/csv", "application/csv")),
    Format("TSV", "delimited:read_tsv", "text", (".tsv", ".tab"),
           ("text/tab-separated-values", "text/tsv")),
    Format("XML", "data.xml_values:read", "text", (".xml",), ("application/xml", "text/xml")),
    Format("JSON", "data.json_values:read", "text", (".json", ".jsonl", ".ndjson"),
           ("application/json", "application/x-ndjson")),

    Format("EML", "mail:read_eml", "binary", (".eml", ".mht", ".mhtml"), ("message/rfc822",)),
    Format("EMLX", "mail:read_emlx", "binary", (".emlx",), ("message/x-emlx",)),
    Format("mbox", "mail:read_mbox", "binary", (".mbox",), ("application/mbox",)),
    Format("MSG", "mail:read_msg", "ole", (".msg",), ("application/vnd.ms-outlook",)),
    Format("TNEF", "mail:read_tnef", "binary", (".tnef",),
           ("application/vnd.ms-tnef", "application/ms-tnef")),
    Format("S/MIME", "mail:read_smime", "binary", (".p7m",),
           ("application/pkcs7-mime", "application/x-pkcs7-mime")),
    Format("iCalendar", "mail.calendar:read", "text", (".ics", ".ical", ".vcs"),
           ("text/calendar", "application/ics", "text/x-vcalendar")),
    Format("vCard", "mail.contacts:read", "text", (".vcf", ".vcard"),
           ("text/vcard", "text/x-vcard", "text/directory")),

    Format("ZIP", "archives:read", "zip", (".zip",),
           ("application/zip", "application/x-zip-compressed")),
)
# fmt: on

BY_NAME = {entry.name: entry for entry in FORMATS}
_BY_EXTENSION = {extension: entry for entry in FORMATS for extension in entry.extensions}
BY_MIME_TYPE = {mime_type: entry for entry in FORMATS for mime_type in entry.mime_types}


def by_extension(file_name: str) -> Format | None:
    """Return the format that a file name's extension stands for."""
    return _BY_EXTENSION.get(PurePosixPath(file_name).suffix.lower())


def significant_mime_type(declared_type: str, file_name: str) -> str | None:
    """Return the declared type, or None if it could not change the detected format.

    Clients declare different types for one file, and that alone must not make a new revision.
    """
    declared = BY_MIME_TYPE.get(declared_type)
    if declared is None or declared is by_extension(file_name) or declared.name == "text":
        return None
    return declared.kind if declared.is_textual or declared.name == "XLS" else None
