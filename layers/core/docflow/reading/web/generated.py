"""Produce the text that a style sheet adds: list markers, and `content` before and after a node."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import tinycss2
from selectolax.lexbor import LexborNode as Node
from tinycss2.ast import Node as Token

from docflow.model.errors import Rejected
from docflow.reading.web import dom
from docflow.reading.web.computed_style import ComputedStyle, apply_symbol_font, list_marker
from docflow.reading.web.counter_styles import CounterStyles
from docflow.reading.web.paint import is_out_of_flow
from docflow.reading.web.stylesheets import Stylesheet
from docflow.text.symbol_fonts import CHECK_MARKS

_LIST_ITEM = "list-item"
_COUNTER_CHANGE = re.compile(r"(?:reversed\()?([^\W\d][\w-]*)\)?(?:\s+([-+]?\d{1,9}))?")
_PRIVATE_USE = re.compile("[\ud800-\uf8ff\U000f0000-\U0010ffff]")
_DEFAULT_QUOTES = ["“", "”", "‘", "’"]
_NO_MARKER_TYPE = ("inside", "outside", "initial", "inherit", "unset", "revert", "unknown")
_SIGNS = frozenset("$¢£¥€₹%<>≤≥±~≈")
_DASHES = frozenset("-−")
_MAX_GENERATED_CHARS = 5_000_000
"""In one page. Each node that a rule matches repeats its text."""


@dataclass
class _Counter:
    scope: int
    """The `mem_id` of the node within which it counts."""
    value: int
    step: int = 1


class GeneratedContent:
    """The counters and the open quotation marks of one page. Nodes are given in reading order."""

    def __init__(self, sheets: Iterable[Stylesheet]) -> None:
        own = {name: style for sheet in sheets for name, style in sheet.counter_styles.items()}
        self._styles = CounterStyles(own)
        self._counters: defaultdict[str, list[_Counter]] = defaultdict(list)
        self._quote_depth = 0
        self._generated_chars = 0

    def count(self, style: ComputedStyle, parent: Node) -> None:
        """Reset, increment and set the counters that a node names."""
        for change in ("reset", "increment", "set") if style.counts else ():
            for name, number in _COUNTER_CHANGE.findall(
                style.declared.get(f"counter-{change}", "")
            ):
                if name == "none" or (name, change) == (_LIST_ITEM, "increment"):
                    continue
                counters = self._in_scope(name, parent)
                if change == "increment":
                    counters[-1].value += int(number or 1)
                elif change == "set" or name == _LIST_ITEM or counters[-1].scope == parent.mem_id:
                    counters[-1].value = int(number or 0)
                else:
                    counters.append(_Counter(parent.mem_id, int(number or 0)))

    def start_list(self, node: Node) -> None:
        """Start counting the items of a list."""
        step = -1 if "reversed" in node.attrs else 1
        first = 1 if step == 1 else len(dom.children(node, "li"))
        start = dom.integer(node.attrs.get("start"), first)
        self._live(_LIST_ITEM, node).append(_Counter(node.mem_id, start - step, step))

    def list_item(self, item: Node, style: ComputedStyle) -> tuple[str, str]:
        """Count an item. Return its number, such as "3. ", and the text that is put before it."""
        self.count(style, item.parent or item)
        marker = self._marker(item, style)
        before = self.text(item, style.before) if style.before else ""
        if style.before and not list_marker(marker) and _is_marker(before, style.before, marker):
            marker, before = before, ""
        return "" if style.hides_text else list_marker(marker), before

    def _marker(self, item: Node, style: ComputedStyle) -> str:
        counter = self._in_scope(_LIST_ITEM, item.parent or item)[-1]
        counter.value = dom.integer(item.attrs.get("value"), counter.value + counter.step)
        if style.display != "list-item":
            return ""
        if style.marker:
            return self.text(item, style.marker)
        for token in _tokens(style.inherited.list_style):
            if token.type == "string":
                return _PRIVATE_USE.sub("", token.value)
            if token.type == "ident" and token.lower_value not in _NO_MARKER_TYPE:
                return self._styles.marker(counter.value, token.value)
        return ""

    def text(self, node: Node, style: ComputedStyle) -> str:
        """Return the text of a node's pseudo-element, or "" for an icon or an ornament."""
        self.count(style, node)
        self._generated_chars += len(style.declared["content"])
        if self._generated_chars > _MAX_GENERATED_CHARS:
            raise Rejected("too-large", "The page's styles add megabytes of text. Remove them.")
        tokens = _tokens(style.declared["content"])
        end = tokens.index("/") if "/" in tokens else len(tokens)
        shown, alternative = (
            "".join([self._part(token, node, style) for token in part])
            for part in (tokens[:end], tokens[end + 1 :])
        )
        if style.inherited.symbol_font:
            shown = apply_symbol_font(shown, style.inherited.symbol_font)
        shown = "" if style.inherited.is_icon_font else _PRIVATE_USE.sub("", shown)
        stands_apart = style.is_block or is_out_of_flow(style.declared)
        has_meaning = dom.is_wordy(shown) or shown.strip() in CHECK_MARKS | _SIGNS | _DASHES
        is_ornament = stands_apart and not has_meaning
        return "" if style.hides_text or is_ornament else shown or alternative

    def _part(self, token: Token, node: Node, style: ComputedStyle) -> str:
        if token.type == "string":
            return str(token.value)
        if token.type == "ident" and token.lower_value.endswith("-quote"):
            return self._quote_mark(token.lower_value, style.inherited.quotes)
        if token.type != "function":
            return ""
        match token.lower_name, [t.value for t in token.arguments if t.type in ("ident", "string")]:
            case "attr", [name, *_] if "placeholder" not in name:
                return node.attributes.get(name.lower()) or ""
            case "counter", [name, *kind]:
                value = self._in_scope(name, node)[-1].value
                return self._styles.number(value, kind[0] if kind else "decimal")
            case "counters", [name, separator, *kind]:
                values = (counter.value for counter in self._in_scope(name, node))
                numbers = (self._styles.number(n, kind[0] if kind else "decimal") for n in values)
                return str(separator).join(numbers)
        return ""

    def _quote_mark(self, keyword: str, quotes: str) -> str:
        marks = [token.value for token in _tokens(quotes) if token.type == "string"]
        marks = marks if len(marks) > 1 else ["", ""] if quotes == "none" else _DEFAULT_QUOTES
        is_closing = "close" in keyword
        depth = self._quote_depth - is_closing
        self._quote_depth = max(depth + (not is_closing), 0)
        if keyword.startswith("no-") or depth < 0:
            return ""
        return str(marks[2 * min(depth, len(marks) // 2 - 1) + is_closing])

    def _live(self, name: str, node: Node) -> list[_Counter]:
        """Return the counters of one name whose scope holds the node, outermost first."""
        counters = self._counters[name]
        while counters and all(outer.mem_id != counters[-1].scope for outer in dom.lineage(node)):
            counters.pop()
        return counters

    def _in_scope(self, name: str, node: Node) -> list[_Counter]:
        """Return the live counters of one name, after starting one if there is none."""
        if not (counters := self._live(name, node)):
            counters.append(_Counter(node.mem_id, 0))
        return counters


def _is_marker(text: str, style: ComputedStyle, bullet: str) -> bool:
    """Whether the text before a list item is its number or its bullet, and no sign of its value."""
    if (mark := text.strip()) in _DASHES:
        is_apart = text != mark or style.gaps[1] or is_out_of_flow(style.declared)
        return is_apart and not bullet
    return "counter" in style.declared["content"] or (len(mark) == 1 and mark not in _SIGNS)


@lru_cache(maxsize=1024)
def _tokens(value: str) -> list[Token]:
    tokens = tinycss2.parse_component_value_list(value, skip_comments=True)
    return [token for token in tokens if token.type != "whitespace"]
