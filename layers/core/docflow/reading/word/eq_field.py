r"""Write an EQ field, Word's oldest kind of equation, on one line: `\f(1,x+1)` is 1/(x+1).

The code is rebuilt as OMML, so that both kinds of equation are written by the same rules.
"""

import re
from collections.abc import Iterator, Sequence

from lxml import etree

from docflow.reading.ooxml.equations import equation_text
from docflow.reading.ooxml.nodes import Node

_FORMATTING = re.compile(r'\\\*\s*(?:"[^"]*"|[^\s\\]+)')
_OPTION = r"\s*+\\(?:[lrbfv]c\s*+\\.|[a-z]{2}\s*+-?\d*+)"
_TOKEN = re.compile(
    rf"\\(?P<switch>[abdfilorsx])(?P<options>(?:{_OPTION}){{0,9}}+)\s*\(|\\(?P<escaped>.)|.",
    re.I | re.S,
)
_CLOSING = dict(zip("([{<", ")]}>", strict=True))


def shifted(text: str, shift: int) -> str:
    """Return the code that raises (1) or lowers (-1) some text."""
    is_syntax = re.search(r"[\\(),;]", text) or not text.strip()
    return text if is_syntax else rf"\s\{'up' if shift > 0 else 'do'}({text})"


def to_text(code: str) -> str:
    """Return what a field shows. `code` is what follows `EQ`."""
    # Where a comma is the decimal sign, a semicolon parts the arguments.
    separator = ";" if re.search(r"(?<!\\);", code) else ","
    tokens = _TOKEN.finditer(_FORMATTING.sub("", code).strip())
    arguments = _arguments(tokens, separator, is_nested=False)
    return equation_text(arguments[0]).strip()


def _arguments(tokens: Iterator[re.Match[str]], separator: str, is_nested: bool) -> list[Node]:
    """Parse up to the parenthesis that ends a switch's arguments."""
    arguments, depth = [etree.Element("e")], 0
    for token in tokens:
        if token["switch"]:
            inner = _arguments(tokens, separator, is_nested=True)
            arguments[-1].append(_structure(token["switch"].lower(), token["options"], inner))
        elif is_nested and not depth and token[0] == ")":
            break
        elif is_nested and not depth and token[0] == separator:
            arguments.append(etree.Element("e"))
        else:
            depth += (token[0] == "(") - (token[0] == ")")
            arguments[-1].append(_text(token["escaped"] or token[0]))
    return arguments


def _structure(switch: str, options: str, arguments: list[Node]) -> Node:
    characters = dict(re.findall(r"\\([lrbfv]c)\s*\\(.)", options.lower()))
    options = options.lower()
    match switch, arguments:
        case "f", [_, _]:
            return _node("f", arguments, ("num", "den"))
        case "r", [_] | [_, _]:
            return _node("rad", arguments, ("deg", "e")[-len(arguments) :])
        case "i", [_, _, _]:
            sign = "∑" if r"\su" in options else "∏" if r"\pr" in options else "∫"
            sign = characters.get("fc") or characters.get("vc", sign)
            return _node("nary", arguments, ("sub", "sup", "e"), chr=sign)
        case "s", [_, _]:
            return _node("sSubSup", arguments, ("sup", "sub"))
        case "s", [_] if r"\up" in options or r"\do" in options:
            return _node("sSubSup", arguments, ["sup" if r"\up" in options else "sub"])
        case "b", _:
            both = characters.get("bc", "" if characters else "(")
            left, right = characters.get("lc", both), characters.get("rc", _CLOSING.get(both, both))
            return _node("d", arguments, begChr=left, endChr=right, sepChr=",")
        case "a", _:
            width = max(int(found[1]), 1) if (found := re.search(r"co\s*(\d{1,4})", options)) else 1
            texts = [equation_text(argument).strip() for argument in arguments]
            rows = (texts[at : at + width] for at in range(0, len(texts), width))
            return _text("; ".join(", ".join(filter(None, row)) for row in rows))
        case "o", [above, base] if r"\ad" in options and (ruby := above.find("*/sup")) is not None:
            return _text(f"{equation_text(base)}({equation_text(ruby)})")  # A phonetic guide.
        case "x", _ if options.replace(" ", "") == r"\to":
            return _node("bar", arguments, pos="top")
    return _node("d", arguments, begChr="", endChr="", sepChr="," if switch == "l" else "")


def _node(name: str, arguments: list[Node], roles: Sequence[str] = (), **properties: str) -> Node:
    node = etree.Element(name)
    holder = etree.SubElement(node, f"{name}Pr")
    for key, value in properties.items():
        etree.SubElement(holder, key, val=value)
    for argument, role in zip(arguments, roles, strict=False):
        argument.tag = role
    node.extend(arguments)
    return node


def _text(text: str) -> Node:
    node = etree.Element("t")
    node.text = text
    return node
