"""Extract the HTML or text that Outlook wraps in RTF, by the rules of [MS-OXRTFEX].

The libraries for this are under the GPL, or need one that is.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from itertools import groupby
from operator import itemgetter

from docflow.reading import charsets
from docflow.reading.mail.outlook.properties import charset_of

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|\\'(?P<hex>[\da-fA-F]{2})|\\(?P<sign>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n\0]+)",
    re.DOTALL,
)
_CODE_PAGE = re.compile(rb"\\ansicpg(\d{3,5})")
_FONT = re.compile(rb"\\f(\d{1,9})[^;{}]{0,40}?\\fcharset(\d{1,3})")
_FONT_CODE_PAGES = {
    128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258,
    177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250,
}  # fmt: skip
_HIDDEN_DESTINATIONS = {b"*", b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict"}
_CHARACTERS = {
    b"par": "\n", b"line": "\n", b"row": "\n", b"tab": "\t", b"cell": "\t", b"\n": "\n",
    b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”", b"bullet": "•",
    b"endash": "–", b"emdash": "—", b"~": "\xa0", b"_": "-",
    b"\\": "\\", b"{": "{", b"}": "}",
}  # fmt: skip
_UNICODE = "utf-16-le"
_TAGS = {b"v": "span hidden", b"deleted": "span hidden", b"strike": "s", b"striked": "s"}
_HIDDEN_OR_STRUCK = re.compile(rb"\\(?:v|deleted|striked?)(?![a-z0])")
_RICH_CONTENT = re.compile(rb"\\(?:intbl|pict|super|sub|shp|footnote|mmath)(?![a-z])")
_COLOUR_TABLE = re.compile(rb"\\colortbl([^{}]*)")
_TEXT_COLOUR = re.compile(rb"\\cf(\d{1,5})")


@dataclass
class _Group:
    """The state of one RTF group, which an inner group inherits."""

    encoding: str
    is_shown: bool = True
    is_rtf_only: bool = False
    """Whether this text was added for RTF readers, and is no part of the wrapped HTML."""
    fallback_chars: int = 1
    """How many characters follow a Unicode one, for readers that know no Unicode."""
    tags: frozenset[str] = frozenset()
    """The HTML tags that would hide or strike this text."""


def wraps_html(rtf: bytes) -> bool:
    """Whether the RTF was made from HTML, which it still holds."""
    return b"\\fromhtml" in rtf[:200]


def hides_or_strikes(rtf: bytes) -> bool:
    """Whether it has hidden or struck text, which its plain copy gives as any other."""
    return bool(_HIDDEN_OR_STRUCK.search(rtf))


def needs_word_reader(rtf: bytes) -> bool:
    """Whether plain text would change its meaning. Only that is worth LibreOffice's seconds."""
    colours = table[1].split(b";") if (table := _COLOUR_TABLE.search(rtf)) else []
    white = {n for n, colour in enumerate(colours) if rb"\red255\green255\blue255" in colour}
    has_white_text = not white.isdisjoint(map(int, _TEXT_COLOUR.findall(rtf)))
    return has_white_text or hides_or_strikes(rtf) or bool(_RICH_CONTENT.search(rtf))


def unwrap(rtf: bytes, charset: str | None) -> str:
    """Return the wrapped HTML or text. For ordinary RTF, return its text with no formatting."""
    return "".join(text for text, _ in _runs(rtf, charset))


def to_html(rtf: bytes, charset: str | None) -> str:
    """Return the text of ordinary RTF as HTML that keeps only what is hidden and struck."""
    parts = []
    for text, tags in _runs(rtf, charset):
        html = escape(text).replace("\n", "<br>")
        for tag in tags:
            html = f"<{tag}>{html}</{tag.split()[0]}>"
        parts.append(html)
    return "".join(parts)


def _runs(rtf: bytes, charset: str | None) -> Iterator[tuple[str, frozenset[str]]]:
    """Yield the text with its tags. `charset` is the message's, for RTF that names none."""
    named = charset_of(int(found[1])) if (found := _CODE_PAGE.search(rtf)) else None
    pieces = _encoded_pieces(rtf, named or charset or "cp1252")
    for (encoding, tags), run in groupby(pieces, key=itemgetter(1, 2)):
        data = b"".join(data for data, _, _ in run)
        is_unicode = encoding == _UNICODE
        yield (
            data.decode(_UNICODE, "replace") if is_unicode else charsets.decode(data, encoding)[0],
            tags,
        )


def _encoded_pieces(rtf: bytes, default: str) -> Iterator[tuple[bytes, str, frozenset[str]]]:
    """Yield the visible bytes with their encoding and tags. One character may take two pieces."""
    fonts = {
        int(font): f"cp{page}"
        for font, charset in _FONT.findall(rtf)
        if (page := _FONT_CODE_PAGES.get(int(charset)))
    }
    # In wrapped HTML, the list's own tags give the numbers that `pntext` holds.
    hidden = _HIDDEN_DESTINATIONS | {b"pntext"} if wraps_html(rtf) else _HIDDEN_DESTINATIONS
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
        elif name in hidden:
            group.is_shown = False
        elif name in _CHARACTERS:
            data = _CHARACTERS[name].encode(_UNICODE)
        else:
            _apply_control_word(group, name, int(token["number"] or 1), fonts, default)
        if data and group.is_shown and not group.is_rtf_only:
            yield data, encoding, group.tags


def _apply_control_word(
    group: _Group, word: bytes, number: int, fonts: dict[int, str], default: str
) -> None:
    if word == b"htmltag":
        group.is_shown, group.is_rtf_only, group.encoding = True, False, default
    elif word == b"htmlrtf":
        group.is_rtf_only = number != 0
    elif word == b"f":
        group.encoding = fonts.get(number, default)
    elif word == b"uc":
        group.fallback_chars = max(number, 0)
    elif word in _TAGS:
        group.tags = group.tags | {_TAGS[word]} if number else group.tags - {_TAGS[word]}
    elif word == b"plain":
        group.tags = frozenset()
