"""Repack a Word 2003 XML file as a DOCX file.

Its markup is DOCX's under other names, with the notes, headers and pictures inside the body.
"""

import base64
import re
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import olefile
from lxml import etree

from docflow.model.options import Limits
from docflow.reading.office.strip_links import parse_xml
from docflow.reading.ooxml.nodes import SCHEMAS, Node, R, W, attribute, find, find_all
from docflow.reading.source import Source, corrupt_on_error
from docflow.text.numerals import FORMATS_BY_CODE

_W2003 = "{http://schemas.microsoft.com/office/word/2003/wordml}"
_ANNOTATION = "{http://schemas.microsoft.com/aml/2001/core}"
_OWN_NAMESPACE = re.compile(r"\{(urn:schemas-microsoft-com|http://schemas\.microsoft\.com/[aow])")
_GROUPINGS = ("{*}sect", "{*}sub-section", "{*}pBdrGroup", "{*}apo", _ANNOTATION + "content")
_NAMES = {
    "listPr": "numPr",
    "ilfo": "numId",
    "listDef": "abstractNum",
    "list": "num",
    "listDefId": "abstractNumId",
    "ilst": "abstractNumId",
    "listStyleLink": "numStyleLink",
    "nfc": "numFmt",
    "vmerge": "vMerge",
    "hmerge": "hMerge",
    "bgPict": "background",
    "hlink": "hyperlink",
    "bookmark": "anchor",
    "suppressRef": "customMarkFollows",
}
_HYPHENATED_VALUES = (W + "highlight", W + "numFmt")
_FORMAT_CODES = {str(code): name for code, name in FORMATS_BY_CODE.items()}
_CHANGES = {"Word.Insertion": W + "ins", "Word.Deletion": W + "del"}
_BAD_DATA = "a picture or an object in it cannot be unpacked"
_GZIP = b"\x1f\x8b"
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS
_PARTS = {"styles": "styles", "lists": "numbering", "docPr": "settings"}


def repack(source: Source) -> Source:
    """Return the same document as a DOCX file in the scratch folder."""
    root = parse_xml(source.path.read_bytes())
    _rename(root)
    path = Path(tempfile.mkdtemp(dir=source.scratch), "document.docx")
    with ZipFile(path, "w") as archive:
        parts = _Parts(archive)
        _move_binary_data(root, parts, source.limits)
        _move_notes(root, parts)
        _move_margins(root, parts)
        for name, kind in _PARTS.items():
            if (node := find(root, name)) is not None:
                parts.move(kind, node)
        for background in find_all(root, "background"):
            background.set(W + "color", attribute(background, "bgColor") or "auto")
        parts.finish(root)
    return replace(source, path=path)


class _Parts:
    """The parts that are taken out of the file. Each one's name is also its relationship's id."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._kinds: dict[str, str] = {}

    def add(self, kind: str, data: bytes) -> str:
        """Write a part, and return its name."""
        name = f"{kind}{len(self._kinds)}"
        self._kinds[name] = kind
        self._archive.writestr(name, data)
        return name

    def move(self, kind: str, node: Node) -> str:
        """Write an element as a part, leaving it empty, and return the part's name."""
        ids = map(str, node.xpath("descendant::*/@r:id", namespaces={"r": R[1:-1]}))
        related = {name: self._kinds[name] for name in ids if name in self._kinds}
        name = self.add(kind, etree.tostring(node, with_tail=False))
        self._archive.writestr(f"_rels/{name}.rels", _relationships(related))
        node.clear()
        return name

    def finish(self, main: Node) -> None:
        """Write what is left of the file as the main part."""
        self._archive.writestr("_rels/.rels", _relationships({"document": "officeDocument"}))
        self._archive.writestr("_rels/document.rels", _relationships(self._kinds))
        self._archive.writestr("document", etree.tostring(main))


