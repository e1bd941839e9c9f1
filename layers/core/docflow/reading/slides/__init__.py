"""PowerPoint decks, and through LibreOffice their legacy and OpenDocument twins.

A slide reads title first, then from the top down, then its speaker's notes and comments. What a
master or layout draws is given once, on the first slide that shows it.
"""

from collections.abc import Iterator

from docflow.model.elements import Item, Page
from docflow.reading.office.libreoffice import convert_to_ooxml
from docflow.reading.ooxml.blocks import items, notices_last
from docflow.reading.ooxml.package import Package
from docflow.reading.slides.deck import Deck
from docflow.reading.source import Source


def read(source: Source) -> Iterator[Item]:
    with Package(source.path) as package:
        deck = Deck(package.main_part())
        source.limits.enforce(max_pages=len(deck.parts))
        slides = [s for s in deck.slides() if source.pages is None or s.number in source.pages]
        for slide in slides:
            yield Page(slide.number, slide.title)
            yield from notices_last(i for s in slide.shapes for i in items(s.blocks, s.box))


def read_converted(source: Source) -> Iterator[Item]:
    return read(convert_to_ooxml(source, "pptx"))
