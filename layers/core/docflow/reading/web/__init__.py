"""Read HTML, and the formats that are converted to HTML.

The document is what a browser shows in a wide window, with no script run and no network, and what
one click would open. A page is parsed as a browser parses it (`dom`). Its rules (`stylesheets`) are
matched (`cascade`) to give each node a style (`computed_style`), which may hide it (`visibility`).
It is then walked in reading order (`walker`) and collected into elements (`builder`).
Of the parts that it claims to have (`regions`), some are marked as `margins`.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docflow.model.elements import Item
from docflow.reading.source import Source
from docflow.reading.web.resources import PageResources, ResourceLoader, SkippedContent
from docflow.reading.web.spacers import drop_spacers
from docflow.reading.web.visibility import Medium, Viewer
from docflow.reading.web.walker import read_page


class StoredPage(NamedTuple):
    """A page's HTML, the loader of the pictures and sheets stored with it, and its address."""

    html: str
    load: ResourceLoader = lambda address: None
    location: str = ""


def read(source: Source) -> Iterator[Item]:
    """Read an HTML or XHTML file."""
    items = read_pages([StoredPage(source.text())], source.keeps_hidden, Medium.SITE)
    return map(drop_spacers, items) if source.options.text_format == "markdown" else items


def read_html(html: str, *, keeps_hidden: bool = False) -> Iterator[Item]:
    """Read the HTML that another format is converted to."""
    return read_pages([StoredPage(html)], keeps_hidden, Medium.DOCUMENT)


def read_pages(pages: Iterable[StoredPage], keeps_hidden: bool, medium: Medium) -> Iterator[Item]:
    """Read several pages as one document, with one warning for each kind of skipped content."""
    skipped, viewer = SkippedContent(), Viewer(keeps_hidden, medium)
    for html, load, location in pages:
        yield from read_page(html, location, PageResources(load, skipped), viewer)
    yield from skipped.warnings()
