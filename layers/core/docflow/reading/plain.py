"""Read plain text as paragraphs, keeping every sign, line break and indent.

A paragraph ends at a blank line or where a list item starts. A file without blank lines is cut
between lines, at a sentence's end where there is one, so that no element grows with the file.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from docflow.model.elements import Inline, Item, Span, Style
from docflow.reading.hidden import left_out
from docflow.reading.source import Source
from docflow.reading.terminal import STRIKE_MARK, Terminal
from docflow.text import spans
from docflow.text.classify import classify
from docflow.text.patterns import BULLET, LIST_MARKER, ends_sentence

_LINE = re.compile(r"([^\n\f]*)[\n\f]?")
_MIN_WRAPPED_LINE_CHARS = 60
_TARGET_PARAGRAPH_CHARS = 1000
_MAX_PARAGRAPH_CHARS = 3000


def read(source: Source) -> Iterator[Item]:
    """Read a text file."""
    return read_text(source.text(newline=""), source.keeps_hidden)


def read_text(text: str, keeps_hidden: bool = False) -> Iterator[Item]:
    """Split text, as a terminal would show it, into paragraphs and classify them."""
    terminal = Terminal(shows_concealed=keeps_hidden)
    indents: list[int] = []  # Of the list items that the next one may be nested in.
    for indent, paragraph in _paragraphs(terminal.show(text)):
        element = classify(_with_strikes(paragraph) if STRIKE_MARK in paragraph else paragraph)
        if element.level:  # One space more only aligns "9." with "10.".
            indents = [*(outer for outer in indents if outer + 1 < indent), indent]
            yield replace(element, level=len(indents)) if len(indents) > 1 else element
        else:
            indents = []
            yield element
    if terminal.has_concealed_text:
        yield left_out("Text that the terminal concealed")


def _with_strikes(paragraph: str) -> Inline:
    parts = enumerate(paragraph.split(STRIKE_MARK))
    return spans.join([Span(text, Style.STRIKE) if place % 2 else text for place, text in parts])


def _paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """Yield each paragraph after the indent of its first line."""
    lines: list[str] = []
    size = 0
    # The pattern's last match is empty, which ends the last paragraph.
    for match in _LINE.finditer(text):
        line = match[1].rstrip()
        if lines and (not line or _starts_item(line, lines) or _is_full(size, lines[-1])):
            first = lines[0].lstrip()
            indent = len(lines[0][: -len(first)].expandtabs())
            yield indent, first if len(lines) == 1 else "\n".join(lines)
            lines, size = [], 0
        if line:
            lines.append(line)
            size += len(line)


def _starts_item(line: str, before: list[str]) -> bool:
    """Whether the line has a list marker, and not a dash or number that wrapping put first."""
    if not _has_list_marker(line):
        return False
    last = before[-1]
    is_wrapped = len(last) >= _MIN_WRAPPED_LINE_CHARS and (last[-1].islower() or last[-1] == ",")
    return not is_wrapped or _has_list_marker(before[0])


def _has_list_marker(line: str) -> bool:
    return bool(BULLET.match(text := line.lstrip()) or LIST_MARKER.match(text))


def _is_full(size: int, last_line: str) -> bool:
    return size > _MAX_PARAGRAPH_CHARS or (
        size > _TARGET_PARAGRAPH_CHARS and ends_sentence(last_line)
    )
