"""Read an equation of MathType or Equation Editor 3, whose format is MTEF, version 5 or 3.

It is rebuilt as an Office equation, so that both kinds are written alike. One that has a template
or a character which is not known here is refused whole, since the rest would be another formula.
"""

import re
import unicodedata
from collections.abc import Iterator
from io import BytesIO

from lxml.builder import E

from docflow.model.errors import Rejected
from docflow.reading.ooxml.equations import equation_text
from docflow.reading.ooxml.nodes import Node

_END, _LINE, _CHAR, _TEMPLATE, _PILE, _MATRIX, _EMBELLISHMENT, _RULER = range(8)
_IS_EMPTY, _HAS_RULER, _HAS_SPACING, _IS_NUDGED = 1, 2, 4, 8
_FUNCTION_STYLE, _MARKER_STYLE, _SPACE_STYLE = 130, 151, 152

_FENCES = ("⟨⟩", "()", "{}", "[]", "||", "‖‖", "⌊⌋", "⌈⌉")
"""The first templates of both versions."""
_TEMPLATES = {
    3: dict.fromkeys(range(8, 13), "d")
    | dict.fromkeys((*range(21, 27), *range(29, 39), 42, 43), "nary")
    | {13: "rad", 14: "f", 15: "sSubSup", 16: "\u0332", 17: "\u0305", 27: "limUpp", 28: "limLow"}
    | {39: "lim", 41: "f", 44: "sPre", 47: "\u20d7"},
    5: dict.fromkeys(range(15, 23), "nary")
    | dict.fromkeys(range(27, 30), "sSubSup")
    | {9: "d", 10: "rad", 11: "f", 12: "\u0332", 13: "\u0305", 23: "lim", 24: "limLow"}
    | {31: "\u20d7", 32: "\u0303", 33: "\u0302", 34: "\u0311", 37: "box"},
}
"""The element that each template becomes, or the accent that it draws."""
_SLOTS = {"rad": ("e", "deg"), "f": ("num", "den"), "box": ("e",)}
_SLOTS |= dict.fromkeys(("limLow", "limUpp"), ("e", "lim"))
_EMBELLISHMENTS = dict(enumerate("\u0307\u0308\u20db′″‵\u0303\u0302\u0338\u20d7\u20d6\u20e1", 2))
_EMBELLISHMENTS |= dict(enumerate("\u20d1\u20d0\u0336\u0305‴\u0311\u0306", 14))


def read_equation(mtef: bytes) -> str:
    """Return the equation on one line, or raise `unsupported-format`."""
    try:
        text = equation_text(E.oMathPara(*_Parser(mtef).objects()))
    except (LookupError, ValueError, RecursionError) as error:
        raise Rejected("unsupported-format", "The equation cannot be read.") from error
    if not text.strip() or any(unicodedata.category(character) == "Co" for character in text):
        raise Rejected("unsupported-format", "The equation is empty or has an unknown sign.")
    return re.sub(" +", " ", unicodedata.normalize("NFC", text)).strip()


