"""Turn bytes into text. A byte-order mark decides, then a declared charset, and then chardet."""

import codecs
import re
from typing import NamedTuple

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BEYOND_ASCII = re.compile(rb"[\0\x80-\xff]|\x1b\$")
"""UTF-16 has null bytes, and ISO-2022-JP has escapes."""
_DECLARATION = re.compile(rb"(?i)<(?:meta|\?xml)\s[^<>]*(?:charset|encoding)")
_HEAD_BYTES = 4096
_MIN_WHOLE_PER_BROKEN = 10
"""Characters beyond ASCII. In a wrong multibyte charset, far more of them are broken."""
_MIN_CONFIDENCE = 0.2
# On a short file these outscore the code pages that people still use. They must be named.
_RARE_ENCODINGS = (
    *("mac-greek", "mac-iceland", "mac-latin2", "mac-turkish", "hp-roman8", "cp737", "cp775"),
    *("cp855", "cp856", "cp857", "cp860", "cp861", "cp862", "cp863", "cp864", "cp865", "cp869"),
    *("cp720", "cp1006", "cp1125", "koi8-t", "kz1048", "ptcp154", "mac-cyrillic"),
)
_CUT_SHORT = ("unexpected end of data", "truncated data", "incomplete multibyte sequence")

SKIP_HARMLESS = "docflow-skip-harmless"
"""The name of the codec error handler that a file is decoded with."""


class Encoding(NamedTuple):
    """The name of an encoding, and whether other code pages would fit the bytes about as well."""

    name: str
    is_guess: bool = False


def decode(data: bytes, charset: str | None = None) -> tuple[str, Encoding]:
    """Return the text of a part of a file, such as a mail's body, and the encoding that was used.

    It never fails: mail programs mislabel text, so a charset that does not fit is ignored.
    """
    encoding = find_encoding(data, charset if charset and _fits(data, charset) else None)
    return data.decode(codec_name(encoding.name), "replace").removesuffix("\ufffd"), encoding


def find_encoding(data: bytes, declared: str | None = None) -> Encoding:
    """Return the encoding of the bytes."""
    for mark, name in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return Encoding(name)
    # Many programs declare ASCII, whatever they write.
    return Encoding(declared) if declared and "ascii" not in declared.lower() else detect(data)


def detect(data: bytes, candidates: tuple[str, ...] | None = None) -> Encoding:
    """Ask chardet, which also obeys a `<meta charset>` or an XML declaration."""
    if not (first := _BEYOND_ASCII.search(data)):
        return Encoding("utf-8")
    import chardet

    # chardet scores only the first 16 kB. The head stays, since it may hold a declaration.
    head, start = data[:_HEAD_BYTES], first.start() - first.start() % _HEAD_BYTES
    sample = head + data[start:] if start > _HEAD_BYTES else data
    found = chardet.detect(
        sample,
        max_bytes=len(sample) + 1,
        include_encodings=candidates,
        exclude_encodings=None if candidates or _DECLARATION.search(head) else _RARE_ENCODINGS,
    )
    is_doubtful = not found["encoding"] or found["confidence"] < _MIN_CONFIDENCE
    return Encoding(codec_name(found["encoding"] or "latin1"), is_doubtful and not data.isascii())


def codec_name(label: str) -> str:
    """Return the codec that browsers use for a charset's label: Windows-1252 for Latin-1."""
    import webencodings

    known = webencodings.lookup(label)
    # To a browser `utf-16` is little-endian, where Python's codec obeys the byte-order mark.
    if known is None or known.name in ("replacement", "utf-16le", "x-user-defined"):
        return label.lower()
    if known.name == "gbk":  # Browsers decode it as its superset.
        return "gb18030"
    # Python knows these by their usual names too, which read better in a manifest than cp1252.
    return str(known.name if known.name.startswith("windows-125") else known.codec_info.name)


def replace_surrogates(text: str) -> str:
    """Join each pair of surrogates, and replace a lone one: half of an emoji."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _fits(data: bytes, charset: str) -> bool:
    """Whether the bytes are in this charset, but for a few that one mistake may have broken."""
    try:
        text = data.decode(codec_name(charset), "replace")
    except (LookupError, ValueError):
        return False
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    # Python decodes empty bytes under any name at all.
    return bool(data) and _MIN_WHOLE_PER_BROKEN * text.count("\ufffd") <= beyond_ascii


def _skip_harmless(error: UnicodeError) -> tuple[str, int]:
    """Skip half a character at the end, and the control codes that a Windows code page lacks."""
    if isinstance(error, UnicodeDecodeError) and (
        error.reason in _CUT_SHORT
        or (error.encoding == "charmap" and error.object[error.start] < 0xA0)
    ):
        return "", error.end
    raise error


codecs.register_error(SKIP_HARMLESS, _skip_harmless)
