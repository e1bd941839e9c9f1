"""List definitions, repaired where unstructured would give a wrong number or none."""

import re
from copy import deepcopy

from lxml import etree

from docflow.model.elements import ReadWarning
from docflow.reading.ooxml.package import Node, Part, W, attribute, find, find_all, is_on
from docflow.reading.word.styles import Properties
from docflow.text.symbol_fonts import checkbox_bullet

_SPELLED = {"decimal", "decimalZero", "decimalEnclosedCircle", "ordinal", "bullet", "none"}
_SPELLED |= {"lowerLetter", "upperLetter", "lowerRoman", "upperRoman"}
_AS_DIGITS = ReadWarning(
    "list-numbers", "List numbers in words or another script are given as digits."
)


class Lists:
    def __init__(self, part: Part | None) -> None:
        self.root = part.parse() if part else etree.Element(W + "numbering")
        self.notices: set[ReadWarning] = set()
        self._lists = {n.get(W + "numId"): n for n in find_all(self.root, "num")}
        self._kinds = {n.get(W + "abstractNumId"): n for n in find_all(self.root, "abstractNum")}
        self._places: dict[tuple[str | None, ...], tuple[str, int] | None] = {}
        self._follow_list_styles()
        for level in find_all(self.root, ".//lvl"):
            _keep_wording(level)

    def place(self, paragraph: Properties) -> tuple[str, int] | None:
        """The list that a paragraph is in, and its depth there."""
        key = (paragraph.get("numId"), paragraph.get("ilvl"), paragraph.get("pStyle"))
        if key not in self._places:
            self._places[key] = self._place(*key)
        return self._places[key]

    def _place(
        self, identifier: str | None, stated: str | None, style: str | None
    ) -> tuple[str, int] | None:
        if identifier is None or identifier == "0":
            return None
        levels = self._levels(identifier)
        linked = (n for n, level in levels.items() if style and attribute(level, "pStyle") == style)
        depth = int(stated) if stated else next(linked, 0)
        for level in (level for n, level in levels.items() if n <= depth):
            self._spell_in_digits_if_unknown(level)
        legal = find(levels.get(depth), "isLgl")
        if legal is not None and is_on(legal.get(W + "val", "1")):
            identifier = self._legal_twin(identifier, levels, depth)
        return identifier, depth

    def _levels(self, identifier: str) -> dict[int, Node]:
        instance = self._lists.get(identifier)
        kind = self._kinds.get(attribute(instance, "abstractNumId"))
        levels = find_all(kind, "lvl") + find_all(instance, "lvlOverride/lvl")
        return {int(level.get(W + "ilvl", 0)): level for level in levels}

    def _follow_list_styles(self) -> None:
        """A definition may only name a list style, whose levels another definition holds."""
        holders = {attribute(kind, "styleLink"): key for key, kind in self._kinds.items()}
        for reference in find_all(self.root, "num/abstractNumId"):
            style = attribute(self._kinds.get(reference.get(W + "val")), "numStyleLink")
            if style and (holder := holders.get(style)):
                reference.set(W + "val", holder)

    def _spell_in_digits_if_unknown(self, level: Node) -> None:
        style = find(level, "numFmt")
        if style is not None and style.get(W + "val") not in _SPELLED:
            style.set(W + "val", "decimal")
            self.notices.add(_AS_DIGITS)

    def _legal_twin(self, identifier: str, levels: dict[int, Node], depth: int) -> str:
        """Under Article IV comes Section 4.01: a list that counts with the first, in digits."""
        name = f"{identifier}-legal-{depth}"
        if name not in self._lists:
            twin = self._lists[name] = deepcopy(self._lists[identifier])
            twin.set(W + "numId", name)
            self.root.append(twin)
            for number, level in levels.items():
                override = etree.Element(W + "lvlOverride", {W + "ilvl": str(number)})
                override.append(deepcopy(level))
                twin.insert(0, override)
            for style in twin.iter(W + "numFmt"):
                if style.get(W + "val") != "decimalZero":
                    style.set(W + "val", "decimal")
        return name


def _keep_wording(level: Node) -> None:
    """unstructured gives no label to a level with no number, though it may say `Note:` or `✗`."""
    style, label = find(level, "numFmt"), find(level, "lvlText")
    if style is None or label is None or style.get(W + "val") not in ("none", "bullet"):
        return
    text = re.sub(rf"%{int(level.get(W + 'ilvl', 0)) + 1}", "", label.get(W + "val", ""))
    if len(text) == 1:
        text = checkbox_bullet(text, attribute(level, "rPr/rFonts", "ascii"))
    elif not any(map(str.isalnum, text)):
        text = ""
    if text:
        style.set(W + "val", "decimal")
        label.set(W + "val", text)
