"""An RTF file, repaired where LibreOffice would not show what Word shows."""

import re
import struct
import tempfile
from dataclasses import replace
from pathlib import Path

from lxml import etree

from docflow.model.errors import corrupt
from docflow.reading.ooxml.equations import linear
from docflow.reading.source import Source

_EQUATION = re.compile(rb"\{\\mmath(?![a-zA-Z])")
_TOKEN = re.compile(
    rb"\{\s*(?:\\\*)?\\m(?P<tag>[a-zA-Z]++)(?!\d) ?|(?P<brace>[{}])"
    rb"|(?P<units>(?:\\u-?\d+ ?(?:\\'..|\?)?\s*?)+)|\\'(?P<hex>[\da-fA-F]{2})"
    rb"|\\[a-zA-Z]+-?\d* ?|\\(?P<sign>[\\{}])|\\.|(?P<text>[^\\{}\r\n]+)"
)


def repaired(source: Source) -> Source:
    # LibreOffice saves an endnote's mark after a space, and then takes the space for the mark.
    data = source.path.read_bytes().replace(rb"\super  \chftn", rb"\super \chftn")
    copy = Path(tempfile.mkdtemp(dir=source.scratch), "repaired")
    copy.write_bytes(_equations_in_cells_as_text(data))
    return replace(source, path=copy)


def _equations_in_cells_as_text(data: bytes) -> bytes:
    """LibreOffice moves an equation in a table to the start of its row. Text stays in place."""
    pieces, at = [], 0
    while found := _EQUATION.search(data, at):
        start = found.start()
        if b"\\intbl" in data[data.rfind(b"\\pard", 0, start) : start]:
            equation, end = _parsed(data, start)
            units = struct.iter_unpack("<h", linear(equation).encode("utf-16-le"))
            pieces += [data[at:start], rb"{\uc1", *(rb"\u%d?" % unit for (unit,) in units), b"}"]
        else:
            end = found.end()
            pieces.append(data[at:end])
        at = end
    return b"".join([*pieces, data[at:]])


def _parsed(data: bytes, start: int) -> tuple[etree._Element, int]:
    """An equation and where it ends. Its groups are the elements of a DOCX's, name for name."""
    nodes = [root := etree.Element("e")]
    for token in _TOKEN.finditer(data, start):
        if token["tag"]:
            nodes.append(etree.SubElement(nodes[-1], token["tag"].decode()))
        elif token["brace"] == b"{":
            nodes.append(nodes[-1])
        elif token["brace"]:
            nodes.pop()
            if len(nodes) == 1:
                return root, token.end()
        elif nodes[-1].tag == "r":
            etree.SubElement(nodes[-1], "t").text = _text(token)
        elif value := _text(token).strip():
            nodes[-1].set("val", value)
    raise corrupt("it ends in the middle")


def _text(token: re.Match[bytes]) -> str:
    if token["units"]:
        units = (int(number) % 2**16 for number in re.findall(rb"\\u(-?\d+)", token["units"]))
        return b"".join(unit.to_bytes(2) for unit in units).decode("utf-16-be", "replace")
    data = bytes.fromhex(token["hex"].decode()) if token["hex"] else token["sign"] or token["text"]
    return (data or b"").decode("cp1252", "replace")
