"""The shape of a `<table>`: its rows as shown, its header, and whether it is a table at all."""

from selectolax.lexbor import LexborNode as Node

from docflow.reading.web.computed_style import children, integer

_WIDEST_SPAN = 1000


def row_groups(table: Node) -> list[Node]:
    """The head comes first and the foot last, wherever they are written."""
    return [group for tag in ("thead", "tbody", "tfoot") for group in children(table, tag)]


def spans(cell: Node, rows_left: int) -> tuple[int, int]:
    """Rows and columns. A span ends with its group of rows, and 0 means just that."""
    attributes = cell.attributes
    if "rowspan" not in attributes and "colspan" not in attributes:
        return 1, 1
    rowspan = integer(attributes.get("rowspan"), 1) or rows_left
    return min(rowspan, rows_left), min(integer(attributes.get("colspan"), 1), _WIDEST_SPAN)


def is_header(group: Node, cells: list[Node]) -> bool:
    """The corner cell of a header is often an empty `<td>`."""
    return group.tag == "thead" or (
        any(cell.tag == "th" for cell in cells)
        and all(cell.tag == "th" or not cell.text().strip() for cell in cells[:1])
        and all(cell.tag == "th" for cell in cells[1:])
    )


def is_layout(table: Node) -> bool:
    """Whether it only places things on the page, as in most newsletters and old sites."""
    groups = row_groups(table)
    rows = [row for group in groups for row in children(group, "tr")]
    is_column = all(len(children(row, "td", "th")) <= 1 for row in rows)
    if table.attrs.get("role") in ("presentation", "none"):
        # Receipts are marked so too, and their rows matter.
        return is_column or any(group.css_first("table, h1, h2, h3") for group in groups)
    if is_column and len(rows) <= 1:
        return True
    signs = "table, h1, h2, h3, p + p" if is_column else ":is(h1, h2, h3) + :is(p, div, ul, ol)"
    has_signs = any(group.css_first(signs) for group in groups)
    return has_signs and not any(children(row, "th") for row in rows)
