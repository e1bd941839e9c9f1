"""Take an Office file out of its wrapper: encryption, or flat XML."""

import base64
import re
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from docflow.reading.detect import COMPOUND_FILE, open_compound_file, read_head, xml_root
from docflow.reading.source import Source, corrupt_on_error

_ENCRYPTED_WORKBOOK = re.compile(rb"\x09\x08\x10\0.{16}(\x86\0\0\0)?\x2f\0", re.DOTALL)
"""A BOF record, perhaps a WriteProtect, and a FilePass."""
_ENCRYPTED_PRESENTATION = re.compile(rb".{12}\xdf\xc4\xd1\xf3", re.DOTALL)
_ENCRYPTED_DOCUMENT = re.compile(rb"\xec\xa5.{9}[%s]" % re.escape(bytes(range(1, 128, 2))), re.S)
"""Word 97's header with the flag fEncrypted, and without fObfuscated, whose scheme is not read."""
_ENCRYPTION_SIGNS = {
    "Workbook": _ENCRYPTED_WORKBOOK,
    "Current User": _ENCRYPTED_PRESENTATION,
    "WordDocument": _ENCRYPTED_DOCUMENT,
}

_FLAT_OPC = "http://schemas.microsoft.com/office/2006/xmlPackage"
_CONTENT_TYPES = "http://schemas.openxmlformats.org/package/2006/content-types"


def unwrap(source: Source) -> Source:
    """Return the file inside the wrapper, or the source itself if it has none."""
    head = read_head(source.path)
    write: Callable[[BinaryIO, BinaryIO], None]
    if head.startswith(COMPOUND_FILE) and _is_encrypted(source.path):
        from docflow.reading.unwrapping.decryption import decrypt

        write = partial(decrypt, source.passwords)
    elif _FLAT_OPC.encode() in xml_root(head):
        write = _zip_flat_package
    else:
        return source
    path = Path(tempfile.mkdtemp(dir=source.scratch), "unwrapped")
    with source.path.open("rb") as wrapped, path.open("w+b") as unwrapped:
        write(wrapped, unwrapped)
    return replace(source, path=path)


def _is_encrypted(path: Path) -> bool:
    with open_compound_file(path) as file:
        return bool(file.exists("EncryptedPackage")) or any(
            file.exists(stream) and sign.match(file.openstream(stream).read(32))
            for stream, sign in _ENCRYPTION_SIGNS.items()
        )


def _zip_flat_package(wrapped: BinaryIO, unwrapped: BinaryIO) -> None:
    """Write the parts of a Word XML Document or PowerPoint XML Presentation as a zip archive."""
    from lxml import etree

    with corrupt_on_error("its XML is not well-formed"):
        package = etree.parse(wrapped, etree.XMLParser(resolve_entities=False, huge_tree=True))
    types = etree.Element(f"{{{_CONTENT_TYPES}}}Types")
    with corrupt_on_error("a part cannot be read"), zipfile.ZipFile(unwrapped, "w") as archive:
        for part in package.iterfind("{*}part"):
            name, kind = (part.attrib[f"{{{_FLAT_OPC}}}{key}"] for key in ("name", "contentType"))
            etree.SubElement(
                types, f"{{{_CONTENT_TYPES}}}Override", PartName=name, ContentType=kind
            )
            if (xml := part.find("{*}xmlData/*")) is not None:
                data = etree.tostring(xml, encoding="utf-8", with_tail=False)
            else:
                data = base64.b64decode(part.findtext("{*}binaryData") or "")
            archive.writestr(name.lstrip("/"), data)
        archive.writestr("[Content_Types].xml", etree.tostring(types))
