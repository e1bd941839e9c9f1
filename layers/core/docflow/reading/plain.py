"""Plain text: paragraphs as typed, with every sign, line break and indent.

A paragraph ends at a blank line or where a list item starts. A file without blank lines is cut
between lines, at a sentence's end where there is one, so that no element grows with the file.
"""

import re
from collections.abc import Iterator

from docflow.model.elements import Item
from docflow.reading.paragraphs import LIST_MARK, categorized
from docflow.reading.source import Source

_LINE = re.compile(r"([^\n\f]*)[\n\f]?")
_SENTENCE_ENDS = tuple(".!?。！？")
_LONG = 1000
_TOO_LONG = 3000


def read(source: Source) -> Iterator[Item]:
    return read_text(source.text())


def read_text(text: str) -> Iterator[Item]:
    return categorized(_paragraphs(text))


def _paragraphs(text: str) -> Iterator[str]:
    lines: list[str] = []
    size = 0
    # The pattern's last match is empty, which ends the last paragraph.
    for match in _LINE.finditer(text):
        line = match[1].rstrip()
        if lines and (not line or LIST_MARK.match(line) or _is_full(size, lines[-1])):
            yield lines[0].lstrip() if len(lines) == 1 else "\n".join(lines)
            lines, size = [], 0
        if line:
            lines.append(line)
            size += len(line)


def _is_full(size: int, last_line: str) -> bool:
    return size > (_LONG if last_line.endswith(_SENTENCE_ENDS) else _TOO_LONG)
