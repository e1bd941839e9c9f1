"""Make up for what LibreOffice loses when it converts a PPT, ODP or FODP file to PPTX."""

import math
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile

from lxml import etree

from docflow.reading.office.compound_file import PPT_STREAM, CompoundFile
from docflow.reading.office.libreoffice import check_package
from docflow.reading.office.odf_repair import DRAW, STYLE
from docflow.reading.office.strip_links import parse_xml
from docflow.reading.ooxml.frames import EMU_PER_POINT
from docflow.reading.ooxml.nodes import Node, R, attribute, find, find_all, to_int
from docflow.reading.ooxml.package import Package, Part
from docflow.reading.slides.shapes import HIDDEN_GROUP_NAME
from docflow.reading.source import Source

_DISPLAY = (DRAW + "display", "{http://openoffice.org/2010/draw}display")
_NOT_ON_SCREEN = ("none", "printer")
_FORMATTING = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}"
_XML_PARTS = ("styles.xml", "content.xml")
_PPT_OBJECT_ID = re.compile(rb"(?s)\x01\0\xc3\x0f\x18\0\0\0.{8}(.{4})")
"""An ExOleObjAtom record of MS-PPT."""
_MARGIN_NAMES = {"Header Placeholder": "hdr", "Footer Placeholder": "ftr", "Date Placeholder": "dt"}
_FRAME = (("off", "x"), ("off", "y"), ("ext", "cx"), ("ext", "cy"))


def prepare(source: Source) -> Source:
    """Return an OpenDocument deck in a form whose conversion shows the same text."""
    copy = Path(mkdtemp(dir=source.scratch), "deck")
    if _start(source) == b"PK":
        with Package(source) as package:
            check_package(package)
            parts = filter(None, map(package.get, _XML_PARTS))
            roots = {part.name: parse_xml(xml) for part in parts if (xml := part.read())}
            if _mark(list(roots.values())):
                _copy_package(package, copy, roots)
    elif not _is_ppt(source) and _mark([root := parse_xml(source.path.read_bytes())]):
        copy.write_bytes(etree.tostring(root))
    return replace(source, path=copy) if copy.exists() else source


def parse_with_margins(part: Part) -> Node:
    """Parse a slide or its notes, and make its header, footer and date placeholders again.

    The conversion may leave them as text boxes, with their names or in their template's place.
    """
    root, layout = part.parse(), part.first("slideLayout")
    templates = filter(None, (layout, layout and layout.first("slideMaster")))
    places = [
        (kind, _frame(shape))
        for template in templates
        for shape in find_all(template.root, "cSld/spTree/sp")
        if (kind := attribute(shape, "nvSpPr/nvPr/ph", "type")) in _MARGIN_NAMES.values()
    ]
    for shape in find_all(root, "cSld/spTree/sp"):
        name = (attribute(shape, "nvSpPr/cNvPr", "name") or "").rstrip("0123456789 ")
        in_place = (kind for kind, frame in places if _is_same_frame(frame, _frame(shape)))
        holder, kind = find(shape, "nvSpPr/nvPr"), _MARGIN_NAMES.get(name) or next(in_place, None)
        if kind and holder is not None and find(holder, "ph") is None:
            etree.SubElement(holder, str(holder.tag).replace("}nvPr", "}ph"), type=kind)
    return root


def _frame(shape: Node) -> list[int]:
    return [to_int(attribute(shape, f"spPr/xfrm/{node}", name)) for node, name in _FRAME]


def _is_same_frame(first: list[int], second: list[int]) -> bool:
    return any(first) and math.dist(first, second) <= EMU_PER_POINT


def overwritten_objects(slides: list[Part]) -> set[Part]:
    """Return the embedded files that several slides name.

    LibreOffice 7 numbers them afresh on each slide, so that one overwrites another.
    """
    names = Counter(
        slide.target(node.get(R + "id"))
        for slide in slides
        for node in slide.root.iter("{*}oleObj")
    )
    return {part for part, count in names.items() if part and count > 1}


def has_lost_objects(source: Source, converted: list[Part]) -> bool:
    """Whether a PPT file has more OLE objects than became objects, charts or formulas."""
    if not _is_ppt(source):
        return False
    with CompoundFile(source.path, is_writable=False) as storage:
        stored = set(_PPT_OBJECT_ID.findall(storage.read_if_present(PPT_STREAM)))
    kept = [
        node for part in converted for node in part.root.iter("{*}oleObj", "{*}chart", "{*}oMath")
    ]
    return len(stored) > len(kept)


def _mark(roots: list[Node]) -> bool:
    """Edit a deck's XML in place, and return whether anything changed.

    The conversion forgets hidden layers, groups and text boxes, but keeps a group's name. It also
    drops a text's shadow, which alone makes white text on white readable.
    """
    layers = {
        layer.get(DRAW + "name")
        for root in roots
        for layer in root.iter(DRAW + "layer")
        if _is_hidden(layer)
    }
    hidden = [
        shape
        for root in roots
        for shape in root.iter(DRAW + "*")
        if shape.tag != DRAW + "layer"
        and (_is_hidden(shape) or shape.get(DRAW + "layer", "") in layers)
    ]
    for shape in hidden:
        shape.addprevious(group := etree.Element(DRAW + "g", {DRAW + "name": HIDDEN_GROUP_NAME}))
        group.append(shape)
    shadowed = [
        style
        for root in roots
        for style in root.iter(STYLE + "text-properties")
        if style.get(_FORMATTING + "text-shadow", "none") != "none"
    ]
    for style in shadowed:
        etree.strip_attributes(style, _FORMATTING + "color", "{*}opacity")
        style.set(STYLE + "use-window-font-color", "true")
    return bool(hidden or shadowed)


def _is_hidden(node: Node) -> bool:
    return any(node.get(name) in _NOT_ON_SCREEN for name in _DISPLAY)


def _copy_package(package: Package, copy: Path, roots: dict[str, Node]) -> None:
    with ZipFile(copy, "w") as target:
        for name in filter(None, dict.fromkeys(package.archive.namelist())):
            data = etree.tostring(roots[name]) if name in roots else Part(package, name).read()
            target.writestr(name, data)


def _is_ppt(source: Source) -> bool:
    return _start(source) == b"\xd0\xcf"


def _start(source: Source) -> bytes:
    with source.path.open("rb") as file:
        return file.read(2)
