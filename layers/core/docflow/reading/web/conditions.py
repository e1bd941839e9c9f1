"""Evaluate `@media` and `@supports` as a desktop browser with a wide window does."""

import operator
import re
from collections.abc import Callable

import tinycss2
from tinycss2.ast import Node as Token

from docflow.reading.web.declarations import WINDOW_HEIGHT, WINDOW_WIDTH, pixels
from docflow.reading.web.selectors import split_at_commas

_MEASURES = {
    **dict.fromkeys(("width", "inline-size"), WINDOW_WIDTH),
    "height": WINDOW_HEIGHT,
    "aspect-ratio": WINDOW_WIDTH / WINDOW_HEIGHT,
    "resolution": 96,
    "pixel-ratio": 1,
    "color": 8,
}
_KEYWORDS = {
    **dict.fromkeys(("hover", "any-hover"), "hover"),
    **dict.fromkeys(("pointer", "any-pointer"), "fine"),
    "orientation": "landscape",
    "prefers-color-scheme": "light",
}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}
_COMPARISON = re.compile("([<>]=?|=)")
_BOUND = re.compile(r"(min|max)-([\w-]+):")
_NOISE = re.compile(r"-webkit-|device-|\s|/\*\*/")
_RATIO = re.compile(r"(\d{1,9})/([1-9]\d{0,8})")
_OTHER_BROWSER = re.compile(r"-(moz|ms|o|apple)-|-webkit-touch-callout")


def media_applies(queries: str | list[Token]) -> bool:
    """Whether a list of media queries is empty, or holds one that is true."""
    tokens = tinycss2.parse_component_value_list(queries) if isinstance(queries, str) else queries
    return any(_holds(query, _media_term) for query in split_at_commas(tokens) or [[]])


def container_applies(query: list[Token]) -> bool:
    """Whether a container query is true of a container that fills the window."""
    return _holds(query, lambda term: term.type == "ident" or _media_term(term))


def is_supported(condition: list[Token]) -> bool:
    """Whether a feature query is true, if all is supported that has no other browser's prefix."""
    return _holds(condition, lambda term: not _OTHER_BROWSER.search(term.serialize()))


def _holds(tokens: list[Token], test: Callable[[Token], bool]) -> bool:
    """Evaluate terms that are joined by `and`, `or` and `not`."""
    words, results = set(), []
    for token in tokens:
        if token.type == "ident" and token.lower_value in ("and", "or", "not", "only"):
            words.add(token.lower_value)
        elif token.type == "() block" and any(t.type == "() block" for t in token.content):
            results.append(_holds(token.content, test))
        elif token.type != "whitespace":
            results.append(test(token))
    return (any(results) if "or" in words else all(results)) != ("not" in words)


def _media_term(term: Token) -> bool:
    if term.type != "() block":
        return term.type == "ident" and term.lower_value in ("all", "screen")
    text = _NOISE.sub("", tinycss2.serialize(term.content).lower())
    name, _, value = text.partition(":")
    if not value and not _COMPARISON.search(text):
        return name in _KEYWORDS or name in _MEASURES
    if value.isalpha() or value == "no-preference":
        return value == _KEYWORDS.get(name, "no-preference" if "prefers" in name else "none")
    text = _BOUND.sub(lambda bound: bound[2] + (">=" if bound[1] == "min" else "<="), text)
    parts = _COMPARISON.split(text.replace(":", "="))
    sides = [_measure(side) for side in parts[::2]]
    return all(
        left is not None and right is not None and _COMPARISONS[sign](left, right)
        for left, sign, right in zip(sides, parts[1::2], sides[1:], strict=False)
    )


def _measure(text: str) -> float | None:
    if ratio := _RATIO.fullmatch(text):
        return int(ratio[1]) / int(ratio[2])
    return _MEASURES.get(text) or pixels(text.replace("dpi", "").replace("dppx", "in"))
