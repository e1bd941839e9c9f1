"""Read an EPUB: each chapter is a web page, with its pictures and style sheets in the archive."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, unquote
from zipfile import ZipFile

from lxml import etree

from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import Rejected, corrupt
from docflow.reading.source import Source, corrupt_on_error
from docflow.reading.web import StoredPage, read_pages
from docflow.reading.web.visibility import Medium

# Books without DRM use these two to keep their fonts from being copied.
_FONT_OBFUSCATIONS = {"http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC"}
_BAD_XML = "its XML is not well-formed"
_XHTML = "application/xhtml+xml"


def read(source: Source) -> Iterator[Item]:
    """Read a book's chapters in order. A book with DRM is rejected."""
    with ZipFile(source.path) as book, TemporaryDirectory(dir=source.scratch) as folder:
        names = set(book.namelist())
        if "META-INF/encryption.xml" in names and _has_drm(book):
            raise Rejected("encrypted", "The book is protected by DRM. Upload a copy without it.")

        def load(chapter: str, address: str) -> bytes | None:
            return (
                _read_member(book, name) if (name := _resolve(chapter, address)) in names else None
            )

        def chapter_html(name: str, kind: str) -> str:
            if kind.startswith("image/") and "svg" not in kind:
                return f'<img src="{quote(posixpath.basename(name))}">'
            chapter = replace(source, path=Path(folder, "chapter"))
            chapter.path.write_bytes(_read_member(book, name))
            text = chapter.text().lstrip()  # A chapter is XML, even if it does not say so.
            return text if text.startswith("<?xml") else f'<?xml version="1.0"?>{text}'

        chapters = _chapters(book)
        if names.isdisjoint(chapters):
            raise corrupt("the book has no chapters")
        pages = (
            StoredPage(chapter_html(name, kind), partial(load, name))
            for name, kind in chapters.items()
            if name in names
        )
        yield from read_pages(pages, source.keeps_hidden, Medium.BOOK)
    if missing := [name for name in chapters if name not in names]:
        yield ReadWarning(
            "chapter-missing", f"The book lacks chapters it lists: {', '.join(missing)}."
        )


def _chapters(book: ZipFile) -> dict[str, str]:
    """Return each chapter's path and type: the spine, then pages that only a link reaches."""
    rootfile = _parse_xml(book, "META-INF/container.xml").find(".//{*}rootfile")
    base = "" if rootfile is None else rootfile.get("full-path", "")
    package = _parse_xml(book, base)
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    spine = [entry.get("idref") for entry in package.iterfind("{*}spine/{*}itemref")]
    others = [
        item
        for item in items.values()
        if item.get("media-type") == _XHTML and "nav" not in item.get("properties", "").split()
    ]
    return {
        _resolve(base, item.get("href", "")): item.get("media-type", "")
        for item in [*(items[key] for key in spine if key in items), *others]
    }


def _resolve(base: str, address: str) -> str:
    path = unquote(address.partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), path)).lstrip("/")


def _has_drm(book: ZipFile) -> bool:
    methods = _parse_xml(book, "META-INF/encryption.xml").iterfind(".//{*}EncryptionMethod")
    return bool({method.get("Algorithm") for method in methods} - _FONT_OBFUSCATIONS)


def _parse_xml(book: ZipFile, name: str) -> etree._Element:
    """Parse leniently: e-readers forgive a bare `&` in a title, so books have them."""
    xml = _read_member(book, name)
    with corrupt_on_error(_BAD_XML):
        root = etree.fromstring(xml, etree.XMLParser(recover=True, resolve_entities=False))
    if root is None:
        raise corrupt(_BAD_XML)
    return root


def _read_member(book: ZipFile, name: str) -> bytes:
    with corrupt_on_error("one of its parts is missing or cannot be unpacked"):
        return book.read(name)
