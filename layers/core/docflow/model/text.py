"""Text that any file, table, queue and terminal can hold."""

import re

SEPARATOR = "\n\n"
"""Joins the elements of a child, and the published children of a document."""

_LINE_END = re.compile("\r\n?|[\v\f\x85]")
_TERMINAL_COLOUR = r"\x1b\[[\d;]*[mK]"
_CONTROL = re.compile(_TERMINAL_COLOUR + "|[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff]")
_NOT_A_CHARACTER = re.compile("[\ud800-\udfff\ufffe\uffff]")
_LABEL_LENGTH = 256


def storable(text: str) -> str:
    """One kind of line end, no control character but tab, and nothing that UTF-8 refuses."""
    if text.isprintable():
        return text
    return _NOT_A_CHARACTER.sub("\ufffd", _CONTROL.sub("", _LINE_END.sub("\n", text)))


def label(text: str) -> str:
    """A title on one line, short enough that a path of them fits in a record."""
    line = " ".join(storable(text).split())
    return line if len(line) <= _LABEL_LENGTH else line[: _LABEL_LENGTH - 1] + "…"
