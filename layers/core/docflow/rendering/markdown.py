"""Write elements as CommonMark, with GitHub's tables and strikethrough.

Rendered, the Markdown shows the characters that the plain text has. Each element is a block of its
own. A blank line parts it from the next, but for the items of a list.
"""

import re
from dataclasses import replace
from typing import NamedTuple

from docflow.model.elements import (
    Category,
    Cell,
    Element,
    Inline,
    Picture,
    Row,
    Style,
    Table,
    text_of,
)
from docflow.model.text import sanitize_text
from docflow.rendering import plain
from docflow.rendering.markdown_inline import (
    SPECIAL_CHARACTER,
    backtick_fence,
    render_html,
    render_image,
    render_lines,
)
from docflow.text import spans

MAX_DEPTH = 9
"""The deepest list or quote. Parsers limit nesting, and drop the text beyond their limit."""

_MAX_HEADING_LEVEL = 6
_LINE_BREAK = "  \n"
_END_OF_LIST = "<!-- -->"
_LIST_NUMBER = re.compile(r"(0|[1-9][0-9]{0,8})([.)])")
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}")
_CLOSING_HASHES = re.compile(r"(?<![^ \t])#+$")
_BLOCK_START = re.compile(
    r"""
    [0-9]{1,9} (?=[.)](?:[ \t]|$))                          # a numbered item
    | (?= [-+*](?:[ \t]|$) | \#{1,6}(?:[ \t]|$) | >         # a bullet, a heading or a quote
        | ~~~ | ```++[^`]*$                                 # a fence
        | =+$ | (?:\*[ \t]*){3,}$ | (?:_[ \t]*){3,}$        # an underline or a rule
        | [|: \t]*-[-|: \t]*$ )                             # the same, or a table's second line
    """,
    re.VERBOSE,
)
_FIRST_DELIMITERS = re.compile(r"([*_~`])\1*|.")


class _OpenItem(NamedTuple):
    """A list item that the next one may follow or be nested in."""

    level: int
    text_column: int | None
    """Where its text starts. An item with no text has none, and nothing can be nested in it."""
    next_marker: str
    """The marker that a parser would count next, such as "4.", or "" after a bullet."""


class MarkdownRenderer:
    """Renders the elements of one page or section, which it must be given in order."""

    def __init__(self) -> None:
        self._open_items: list[_OpenItem] = []
        self._quote_depth = 0
        self._follows_item = False

    def render(self, element: Element, picture_file: str = "") -> tuple[str, str]:
        """Return what parts the element from the one before, and its Markdown with links marked.

        A picture needs the name of its file.
        """
        content, depth = element.content, min(element.quote_depth, MAX_DEPTH)
        separator = f"\n{('> ' * min(depth, self._quote_depth)).rstrip()}\n"
        is_item = element.category is Category.LIST_ITEM and isinstance(content, (str, tuple))
        if depth != self._quote_depth or not (is_item or _can_continue_item(element)):
            self._open_items.clear()
        self._quote_depth = depth
        if isinstance(content, Picture):
            text = render_image(content.alt_text, picture_file)
        elif isinstance(content, Table):
            text = _table(content)
        elif is_item:
            text, is_tight = self._list_item(element.marker, content, element.level or 1)
            separator = "\n" if is_tight and self._follows_item else separator
        elif element.category is Category.TITLE:
            text = _heading(spans.join([element.marker, _without_bold(content)]), element.level)
        elif element.category is Category.CODE_SNIPPET:
            code = sanitize_text(plain.render(replace(element, quote_depth=0)))
            text = _code_block(code, element.language)
        else:
            text = _paragraph(spans.join([element.marker, content]))
        if self._open_items and not is_item:
            self._close_items(element.list_depth + 1)
            text = _prefix_lines(text, self._indent())
        self._follows_item = is_item
        return separator, _prefix_lines(text, "> " * depth) if depth else text

    def _list_item(self, marker: str, content: Inline, level: int) -> tuple[str, bool]:
        """Return a list item, and whether it can follow the one before with no blank line.

        A marker that Markdown lacks, such as "a)", follows a bullet.
        """
        previous = self._close_items(level)
        indent = self._indent()
        if number := _LIST_NUMBER.fullmatch(marker.strip()):
            marker, next_marker = number[0], f"{int(number[1]) + 1}{number[2]}"
        elif marker.strip() in ("-", "*", "+") and text_of(content)[:1].isalpha():
            marker, next_marker = "-", ""  # A typed bullet, unless it may be a number's sign.
        else:
            marker, next_marker, content = "-", "", spans.join([marker, content])
        column = len(indent) + len(marker) + 1
        text = _prefix_lines(_paragraph(content), " " * column)[column:]
        self._open_items.append(_OpenItem(level, column if text else None, next_marker))
        item = f"{indent}{marker} {text}".rstrip()
        # A parser counts on from a list's first number, so any other number needs a new list.
        expected = previous.next_marker if previous else ""
        if expected.endswith(marker[-1]) and expected != marker:
            return f"{indent}{_END_OF_LIST}\n{item}", False
        if previous:
            return item, expected == (marker if number else "")
        # Only an item with text, and with a bullet or the number 1, can interrupt a paragraph.
        return item, bool(indent and text) and marker in ("-", "1.", "1)")

    def _indent(self) -> str:
        return " " * (self._open_items[-1].text_column or 0) if self._open_items else ""

    def _close_items(self, level: int) -> _OpenItem | None:
        """Close the items that one of this level cannot be in, and return its previous sibling."""
        items, sibling = self._open_items, None
        while items and (
            items[-1].level >= level or items[-1].text_column is None or len(items) == MAX_DEPTH
        ):
            sibling = items.pop()
        return sibling


