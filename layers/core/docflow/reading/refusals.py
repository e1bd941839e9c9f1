"""The error for a file that docflow does not read, which says what it is and what to do."""

import re

from docflow.model.errors import Rejected

_TO_PDF = "Export or print it as PDF"

_KINDS = (
    # A pattern for its MIME type, what it is, and what to do.
    (r"apple\.(pages|numbers|keynote|iwork)", "a Pages, Numbers or Keynote file",
     "Export it as Word, Excel, PowerPoint or PDF"),
    ("visio", "a Visio drawing", _TO_PDF),
    ("publisher", "a Publisher file", _TO_PDF),
    ("ms-project", "a Microsoft Project plan", "Export it as Excel or PDF"),
    ("onenote", "a OneNote notebook", _TO_PDF),
    ("ms-works|wordperfect|hwp|sun.xml", "a file of another office suite",
     "Open it in LibreOffice, and save it as DOCX, XLSX or PDF"),
    ("opendocument", "an OpenDocument drawing, formula, chart or database", _TO_PDF),
    ("xps", "an XPS document", _TO_PDF),
    ("djvu", "a DjVu document", _TO_PDF),
    ("postscript", "PostScript", "Convert it to PDF"),
    ("mobi|amazon|chm|htmlhelp", "a Kindle book or a help file", "Convert it to EPUB or PDF"),
    ("outlook-pst", "an Outlook data file", "Export its messages as mbox, EML or MSG"),
    ("sqlite|msaccess|parquet|dbf", "a database", "Export its tables as CSV"),
    ("executable|sharedlib|x-mach|java-|android", "a program", "Upload a document instead"),
    (r"gzip|bzip|lzip|\b(tar|rar|7z|xz|zstd|lzma|cab|iso9660)\b", "an archive",
     "Unpack it and upload the files inside, or pack them as a ZIP archive"),
    ("^(audio|video)/", "sound or video", "Upload its transcript or its subtitles"),
    ("^image/", "a picture", "Save it as PNG or PDF"),
    ("", "no known document", "Save it as PDF, DOCX, XLSX, PPTX, HTML or text"),
)  # fmt: skip


def unsupported(kind: str) -> Rejected:
    """Return the error for a file of this MIME type."""
    what, advice = next(said for pattern, *said in _KINDS if re.search(pattern, kind))
    return Rejected(
        "unsupported-format", f"The file is {what}, and its type, {kind}, is not read. {advice}."
    )
