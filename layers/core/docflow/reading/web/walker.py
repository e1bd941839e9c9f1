"""Walk a page in reading order.

An element that is not known is inline and its text is kept. Each visit is a generator that yields
the nodes to visit within it, so that a page of unclosed tags cannot exhaust the call stack.
"""

from collections.abc import Generator, Iterator

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import Category, Cell, Element, Item, Row, Table, table_elements
from docflow.reading.web import computed_style, dom
from docflow.reading.web.builder import Draft
from docflow.reading.web.computed_style import NEVER_SHOWN, Look, Looks, Rewrite, children
from docflow.reading.web.lists import OpenList
from docflow.reading.web.mathml import formula
from docflow.reading.web.resources import Resources

Visit = Iterator[Node]

_FRAMES = {"iframe", "frame", "embed", "object", "video", "audio"}
_LEAVES = {"br", "img", "image", "input", "select", "math"}
_SHOWN_WITHOUT_TEXT = ",".join(_FRAMES | _LEAVES - {"br"} | {"svg", "canvas", "template", "li"})
_DEEPEST_TABLE = 20
"""Tables deeper than this come of tags left open, and are read as layout."""


class Flow:
    def __init__(self, resources: Resources, looks: Looks) -> None:
        self._resources = resources
        self._looks = looks
        self._draft = Draft()
        self._lists: list[OpenList] = []
        self._table_depth = 0
        self._keeps_lines = False
        self._symbol_font = ""
        self._rewriting: Rewrite | None = None
        """Exports raise a note's mark twice over, and it is written raised once."""

    def blocks(self, root: Node) -> Iterator[Item | str]:
        visits = [self._block(None, iter([root]))]
        while visits:
            for node in visits[-1]:
                if node.is_text_node:
                    self._write(node.text_content or "")
                elif look := self._shown(node):
                    visits.append(self._visit(node, look))
                    break
            else:
                visits.pop()
        for block in self._draft.blocks:
            if isinstance(block, Table):
                yield from table_elements(block.rows, block.header_rows)
            else:
                yield block

    def _write(self, text: str) -> None:
        if self._symbol_font:
            text = computed_style.drawn(text, self._symbol_font)
        if "\n" in text and not (self._keeps_lines or self._draft.in_code):
            text = text.replace("\n", " ")
        self._draft.pieces.append(text)

    def _shown(self, node: Node) -> Look | None:
        if node.tag in NEVER_SHOWN:
            return None
        look = self._looks.of(node)
        if look.may_be_hidden:
            self._resources.note_hidden(node, is_kept=not look.is_hidden)
        return None if look.is_hidden else look

    def _visit(self, node: Node, look: Look) -> Visit:
        visit = self._styled(self._content(node, look), look)
        if node.tag == "li":
            return self._item(node, look, visit)
        return self._block(look.role, visit) if look.is_block else visit

    def _styled(self, visit: Visit, look: Look) -> Visit:
        lines = self._keeps_lines if look.keeps_lines is None else look.keeps_lines
        font = self._symbol_font if look.symbol_font is None else look.symbol_font
        if lines != self._keeps_lines or font != self._symbol_font:
            visit = self._set_in(visit, lines, font)
        if look.rewrite and look.rewrite is not self._rewriting:
            visit = self._rewritten(visit, look.rewrite)
        return self._struck(visit) if look.is_struck else visit

    def _content(self, node: Node, look: Look) -> Visit:
        tag = node.tag or ""
        if tag in _LEAVES:
            self._leaf(node, tag)
            return iter(())
        if tag in _FRAMES:
            return self._frame(node)
        if tag in ("ol", "ul", "menu"):
            return self._list(node, look)
        if tag == "table" and self._table_depth < _DEEPEST_TABLE and not dom.is_layout(node):
            return self._table(node)
        if tag == "template":
            return _shadow_tree(node)
        if tag in ("svg", "canvas"):
            self._resources.skip("drawing-skipped", f"<{tag}>")
        return self._parted(node) if look.parts_children else node.iter(include_text=True)

    def _block(self, role: Element | None, visit: Visit) -> Visit:
        draft = self._draft
        if draft.in_code:
            yield from visit
            if draft.pieces and not draft.pieces[-1].endswith("\n"):
                draft.pieces.append("\n")
            return
        draft.end_block()
        outer, draft.role = draft.role, role or draft.role
        yield from visit
        draft.end_block()
        draft.role = outer

    def _parted(self, node: Node) -> Visit:
        for child in node.iter(include_text=True):
            yield child
            self._draft.pieces.append("" if self._draft.in_code else " ")

    def _set_in(self, visit: Visit, keeps_lines: bool, symbol_font: str) -> Visit:
        outer = self._keeps_lines, self._symbol_font
        self._keeps_lines, self._symbol_font = keeps_lines, symbol_font
        yield from visit
        self._keeps_lines, self._symbol_font = outer

    def _rewritten(self, visit: Visit, rewrite: Rewrite) -> Visit:
        pieces = self._draft.pieces
        start = len(pieces)
        outer, self._rewriting = self._rewriting, rewrite
        yield from visit
        self._rewriting = outer
        if pieces is self._draft.pieces:
            pieces[start:] = [rewrite("".join(pieces[start:]))]

    def _struck(self, visit: Visit) -> Visit:
        draft = self._draft
        if draft.struck_from is not None:
            yield from visit
            return
        draft.struck_from = len(draft.pieces)
        yield from visit
        draft.end_strike()

    def _list(self, node: Node, look: Look) -> Visit:
        self._lists.append(OpenList(node, look.list_style, len(self._lists) + 1))
        yield from node.iter(include_text=True)
        self._lists.pop()

    def _item(self, node: Node, look: Look, visit: Visit) -> Visit:
        draft, depth = self._draft, 1
        if self._lists and not draft.in_code:
            draft.end_block()
            draft.end_marker()
            draft.marker = self._lists[-1].marker(node, look.list_style)
            depth = self._lists[-1].depth
        yield from self._block(Element(Category.LIST_ITEM, level=depth), visit)
        draft.end_marker()

    def _leaf(self, node: Node, tag: str) -> None:
        if tag == "br":
            self._draft.pieces.append("\n")
        elif tag in ("img", "image"):
            self._picture(node)
        elif tag != "math":
            self._write(f" {computed_style.control_text(node)} ")
        elif node.attrs.get("display") == "block":
            self._draft.end_block()
            self._draft.blocks.append(Element(Category.FORMULA, formula(node)))
        else:
            self._write(formula(node))

    def _picture(self, node: Node) -> None:
        names = ("src", "data-src", "srcset", "href", "xlink:href")
        address = next(filter(None, map(node.attributes.get, names)), "").strip()
        picture = self._resources.picture(address) if address else None
        if picture:
            self._draft.anchor(picture)
        if not isinstance(picture, Element) and (description := node.attrs.get("alt")):
            self._write(f" {description} ")

    def _frame(self, node: Node) -> Visit:
        if (html := node.attrs.get("srcdoc")) and (body := LexborHTMLParser(html).body):
            yield body
            return
        address = node.attrs.get("src") or node.attrs.get("data") or f"<{node.tag}>"
        self._resources.skip("content-not-embedded", address)
        if node.tag == "object":
            yield from node.iter(include_text=True)

    def _table(self, node: Node) -> Visit:
        yield from children(node, "caption")
        rows: list[Row] = []
        header_rows = 0
        pictures: list[Item] = []
        self._table_depth += 1
        is_all_text = node.css_first(_SHOWN_WITHOUT_TEXT) is None
        for group, group_look in self._all_shown(dom.row_groups(node)):
            shown = self._all_shown(children(group, "tr"))
            for place, (row, row_look) in enumerate(shown):
                cells = self._all_shown(children(row, "td", "th"))
                if header_rows == len(rows):
                    header_rows += dom.is_header(group, [cell for cell, _ in cells])
                is_struck = group_look.is_struck or row_look.is_struck
                written: list[str | Cell] = []
                for cell, look in cells:
                    content: str | list[str | Table] = ""
                    if not is_all_text or cell.text().strip():  # In accounts, most are blank.
                        content = yield from self._cell(cell, look, is_struck, pictures)
                    spans = dom.spans(cell, len(shown) - place)
                    is_plain = isinstance(content, str) and spans == (1, 1)
                    parts = tuple(filter(None, [content] if isinstance(content, str) else content))
                    written.append(str(content) if is_plain else Cell(parts, *spans))
                rows.append(written)
        self._table_depth -= 1
        if any(cell.content if isinstance(cell, Cell) else cell for row in rows for cell in row):
            self._draft.end_block()
            self._draft.end_marker()
            self._draft.blocks.append(Table(rows, header_rows))
        self._draft.blocks += pictures

    def _all_shown(self, nodes: list[Node]) -> list[tuple[Node, Look]]:
        return [(node, look) for node in nodes if (look := self._shown(node))]

    def _cell(
        self, node: Node, look: Look, is_struck: bool, pictures: list[Item]
    ) -> Generator[Node, None, str | list[str | Table]]:
        """A cell holds lines and tables. Its pictures are set aside, to follow the table."""
        outer = self._draft
        is_struck = is_struck or outer.struck_from is not None
        cell = self._draft = Draft(struck_from=0 if is_struck else None)
        yield from self._styled(self._content(node, look), look)
        cell.end_block()
        self._draft = outer
        pictures += cell.pictures()
        return cell.cell_content()


def _shadow_tree(template: Node) -> Visit:
    """A browser shows no template but one that holds a saved web component."""
    if "shadowrootmode" in template.attributes:
        html = (template.html or "").partition(">")[2]
        yield from filter(None, [LexborHTMLParser(html).body])
