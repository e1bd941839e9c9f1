"""Write an Office equation (OMML) on one line, as it would be typed: x=(-b±√(b²-4ac))/(2a)."""

import re

from docflow.reading.ooxml.nodes import Node, attribute, find, find_all, is_on, local_name
from docflow.text.superscripts import subscript, superscript

_ONE_TERM = re.compile(r"[\d.,]+|.|\([^()]*\)|")
_DELETED = ("del", "moveFrom")


def equation_text(node: Node | None) -> str:
    """Return an equation, or any part of one, as text."""
    if node is None or (name := local_name(node)) in _DELETED or name.endswith("Pr"):
        return ""
    if name == "t":
        return node.text or ""
    if find(node, f"{name}Pr/ctrlPr/del") is not None:  # What is left of a deleted structure.
        return "".join(map(equation_text, node))
    if name in ("oMathPara", "eqArr"):
        return "\n".join(filter(None, map(equation_text, node)))
    if name == "m":
        rows = (", ".join(map(equation_text, find_all(row, "e"))) for row in find_all(node, "mr"))
        return f"[{'; '.join(rows)}]"
    if name == "d":
        terms = _property(node, "sepChr", "|").join(map(equation_text, find_all(node, "e")))
        return _property(node, "begChr", "(") + terms + _property(node, "endChr", ")")
    if name in ("r", "e", "oMath") or (structure := _structure(node, name)) is None:
        return _sequence(node)
    return structure


def _sequence(node: Node) -> str:
    """Join a node's children, with a space where terms would run together: 1 1/2, not 11/2."""
    text, apart, after_fraction = "", False, False
    for child in node:
        if term := equation_text(child):
            stacked = local_name(child) in ("f", "rad", "func", "nary")
            begins = term[0].isalnum() or (term[0] == "(" and after_fraction)
            touching = begins and (text[-1:].isalnum() or text.endswith(")"))
            text += " " * (touching and (stacked or apart)) + term
            apart = stacked or local_name(child).startswith("sS")
            after_fraction = local_name(child) == "f"
    return text


def _structure(node: Node, name: str) -> str | None:
    """Return a fraction, a root, a script or the like, or None if the node is only a wrapper."""
    if find(node, f"{name}Pr") is None and find(node, "e") is None and name != "f":
        return None
    parts = {local_name(child): equation_text(child) for child in node}
    base, limit = parts.get("e", ""), parts.get("lim", "")
    scripts = _script(parts.get("sub", ""), "_") + _script(parts.get("sup", ""), "^")
    if name.startswith("sS") and find(node, "e/f") is not None:
        base = _parenthesize(base)
    over = "¦" if _property(node, "type", "") == "noBar" else "/"
    is_hidden = name == "phant" and not is_on(_property(node, "show", "1"))
    return {
        "f": _parenthesize(parts.get("num", "")) + over + _parenthesize(parts.get("den", "")),
        "rad": f"{superscript(parts.get('deg', ''))}√{_parenthesize(base)}",
        "nary": f"{_property(node, 'chr', '∫')}{scripts} {base}",
        "func": f"{parts.get('fName', '')}{'' if base.startswith('(') else ' '}{base}",
        "sPre": scripts + base,
        "limLow": (base if base.isalpha() else _parenthesize(base)) + _script(limit, "_"),
        "limUpp": (base if base.isalpha() else _parenthesize(base)) + _script(limit, "^"),
        "acc": _parenthesize(base) + _property(node, "chr", "\u0302"),
        "bar": _parenthesize(base)
        + ("\u0305" if _property(node, "pos", "") == "top" else "\u0332"),
    }.get(name, "" if is_hidden else base + scripts)


def _script(text: str, mark: str) -> str:
    """Write a superscript or a subscript. Unlike in prose, even a sign such as ∞ is marked."""
    shifted = (superscript if mark == "^" else subscript)(text)
    return mark + _parenthesize(text) if shifted == text and text.strip("′″'") else shifted


def _parenthesize(text: str) -> str:
    """Put parentheses around the text, unless it is a single term."""
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _property(node: Node, name: str, default: str) -> str:
    value = attribute(node, f"{local_name(node)}Pr/{name}")
    return default if value is None else value
