"""Copies of a document without its links to other files, for LibreOffice to open.

Whatever its settings say, LibreOffice loads linked pictures and objects while it imports slides,
workbooks and RTF. So every link but those to the package's own members is cut beforehand.
"""

import re
import shutil
import struct
import zipfile
from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from io import BytesIO
from pathlib import Path

import olefile
from lxml import etree

from docflow.reading.office import odf_repair

_HREF = "{http://www.w3.org/1999/xlink}href"
_INSIDE_PACKAGE = re.compile(r"(?!/|.*\.\./)[^:%\\]*")
_BLANK = "unlinked"
_RTF_FIELD_MARK = re.compile(
    rb"(?:\\field(?:[\s{]|\\\*|\\fld(?!inst)[a-z]++)*+)?\\fldinst(?![a-z])|\\fldrslt(?![a-z])"
)
# These have no stored result, and open nothing.
_DRAWN_FIELD = re.compile(rb"(?:[\s{}]|\\[a-z]++-?\d*+)*+(?:SYMBOL|FORM|EQ )")

# In DOC, PPT and XLS a shape has a table of properties, of which these four name a picture's file.
_PROPERTY_TABLE = re.compile(rb"(?=(..)(?:\x0b\xf0|[\x21\x22]\xf1)(....))", re.DOTALL)
_FILE_NAME_PROPERTIES = (0x105, 0x110, 0x187, 0x1C6)
_UNUSED_PROPERTY = 0x3B5
_PROPERTY_ID = 0x3FFF
_STREAMS_WITH_SHAPES = ("0table", "1table", "data", "powerpoint document", "workbook")
_EXCEL_SHAPE_RECORDS = (0xEB, 0xEC, 0x3C)


def copy_rtf(original: Path, copy: Path) -> None:
    """A field becomes its stored result. One of an unknown kind would garble a text box in it."""
    is_spared = False

    def cut(mark: re.Match[bytes]) -> bytes:
        nonlocal is_spared
        if mark[0] == rb"\fldrslt":
            return mark[0] if is_spared else rb"\stored"
        is_spared = bool(_DRAWN_FIELD.match(mark.string, mark.end()))
        return mark[0] if is_spared else b"{" * mark[0].count(b"{") + rb"\*\unlinked"

    copy.write_bytes(_RTF_FIELD_MARK.sub(cut, original.read_bytes()))


def copy_package(original: Path, copy: Path, repaired: Container[str]) -> None:
    """`repaired` names the OpenDocument members to repair on the way."""
    with (
        zipfile.ZipFile(original) as source,
        zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in dict.fromkeys(source.namelist()):
            if name.endswith(("content.xml", "styles.xml", ".rels")):
                target.writestr(name, _unlinked(source.read(name), name in repaired))
            elif name == "mimetype":
                target.writestr(name, source.read(name), zipfile.ZIP_STORED)
            else:
                with source.open(name) as member, target.open(name, "w") as written:
                    shutil.copyfileobj(member, written)


def copy_xml(original: Path, copy: Path, is_to_repair: bool) -> None:
    copy.write_bytes(_unlinked(original.read_bytes(), is_to_repair))


def copy_legacy(original: Path, copy: Path) -> None:
    shutil.copyfile(original, copy)
    with olefile.OleFileIO(copy, write_mode=True) as storage:
        for name in storage.listdir():
            if name[-1].lower() in _STREAMS_WITH_SHAPES:
                stream = storage.openstream(name).read()
                is_excel = name[-1].lower() == "workbook"
                cut = _workbook_unlinked(stream) if is_excel else _shapes_unlinked(stream)
                if cut != stream:
                    storage.write_stream(name, cut)


def _shapes_unlinked(shapes: bytes) -> bytes:
    cut = bytearray(shapes)
    for table in _PROPERTY_TABLE.finditer(shapes):
        count, version = divmod(int.from_bytes(table[1], "little"), 16)
        start, size = table.start() + 8, int.from_bytes(table[2], "little")
        if version == 3 and 6 * count <= size <= len(shapes) - start:
            for place in range(start, start + 6 * count, 6):
                (name,) = struct.unpack_from("<H", shapes, place)
                if name & _PROPERTY_ID in _FILE_NAME_PROPERTIES:
                    struct.pack_into("<H", cut, place, name & ~_PROPERTY_ID | _UNUSED_PROPERTY)
    return bytes(cut)


def _workbook_unlinked(workbook: bytes) -> bytes:
    """Excel spreads its shapes over records, with a break at any byte."""
    pieces = list(_shape_pieces(workbook))
    shapes = BytesIO(_shapes_unlinked(b"".join(workbook[piece] for piece in pieces)))
    cut = bytearray(workbook)
    for piece in pieces:
        cut[piece] = shapes.read(len(workbook[piece]))
    return bytes(cut)


def _shape_pieces(workbook: bytes) -> Iterator[slice]:
    place = 0
    while place + 4 <= len(workbook):
        kind, size = struct.unpack_from("<HH", workbook, place)
        place += 4 + size
        if kind in _EXCEL_SHAPE_RECORDS:
            yield slice(place - size, place)


def parsed(xml: bytes) -> etree._Element:
    # LibreOffice repeats the ids of lists, which a parser that collects them refuses.
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, collect_ids=False)
    # Web applications often send a blank line first.
    return etree.fromstring(xml.removeprefix(BOM_UTF8).lstrip(), parser)


def _unlinked(xml: bytes, is_to_repair: bool) -> bytes:
    if not xml:
        return xml
    root = parsed(xml)
    if is_to_repair:
        odf_repair.repair(root)
    for element in root.iter(etree.Element):
        if not _INSIDE_PACKAGE.fullmatch(element.get(_HREF, "")):
            element.set(_HREF, "")
        if element.get("TargetMode", "Internal") != "Internal":
            element.set("Target", _BLANK)
    return etree.tostring(root, encoding="utf-8", xml_declaration=True)
