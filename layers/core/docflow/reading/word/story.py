"""One flow of text: the body, a header, a note or a text box. All are read by the same walk.

Whatever wraps text (an insertion, a link, a content control, a tag not yet invented) is looked
through. Only what Word is known not to show is left out. What floats follows its paragraph.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from docflow.model.elements import Category
from docflow.reading.ooxml.blocks import ABSENT, HIDDEN, STRUCK, Block, Paragraph
from docflow.reading.ooxml.equations import linear
from docflow.reading.ooxml.graphics import GRAPHICS, graphic
from docflow.reading.ooxml.nodes import (
    Node,
    R,
    W,
    attribute,
    find,
    is_on,
    local_name,
    select_alternative,
    to_character,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.text import body_text
from docflow.reading.word.fields import Fields, NumberField
from docflow.reading.word.numbering import ListCounter, ListPosition
from docflow.reading.word.styles import Properties, role, shift
from docflow.reading.word.tables import grid, is_emptied
from docflow.text.symbol_fonts import Run, joined, map_symbol_font

if TYPE_CHECKING:
    from docflow.reading.word.document import Document

_UNSHOWN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "tcPr", "sectPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REFERENCES = {"footnoteReference", "endnoteReference", "commentReference"}


@dataclass
class _Line:
    """A paragraph being read. It outlives a `w:p` whose mark was deleted, or a drop capital's."""

    runs: list[Run] = field(default_factory=list)
    equations: list[str] = field(default_factory=list)
    floating: list[Block] = field(default_factory=list)
    item: ListPosition | None = None
    """Its place in a list, once it has been counted there."""
    label: str = ""


