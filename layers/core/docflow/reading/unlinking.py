"""Copies of a document without its links to other files, for LibreOffice to open.

Whatever its settings say, LibreOffice loads linked pictures and objects while it imports slides,
workbooks and RTF. So every link but those to the package's own members is cut beforehand.
"""

import re
import shutil
import zipfile
from pathlib import Path

from lxml import etree

_HREF = "{http://www.w3.org/1999/xlink}href"
_INSIDE_PACKAGE = re.compile(r"(?!/|.*\.\./)[^:%\\]*")
_BLANK = "unlinked"
# Naming a field anew leaves its stored result. Those spared have none, and open nothing.
_RTF_FIELD = re.compile(rb"\\fldinst(?![a-z])(?!(?:[\s{}]|\\[a-z]++-?\d*+)*+(?:SYMBOL|FORM|EQ ))")


def copy_rtf(original: Path, copy: Path) -> None:
    copy.write_bytes(_RTF_FIELD.sub(rb"\\fldinst UNLINKED ", original.read_bytes()))


def copy_package(original: Path, copy: Path) -> None:
    with (
        zipfile.ZipFile(original) as source,
        zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in dict.fromkeys(source.namelist()):
            if name.endswith(("content.xml", "styles.xml", ".rels")):
                target.writestr(name, _unlinked(source.read(name)))
            elif name == "mimetype":
                target.writestr(name, source.read(name), zipfile.ZIP_STORED)
            else:
                with source.open(name) as member, target.open(name, "w") as written:
                    shutil.copyfileobj(member, written)


def _unlinked(xml: bytes) -> bytes:
    if not xml:
        return xml
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, huge_tree=True))
    for element in root.iter(etree.Element):
        if not _INSIDE_PACKAGE.fullmatch(element.get(_HREF, "")):
            element.set(_HREF, "")
        if element.get("TargetMode", "Internal") != "Internal":
            element.set("Target", _BLANK)
    return etree.tostring(root, encoding="utf-8", xml_declaration=True)
