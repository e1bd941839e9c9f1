"""Have unstructured type a document's paragraphs, and number its lists from a repaired copy."""

from io import BytesIO
from zipfile import ZipFile

from lxml import etree

from docflow.reading.ooxml.blocks import Block, Paragraph, flattened
from docflow.reading.ooxml.package import R, W
from docflow.reading.partitioning.elements import NO_LANGUAGE_DETECTION, text_element
from docflow.reading.word.lists import Lists

# Stands for a list item's text, which may be empty or begin with a minus sign: unstructured would
# drop the one, and strip the other as a bullet.
_ITEM = "\ue000"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006/"
_WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"


def partition(blocks: list[Block], lists: Lists) -> None:
    """Give each paragraph its category and its number. Lists count on through tables and notes."""
    paragraphs = (block for block in flattened(blocks) if isinstance(block, Paragraph))
    if numbered := [paragraph for paragraph in paragraphs if paragraph.numbering]:
        _number(numbered, lists)


def _number(paragraphs: list[Paragraph], lists: Lists) -> None:
    from unstructured.partition.docx import partition_docx  # A third of a cold start.

    answers = partition_docx(
        file=_package(paragraphs, lists), languages=NO_LANGUAGE_DETECTION, unique_element_ids=True
    )
    for paragraph, answer in zip(paragraphs, answers, strict=True):
        paragraph.text = (answer.text.removesuffix(_ITEM) + paragraph.text).strip()
        if paragraph.category is None:
            element = text_element(answer)
            paragraph.category, paragraph.level = element.category, element.level


def _package(paragraphs: list[Paragraph], lists: Lists) -> BytesIO:
    parts = {
        "document": ("document.main", _document(paragraphs)),
        "numbering": ("numbering", etree.tostring(lists.root)),
        "styles": ("styles", etree.tostring(etree.Element(W + "styles"))),
    }
    types = "".join(
        f'<Override PartName="/{name}.xml" ContentType="{_WORD_TYPE}.{kind}+xml"/>'
        for name, (kind, _) in parts.items()
    )
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        archive.writestr(
            "[Content_Types].xml", f'<Types xmlns="{_PACKAGE}content-types">{types}</Types>'
        )
        archive.writestr("_rels/.rels", _relationships(officeDocument="document"))
        archive.writestr(
            "_rels/document.xml.rels", _relationships(numbering="numbering", styles="styles")
        )
        for name, (_, xml) in parts.items():
            archive.writestr(f"{name}.xml", xml)
    return file


def _relationships(**targets: str) -> str:
    entries = "".join(
        f'<Relationship Id="{kind}" Type="{R[1:-1]}/{kind}" Target="{name}.xml"/>'
        for kind, name in targets.items()
    )
    return f'<Relationships xmlns="{_PACKAGE}relationships">{entries}</Relationships>'


def _document(paragraphs: list[Paragraph]) -> bytes:
    root = etree.Element(W + "document", nsmap={"w": W[1:-1]})
    body = etree.SubElement(root, W + "body")
    for paragraph in paragraphs:
        node = etree.SubElement(body, W + "p")
        numbering = etree.SubElement(etree.SubElement(node, W + "pPr"), W + "numPr")
        for tag, value in zip(("numId", "ilvl"), paragraph.numbering or (), strict=True):
            etree.SubElement(numbering, W + tag, {W + "val": str(value)})
        etree.SubElement(etree.SubElement(node, W + "r"), W + "t").text = _ITEM
    return etree.tostring(root, encoding="utf-8")
