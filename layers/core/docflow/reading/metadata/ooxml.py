"""The properties of DOCX, PPTX, XLSX and XLSB files."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from docflow.model.errors import Rejected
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


def docx(source: Source) -> Iterator[Field]:
    return _fields(source, _stored_pages)


def pptx(source: Source) -> Iterator[Field]:
    return _fields(source, lambda package: _count(package, "sldIdLst/sldId"))


def xlsx(source: Source) -> Iterator[Field]:
    return _fields(source, lambda package: _count(package, "sheets/sheet"))


def xlsb(source: Source) -> Iterator[Field]:
    return _fields(source, _count_sheet_parts)


def _fields(source: Source, count_pages: Callable[[Package], int | str | None]) -> Iterator[Field]:
    with Package(source) as package:
        with suppress(Rejected):
            yield "page_count", count_pages(package)
        if part := _properties(package, "core-properties", "docProps/core.xml"):
            yield from ((name, part.root.findtext(f"{{*}}{tag}")) for name, tag in _CORE.items())


def _stored_pages(package: Package) -> str | None:
    """Return the count that Word stored. Beside a count of no words, it is an empty template's."""
    part = _properties(package, "extended-properties", "docProps/app.xml")
    return (
        part.root.findtext("{*}Pages") if part and part.root.findtext("{*}Words") != "0" else None
    )


def _count(package: Package, path: str) -> int:
    return len(find_all(package.main_part().root, path))


def _count_sheet_parts(package: Package) -> int:
    main = package.main_part()
    return sum(len(main.related(kind)) for kind in _SHEET_KINDS)


def _properties(package: Package, kind: str, usual_name: str) -> Part | None:
    return package.get(usual_name) or Part(package, "").first(kind)
