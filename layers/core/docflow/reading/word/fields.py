"""Fields show their stored result, never their code. A few have none, and are drawn anew."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from docflow.model.elements import ReadWarning
from docflow.reading.ooxml.nodes import Node, W, attribute, find, find_all, is_on, to_int
from docflow.reading.word.numbering import MAX_DEPTH, ListCounter, ListPosition
from docflow.text.symbol_fonts import map_symbol_font

_SYMBOL = re.compile(r'SYMBOL\s+(0x[\da-f]{2,4}|[1-9]\d{1,3})\b(?:.*\\f\s*"([^"]*)")?', re.I)
_SHOWN_CODE = re.compile(r"(?:(?:MACRO|GOTO)BUTTON\s+\S+|EQ)\s(.*)", re.I)
_COUNTER = re.compile(r'\s*(AUTONUM(?:LGL|OUT)?|LISTNUM)\b\s*(?:"([^"]*)"|([^\s\\]*))', re.I)
_SWITCH = re.compile(r'\\([a-z*])\s*"?([^\s"\\]*)', re.I)
_NUMBER_FORMATS = {
    "alphabetic": "lowerLetter",
    "ALPHABETIC": "upperLetter",
    "Alphabetic": "upperLetter",
    "roman": "lowerRoman",
    "ROMAN": "upperRoman",
    "Roman": "upperRoman",
    "Ordinal": "ordinal",
}
_UNCLOSED = ReadWarning(
    "content-missing", "A field's code never ends. The text after it is left out."
)


@dataclass(frozen=True, slots=True)
class NumberField:
    """An AUTONUM, AUTONUMLGL, AUTONUMOUT or LISTNUM field, which draws a list's next number."""

    kind: str
    list_name: str
    switches: dict[str, str]

    @classmethod
    def from_code(cls, code: str) -> Self | None:
        """Parse a field's code, or return None if it is another kind of field."""
        if not (found := _COUNTER.match(code)):
            return None
        switches = {name.lower(): value for name, value in reversed(_SWITCH.findall(code))}
        return cls(found[1].lower(), found[2] or found[3] or "", switches)

    def count(self, lists: ListCounter, item: ListPosition | None, heading: int | None) -> str:
        """Count the field and return its label. Its paragraph may be a list item or a heading."""
        if self.kind == "listnum":
            return lists.count(self._position(lists, item), start=self._number("s"))
        # Body text is numbered below every heading by AUTONUM, and at the top by the other two.
        depth = heading - 1 if heading else MAX_DEPTH if self.kind == "autonum" else 0
        number_format = _NUMBER_FORMATS.get(self.switches.get("*", ""))
        label = lists.count(ListPosition(self.kind, depth), number_format=number_format)
        if "e" in self.switches or "s" in self.switches:
            return label.removesuffix(".") + self.switches.get("s", "")
        return label

    def _position(self, lists: ListCounter, item: ListPosition | None) -> ListPosition:
        """In a list item, a field that names no other list counts one level below the item."""
        named = lists.definitions.find_named(self.list_name) if self.list_name else None
        list_id = named or (item.list_id if item else "numberdefault")
        level = self._number("l") or (item.depth + 2 if item and item.list_id == list_id else 1)
        return ListPosition(list_id, min(level - 1, MAX_DEPTH))

    def _number(self, switch: str) -> int | None:
        value = self.switches.get(switch, "")
        return int(value[:9]) if value.isdecimal() else None


@dataclass
class _Field:
    form_value: str
    code: str = ""
    in_result: bool = False
    has_result: bool = False


class Fields:
    """The fields open at this point. They nest, and may run over many paragraphs."""

    def __init__(self, count: Callable[["NumberField"], str]) -> None:
        self._count = count
        self._open: list[_Field] = []
        self.in_code = False

    def notices(self) -> list[ReadWarning]:
        """At the end of the story."""
        return [_UNCLOSED] * self.in_code

    def add_code(self, text: str) -> None:
        if self._open:
            self._open[-1].code += text

    def saw_text(self) -> None:
        if self._open:
            self._open[-1].has_result = True

    def cross(self, marker: Node) -> str:
        """Pass a field's start, middle or end, and return any text that this draws."""
        kind, text = marker.get(W + "fldCharType"), ""
        if kind == "begin":
            self._open.append(_Field(_form_value(find(marker, "ffData"))))
        elif self._open and kind == "separate":
            self._open[-1].in_result = True
        elif self._open and not (field := self._open.pop()).has_result:
            text = field.form_value or self.drawn(field.code)
        self.in_code = not all(field.in_result for field in self._open)
        return text

    def drawn(self, code: str) -> str:
        if number := NumberField.from_code(code):
            return self._count(number)
        if symbol := _SYMBOL.match(code.strip()):
            character = chr(int(symbol[1], 0))
            return map_symbol_font(character, symbol[2]) if character.isprintable() else ""
        return shown[1] if (shown := _SHOWN_CODE.match(code.strip())) else ""


def _form_value(form: Node | None) -> str:
    if (box := find(form, "checkBox")) is not None:
        states = find_all(box, "checked") or find_all(box, "default")
        return "☒" if states and is_on(states[0].get(W + "val", "1")) else "☐"
    entries = [entry.get(W + "val", "") for entry in find_all(form, "ddList/listEntry")]
    index = to_int(attribute(form, "ddList/result") or attribute(form, "ddList/default"))
    return "".join(entries[index : index + 1])
