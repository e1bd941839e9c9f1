"""Walk a page's DOM in reading order.

An unknown tag is inline, and its text is kept. Each visit is a generator that yields the visits
within it, so that a page of unclosed tags cannot exhaust the call stack.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import Category, Element, Item, Style, Table, table_elements
from docflow.reading.web import dom, links
from docflow.reading.web.builder import BlockBuilder
from docflow.reading.web.cells import CellReader, Visit
from docflow.reading.web.computed_style import (
    ComputedStyle,
    Role,
    Transform,
    apply_symbol_font,
)
from docflow.reading.web.controls import control_text
from docflow.reading.web.descriptions import Descriptions, Entry
from docflow.reading.web.formulas import keep_one_copy
from docflow.reading.web.generated import GeneratedContent
from docflow.reading.web.list_items import OpenItem
from docflow.reading.web.margins import mark_margins
from docflow.reading.web.mathml import formula_text, is_like_markup
from docflow.reading.web.regions import Region, Regions, page_numbers
from docflow.reading.web.resources import PageResources
from docflow.reading.web.tables import Box, TableFinder, TableParts
from docflow.reading.web.visibility import Medium, Viewer, Visibility
from docflow.text.superscripts import subscript, superscript

_FRAMES = {"iframe", "frame", "embed", "object", "video", "audio"}
_LEAVES = {"br", "img", "image", "input", "select", "math", "m:math", "mml:math"}
_LISTS = {"ol", "ul", "menu"}
_SPECIAL = _FRAMES | _LEAVES | _LISTS | {"template", "noscript", "svg", "canvas"}
_NOT_PLAIN = _SPECIAL | {"a", "li"}
_PERMALINKS = ("¶", "#", "🔗")
# Google Docs writes an inner list beside the outer one, with its depth in a class.
_DEPTH_IN_CLASS = re.compile(r"\blst-kix_\w+-(\d)\b")


def read_page(html: str, location: str, resources: PageResources, viewer: Viewer) -> Iterator[Item]:
    """Yield a page's elements, and a warning for each damaged picture."""
    if not (page := dom.parse(html)):
        return
    builder = BlockBuilder()
    regions = Regions() if viewer.medium in (Medium.SITE, Medium.BOOK) else None
    visits = [_DomWalker(page, location, resources, viewer, builder, regions).visit_root()]
    while visits:
        for inner in visits[-1]:
            visits.append(inner)
            break
        else:
            visits.pop()
    builder.end_block()
    if regions:
        mark_margins(builder.blocks, regions.found, dom.title(page), viewer.medium is Medium.BOOK)
    for item in builder.items():
        if isinstance(item, Element) and isinstance(table := item.content, Table):
            for part in table_elements(table.rows, table.header_rows):
                yield replace(item, content=part.content)
        else:
            yield item


