"""How a browser presents an element. Only its tag and its own attributes count, no style sheet."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode as Node

from docflow.reading.scripts import lowered, raised

BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav
    ol p pre section summary table tbody td text textarea tfoot th thead tr ul""".split()  # noqa: SIM905
)
NEVER_SHOWN = frozenset(
    """-comment annotation annotation-xml datalist defs desc head ix:header metadata noembed
    noframes rp script style template title xml""".split()  # noqa: SIM905
)


def _struck(text: str) -> str:
    return text.replace(core, f"~~{core}~~") if (core := text.strip()) else text


REWRITES: dict[str, Callable[[str], str]] = {
    "sup": raised,
    "sub": lowered,
    "del": _struck,
    "s": _struck,
    "strike": _struck,
    "q": "“{}”".format,
    "rt": "({})".format,
    "button": " {} ".format,
}
"""Inline elements whose look carries meaning, and how plain text says the same."""

_STYLES = re.compile(
    r"""(?:^|;)\s*(?:
      (?P<hidden>display\s*:\s*none)
    | (?P<div>display\s*:\s*(?:block|flex|grid|list-item))
    | (?P<sup>vertical-align\s*:\s*super)
    | (?P<sub>vertical-align\s*:\s*sub)
    | (?P<s>text-decoration(?:-line)?\s*:\s*line-through)
    | (?P<lines>white-space\s*:\s*pre)
    )""",
    re.VERBOSE,
)
_INTEGER = re.compile(r"\s*[-+]?\d{1,9}")
_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([a-z-]+)")
_NUMBERINGS = {
    "none": "",
    "disc": "",
    "decimal": "1",
    "lower-alpha": "a",
    "lower-latin": "a",
    "upper-alpha": "A",
    "upper-latin": "A",
    "lower-roman": "i",
    "upper-roman": "I",
}
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


@lru_cache(maxsize=1024)
def effects(style: str) -> tuple[str, ...]:
    """What a `style` attribute does to text, named for the tag that does the same."""
    return tuple(str(match.lastgroup) for match in _STYLES.finditer(style.lower()))


def children(node: Node, *tags: str) -> list[Node]:
    return [child for child in node.iter() if child.tag in tags]


def is_hidden(node: Node) -> bool:
    attributes = node.attributes
    # `hidden="until-found"` is a folded section, like a closed `<details>`.
    is_marked = attributes.get("hidden", "until-found") != "until-found"
    return is_marked or "hidden" in effects(attributes.get("style") or "")


def integer(node: Node, attribute: str, default: int) -> int:
    digits = (written := node.attrs.get(attribute)) and _INTEGER.match(written)
    return int(digits[0]) if digits else default


def list_markers(node: Node) -> Iterator[tuple[Node, str]]:
    """Each item of a list, with the number shown before it. A bullet is no marker."""
    items = [item for item in children(node, "li") if not is_hidden(item)]
    style = _LIST_STYLE.search(node.attrs.get("style") or "")
    numbering = (node.attrs.get("type") or "1") if node.tag == "ol" else ""
    numbering = _NUMBERINGS.get(style[1], numbering) if style else numbering
    step = -1 if "reversed" in node.attributes else 1
    number = integer(node, "start", 1 if step == 1 else len(items))
    for item in items if numbering else ():
        number = integer(item, "value", number)
        numeral = _numeral(number, numbering.lower())
        yield item, f"{numeral.upper() if numbering.isupper() else numeral}. "
        number += step


def _numeral(number: int, numbering: str) -> str:
    text = ""
    if numbering == "a":
        while number > 0:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    elif numbering == "i" and 0 < number < 4000:
        for letters, value in _ROMAN.items():
            count, number = divmod(number, value)
            text += letters * count
    return text or str(number)


def control_text(node: Node) -> str:
    """What an `<input>` or a `<select>` shows."""
    attributes = node.attributes
    if node.tag == "select":
        chosen = node.css("option[selected]") or node.css("option")[:1]
        return ", ".join(option.text().strip() for option in chosen)
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in attributes else "☐"
    if kind in ("hidden", "password"):
        return ""
    return attributes.get("value") or attributes.get("placeholder") or ""
