"""Plain text: paragraphs as typed, with every sign, line break and indent.

A paragraph ends at a blank line or where a list item starts. A file without blank lines is cut
between lines, at a sentence's end where there is one, so that no element grows with the file.
"""

import re
from collections.abc import Iterator

from docflow.model.elements import Item
from docflow.reading.source import Source
from docflow.text.classify import classify_all
from docflow.text.patterns import BULLET, LIST_MARKER, ends_sentence

_LINE = re.compile(r"([^\n\f]*)[\n\f]?")
_FULL_LINE = 60
_LONG = 1000
_TOO_LONG = 3000


def read(source: Source) -> Iterator[Item]:
    return read_text(source.text())


def read_text(text: str) -> Iterator[Item]:
    return classify_all(_paragraphs(text))


def _paragraphs(text: str) -> Iterator[str]:
    lines: list[str] = []
    size = 0
    # The pattern's last match is empty, which ends the last paragraph.
    for match in _LINE.finditer(text):
        line = match[1].rstrip()
        if lines and (not line or _starts_item(line, lines) or _is_full(size, lines[-1])):
            yield lines[0].lstrip() if len(lines) == 1 else "\n".join(lines)
            lines, size = [], 0
        if line:
            lines.append(line)
            size += len(line)


def _starts_item(line: str, before: list[str]) -> bool:
    """Wrapping can bring a dash or a number to the start of a line, in the middle of a sentence."""
    if not _has_list_marker(line):
        return False
    last = before[-1]
    is_wrapped = len(last) >= _FULL_LINE and (last[-1].islower() or last[-1] == ",")
    return not is_wrapped or _has_list_marker(before[0])


def _has_list_marker(line: str) -> bool:
    return bool(BULLET.match(text := line.lstrip()) or LIST_MARKER.match(text))


def _is_full(size: int, last_line: str) -> bool:
    return size > _TOO_LONG or (size > _LONG and ends_sentence(last_line))
