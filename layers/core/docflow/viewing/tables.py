"""A table's rows, rebuilt from an allow-list, each with its place in the stored text."""

import re
from collections.abc import Iterator

import nh3
from markupsafe import Markup

from docflow.viewing.fragments import Cutter, Piece, Span

_SPANS = {"rowspan", "colspan"}
_CLEANER = nh3.Cleaner(
    tags={"table", "tr", "th", "td", "br"}, attributes={"*": set(), "th": _SPANS, "td": _SPANS}
)
_ROW_TAG = re.compile("</?tr>")


def rows(html: str, offset: int, cutter: Cutter) -> list[Piece]:
    """Each piece holds a row's cells. Markup that docflow does not write gives no rows."""
    clean = _CLEANER.clean(html)
    stored, rebuilt = list(_outer_rows(html)), list(_outer_rows(clean))
    if len(stored) != len(rebuilt):
        return []
    cells = (Markup(clean[start + len("<tr>") : end - len("</tr>")]) for start, end in rebuilt)
    return [
        cutter.piece(content, offset + start, offset + end)
        for content, (start, end) in zip(cells, stored, strict=True)
    ]


def _outer_rows(html: str) -> Iterator[Span]:
    starts = []
    for tag in _ROW_TAG.finditer(html):
        if tag[0] == "<tr>":
            starts.append(tag.start())
        elif starts:
            start = starts.pop()
            if not starts:
                yield start, tag.end()
