"""Find what a DOC, ODT or RTF file has that its conversion to DOCX loses."""

import re
from collections.abc import Iterator

import olefile

from docflow.model.elements import ReadWarning
from docflow.reading.embedded import NOT_DECODED
from docflow.reading.hidden import left_out
from docflow.reading.office import doc_repair
from docflow.reading.office.compound_file import CompoundFile
from docflow.reading.office.odf_repair import DRAW, STYLE
from docflow.reading.office.strip_links import parse_xml
from docflow.reading.ooxml.nodes import Node
from docflow.reading.ooxml.package import Package, Part
from docflow.reading.source import Source

_BACKGROUND = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}background-color"
_PAPER = ("transparent", "#ffffff")
_OF_SHAPES = STYLE + "graphic-properties"
_KEPT_OBJECT = re.compile(rb"<(?:o:OLEObject|m:oMath|c:chart)[ >]")
_ODF_PARTS = ("content.xml", "styles.xml")
# The first colour in the table is left out, since many writers name it as a matter of course.
_RTF_SHADING = re.compile(rb"\\(?:(?:shading|chshdng|trshdng)[1-9]|(?:cb|trcbpat)(?![01]\b)\d)")


def doc_warnings(source: Source, converted: Source) -> Iterator[ReadWarning]:
    """Warn of a DOC file's hidden shapes, and of the embedded objects that were lost."""
    with source.path.open("rb") as file:
        if file.read(len(olefile.MAGIC)) != olefile.MAGIC:
            return
    with CompoundFile(source.path, is_writable=False) as storage:
        count = doc_repair.count_objects(storage)
        if not source.keeps_hidden and doc_repair.has_hidden_shapes(storage):
            yield left_out("A hidden shape", "hidden-content")
    with Package(converted) as package:
        names = (name for name in package.archive.namelist() if count and name.endswith(".xml"))
        if count > sum(len(_KEPT_OBJECT.findall(Part(package, name).read())) for name in names):
            yield NOT_DECODED


def has_lost_backgrounds(source: Source) -> bool:
    """Whether text may lie on a colour or a picture that the converted file does not have."""
    data = source.path.read_bytes()
    if data.startswith(b"{\\rtf"):
        return bool(_RTF_SHADING.search(data))
    if data.startswith(olefile.MAGIC):
        return False
    parts = [data]
    if data.startswith(b"PK"):
        with Package(source) as package:
            parts = [part.read() for part in filter(None, map(package.get, _ODF_PARTS))]
    roots = [parse_xml(part) for part in parts if part]
    return any(map(_has_lost_background, roots))


def _has_lost_background(root: Node) -> bool:
    """Whether it has a background besides plain ones of text, cells, shapes and every page."""

    def colours(*kinds: str) -> list[str]:
        nodes = root.iter(*(f"{STYLE}{kind}-properties" for kind in kinds))
        return [node.get(_BACKGROUND, _PAPER[0]).lower() for node in nodes]

    fills = (node for node in root.iterfind(f".//*[@{DRAW}fill]") if node.tag != _OF_SHAPES)
    pages, count = colours("page-layout"), len(root.findall(f".//{STYLE}page-layout"))
    is_one_paper = len(set(pages)) == 1 and len(pages) == count
    others = colours("section", "header-footer") + ([] if is_one_paper else pages)
    return (
        any(len(image) or image.attrib for image in root.iter(STYLE + "background-image"))
        or any(node.get(DRAW + "fill") not in ("none", "solid") for node in fills)
        or not set(others).issubset(_PAPER)
    )
