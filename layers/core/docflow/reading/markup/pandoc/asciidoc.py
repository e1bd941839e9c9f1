"""Read AsciiDoc, restoring the strikes and labels that pandoc leaves out."""

import re
from collections.abc import Iterator
from html import escape

from docflow.model.elements import Item
from docflow.reading.hidden import left_out
from docflow.reading.markup.pandoc.asciidoc_preprocessor import Preprocessor, restore_signs
from docflow.reading.markup.pandoc.conversion import convert, read_conversion
from docflow.reading.source import Source

_STRUCK = re.compile(r'class="[^"<>]*\bline-through\b[^"<>]*"')
_BARE_REFERENCE = re.compile(r'<a href="#([^"]*)" class="cross-reference">\1?</a>')
_TITLED_BLOCK = re.compile(r"^\[[\[#]([\w:-]+).*\n(?:\[.*\n){0,3}\.([^\s.].{0,200})", re.MULTILINE)
_ADMONITION = re.compile(
    r'(<div [^<>]*class="(note|tip|important|caution|warning)"[^<>]*>\s*<div class="title">\s*<p>)'
    r"(?!\2<)",
    re.IGNORECASE,
)


def read(source: Source) -> Iterator[Item]:
    """Read an AsciiDoc file. Text under a condition that is false is hidden."""
    preprocessor = Preprocessor(source.keeps_hidden)
    text = preprocessor.run(source.text())
    result = convert(source, text, "asciidoc")
    result.html = restore_signs(_mend(result.html, dict(_TITLED_BLOCK.findall(text))))
    result.includes += preprocessor.includes
    yield from read_conversion(source, result, restore_signs(text))
    if preprocessor.has_hidden_text:
        yield left_out("Text under a condition that is false")


def _mend(html: str, titles: dict[str, str]) -> str:
    """Strike what has that role, and name each cross-reference's target and each admonition."""
    html = _STRUCK.sub('style="text-decoration: line-through"', html)
    html = _BARE_REFERENCE.sub(lambda link: escape(titles.get(link[1], f"[{link[1]}]")), html)
    return _ADMONITION.sub(lambda found: f"{found[1]}{found[2].title()}: ", html)
