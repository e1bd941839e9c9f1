"""Fields show their stored result, never their code. A few have none, and are drawn anew."""

import re
from dataclasses import dataclass

from docflow.model.elements import ReadWarning
from docflow.reading.ooxml.package import Node, W, attribute, find, find_all, is_on
from docflow.text.symbol_fonts import map_symbol_font

_SYMBOL = re.compile(r'SYMBOL\s+(0x[\da-f]{2,4}|[1-9]\d{1,3})\b(?:.*\\f\s*"([^"]*)")?', re.I)
_SHOWN_CODE = re.compile(r"(?:(?:MACRO|GOTO)BUTTON\s+\S+|EQ)\s(.*)", re.I)
_COUNTER = re.compile(r"\s*(AUTONUM|LISTNUM)", re.I)
_UNCOUNTED = ReadWarning(
    "list-numbers", "Numbers that AUTONUM or LISTNUM fields draw are left out."
)
_UNCLOSED = ReadWarning(
    "content-missing", "A field's code never ends. The text after it is left out."
)


@dataclass
class _Field:
    form_value: str
    code: str = ""
    in_result: bool = False
    has_result: bool = False


class Fields:
    """The fields open at this point. They nest, and may run over many paragraphs."""

    def __init__(self) -> None:
        self._open: list[_Field] = []
        self.in_code = False
        self._notices: set[ReadWarning] = set()

    def notices(self) -> list[ReadWarning]:
        """At the end of the story."""
        return [*self._notices, *[_UNCLOSED] * self.in_code]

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
        if _COUNTER.match(code):
            self._notices.add(_UNCOUNTED)
        if symbol := _SYMBOL.match(code.strip()):
            character = chr(int(symbol[1], 0))
            return map_symbol_font(character, symbol[2]) if character.isprintable() else ""
        return shown[1] if (shown := _SHOWN_CODE.match(code.strip())) else ""


def _form_value(form: Node | None) -> str:
    if (box := find(form, "checkBox")) is not None:
        states = find_all(box, "checked") or find_all(box, "default")
        return "☒" if states and is_on(states[0].get(W + "val", "1")) else "☐"
    entries = [entry.get(W + "val", "") for entry in find_all(form, "ddList/listEntry")]
    index = int(attribute(form, "ddList/result") or attribute(form, "ddList/default") or 0)
    return "".join(entries[index : index + 1])
