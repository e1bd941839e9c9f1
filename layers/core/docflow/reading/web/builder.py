"""Collect a page's text into paragraphs, collapsing white space as a browser does."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from docflow.model.elements import Category, Element, Inline, Item, Span, Style, Table, text_of
from docflow.reading.web.computed_style import Role, Transform, list_marker
from docflow.reading.web.descriptions import Block, Descriptions, block_text
from docflow.reading.web.list_items import Continuation, OpenItem, join_continuations
from docflow.reading.web.mathml import is_like_markup
from docflow.text import spans
from docflow.text.classify import classify

_PLAIN = Style.NONE
_BLANK_LINES = re.compile(r"\n\n+")
_WORD_MEETS_WORD = re.compile(r"[\w.:)%][\w$£€]")


class BlockBuilder:
    """Collects the blocks of a page, or of one table cell. The walker sets its public fields."""

    def __init__(
        self, href: str | None = None, quote_depth: int = 0, is_cell: bool = False
    ) -> None:
        self.blocks: list[Block] = []
        self.href = href
        self.quote_depth = quote_depth
        self.role: Role | None = None
        self.item: OpenItem | None = None
        self.marker = ""
        """A list number that waits for its item's first text."""
        self.language = ""
        """The language of the open code block."""
        self.has_gap = False
        """A margin comes before the next text, which must not run into the last word."""
        self.descriptions: Descriptions | None = None
        self._is_cell = is_cell
        self._pieces: list[Inline | Span] = []
        self._typed_marker = ""
        self._floating: list[Item] = []

    @property
    def in_code(self) -> bool:
        """Whether the open block is preformatted."""
        return self.role is not None and self.role.category is Category.CODE_SNIPPET

    def keeps(self, text: str) -> bool:
        """Whether the text would be written. Most text is the white space between two blocks."""
        return bool(text) and (bool(self._pieces) or not text.isspace() or self.in_code)

    def write(self, text: str, style: Style = _PLAIN) -> None:
        """Add text to the open block."""
        pieces = self._pieces
        if not self.keeps(text):
            return
        if self.has_gap:
            self.has_gap = False
            if pieces and _WORD_MEETS_WORD.match(_text(pieces[-1])[-1:] + text[0]):
                text = " " * (not self.in_code) + text
        is_plain = style is _PLAIN and self.href is None
        pieces.append(text if is_plain else Span(text, style, self.href))

    def line(self, text: str, style: Style) -> Inline:
        """Return the text as it would be written alone, on one line."""
        text = "" if text.isspace() else _collapse_lines(text.replace("\n", " "))
        is_plain = style is _PLAIN and self.href is None
        return text if is_plain or not text else (Span(text, style, self.href),)

    def end_line(self) -> None:
        """Start a new line in the open block, unless it is at the start of one."""
        if self._pieces and not _text(self._pieces[-1]).endswith("\n"):
            self.write("\n")

    def start_transform(self, transform: Transform, style: Style) -> Callable[[], None]:
        """Return a function that transforms what is written from now on, within this block."""
        pieces, start = self._pieces, len(self._pieces)

        def finish() -> None:
            if pieces is self._pieces:
                self._transform(start, transform, style)

        return finish

    def add(self, item: Item) -> None:
        """Add a finished item within the open quotes and list item."""
        if self.quote_depth and isinstance(item, Element):
            item = replace(item, quote_depth=self.quote_depth)
        if self.item and isinstance(item, Element) and item.category is not Category.LIST_ITEM:
            item = replace(item, list_depth=self.item.role.level or 0)
        self.blocks.append(item)

    def add_floating(self, item: Item) -> None:
        """Add a picture or a page number after its paragraph, so that no sentence is cut."""
        if self._pieces:
            self._floating.append(item)
        else:
            self.add(item)

    def add_formula(self, text: str, style: Style) -> None:
        """Add a formula that stands on its own line."""
        self.end_block()
        style = (style & Style.STRIKE) | (Style.CODE if is_like_markup(text) else _PLAIN)
        self.add(Element(Category.FORMULA, spans.join([Span(text, style)])))

    def end_block(self) -> None:
        """Turn the text written so far into blocks."""
        if not self._pieces:
            return
        pieces, self._pieces = self._pieces, []
        self._add_text(spans.join(pieces))
        for item in self._floating:
            self.add(item)
        self._floating.clear()
        self._typed_marker = ""

    def flush_marker(self) -> None:
        """Add a waiting list number as an item of its own, when no text will follow it."""
        if self.marker:
            self.add(Element(Category.LIST_ITEM, level=1, marker=self.marker.strip()))
            self.marker = ""

    def items(self) -> list[Item]:
        """Return the blocks that are elements or warnings, which outside a cell is all of them."""
        blocks = self._joined_blocks()
        return join_continuations(each for each in blocks if not isinstance(each, (str, tuple)))

    def cell_content(self, pictures: list[Item]) -> list[Inline | Table]:
        """Return a cell's lines of text and inner tables, and add its pictures to the list."""
        if not self.blocks:
            return []
        if len(self.blocks) == 1 and isinstance(self.blocks[0], (str, tuple)):
            return [self.blocks[0]]
        parts: list[Inline | Table] = []
        for has_text, blocks in groupby(
            self._joined_blocks(), lambda block: bool(block_text(block))
        ):
            if has_text:
                lines = [part for block in blocks for part in ("\n", block_text(block))][1:]
                parts.append(spans.join(lines))
                continue
            for block in blocks:
                if isinstance(block, Element) and isinstance(block.content, Table):
                    parts.append(block.content)
                elif not isinstance(block, (str, tuple)):
                    pictures.append(block)
        return parts

    def _joined_blocks(self) -> list[Block]:
        return self.descriptions.joined(self.blocks) if self.descriptions else self.blocks

    def _transform(self, start: int, transform: Transform, style: Style) -> None:
        content = spans.join(self._pieces[start:])
        del self._pieces[start:]
        old = text_of(content)
        new, words = transform(old), old.strip()
        if transform is list_marker:
            self._typed_marker = new
        if words and words in new:  # Marks were put around the words.
            before, _, after = new.partition(words)
            indent = old.index(words)
            self.write(before, style)
            self._pieces.append(spans.substring(content, indent, indent + len(words)))
            self.write(after, style)
        elif len(new) == len(old):  # Each character was replaced.
            for span in spans.to_spans(content):
                self._pieces.append(replace(span, text=new[: len(span.text)]))
                new = new[len(span.text) :]
        else:
            self.write(new, style)

    def _add_text(self, content: Inline) -> None:
        if self.in_code:
            if text_of(content).strip():
                self.flush_marker()
                self.add(Element(Category.CODE_SNIPPET, _code(content), language=self.language))
            return
        is_heading = self.role is not None and self.role.category is Category.TITLE
        if not (content := _collapse(content, _one_line if is_heading else _collapse_lines)):
            return
        if self.role is None:
            is_several = "\n\n" in text_of(content)
            for paragraph in spans.split(content, _BLANK_LINES) if is_several else [content]:
                if self._is_cell:
                    self.blocks.append(paragraph)
                else:
                    self.add(classify(paragraph))
            return
        marker, self.marker = self.marker, ""
        if not marker and self._typed_marker and _starts_with_number(content, self._typed_marker):
            marker, content = self._typed_marker, spans.substring(content, len(self._typed_marker))
        kind = Element
        if item := self.item:
            kind = Continuation if item.has_text and item.role is self.role and not marker else kind
            item.has_text = True
        self.add(kind(self.role.category, content, self.role.level, marker=marker))


