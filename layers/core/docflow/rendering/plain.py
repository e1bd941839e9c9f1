"""Write an element as plain text: its marker and its words, with a table as HTML."""

import re
from html import escape
from itertools import groupby

from docflow.model.elements import Cell, Element, Inline, Picture, Row, Style, Table, text_of
from docflow.model.text import sanitize_text

_MARKUP_OR_LINE_END = re.compile("[&<>\n-\r\x1c-\x1e\x85\u2028\u2029]")


def render(element: Element) -> str:
    """Return the element's text. A picture has none."""
    content = element.content
    if isinstance(content, Picture):
        return ""
    if isinstance(content, Table):
        return sanitize_text(table_html(content))
    return element.marker + _inline(content)


def table_html(table: Table) -> str:
    """Return a table as HTML, with its cell text escaped."""
    head = "".join([_row(row, "th") for row in table.rows[: table.header_rows]])
    body = "".join([_row(row, "td") for row in table.rows[table.header_rows :]])
    return f"<table>{head}{body}</table>"


def _inline(content: Inline) -> str:
    """Drop every style but strike-through, without which the text would say something else."""
    if isinstance(content, str):
        return content
    parts = []
    for is_struck, spans in groupby(content, lambda span: Style.STRIKE in span.style):
        text = text_of(tuple(spans))
        parts.append("\n".join(map(_struck, text.split("\n"))) if is_struck else text)
    return "".join(parts)


def _struck(line: str) -> str:
    return line.replace(core, f"~~{core}~~") if (core := line.strip()) else line


def _row(row: Row, tag: str) -> str:
    # Nearly every row of a big table is plain text, which is several times quicker in one piece.
    texts = [cell.strip() for cell in row if isinstance(cell, str)]
    if texts and len(texts) == len(row) and not _MARKUP_OR_LINE_END.search("".join(texts)):
        return f"<tr><{tag}>{f'</{tag}><{tag}>'.join(texts)}</{tag}></tr>"
    return f"<tr>{''.join([_cell(cell, tag) for cell in row])}</tr>"


def _cell(cell: str | Cell, tag: str) -> str:
    if isinstance(cell, str):
        return f"<{tag}>{_cell_part(cell)}</{tag}>"
    spans = f' rowspan="{cell.rowspan}"' * (cell.rowspan > 1)
    spans += f' colspan="{cell.colspan}"' * (cell.colspan > 1)
    return f"<{tag}{spans}>{' '.join(map(_cell_part, cell.content))}</{tag}>"


def _cell_part(part: Inline | Table) -> str:
    if isinstance(part, Table):
        return table_html(part)
    # The space keeps two lines apart for a consumer that strips the tags.
    return " <br>".join(escape(_inline(part).strip(), quote=False).splitlines())