def _rename(root: Node) -> None:
    """Give elements, attributes and values the names that they have in a DOCX file."""
    tags = {str(node.tag) for node in root.iterdescendants(etree.Element)}
    # The elements of a user's own schema may stand around any paragraph, row or cell.
    etree.strip_tags(root, *_GROUPINGS, *(tag for tag in tags if not _OWN_NAMESPACE.match(tag)))
    for node in list(root.iter(_W2003 + "*", _ANNOTATION + "annotation")):
        node.tag = _new_name(str(node.tag))
        for key, value in node.items():
            del node.attrib[key]
            node.set(_new_name(str(key)), value)
        if node.tag in _HYPHENATED_VALUES:
            value = re.sub("-(.)", lambda letter: letter[1].upper(), node.get(W + "val", ""))
            node.set(W + "val", _FORMAT_CODES.get(value, value))
        node.tag = _CHANGES.get(node.get(W + "type", ""), node.tag)


def _new_name(name: str) -> str:
    local = name.removeprefix(_W2003)
    return name if local == name else W + _NAMES.get(local, local)


def _move_margins(root: Node, parts: _Parts) -> None:
    for margin in list(root.iter(W + "hdr", W + "ftr")):
        kind = "header" if margin.tag == W + "hdr" else "footer"
        pages = margin.get(W + "type", "odd").replace("odd", "default")
        margin.set(R + "id", parts.move(kind, margin))
        margin.set(W + "type", pages)
        margin.tag = f"{W}{kind}Reference"


def _move_notes(root: Node, parts: _Parts) -> None:
    """Replace each footnote, endnote and comment by a reference to it."""
    body = find(root, "body")
    found = {
        "comment": [
            n for n in find_all(body, ".//annotation") if n.get(W + "type") == "Word.Comment"
        ],
        "footnote": find_all(body, ".//footnote"),
        "endnote": find_all(body, ".//endnote"),
    }
    for kind, notes in found.items():
        holder = etree.Element(f"{W}{kind}s")
        for number, note in enumerate(notes):
            note.set(W + "id", str(number))
            note.set(W + "author", note.get(_ANNOTATION + "author", ""))
            note.addprevious(etree.Element(f"{W}{kind}Reference", dict(note.attrib)))
            holder.append(note)
        parts.move(f"{kind}s", holder)


def _move_binary_data(root: Node, parts: _Parts, limits: Limits) -> None:
    """Make a part of each picture and embedded object. One that is only linked stays missing."""
    stored, unpacked_size = {}, 0
    for name, data, start in _binary_data(root):
        if start is not None:
            with corrupt_on_error(_BAD_DATA):
                room = max(limits.max_unpacked_size - unpacked_size, 0) + 1
                data = zlib.decompressobj(_ZLIB_OR_GZIP).decompress(data[start:], room)
        unpacked_size += len(data)
        limits.enforce(max_unpacked_size=unpacked_size)
        stored[name] = parts.add("media", data)
    for user in root.iter("{*}imagedata", "{*}OLEObject"):
        if name := user.get("src") or user.get("ObjectID", ""):
            user.set(R + "id", stored.get(name, "missing"))


def _binary_data(root: Node) -> Iterator[tuple[str, bytes, int | None]]:
    """Yield the name and the bytes of each, and where its compressed data starts, if it has any."""
    for node in list(root.iter(W + "binData")):
        name = node.get(W + "name", "")
        with corrupt_on_error(_BAD_DATA):
            data = base64.b64decode((node.text or "").encode() + b"==")
        node.clear()
        if name == "oledata.mso":  # Each of its streams is a size, and then one object.
            with corrupt_on_error(_BAD_DATA):
                storage = olefile.OleFileIO(BytesIO(data))
                objects = [(s[-1], storage.openstream(s).read(), 4) for s in storage.listdir()]
            yield from objects
        elif not name.endswith(".mso"):
            yield name, data, 0 if data.startswith(_GZIP) else None


def _relationships(kinds: dict[str, str]) -> str:
    entries = (
        f'<Relationship Id="{name}" Target="{name}" '
        f'Type="{SCHEMAS}officeDocument/2006/relationships/{kind}"/>'
        for name, kind in kinds.items()
    )
    return f"<Relationships>{''.join(entries)}</Relationships>"
