"""Read an Excel 2003 XML workbook through LibreOffice, after repairing what it would misread."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lxml import etree

from docflow.model.elements import Item, ReadWarning
from docflow.reading.office.libreoffice import convert_to_ooxml
from docflow.reading.office.strip_links import parse_xml
from docflow.reading.ooxml.nodes import Node, local_name
from docflow.reading.source import Source
from docflow.reading.workbooks import read_xlsx
from docflow.text.superscripts import TextRun, join_runs

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_SHIFTS = {"Sup": 1, "Sub": -1}


def read(source: Source) -> Iterator[Item]:
    root = parse_xml(source.path.read_bytes())
    if root.find(f".//{_SS}Comment") is not None:
        yield ReadWarning("content-missing", "Comments are left out. Save the workbook as XLSX.")
    for data in root.iterfind(f".//{_SS}Cell/{_SS}Data"):
        _repair(data)
    copy = Path(tempfile.mkdtemp(dir=source.scratch), "repaired")
    copy.write_bytes(etree.tostring(root, encoding="utf-8"))
    root.clear()
    yield from read_xlsx(
        convert_to_ooxml(replace(source, path=copy), "xlsx", "MS Excel 2003 XML Orcus")
    )


def _repair(data: Node) -> None:
    """Rewrite a cell's value so that LibreOffice keeps it.

    LibreOffice drops booleans, errors and superscripts, and recalculates every formula.
    """
    if len(data):
        data.text = join_runs(_runs(data, 0))
        del data[:]
    kind = data.get(_SS + "Type")
    if kind == "Boolean":
        data.text = "TRUE" if data.text == "1" else "FALSE"
    if kind in ("Boolean", "Error"):
        data.set(_SS + "Type", "String")
    # Programs that cannot calculate store nothing, or zero.
    if data.text not in (None, "0") and (cell := data.getparent()) is not None:
        cell.attrib.pop(_SS + "Formula", "")


def _runs(node: Node, shift: int) -> Iterator[TextRun]:
    yield node.text or "", shift
    for child in node:
        yield from _runs(child, _SHIFTS.get(local_name(child), shift))
        yield child.tail or "", shift
