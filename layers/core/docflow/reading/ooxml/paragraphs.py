"""A shape's paragraphs, with the bullets and numbers that they have or inherit."""

from collections.abc import Iterator, Sequence

from docflow.model.elements import Category
from docflow.reading.ooxml.blocks import STRUCK, Block, Paragraph
from docflow.reading.ooxml.nodes import (
    Node,
    attribute,
    find,
    find_all,
    local_name,
    to_int,
)
from docflow.reading.ooxml.text import paragraph_text
from docflow.text.numerals import numeral
from docflow.text.symbol_fonts import checkbox_bullet

_BULLETS = ("{*}buNone", "{*}buChar", "{*}buBlip", "{*}buAutoNum")
_FORMATS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "{} -"}


def paragraphs(body: Node | None, inherited: Sequence[Node | None] = ()) -> Iterator[Block]:
    """`inherited` are the list styles behind the shape's own, nearest first."""
    styles = [find(body, "lstStyle"), *inherited]
    counts: dict[int, tuple[tuple[str, int], int]] = {}
    for node in find_all(body, "p"):
        if not (text := paragraph_text(node)):
            continue
        level = max(to_int(attribute(node, "pPr", "lvl")), 0) + 1
        layers = [find(node, "pPr"), *(find(style, f"lvl{level}pPr") for style in styles)]
        bullet = _nearest(layers, *_BULLETS)
        # Any paragraph ends the numbering of deeper ones, and of its own level unless it continues.
        last_scheme, last_number = counts.get(level, (None, 0))
        counts = {outer: count for outer, count in counts.items() if outer < level}
        if bullet is not None and local_name(bullet) == "buAutoNum":
            scheme = style, start = bullet.get("type", ""), to_int(bullet.get("startAt"), 1)
            counts[level] = scheme, last_number + 1 if scheme == last_scheme else start
            form = next((form for end, form in _PUNCTUATION.items() if style.endswith(end)), "{}")
            text = f"{form.format(numeral(counts[level][1], _number_format(style)))} {text}"
        elif bullet is not None and local_name(bullet) == "buChar":
            font = attribute(_nearest(layers, "{*}buFont"), ".", "typeface")
            text = f"{checkbox_bullet(bullet.get('char', ''), font)} {text}".lstrip()
        if bullet is not None and local_name(bullet) != "buNone":
            yield Paragraph(text, Category.LIST_ITEM, level)
        elif find(node, "m") is not None and find(node, "r") is None:
            yield Paragraph(text, Category.FORMULA)
        else:
            yield Paragraph(text)
    if any(run.get("strike", "noStrike") != "noStrike" for run in find_all(body, "p/r/rPr")):
        yield STRUCK


def _number_format(scheme: str) -> str:
    return next((name for start, name in _FORMATS.items() if scheme.startswith(start)), "decimal")


def _nearest(layers: list[Node | None], *tags: str) -> Node | None:
    stated = (layer.iterchildren(*tags) for layer in layers if layer is not None)
    return next((node for nodes in stated for node in nodes), None)
