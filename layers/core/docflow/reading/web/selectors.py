"""Prepare a rule's selectors for the HTML parser's engine, which does the matching.

The engine gives no specificity, and knows no pseudo-element and few states. A selector that names a
state, such as `:hover` or `.open`, also gets a second form that supposes the state.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

import tinycss2
from tinycss2.ast import Node as Token

Specificity = tuple[int, int, int]


class Trigger(Enum):
    """What brings about the state that a selector names."""

    USER = auto()
    SCRIPT = auto()


class Selector(NamedTuple):
    """One complex selector."""

    query: str
    specificity: Specificity
    pseudo_element: str
    keys: tuple[str, ...]
    """What the subject or an ancestor of it must have: `p`, `.a`, `#b`, `[c` or `[c=d`."""
    sibling_keys: tuple[str, ...]
    trigger: Trigger | None
    supposes_state: bool
    """Its states are taken to hold. Otherwise they are as in a page that has just loaded."""


_ALWAYS, _NEVER = ":is(*)", ":not(*)"
_USER_STATES = {
    **dict.fromkeys(("hover", "active", "focus", "focus-within", "focus-visible"), _NEVER),
    **dict.fromkeys(("target", "popover-open", "modal"), _NEVER),
    "checked": ":checked",
    "open": "[open]",
}
_STATE_CLASS = re.compile(
    r"(?:.*[-_])?(?:active|open|opened|expanded|collapsed|selected|current|revealed|animated|js)"
    r"|(?:is-|js-|has-|.*--)?(?:show|shown|showing|visible|in|on|checked|loaded|ready|toggled"
    r"|closed|inactive|in-?view|appear|animate)",
    re.IGNORECASE,
)
_STATE_ATTRIBUTE = re.compile(r"aria-(expanded|selected|pressed)|data-(state|open|active|show)")
_PSEUDO_CLASSES = {
    **dict.fromkeys(("scope", "host"), ":root"),
    "defined": _ALWAYS,
    "visited": _NEVER,
}
_ONE_COLON_PSEUDO_ELEMENTS = ("before", "after", "first-line", "first-letter")
_ID, _CLASS, _TYPE = range(3)


def parse_selectors(prelude: list[Token]) -> Iterator[Selector]:
    """Yield each selector of a list, and after one that names a state, its second form."""
    for tokens in split_at_commas(prelude):
        selector = _Translation(tokens, supposes_state=False).selector()
        yield selector
        if selector.trigger and not selector.pseudo_element:
            yield _Translation(tokens, supposes_state=True).selector()


def split_at_commas(tokens: list[Token]) -> list[list[Token]]:
    """Return the items of a list of selectors, media queries or arguments."""
    return [list(item) for is_comma, item in groupby(tokens, lambda t: t == ",") if not is_comma]


class _Translation:
    """One pass over a complex selector's tokens."""

    def __init__(self, tokens: list[Token], supposes_state: bool) -> None:
        self._supposes_state = supposes_state
        self._counts = [0, 0, 0]
        self._keys: list[str] = []
        self._compound_keys: list[str] = []
        self._sibling_keys: list[str] = []
        self._is_after_space = False
        self._pseudo_element = ""
        self._trigger: Trigger | None = None
        rest = iter(tokens)
        self._query = "".join([self._translate(token, rest) for token in rest]).strip()

    def selector(self) -> Selector:
        keys, trigger = (*self._keys, *self._compound_keys), self._trigger
        # A class such as `.closed` is a state only of something else that the selector names.
        if trigger is Trigger.SCRIPT and not any(map(_names_a_component, keys)):
            trigger = None
        ids, classes, types = self._counts
        return Selector(
            self._query,
            (ids, classes, types),
            self._pseudo_element,
            keys,
            tuple(self._sibling_keys),
            trigger,
            self._supposes_state,
        )

    def _translate(self, token: Token, rest: Iterator[Token]) -> str:
        if token.type == "whitespace":
            self._is_after_space = True
        elif token in ("+", "~"):  # What came before is a sibling, and no ancestor.
            self._sibling_keys += self._compound_keys
            self._compound_keys, self._is_after_space = [], False
        elif token == ">" or self._is_after_space:
            self._keys += self._compound_keys
            self._compound_keys, self._is_after_space = [], False
        if token == ":":
            return self._pseudo(next(rest, token), rest)
        text: str = token.serialize()
        if token == "." and (name := next(rest, token)).type == "ident":
            is_state = _STATE_CLASS.fullmatch(name.value)
            return self._simple(_CLASS, f".{name.value}", f".{name.serialize()}", bool(is_state))
        if token.type == "[] block":
            return self._attribute(token)
        if token.type == "hash":
            return self._simple(_ID, f"#{token.value}", text)
        return self._simple(_TYPE, token.value, text) if token.type == "ident" else text

    def _simple(self, kind: int, key: str, text: str, is_state: bool = False) -> str:
        self._counts[kind] += 1
        if is_state:
            self._trigger = Trigger.SCRIPT
            if self._supposes_state:
                return _ALWAYS
        self._compound_keys.append(key.lower())
        return text

    def _attribute(self, block: Token) -> str:
        parts = [str(getattr(t, "value", "")) for t in block.content if t.type != "whitespace"]
        text: str = block.serialize()
        if parts[1:2] == ["|"]:  # To an HTML parser, the prefix of `epub:type` is part of the name.
            parts[:3], text = [":".join(parts[:3:2])], text.replace("|", r"\:", 1)
        name = "".join(parts[:1])
        if name == "open":
            return self._user_state(text)
        key = "".join(parts[:3]) if parts[1:2] == ["="] else name
        return self._simple(_CLASS, f"[{key}", text, bool(_STATE_ATTRIBUTE.fullmatch(name)))

    def _user_state(self, at_rest: str) -> str:
        self._counts[_CLASS] += 1
        self._trigger = self._trigger or Trigger.USER
        return _ALWAYS if self._supposes_state else at_rest

    def _pseudo(self, token: Token, rest: Iterator[Token]) -> str:
        name = getattr(token, "lower_value", "")
        if token == ":" or name in _ONE_COLON_PSEUDO_ELEMENTS:
            self._pseudo_element = name or getattr(next(rest, None), "lower_value", "unknown")
            return _ALWAYS
        if name in _USER_STATES:
            return self._user_state(_USER_STATES[name])
        function = token.lower_name if token.type == "function" else ""
        if function in ("is", "where", "not", "has"):
            return self._logical(function, token.arguments)
        self._counts[_CLASS] += 1
        if function in ("lang", "dir"):
            value = tinycss2.serialize(token.arguments).strip()
            marked = f":is([{function}|={value} i], [{function}|={value} i] *)"
            return ":not([dir=rtl], [dir=rtl] *)" if value == "ltr" else marked
        return _PSEUDO_CLASSES.get(name) or f":{token.serialize()}".replace("/**/", "")

    def _logical(self, function: str, arguments: list[Token]) -> str:
        inner = [_Translation(each, self._supposes_state) for each in split_at_commas(arguments)]
        if inner and function != "where":
            highest = max(each._counts for each in inner)
            self._counts = [own + added for own, added in zip(self._counts, highest, strict=True)]
        triggers = [each._trigger for each in inner if each._trigger]
        if triggers and self._trigger is not Trigger.SCRIPT:
            self._trigger = triggers[0]
        if function == "not" and triggers and self._supposes_state:
            return _ALWAYS
        if function in ("is", "where") and len(inner) == 1:
            self._compound_keys += inner[0]._compound_keys
        return f":{function}({', '.join(each._query for each in inner)})"


def _names_a_component(key: str) -> bool:
    if key.startswith("["):
        return not _STATE_ATTRIBUTE.match(key, 1)
    return key.startswith("#") or (key.startswith(".") and not _STATE_CLASS.fullmatch(key, 1))
