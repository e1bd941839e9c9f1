"""Tables, from a page's rules, shades and alignment.

`search` tries the places that `ruled` and `unruled` suggest. For each, `grid` makes cells of the
lines there, and `likeness` says whether those are a table.
"""

from collections.abc import Iterator

from docflow.layout.page import Block, PageContent
from docflow.layout.tables import finder
from docflow.model import geometry
from docflow.model.elements import Element, table_elements


def place(page: PageContent) -> None:
    """Put the page's tables among its blocks, each with its runs."""
    page.blocks += finder.find_tables(page)


def elements(block: Block) -> Iterator[Element]:
    assert block.table
    return table_elements(block.table.rows, block.table.header_rows, geometry.rounded(block.box))
