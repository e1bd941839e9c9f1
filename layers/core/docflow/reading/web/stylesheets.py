"""The cascade, as far as exported documents use it: rules for one tag, class or id.

Word, Google Docs and most books say through a class that text is raised, struck or numbered.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_BRACE = re.compile(r"([^{}]*)([{}]|\Z)")
_SIMPLE_SELECTOR = re.compile(r"([\w-]*)([.#][\w-]+)?(\s*>\s*li::?before)?")
_DECLARATION = re.compile(r";\s*([\w-]+)\s*:\s*([^;!]*)")
_COUNTER = re.compile(r"counter\([^,()]*,\s*([a-z-]+)")
_SHORTHANDS = {"list-style-type": "list-style", "text-decoration-line": "text-decoration"}

Declarations = dict[str, str]


def parse_declarations(style: str) -> Declarations:
    found = _DECLARATION.findall(f";{style.lower()}")
    return {_SHORTHANDS.get(name, name): value.strip() for name, value in found}


class Stylesheets:
    def __init__(self, sheets: Iterable[str]) -> None:
        self._rules: defaultdict[str, dict[str, tuple[int, int, str]]] = defaultdict(dict)
        rules = (rule for sheet in sheets for rule in _unconditional_rules(sheet))
        for order, (selectors, body) in enumerate(rules):
            for selector in selectors.split(","):
                if simple := _SIMPLE_SELECTOR.fullmatch(selector.strip()):
                    self._add(simple, order, parse_declarations(body))
        self.ids = {key.partition("#")[2] for key in self._rules if "#" in key}

    def cascade(self, tag: str, classes: str, identifier: str) -> Declarations:
        names = ["", f"#{identifier}", *(f".{name}" for name in classes.split())]
        ranked = sorted(
            (rank, name)
            for key in (*names, *(tag + name for name in names))
            for name, rank in self._rules.get(key, {}).items()
        )
        return {name: value for (_, _, value), name in ranked}

    def _add(self, selector: re.Match[str], order: int, declared: Declarations) -> None:
        tag, name, marker = selector.groups("")
        if marker:
            counters = _COUNTER.findall(declared.get("content", ""))
            declared = {"list-style": counters[-1]} if counters else {}
        elif "none" in declared.get("list-style", ""):
            # A sheet that takes the numbers away nearly always draws its own.
            del declared["list-style"]
        weight = bool(tag) + {"": 0, ".": 2, "#": 4}[name[:1]]
        self._rules[tag.lower() + name].update(
            (key, (weight, order, value)) for key, value in declared.items()
        )


def _unconditional_rules(sheet: str) -> Iterator[tuple[str, str]]:
    """The selectors and body of each rule that is not inside another, such as `@media`."""
    opened: list[str] = []
    for text, brace in _BRACE.findall(_COMMENT.sub("", sheet)):
        if brace == "{":
            opened.append(text.rpartition(";")[2])
        elif opened:
            selectors = opened.pop()
            if not opened:
                yield selectors, text
