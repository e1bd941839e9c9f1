"""reStructuredText through pandoc, with what pandoc would leave out put back."""

import re
from collections.abc import Iterator

from docflow.model.elements import Item
from docflow.reading.markup.pandoc import not_included, to_html
from docflow.reading.source import Source
from docflow.reading.web import read_html

# On these, pandoc either fails or says nothing.
_OUTSIDE_CONTENT = re.compile(
    r"^( *\.\. +(?:raw|csv-table)::.*(?:\n +:.*)*?)\n +:(?:file|url): *(.*)", re.MULTILINE
)
_NOTE = re.compile(r"^\.\. +\[(\d+|#[\w-]+)\]", re.MULTILINE)
_NOTE_MARK = re.compile(r"\[(\d+|#[\w-]+)\]_")
_BACKLINK = re.compile(r'<a [^<>]*role="doc-backlink">[^<>]*</a>')
_CAPTION = re.compile(r'<(?:pre|div)\b[^<>]* (?:data-)?caption="([^"]*)"[^<>]*>')
# Without its name, "deprecated:: 2.0" is just a number.
_SPHINX_NOTE = re.compile(r'<div class="(deprecated|version[a-z]+|seealso|todo)"[^<>]*>')


def read_rst(source: Source) -> Iterator[Item]:
    text = source.text()
    html, notices = to_html(source, _with_every_note(_OUTSIDE_CONTENT.sub(r"\1", text)), "rst")
    html = _SPHINX_NOTE.sub(r"\g<0><p>\1</p>", _BACKLINK.sub("", html))
    yield from read_html(_CAPTION.sub(r"<figcaption>\1</figcaption>\g<0>", html))
    yield from notices
    yield from (not_included(name) for _, name in _OUTSIDE_CONTENT.findall(text))


def _with_every_note(text: str) -> str:
    """A note that nothing points to becomes a paragraph."""
    used = set(_NOTE_MARK.findall(text))
    return _NOTE.sub(lambda note: note[0] if note[1] in used else f"\n[{note[1]}]", text)
