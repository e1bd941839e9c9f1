"""Give each node of a page its computed style. Nodes that are alike share one."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode as Node

from docflow.reading.web import dom
from docflow.reading.web.cascade import Block, Cascade, can_change, winning_values
from docflow.reading.web.computed_style import ComputedStyle, Inherited, compute_style, draws_strike
from docflow.reading.web.declarations import UNKNOWN, Declaration, Declared, parse_style
from docflow.reading.web.default_styles import (
    BLOCK_TAGS,
    DEFAULTS,
    PRESENTATIONAL_ATTRIBUTES,
    attribute_styles,
)
from docflow.reading.web.paint import (
    BODY_COLOR,
    HIDING_PROPERTIES,
    Paint,
    has_background,
    is_out_of_flow,
)
from docflow.reading.web.stylesheets import Stylesheet

_PSEUDO_ELEMENTS = ("before", "after", "marker")
_QUOTE_MARKS = {"before": {"content": "open-quote"}, "after": {"content": "close-quote"}}
_SCREEN_READER_CLASS = re.compile(r"(?<!\S)(?:sr-only|visually-?hidden|screen-reader-text)(?!\S)")
_CLIPPED = (("position", "absolute"), ("clip-path", "inset(50%)"))
_UNKNOWN_PAINT = (("background-color", UNKNOWN), ("font-size", UNKNOWN))


class _Inputs(NamedTuple):
    """All that a node's style depends on, apart from its parent."""

    tag: str
    blocks: tuple[Block, ...]
    inline: tuple[Declaration, ...]
    implied: tuple[tuple[str, str], ...]
    """By its attributes."""

    def declared(self) -> dict[str, str]:
        return {**dict(self.implied), **winning_values(self.blocks, inline=self.inline)}


