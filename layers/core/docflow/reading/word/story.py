"""Read a story, which is Word's term for one flow of text: the body, a header, a note, a text box.

Any element that wraps text, such as an insertion, a link or an unknown tag, is looked through. Only
what Word is known not to show is left out. Pictures and text boxes follow their paragraph.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from docflow.model.elements import Category, Element
from docflow.reading.ooxml.blocks import HIDDEN, MISSING, STRUCK, Block
from docflow.reading.ooxml.drawingml import body_text
from docflow.reading.ooxml.equations import equation_text
from docflow.reading.ooxml.graphics import GRAPHIC_TAGS, read_graphic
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
from docflow.reading.word.fields import DataBindings, FieldStack, NumberField
from docflow.reading.word.numbering import ListCounter, ListPosition
from docflow.reading.word.styles import Properties, WordStyles, baseline_shift, paragraph_category
from docflow.reading.word.tables import is_all_deleted, read_table
from docflow.text.superscripts import TextRun, join_runs
from docflow.text.symbol_fonts import map_symbol_font

_SKIPPED_TAGS = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "tcPr", "sectPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REFERENCES = {"footnoteReference", "endnoteReference", "commentReference"}


@dataclass(frozen=True)
class StoryContext:
    """What all the stories of one document share."""

    styles: WordStyles
    bindings: DataBindings
    cite_note: Callable[[Node], str]
    """Takes a reference to a note or a comment, and returns the mark to show for it."""
    read_merged_file: Callable[[Part | None], Iterable[Block]]
    is_converted: bool
    """Whether LibreOffice wrote the file."""


@dataclass
class _OpenParagraph:
    """The paragraph being read. It continues past a deleted paragraph mark or a drop cap."""

    runs: list[TextRun] = field(default_factory=list)
    equations: list[str] = field(default_factory=list)
    floating: list[Block] = field(default_factory=list)
    """The pictures, text boxes and warnings that will follow it."""
    item: ListPosition | None = None
    """Its place in a list, once it has been counted there."""
    label: str = ""


class Story:
    """Reads one story into blocks. `part` is the part that holds it."""

    def __init__(self, context: StoryContext, part: Part, lists: ListCounter) -> None:
        self._context = context
        self._part = part
        self._fields = FieldStack(self._count_field)
        self._lists = lists
        self._open = _OpenParagraph()
        self._style: Properties = {}

    def read(self, nodes: Iterable[Node]) -> Iterator[Block]:
        """Yield the blocks of these nodes, and end the story."""
        yield from self._read_cell(nodes)
        yield from self._fields.warnings()

    def _read_cell(self, nodes: Iterable[Node]) -> Iterator[Block]:
        yield from self.read_more(nodes)
        yield from self._end_paragraph()

    def _read_covered_cell(self, nodes: Iterable[Node]) -> Iterator[Block]:
        """Read a cell that a merge covers, without counting its list items."""
        return Story(self._context, self._part, self._lists.fork()).read(nodes)

    def read_more(self, nodes: Iterable[Node]) -> Iterator[Block]:
        """Yield the blocks of these nodes, and leave the story open for more."""
        for node in nodes:
            match local_name(node):
                case "p":
                    yield from self._read_paragraph(node)
                case "tbl":
                    yield from self._end_paragraph()
                    yield from read_table(node, self._read_cell, self._read_covered_cell)
                case "altChunk":
                    yield from self._context.read_merged_file(self._part.target(node.get(R + "id")))
                case "AlternateContent":
                    yield from self.read_more(select_alternative(node))
                case "oMath" | "oMathPara" | "r":
                    self._read_inline([node])
                    yield from self._end_paragraph()
                case "sdt" if (value := self._context.bindings.bound_text(node)) is not None:
                    self._style = self._context.styles.paragraph_properties(find(node, ".//p/pPr"))
                    self._write(value)
                    yield from self._end_paragraph()
                case name if name not in _SKIPPED_TAGS:
                    yield from self.read_more(node)

    def _read_paragraph(self, node: Node) -> Iterator[Block]:
        styles = self._context.styles
        properties = node.find(W + "pPr")
        self._style = styles.paragraph_properties(properties)
        self._read_inline(node)
        mark = styles.run_properties(find(properties, "rPr"), self._style)
        if "del" in mark or "moveFrom" in mark or self._style.get("dropCap", "none") != "none":
            return
        # An empty paragraph counts as a list item only if Word shows its paragraph mark.
        is_shown = not (is_on(mark.get("vanish")) or self._fields.in_code)
        is_shown &= find(properties, "sectPr") is None
        is_shown &= not (self._context.is_converted and is_all_deleted(node))
        yield from self._end_paragraph(even_if_empty=is_shown)

    def _end_paragraph(self, even_if_empty: bool = False) -> Iterator[Block]:
        """Yield the open paragraph and what follows it. An empty list item still has a number."""
        text = join_runs(self._open.runs)
        if text or even_if_empty:
            self._count_item()
        paragraph, self._open = self._open, _OpenParagraph()
        if text or paragraph.item:
            is_formula = text and text == "".join(paragraph.equations).strip()
            category, level = (
                (Category.FORMULA, None) if is_formula else paragraph_category(self._style)
            )
            if paragraph.item and not category:
                category, level = Category.LIST_ITEM, paragraph.item.depth + 1
            marker = f"{paragraph.label} " if paragraph.label and text else paragraph.label
            yield Element(category, text, level, marker=marker) if category else text
        yield from paragraph.floating

    def _count_item(self) -> None:
        """Count the paragraph in its list, once, and before any field or text box inside it."""
        if not self._open.item and (item := self._lists.definitions.locate(self._style)):
            self._open.item, self._open.label = item, self._lists.count(item)

    def _count_field(self, number: NumberField) -> str:
        self._count_item()
        _, heading_level = paragraph_category(self._style)
        return number.count(self._lists, self._open.item, heading_level)

    def _read_inline(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            match local_name(node):
                case "r":
                    self._read_run(node)
                case "oMath" | "oMathPara":
                    self._open.equations.append(equation_text(node))
                    self._write(self._open.equations[-1])
                case "AlternateContent":
                    self._read_inline(select_alternative(node))
                case "fldSimple" if find(node, ".//t") is None:
                    self._write(self._fields.evaluate(node.get(W + "instr", "")))
                    self._read_inline(node)
                case "sdt" if (value := self._context.bindings.bound_text(node)) is not None:
                    self._write(value)
                case "subDoc":
                    self._open.floating.append(MISSING)
                case name if name not in _SKIPPED_TAGS:
                    self._read_inline(node)

    def _read_run(self, run: Node) -> None:
        style = self._context.styles.run_properties(run.find(W + "rPr"), self._style)
        is_hidden = is_on(style.get("vanish"))
        for node in run:
            match name := local_name(node):
                case "rPr" | "lastRenderedPageBreak":
                    pass
                case "fldChar":
                    self._write(self._fields.handle_marker(node) * (not is_hidden))
                case "instrText":
                    self._fields.add_code(node.text or "")
                case _ if self._fields.in_code:
                    pass
                case _ if is_hidden and name != "commentReference":
                    self._open.floating += [HIDDEN] * (name not in _CHARACTERS)
                case _:
                    self._read_run_child(node, name, style)

    def _read_run_child(self, node: Node, name: str, style: Properties) -> None:
        if name == "t":
            self._write(map_symbol_font(node.text or "", style.get("font")), baseline_shift(style))
            if is_on(style.get("strike")) or is_on(style.get("dstrike")):
                self._open.floating.append(STRUCK)
        elif name in _CHARACTERS:
            self._write(_CHARACTERS[name])
        elif name in ("sym", "symEx"):
            character = to_character(attribute(node, ".", "char"))
            self._write(
                map_symbol_font(character, attribute(node, ".", "font")), baseline_shift(style)
            )
        elif name == "AlternateContent":
            for child in select_alternative(node):
                self._read_run_child(child, local_name(child), style)
        elif name in _REFERENCES:
            self._write(self._context.cite_note(node))
        elif name == "ruby":
            self._read_inline(node.iterfind(W + "rubyBase"))
            self._write(f"({''.join(t.text or '' for t in node.iterfind(f'{W}rt//{W}t'))})")
        else:
            self._open.floating += self._read_drawing(node)

    def _write(self, text: str, shift: int = 0) -> None:
        if text and not self._fields.in_code:
            self._open.runs.append((text, shift))
            self._fields.mark_result()

    def _read_drawing(self, node: Node) -> Iterator[Block]:
        name = local_name(node)
        if name in ("anchor", "inline") and is_on(attribute(node, "docPr", "hidden")):
            yield HIDDEN
        elif name == "txbxContent":
            self._count_item()
            yield from Story(self._context, self._part, self._lists).read(node)
        elif name in GRAPHIC_TAGS:
            yield from read_graphic(node, self._part)
        elif name in ("textpath", "txBody"):  # WordArt and watermarks; shapes from a slide
            if text := node.get("string", "").strip() or body_text(node):
                yield text
        else:
            for child in select_alternative(node) if name == "AlternateContent" else node:
                yield from self._read_drawing(child)
