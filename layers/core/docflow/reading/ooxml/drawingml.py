"""Read DrawingML text, which is the text of shapes, slides, charts and diagrams."""

from collections.abc import Iterator, Sequence

from docflow.model.elements import Category, Element
from docflow.reading.ooxml.blocks import STRUCK, Block
from docflow.reading.ooxml.equations import equation_text
from docflow.reading.ooxml.nodes import (
    Node,
    attribute,
    find,
    find_all,
    local_name,
    select_alternative,
    to_float,
    to_int,
)
from docflow.text.numerals import numeral
from docflow.text.superscripts import TextRun, join_runs
from docflow.text.symbol_fonts import checkbox_bullet, map_symbol_font

_BULLETS = ("{*}buNone", "{*}buChar", "{*}buBlip", "{*}buAutoNum")
_FORMATS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "{} -"}


def read_paragraphs(body: Node | None, inherited: Sequence[Node | None] = ()) -> Iterator[Block]:
    """Yield a text body's paragraphs, with the bullets and numbers that they have or inherit.

    `inherited` holds the list styles that apply after the body's own, nearest first.
    """
    styles = [find(body, "lstStyle"), *inherited]
    counts: dict[int, tuple[tuple[str, int], int]] = {}
    for node in find_all(body, "p"):
        if not (text := _paragraph_text(node)):
            continue
        level = max(to_int(attribute(node, "pPr", "lvl")), 0) + 1
        layers = [find(node, "pPr"), *(find(style, f"lvl{level}pPr") for style in styles)]
        bullet = _first_stated(layers, *_BULLETS)
        # Any paragraph ends the numbering of deeper ones, and of its own level unless it continues.
        last_scheme, last_number = counts.get(level, (None, 0))
        counts = {outer: count for outer, count in counts.items() if outer < level}
        label = ""
        if bullet is not None and local_name(bullet) == "buAutoNum":
            scheme = style, start = bullet.get("type", ""), to_int(bullet.get("startAt"), 1)
            counts[level] = scheme, last_number + 1 if scheme == last_scheme else start
            form = next((form for end, form in _PUNCTUATION.items() if style.endswith(end)), "{}")
            label = form.format(numeral(counts[level][1], _number_format(style)))
        elif bullet is not None and local_name(bullet) == "buChar":
            font = attribute(_first_stated(layers, "{*}buFont"), ".", "typeface")
            label = checkbox_bullet(bullet.get("char", ""), font)
        if bullet is not None and local_name(bullet) != "buNone":
            yield Element(Category.LIST_ITEM, text, level, marker=label and f"{label} ")
        elif find(node, "m") is not None and find(node, "r") is None:
            yield Element(Category.FORMULA, text)
        else:
            yield text
    if any(run.get("strike", "noStrike") != "noStrike" for run in find_all(body, "p/r/rPr")):
        yield STRUCK


def _number_format(scheme: str) -> str:
    return next((name for start, name in _FORMATS.items() if scheme.startswith(start)), "decimal")


def _first_stated(layers: list[Node | None], *tags: str) -> Node | None:
    """Return the first element with one of these tags, searching the layers in order."""
    stated = (layer.iterchildren(*tags) for layer in layers if layer is not None)
    return next((node for nodes in stated for node in nodes), None)


def _paragraph_text(paragraph: Node) -> str:
    return join_runs(_runs(paragraph))


def body_text(node: Node | None) -> str:
    """Return the text of all paragraphs under a node, one to a line."""
    return "\n".join(filter(None, map(_paragraph_text, find_all(node, ".//p"))))


def _runs(parent: Node) -> Iterator[TextRun]:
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
                yield "".join(map(equation_text, child)), 0
            case "AlternateContent":
                yield from _runs(select_alternative(child))
