"""Find the text that Word's fields and content controls show.

A field shows its stored result, never its code. A few kinds store none, and are evaluated here.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from lxml import etree

from docflow.model.elements import ReadWarning
from docflow.model.errors import Rejected
from docflow.reading.office import UNKNOWN_FIELD
from docflow.reading.ooxml.nodes import Node, W, attribute, find, find_all, is_on, to_int
from docflow.reading.ooxml.package import Part, link_target
from docflow.reading.word import eq_field
from docflow.reading.word.numbering import MAX_DEPTH, ListCounter, ListPosition
from docflow.text.symbol_fonts import map_symbol_font

_SYMBOL = re.compile(r'SYMBOL\s+(0x[\da-f]{2,4}|[1-9]\d{1,3})\b(?:.*\\f\s*"([^"]*)")?', re.I)
_SHOWN_CODE = re.compile(r"(?:MACRO|GOTO)BUTTON\s+\S+\s(.*)", re.I)
_EQUATION = re.compile(r"\s*EQ(?![a-z])", re.I)
_COUNTER = re.compile(r'\s*(AUTONUM(?:LGL|OUT)?|LISTNUM)\b\s*(?:"([^"]*)"|([^\s\\]*))', re.I)
_HYPERLINK = re.compile(rf"\s*(?:{UNKNOWN_FIELD}\s*)?HYPERLINK\b", re.I)
_LINK_ARGUMENT = re.compile(r'(?:\\([lot])\s*)?(?:["“]([^"”]*)["”]?|([^\s"\\]+))|\\.', re.I)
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
_PREFIX = re.compile(r"""xmlns:(\w+)=['"]([^'"]+)""")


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
            return lists.count(self._list_position(lists, item), start=self._number("s"))
        # Body text is numbered below every heading by AUTONUM, and at the top by the other two.
        depth = heading - 1 if heading else MAX_DEPTH if self.kind == "autonum" else 0
        number_format = _NUMBER_FORMATS.get(self.switches.get("*", ""))
        label = lists.count(ListPosition(self.kind, depth), number_format=number_format)
        if "e" in self.switches or "s" in self.switches:
            return label.removesuffix(".") + self.switches.get("s", "")
        return label

    def _list_position(self, lists: ListCounter, item: ListPosition | None) -> ListPosition:
        """Return where the field counts: in a list item, by default one level below the item."""
        named = lists.definitions.find_named(self.list_name) if self.list_name else None
        list_id = named or (item.list_id if item else "numberdefault")
        level = self._number("l") or (item.depth + 2 if item and item.list_id == list_id else 1)
        return ListPosition(list_id, min(level - 1, MAX_DEPTH))

    def _number(self, switch: str) -> int | None:
        value = self.switches.get(switch, "")
        return int(value[:9]) if value.isdecimal() else None


def field_link(code: str) -> str | None:
    """Return where a HYPERLINK field leads, or None for any other field."""
    if not (name := _HYPERLINK.match(code)):
        return None
    arguments = reversed(_LINK_ARGUMENT.findall(code, name.end()))
    by_switch = {s.lower(): quoted or bare for s, quoted, bare in arguments if quoted or bare}
    return link_target(by_switch.get(""), by_switch.get("l"))


@dataclass
class _OpenField:
    form_value: str
    code: str = ""
    in_result: bool = False
    has_result: bool = False
    link: str | None = None


