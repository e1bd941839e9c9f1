"""Count the numbers of Word's lists, which a file does not store (ECMA-376 part 1, 17.9).

A paragraph names a list (`w:num`) and one of its nine levels. The list takes its levels from a
definition (`w:abstractNum`), and may override them. Lists that share a definition count together.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from docflow.model.elements import ReadWarning
from docflow.reading.office.list_formats import carried_format
from docflow.reading.ooxml.nodes import (
    Node,
    W,
    attribute,
    find,
    find_all,
    first_child,
    is_set,
    to_int,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.word.styles import Properties
from docflow.text.numerals import is_known_format, numeral
from docflow.text.symbol_fonts import checkbox_bullet

MAX_DEPTH = 8
"""The deepest level of a list, counted from 0."""

_PLACEHOLDER = re.compile(r"%([1-9])")
_UNNUMBERED = ("bullet", "none")
_AS_DIGITS = ReadWarning(
    "list-numbers", "List numbers in words or in a rare format are given as digits."
)


class ListPosition(NamedTuple):
    """The list that a paragraph is in, and its depth there from 0."""

    list_id: str
    depth: int


@dataclass(frozen=True, slots=True)
class ListLevel:
    """How one level of a list counts and is written."""

    template: str
    """The label, in which `%1` to `%9` stand for the numbers of the levels."""
    number_format: str = "decimal"
    start: int = 1
    offset: int = 0
    """What was added to its start to carry its format through a conversion."""
    restart_depth: int = MAX_DEPTH + 1
    """An item restarts this level only if its depth is less than this."""
    is_legal: bool = False
    """Whether the label writes every level in digits, as Section 4.01 does under Article IV."""
    style: str | None = None
    """The paragraph style that is linked to this level."""
    formatting: Node | None = None
    """The `w:rPr` of the label."""
    indent: int = 0

    @classmethod
    def from_xml(cls, node: Node, depth: int, is_converted: bool) -> Self:
        """Read a `w:lvl`. As in Word, a level that states no start counts from 0."""
        number_format = attribute(node, ".//numFmt") or "decimal"
        if number_format == "custom":
            choices = (
                attribute(node, ".//numFmt", "format"),
                attribute(node, ".//Fallback/numFmt"),
            )
            number_format = next(filter(is_known_format, filter(None, choices)), number_format)
        start, offset = to_int(attribute(node, "start"), 0), 0
        if is_converted and (carried := carried_format(start)):
            number_format, offset = carried
        template = attribute(node, "lvlText") or ""
        if number_format in _UNNUMBERED:
            font = attribute(node, "rPr/rFonts", "ascii")
            template = _meaningful_label(template.replace(f"%{depth + 1}", ""), font)
        return cls(
            template,
            number_format,
            start=start - offset,
            offset=offset,
            restart_depth=to_int(attribute(node, "lvlRestart"), MAX_DEPTH + 1),
            is_legal=is_set(find(node, "isLgl")),
            style=attribute(node, "pStyle"),
            formatting=find(node, "rPr"),
            indent=left_indent(find(node, "pPr")) or 0,
        )

    def starting_at(self, start: int) -> Self:
        """Return the level with another start, which a conversion may have derived from its own."""
        return replace(self, start=start - self.offset if start >= self.offset else start)


def left_indent(properties: Node | None) -> int | None:
    """Return the indent that a `w:pPr` states, if it does so in twentieths of a point."""
    indent = first_child(properties, W + "ind")
    stated = "" if indent is None else indent.get(W + "left") or indent.get(W + "start", "")
    return int(stated[:9]) if stated.removeprefix("-").isdecimal() else None


def _meaningful_label(text: str, font: str | None) -> str:
    """Keep a label with no number only if it says something, as `Note:` and `✗` do."""
    if len(text) == 1:
        return checkbox_bullet(text, font)
    return text if any(map(str.isalnum, text)) else ""


@dataclass(frozen=True, slots=True)
class _List:
    """A `w:num`, with its overrides applied to the levels of its definition."""

    definition_id: str
    levels: dict[int, ListLevel]
    restarted: frozenset[int] = frozenset()
    """The depths that start again at this list's first item there."""


def _built_in(name: str, labels: str) -> _List:
    """Define a list by the first label of each level, in which 1, a, A, i or I is the number."""
    formats = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
    levels = {}
    for depth, label in enumerate(labels.split()):
        first = label.strip("().")
        template = label.replace(first, f"%{depth + 1}")
        levels[depth] = ListLevel(template, formats.get(first, "decimal"))
    return _List(name, levels)


_LEGAL = {
    depth: ListLevel("".join(f"%{outer + 1}." for outer in range(depth + 1)))
    for depth in range(MAX_DEPTH + 1)
}
_OUTLINE = "I. A. 1. a) (1) (a) (i) (a) (i)"
# The lists that fields count in: those that a LISTNUM field can name, and one for each other field.
_BUILT_IN = {
    "numberdefault": _built_in("numberdefault", "1) a) i) (1) (a) (i) 1. a. i."),
    "outlinedefault": _built_in("outlinedefault", _OUTLINE),
    "legaldefault": _List("legaldefault", _LEGAL),
    "autonum": _built_in("autonum", "1. " * (MAX_DEPTH + 1)),
    "autonumout": _built_in("autonumout", _OUTLINE),
    "autonumlgl": _List("autonumlgl", _LEGAL),
}


