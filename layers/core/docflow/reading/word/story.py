"""Read a story, which is Word's term for one flow of text: the body, a header, a note, a text box.

Any element that wraps text, such as an insertion, a link or an unknown tag, is looked through. Only
what Word is known not to show is left out. Pictures and text boxes follow their paragraph.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from docflow.model.elements import Category, Element, Span, Style
from docflow.reading.ooxml.blocks import MISSING, Block
from docflow.reading.ooxml.code_blocks import BLANK_LINE
from docflow.reading.ooxml.nodes import (
    Node,
    R,
    W,
    attribute,
    find,
    first_child,
    local_name,
    select_alternative,
    to_character,
)
from docflow.reading.ooxml.package import Part, link_target
from docflow.reading.word.appearance import Appearance
from docflow.reading.word.colours import Palette
from docflow.reading.word.conversion import Conversion
from docflow.reading.word.drawings import read_drawing, shape_link
from docflow.reading.word.equations import read_equation
from docflow.reading.word.fields import DataBindings, FieldStack, NumberField, field_link
from docflow.reading.word.hiding import (
    DELETED,
    HIDDEN,
    UNREADABLE,
    is_all_deleted,
    warn_if_filled,
)
from docflow.reading.word.nesting import ListNesting
from docflow.reading.word.numbering import ListCounter, left_indent
from docflow.reading.word.page import PageBackground
from docflow.reading.word.paragraph import OpenParagraph
from docflow.reading.word.styles import (
    CellFormat,
    RunFormat,
    WordStyles,
    paragraph_category,
)
from docflow.reading.word.tables import TableReader
from docflow.text.symbol_fonts import map_symbol_font

if TYPE_CHECKING:
    from docflow.reading.ooxml.canvas import Canvas

_SKIPPED_TAGS = {"moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "tcPr", "sectPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REFERENCES = {"footnoteReference", "endnoteReference"}
_PARAGRAPH_PROPERTIES, _RUN_PROPERTIES = W + "pPr", W + "rPr"
_SHAPES = ("{*}pic", "{*}wsp")
_DELETIONS = (W + "del", W + "moveFrom")


@dataclass(frozen=True)
class StoryContext:
    """What all the stories of one document share."""

    styles: WordStyles
    palette: Palette
    page: PageBackground
    bindings: DataBindings
    cite_note: Callable[[Node], str]
    """Takes a reference to a note or a comment, and returns the mark to show for it."""
    read_merged_file: Callable[[Part | None], Iterable[Block]]
    conversion: Conversion | None


class Story:
    """Reads one story into blocks. `part` is the part that holds it."""

    def __init__(self, context: StoryContext, part: Part, lists: ListCounter) -> None:
        self._context = context
        self._keeps_hidden = part.package.source.keeps_hidden
        self._is_converted = context.conversion is not None
        self._part = part
        self._fields = FieldStack(self._count_field)
        self._lists = lists
        self._here = Appearance(context.styles, context.page, part, self._keeps_hidden)
        self._open = OpenParagraph()
        self._nesting = ListNesting()
        self._canvas: tuple[Node, Canvas | None] | None = None
        """The last paragraph that had a picture, and its shapes."""
        self._properties: Node | None = None
        """The paragraph's `w:pPr`."""
        self._mark: Node | None = None
        """The `w:rPr` of the paragraph's mark, which its list label shares."""

    def read(self, nodes: Iterable[Node]) -> list[Block]:
        """Return the blocks of these nodes, and end the story."""
        return self._read_blocks(nodes) + self._end_paragraph() + [*self._fields.warnings()]

    def read_block(self, node: Node) -> list[Block]:
        """Return the blocks of one node, and leave the story open for more."""
        match local_name(node):
            case "p":
                return self._read_paragraph(node)
            case "tbl":
                table = TableReader(node, self._context.styles, self._read_cell, self._keeps_hidden)
                return self._end_paragraph() + table.read()
            case "altChunk":
                return [*self._context.read_merged_file(self._part.target(node.get(R + "id")))]
            case "AlternateContent":
                return self._read_blocks(select_alternative(node))
            case "oMath" | "oMathPara" | "r" | "del":
                self._read_inline([node])
                return self._end_paragraph()
            case "sdt" if self._context.bindings.bound_text(node) is not None:
                self._start_paragraph(find(node, ".//p/pPr"))
                self._read_inline([node])
                return self._end_paragraph()
            case name:
                return [] if name in _SKIPPED_TAGS else self._read_blocks(node)

    def _read_blocks(self, nodes: Iterable[Node]) -> list[Block]:
        return [block for node in nodes for block in self.read_block(node)]

    @contextmanager
    def _inside(self, **changes: Any) -> Iterator[None]:
        outer, self._here = self._here, replace(self._here, **changes)
        yield
        self._here = outer

    def _read_cell(self, node: Node, cell: CellFormat, is_deleted: bool) -> list[Block]:
        self._nesting.close()
        cell = CellFormat(cell.shading or self._here.cell.shading, cell.run)
        with self._inside(cell=cell, is_deleted=is_deleted or self._here.is_deleted):
            return self._read_blocks(node) + self._end_paragraph()

    def _read_text_box(self, content: Node, shape: Node) -> list[Block]:
        self._count_item()
        story = Story(self._context, self._part, self._lists)
        fill = CellFormat(self._context.palette.fill(shape))
        link = shape_link(shape, self._part) or self._fields.link or self._here.link
        story._here = replace(self._here, cell=fill, is_in_text_box=True, link=link)
        return story.read(content)

    def _with_covers(self, graphic: Node, blocks: Iterable[Block]) -> Iterable[Block]:
        paragraph = next(graphic.iterancestors(W + "p"), None)
        shape = next(graphic.iterancestors(*_SHAPES), None)
        if paragraph is None or shape is None or self._keeps_hidden:
            return blocks
        if not self._canvas or self._canvas[0] is not paragraph:
            self._canvas = paragraph, self._draw(paragraph)
        return canvas.with_covers(shape, blocks) if (canvas := self._canvas[1]) else blocks

    def _draw(self, paragraph: Node) -> "Canvas | None":
        if len([*paragraph.iter(*_SHAPES)]) == 1:
            return None
        from docflow.reading.word.canvas import paragraph_canvas  # Few documents need it.

        context = self._context
        return paragraph_canvas(
            paragraph, self._part, context.styles, context.palette, context.page
        )

    def _start_paragraph(self, properties: Node | None) -> None:
        self._here.paragraph = self._context.styles.paragraph_properties(properties)
        self._properties, self._mark = properties, first_child(properties, _RUN_PROPERTIES)

    def _read_paragraph(self, node: Node) -> list[Block]:
        properties = first_child(node, _PARAGRAPH_PROPERTIES)
        self._start_paragraph(properties)
        self._read_inline(node[:])
        paragraph = self._here.paragraph
        is_mark_deleted = self._mark is not None and any(c.tag in _DELETIONS for c in self._mark[:])
        is_deleted = (is_mark_deleted or self._is_converted) and is_all_deleted(node)
        if is_deleted and all(Style.STRIKE in run[2] for run in self._open.runs):
            paragraph.pop("numId", None)  # Even when it is kept, it takes no number from the rest.
        elif is_mark_deleted or paragraph.get("dropCap", "none") != "none":
            return []
        if "numId" in paragraph and not self._fields.in_code and find(properties, "sectPr") is None:
            self._count_item()
            # A conversion may hide an item's text and forget its mark.
            self._open.is_mark_hidden |= self._is_converted and HIDDEN in self._open.floating
        return self._end_paragraph()

    def _end_paragraph(self) -> list[Block]:
        if "numId" in self._here.paragraph and any(run[0].strip() for run in self._open.runs):
            self._count_item()
        paragraph, self._open = self._open, OpenParagraph()
        blocks = paragraph.blocks(self._here.paragraph)
        if blocks and not paragraph.item:
            self._nesting.close()
        return blocks or [BLANK_LINE] * self._is_in_code_format()

    def _is_in_code_format(self) -> bool:
        if not self._context.styles.has_emphasis:
            return False
        is_named = paragraph_category(self._here.paragraph)[0] is Category.CODE_SNIPPET
        return is_named or Style.CODE in self._here.format(self._mark).style

    def _count_item(self) -> None:
        """Count the paragraph in its list, once, and before any field or text box inside it.

        A hidden paragraph counts too: that is how Word makes a list skip numbers.
        """
        if self._open.item or not (item := self._lists.definitions.locate(self._here.paragraph)):
            return
        level = self._lists.definitions.level(item)
        if paragraph_category(self._here.paragraph)[0]:
            self._nesting.close()
        else:
            indent = left_indent(self._properties)
            self._open.level = self._nesting.level(item, level.indent if indent is None else indent)
        look = self._here.format(self._mark, level.formatting)
        self._open.item, label = item, self._lists.count(item, look.language)
        self._open.is_mark_hidden = look.is_hidden and not self._keeps_hidden
        look = look._replace(is_hidden=self._here.format(level.formatting).is_hidden)
        if label and not self._here.why_unseen(look):
            self._open.label = Span(label, look.style & Style.STRIKE)

    def _count_field(self, number: NumberField) -> str:
        self._count_item()
        _, heading_level = paragraph_category(self._here.paragraph)
        return number.count(self._lists, self._open.item, heading_level)

    def _read_inline(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            match local_name(node):
                case "r":
                    self._read_run(node)
                case name if name in _SKIPPED_TAGS:
                    pass
                case "oMath" | "oMathPara":
                    self._read_equation(node)
                case "AlternateContent":
                    self._read_inline(select_alternative(node))
                case "fldSimple" | "hyperlink":
                    self._read_field_or_link(node)
                case "sdt" if (value := self._context.bindings.bound_text(node)) is not None:
                    self._write(value, self._here.format(find(node, ".//r/rPr")))
                case "subDoc":
                    self._open.floating.append(MISSING)
                case "del":
                    self._read_deletion(node)
                case _:
                    self._read_inline(node)

    def _read_field_or_link(self, node: Node) -> None:
        code = node.get(W + "instr", "")
        if code and find(node, ".//t") is None:
            self._write(self._fields.evaluate(code), self._here.format(find(node, "r/rPr")))
        address = self._part.address(node.get(R + "id")) or node.get(W + "dest")  # Word 2003's
        link = link_target(address, node.get(W + "anchor")) or field_link(code)
        outer, self._here.link = self._here.link, link or self._here.link
        self._read_inline(node)
        self._here.link = outer

    def _read_deletion(self, node: Node) -> None:
        if self._keeps_hidden:
            with self._inside(is_deleted=True):
                self._read_inline(node)
        else:
            if conversion := self._context.conversion:
                conversion.restore("".join(node.itertext()), self._open.floating, DELETED)
            self._open.floating += warn_if_filled(node, DELETED)

    def _read_run(self, run: Node) -> None:
        properties, content = None, []
        for node in run[:]:
            if (name := local_name(node)) == "rPr":
                properties = node
            else:
                content.append((name, node))
        if content:
            look = self._here.format(properties)
            for name, node in content:
                self._read_run_child(node, name, look)

    def _read_run_child(self, node: Node, name: str, look: RunFormat) -> None:
        match name:
            case "t" | "delText":
                self._read_text(node.text or "", look)
            case _ if name in _CHARACTERS:
                self._write(_CHARACTERS[name], look._replace(shift=0) if look.shift else look)
            case "fldChar":
                self._write(self._fields.handle_marker(node), look._replace(shift=0))
            case "instrText":
                self._fields.add_code(node.text or "", look.shift)
            case "sym" | "symEx":
                character = to_character(attribute(node, ".", "char"))
                symbol = map_symbol_font(character, attribute(node, ".", "font"))
                self._fields.add_code(symbol * self._fields.in_code)
                self._write(symbol, look)
            case "AlternateContent":
                for child in select_alternative(node):
                    self._read_run_child(child, local_name(child), look)
            case _ if not self._fields.in_code and name != "lastRenderedPageBreak":
                self._read_object(node, name, look)

    def _read_text(self, text: str, look: RunFormat) -> None:
        if conversion := self._context.conversion:
            is_left_out = look.is_hidden and not self._keeps_hidden
            text = conversion.restore(text, self._open.floating, HIDDEN if is_left_out else None)
        self._write(map_symbol_font(text, look.font), look)

    def _read_object(self, node: Node, name: str, look: RunFormat) -> None:
        """Read what a run holds besides characters: a note, a phonetic guide or a drawing."""
        match name:
            case "commentReference":
                self._context.cite_note(node)
            case _ if look.is_hidden and not self._keeps_hidden:
                self._open.floating += warn_if_filled(node, HIDDEN)
            case _ if name in _REFERENCES:
                mark = self._context.cite_note(node)
                self._write(mark, look._replace(shift=0, style=look.style & ~Style.CODE))
            case "r":  # LibreOffice saves a link in Word 2003 XML as a run inside a run.
                self._read_run(node)
            case "ruby":
                self._read_inline(node.iterfind(W + "rubyBase"))
                guide = "".join(t.text or "" for t in node.iterfind(f"{W}rt//{W}t"))
                self._write(f"({guide})", self._here.format(find(node, "rt/r/rPr")))
            case _:
                for block in read_drawing(node, self._part, self._read_text_box, self._with_covers):
                    if name == "object" and (formula := _formula(block)):
                        self._write(
                            formula, look._replace(shift=0, style=look.style & Style.STRIKE)
                        )
                        self._open.equations += formula
                    else:
                        self._open.floating.append(block)

    def _read_equation(self, equation: Node) -> None:
        for piece in () if self._fields.in_code else read_equation(equation, self._here):
            if isinstance(piece, Span):
                self._open.add(piece.text, 0, piece.style)
                self._open.equations += piece.text
                self._fields.mark_result()
            else:
                self._open.floating.append(piece)
        for reference in equation.iter(*(W + name for name in _REFERENCES)):
            self._read_run_child(reference, local_name(reference), self._here.format(None))

    def _write(self, text: str, look: RunFormat) -> None:
        if not text or self._fields.in_code:
            self._fields.add_to_address(text)
            return
        self._fields.mark_result()
        warning = self._here.why_unseen(look)
        if warning is None or (warning is UNREADABLE and text.isspace()):
            self._open.add(text, look.shift, look.style, self._fields.link or self._here.link)
        elif not text.isspace():
            self._open.floating.append(warning)
            self._open.has_gap |= not (look.is_hidden or look.is_imperceptible)


def _formula(block: Block) -> str:
    return block.text if isinstance(block, Element) and block.category == Category.FORMULA else ""