class _Parser:
    def __init__(self, mtef: bytes) -> None:
        self._file = BytesIO(mtef)
        self._version = self._take(5)[0]
        self._templates = _TEMPLATES[self._version]
        if self._version == 5:
            self._skip_string()  # The program's name, before the equation's options.
            self._take(1)

    def objects(self) -> list[Node]:
        """Read the records up to the end of a list."""
        nodes: list[Node] = []
        while (tag := self._number()) != _END:
            options, kind = divmod(tag, 16) if self._version == 3 else (0, tag)
            if kind >= _RULER:
                self._skip_setting(kind)
                continue
            options = options if self._version == 3 else self._number()
            if options & _IS_NUDGED and self._take(2) == b"\x80\x80":
                self._take(4)
            if kind == _CHAR:
                self._add_character(options, nodes)
            elif kind == _TEMPLATE:
                nodes.append(self._template(nodes))
            else:
                nodes.append(self._container(kind, options))
        return nodes

    def _container(self, kind: int, options: int) -> Node:
        if kind == _EMBELLISHMENT:
            return E.t(_EMBELLISHMENTS[self._number()])
        if kind == _MATRIX:
            rows, columns = self._take(5)[3:]
            self._take(rows // 4 + columns // 4 + 2)  # Two bits for each rule.
            cells = self.objects()
            return E.m(*(E.mr(*cells[i : i + columns]) for i in range(0, len(cells), columns)))
        self._take(2 if kind == _PILE or options & _HAS_SPACING else 0)
        if options & _HAS_RULER:
            stops = self._number()  # The ruler's own tag is not always there.
            self._take(3 * (self._number() if stops == _RULER else stops))
        if kind == _PILE:
            return E.eqArr(*self.objects())
        return E.e() if options & _IS_EMPTY else E.e(*self.objects())

    def _add_character(self, options: int, nodes: list[Node]) -> None:
        style, text = self._number(), chr(self._number(2))
        is_embellished = options & (2 if self._version == 3 else 1)
        if self._version == 5:  # Its place in its font may follow, in one byte or two.
            self._take(bool(options & 0x04) + 2 * bool(options & 0x10))
        if style in (_MARKER_STYLE, _SPACE_STYLE):
            text = " " * (style == _SPACE_STYLE)
        text += "".join(mark.text or "" for mark in (self.objects() if is_embellished else ()))
        is_function = style == _FUNCTION_STYLE and text.isalpha()
        if is_function and nodes and nodes[-1].tag == "fName":
            nodes[-1].append(E.r(E.t(text)))
        else:
            nodes.append(E.fName(E.r(E.t(text))) if is_function else E.r(E.t(text)))

    def _template(self, before: list[Node]) -> Node:
        """Read a template. A script takes its base from the end of `before`."""
        selector, variation = self._take(2)
        self._take(2 if self._version == 5 and variation & 0x80 else 1)
        parts = self.objects()
        if selector < len(_FENCES):
            sides = variation or 3
            left, right = (_FENCES[selector][i] * (sides >> i & 1) for i in (0, 1))
            return E.d(E.dPr(E.begChr(val=left), E.endChr(val=right)), E.e(parts[0]))
        name = self._templates[selector]
        if self._version == 5 and variation & 1:
            name = {"sSubSup": "sPre", "limLow": "limUpp"}.get(name, name)
        return _structure(name, parts, before)

    def _skip_setting(self, kind: int) -> None:
        """Pass over a record of rulers, fonts, sizes or colours."""
        match kind:
            case 7:  # RULER
                self._take(3 * self._number())
            case 8 | 17 | 19:  # FONT or FONT_STYLE_DEF, FONT_DEF, ENCODING_DEF
                self._take({8: 2, 17: 1, 19: 0}[kind])
                self._skip_string(is_present=(self._version, kind) != (5, 8))
            case 9:  # SIZE
                self._take({100: 3, 101: 2}.get(self._number(), 1))
            case 15:  # COLOR
                self._count()
            case 16:  # COLOR_DEF
                self._take(8 if (options := self._number()) & 1 else 6)
                self._skip_string(is_present=bool(options & 4))
            case 18:  # EQN_PREFS
                self._skip_preferences()
            case _ if kind > 19:  # Later kinds give their length.
                self._take(self._count())

    def _skip_preferences(self) -> None:
        self._take(1)
        for _ in ("sizes", "spaces"):
            count = self._number()
            while count > 0:  # Each is a run of half-bytes that ends in 15.
                count -= divmod(self._number(), 16).count(15)
        for _ in range(self._number()):
            self._take(bool(self._count()))

    def _skip_string(self, is_present: bool = True) -> None:
        while is_present and self._number():
            pass

    def _count(self) -> int:
        return self._number(2) if (count := self._number()) == 255 else count

    def _number(self, size: int = 1) -> int:
        return int.from_bytes(self._take(size), "little")

    def _take(self, size: int) -> bytes:
        if len(data := self._file.read(size)) < size:
            raise ValueError("The equation is cut short.")
        return data


def _structure(name: str, parts: list[Node], before: list[Node]) -> Node:
    """Return the element for a template's slots, which its own signs follow in `parts`."""

    def slots(*names: str) -> Iterator[Node]:
        return (E(slot, part) for slot, part in zip(names, parts, strict=False))

    match name:
        case "d":
            left, right = map(equation_text, parts[1:])
            return E.d(E.dPr(E.begChr(val=left), E.endChr(val=right)), *slots("e"))
        case "nary":
            sign = "".join(map(equation_text, parts[3:]))
            return E.nary(E.naryPr(E.chr(val=sign)), *slots("e", "sub", "sup"))
        case "lim":
            lower = E.limLow(*slots("e", "lim"))
            return E.limUpp(E.e(lower), E.lim(parts[2])) if parts[2:] and len(parts[2]) else lower
        case "sSubSup":
            return E.sSubSup(E.e(before.pop()) if before else E.e(), *slots("sub", "sup"))
        case "sPre":
            return E.sPre(E.e(), *slots("sub", "sup"))
        case _ if name in _SLOTS:
            return E(name, *slots(*_SLOTS[name]))
    return E.acc(E.accPr(E.chr(val=name)), *slots("e"))
