"""Repair an RTF file where LibreOffice would not show what Word shows."""

import re
import struct

from lxml import etree

from docflow.model.errors import corrupt
from docflow.reading.ooxml.equations import equation_text

_EQUATION = re.compile(rb"\{\\mmath(?![a-zA-Z])")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TOKEN = re.compile(
    rb"\{\s*(?:\\\*)?\\m(?P<tag>[a-zA-Z]++)(?!\d) ?|(?P<brace>[{}])"
    rb"|(?P<units>(?:\\u-?\d+ ?(?:\\'..|\?)?\s*?)+)|\\'(?P<hex>[\da-fA-F]{2})"
    rb"|\\[a-zA-Z]+-?\d* ?|\\(?P<sign>[\\{}])|\\.|(?P<text>[^\\{}\r\n]+)"
)


def repair(data: bytes) -> bytes:
    """Return the file with its endnote marks and the equations in its tables repaired."""
    # LibreOffice saves an endnote's mark after a space, and then takes the space for the mark.
    return _write_cell_equations_as_text(data.replace(rb"\super  \chftn", rb"\super \chftn"))


def _write_cell_equations_as_text(data: bytes) -> bytes:
    """Replace equations in tables by text, since LibreOffice moves them to the row's start."""
    pieces, at = [], 0
    while found := _EQUATION.search(data, at):
        start = found.start()
        if b"\\intbl" in data[data.rfind(b"\\pard", 0, start) : start]:
            equation, end = _parse_equation(data, start)
            units = struct.iter_unpack("<h", equation_text(equation).encode("utf-16-le"))
            pieces += [data[at:start], rb"{\uc1", *(rb"\u%d?" % unit for (unit,) in units), b"}"]
        else:
            end = found.end()
            pieces.append(data[at:end])
        at = end
    return b"".join([*pieces, data[at:]])


def _parse_equation(data: bytes, start: int) -> tuple[etree._Element, int]:
    """Return an equation as XML, and where it ends. Its groups have the names of OMML elements."""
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
            etree.SubElement(nodes[-1], "t").text = _NOT_IN_XML.sub("", _token_text(token))
        elif value := _NOT_IN_XML.sub("", _token_text(token)).strip():
            nodes[-1].set("val", value)
    raise corrupt("it ends in the middle")


def _token_text(token: re.Match[bytes]) -> str:
    if token["units"]:
        units = (int(number) % 2**16 for number in re.findall(rb"\\u(-?\d+)", token["units"]))
        return b"".join(unit.to_bytes(2) for unit in units).decode("utf-16-be", "replace")
    data = bytes.fromhex(token["hex"].decode()) if token["hex"] else token["sign"] or token["text"]
    return (data or b"").decode("cp1252", "replace")
