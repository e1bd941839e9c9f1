"""Clean text and names, so that any file, table, queue and terminal can hold them."""

import re
from unicodedata import normalize

SEPARATOR = "\n\n"
"""Joins the elements of a child, and the published children of a document."""

_LINE_END = re.compile("\r\n?|[\v\f\x85]")
_TERMINAL_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x1b\a\n]*(?:\a|\x1b\\)|[()][0-9AB])"
"""A colour or a cursor's move, a title or a link, or a choice of character set."""
_CONTROL = re.compile(_TERMINAL_SEQUENCE + "|[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff]")
_NOT_A_CHARACTER = re.compile("[\ud800-\udfff\ufffe\uffff]")
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})")
_MAX_TITLE_CHARS = 256
_SYSTEM_FILE = re.compile(
    r"(?is)(~\$|\._|\.~lock\.).*|icon\r|thumbs\.db|desktop\.ini|\.ds_store|\.git"
)


def sanitize_text(text: str) -> str:
    """Normalize line ends, drop other control characters but tab, and replace non-characters."""
    if text.isprintable():
        return text
    return _NOT_A_CHARACTER.sub("\ufffd", _CONTROL.sub("", _LINE_END.sub("\n", text)))


def one_line(text: str) -> str:
    """Return the text on one line, with no control characters."""
    return " ".join(sanitize_text(text).split())


def short_title(text: str) -> str:
    """Return the text on one line, cut so that a path of such titles fits in a record."""
    line = one_line(text)
    return line if len(line) <= _MAX_TITLE_CHARS else line[: _MAX_TITLE_CHARS - 1] + "…"


def is_system_file(name: str) -> bool:
    """Whether it is the name of an open document's lock file, or of a folder's own metadata."""
    return bool(_SYSTEM_FILE.fullmatch(name))


def decode_os_name(name: str) -> str:
    """Return a file name or an argument as text. Bytes that the locale refused count as UTF-8."""
    escaped_bytes = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", name)
    return escaped_bytes.encode(errors="surrogateescape").decode(errors="replace")


def escape_key(key: str) -> str:
    """Return a key or a path with each invisible character as an escape like `\\x09`."""
    ends = (0, len(text := decode_os_name(key)) - 1)
    return "".join(
        c if c.isprintable() and not (c == " " and at in ends) else _escape(ord(c))
        for at, c in enumerate(text)
    )


def key_spellings(typed: str) -> list[str]:
    """Return the keys that could be shown or typed this way, the literal one first."""
    literal = decode_os_name(typed)
    unescaped = decode_os_name(_ESCAPE.sub(lambda found: chr(int(found[0][2:], 16)), literal))
    forms = (literal, unescaped, normalize("NFC", unescaped), normalize("NFD", unescaped))
    return list(dict.fromkeys(forms))


def _escape(code: int) -> str:
    if code > 0xFFFF:
        return f"\\U{code:08x}"
    return f"\\x{code:02x}" if code <= 0xFF else f"\\u{code:04x}"
