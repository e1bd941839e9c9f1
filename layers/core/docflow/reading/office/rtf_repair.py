"""Repair an RTF file where LibreOffice would not show what Word shows."""

import re
import struct
from collections.abc import Callable

from lxml import etree

from docflow.model.errors import corrupt
from docflow.reading.office.list_formats import marked_start
from docflow.reading.ooxml.equations import equation_text

_EQUATION = re.compile(rb"\{\\mmath(?![a-zA-Z])")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TOKEN = re.compile(
    rb"\{\s*(?:\\\*)?\\m(?P<tag>[a-zA-Z]++)(?!\d) ?|(?P<brace>[{}])"
    rb"|(?P<units>(?:\\u-?\d+ ?(?:\\'..|\?)?\s*?)+)|\\'(?P<hex>[\da-fA-F]{2})"
    rb"|\\[a-zA-Z]+-?\d* ?|\\(?P<sign>[\\{}])|\\.|(?P<text>[^\\{}\r\n]+)"
)
_BRACE = re.compile(rb"\\bin(\d{1,18}) ?|\\[\\{}]|[{}]")
_LIST_LEVEL = re.compile(rb"\\listlevel(?![a-z])[^{}]*")
_LEVEL_FORMAT, _LEVEL_START = (
    re.compile(rb"\\levelnfc(\d{1,3})"),
    re.compile(rb"\\levelstartat(\d{1,9})"),
)
_SHAPE = re.compile(rb"\{\\shp(?:grp)?(?![a-z])")
_HIDDEN_FLAG = re.compile(rb"\\sn fHidden\}\s*\{\\sv 1\}")
_SHAPE_CONTENT = re.compile(rb"\\(?:shptxt|pict)(?![a-z])")
_FIELD_CODE = re.compile(rb"\{\\\*\\fldinst(?:[\s{]|\\[a-z]++-?\d*+)*+(?i:EQ)[ \\}]")
_SCRIPT = re.compile(rb"\\(super|sub)(?![a-z])((?:\s*\\[a-z]++-?\d*+)*+)\s?([^\\{}(),;]+)(?=\})")

Change = Callable[[bytes, bool], bytes]
"""Takes a group and whether it is in a table, and returns what is to replace it."""


def repair(data: bytes, keeps_hidden: bool) -> bytes:
    """Return the repaired file, or raise `corrupt` if it is cut short."""
    # LibreOffice takes the last paragraph out of its list level, so an empty one is put after it.
    data = data[: group_end(data, 0) - 1] + rb"{\v\par}\pard\plain\par}"
    # LibreOffice saves an endnote's mark after a space, and then takes the space for the mark.
    data = data.replace(rb"\super  \chftn", rb"\super \chftn")
    data = _LIST_LEVEL.sub(_mark_number_format, data)
    data = replace_groups(_FIELD_CODE, _write_scripts_as_code, data)
    if not keeps_hidden and _HIDDEN_FLAG.search(data):
        data = replace_groups(_SHAPE, _hide_shape, data)
    return replace_groups(_EQUATION, _write_cell_equation_as_text, data)


def group_end(data: bytes, start: int) -> int:
    """Return where the group that opens at `start` ends, or raise `corrupt`."""
    depth, position = 0, start
    while token := _BRACE.search(data, position):
        position = token.end() + int(token[1] or 0)
        depth += (token[0] == b"{") - (token[0] == b"}")
        if depth == 0:
            return position
    raise corrupt("it ends in the middle")


def replace_groups(opening: re.Pattern[bytes], change: Change, data: bytes) -> bytes:
    """Return the file with a change made to each outermost group that opens in this way."""
    pieces, at, is_in_table = [], 0, False
    while found := opening.search(data, at):
        before, end = data[at : found.start()], group_end(data, found.start())
        _, reset, properties = before.rpartition(rb"\pard")
        is_in_table = rb"\intbl" in properties or (is_in_table and not reset)
        pieces += [before, change(data[found.start() : end], is_in_table)]
        at = end
    return b"".join([*pieces, data[at:]])


def _mark_number_format(level: re.Match[bytes]) -> bytes:
    code, start = _LEVEL_FORMAT.search(level[0]), _LEVEL_START.search(level[0])
    if not (code and start):
        return level[0]
    return _LEVEL_START.sub(
        rb"\\levelstartat%d" % marked_start(int(start[1]), int(code[1])), level[0]
    )


def _write_scripts_as_code(code: bytes, _: bool) -> bytes:
    """Say in an EQ field's code what is raised or lowered, since the code loses its formatting."""
    switches = {b"super": b"up", b"sub": b"do"}
    return _SCRIPT.sub(lambda s: rb"\nosupersub \\s\\%s(%s)" % (switches[s[1]], s[3]), code)


def _hide_shape(shape: bytes, _: bool) -> bytes:
    """Replace a hidden shape, which LibreOffice would show, by a hidden word to warn of."""
    content = _SHAPE_CONTENT.search(shape)
    inner = _SHAPE.search(shape, 1)
    end = min(found.start() for found in (content, inner) if found) if content else 0
    return rb"{\v hidden}" if _HIDDEN_FLAG.search(shape, 0, end) else shape


def _write_cell_equation_as_text(equation: bytes, is_in_table: bool) -> bytes:
    """Replace an equation in a table by text, since LibreOffice moves it to the row's start."""
    if not is_in_table:
        return equation
    units = struct.iter_unpack("<h", equation_text(_parse_equation(equation)).encode("utf-16-le"))
    return rb"{\uc1%s}" % b"".join(rb"\u%d?" % unit for (unit,) in units)


def _parse_equation(data: bytes) -> etree._Element:
    """Return an equation as XML. Its groups have the names of OMML elements."""
    nodes = [root := etree.Element("e")]
    for token in _TOKEN.finditer(data):
        if token["tag"]:
            nodes.append(etree.SubElement(nodes[-1], token["tag"].decode()))
        elif token["brace"] == b"{":
            nodes.append(nodes[-1])
        elif token["brace"]:
            nodes.pop()
            if len(nodes) == 1:
                break
        elif nodes[-1].tag == "r":
            etree.SubElement(nodes[-1], "t").text = _NOT_IN_XML.sub("", _token_text(token))
        elif value := _NOT_IN_XML.sub("", _token_text(token)).strip():
            nodes[-1].set("val", value)
    return root


def _token_text(token: re.Match[bytes]) -> str:
    if token["units"]:
        units = (int(number) % 2**16 for number in re.findall(rb"\\u(-?\d+)", token["units"]))
        return b"".join(unit.to_bytes(2) for unit in units).decode("utf-16-be", "replace")
    data = bytes.fromhex(token["hex"].decode()) if token["hex"] else token["sign"] or token["text"]
    return (data or b"").decode("cp1252", "replace")
