"""Remove a document's links to other files before LibreOffice opens it.

Whatever its settings say, LibreOffice loads linked pictures and objects while it imports slides,
workbooks and RTF. So every link but those to the package's own members is cut beforehand.
Hyperlinks to the web and to mail stay, since only a click opens them.
"""

import re
import shutil
import struct
import zipfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from io import BytesIO
from pathlib import Path

from lxml import etree

from docflow.reading.office import UNKNOWN_FIELD
from docflow.reading.office.binary_shapes import without_file_names
from docflow.reading.office.compound_file import CompoundFile
from docflow.reading.office.odf_repair import DRAW, HREF, TEXT, repair_formulas
from docflow.reading.ooxml.package import BAD_ARCHIVE, BAD_XML, Package, Part
from docflow.reading.source import corrupt_on_error

Repair = Callable[[etree._Element], None]
"""Edits the tree of an XML part in place."""

_INSIDE_PACKAGE = re.compile(r"(?!/|.*\.\./)[^:%\\]*")
_CLICKED = (
    TEXT + "a",
    DRAW + "a",
    "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}event-listener",
)
_WEB_ADDRESS = re.compile(r"https?://|mailto:", re.I)
_DEAD_TARGET = "unlinked"
_RTF_FIELD_MARK = re.compile(
    rb"(?:\\field(?:[\s{]|\\\*|\\fld(?!inst)[a-z]++)*+)?\\fldinst(?![a-z])|\\fldrslt(?![a-z])"
)
_FIELD_START = rb"(?:[\s{}]|\\[a-z]++-?\d*+)*+"
# These fields have no stored result, and open nothing.
_EVALUATED_FIELD = re.compile(_FIELD_START + rb"(?:SYMBOL|FORM)")
_DRAWN_FIELD = re.compile(_FIELD_START + rb"(?i:EQ[ \\}]|AUTONUM|LISTNUM|HYPERLINK)")

_STREAMS_WITH_SHAPES = ("0table", "1table", "data", "powerpoint document", "workbook")
_EXCEL_SHAPE_RECORDS = (0xEB, 0xEC, 0x3C)


def strip_rtf(data: bytes) -> bytes:
    """Replace each field by its stored result.

    Renaming the field to an unknown kind instead would garble a text box inside it.
    """
    is_kept = False

    def cut(mark: re.Match[bytes]) -> bytes:
        nonlocal is_kept
        if mark[0] == rb"\fldrslt":
            return mark[0] if is_kept else rb"\stored"
        if is_kept := bool(_DRAWN_FIELD.match(mark.string, mark.end())):
            # LibreOffice would drop it, but it passes on the code of a field that it does not know.
            return mark[0] + b" " + UNKNOWN_FIELD.encode()
        is_kept = bool(_EVALUATED_FIELD.match(mark.string, mark.end()))
        return mark[0] if is_kept else b"{" * mark[0].count(b"{") + rb"\*\unlinked"

    return _RTF_FIELD_MARK.sub(cut, data)


def copy_package(package: Package, copy: Path, repairs: Mapping[str, Repair]) -> None:
    """Write a copy of an OpenDocument or XLSX package without its external links."""
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name in filter(None, dict.fromkeys(package.archive.namelist())):
            part = Part(package, name)
            if name.endswith(("content.xml", "styles.xml", ".rels")):
                target.writestr(name, strip_xml(part.read(), repairs.get(name)))
            elif name == "mimetype":
                target.writestr(name, part.read(), zipfile.ZIP_STORED)
            else:
                with (
                    target.open(name, "w") as written,
                    corrupt_on_error(BAD_ARCHIVE),
                    package.archive.open(name) as member,
                ):
                    shutil.copyfileobj(member, written)


def strip_compound_file(storage: CompoundFile) -> None:
    """Remove, in place, the file names of linked pictures from a DOC, PPT or XLS file."""
    for path in storage.streams():
        if (name := path[-1].lower()) in _STREAMS_WITH_SHAPES:
            stream = storage.read(path)
            stripped = _strip_workbook(stream) if name == "workbook" else without_file_names(stream)
            if stripped != stream:
                storage.write(path, stripped)


def _strip_workbook(workbook: bytes) -> bytes:
    """Strip an XLS file's shapes, which are split across records at arbitrary bytes."""
    pieces = list(_shape_slices(workbook))
    shapes = BytesIO(without_file_names(b"".join(workbook[piece] for piece in pieces)))
    cut = bytearray(workbook)
    for piece in pieces:
        cut[piece] = shapes.read(len(workbook[piece]))
    return bytes(cut)


def _shape_slices(workbook: bytes) -> Iterator[slice]:
    place = 0
    while place + 4 <= len(workbook):
        kind, size = struct.unpack_from("<HH", workbook, place)
        place += 4 + size
        if kind in _EXCEL_SHAPE_RECORDS:
            yield slice(place - size, place)


def is_external(element: etree._Element) -> bool:
    """Whether an OpenDocument element links to something outside its package."""
    return not _INSIDE_PACKAGE.fullmatch(element.get(HREF, ""))


def parse_xml(xml: bytes) -> etree._Element:
    """Parse an OpenDocument or Excel 2003 XML file, or raise `corrupt`."""
    # LibreOffice repeats the ids of lists, which a parser that collects them refuses.
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, collect_ids=False)
    with corrupt_on_error(BAD_XML):
        # Web applications often send a blank line first.
        return etree.fromstring(xml.removeprefix(BOM_UTF8).lstrip(), parser)


def strip_xml(xml: bytes, repair: Repair | None) -> bytes:
    """Return XML without its external links, and repaired."""
    if not xml:
        return xml
    root = parse_xml(xml)
    repair_formulas(root)
    if repair:
        repair(root)
    for element in root.iter(etree.Element):
        is_hyperlink = element.tag in _CLICKED and _WEB_ADDRESS.match(element.get(HREF, ""))
        if is_external(element) and not is_hyperlink:
            element.set(HREF, "")
        if element.get("TargetMode", "Internal") != "Internal":
            element.set("Target", _DEAD_TARGET)
    return etree.tostring(root, encoding="utf-8", xml_declaration=True)