class StyleResolver:
    """Computes the styles of one page. If it `lacks_sheet`, no colour is taken for granted."""

    def __init__(self, page: dom.Page, sheets: list[Stylesheet], lacks_sheet: bool) -> None:
        self.sheets = sheets
        self._lacks_sheet = lacks_sheet
        self._attributes = PRESENTATIONAL_ATTRIBUTES | ({"class", "id"} if lacks_sheet else set())
        self._is_quirky = dom.is_quirky(page)
        self._cascade = Cascade(page.root, sheets)
        self._matches = self._cascade.matches
        self.generates_content = any(
            block.selector.pseudo_element for blocks in self._matches.values() for block in blocks
        )
        self._parse_style = cache(parse_style)
        self._styles: dict[tuple[object, ...], ComputedStyle] = {}
        self._inherited: dict[Inherited, Inherited] = {}
        paint = Paint(color=None, background=None) if lacks_sheet else Paint()
        self.initial = compute_style("", {}, Inherited(paint))
        """The style of the root's parent."""
        if not page.tags.isdisjoint(("col", "colgroup")):
            self._paint_columns(page.root)

    def style(self, node: Node, parent: ComputedStyle) -> ComputedStyle:
        """Return the node's style in the page as it is loaded."""
        attributes, outer = node.attributes, id(parent.inherited)
        key = (
            node.tag_id,
            attributes.get("style"),
            self._matches.get(node.mem_id) if self._matches else None,
            self._attributes.isdisjoint(attributes)
            or tuple([pair for pair in attributes.items() if pair[0] in self._attributes]),
            outer,
        )
        if (style := self._styles.get(key)) is None:
            inputs = self._inputs(node, attributes)
            # Many `style` attributes differ in nothing that matters.
            if (style := self._styles.get((inputs, outer))) is None:
                style = self._styles[inputs, outer] = self._compute(inputs, {}, parent)
            self._styles[key] = style
        return style

    def revealed(self, node: Node, style: ComputedStyle, parent: ComputedStyle) -> ComputedStyle:
        """Return the style that the node has with nothing hiding it."""
        if (style,) not in self._styles:
            inputs, paint = self._inputs(node, node.attributes), style.inherited.paint
            changes = dict.fromkeys(HIDING_PROPERTIES.intersection(style.declared), UNKNOWN)
            changes["visibility"] = "inherit"
            if style.display == "none":
                changes["display"] = DEFAULTS.get(inputs.tag, {}).get("display", "inline")
            if paint.is_too_small:
                changes["font-size"] = UNKNOWN
            if paint.blends_in:
                changes["text-fill-color"] = UNKNOWN
            self._styles[style,] = self._compute(inputs, changes, parent)
        return self._styles[style,]

    def other_states(
        self, node: Node, parent: ComputedStyle, runs_scripts: bool
    ) -> Iterator[ComputedStyle]:
        """Yield the node's style without the rules for a state, and with each that could apply."""
        inputs = self._inputs(node, node.attributes)
        lasting = tuple(block for block in inputs.blocks if not can_change(block, runs_scripts))
        if lasting != inputs.blocks:
            yield self._compute(inputs._replace(blocks=lasting), {}, parent)
        for block in self._cascade.possible_matches.get(node.mem_id, ()):
            if can_change(block, runs_scripts):
                yield self._compute(inputs, winning_values([block], inline=inputs.inline), parent)

    def _paint_columns(self, root: Node) -> None:
        """Give rows a background that is not known if their table paints any of its columns."""
        for table in root.css("table"):
            groups = dom.children(table, "colgroup")
            columns = [each for group in groups for each in (group, *dom.children(group, "col"))]
            if any(has_background(self._inputs(c, c.attributes).declared()) for c in columns):
                for rows in dom.children(table, "thead", "tbody", "tfoot"):
                    rows.attrs["background"] = "columns"

    def _inputs(self, node: Node, attributes: dict[str, str | None]) -> _Inputs:
        tag = dom.tag_name(node)
        implied = tuple(attribute_styles(tag, attributes))
        if self._lacks_sheet and ("class" in attributes or "id" in attributes):
            is_clipped = _SCREEN_READER_CLASS.search(attributes.get("class") or "")
            implied = (_CLIPPED if is_clipped else _UNKNOWN_PAINT) + implied
        if tag == "table" and self._is_quirky:
            implied += (("font-size", "medium"), ("color", BODY_COLOR))
        inline = self._parse_style(attributes.get("style") or "")
        return _Inputs(tag, self._matches.get(node.mem_id, ()), inline, implied)

    def _compute(self, inputs: _Inputs, changes: Declared, parent: ComputedStyle) -> ComputedStyle:
        declared = {**inputs.declared(), **changes}
        pseudo_elements = _pseudo_elements(inputs)
        if any(is_out_of_flow(each) and has_background(each) for each in pseudo_elements.values()):
            declared["background-color"] = UNKNOWN
        is_inline = inputs.tag not in BLOCK_TAGS or declared.get("display") == "inline-block"
        if is_inline and any(map(draws_strike, pseudo_elements.values())):
            declared["text-decoration"] = "line-through"
        style = compute_style(inputs.tag, declared, parent.inherited)
        # Equal values are one object, whose identity is a quick key.
        style.inherited = self._inherited.setdefault(style.inherited, style.inherited)
        for name, own in pseudo_elements.items():
            setattr(style, name, compute_style(f"::{name}", own, style.inherited))
        return style


def _pseudo_elements(inputs: _Inputs) -> dict[str, Declared]:
    """Return the declarations of each pseudo-element that the node has."""
    defaults = _QUOTE_MARKS if inputs.tag == "q" else {}
    if not (defaults or inputs.blocks):
        return {}
    found = {
        name: {**defaults.get(name, {}), **winning_values(inputs.blocks, name)}
        for name in _PSEUDO_ELEMENTS
    }
    return {
        name: own
        for name, own in found.items()
        if own.get("content", "none") not in ("none", "normal") and own.get("display") != "none"
    }
