"""Every format that docflow reads. Adding one is adding a row here and a reader beside it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Literal

from docflow.model.elements import Item
from docflow.reading.source import Source

Reader = Callable[[Source], Iterator[Item]]


@dataclass(frozen=True)
class Format:
    name: str
    reader: str
    """`module:function` in this package, imported when a file first needs it."""
    storage: Literal["text", "zip", "ole", "binary"]
    extensions: tuple[str, ...]
    mime_types: tuple[str, ...]
    has_pages: bool = False

    @property
    def kind(self) -> str:
        return self.mime_types[0]

    def read(self, source: Source) -> Iterator[Item]:
        reader: Reader = resolve_name(f"{__package__}.{self.reader}")
        return reader(source)


_OOXML = "application/vnd.openxmlformats-officedocument."
_ODF = "application/vnd.oasis.opendocument."

# fmt: off
FORMATS = (
    Format("PDF", "pdf:read", "binary", (".pdf",), ("application/pdf", "application/x-pdf"), True),

    Format("PPTX", "slides:read", "zip", (".pptx", ".pptm", ".ppsx", ".potx"),
           (_OOXML + "presentationml.presentation",), True),
    Format("PPT", "slides:read_converted", "ole", (".ppt", ".pps", ".pot"),
           ("application/vnd.ms-powerpoint",), True),
    Format("ODP", "slides:read_converted", "zip", (".odp", ".otp"), (_ODF + "presentation",), True),

    Format("XLSX", "workbooks:read_xlsx", "zip", (".xlsx", ".xlsm", ".xltx"),
           (_OOXML + "spreadsheetml.sheet",), True),
    Format("XLS", "workbooks:read_xls", "ole", (".xls", ".xlt"),
           ("application/vnd.ms-excel",), True),
    Format("ODS", "workbooks:read_ods", "zip", (".ods", ".ots"), (_ODF + "spreadsheet",), True),

    Format("PNG", "scans:read", "binary", (".png",), ("image/png",), True),
    Format("JPEG", "scans:read", "binary", (".jpg", ".jpeg"), ("image/jpeg",), True),
    Format("TIFF", "scans:read", "binary", (".tiff", ".tif"), ("image/tiff",), True),
    Format("BMP", "scans:read", "binary", (".bmp",), ("image/bmp", "image/x-ms-bmp"), True),
    Format("WebP", "scans:read", "binary", (".webp",), ("image/webp",), True),
    Format("HEIC", "scans:read", "binary", (".heic", ".heif"), ("image/heic", "image/heif"), True),

    Format("DOCX", "word:read", "zip", (".docx", ".docm", ".dotx"),
           (_OOXML + "wordprocessingml.document",)),
    Format("DOC", "word:read_converted", "ole", (".doc", ".dot"), ("application/msword",)),
    Format("ODT", "word:read_odt", "zip", (".odt", ".ott"), (_ODF + "text",)),
    Format("RTF", "word:read_rtf", "binary", (".rtf",), ("application/rtf", "text/rtf")),

    Format("HTML", "web:read", "text", (".html", ".htm", ".xhtml"),
           ("text/html", "application/xhtml+xml")),
    Format("Markdown", "markup:read_markdown", "text", (".md", ".markdown"),
           ("text/markdown", "text/x-markdown")),
    Format("RST", "markup:read_rst", "text", (".rst",), ("text/x-rst", "text/prs.fallenstein.rst")),
    Format("Org", "markup:read_org", "text", (".org",), ("text/org", "text/x-org")),
    Format("EPUB", "markup:read_epub", "zip", (".epub",), ("application/epub+zip",)),

    Format("text", "plain:read", "text", (".txt", ".text", ".log"), ("text/plain",)),
    Format("CSV", "delimited:read", "text", (".csv",), ("text/csv", "application/csv")),
    Format("TSV", "delimited:read_tsv", "text", (".tsv", ".tab"),
           ("text/tab-separated-values", "text/tsv")),
    Format("XML", "data:read_xml", "text", (".xml",), ("application/xml", "text/xml")),
    Format("JSON", "data:read_json", "text", (".json", ".jsonl", ".ndjson"),
           ("application/json", "application/x-ndjson")),

    Format("EML", "mail:read_eml", "binary", (".eml", ".mht", ".mhtml"), ("message/rfc822",)),
    Format("MSG", "mail:read_msg", "ole", (".msg",), ("application/vnd.ms-outlook",)),
)
# fmt: on

BY_NAME = {entry.name: entry for entry in FORMATS}
BY_EXTENSION = {extension: entry for entry in FORMATS for extension in entry.extensions}
BY_MIME_TYPE = {mime_type: entry for entry in FORMATS for mime_type in entry.mime_types}
