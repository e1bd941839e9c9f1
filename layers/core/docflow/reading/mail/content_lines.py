"""Parse the `NAME;PARAMETER=x:value` lines that iCalendar and vCard files are made of.

vobject unfolds and splits the lines. Its components are not used, since one value that it cannot
convert, such as an odd date or charset, would lose the whole file.
"""

import re
from binascii import a2b_base64, a2b_qp
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import StringIO

from vobject.base import ParseError, getLogicalLines, parseLine

from docflow.model.elements import ReadWarning
from docflow.model.errors import corrupt
from docflow.reading import charsets
from docflow.reading.mail.message import DAMAGED
from docflow.reading.source import Source

# Programs fold a line in the middle of a character, so the bytes are unfolded first.
_FOLD_IN_CHARACTER = re.compile(rb"(?<=[\x80-\xff])\r?\n[ \t]")
_RAW_CHARSET = re.compile(rb"(?i);CHARSET=([\w-]{1,40}+)[^\n\x80-\xff]{0,500}[\x80-\xff]")
# Android writes a label that its owner typed as `X-Old flat`, or as `X-CUSTOM(CHARSET=…,=42=C3…)`.
_OWN_LABEL = re.compile(r';X-(?:CUSTOM\((?:[A-Z]+=[\w-]+,){0,2}([^"]{0,300})\)|([^;="]++))(?=;|$)')
_ENCODINGS = ("QUOTED-PRINTABLE", "BASE64", "8BIT", "7BIT")
_ESCAPE = re.compile(r"\\([\\;,:\"nN])")
_OLD_ESCAPE = re.compile(r"\\([;,])")
_CARET_ESCAPES = {"n": "\n", "'": '"', "^": "^"}
_ITEM = {separator: re.compile(rf"((?:\\.?|[^\\{separator}])*+){separator}?") for separator in ";,"}


@dataclass(frozen=True, slots=True)
class Property:
    """One line. A missing property is an empty one."""

    lines: list[str] = field(default_factory=list)
    """Its value, and any lines after it that should have been folded."""
    parameters: dict[str, str] = field(default_factory=dict)
    group: str = ""
    is_old: bool = False
    """It is from vCard 2.1 or vCalendar, where a backslash is mostly itself."""

    def parameter(self, name: str) -> str:
        """Return a parameter's values with commas between them, unescaped by RFC 6868."""
        value = self.parameters.get(name, "")
        return value and re.sub(r"\^([n'^])", lambda found: _CARET_ESCAPES[found[1]], value)

    @property
    def text(self) -> str:
        return self._unescape(self._decoded())

    def split(self, separator: str) -> list[str]:
        """Return the items of a list, or the parts of a structured value such as an address."""
        return [self._unescape(item) for item in _ITEM[separator].findall(self._decoded())[:-1]]

    def data(self) -> bytes:
        """Return the file that the value holds. A link to a file holds none."""
        value = "".join(self.lines)
        if value.startswith("data:"):
            value = value.partition(",")[2]
        elif self.parameter("ENCODING").upper() not in ("B", "BASE64"):
            return b""
        with suppress(ValueError):
            return a2b_base64(value.replace("\\n", "") + "==")
        return value.encode()  # Reading it then reports the damage.

    def _decoded(self) -> str:
        value, encoding = "\n".join(self.lines), self.parameter("ENCODING").upper()
        if encoding == "QUOTED-PRINTABLE":
            return charsets.decode(a2b_qp(value.encode()), self.parameter("CHARSET"))[0]
        if encoding in ("B", "BASE64"):
            return charsets.decode(self.data(), self.parameter("CHARSET"))[0]
        return value

    def _unescape(self, value: str) -> str:
        escape = _OLD_ESCAPE if self.is_old else _ESCAPE
        return escape.sub(lambda found: "\n" if found[1] in "nN" else found[1], value).strip()


@dataclass(eq=False)
class Component:
    """What lies between a BEGIN and its END: a calendar, an event or a card."""

    name: str
    parent: "Component | None" = None
    properties: dict[str, list[Property]] = field(default_factory=lambda: defaultdict(list))

    def all(self, name: str) -> list[Property]:
        return self.properties.get(name, [])

    def first(self, name: str) -> Property:
        return next(iter(self.all(name)), Property())

    def text(self, name: str) -> str:
        return self.first(name).text


def parse(source: Source) -> tuple[list[Component], list[ReadWarning]]:
    """Return every component in the order of its BEGIN, and the warnings about the file."""
    data = source.path.read_bytes()
    data = data if b"\0" in data else _FOLD_IN_CHARACTER.sub(b"", data)
    declared = found[1].decode() if (found := _RAW_CHARSET.search(data)) else None
    text, encoding = charsets.decode(data, source.options.encoding or declared)
    warnings = []
    if encoding.is_guess:
        warnings.append(ReadWarning("encoding-guessed", f"The text was taken for {encoding.name}."))
    components: list[Component] = []
    current, is_old = None, False
    for name, line in _properties(text):
        if name == "BEGIN":
            components.append(current := Component(line.lines[0].strip().upper(), current))
        elif name == "END":
            current = current and current.parent
        elif name == "VERSION":
            is_old = line.text in ("1.0", "2.1")
        elif current:
            current.properties[name].append(replace(line, is_old=True) if is_old else line)
    if not components:
        raise corrupt("it has no BEGIN line")
    if current:
        warnings.append(replace(DAMAGED, message="The file is cut short."))
    return components, warnings


def _properties(text: str) -> Iterator[tuple[str, Property]]:
    last = Property()
    for line, _ in getLogicalLines(StringIO(text.replace("\ufeff", ""), newline=None)):
        try:
            name, parameters, value, group = parseLine(_with_labels_as_types(line.lstrip()))
        except ParseError:
            last.lines.append(line)
            continue
        named: dict[str, list[str]] = defaultdict(list)
        for key, *values in parameters:
            if not values:  # vCard 2.1 leaves out a parameter's name.
                key, values = "ENCODING" if key.upper() in _ENCODINGS else "TYPE", [key]
            named[key.upper()] += values
        last = Property([value], {key: ",".join(each) for key, each in named.items()}, group or "")
        yield name.upper(), last


def _with_labels_as_types(line: str) -> str:
    def as_type(found: re.Match[str]) -> str:
        label = found[2] or a2b_qp(found[1].encode()).decode(errors="replace").replace('"', "'")
        return f';TYPE="{label}"'

    head, colon, value = line.partition(":")
    return _OWN_LABEL.sub(as_type, head) + colon + value if colon else line
