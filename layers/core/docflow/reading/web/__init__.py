"""Read HTML, and the formats that are converted to HTML.

The document is what a browser shows with scripts off and no network. A page is parsed as a browser
parses it (`selectolax`), styled (`stylesheets`, `computed_style`), walked in reading order
(`walker`) and collected into elements (`builder`).
"""

import re
from collections.abc import Iterable, Iterator
from html import escape

from selectolax.lexbor import LexborHTMLParser

from docflow.model.elements import Item
from docflow.reading.source import Source
from docflow.reading.web.computed_style import StyleResolver
from docflow.reading.web.resources import PageResources, ResourceLoader, SkippedContent
from docflow.reading.web.stylesheets import Stylesheets
from docflow.reading.web.walker import DomWalker

# XHTML may close these in place. Read as HTML, they would swallow or restyle the rest of the page.
_SELF_CLOSED = re.compile(
    r"<(title|script|style|textarea|iframe|video|audio|select|su[bp]|s|del|pre|h[1-6]|span|a"
    r"|b|i|em|strong|code)(\s[^<>]*+)?(?:/|(?<=[\"'\s]/))>"
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)


def read(source: Source) -> Iterator[Item]:
    """Read an HTML or XHTML file."""
    return read_html(source.text())


def read_html(html: str, load: ResourceLoader = lambda address: None) -> Iterator[Item]:
    """Read one page. `load` finds the pictures and style sheets that are stored with it."""
    return read_pages([(html, load)])


def read_pages(pages: Iterable[tuple[str, ResourceLoader]]) -> Iterator[Item]:
    """Read several pages as one document, with one warning for each kind of skipped content."""
    skipped = SkippedContent()
    for html, load in pages:
        page = LexborHTMLParser(_xhtml_to_html(html))
        resources = PageResources(load, skipped)
        styles = StyleResolver(Stylesheets(resources.stylesheets(page)))
        if page.root:
            yield from DomWalker(styles, resources, skipped).walk(page.root)
    yield from skipped.warnings()


def _xhtml_to_html(markup: str) -> str:
    if markup.startswith("<?xml"):
        markup = _CDATA.sub(lambda section: escape(section[1], quote=False), markup)
    return _SELF_CLOSED.sub(r"<\1\2></\1>", markup)
