"""Rewrite `:nth-child()` and `~` for pages where they would be slow, as in a very long table.

For each node that it tests, the parser's engine walks back through all the siblings. Here they are
walked once, and those that fit are marked with an attribute.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from selectolax.lexbor import LexborNode as Node
from tinycss2.nth import parse_nth

from docflow.reading.web import dom

_NTH = re.compile(r":nth-(last-)?(child|of-type)\(([^()]*)\)", re.IGNORECASE)
_LATER_SIBLING = re.compile(r"(?<!\\)~(?!=)")
_MANY_SIBLINGS = 1000


class SiblingMarks:
    """The marks that have been set on the nodes of one page."""

    def __init__(self, root: Node) -> None:
        self._root = root
        self._marks: dict[str, str] = {}

    def would_be_slow(self, query: str, subjects: int) -> bool:
        """Whether the engine would take long to test so many nodes against the selector."""
        walks_siblings = _NTH.search(query) or _LATER_SIBLING.search(query)
        if not walks_siblings or subjects <= _MANY_SIBLINGS:
            return False
        return self._most_siblings > _MANY_SIBLINGS

    def rewrite(self, query: str) -> str:
        """Return a selector that matches the same nodes, by their marks."""
        query = _NTH.sub(self._nth, query)
        while combinator := _LATER_SIBLING.search(query):
            left, right = query[: combinator.start()], query[combinator.end() :]
            if left.count("(") != left.count(")") or left.count('"') % 2:
                break
            query = f"{self._mark(left, self._from_first_match(left))} + {right}"
        return query

    @cached_property
    def _families(self) -> list[list[Node]]:
        return [children for node in self._root.css("*") if (children := dom.elements(node))]

    @cached_property
    def _most_siblings(self) -> int:
        return max(map(len, self._families), default=0)

    def _mark(self, name: str, nodes: Iterable[Node]) -> str:
        if name not in self._marks:
            mark = self._marks[name] = f"docflow-mark-{len(self._marks)}"
            for node in nodes:
                node.attrs[mark] = ""
        return f"[{self._marks[name]}]"

    def _nth(self, found: re.Match[str]) -> str:
        if (formula := parse_nth(found[3])) is None:
            return found[0]
        step, first = formula
        from_end, by_tag = bool(found[1]), found[2].lower() == "of-type"
        return self._mark(found[0], self._at_places(step, first, from_end, by_tag))

    def _at_places(self, step: int, first: int, from_end: bool, by_tag: bool) -> Iterable[Node]:
        for family in self._families:
            places: Counter[str | None] = Counter()
            for node in reversed(family) if from_end else family:
                places[kind := node.tag if by_tag else None] += 1
                offset = places[kind] - first
                if offset == 0 or (offset * step > 0 and offset % step == 0):
                    yield node

    def _from_first_match(self, query: str) -> Iterable[Node]:
        """Yield each node that matches, and all its later siblings."""
        matched = {node.mem_id for node in self._root.css(query)}
        for family in self._families:
            start = next((at for at, node in enumerate(family) if node.mem_id in matched), None)
            yield from () if start is None else family[start:]
