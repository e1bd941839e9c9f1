"""Write an element as plain text: its marker and its words, with a table as HTML."""

import re
from collections.abc import Callable, Iterable
from html import escape
from itertools import groupby
from operator import attrgetter

from docflow.model.elements import Cell, Element, Inline, Picture, Row, Span, Style, Table
from docflow.model.text import sanitize_text
from docflow.rendering import links
from docflow.text.spans import to_spans

_MARKUP_OR_LINE_END = re.compile("[&<>\n-\r\x1c-\x1e\x85\u2028\u2029]")

_InlineToHtml = Callable[[Inline], str]


def render(element: Element) -> str:
    """Return the element's text. A picture has none."""
    return links.extract(render_marked(element))[0]


def render_marked(element: Element) -> str:
    """Return the same text with its links marked, for `links.extract`."""
    content = element.content
    if isinstance(content, Picture):
        return ""
    if isinstance(content, Table):
        text = table_html(content, _escape_cell_text)
    else:
        text = element.marker + _inline(content)
    if element.is_earlier_mail:
        return "\n".join(("> " * element.quote_depth + line).rstrip() for line in text.split("\n"))
    return text


def table_html(table: Table, to_html: _InlineToHtml, between_rows: str = "") -> str:
    """Return a table as HTML. `to_html` writes the text of a cell, sanitized."""
    head = [_row(row, "th", to_html) for row in table.rows[: table.header_rows]]
    body = [_row(row, "td", to_html) for row in table.rows[table.header_rows :]]
    return between_rows.join(["<table>", *head, *body, "</table>"])


def _inline(content: Inline) -> str:
    """Drop every style but strike-through, without which the text would say something else."""
    if isinstance(content, str):
        return content
    parts = []
    normal = to_spans(links.normalize(content))
    for is_struck, spans in groupby(normal, lambda span: Style.STRIKE in span.style):
        text = _mark_links(spans)
        parts.append("\n".join(map(_struck, text.split("\n"))) if is_struck else text)
    return "".join(parts)


def _mark_links(spans: Iterable[Span]) -> str:
    runs = groupby(spans, attrgetter("href"))
    return "".join([links.mark("".join([span.text for span in run]), url) for url, run in runs])


def _struck(line: str) -> str:
    return line.replace(core, f"~~{core}~~") if (core := line.strip()) else line


def _row(row: Row, tag: str, to_html: _InlineToHtml) -> str:
    # Nearly every row of a big table is plain text, which is several times quicker in one piece.
    texts = [cell.strip() for cell in row if isinstance(cell, str)]
    if texts and len(texts) == len(row) and not _MARKUP_OR_LINE_END.search("".join(texts)):
        return sanitize_text(f"<tr><{tag}>{f'</{tag}><{tag}>'.join(texts)}</{tag}></tr>")
    return f"<tr>{''.join([_cell(cell, tag, to_html) for cell in row])}</tr>"


def _cell(cell: str | Cell, tag: str, to_html: _InlineToHtml) -> str:
    if isinstance(cell, str):
        return f"<{tag}>{to_html(cell)}</{tag}>"
    spans = f' rowspan="{cell.rowspan}"' * (cell.rowspan > 1)
    spans += f' colspan="{cell.colspan}"' * (cell.colspan > 1)
    parts = [table_html(p, to_html) if isinstance(p, Table) else to_html(p) for p in cell.content]
    return f"<{tag}{spans}>{' '.join(parts)}</{tag}>"


def _escape_cell_text(content: Inline) -> str:
    # The space keeps two lines apart for a consumer that strips the tags.
    html = " <br>".join(escape(_inline(content).strip(), quote=False).splitlines())
    return sanitize_text(html) if isinstance(content, str) else html
