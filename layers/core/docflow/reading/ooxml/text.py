"""The text of a DrawingML paragraph, as found on slides and in charts and diagrams."""

from collections.abc import Iterator

from docflow.reading.ooxml.equations import linear
from docflow.reading.ooxml.nodes import (
    Node,
    attribute,
    find_all,
    local_name,
    select_alternative,
    to_float,
)
from docflow.text.symbol_fonts import Run, joined, map_symbol_font


def paragraph_text(paragraph: Node) -> str:
    return joined(_runs(paragraph))


def body_text(node: Node | None) -> str:
    return "\n".join(filter(None, map(paragraph_text, find_all(node, ".//p"))))


def _runs(parent: Node) -> Iterator[Run]:
    for child in parent:
        match local_name(child):
            case "r" | "fld":
                fonts = (attribute(child, f"rPr/{kind}", "typeface") for kind in ("latin", "sym"))
                baseline = to_float((attribute(child, "rPr", "baseline") or "0").rstrip("%"))
                text = map_symbol_font(child.findtext("{*}t") or "", *fonts)
                yield text, (baseline > 0) - (baseline < 0)
            case "br":
                yield "\n", 0
            case "m":  # Here it wraps an equation; inside one it is a matrix.
                yield "".join(map(linear, child)), 0
            case "AlternateContent":
                yield from _runs(select_alternative(child))
