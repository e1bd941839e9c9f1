"""Join printed lines into running text, for typeset and scanned pages alike."""

import re
from collections.abc import Iterable

from docflow.text.hyphens import join_at_hyphen

_NON_ALPHANUMERICS = re.compile(r"[\W_]+")
_ASCII_NON_ALPHANUMERICS = bytes(code for code in range(128) if not chr(code).isalnum())
UNSPACED_SCRIPT = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uff60]{2}")
"""Two characters of Chinese or Japanese, which put no spaces between words."""


def alphanumerics(text: str) -> str:
    """Return only the letters and digits, for comparing texts however they are spaced."""
    # Most of what goes is ASCII, which bytes lose many times quicker than a pattern finds it.
    rest = text.encode(errors="ignore").translate(None, _ASCII_NON_ALPHANUMERICS).decode()
    return rest if rest.isalnum() else _NON_ALPHANUMERICS.sub("", rest)


def join_lines(lines: Iterable[str], context: str = "") -> str:
    """Join lines into one paragraph, removing the hyphens that only break a word.

    `context` is other text of the document, which may show how such a word is spelled.
    """
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if parts:
            parts[-1] = _prepare_for_join(parts[-1], line, context)
        parts.append(line)
    return "".join(parts).replace("\xad", "")


def _prepare_for_join(line: str, following: str, context: str) -> str:
    """Return the line with the ending that it needs before the next: a space, a hyphen or none."""
    if line[-1] in "-‐\xad" and line[-2:-1].isalnum():
        joint = join_at_hyphen(line[:-1], following, context)
        return line[:-1] + joint.replace("-", line[-1].replace("\xad", "-"))
    is_open_range = line[-1] in "–—/" and line[-2:-1].isalnum()
    return line if is_open_range or UNSPACED_SCRIPT.match(line[-1] + following[0]) else line + " "
