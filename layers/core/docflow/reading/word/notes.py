"""Number a Word document's footnotes, endnotes and comments, and read each once it is cited."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cached_property

from docflow.model.elements import Category, Element
from docflow.reading.ooxml.blocks import Block, comment_label, with_category
from docflow.reading.ooxml.nodes import (
    Node,
    W,
    attribute,
    is_on,
    local_name,
    to_int,
)
from docflow.reading.ooxml.package import Part
from docflow.text import spans
from docflow.text.numerals import numeral

_SECTION = W + "sectPr"
_DEFAULT_NUMBER_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}


def section_ends(block: Node) -> list[Node]:
    """Return the properties of each section that ends in a block of the body."""
    return [each for each in block.iter(_SECTION) if not _is_former(each)]


def _is_former(properties: Node) -> bool:
    return next(properties.iterancestors(W + "sectPrChange"), None) is not None


class Notes:
    """A document's footnotes, endnotes and comments, numbered in the order they are cited."""

    def __init__(self, main: Part, read: Callable[[Part, Node], Iterable[Block]]) -> None:
        self._main = main
        self._read = read
        self._settings = part.root if (part := main.first("settings")) else None
        self._uncited: dict[tuple[str, str | None], tuple[Part, Node]] = {
            (kind, note.get(W + "id")): (part, note)
            for kind in ("footnote", "endnote", "comment")
            if (part := main.first(f"{kind}s"))
            for note in part.parse()
        }
        self._section = 0
        self._counts: Counter[str] = Counter()
        self._cited: dict[str, list[tuple[str, Part, Node]]] = {"here": [], "end": []}

    def end_section(self) -> None:
        """Go on to the next section, which may number its notes afresh."""
        self._section += 1
        for kind in list(self._counts):
            if self._setting(kind, "numRestart") == "eachSect":
                del self._counts[kind]

    def cite(self, reference: Node) -> str:
        """Queue a note and return its mark, unless a custom mark is already in the text."""
        kind = local_name(reference).removesuffix("Reference")
        is_numbered = kind != "comment" and not is_on(reference.get(W + "customMarkFollows"))
        mark = self._next_mark(kind) if is_numbered else ""
        if found := self._uncited.pop((kind, reference.get(W + "id")), None):
            label = comment_label(found[1].get(W + "author")) if kind == "comment" else mark
            self._cited["end" if kind == "endnote" else "here"].append((label, *found))
        return mark

    def take_cited(self, at_end: bool = False) -> Iterator[Block]:
        """Yield the notes cited since the last call. Endnotes wait until `at_end`."""
        while cited := self._cited["here"] or (at_end and self._cited["end"]):
            label, part, note = cited.pop(0)
            match with_category(Category.FOOTNOTE, self._read(part, note)):
                case [Element(content=str() | tuple() as text, marker="") as first, *rest]:
                    yield replace(first, content=spans.strip(spans.join([f"{label} ", text])))
                    yield from rest
                case blocks:
                    yield Element(Category.FOOTNOTE, label)
                    yield from blocks

    def _next_mark(self, kind: str) -> str:
        start = to_int(self._setting(kind, "numStart"), 1)
        style = self._setting(kind, "numFmt") or _DEFAULT_NUMBER_FORMATS[kind]
        self._counts[kind] += 1
        return f"[{numeral(start + self._counts[kind] - 1, style)}]"

    def _setting(self, kind: str, name: str) -> str | None:
        holders = (*self._sections[self._section : self._section + 1], self._settings)
        return next(filter(None, (attribute(each, f"{kind}Pr/{name}") for each in holders)), None)

    @cached_property
    def _sections(self) -> list[Node]:
        """The sections' properties, if any is about notes. They come after their text."""
        blocks = self._main.stream(W + "body") if b"notePr" in self._main.read() else ()
        return [deepcopy(each) for block in blocks for each in section_ends(block)]