class _DomWalker:
    """Visits the visible nodes of one page, and writes what they show to a `BlockBuilder`."""

    def __init__(
        self,
        page: dom.Page,
        location: str,
        resources: PageResources,
        viewer: Viewer,
        builder: BlockBuilder,
        regions: Regions | None = None,
    ) -> None:
        keep_one_copy(page)
        self._root = page.root
        self._base = links.base_address(page, location)
        self._regions = regions
        self._page_numbers = page_numbers(page) if regions else {}
        self._resources = resources
        self._skipped = resources.skipped
        self._viewer = viewer
        self._builder = builder
        self._visibility = Visibility(page, resources, viewer)
        self._generated = GeneratedContent(self._visibility.styles.sheets)
        self._tables = TableFinder(page, self._visibility.resolve, viewer.is_mail)
        self._cells = CellReader(self._visibility, self._generated, self._cell, _NOT_PLAIN)
        self._list_depths: list[int] = []
        self._transform: Transform | None = None

    def visit_root(self) -> Visit:
        if style := self._visibility.resolve(self._root, self._visibility.styles.initial):
            yield self._visit(self._root, style)

    def _inner_page(self, html: str) -> Visit:
        """Visit a frame or a web component, which has its own styles."""
        if page := dom.parse(html):
            walker = _DomWalker(page, self._base, self._resources, self._viewer, self._builder)
            yield walker.visit_root()

    def _children(self, node: Node, style: ComputedStyle) -> Visit:
        resolve = self._visibility.resolve
        in_run: set[int] | tuple[()] = ()
        table = None
        for child in node.iter(include_text=True):
            if (text := child.text_content) is not None:
                if self._builder.keeps(text):
                    self._write(text, style)
            elif child_style := resolve(child, style):
                if child_style.may_be_row and child.mem_id not in in_run and self._cells.has_room:
                    run, table = self._tables.run_of_rows(Box(child, child_style), style)
                    in_run = {row.mem_id for row in run}
                    if table:
                        yield self._table(table)
                if not (table and child.mem_id in in_run):
                    yield self._visit(child, child_style)
            if style.separates_children and not self._builder.in_code:
                self._write(" ", style)

    def _write(self, text: str, style: ComputedStyle) -> None:
        inherited = style.inherited
        if style.hides_text and text.strip():
            self._skipped.has_hidden |= dom.is_wordy(text)
            text = "" if inherited.paint.is_too_small else " "
        if inherited.symbol_font:
            text = apply_symbol_font(text, inherited.symbol_font)
        if "\n" in text and not (inherited.keeps_line_breaks or self._builder.in_code):
            text = text.replace("\n", " ")
        self._builder.write(text, inherited.emphasis)

    def _visit(self, node: Node, style: ComputedStyle) -> Visit:
        if self._page_numbers and self._takes_page_number(node, style):
            return iter(())
        if (tag := style.tag) == "li":
            visit = self._list_item(node, style)
        elif style.is_block:
            if tag == "pre":
                self._builder.language = dom.code_language(node)
            content = self._styled_content(node, style)
            visit = self._block(style.role, content, quote_levels=tag == "blockquote")
            visit = self._description(tag, visit) if tag in ("dl", "dt", "dd") else visit
        else:
            return self._styled_content(node, style)
        if self._regions and (region := self._regions.open(node, tag)):
            return self._region(visit, region, self._regions)
        return visit

    def _takes_page_number(self, node: Node, style: ComputedStyle) -> bool:
        """Add the node as a margin if it is a page number outside a cell, and say if it was."""
        if style.hides_text or not self._regions or node.mem_id not in self._page_numbers:
            return False
        number = Element(Category.PAGE_NUMBER, self._page_numbers[node.mem_id], is_margin=True)
        self._builder.has_gap |= style.is_block
        self._builder.add_floating(number)
        return True

    def _region(self, visit: Visit, region: Region, regions: Regions) -> Visit:
        builder = self._builder
        if not builder.in_code:
            builder.end_block()
        region.start = len(builder.blocks)
        yield from visit
        regions.close(len(builder.blocks))

    def _styled_content(self, node: Node, style: ComputedStyle) -> Visit:
        tag = style.tag
        if tag in _LISTS:
            self._generated.start_list(node)
        if style.counts:
            self._generated.count(style, node.parent or node)
        visit = self._content(node, tag, style)
        if style.before or style.after:
            before = self._generated.text(node, style.before) if style.before else ""
            visit = self._with_generated(visit, node, style, before)
        if tag == "a" and (href := links.resolve(node.attrs.get("href") or "", self._base)):
            visit = iter(()) if self._is_permalink(node) else self._with_link(visit, href)
        return self._with_shape(visit, style) if style.transform or any(style.gaps) else visit

    def _content(self, node: Node, tag: str, style: ComputedStyle) -> Visit:
        may_be_table = style.may_be_table and self._cells.has_room
        if may_be_table and (table := self._tables.table(Box(node, style))):
            return self._table(table)
        special = self._special_content(node, tag, style) if tag in _SPECIAL else None
        return special or self._children(node, style)

    def _special_content(self, node: Node, tag: str, style: ComputedStyle) -> Visit | None:
        if tag in _LISTS:
            return self._list(node, style)
        if tag in _LEAVES:
            return self._leaf(node, tag, style)
        if style.inherited.paint.hides_box:
            return iter(()) if tag in _FRAMES else None
        if tag in _FRAMES:
            return self._frame(node, style)
        if tag == "template" and "shadowrootmode" in node.attrs:  # A saved web component.
            return self._inner_page((node.html or "").partition(">")[2])
        if tag == "noscript" and _repeats_picture(node):
            return iter(())
        if tag in ("svg", "canvas"):
            self._skipped.add("drawing-skipped", f"<{tag}>")
        return None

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
        builder.role, builder.language = outer, ""

    def _with_generated(self, visit: Visit, node: Node, style: ComputedStyle, before: str) -> Visit:
        if style.before:
            yield self._pseudo_element(before, style.before)
        yield from visit
        if style.after:
            yield self._pseudo_element(self._generated.text(node, style.after), style.after)

    def _pseudo_element(self, text: str, style: ComputedStyle) -> Visit:
        def write() -> Visit:
            padding = " " * style.is_block
            self._write(padding + text + padding, style)
            yield from ()

        is_line_number = self._builder.in_code and text.strip().isdigit()
        return iter(()) if is_line_number or not text else self._with_shape(write(), style)

    def _with_shape(self, visit: Visit, style: ComputedStyle) -> Visit:
        """Apply the style's transform to what the visit writes, and note its margins."""
        builder, outer, transform = self._builder, self._transform, style.transform
        builder.has_gap |= style.gaps[0]
        # Exports raise a note's mark twice over, and it is written raised once.
        if transform and not (transform is outer and outer in (superscript, subscript)):
            finish = builder.start_transform(transform, style.inherited.emphasis)
            self._transform = transform
            yield from visit
            self._transform = outer
            finish()
        else:
            yield from visit
        builder.has_gap |= style.gaps[1]

    def _is_permalink(self, link: Node) -> bool:
        """Whether it is the sign in a heading that a site's sheet shows only under the pointer."""
        role = self._builder.role
        return bool(role and role.category is Category.TITLE) and link.text().strip() in _PERMALINKS

    def _with_link(self, visit: Visit, href: str) -> Visit:
        builder = self._builder
        outer, builder.href = builder.href, href
        yield from visit
        builder.href = outer

    def _list(self, node: Node, style: ComputedStyle) -> Visit:
        stated = _DEPTH_IN_CLASS.search(node.attrs.get("class") or "")
        self._list_depths.append(int(stated[1]) + 1 if stated else len(self._list_depths) + 1)
        yield from self._children(node, style)
        self._list_depths.pop()

    def _list_item(self, node: Node, style: ComputedStyle) -> Visit:
        builder = self._builder
        marker, before = self._generated.list_item(node, style)
        visit = self._with_generated(self._content(node, "li", style), node, style, before)
        if not builder.in_code:
            builder.end_block()
            builder.flush_marker()
            builder.marker = marker
        depth = self._list_depths[-1] if self._list_depths else 1
        outer, builder.item = builder.item, OpenItem(Role(Category.LIST_ITEM, depth))
        yield from self._block(builder.item.role, self._with_shape(visit, style))
        builder.item = outer
        builder.flush_marker()

    def _description(self, tag: str, visit: Visit) -> Visit:
        builder = self._builder
        builder.end_block()
        descriptions = builder.descriptions = builder.descriptions or Descriptions()
        before, start = descriptions.last, len(builder.blocks)
        descriptions.last = None
        yield from visit
        descriptions.add(Entry(tag, start, len(builder.blocks)), before)

    def _leaf(self, node: Node, tag: str, style: ComputedStyle) -> Visit:
        if tag == "br":
            self._builder.write("\n", style.inherited.emphasis)
        elif tag in ("img", "image"):
            self._picture(node, style)
        elif tag in ("input", "select"):
            self._write(f" {control_text(node)} ", style)
        elif node.attrs.get("display") == "block" and not style.hides_text:
            self._builder.add_formula(formula_text(node), style.inherited.emphasis)
        elif is_like_markup(formula := formula_text(node)) and not style.hides_text:
            self._builder.write(formula.replace("\n", " "), style.inherited.emphasis | Style.CODE)
        else:
            self._write(formula, style)
        yield from ()

    def _picture(self, node: Node, style: ComputedStyle) -> None:
        """Add the picture, or as a browser does, its alternative text if it cannot be shown."""
        if style.inherited.paint.hides_box:
            self._resources.leave_out(node)
            return
        names = ("src", "data-src", "srcset", "href", "xlink:href")
        address = next(filter(None, map(node.attributes.get, names)), "").strip()
        alt_text = " ".join((node.attrs.get("alt") or "").split())
        picture = self._resources.picture(address, alt_text) if address else None
        if picture:
            self._builder.add_floating(picture)
        if alt_text and not isinstance(picture, Element):
            self._builder.write(f" {alt_text} ", style.inherited.emphasis)

    def _frame(self, node: Node, style: ComputedStyle) -> Visit:
        if html := node.attrs.get("srcdoc"):
            yield self._inner_page(html)
            return
        address = node.attrs.get("src") or node.attrs.get("data") or f"<{node.tag}>"
        self._skipped.add("content-not-embedded", address)
        if node.tag == "object":
            yield from self._children(node, style)

    def _table(self, table: TableParts) -> Visit:
        for caption in table.captions:
            yield self._visit(caption.node, caption.style)
        yield from self._cells.add_table(table, self._builder)

    def _cell(self, cell: Box, builder: BlockBuilder) -> Visit:
        outer = self._builder, self._regions
        self._builder, self._regions = builder, None
        yield from self._styled_content(cell.node, cell.style)
        self._builder, self._regions = outer


def _repeats_picture(noscript: Node) -> bool:
    """Whether it only holds the copy of a picture that a script would load beside it."""
    is_beside = any(each.tag == "img" for each in dom.neighbours(noscript))
    return is_beside and noscript.css_matches("img") and not dom.has_words(noscript)