def _text(piece: Inline | Span) -> str:
    return piece.text if isinstance(piece, Span) else text_of(piece)


def _starts_with_number(content: Inline, marker: str) -> bool:
    """Whether the text starts with the marker, and that is a number and not struck through."""
    is_struck = Style.STRIKE in spans.to_spans(content)[0].style
    return any(map(str.isalnum, marker)) and text_of(content).startswith(marker) and not is_struck


def _code(content: Inline) -> Inline:
    """Return a code block without its last line end, and with no style but strike-through."""
    code = spans.join([Span(s.text, s.style & Style.STRIKE) for s in spans.to_spans(content)])
    return spans.substring(code, 0, len(text_of(code).removesuffix("\n")))


def _collapse(content: Inline, collapse_text: Callable[[str], str]) -> Inline:
    """Collapse white space across spans. Between two, it keeps only the format that they share."""
    if isinstance(content, str):
        return collapse_text(content)
    text, parts, end = collapse_text(text_of(content)), [], 0
    if len(content) == 1:
        return (Span(text, content[0].style, content[0].href),) if text else ""
    gap_style, gap_href = Style.NONE, None
    for span in content:
        gap_style, gap_href = gap_style & span.style, gap_href if gap_href == span.href else None
        if words := collapse_text(span.text):
            if (start := text.index(words, end)) > end:
                parts.append(Span(text[end:start], gap_style, gap_href))
            parts.append(Span(words, span.style, span.href))
            end, gap_style, gap_href = start + len(words), span.style, span.href
    return spans.join(parts)


def _collapse_lines(text: str) -> str:
    text = text.replace("\u00ad", "").replace("\u200b", "").replace("\ufeff", "")
    if "\n" not in text:
        return " ".join(text.split())
    return "\n".join([" ".join(line.split()) for line in text.split("\n")]).strip()


def _one_line(text: str) -> str:
    return " ".join(_collapse_lines(text).split())
