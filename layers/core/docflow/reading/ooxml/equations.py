"""Office equations on one line, as a person would type them: x=(-b±√(b²-4ac))/(2a)."""

import re

from docflow.reading.ooxml.nodes import Node, attribute, find, find_all, is_on, local_name
from docflow.text.superscripts import subscript, superscript

_ONE_TERM = re.compile(r"[\d.,]+|.|\([^()]*\)|")
_UNSHOWN = ("del", "moveFrom")


def linear(node: Node | None) -> str:
    if node is None or (name := local_name(node)) in _UNSHOWN or name.endswith("Pr"):
        return ""
    if name == "t":
        return node.text or ""
    if find(node, f"{name}Pr/ctrlPr/del") is not None:  # What is left of a deleted structure.
        return "".join(map(linear, node))
    if name in ("oMathPara", "eqArr"):
        return "\n".join(filter(None, map(linear, node)))
    if name == "m":
        rows = (", ".join(map(linear, find_all(row, "e"))) for row in find_all(node, "mr"))
        return f"[{'; '.join(rows)}]"
    if name == "d":
        terms = _sign(node, "sepChr", "|").join(map(linear, find_all(node, "e")))
        return _sign(node, "begChr", "(") + terms + _sign(node, "endChr", ")")
    if name in ("r", "e", "oMath") or (structure := _structure(node, name)) is None:
        return _sequence(node)
    return structure


def _sequence(node: Node) -> str:
    """A space keeps a fraction or a root off its neighbours: 1 1/2, not 11/2."""
    text, apart, after_fraction = "", False, False
    for child in node:
        if term := linear(child):
            stacked = local_name(child) in ("f", "rad", "func", "nary")
            begins = term[0].isalnum() or (term[0] == "(" and after_fraction)
            touching = begins and (text[-1:].isalnum() or text.endswith(")"))
            text += " " * (touching and (stacked or apart)) + term
            apart = stacked or local_name(child).startswith("sS")
            after_fraction = local_name(child) == "f"
    return text


def _structure(node: Node, name: str) -> str | None:
    if find(node, f"{name}Pr") is None and find(node, "e") is None and name != "f":
        return None
    parts = {local_name(child): linear(child) for child in node}
    base, limit = parts.get("e", ""), parts.get("lim", "")
    scripts = _script(parts.get("sub", ""), "_") + _script(parts.get("sup", ""), "^")
    if name.startswith("sS") and find(node, "e/f") is not None:
        base = _term(base)
    over = "¦" if _sign(node, "type", "") == "noBar" else "/"
    is_hidden = name == "phant" and not is_on(_sign(node, "show", "1"))
    return {
        "f": _term(parts.get("num", "")) + over + _term(parts.get("den", "")),
        "rad": f"{superscript(parts.get('deg', ''))}√{_term(base)}",
        "nary": f"{_sign(node, 'chr', '∫')}{scripts} {base}",
        "func": f"{parts.get('fName', '')}{'' if base.startswith('(') else ' '}{base}",
        "sPre": scripts + base,
        "limLow": (base if base.isalpha() else _term(base)) + _script(limit, "_"),
        "limUpp": (base if base.isalpha() else _term(base)) + _script(limit, "^"),
        "acc": _term(base) + _sign(node, "chr", "\u0302"),
        "bar": _term(base) + ("\u0305" if _sign(node, "pos", "") == "top" else "\u0332"),
    }.get(name, "" if is_hidden else base + scripts)


def _script(text: str, mark: str) -> str:
    """In an equation nothing may stay on the line unmarked, not even a sign such as ∞."""
    shifted = (superscript if mark == "^" else subscript)(text)
    return mark + _term(text) if shifted == text and text.strip("′″'") else shifted


def _term(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _sign(node: Node, name: str, default: str) -> str:
    value = attribute(node, f"{local_name(node)}Pr/{name}")
    return default if value is None else value
