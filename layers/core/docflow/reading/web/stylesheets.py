"""Parse a style sheet into the rules that apply on a wide screen.

tinycss2 is pure Python and takes about a second for a megabyte, so nothing is parsed twice, and a
rule's declarations are parsed only when a page may use them.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

import tinycss2
from tinycss2.ast import Node as Token

from docflow.reading.source import too_deep
from docflow.reading.web.conditions import container_applies, is_supported, media_applies
from docflow.reading.web.declarations import (
    BULK,
    VARIABLE_USE,
    Declaration,
    declarations_in,
)
from docflow.reading.web.selectors import Selector, parse_selectors, split_at_commas

Layer = tuple[str, ...]
"""The names of a cascade layer and of those around it, outermost first."""

_CONDITIONS = {"media": media_applies, "supports": is_supported, "container": container_applies}
_PSEUDO_ELEMENTS = ("", "before", "after", "marker")
_STRING_OR_PARENT = re.compile(r"""("(?:[^"\\]|\\.)*"|\\.)|&""")
_MAX_NESTED_SELECTOR_CHARS = 20_000


@dataclass(frozen=True, eq=False)
class Rule:
    """A block of declarations, with its place in its sheet."""

    content: list[Token]
    layer: Layer
    position: int

    @cached_property
    def declarations(self) -> list[Declaration]:
        """The declarations that can change a page's text."""
        return list(declarations_in(_parse_block(self.content)))


class Stylesheet:
    """The rules of one sheet. It does not depend on any page."""

    def __init__(self, css: str) -> None:
        self.rules: defaultdict[str, list[tuple[Selector, Rule]]] = defaultdict(list)
        """By the last key of their selector, or under "" if it has none."""
        self.layers: dict[Layer, None] = {}
        """In the order of their first mention."""
        self.imports: list[str] = []
        self.counter_styles: dict[str, dict[str, list[Token]]] = {}
        """The descriptors of each `@counter-style`."""
        css = BULK.sub("", css)
        self.used_variables = frozenset(VARIABLE_USE.findall(css))
        self._position = 0
        self._add_all(tinycss2.parse_stylesheet(css, skip_comments=True), (), [])

    def _add_all(self, items: list[Token], layer: Layer, parent: list[Token]) -> None:
        for item in items:
            if item.type == "qualified-rule":
                prelude = _nested(item.prelude, parent) if parent else item.prelude
                self._add_rule(prelude, item.content, layer)
            elif item.type == "at-rule":
                self._add_at_rule(item, layer, parent)

    def _add_rule(self, prelude: list[Token], content: list[Token], layer: Layer) -> None:
        self._position += 1
        rule = Rule(content, layer, self._position)
        for selector in parse_selectors(prelude):
            if selector.pseudo_element in _PSEUDO_ELEMENTS:
                self.rules[selector.keys[-1] if selector.keys else ""].append((selector, rule))
        if any(token.type == "{} block" for token in content):
            self._add_all(_parse_block(content), layer, prelude)

    def _add_at_rule(self, rule: Token, layer: Layer, parent: list[Token]) -> None:
        keyword = rule.lower_at_keyword
        words = [token for token in rule.prelude if token.type != "whitespace"]
        if keyword == "import" and words:
            self._add_import(*words)
        elif keyword == "counter-style" and rule.content:
            self.counter_styles[tinycss2.serialize(words)] = {
                item.lower_name: [token for token in item.value if token.type != "whitespace"]
                for item in _parse_block(rule.content)
                if item.type == "declaration"
            }
        elif keyword == "layer":
            outer = layer
            for name in tinycss2.serialize(words).split(","):
                layer = (*outer, *(name or str(self._position)).split("."))
                self.layers.update((layer[: end + 1], None) for end in range(len(layer)))
            self._add_group(rule.content, layer, parent)
        elif keyword == "scope" and words and words[0].type == "() block":
            self._add_all(_parse_block(rule.content or []), layer, words[0].content)
        elif keyword in _CONDITIONS and _CONDITIONS[keyword](rule.prelude):
            self._add_group(rule.content, layer, parent)

    def _add_group(self, content: list[Token] | None, layer: Layer, parent: list[Token]) -> None:
        """Add the content of an at-rule, which inside a rule may be bare declarations."""
        if content and parent:
            self._add_rule(parent, content, layer)
        elif content:
            self._add_all(_parse_block(content), layer, [])

    def _add_import(self, address: Token, *conditions: Token) -> None:
        if address.type == "function" and address.arguments:
            address = address.arguments[0]
        media = [each for each in conditions if not each.serialize().startswith(("layer", "supp"))]
        if address.type in ("string", "url") and media_applies(media):
            self.imports.append(address.value)


parse_stylesheet = lru_cache(maxsize=32)(Stylesheet)
"""Parses a sheet once, since the chapters of a book share theirs."""


def _parse_block(content: list[Token]) -> list[Token]:
    items: list[Token] = tinycss2.parse_blocks_contents(content, skip_comments=True)
    return items


def _nested(prelude: list[Token], parent: list[Token]) -> list[Token]:
    """Return a nested rule's selectors with those of the rule around it in the place of `&`."""
    outer = tinycss2.serialize(parent).strip()
    selectors = []
    for tokens in split_at_commas(prelude):
        inner = tinycss2.serialize(tokens).strip()
        inner = inner if "&" in inner else f"& {inner}"
        if len(outer) * inner.count("&") > _MAX_NESTED_SELECTOR_CHARS:
            raise too_deep()
        if inner.startswith("&") and "," not in outer:  # This keeps the outer selector's keys.
            inner = outer + inner[1:]
        selectors.append(_STRING_OR_PARENT.sub(lambda found: found[1] or f":is({outer})", inner))
    tokens = tinycss2.parse_component_value_list(",".join(selectors), skip_comments=True)
    return list(tokens)
