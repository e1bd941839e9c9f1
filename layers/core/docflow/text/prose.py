"""Join printed lines into running text, for typeset and scanned pages alike."""

import re
from collections.abc import Iterable

_NON_ALPHANUMERICS = re.compile(r"[\W_]+")
_ASCII_NON_ALPHANUMERICS = bytes(code for code in range(128) if not chr(code).isalnum())
UNSPACED_SCRIPT = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uff60]{2}")
"""Two characters of Chinese or Japanese, which put no spaces between words."""


def alphanumerics(text: str) -> str:
    """Return only the letters and digits, for comparing texts however they are spaced."""
    # Most of what goes is ASCII, which bytes lose many times quicker than a pattern finds it.
    rest = text.encode(errors="ignore").translate(None, _ASCII_NON_ALPHANUMERICS).decode()
    return rest if rest.isalnum() else _NON_ALPHANUMERICS.sub("", rest)


def join_lines(lines: Iterable[str]) -> str:
    """Join lines into one paragraph, removing the hyphens that only break a word."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if parts:
            parts[-1] = _prepare_for_join(parts[-1], line)
        parts.append(line)
    return "".join(parts).replace("\xad", "")


def _prepare_for_join(line: str, following: str) -> str:
    """Return the line with the ending that it needs before the next: a space, a hyphen or nothing.

    A hyphen inside a lower-case word is the typesetter's, and any other is the author's.
    """
    if line[-1] in "-‐\xad" and line[-2:-1].isalnum():
        is_compound = "-" in line[:-1].rpartition(" ")[2]
        is_broken = line[-2].isalpha() and following[0].islower() and not is_compound
        return line[:-1] if is_broken else line
    return line if UNSPACED_SCRIPT.match(line[-1] + following[0]) else line + " "
