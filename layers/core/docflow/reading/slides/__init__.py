"""Read PowerPoint decks. PPT and ODP files are first converted to PPTX by LibreOffice.

A slide is read title first, then from the top down, then its speaker's notes and comments. The
shapes of a master or a layout are given once, on the first slide that shows them.
"""

from collections.abc import Container, Iterator

from docflow.model.elements import Item, Page
from docflow.reading.embedded import NOT_DECODED
from docflow.reading.ooxml.blocks import Block, ObjectRef, to_items, warnings_last
from docflow.reading.ooxml.package import Package, Part
from docflow.reading.slides.deck import Deck
from docflow.reading.source import Source


def read(source: Source) -> Iterator[Item]:
    """Read a PPTX file, with a page for each slide."""
    with Package(source) as package:
        yield from _read_deck(Deck(package.main_part()), source)


def read_converted(source: Source) -> Iterator[Item]:
    """Read a PPT, ODP or FODP file."""
    from docflow.reading.office.libreoffice import convert_to_ooxml
    from docflow.reading.slides import converted

    with Package(convert_to_ooxml(converted.prepare(source), "pptx")) as package:
        deck = Deck(package.main_part(), converted.parse_with_margins)
        slides = list(filter(None, deck.parts))
        if converted.has_lost_objects(source, slides):
            yield NOT_DECODED
        yield from _read_deck(deck, source, converted.overwritten_objects(slides))


def _read_deck(deck: Deck, source: Source, lost_objects: Container[Part] = ()) -> Iterator[Item]:
    source.limits.enforce(max_pages=len(deck.parts))
    for slide in deck.slides():
        if source.pages is None or slide.number in source.pages:
            yield Page(slide.number, slide.title, deck.size)
            yield from warnings_last(
                item
                for shape in slide.shapes
                for item in to_items(_without(lost_objects, shape.blocks), shape.box)
            )


def _without(lost_objects: Container[Part], blocks: list[Block]) -> Iterator[Block]:
    """Yield the blocks, with its preview and a warning in place of each lost object."""
    for block in blocks:
        if isinstance(block, ObjectRef) and block.part in lost_objects:
            yield from filter(None, (block.preview, NOT_DECODED))
        else:
            yield block
