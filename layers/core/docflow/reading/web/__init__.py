"""HTML, and whatever is turned into HTML to be read.

What a browser shows, with scripts off and no network, is the document. The page is parsed as a
browser parses it and flattened into blocks, whose paragraphs unstructured then types. Its own HTML
partitioner skips figures, forms and all outside `<main>`, and flattens tables.
"""

import re
from collections.abc import Iterable, Iterator
from html import escape

from selectolax.lexbor import LexborHTMLParser

from docflow.model.elements import Item
from docflow.reading.source import Source
from docflow.reading.web.computed_style import Looks
from docflow.reading.web.resources import Enclosed, Resources
from docflow.reading.web.stylesheets import Sheets
from docflow.reading.web.walker import Flow
from docflow.text.classify import classify_all

# XHTML may close these in place. Read as HTML, they would swallow or recast the rest of the page.
_SELF_CLOSED = re.compile(
    r"<(title|script|style|textarea|iframe|video|audio|select|su[bp]|s|del|pre|h[1-6]|span|a)"
    r"(\s[^<>]*+)?(?:/|(?<=[\"'\s]/))>"
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)


def read(source: Source) -> Iterator[Item]:
    return read_html(source.text())


def read_html(html: str, enclosed: Enclosed = lambda address: None) -> Iterator[Item]:
    """`enclosed` finds the pictures and style sheets that travel with the page."""
    return read_pages([(html, enclosed)])


def read_pages(pages: Iterable[tuple[str, Enclosed]]) -> Iterator[Item]:
    """Several pages as one document, with one notice for each kind of thing skipped."""
    resources = Resources()
    for html, enclosed in pages:
        resources.enclosed = enclosed
        page = LexborHTMLParser(_as_html(html))
        looks = Looks(Sheets(resources.sheets(page)))
        if page.root:
            yield from classify_all(Flow(resources, looks).blocks(page.root))
    yield from resources.notices()


def _as_html(markup: str) -> str:
    if markup.startswith("<?xml"):
        markup = _CDATA.sub(lambda section: escape(section[1], quote=False), markup)
    return _SELF_CLOSED.sub(r"<\1\2></\1>", markup)
