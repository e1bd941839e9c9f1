"""What LibreOffice gets wrong among an ODS sheet's drawings: embedded files, and hidden ones."""

import base64
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BytesIO
from itertools import compress
from pathlib import Path
from zipfile import ZipFile

from lxml import etree

from docflow.model.elements import Item
from docflow.reading.embedded import NOT_DECODED, read_object
from docflow.reading.office.odf_repair import DRAW, HREF, OFFICE, TABLE
from docflow.reading.office.strip_links import parse_xml
from docflow.reading.ooxml.nodes import Node, attribute, find_all
from docflow.reading.ooxml.package import Package, Part
from docflow.reading.source import Source, corrupt_on_error
from docflow.reading.workbooks.conversion import edited_copy

_MANIFEST = "{urn:oasis:names:tc:opendocument:xmlns:manifest:1.0}"


def without_drawings(source: Source, package: Package | None, unwanted: Iterable[bool]) -> Source:
    """Return a copy of the file. `unwanted` says of each drawing in a cell whether it is to go."""
    root = parse_xml(Part(package, "content.xml").read() if package else source.path.read_bytes())
    drawings = [
        (cell, drawing)
        for row in root.iter(TABLE + "table-row")
        if not is_inside_drawing(row)
        for cell in row
        for drawing in cell.iterchildren(DRAW + "*")
    ]
    for cell, drawing in compress(drawings, unwanted):
        cell.remove(drawing)
    content = etree.tostring(root, encoding="utf-8", xml_declaration=True)
    if package:
        return edited_copy(package, {"content.xml": lambda _: content})
    copy = Path(tempfile.mkdtemp(dir=source.scratch), "edited")
    copy.write_bytes(content)
    return replace(source, path=copy)


def is_inside_drawing(node: Node) -> bool:
    """Whether an element is a drawing's. In a flat file, a chart has tables and styles there."""
    return next(node.iterancestors(DRAW + "frame"), None) is not None


def embedded_file(drawing: Node, package: Package | None, source: Source) -> Iterator[Item] | None:
    """Return the content of a frame's object, or None for a chart or any other drawing."""
    node = next(drawing.iterchildren(DRAW + "object", DRAW + "object-ole"), None)
    if node is None:
        return None
    path = node.get(HREF, "").removeprefix("./").rstrip("/")
    if (inline := node.find(OFFICE + "document")) is not None:
        kind, data = inline.get(OFFICE + "mimetype", ""), etree.tostring(inline)
    elif package and (kind := _media_type(package, f"{path}/")):
        data = b"" if kind.endswith("chart") else _repack(package, f"{path}/", kind)
    elif part := package and package.get(path):
        kind, data = "", part.read()
    else:
        with corrupt_on_error("an embedded file is not valid Base64"):
            kind, data = "", base64.b64decode(node.findtext(OFFICE + "binary-data", ""))
    return None if kind.endswith("chart") else _read_later(data, source)


def _read_later(data: bytes, source: Source) -> Iterator[Item]:
    yield from read_object(data, source) if data else [NOT_DECODED]


def _media_type(package: Package, folder: str) -> str:
    manifest = package.get("META-INF/manifest.xml")
    entries = find_all(manifest.root, "file-entry") if manifest and folder != "/" else []
    entry = next((each for each in entries if attribute(each, ".", "full-path") == folder), None)
    return attribute(entry, ".", "media-type") or ""


def _repack(package: Package, folder: str, kind: str) -> bytes:
    """Return a folder of the package as an OpenDocument file of its own."""
    names = [name for name in package.archive.namelist() if name.startswith(folder)]
    inner = {name.removeprefix(folder): name for name in names if not name.endswith("/")}
    manifest = etree.Element(_MANIFEST + "manifest")
    for name, media_type in {"/": kind, **dict.fromkeys(inner, "")}.items():
        entry = {_MANIFEST + "full-path": name, _MANIFEST + "media-type": media_type}
        etree.SubElement(manifest, _MANIFEST + "file-entry", entry)
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("mimetype", kind)
        archive.writestr("META-INF/manifest.xml", etree.tostring(manifest))
        for name, member in inner.items():
            archive.writestr(name, Part(package, member).read())
    return file.getvalue()
