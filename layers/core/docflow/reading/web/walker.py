"""Walk a page's DOM in reading order.

An unknown tag is inline, and its text is kept. Each visit is a generator that yields the nodes to
visit within it, so that a page of unclosed tags cannot exhaust the call stack.
"""

import re
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import (
    Category,
    Cell,
    Element,
    Inline,
    Item,
    Row,
    Style,
    Table,
    table_elements,
)
from docflow.reading.web import dom
from docflow.reading.web.builder import PLAIN, BlockBuilder, SpanFormat
from docflow.reading.web.computed_style import (
    INVISIBLE_TAGS,
    ComputedStyle,
    Role,
    StyleResolver,
    Transform,
    apply_symbol_font,
)
from docflow.reading.web.resources import PageResources, SkippedContent

Visit = Iterator[Node]

_FRAMES = {"iframe", "frame", "embed", "object", "video", "audio"}
_LEAVES = {"br", "img", "image", "input", "select", "math"}
_VISIBLE_WITHOUT_TEXT = ",".join(_FRAMES | _LEAVES - {"br"} | {"svg", "canvas", "template", "li"})
_IGNORED_IN_URL = re.compile("[\0-\x1f]")
_MAX_TABLE_DEPTH = 20
"""Deeper tables come from tags left open, and are read as layout."""


