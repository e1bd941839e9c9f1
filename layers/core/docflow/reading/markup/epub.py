"""EPUB: every chapter of the spine, with its pictures."""

import posixpath
import re
from collections.abc import Iterator
from io import BytesIO
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

from docflow.model.elements import Item
from docflow.model.errors import Rejected
from docflow.reading.markup.pandoc import to_html
from docflow.reading.source import Source
from docflow.reading.web import read_html

# Books without DRM use these two to keep their fonts from being copied.
_FONT_OBFUSCATIONS = {"http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC"}
_SKIPPED_BY_PANDOC = re.compile(rb"""\s(?:linear|epub:type|role)=(["'])[^"'<>]*\1(?=[^<>]*>)""")


def read_epub(source: Source) -> Iterator[Item]:
    with ZipFile(source.path) as book:
        names = set(book.namelist())
        if "META-INF/encryption.xml" in names and _has_drm(book):
            raise Rejected("encrypted", "The book is protected by DRM. Upload a copy without it.")
        container = ElementTree.fromstring(book.read("META-INF/container.xml"))
        package = container.findall(".//{*}rootfile")[0].attrib["full-path"]

        def enclosed(address: str) -> bytes | None:
            name = posixpath.normpath(posixpath.join(posixpath.dirname(package), unquote(address)))
            return book.read(name) if name in names else None

        html, notices = to_html(source, _repaired(book), "epub")
        yield from read_html(html, enclosed)
        yield from notices


def _has_drm(book: ZipFile) -> bool:
    methods = ElementTree.fromstring(book.read("META-INF/encryption.xml"))
    used = {method.get("Algorithm") for method in methods.iterfind(".//{*}EncryptionMethod")}
    return bool(used - _FONT_OBFUSCATIONS)


def _repaired(book: ZipFile) -> bytes:
    """pandoc skips title pages, most notes and chapters outside the reading order, if so marked."""
    copy = BytesIO()
    with ZipFile(copy, "w") as repaired:
        for name in dict.fromkeys(book.namelist()):
            data = book.read(name)
            is_markup = name.lower().endswith((".opf", "html", ".htm", ".xml"))
            repaired.writestr(name, _SKIPPED_BY_PANDOC.sub(b"", data) if is_markup else data)
    return copy.getvalue()
