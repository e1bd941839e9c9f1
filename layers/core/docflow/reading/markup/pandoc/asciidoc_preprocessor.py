"""Settle AsciiDoc's conditions, attributes, comments and includes, as Asciidoctor does for HTML.

pandoc fails on some of these, and shows others as text.
"""

import operator
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

_DIRECTIVE = re.compile(r"(ifdef|ifndef|ifeval|endif|include)::([^\[]*)\[(.*)\]")
_INCLUDE = re.compile(r"include::([^\[]*)\[.*\]")
_COMPARISON = re.compile(r"([^=!<>]*)([=!]=|[<>]=?)(.*)")
_OPERATORS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
_OPERATORS |= {">": operator.gt, ">=": operator.ge}

_ATTRIBUTE = re.compile(r":(!?\w[\w-]*!?):(?: +(.*))?")
_ATTRIBUTE_REFERENCE = re.compile(r"(?<!\\)\{([\w-]+)\}")
_BUILT_IN = ("asciidoctor", "backend-html5", "basebackend-html", "filetype-html")
_MAX_VALUE_CHARS = 500
"""Longer values are left to pandoc and its budget, since attributes can double one another."""

_FENCE = re.compile(r"-{4,}$|\.{4,}$|\+{4,}$|```(?=\w*$)")
_UNDERLINE = re.compile(r"([=~^+-])\1+")
_SIGNS, _STAND_INS = "[]+'", "\ufdd0\ufdd1\ufdd2\ufdd3"
"""Signs that pandoc must not take for markup, and the noncharacters that it is given instead."""
_OPEN, _CLOSE, _PLUS, _QUOTE = tuple(_STAND_INS)
_REPLACEMENTS = {
    r"\[\[\[(?:[\w:.-]+, *)?([^][]+)\]\]\]": rf"{_OPEN}\1{_CLOSE}",  # pandoc drops such a label,
    r'^(\[.*\bcols=)("?)(\d+)\2(?=[,\]])': r'\1"\3*"',  # takes a count of columns for a width,
    r"(?<=\b[Cg])\+\+": _PLUS * 2,  # takes two of C++ for a passthrough,
    r"(?<![\w`=])'(?!`)|(?<!`)'(?![\w`\]])": _QUOTE,  # and makes each quote an apostrophe.
    r"^toc::\[\]$": "",
}


def restore_signs(text: str) -> str:
    """Put back the signs that were kept from pandoc."""
    return text.translate(str.maketrans(_STAND_INS, _SIGNS))


class Preprocessor:
    """Rewrites one file, and records what it left out."""

    def __init__(self, keeps_hidden: bool) -> None:
        self.includes: list[str] = []
        self.has_hidden_text = False
        self._keeps_hidden = keeps_hidden
        self._attributes = dict.fromkeys(_BUILT_IN, "") | {"backend": "html5"}

    def run(self, text: str) -> str:
        """Return the text for pandoc."""
        output = ["", ""]
        lines = self._shown_lines(map(str.rstrip, text.split("\n")))
        for line in lines:
            if _is_underline(line, *output[-2:]):
                output[-1] = f"{'=' * ('=-~^+'.index(line[0]) + 1)} {output[-1]}"
            elif fence := _FENCE.match(line):
                fill = self._fill if "attributes" in output[-1] else str
                output += [line, *map(fill, takewhile(fence[0].__ne__, lines)), fence[0]]
            elif line == "[comment]" or re.fullmatch("/{4,}", line):
                end = line if line != "[comment]" else "--" * (next(lines, "") == "--")
                list(takewhile(end.__ne__, lines))
                output += [""] * (not end)
            elif re.match("//(?!/)", line):
                output += ["//"] * (not output[-1] and any(output[-2:]))  # It may part two lists.
            else:
                output.append(self._prose(line))
        return "\n".join(output).lstrip("\n") + "\n"

    def _prose(self, line: str) -> str:
        line = self._fill(line)
        if setting := _ATTRIBUTE.fullmatch(line):
            name, value = setting[1].lower(), setting[2] or ""
            line = f":{name}: {value}".rstrip()
            self._attributes.pop(name.strip("!"), None)
            if "!" not in name and len(value) <= _MAX_VALUE_CHARS and not value.endswith("\\"):
                self._attributes[name] = value
        for pattern, replacement in _REPLACEMENTS.items():
            line = re.sub(pattern, replacement, line)
        return line

    def _fill(self, line: str) -> str:
        values = self._attributes
        return _ATTRIBUTE_REFERENCE.sub(lambda name: values.get(name[1].lower(), name[0]), line)

    def _shown_lines(self, lines: Iterable[str]) -> Iterator[str]:
        shown = [True]
        for line in lines:
            found = _DIRECTIVE.fullmatch(line)
            kind, target, rest = found.groups() if found else ("", "", line)
            if kind in ("ifdef", "ifndef") and (inner := _INCLUDE.fullmatch(rest)):
                self.includes += [self._fill(inner[1])] * (shown[-1] and self._holds(kind, target))
                continue
            if kind == "endif":
                del shown[max(len(shown) - 1, 1) :]
            elif kind == "include":
                self.includes += [self._fill(target)] * shown[-1]
            elif kind == "ifeval" or (kind and not rest):
                shown.append(shown[-1] and self._holds(kind, target or rest))
            elif shown[-1] and (not kind or self._holds(kind, target)):
                yield rest
            elif not (_ATTRIBUTE.fullmatch(rest) or rest.startswith("//")):
                self.has_hidden_text |= bool(rest) and not self._keeps_hidden
                yield from [rest] * self._keeps_hidden

    def _holds(self, kind: str, condition: str) -> bool:
        if kind != "ifeval":
            test = all if "+" in condition else any
            is_set = test(name in self._attributes for name in re.split("[,+]", condition.lower()))
            return is_set == (kind == "ifdef")
        if not (comparison := _COMPARISON.fullmatch(self._fill(condition))):
            return True
        left, sign, right = (part.strip(" \"'") for part in comparison.groups())
        try:
            return bool(_OPERATORS[sign](float(left), float(right)))
        except ValueError:
            return bool(_OPERATORS[sign](left, right))


def _is_underline(line: str, above_title: str, title: str) -> bool:
    """Whether the line makes a heading of the one before it, in the older style."""
    is_alone = above_title[:1] in ("", "[") and title[:1] not in ("", *"[.=-+ ")
    return is_alone and abs(len(line) - len(title)) <= 1 and bool(_UNDERLINE.fullmatch(line))
