"""Put the stories of a Word document in reading order.

A section's headers come before it and its footers after it, each once in the document. A footnote
follows the paragraph or table that cites it, so that both land in the same section of the output.
"""

import tempfile
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import Path

from docflow.model.elements import Category, Page, ReadWarning, Style
from docflow.model.errors import Rejected
from docflow.reading import dispatch
from docflow.reading.ooxml.blocks import MISSING, Block, as_margin, content_key, without
from docflow.reading.ooxml.code_blocks import with_code_blocks
from docflow.reading.ooxml.nodes import (
    Node,
    R,
    W,
    find,
    find_all,
    is_set,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.runs import shows_emphasis
from docflow.reading.source import Source
from docflow.reading.word.colours import Palette
from docflow.reading.word.conversion import Conversion
from docflow.reading.word.fields import DataBindings
from docflow.reading.word.notes import Notes, section_ends
from docflow.reading.word.numbering import ListCounter, ListDefinitions
from docflow.reading.word.page import PageBackground
from docflow.reading.word.story import Story, StoryContext
from docflow.reading.word.styles import WordStyles
from docflow.reading.word.typewriting import is_typewritten

_SECTION = W + "sectPr"


class WordDocument:
    """An open DOCX file."""

    def __init__(self, main: Part, source: Source, conversion: Conversion | None = None) -> None:
        is_converted = conversion is not None
        self._main = main
        self._source = source
        self._lists = ListCounter(ListDefinitions(main.first("numbering"), is_converted))
        self._notes = Notes(
            main, lambda part, note: Story(self._context, part, self._lists).read(note)
        )
        palette = Palette(main, is_complete=not (conversion and conversion.has_lost_backgrounds))
        self._context = StoryContext(
            WordStyles(main.first("styles"), palette, is_converted, shows_emphasis(source)),
            palette,
            PageBackground(main, palette),
            DataBindings(main),
            self._notes.cite,
            self._read_merged_file,
            conversion,
        )
        self._settings = part.root if (part := main.first("settings")) else None
        self._margins: dict[tuple[Category, str], Part | None] = {}
        self._seen_margins: set[Hashable] = set()

    def blocks(self) -> Iterator[Block]:
        """Yield the document's blocks in reading order."""
        blocks, styles = self._read_stories(), self._context.styles
        if not styles.has_emphasis:
            return blocks
        if is_typewritten(self._main, styles):
            blocks = iter(without(Style.CODE, blocks))
        return with_code_blocks(blocks)

    def _read_stories(self) -> Iterator[Block]:
        body = Story(self._context, self._main, self._lists)
        section: list[Block] = []
        for position, node in enumerate(self._main.stream(W + "body")):
            self._context.page.position = position
            section += body.read([]) if node.tag == _SECTION else body.read_block(node)
            section += self._notes.take_cited()
            for properties in section_ends(node):
                yield from self._read_margins(properties, Category.HEADER)
                yield from section
                yield from self._read_margins(properties, Category.FOOTER)
                self._notes.end_section()
                section = []
        yield from section
        yield from body.read([])
        yield from self._notes.take_cited(at_end=True)
        yield from self._lists.warnings

    def _read_margins(self, section: Node, category: Category) -> Iterator[Block]:
        """Yield a section's headers or footers, leaving out those that were already given.

        A section inherits the previous section's, except those that it names itself.
        """
        for reference in find_all(section, f"{category.lower()}Reference"):
            pages = reference.get(W + "type", "default")
            self._margins[category, pages] = self._main.target(reference.get(R + "id"))
        in_use = {
            "first": is_set(find(section, "titlePg")),
            "default": True,
            "even": is_set(find(self._settings, "evenAndOddHeaders")),
        }
        for pages in filter(in_use.get, in_use):
            if part := self._margins.pop((category, pages), None):
                story = Story(self._context, part, self._lists.fork())
                blocks = as_margin(category, story.read(part.parse()))
                if (key := (category, content_key(blocks))) not in self._seen_margins:
                    self._seen_margins.add(key)
                    yield from blocks

    def _read_merged_file(self, part: Part | None) -> Iterator[Block]:
        """Read a file (`w:altChunk`), such as HTML or RTF, that Word merges into this one."""
        if part is None:
            yield MISSING
            return
        path = Path(tempfile.mkdtemp(dir=self._source.scratch), "merged")
        path.write_bytes(part.read())
        depth = self._source.depth + 1
        source = replace(self._source, path=path, name=part.name, declared_type=None, depth=depth)
        try:
            items = dispatch.read(*dispatch.identify(source))
            yield from (item for item in items if not isinstance(item, Page))
        except Rejected as error:
            yield ReadWarning(
                "content-missing", f"A file merged into this one is left out. {error}"
            )
