"""The number that a browser draws before each item of a list."""

import re

from selectolax.lexbor import LexborNode as Node

from docflow.reading.web.computed_style import children, integer
from docflow.text.numerals import numeral

_NUMBERINGS = {
    **dict.fromkeys(("none", "disc", "circle", "square"), ""),
    **dict.fromkeys(("decimal", "decimal-leading-zero"), "1"),
    **dict.fromkeys(("lower-alpha", "lower-latin"), "a"),
    **dict.fromkeys(("upper-alpha", "upper-latin"), "A"),
    "lower-roman": "i",
    "upper-roman": "I",
}
# Google Docs writes an inner list beside the outer one, with its depth in a class.
_DEPTH_IN_CLASS = re.compile(r"\blst-kix_\w+-(\d)\b")


class OpenList:
    def __init__(self, node: Node, style: str, depth: int) -> None:
        attributes = node.attributes
        stated = _DEPTH_IN_CLASS.search(attributes.get("class") or "")
        self.depth = int(stated[1]) + 1 if stated else depth
        numbering = (attributes.get("type") or "1") if node.tag == "ol" else ""
        self._numbering = _styled(style, numbering)
        self._step = -1 if "reversed" in attributes else 1
        first = 1 if self._step == 1 else len(children(node, "li"))
        self._next = integer(attributes.get("start"), first)

    def marker(self, item: Node, style: str) -> str:
        """Count the item. A bullet is no marker."""
        number = integer(item.attrs.get("value"), self._next)
        self._next = number + self._step
        if not (numbering := _styled(style, self._numbering)):
            return ""
        text = _numeral(number, numbering.lower())
        return f"{text.upper() if numbering.isupper() else text}. "


def _styled(style: str, default: str) -> str:
    return next((_NUMBERINGS[word] for word in style.split() if word in _NUMBERINGS), default)


def _numeral(number: int, numbering: str) -> str:
    if numbering != "a" or number < 1:
        return numeral(number, "roman" if numbering == "i" else "decimal")
    text = ""
    while number:
        number, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) + text
    return text
