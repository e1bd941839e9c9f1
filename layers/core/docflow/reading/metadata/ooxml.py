"""The properties of DOCX, PPTX, XLSX and XLSB files."""

from collections.abc import Iterator

from docflow.reading.metadata.fields import Field, Name
from docflow.reading.ooxml.nodes import find_all
from docflow.reading.ooxml.package import Package, Part
from docflow.reading.source import Source

_CORE: dict[Name, str] = {
    "title": "title",
    "authors": "creator",
    "created": "created",
    "modified": "modified",
    "language": "language",
}
_SHEET_KINDS = ("worksheet", "chartsheet", "dialogsheet", "xlMacrosheet", "xlIntlMacrosheet")


def core_properties(source: Source) -> Iterator[Field]:
    with Package(source) as package:
        if part := _properties(package, "core-properties", "docProps/core.xml"):
            yield from ((name, part.root.findtext(f"{{*}}{tag}")) for name, tag in _CORE.items())


def word_pages(source: Source) -> Iterator[Field]:
    """Yield the count that Word stored. Beside a count of no words, it is an empty template's."""
    with Package(source) as package:
        part = _properties(package, "extended-properties", "docProps/app.xml")
        if part and part.root.findtext("{*}Words") != "0":
            yield "page_count", part.root.findtext("{*}Pages")


def slides(source: Source) -> Iterator[Field]:
    with Package(source) as package:
        yield "page_count", len(find_all(package.main_part().root, "sldIdLst/sldId"))


def sheets(source: Source) -> Iterator[Field]:
    with Package(source) as package:
        yield "page_count", len(find_all(package.main_part().root, "sheets/sheet"))


def binary_sheets(source: Source) -> Iterator[Field]:
    with Package(source) as package:
        main = package.main_part()
        yield "page_count", sum(len(main.related(kind)) for kind in _SHEET_KINDS)


def _properties(package: Package, kind: str, usual_name: str) -> Part | None:
    return package.get(usual_name) or Part(package, "").first(kind)
