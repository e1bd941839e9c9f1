"""Printed lines as running text, for pages that were typeset and pages that were scanned."""

import re
from collections.abc import Iterable

_NOT_A_LETTER = re.compile(r"[\W_]+")
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
UNSPACED_SCRIPT = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uff60]{2}")


def alphanumerics(text: str) -> str:
    """What is left to compare once spacing, punctuation and marks are set aside."""
    # Most of what goes is ASCII, which bytes lose many times quicker than a pattern finds it.
    rest = text.encode(errors="ignore").translate(None, _ASCII_SIGNS).decode()
    return rest if rest.isalnum() else _NOT_A_LETTER.sub("", rest)


def join_lines(lines: Iterable[str]) -> str:
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if parts:
            parts[-1] = _ending(parts[-1], line)
        parts.append(line)
    return "".join(parts).replace("\xad", "")


def _ending(line: str, following: str) -> str:
    """A hyphen inside a lower-case word is the typesetter's; any other is the author's."""
    if line[-1] in "-‐\xad" and line[-2:-1].isalnum():
        is_compound = "-" in line[:-1].rpartition(" ")[2]
        is_broken = line[-2].isalpha() and following[0].islower() and not is_compound
        return line[:-1] if is_broken else line
    return line if UNSPACED_SCRIPT.match(line[-1] + following[0]) else line + " "
