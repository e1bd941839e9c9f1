"""Extract the HTML or text that Outlook wraps in RTF, by the rules of [MS-OXRTFEX].

The libraries for this are under the GPL, or need one that is.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d+)? ?|\\'(?P<hex>[\da-fA-F]{2})|\\(?P<sign>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n\0]+)",
    re.DOTALL,
)
_CODE_PAGE = re.compile(rb"\\ansicpg(874|93[26]|949|950|125[0-8]|65001)")
_FONT = re.compile(rb"\\f(\d+)[^;{}]{0,40}?\\fcharset(\d+)")
_FONT_CODE_PAGES = {
    128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258,
    177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250,
}  # fmt: skip
_HIDDEN_DESTINATIONS = {b"*", b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"pntext"}
_CHARACTERS = {
    b"par": "\n", b"line": "\n", b"row": "\n", b"tab": "\t", b"cell": "\t", b"\n": "\n",
    b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”", b"bullet": "•",
    b"endash": "–", b"emdash": "—", b"~": "\xa0", b"_": "-",
    b"\\": "\\", b"{": "{", b"}": "}",
}  # fmt: skip
_UNICODE = "utf-16-le"


@dataclass
class _Group:
    """The state of one RTF group, which an inner group inherits."""

    encoding: str
    is_shown: bool = True
    is_rtf_only: bool = False
    """Whether this text was added for RTF readers, and is no part of the wrapped HTML."""
    fallback_chars: int = 1
    """How many characters follow a Unicode one, for readers that know no Unicode."""


def wraps_html(rtf: bytes) -> bool:
    """Whether the RTF was made from HTML, which it still holds."""
    return b"\\fromhtml" in rtf[:200]


def unwrap(rtf: bytes) -> str:
    """Return the wrapped HTML or text. For ordinary RTF, return its text with no formatting."""
    runs = groupby(_encoded_pieces(rtf), key=itemgetter(1))
    return "".join(b"".join(data for data, _ in run).decode(name, "replace") for name, run in runs)


def _encoded_pieces(rtf: bytes) -> Iterator[tuple[bytes, str]]:
    """Yield the visible bytes with their encoding. One character may take two pieces."""
    default = f"cp{int(found[1])}" if (found := _CODE_PAGE.search(rtf)) else "cp1252"
    fonts = {
        int(font): f"cp{page}"
        for font, charset in _FONT.findall(rtf)
        if (page := _FONT_CODE_PAGES.get(int(charset)))
    }
    groups, to_skip = [_Group(default)], 0
    for token in _TOKEN.finditer(rtf):
        group, name = groups[-1], token["word"] or token["sign"]
        data, encoding = b"", _UNICODE
        if token["brace"]:
            to_skip = 0
            if token["brace"] == b"{":
                groups.append(replace(group))
            elif len(groups) > 1:
                groups.pop()
        elif not name:
            data, encoding = token["text"] or bytes([int(token["hex"], 16)]), group.encoding
            data, to_skip = data[to_skip:], max(0, to_skip - len(data))
        elif name == b"u":
            data = (int(token["number"] or 0) % 2**16).to_bytes(2, "little")
            to_skip = group.fallback_chars
        elif name in _CHARACTERS:
            data = _CHARACTERS[name].encode(_UNICODE)
        else:
            _apply_control_word(group, name, int(token["number"] or 1), fonts, default)
        if data and group.is_shown and not group.is_rtf_only:
            yield data, encoding


def _apply_control_word(
    group: _Group, word: bytes, number: int, fonts: dict[int, str], default: str
) -> None:
    if word in _HIDDEN_DESTINATIONS:
        group.is_shown = False
    elif word == b"htmltag":
        group.is_shown, group.is_rtf_only, group.encoding = True, False, default
    elif word == b"htmlrtf":
        group.is_rtf_only = number != 0
    elif word == b"f":
        group.encoding = fonts.get(number, default)
    elif word == b"uc":
        group.fallback_chars = number
