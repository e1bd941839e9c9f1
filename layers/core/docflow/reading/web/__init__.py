"""HTML, and whatever is turned into HTML to be read.

What a browser shows, with scripts off and no network, is the document. The page is parsed as a
browser parses it and flattened into blocks before unstructured sees it, since unstructured skips
figures, forms and all outside `<main>`, and flattens tables.
"""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from docflow.model.elements import Item
from docflow.reading.paragraphs import categorized
from docflow.reading.source import Source
from docflow.reading.web.flow import Flow
from docflow.reading.web.resources import Enclosed, Resources

# XHTML may close these in place. Read as HTML, they would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe|video|su[bp])(\s[^<>]*)?/>")


def read(source: Source) -> Iterator[Item]:
    return read_html(source.text())


def read_html(html: str, enclosed: Enclosed = lambda address: None) -> Iterator[Item]:
    """`enclosed` finds the pictures that travel with the page, in a message or a book."""
    page = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", html))
    resources = Resources(enclosed)
    if page.root:
        yield from categorized(Flow(resources).blocks(page.root))
    yield from resources.notices()
