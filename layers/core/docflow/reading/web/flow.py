"""Walk a page in reading order.

An element that is not known is inline and its text is kept. Each visit is a generator that yields
the nodes to visit within it, so that a page of unclosed tags cannot exhaust the call stack.
"""

from collections.abc import Callable, Generator, Iterator

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import Category, Element, Item
from docflow.reading.tables import Cell, Row, Table, table_elements
from docflow.reading.web import appearance, grid
from docflow.reading.web.appearance import BLOCKS, NEVER_SHOWN, REWRITES, children, is_hidden
from docflow.reading.web.draft import Draft
from docflow.reading.web.mathml import formula
from docflow.reading.web.resources import Resources

Visit = Iterator[Node]

_ROLES = {f"h{level}": Element(Category.TITLE, level=level) for level in range(1, 7)} | {
    "pre": Element(Category.CODE_SNIPPET),
    "caption": Element(Category.FIGURE_CAPTION),
    "figcaption": Element(Category.FIGURE_CAPTION),
    "address": Element(Category.ADDRESS),
}
_FRAMES = {"iframe", "frame", "embed", "object", "video", "audio"}
_LEAVES = {"br", "img", "image", "input", "select", "math"}


class Flow:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._draft = Draft()
        self._markers: dict[int, str] = {}
        self._list_depth = 0
        self._keeps_lines = False

    def blocks(self, root: Node) -> Iterator[Item | str]:
        visits = [self._block(root, iter([root]))]
        while visits:
            if (node := next(visits[-1], None)) is None:
                visits.pop()
            elif node.is_text_node:
                self._write(node.text_content or "")
            elif node.tag not in NEVER_SHOWN:
                visits.append(self._visit(node))
        for block in self._draft.blocks:
            if isinstance(block, Table):
                yield from table_elements(block.rows, block.header_rows)
            else:
                yield block

    def _write(self, text: str) -> None:
        is_exact = self._keeps_lines or self._draft.in_code
        self._draft.pieces.append(text if is_exact else text.replace("\n", " "))

    def _visit(self, node: Node) -> Visit:
        tag = node.tag or ""
        # KaTeX writes each formula twice: as MathML, and as positioned glyphs.
        if not self._is_shown(node) or node.attrs.get("class") == "katex-html":
            return iter(())
        effects = appearance.effects(node.attrs.get("style") or "")
        visit = self._content(node, tag)
        if "lines" in effects or tag == "textarea":
            visit = self._with_lines(visit)
        for name in dict.fromkeys((tag, *effects)):
            if name in REWRITES and not (tag in BLOCKS and name in ("sup", "sub")):
                visit = self._rewritten(visit, REWRITES[name])
        return self._block(node, visit) if tag in BLOCKS or "div" in effects else visit

    def _is_shown(self, node: Node) -> bool:
        if (hidden := is_hidden(node)) and node.text().strip():
            self._resources.skip("hidden-text", f"<{node.tag}>")
        return not hidden

    def _content(self, node: Node, tag: str) -> Visit:
        if tag in _LEAVES:
            self._leaf(node, tag)
            return iter(())
        if tag in _FRAMES:
            return self._frame(node)
        if tag in ("ol", "ul", "menu"):
            return self._list(node)
        if tag == "table" and not grid.is_layout(node):
            return self._table(node)
        if tag in ("svg", "canvas"):
            self._resources.skip("drawing-skipped", f"<{tag}>")
        return node.iter(include_text=True)

    def _block(self, node: Node, visit: Visit) -> Visit:
        draft = self._draft
        if draft.in_code:
            yield from visit
            if draft.pieces and not draft.pieces[-1].endswith("\n"):
                draft.pieces.append("\n")
            return
        draft.end_block()
        outer = draft.role
        if node.tag == "li":
            draft.end_marker()
            draft.marker = self._markers.pop(node.mem_id, "")
            draft.role = Element(Category.LIST_ITEM, level=max(self._list_depth, 1))
        else:
            draft.role = _ROLES.get(node.tag or "", outer)
        yield from visit
        draft.end_block()
        if node.tag == "li":
            draft.end_marker()
        draft.role = outer

    def _with_lines(self, visit: Visit) -> Visit:
        outer, self._keeps_lines = self._keeps_lines, True
        yield from visit
        self._keeps_lines = outer

    def _rewritten(self, visit: Visit, rewrite: Callable[[str], str]) -> Visit:
        pieces = self._draft.pieces
        start = len(pieces)
        yield from visit
        if pieces is self._draft.pieces:
            pieces[start:] = [rewrite("".join(pieces[start:]))]

    def _list(self, node: Node) -> Visit:
        self._markers |= {item.mem_id: marker for item, marker in appearance.list_markers(node)}
        self._list_depth += 1
        yield from node.iter(include_text=True)
        self._list_depth -= 1

    def _leaf(self, node: Node, tag: str) -> None:
        if tag == "br":
            self._draft.pieces.append("\n")
        elif tag in ("img", "image"):
            self._picture(node)
        elif tag != "math":
            self._write(f" {appearance.control_text(node)} ")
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
        for group in filter(self._is_shown, grid.row_groups(node)):
            shown = list(filter(self._is_shown, children(group, "tr")))
            for place, row in enumerate(shown):
                cells = list(filter(self._is_shown, children(row, "td", "th")))
                header_rows += header_rows == len(rows) and grid.is_header(group, cells)
                written = []
                for cell in cells:
                    content = yield from self._cell(cell, pictures)
                    written.append(Cell(content, *grid.spans(cell, len(shown) - place)))
                rows.append(written)
        if any(isinstance(cell, Cell) and cell.content for row in rows for cell in row):
            self._draft.end_block()
            self._draft.end_marker()
            self._draft.blocks.append(Table(rows, header_rows))
        self._draft.blocks += pictures

    def _cell(self, node: Node, pictures: list[Item]) -> Generator[Node, None, list[str | Table]]:
        """A cell holds lines and tables. Its pictures are set aside, to follow the table."""
        if node.first_child is None:
            return []
        outer, self._draft = self._draft, Draft()
        yield node
        cell, self._draft = self._draft, outer
        pictures += cell.pictures()
        return list(cell.cell_content())
