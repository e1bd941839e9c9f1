"""Interpret the nodes that show more than their text: tables, lists, form controls and MathML."""

import re

from selectolax.lexbor import LexborNode as Node

from docflow.text.numerals import numeral
from docflow.text.superscripts import subscript, superscript

_MAX_COLSPAN = 1000
_INTEGER = re.compile(r"\s*[-+]?\d{1,9}")
_LIST_TYPES = {
    **dict.fromkeys(("none", "disc", "circle", "square"), ""),
    **dict.fromkeys(("decimal", "decimal-leading-zero"), "1"),
    **dict.fromkeys(("lower-alpha", "lower-latin"), "a"),
    **dict.fromkeys(("upper-alpha", "upper-latin"), "A"),
    "lower-roman": "i",
    "upper-roman": "I",
}
# Google Docs writes an inner list beside the outer one, with its depth in a class.
_DEPTH_IN_CLASS = re.compile(r"\blst-kix_\w+-(\d)\b")


def children(node: Node, *tags: str) -> list[Node]:
    """Return the node's children that have one of these tags."""
    return [child for child in node.iter() if child.tag in tags]


def row_groups(table: Node) -> list[Node]:
    """Return a table's head, bodies and foot in that order, wherever they are written."""
    return [group for tag in ("thead", "tbody", "tfoot") for group in children(table, tag)]


def cell_spans(cell: Node, rows_left: int) -> tuple[int, int]:
    """Return a cell's rowspan and colspan. A rowspan ends with its row group, and 0 fills it."""
    attributes = cell.attributes
    if "rowspan" not in attributes and "colspan" not in attributes:
        return 1, 1
    rowspan = _integer(attributes.get("rowspan"), 1) or rows_left
    return min(rowspan, rows_left), min(_integer(attributes.get("colspan"), 1), _MAX_COLSPAN)


def is_header_row(group: Node, cells: list[Node]) -> bool:
    """Whether the row is in the head, or is all `<th>` apart from an empty corner cell."""
    return group.tag == "thead" or (
        any(cell.tag == "th" for cell in cells)
        and all(cell.tag == "th" or not cell.text().strip() for cell in cells[:1])
        and all(cell.tag == "th" for cell in cells[1:])
    )


def is_layout_table(table: Node) -> bool:
    """Whether the table only places things on the page, as in most newsletters and old sites."""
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


class HtmlListCounter:
    """Numbers the items of one list as a browser does."""

    def __init__(self, node: Node, list_style: str, depth: int) -> None:
        attributes = node.attributes
        stated = _DEPTH_IN_CLASS.search(attributes.get("class") or "")
        self.depth = int(stated[1]) + 1 if stated else depth
        default_type = (attributes.get("type") or "1") if node.tag == "ol" else ""
        self._type = _list_type(list_style, default_type)
        self._step = -1 if "reversed" in attributes else 1
        first = 1 if self._step == 1 else len(children(node, "li"))
        self._next = _integer(attributes.get("start"), first)

    def next_marker(self, item: Node, list_style: str) -> str:
        """Count the item and return its number, such as "3. ", or "" for a bullet."""
        number = _integer(item.attrs.get("value"), self._next)
        self._next = number + self._step
        if not (list_type := _list_type(list_style, self._type)):
            return ""
        text = _list_numeral(number, list_type.lower())
        return f"{text.upper() if list_type.isupper() else text}. "


def _list_type(list_style: str, default: str) -> str:
    return next((_LIST_TYPES[word] for word in list_style.split() if word in _LIST_TYPES), default)


def _list_numeral(number: int, list_type: str) -> str:
    if list_type != "a" or number < 1:
        return numeral(number, "lowerRoman" if list_type == "i" else "decimal")
    text = ""  # Browsers count aa, ab, ac, where Word counts aa, bb, cc.
    while number:
        number, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) + text
    return text


def control_text(node: Node) -> str:
    """Return what an `<input>` or a `<select>` shows."""
    attributes = node.attributes
    if node.tag == "select":
        options = node.css("option")
        is_open = "multiple" in attributes or _integer(attributes.get("size"), 1) > 1
        chosen = node.css("option[selected]") or (options if is_open else options[:1])
        return ", ".join(option.text().strip() for option in chosen)
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in attributes else "☐"
    if kind in ("hidden", "password"):
        return ""
    return next(filter(None, map(attributes.get, ("value", "placeholder", "alt"))), "")


def formula_text(node: Node) -> str:
    """Return a MathML formula on one line, as its author's TeX where that is given."""
    tex = node.css_first('annotation[encoding*="tex" i]')
    return ((tex.text() if tex else node.attrs.get("alttext")) or _linearize(node)).strip()


def _linearize(node: Node) -> str:
    parts = [_linearize(child) for child in node.iter() if child.is_element_node]
    match node.tag, parts:
        case "semantics", [shown, *_]:
            return shown
        case "msup" | "mover", [base, above]:
            return base + superscript(above)
        case "msub" | "munder", [base, below]:
            return base + subscript(below)
        case "msubsup" | "munderover", [base, below, above]:
            return base + subscript(below) + superscript(above)
        case "mfrac", [above, below]:
            return f"({above})/({below})"
        case "mroot", [radicand, *index]:
            return f"{superscript(''.join(index))}√({radicand})"
        case "msqrt", [_, *_]:
            return f"√({''.join(parts)})"
        case "mfenced" | "mtr" | "mtable", _:
            return f"({', '.join(parts)})"
    return "".join(parts) if parts else node.text().strip()


def _integer(attribute: str | None, default: int) -> int:
    digits = attribute and _INTEGER.match(attribute)
    return int(digits[0]) if digits else default