def _can_continue_item(element: Element) -> bool:
    """Whether it is indented under its list item. A table or a heading stays at the left margin."""
    is_wide = isinstance(element.content, Table) or element.category is Category.TITLE
    return element.list_depth > 0 and not is_wide


def _paragraph(content: Inline) -> str:
    """Keep the line breaks. An empty line starts another paragraph."""
    text = "\n".join(map(_escape_block_start, render_lines(content))).strip()
    return "\n\n".join(part.replace("\n", _LINE_BREAK) for part in re.split("\n\n+", text))


def _escape_block_start(line: str) -> str:
    """Escape the start of a line that would be read as a list, a heading or another block."""
    if not (found := _BLOCK_START.match(line)):
        return line
    rest = _FIRST_DELIMITERS.sub(lambda run: f"\\{run[0][0]}" * len(run[0]), line[found.end() :], 1)
    return found[0] + rest


def _heading(content: Inline, level: int | None) -> str:
    text = _CLOSING_HASHES.sub(r"\\\g<0>", " ".join(filter(None, render_lines(content))))
    return f"{'#' * min(level or 1, _MAX_HEADING_LEVEL)} {text}"


def _without_bold(content: Inline) -> Inline:
    """Drop bold that covers a whole heading or header cell, which is shown in bold anyway."""
    if isinstance(content, str) or not all(Style.BOLD in s.style for s in content):
        return content
    return spans.join([replace(span, style=span.style & ~Style.BOLD) for span in content])


def _code_block(code: str, language: str) -> str:
    fence = backtick_fence(code, 3)
    return f"{fence}{language if _LANGUAGE.fullmatch(language) else ''}\n{code}\n{fence}"


def _prefix_lines(text: str, prefix: str) -> str:
    return "\n".join(prefix + line if line else prefix.rstrip() for line in text.split("\n"))


def _table(table: Table) -> str:
    width = max(map(len, table.rows), default=0)
    if not _fits_pipe_table(table, width):
        return plain.table_html(table, render_html, between_rows="\n")
    has_header = table.header_rows or (len(table.rows) > 1 and _is_bold(table.rows[0]))
    header, *body = table.rows if has_header else ((), *table.rows)
    lines = [_pipe_row(header, width, is_header=True), "|" + " --- |" * width]
    return "\n".join(lines + [_pipe_row(row, width) for row in body])


def _is_bold(row: Row) -> bool:
    """Whether a row has text, and all of it is bold, as a header that was typed by hand is."""
    parts = (part for cell in row for part in (cell.content if isinstance(cell, Cell) else [cell]))
    texts = (span for part in parts if not isinstance(part, Table) for span in spans.to_spans(part))
    return {Style.BOLD in span.style for span in texts if span.text.strip()} == {True}


def _fits_pipe_table(table: Table, width: int) -> bool:
    """Whether it has no second header row, span or inner table, and more cells than gaps."""
    if table.header_rows > 1 or not 0 < width * len(table.rows) <= 2 * sum(map(len, table.rows)):
        return False
    return not any(
        cell.rowspan > 1 or cell.colspan > 1 or any(isinstance(p, Table) for p in cell.content)
        for row in table.rows
        for cell in row
        if isinstance(cell, Cell)
    )


def _pipe_row(row: Row, width: int, is_header: bool = False) -> str:
    # Nearly every row of a big table is plain text, which is several times quicker in one piece.
    texts = [cell.strip() for cell in row if isinstance(cell, str)]
    joined = "".join(texts)
    if len(texts) < len(row) or not joined.isprintable() or SPECIAL_CHARACTER.search(joined):
        texts = [_pipe_cell(cell, is_header) for cell in row]
    return f"| {' | '.join(texts + [''] * (width - len(row)))} |"


def _pipe_cell(cell: str | Cell, is_header: bool) -> str:
    parts = (cell,) if isinstance(cell, str) else cell.content
    spaced = [each for part in parts if not isinstance(part, Table) for each in (" ", part)]
    content = spans.join(spaced[1:])
    text = "\n".join(render_lines(_without_bold(content) if is_header else content))
    return text.strip().replace("\n", "<br>").replace("|", r"\|")