class FieldStack:
    """The fields that are open at one point of a story. They nest, and may span paragraphs."""

    def __init__(self, count: Callable[[NumberField], str]) -> None:
        self._count = count
        self._open: list[_OpenField] = []
        self.in_code = False
        """Whether the text at this point is part of a field's code, and so not shown."""
        self.link: str | None = None
        """Where the text at this point leads, if it is in the result of a HYPERLINK field."""

    def warnings(self) -> list[ReadWarning]:
        """Return a warning if the story has ended inside a field's code."""
        return [_UNCLOSED] * self.in_code

    def add_code(self, text: str, shift: int = 0) -> None:
        """Append to the innermost field's code. `shift` raises (1) or lowers (-1) the text."""
        if self._open and self._open[-1].in_result:
            self.add_to_address(text)
        elif self._open:
            is_script = shift and _EQUATION.match(self._open[-1].code)
            self._open[-1].code += eq_field.shifted(text, shift) if is_script else text

    def add_to_address(self, text: str) -> None:
        """Append a field's result to the HYPERLINK field whose code it stands in, if any."""
        for outer in self._open[-2:-1]:
            if self._open[-1].in_result and not outer.in_result and _HYPERLINK.match(outer.code):
                outer.code += text

    def mark_result(self) -> None:
        """Record that the innermost field has a stored result."""
        if self._open:
            self._open[-1].has_result = True

    def handle_marker(self, marker: Node) -> str:
        """Handle a `w:fldChar`, and return the text of a field that ends with no stored result."""
        kind, text = marker.get(W + "fldCharType"), ""
        if kind == "begin":
            self._open.append(_OpenField(_form_value(find(marker, "ffData"))))
        elif self._open and kind == "separate":
            self._open[-1].in_result = True
            self._open[-1].link = field_link(self._open[-1].code) or self.link
        elif self._open and not (field := self._open.pop()).has_result:
            text = field.form_value or self.evaluate(field.code)
        self.in_code = not all(field.in_result for field in self._open)
        self.link = next((field.link for field in reversed(self._open) if field.in_result), None)
        if self.in_code:  # A symbol in an EQ field is often a field of its own.
            self.add_code(text)
        return text

    def evaluate(self, code: str) -> str:
        """Return what a list number, symbol, button or EQ field shows, and "" for other fields."""
        code = code.lstrip().removeprefix(UNKNOWN_FIELD)
        if number := NumberField.from_code(code):
            return self._count(number)
        if equation := _EQUATION.match(code):
            return eq_field.to_text(code[equation.end() :])
        if symbol := _SYMBOL.match(code.strip()):
            character = chr(int(symbol[1], 0))
            return map_symbol_font(character, symbol[2]) if character.isprintable() else ""
        return shown[1] if (shown := _SHOWN_CODE.match(code.strip())) else ""


def _form_value(form: Node | None) -> str:
    """Return the state of a legacy check box, or the chosen entry of a drop-down list."""
    if (box := find(form, "checkBox")) is not None:
        states = find_all(box, "checked") or find_all(box, "default")
        return "☒" if states and is_on(states[0].get(W + "val", "1")) else "☐"
    entries = [entry.get(W + "val", "") for entry in find_all(form, "ddList/listEntry")]
    index = to_int(attribute(form, "ddList/result") or attribute(form, "ddList/default"))
    return "".join(entries[index : index + 1])


class DataBindings:
    """The custom XML that content controls are bound to.

    Word shows the bound value, whatever text the control stores. The two differ when a program
    fills in a template by replacing only the XML.
    """

    def __init__(self, main: Part) -> None:
        self._main = main

    def bound_text(self, control: Node) -> str | None:
        """Return a plain-text control's bound value, or None if its stored text should be read."""
        binding = find(control, "sdtPr/dataBinding")
        if binding is None or find(control, "sdtPr/text") is None:
            return None
        value = self._value(binding)
        stored = "".join(text.text or "" for text in find_all(control, "sdtContent//t"))
        is_under_review = any(find(control, f".//{edit}") is not None for edit in ("ins", "del"))
        is_same = "".join(value.split()) in ("", "".join(stored.split()))
        return None if is_same or is_under_review else value

    def _value(self, binding: Node) -> str:
        store = self._stores.get(binding.get(W + "storeItemID", "").upper())
        prefixes = dict(_PREFIX.findall(binding.get(W + "prefixMappings", "")))
        if store is not None:
            with suppress(etree.XPathError):
                return str(store.xpath(f"string({binding.get(W + 'xpath')})", namespaces=prefixes))
        return ""

    @cached_property
    def _stores(self) -> dict[str, Node]:
        stores = {}
        for part in self._main.related("customXml"):
            for properties in part.related("customXmlProps"):
                with suppress(Rejected):
                    identifier = attribute(properties.parse(), ".", "itemID") or ""
                    stores[identifier.upper()] = part.parse()
        return stores
