"""Read reStructuredText, restoring the notes and labels that pandoc leaves out."""

import re
from collections.abc import Iterator

from docflow.model.elements import Item
from docflow.reading.hidden import left_out
from docflow.reading.markup.pandoc.conversion import convert, read_conversion
from docflow.reading.source import Source

# On these directives pandoc either fails or gives no warning.
_EXTERNAL_CONTENT = re.compile(
    r"^( *\.\. +(?:raw|csv-table)::.*(?:\n +:.*)*?)\n +:(?:file|url): *(.*)", re.MULTILINE
)
_LITERAL_INCLUDE = re.compile(r"^( *\.\. +)literalinclude::", re.MULTILINE)
# Unlike docutils, pandoc sees no markup beside this space, which French puts before a colon.
_NO_BREAK_SPACE_AT_MARKUP = re.compile("\xa0(?=[*`])|(?<=[*`_])\xa0")
_FOOTNOTE = re.compile(r"^\.\. +\[(\d+|#[\w-]+)\]", re.MULTILINE)
_FOOTNOTE_REFERENCE = re.compile(r"\[(\d+|#[\w-]+)\]_")
# Without its name, "deprecated:: 2.0" is just a number.
_SPHINX_NOTE = re.compile(r'<div class="(deprecated|version[a-z]+|seealso|todo)"[^<>]*>')
_ONLY = re.compile(
    r"^(?P<indent> *)\.\. +only::(?P<tags>.*)(?P<body>(?:\n+(?P=indent)[ \t].*)*+)", re.MULTILINE
)
_TRUE_IN_SOME_BUILD = re.compile(r"\bnot\b|html|latex|pdf|epub|\b(?:builder_)?(?:man|text)")


def read(source: Source) -> Iterator[Item]:
    """Read a reStructuredText file. A block that needs one of the author's own tags is hidden."""
    hidden: list[str] = []

    def choose(only: re.Match[str]) -> str:
        if source.keeps_hidden or _TRUE_IN_SOME_BUILD.search(only["tags"]):
            return f"{only['indent']}.. container::{only['body']}"
        hidden.append(only["body"].strip())
        return ""

    text = _ONLY.sub(choose, source.text())
    prepared = _LITERAL_INCLUDE.sub(r"\1include::", _EXTERNAL_CONTENT.sub(r"\1", text))
    prepared = _NO_BREAK_SPACE_AT_MARKUP.sub(" ", prepared)
    result = convert(source, _keep_unused_footnotes(prepared), "rst", has_title_page=False)
    result.html = _SPHINX_NOTE.sub(r"\g<0><p>\1</p>", result.html)
    result.includes += [name for _, name in _EXTERNAL_CONTENT.findall(text)]
    yield from read_conversion(source, result, text)
    if any(hidden):
        yield left_out("A block under an `only` directive")


def _keep_unused_footnotes(text: str) -> str:
    """Rewrite each footnote that nothing refers to as a paragraph."""
    used = set(_FOOTNOTE_REFERENCE.findall(text))
    return _FOOTNOTE.sub(lambda note: note[0] if note[1] in used else f"\n[{note[1]}]", text)