class DomWalker:
    """Visits the visible nodes of one page, and writes what they show to a `BlockBuilder`."""

    def __init__(
        self, styles: StyleResolver, resources: PageResources, skipped: SkippedContent
    ) -> None:
        self._styles = styles
        self._resources = resources
        self._skipped = skipped
        self._builder = BlockBuilder()
        self._lists: list[dom.HtmlListCounter] = []
        self._table_depth = 0
        self._keeps_line_breaks = False
        self._symbol_font = ""
        self._transform: Transform | None = None

    def walk(self, root: Node) -> Iterator[Item]:
        """Yield the page's elements, and a warning for each damaged picture."""
        visits = [self._block(None, iter([root]))]
        while visits:
            for node in visits[-1]:
                if node.is_text_node:
                    self._write(node.text_content or "")
                elif style := self._style_if_visible(node):
                    visits.append(self._visit(node, style))
                    break
            else:
                visits.pop()
        for item in self._builder.items():
            if isinstance(item, Element) and isinstance(table := item.content, Table):
                for part in table_elements(table.rows, table.header_rows):
                    yield replace(part, quote_depth=item.quote_depth)
            else:
                yield item

    def _write(self, text: str) -> None:
        if self._symbol_font:
            text = apply_symbol_font(text, self._symbol_font)
        if "\n" in text and not (self._keeps_line_breaks or self._builder.in_code):
            text = text.replace("\n", " ")
        self._builder.write(text)

    def _style_if_visible(self, node: Node) -> ComputedStyle | None:
        if node.tag in INVISIBLE_TAGS:
            return None
        style = self._styles.resolve(node)
        if style.may_be_hidden:
            self._skipped.add_hidden(node, is_kept=not style.is_hidden)
        return None if style.is_hidden else style

    def _visit(self, node: Node, style: ComputedStyle) -> Visit:
        tag, visit = node.tag, self._styled_content(node, style)
        if tag == "li":
            return self._list_item(node, style, visit)
        if tag == "blockquote":
            return self._block(style.role, visit, quote_levels=1)
        return self._block(style.role, visit) if style.is_block else visit

    def _styled_content(self, node: Node, style: ComputedStyle) -> Visit:
        tag = node.tag or ""
        visit = self._content(node, tag, style)
        if style.keeps_line_breaks is not None or style.symbol_font not in (
            None,
            self._symbol_font,
        ):
            visit = self._with_text_mode(visit, style)
        # Exports raise a note's mark twice over, and it is written raised once.
        if style.transform and style.transform is not self._transform:
            visit = self._with_transform(visit, style.transform)
        outer = self._builder.span_format
        inner = _inherit(outer, style)
        if tag == "a" and (href := _IGNORED_IN_URL.sub("", node.attrs.get("href") or "").strip()):
            inner = SpanFormat(inner.style, href)
        return visit if inner is outer else self._with_format(visit, inner)

    def _content(self, node: Node, tag: str, style: ComputedStyle) -> Visit:
        if tag in _LEAVES:
            self._leaf(node, tag)
            return iter(())
        if tag in _FRAMES:
            return self._frame(node)
        if tag in ("ol", "ul", "menu"):
            return self._list(node, style)
        if (
            tag == "table"
            and self._table_depth < _MAX_TABLE_DEPTH
            and not dom.is_layout_table(node)
        ):
            return self._table(node)
        if tag == "template":
            return _shadow_tree(node)
        if tag in ("svg", "canvas"):
            self._skipped.add("drawing-skipped", f"<{tag}>")
        return self._spaced(node) if style.separates_children else node.iter(include_text=True)

    def _block(self, role: Role | None, visit: Visit, quote_levels: int = 0) -> Visit:
        builder = self._builder
        if builder.in_code:
            yield from visit
            builder.end_line()
            return
        builder.end_block()
        outer, builder.role = builder.role, role or builder.role
        builder.quote_depth += quote_levels
        yield from visit
        builder.end_block()
        builder.quote_depth -= quote_levels
        builder.role = outer

    def _spaced(self, node: Node) -> Visit:
        for child in node.iter(include_text=True):
            yield child
            self._builder.write("" if self._builder.in_code else " ")

    def _with_text_mode(self, visit: Visit, style: ComputedStyle) -> Visit:
        outer = self._keeps_line_breaks, self._symbol_font
        if style.keeps_line_breaks is not None:
            self._keeps_line_breaks = style.keeps_line_breaks
        if style.symbol_font is not None:
            self._symbol_font = style.symbol_font
        yield from visit
        self._keeps_line_breaks, self._symbol_font = outer

    def _with_transform(self, visit: Visit, transform: Transform) -> Visit:
        finish = self._builder.start_transform(transform)
        outer, self._transform = self._transform, transform
        yield from visit
        self._transform = outer
        finish()

    def _with_format(self, visit: Visit, span_format: SpanFormat) -> Visit:
        builder = self._builder
        outer, builder.span_format = builder.span_format, span_format
        yield from visit
        builder.span_format = outer

    def _list(self, node: Node, style: ComputedStyle) -> Visit:
        self._lists.append(dom.HtmlListCounter(node, style.list_style, len(self._lists) + 1))
        yield from node.iter(include_text=True)
        self._lists.pop()

    def _list_item(self, node: Node, style: ComputedStyle, visit: Visit) -> Visit:
        builder, depth = self._builder, 1
        if self._lists and not builder.in_code:
            builder.end_block()
            builder.flush_marker()
            builder.marker = self._lists[-1].next_marker(node, style.list_style)
            depth = self._lists[-1].depth
        yield from self._block(Role(Category.LIST_ITEM, depth), visit)
        builder.flush_marker()

    def _leaf(self, node: Node, tag: str) -> None:
        if tag == "br":
            self._builder.write("\n")
        elif tag in ("img", "image"):
            self._picture(node)
        elif tag != "math":
            self._write(f" {dom.control_text(node)} ")
        elif node.attrs.get("display") == "block":
            self._builder.end_block()
            self._builder.add(Element(Category.FORMULA, dom.formula_text(node)))
        else:
            self._write(dom.formula_text(node))

    def _picture(self, node: Node) -> None:
        """Add the picture, or as a browser does, its alternative text if it cannot be shown."""
        names = ("src", "data-src", "srcset", "href", "xlink:href")
        address = next(filter(None, map(node.attributes.get, names)), "").strip()
        alt_text = node.attrs.get("alt") or ""
        picture = self._resources.picture(address, alt_text) if address else None
        if picture:
            self._builder.add_picture(picture)
        if alt_text and not isinstance(picture, Element):
            self._write(f" {alt_text} ")

    def _frame(self, node: Node) -> Visit:
        if (html := node.attrs.get("srcdoc")) and (body := LexborHTMLParser(html).body):
            yield body
            return
        address = node.attrs.get("src") or node.attrs.get("data") or f"<{node.tag}>"
        self._skipped.add("content-not-embedded", address)
        if node.tag == "object":
            yield from node.iter(include_text=True)

    def _table(self, node: Node) -> Visit:
        """Add the caption, the table, and then the pictures of its cells."""
        yield from dom.children(node, "caption")
        builder = self._builder
        rows: list[Row] = []
        header_rows = 0
        pictures: list[Item] = []
        self._table_depth += 1
        is_all_text = node.css_first(_VISIBLE_WITHOUT_TEXT) is None
        for group, group_style in self._visible(dom.row_groups(node)):
            group_rows = self._visible(dom.children(group, "tr"))
            for index, (row, row_style) in enumerate(group_rows):
                cells = self._visible(dom.children(row, "td", "th"))
                if header_rows == len(rows):
                    header_rows += dom.is_header_row(group, [cell for cell, _ in cells])
                span_format = _inherit(_inherit(builder.span_format, group_style), row_style)
                built: list[str | Cell] = []
                for cell, style in cells:
                    parts: list[Inline | Table] = []
                    # Most cells of financial statements are blank, and need no visit.
                    if not is_all_text or cell.text().strip():
                        parts, cell_pictures = yield from self._cell(cell, style, span_format)
                        pictures += cell_pictures
                    built.append(_table_cell(parts, *dom.cell_spans(cell, len(group_rows) - index)))
                rows.append(built)
        self._table_depth -= 1
        if any(cell.content if isinstance(cell, Cell) else cell for row in rows for cell in row):
            builder.end_block()
            builder.flush_marker()
            builder.add(Element(Category.TABLE, Table(rows, header_rows)))
        builder.blocks += pictures

    def _visible(self, nodes: list[Node]) -> list[tuple[Node, ComputedStyle]]:
        return [(node, style) for node in nodes if (style := self._style_if_visible(node))]

    def _cell(
        self, node: Node, style: ComputedStyle, span_format: SpanFormat
    ) -> Generator[Node, None, tuple[list[Inline | Table], list[Item]]]:
        outer = self._builder
        cell = self._builder = BlockBuilder(span_format, outer.quote_depth, is_cell=True)
        yield from self._styled_content(node, style)
        cell.end_block()
        self._builder = outer
        return cell.cell_content()


def _inherit(outer: SpanFormat, style: ComputedStyle) -> SpanFormat:
    return _emphasize(outer, *style.emphasis) if style.emphasis else outer


@lru_cache(maxsize=256)  # Arithmetic on flags is slow.
def _emphasize(outer: SpanFormat, adds: Style, removes: Style) -> SpanFormat:
    inner = SpanFormat((outer.style | adds) & ~removes, outer.href)
    return PLAIN if inner == PLAIN else inner


def _table_cell(parts: list[Inline | Table], rowspan: int, colspan: int) -> str | Cell:
    if rowspan == colspan == 1 and len(parts) <= 1:
        content = parts[0] if parts else ""
        if isinstance(content, str):
            return content
    return Cell(tuple(parts), rowspan, colspan)


def _shadow_tree(template: Node) -> Visit:
    """Visit a saved web component, which is the only template that a browser shows."""
    if "shadowrootmode" in template.attributes:
        html = (template.html or "").partition(">")[2]
        yield from filter(None, [LexborHTMLParser(html).body])
