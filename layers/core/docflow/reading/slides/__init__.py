"""Read PowerPoint decks. PPT and ODP files are first converted to PPTX by LibreOffice.

A slide is read title first, then from the top down, then its speaker's notes and comments. The
shapes of a master or a layout are given once, on the first slide that shows them.
"""

from collections.abc import Iterator

from docflow.model.elements import Item, Page
from docflow.reading.office.libreoffice import convert_to_ooxml
from docflow.reading.ooxml.blocks import to_items, warnings_last
from docflow.reading.ooxml.package import Package
from docflow.reading.slides.deck import Deck
from docflow.reading.source import Source


def read(source: Source) -> Iterator[Item]:
    """Read a PPTX file, with a page for each slide."""
    with Package(source) as package:
        deck = Deck(package.main_part())
        source.limits.enforce(max_pages=len(deck.parts))
        slides = [s for s in deck.slides() if source.pages is None or s.number in source.pages]
        for slide in slides:
            yield Page(slide.number, slide.title)
            yield from warnings_last(
                item for shape in slide.shapes for item in to_items(shape.blocks, shape.box)
            )


def read_converted(source: Source) -> Iterator[Item]:
    """Read a PPT, ODP or FODP file."""
    return read(convert_to_ooxml(source, "pptx"))
