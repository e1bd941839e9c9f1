"""Parse CSS, and apply the cascade to the rules for one tag, class or id.

That is as much as exported documents use. Word, Google Docs and most books say through a class that
text is raised, struck or numbered. tinycss2 is pure Python and takes about a second for a megabyte,
so nothing is parsed twice.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

import tinycss2
from tinycss2.ast import Node as Token

Declarations = dict[str, str]
"""Property names and values, in lower case."""

_SIMPLE_SELECTOR = re.compile(r"([\w-]*)([.#][\w-]+)?(\s*>\s*li::?before)?")
_SPECIFICITY = {"": 0, ".": 2, "#": 4}
_COUNTER = re.compile(r"counter\([^,()]*,\s*([a-z-]+)")
_SHORTHANDS = {"list-style-type": "list-style", "text-decoration-line": "text-decoration"}
_BASE64_PAYLOAD = re.compile(r";base64,[A-Za-z0-9+/=]+")
# This matches a style that has no semicolon inside a string, brackets or a comment.
_SPLITTABLE = re.compile(r"""(?:[^"'(\[{*\\]+|"[^";\\]*"|'[^';\\]*'|\([^;()"'\\]*\))*+""")


def parse_declarations(style: str) -> Declarations:
    """Parse a `style` attribute."""
    # Exports combine a few declarations in many ways, so each is cached by itself.
    parts = style.split(";") if _SPLITTABLE.fullmatch(style) else [_BASE64_PAYLOAD.sub("", style)]
    return {name: value for part in parts for name, value in _parse_cached(part).items()}


class Stylesheets:
    """The rules of a page's style sheets that name one tag, class or id."""

    def __init__(self, sheets: Iterable[str]) -> None:
        self._rules: defaultdict[str, dict[str, tuple[int, int, str]]] = defaultdict(dict)
        """For each selector and property: the specificity, the rule's position and the value."""
        rules = (rule for sheet in sheets for rule in _parse_sheet(sheet))
        for position, (selector, declared) in enumerate(rules):
            self._add(selector, position, declared)
        self.ids = {key.partition("#")[2] for key in self._rules if "#" in key}

    def cascade(self, tag: str, classes: str, identifier: str) -> Declarations:
        """Return the winning value of each property for a node with this tag, classes and id."""
        names = ["", f"#{identifier}", *(f".{name}" for name in classes.split())]
        ranked = sorted(
            (rank, name)
            for key in (*names, *(tag + name for name in names))
            for name, rank in self._rules.get(key, {}).items()
        )
        return {name: value for (_, _, value), name in ranked}

    def _add(self, selector: re.Match[str], position: int, declared: Declarations) -> None:
        tag, name, before_item = selector.groups("")
        if before_item:
            counters = _COUNTER.findall(declared.get("content", ""))
            declared = {"list-style": counters[-1]} if counters else {}
        specificity = bool(tag) + _SPECIFICITY[name[:1]]
        self._rules[tag.lower() + name].update(
            (key, (specificity, position, value))
            for key, value in declared.items()
            # A sheet that takes a list's numbers away nearly always draws its own.
            if not (key == "list-style" and "none" in value)
        )


@lru_cache(maxsize=32)  # The chapters of a book share their sheets.
def _parse_sheet(sheet: str) -> list[tuple[re.Match[str], Declarations]]:
    """Return each simple selector with its declarations. At-rules such as `@media` are skipped."""
    rules = []
    # Embedded fonts and pictures are most of a saved page's CSS, and say nothing about its text.
    for rule in tinycss2.parse_stylesheet(_BASE64_PAYLOAD.sub("", sheet), skip_comments=True):
        if rule.type == "qualified-rule" and (selectors := list(_simple_selectors(rule.prelude))):
            declared = _parse_block(rule.content)
            rules += [(selector, declared) for selector in selectors]
    return rules


def _simple_selectors(prelude: list[Token]) -> Iterator[re.Match[str]]:
    for _, tokens in groupby(prelude, lambda token: token == ","):
        if selector := _SIMPLE_SELECTOR.fullmatch(tinycss2.serialize(tokens).strip()):
            yield selector


def _parse_block(block: str | list[Token]) -> Declarations:
    return {
        _SHORTHANDS.get(item.lower_name, item.lower_name): tinycss2.serialize(item.value)
        .strip()
        .lower()
        for item in tinycss2.parse_blocks_contents(block, skip_comments=True)
        if item.type == "declaration"
    }


_parse_cached = lru_cache(maxsize=4096)(_parse_block)
