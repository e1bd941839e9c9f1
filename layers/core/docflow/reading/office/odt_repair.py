"""Repair the XML of an OpenDocument text where DOCX has no way to say what it hides or numbers."""

from base64 import b64encode
from itertools import islice

from lxml import etree

from docflow.reading.office import odf_repair
from docflow.reading.office.list_formats import marked_start
from docflow.reading.office.odf_repair import DRAW, OFFICE, STYLE, TABLE, TEXT
from docflow.reading.office.storage_writer import write_compound_file
from docflow.reading.office.strip_links import is_external
from docflow.reading.ooxml.nodes import Node

_PARAGRAPHS = (TEXT + "p", TEXT + "h")
_HIDDEN_STYLE = "docflow-hidden"


def repair(root: Node, keeps_hidden: bool) -> None:
    """Edit the tree in place, with the repairs that every OpenDocument file gets."""
    if (styles := root.find(OFFICE + "automatic-styles")) is None:
        root.insert(0, styles := etree.Element(OFFICE + "automatic-styles"))
    for family in ("paragraph", "text"):
        naming = {STYLE + "name": _HIDDEN_STYLE, STYLE + "family": family}
        style = etree.SubElement(styles, STYLE + "style", naming)
        etree.SubElement(style, STYLE + "text-properties", {TEXT + "display": "none"})
    for field in root.iter(TEXT + "hidden-text"):
        is_hidden = _is_hidden(field)
        odf_repair.replace_with_text(field, field.get(TEXT + "string-value") or field.text or "")
        if is_hidden:
            field.set(TEXT + "style-name", _HIDDEN_STYLE)
    for block in _hidden_blocks(root):
        (_show if keeps_hidden else _hide)(block)
    for level in root.iter(TEXT + "list-level-style-number", TEXT + "outline-level-style"):
        start = level.get(TEXT + "start-value", "1")[:9]
        repeats_letters = level.get(STYLE + "num-letter-sync") == "true"  # As Word does: aa, bb.
        if start.isdecimal() and not repeats_letters:
            marked = marked_start(int(start), level.get(STYLE + "num-format", ""))
            level.set(TEXT + "start-value", str(marked))
    _repair_objects(root)
    odf_repair.repair(root)


def _repair_objects(root: Node) -> None:
    for inner in root.iterfind(f".//{DRAW}object/{OFFICE}document"):
        # LibreOffice cannot open a flat file that it saved with an object's metadata.
        etree.strip_elements(inner, OFFICE + "meta")
    # It would drop these, or write a malformed file. An empty object is kept, and warned of.
    linked = (each for each in root.iter(DRAW + "object", DRAW + "object-ole") if is_external(each))
    for media in [*linked, *root.iter(DRAW + "plugin", DRAW + "applet", DRAW + "floating-frame")]:
        media.clear()
        media.tag = DRAW + "object-ole"
        etree.SubElement(media, OFFICE + "binary-data").text = b64encode(write_compound_file({}))


def _hidden_blocks(root: Node) -> list[Node]:
    """Return the hidden sections, and the paragraphs that a field or a collapsed row hides."""
    fields = filter(_is_hidden, root.iter(TEXT + "hidden-paragraph"))
    rows = (r for r in root.iter(TABLE + "table-row") if r.get(TABLE + "visibility") == "collapse")
    return [
        *filter(_is_hidden, root.iter(TEXT + "section")),
        *(p for field in fields for p in islice(field.iterancestors(*_PARAGRAPHS), 1)),
        *(block for row in rows for block in row.iterfind("*/*")),
    ]


def _is_hidden(node: Node) -> bool:
    display = node.get(TEXT + "display")
    return display == "none" or (node.get(TEXT + "is-hidden") == "true" and display != "true")


def _show(block: Node) -> None:
    etree.strip_elements(block, TEXT + "hidden-paragraph", with_tail=False)
    for name in ("display", "condition", "is-hidden"):
        block.attrib.pop(TEXT + name, "")


def _hide(block: Node) -> None:
    """Replace a block by a hidden paragraph, which has a word for the reader to warn of."""
    has_content = "".join(block.itertext()).strip() or block.find(f".//{DRAW}frame") is not None
    block.clear(keep_tail=True)
    block.tag, block.text = TEXT + "p", "hidden" if has_content else ""
    block.set(TEXT + "style-name", _HIDDEN_STYLE)
