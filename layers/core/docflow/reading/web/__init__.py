"""Read HTML, and the formats that are converted to HTML.

The document is what a browser shows in a wide window, with no script run and no network, and what
one click would open. A page is parsed as a browser parses it (`dom`). Its rules (`stylesheets`) are
matched (`cascade`) to give each node a style (`computed_style`), which may hide it (`visibility`).
It is then walked in reading order (`walker`) and collected into elements (`builder`).
"""

from collections.abc import Iterable, Iterator

from docflow.model.elements import Item
from docflow.reading.source import Source
from docflow.reading.web.resources import PageResources, ResourceLoader, SkippedContent
from docflow.reading.web.visibility import Viewer
from docflow.reading.web.walker import read_page


def read(source: Source) -> Iterator[Item]:
    """Read an HTML or XHTML file."""
    return read_html(source.text(), keeps_hidden=source.keeps_hidden)


def read_html(
    html: str,
    load: ResourceLoader = lambda address: None,
    *,
    keeps_hidden: bool = False,
    is_mail: bool = False,
) -> Iterator[Item]:
    """Read one page. `load` finds the pictures and style sheets that are stored with it."""
    return read_pages([(html, load)], keeps_hidden=keeps_hidden, is_mail=is_mail)


def read_pages(
    pages: Iterable[tuple[str, ResourceLoader]], *, keeps_hidden: bool, is_mail: bool = False
) -> Iterator[Item]:
    """Read several pages as one document, with one warning for each kind of skipped content."""
    skipped, viewer = SkippedContent(), Viewer(keeps_hidden, is_mail)
    for html, load in pages:
        yield from read_page(html, PageResources(load, skipped), viewer)
    yield from skipped.warnings()
