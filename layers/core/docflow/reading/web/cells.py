"""Read the cells of a table that `tables` has found."""

from collections.abc import Callable, Container, Generator, Iterator

from selectolax.lexbor import LexborNode as Node

from docflow.model.elements import Category, Cell, Element, Inline, Item, Row, Table
from docflow.reading.web import dom
from docflow.reading.web.builder import BlockBuilder
from docflow.reading.web.computed_style import ComputedStyle
from docflow.reading.web.generated import GeneratedContent
from docflow.reading.web.tables import Box, TableParts, TableRow
from docflow.reading.web.visibility import Visibility

Visit = Iterator["Visit"]
"""The reading of a node, which yields that of each node within it for its caller to run."""

_MAX_COLSPAN = 1000
_MAX_TABLE_DEPTH = 20
"""Deeper tables come from tags left open, and are read as layout."""


class CellReader:
    """Reads the tables of one page. A cell that holds one of the `special_tags` needs a `visit`."""

    def __init__(
        self,
        visibility: Visibility,
        generated: GeneratedContent,
        visit: Callable[[Box, BlockBuilder], Visit],
        special_tags: Container[str],
    ) -> None:
        self._visibility = visibility
        self._generated = generated
        self._visit = visit
        self._special_tags = special_tags
        self._depth = 0

    @property
    def has_room(self) -> bool:
        """Whether a table can be read as one within those that are being read."""
        return self._depth < _MAX_TABLE_DEPTH

    def add_table(self, table: TableParts, builder: BlockBuilder) -> Visit:
        """Add the table, and then the pictures of its cells."""
        rows: list[Row] = []
        header_rows = 0
        pictures: list[Item] = []
        skips_blanks = table.is_all_text and not self._visibility.styles.generates_content
        self._depth += 1
        for row in table.rows:
            cells: list[str | Cell] = list(self._generated_cells(row))
            for box in row.cells:
                # Most cells of financial statements are blank, and most others hold one text.
                is_blank = skips_blanks and not box.node.text_lexbor().strip()
                parts = [] if is_blank else self._sole_text(box.node, box.style, builder)
                if parts is None:
                    parts = yield from self._content(box, builder, pictures)
                cells.append(_cell(parts, box.style, row.rows_left))
            if any(cells) or not any(box.style.hides_text for box in row.boxes):
                header_rows += row.is_header and header_rows == len(rows)
                rows.append(cells)
        self._depth -= 1
        if any(cell.content if isinstance(cell, Cell) else cell for row in rows for cell in row):
            builder.end_block()
            builder.flush_marker()
            builder.add(Element(Category.TABLE, Table(rows, header_rows)))
        builder.blocks += pictures

    def _generated_cells(self, row: TableRow) -> Iterator[str]:
        """Count the row, and yield the number that a style sheet puts before it."""
        for node, style in ((box.node, box.style) for box in row.boxes):
            if style.counts:
                self._generated.count(style, node.parent or node)
            if style.before and (number := self._generated.text(node, style.before).strip()):
                yield number

    def _sole_text(
        self, node: Node, style: ComputedStyle | None, builder: BlockBuilder
    ) -> list[Inline | Table] | None:
        """Return a cell's content if it is one plain text, and None if it needs a visit."""
        while style and style.is_plain and style.tag not in self._special_tags:
            children = node.iter(include_text=True, skip_empty=True)
            if (child := next(children, None)) is None:
                return []
            if next(children, None) is not None:
                break
            if (text := child.text_content) is not None:
                line = builder.line(text, style.inherited.emphasis)
                return [line] if line else []
            node, style = child, self._visibility.resolve(child, style)
        return None

    def _content(
        self, box: Box, outer: BlockBuilder, pictures: list[Item]
    ) -> Generator[Visit, None, list[Inline | Table]]:
        builder = BlockBuilder(outer.href, outer.quote_depth, is_cell=True)
        yield from self._visit(box, builder)
        builder.end_block()
        return builder.cell_content(pictures)


def _cell(parts: list[Inline | Table], style: ComputedStyle, rows_left: int) -> str | Cell:
    """Return a cell with its spans. A rowspan ends with its row group, and 0 fills it."""
    rowspan = colspan = 1
    if "rowspan" in style.declared:
        rowspan = min(max(dom.integer(style.declared["rowspan"], 1), 0) or rows_left, rows_left)
    if "colspan" in style.declared:
        colspan = min(max(dom.integer(style.declared["colspan"], 1), 1), _MAX_COLSPAN)
    if rowspan == colspan == 1 and len(parts) <= 1:
        content = parts[0] if parts else ""
        if isinstance(content, str):
            return content
    return Cell(tuple(parts), rowspan, colspan)