class ListDefinitions:
    """The lists of a document's numbering part. Each is parsed when it is first used."""

    def __init__(self, part: Part | None, is_converted: bool) -> None:
        self._is_converted = is_converted
        root = part.parse() if part else None
        self._nodes = {node.get(W + "numId", ""): node for node in find_all(root, "num")}
        definitions = find_all(root, "abstractNum")
        self._definitions = {node.get(W + "abstractNumId"): node for node in definitions}
        self._list_styles = {attribute(node, "styleLink"): node for node in definitions}
        self._lists = dict(_BUILT_IN)

    def get(self, list_id: str) -> _List:
        """Return a list. One that the document does not define has no levels."""
        if list_id not in self._lists:
            self._lists[list_id] = self._parse(self._nodes.get(list_id))
        return self._lists[list_id]

    def level(self, position: ListPosition) -> ListLevel:
        """Return a list's level at one depth, which is blank if the list does not define it."""
        return self.get(position.list_id).levels.get(position.depth) or ListLevel("")

    def find_named(self, name: str) -> str | None:
        """Return the id of the list that a LISTNUM field calls by this name."""
        for list_id, node in self._nodes.items():
            if (attribute(self._definition(node), "name") or "").lower() == name.lower():
                return list_id
        return name.lower() if name.lower() in _BUILT_IN else None

    def locate(self, paragraph: Properties) -> ListPosition | None:
        """Return a paragraph's place in a list, or None if it is in no list."""
        list_id = paragraph.get("numId", "0")
        if list_id == "0":
            return None
        if stated := paragraph.get("ilvl"):
            return ListPosition(list_id, min(max(to_int(stated), 0), MAX_DEPTH))
        linked = {level.style: n for n, level in self.get(list_id).levels.items() if level.style}
        inherited = linked.get(paragraph.get("numberedStyle", ""), 0)
        return ListPosition(list_id, linked.get(paragraph.get("pStyle", ""), inherited))

    def _definition(self, node: Node | None) -> Node | None:
        """Return a list's definition, following a link to a list style if it has one."""
        definition = self._definitions.get(attribute(node, "abstractNumId"))
        style = attribute(definition, "numStyleLink")
        return self._list_styles.get(style, definition) if style else definition

    def _parse(self, node: Node | None) -> _List:
        definition = self._definition(node)
        levels = {}
        for level in find_all(definition, "lvl"):
            depth = to_int(level.get(W + "ilvl"))
            levels[depth] = ListLevel.from_xml(level, depth, self._is_converted)
        restarted = set()
        for override in find_all(node, "lvlOverride"):
            depth = to_int(override.get(W + "ilvl"))
            if (replacement := find(override, "lvl")) is not None:
                levels[depth] = ListLevel.from_xml(replacement, depth, self._is_converted)
            if (start := attribute(override, "startOverride")) and depth in levels:
                levels[depth] = levels[depth].starting_at(to_int(start))
                restarted.add(depth)
        definition_id = attribute(definition, ".", "abstractNumId") or ""
        return _List(definition_id, levels, frozenset(restarted))


@dataclass
class ListCounter:
    """The number that each level of each list has reached. Items are counted in reading order."""

    definitions: ListDefinitions
    warnings: set[ReadWarning] = field(default_factory=set)
    _numbers: dict[str, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    _used: set[ListPosition] = field(default_factory=set)

    def fork(self) -> "ListCounter":
        """Return a counter that starts afresh, for text that does not count with the body."""
        return ListCounter(self.definitions, self.warnings)

    def count(
        self,
        position: ListPosition,
        language: str = "",
        start: int | None = None,
        number_format: str | None = None,
    ) -> str:
        """Count one item and return its label, which is empty for a bullet.

        A field may set the item's number with `start`, and write it in another `number_format`.
        """
        found, depth = self.definitions.get(position.list_id), position.depth
        if (level := found.levels.get(depth)) is None:
            return ""
        numbers = self._numbers[found.definition_id]
        if depth in found.restarted and position not in self._used:
            numbers.pop(depth, None)
        self._used.add(position)
        numbers[depth] = numbers.get(depth, level.start - 1) + 1 if start is None else start
        for other_depth, other in found.levels.items():
            if other_depth < depth and other_depth not in numbers:
                # A level that was skipped counts as used: after 1.1.1 comes 1.2.
                numbers[other_depth] = other.start
                self._used.add(position._replace(depth=other_depth))
            elif other_depth > depth and depth < other.restart_depth:
                numbers.pop(other_depth, None)

        def write(placeholder: re.Match[str]) -> str:
            shown = int(placeholder[1]) - 1
            if shown > depth or shown not in found.levels:
                return ""
            chosen = number_format or found.levels[shown].number_format
            return self._write(numbers[shown], chosen, level.is_legal, language)

        return _PLACEHOLDER.sub(write, level.template).strip()

    def _write(self, number: int, number_format: str, is_legal: bool, language: str) -> str:
        if number_format in _UNNUMBERED:
            return ""
        if is_legal and not number_format.startswith(("decimalZero", "0")):
            return str(number)
        if not is_known_format(number_format, language):
            self.warnings.add(_AS_DIGITS)
        return numeral(number, number_format, language)