class Story:
    def __init__(self, document: "Document", part: Part, lists: ListCounter) -> None:
        self._document = document
        self._part = part
        self._fields = Fields(self._count_field)
        self._lists = lists
        self._line = _Line()
        self._style: Properties = {}

    def blocks(self, nodes: Iterable[Node]) -> Iterator[Block]:
        """The whole story, or the last of it."""
        yield from self._cell(nodes)
        yield from self._fields.notices()

    def _cell(self, nodes: Iterable[Node]) -> Iterator[Block]:
        yield from self.more(nodes)
        yield from self._end_line()

    def _covered_cell(self, nodes: Iterable[Node]) -> Iterator[Block]:
        """The list items in a cell that a merge covers do not count."""
        return Story(self._document, self._part, self._lists.fork()).blocks(nodes)

    def more(self, nodes: Iterable[Node]) -> Iterator[Block]:
        """A part of the story, which goes on after these nodes."""
        for node in nodes:
            match local_name(node):
                case "p":
                    yield from self._paragraph(node)
                case "tbl":
                    yield from self._end_line()
                    yield grid(node, self._cell, self._covered_cell)
                case "altChunk":
                    yield from self._document.included(self._part.target(node.get(R + "id")))
                case "AlternateContent":
                    yield from self.more(select_alternative(node))
                case "oMath" | "oMathPara" | "r":
                    self._inline([node])
                    yield from self._end_line()
                case "sdt" if (value := self._document.bindings.newer_value(node)) is not None:
                    self._style = self._document.styles.of_paragraph(find(node, ".//p/pPr"))
                    self._write(value)
                    yield from self._end_line()
                case name if name not in _UNSHOWN:
                    yield from self.more(node)

    def _paragraph(self, node: Node) -> Iterator[Block]:
        styles = self._document.styles
        properties = node.find(W + "pPr")
        self._style = styles.of_paragraph(properties)
        self._inline(node)
        mark = styles.of_run(find(properties, "rPr"), self._style)
        if "del" in mark or "moveFrom" in mark or self._style.get("dropCap", "none") != "none":
            return
        is_shown = not (is_on(mark.get("vanish")) or self._fields.in_code)
        is_shown &= find(properties, "sectPr") is None
        is_shown &= not (self._document.is_converted and is_emptied(node))
        yield from self._end_line(even_if_empty=is_shown)

    def _end_line(self, even_if_empty: bool = False) -> Iterator[Block]:
        """An empty list item still shows its number, and counts."""
        text = joined(self._line.runs)
        if text or even_if_empty:
            self._count_item()
        line, self._line = self._line, _Line()
        if text or line.item:
            is_formula = text and text == "".join(line.equations).strip()
            category, level = (Category.FORMULA, None) if is_formula else role(self._style)
            if line.item and not category:
                category, level = Category.LIST_ITEM, line.item.depth + 1
            marker = f"{line.label} " if line.label and text else line.label
            yield Paragraph(text, category, level, marker)
        yield from line.floating

    def _count_item(self) -> None:
        """Count the paragraph in its list, once, and before any field or text box inside it."""
        if not self._line.item and (item := self._lists.definitions.locate(self._style)):
            self._line.item, self._line.label = item, self._lists.count(item)

    def _count_field(self, number: NumberField) -> str:
        self._count_item()
        return number.count(self._lists, self._line.item, heading=role(self._style)[1])

    def _inline(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            match local_name(node):
                case "r":
                    self._run(node)
                case "oMath" | "oMathPara":
                    self._line.equations.append(linear(node))
                    self._write(self._line.equations[-1])
                case "AlternateContent":
                    self._inline(select_alternative(node))
                case "fldSimple" if find(node, ".//t") is None:
                    self._write(self._fields.drawn(node.get(W + "instr", "")))
                    self._inline(node)
                case "sdt" if (value := self._document.bindings.newer_value(node)) is not None:
                    self._write(value)
                case "subDoc":
                    self._line.floating.append(ABSENT)
                case name if name not in _UNSHOWN:
                    self._inline(node)

    def _run(self, run: Node) -> None:
        style = self._document.styles.of_run(run.find(W + "rPr"), self._style)
        is_hidden = is_on(style.get("vanish"))
        for node in run:
            match name := local_name(node):
                case "rPr" | "lastRenderedPageBreak":
                    pass
                case "fldChar":
                    self._write(self._fields.cross(node) * (not is_hidden))
                case "instrText":
                    self._fields.add_code(node.text or "")
                case _ if self._fields.in_code:
                    pass
                case _ if is_hidden and name != "commentReference":
                    self._line.floating += [HIDDEN] * (name not in _CHARACTERS)
                case _:
                    self._content(node, name, style)

    def _content(self, node: Node, name: str, style: Properties) -> None:
        if name == "t":
            self._write(map_symbol_font(node.text or "", style.get("font")), shift(style))
            if is_on(style.get("strike")) or is_on(style.get("dstrike")):
                self._line.floating.append(STRUCK)
        elif name in _CHARACTERS:
            self._write(_CHARACTERS[name])
        elif name in ("sym", "symEx"):
            character = to_character(attribute(node, ".", "char"))
            self._write(map_symbol_font(character, attribute(node, ".", "font")), shift(style))
        elif name == "AlternateContent":
            for child in select_alternative(node):
                self._content(child, local_name(child), style)
        elif name in _REFERENCES:
            self._write(self._document.notes.cite(node))
        elif name == "ruby":
            self._inline(node.iterfind(W + "rubyBase"))
            self._write(f"({''.join(t.text or '' for t in node.iterfind(f'{W}rt//{W}t'))})")
        else:
            self._line.floating += self._drawing(node)

    def _write(self, text: str, level: int = 0) -> None:
        if text and not self._fields.in_code:
            self._line.runs.append((text, level))
            self._fields.saw_text()

    def _drawing(self, node: Node) -> Iterator[Block]:
        name = local_name(node)
        if name in ("anchor", "inline") and is_on(attribute(node, "docPr", "hidden")):
            yield HIDDEN
        elif name == "txbxContent":
            self._count_item()
            yield from Story(self._document, self._part, self._lists).blocks(node)
        elif name in GRAPHICS:
            yield from graphic(node, self._part)
        elif name in ("textpath", "txBody"):  # WordArt and watermarks; shapes from a slide
            if text := node.get("string", "").strip() or body_text(node):
                yield Paragraph(text)
        else:
            for child in select_alternative(node) if name == "AlternateContent" else node:
                yield from self._drawing(child)
