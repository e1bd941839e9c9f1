"""The stories of a Word document, in reading order.

A section's headers come before it and its footers after it, each once in the document. A footnote
follows the paragraph or table that cites it, so that both land in the same section of the output.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from docflow.model.elements import Category, Page, ReadWarning
from docflow.model.errors import Rejected
from docflow.reading import dispatch
from docflow.reading.ooxml.blocks import ABSENT, Block, classify_as
from docflow.reading.ooxml.nodes import Node, R, W, find, find_all, is_set
from docflow.reading.ooxml.package import Part
from docflow.reading.source import Source
from docflow.reading.word.bindings import Bindings
from docflow.reading.word.notes import Notes
from docflow.reading.word.numbering import ListCounter, ListDefinitions
from docflow.reading.word.story import Story
from docflow.reading.word.styles import Styles


class Document:
    def __init__(self, main: Part, source: Source, is_converted: bool) -> None:
        self.is_converted = is_converted
        self._main = main
        self._source = source
        self.styles = Styles(main.first("styles"))
        self.lists = ListCounter(ListDefinitions(main.first("numbering")))
        self.bindings = Bindings(main)
        self.notes = Notes(main, lambda part, note: Story(self, part, self.lists).blocks(note))
        self._settings = part.root if (part := main.first("settings")) else None
        self._margins: dict[tuple[Category, str], Part | None] = {}
        self._margins_given: set[str] = set()

    def blocks(self) -> Iterator[Block]:
        body = Story(self, self._main, self.lists)
        section: list[Block] = []
        for node in self._main.stream(W + "body", W + "p", W + "tbl"):
            section += body.blocks([]) if node.tag == W + "sectPr" else body.more([node])
            section += self.notes.due()
            for properties in node.iter(W + "sectPr"):
                if next(properties.iterancestors(W + "sectPrChange"), None) is None:
                    yield from self._margin(properties, Category.HEADER)
                    yield from section
                    yield from self._margin(properties, Category.FOOTER)
                    section = []
        yield from section
        yield from body.blocks([])
        yield from self.notes.due(at_end=True)
        yield from self.lists.warnings

    def _margin(self, section: Node, category: Category) -> Iterator[Block]:
        """A section keeps the headers of the one before, except those that it names anew."""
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
                blocks = list(Story(self, part, self.lists.fork()).blocks(part.parse()))
                classify_as(category, blocks)
                if repr(blocks) not in self._margins_given:
                    self._margins_given.add(repr(blocks))
                    yield from blocks

    def included(self, part: Part | None) -> Iterator[Block]:
        """A whole file (HTML, RTF, another document) that Word merges in when it opens this one."""
        if part is None:
            yield ABSENT
            return
        path = Path(tempfile.mkdtemp(dir=self._source.scratch), "included")
        path.write_bytes(part.read())
        depth = self._source.depth + 1
        source = replace(self._source, path=path, name=part.name, declared_type=None, depth=depth)
        try:
            items = dispatch.read(source, dispatch.identify(source))
            yield from (item for item in items if not isinstance(item, Page))
        except Rejected as refusal:
            yield ReadWarning(
                "content-missing", f"A file merged into this one is left out. {refusal}"
            )
