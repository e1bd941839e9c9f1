"""Write an Office equation (OMML) on one line, as it would be typed: x=(-b±√(b²-4ac))/(2a).

What a bar, a root or a position groups on the page is put in parentheses.
"""

import re
from collections.abc import Iterator

from docflow.reading.ooxml.nodes import (
    Node,
    attribute,
    find,
    find_all,
    is_on,
    local_name,
    select_alternative,
    to_character,
)
from docflow.text.superscripts import subscript, superscript
from docflow.text.symbol_fonts import map_symbol_font

_ONE_TERM = re.compile(r"[\d.,]+|.|")
_SUM = re.compile(r".[-+−±∓]")
_RELATION = re.compile("[=≠≈<>≤≥]")
_OPERAND_START = re.compile(r"[\w(\[{|‖⟨⌊⌈√∂∇∞∫-∳∏∐∑⋀-⋃^]")
# LibreOffice writes a function's name as plain text, and so do many authors.
_FUNCTION = re.compile(r"(?:(?:sin|cos|tan|cot|sec|csc)h?|ln|lg|log|exp)")
_BINDS_TIGHTLY = re.compile(r"(?:[/÷∕]|(?:[a-z]{3}|ln|lg|tg)(?:[⁰-₎¹²³]*|[_^]\w)\u2061?\s?)\s*$")
_COMBINING = str.maketrans(
    "^~˙¨´`ˇ˘˚¯", "\u0302\u0303\u0307\u0308\u0301\u0300\u030c\u0306\u030a\u0304"
)
_NUMBER_SETS = str.maketrans("CHNPQRZ", "ℂℍℕℙℚℝℤ")
_DELETED = ("del", "moveFrom")
_WRAPPERS = ("box", "e", "ins", "moveTo")
_SCRIPTS = ("sSub", "sSup", "sSubSup", "limLow", "limUpp")
_STACKED = ("f", "rad", "func", "nary", "sPre")
_BRACES = "⏞⏟⏜⏝⎴⎵︷︸"


def equation_text(node: Node | None) -> str:
    """Return an equation, or any part of one, as text."""
    if node is None or (name := local_name(node)) in _DELETED or name.endswith("Pr"):
        return ""
    if name == "t":
        is_number_set = attribute(node, "../rPr/scr") == "double-struck"
        return (node.text or "").translate(_NUMBER_SETS if is_number_set else {})
    if name == "sym":
        character = to_character(attribute(node, ".", "char"))
        return map_symbol_font(character, attribute(node, ".", "font"))
    if name == "AlternateContent":
        return _sequence(select_alternative(node))
    if find(node, f"{name}Pr/ctrlPr/del") is not None:  # What is left of a deleted structure.
        return "".join(map(equation_text, node))
    if name == "oMathPara":
        return "\n".join(filter(None, map(equation_text, node)))
    if name == "eqArr":
        is_nested = next(node.iterancestors("{*}e", "{*}sub", "{*}lim"), None) is not None
        rows = filter(None, map(equation_text, node))
        return ("; " if is_nested else "\n").join(rows).replace("&", "")  # It aligns the rows.
    if name == "m":
        cells = (map(equation_text, find_all(row, "e")) for row in find_all(node, "mr"))
        return f"[{'; '.join(map(', '.join, cells))}]"
    if name == "d":
        terms = _property(node, "sepChr", "|").join(map(equation_text, find_all(node, "e")))
        return _property(node, "begChr", "(") + terms + _property(node, "endChr", ")")
    is_structure = name == "f" or any(find(node, n) is not None for n in ("e", f"{name}Pr"))
    return _structure(node, name) if is_structure and name not in ("r", "e") else _sequence(node)


def _terms(node: Node) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each child that has any, looking inside plain boxes."""
    for child in node:
        if (name := local_name(child)) in _WRAPPERS:
            yield from _terms(child)
        elif text := equation_text(child):
            yield name, text


def _sequence(node: Node) -> str:
    """Join a node's children, with a space where terms would run together: 1 1/2, not 11/2."""
    terms = [("", ""), *_terms(node), ("", "")]
    pieces = [""]
    for (last, _), (name, text), (_, after) in zip(terms, terms[1:], terms[2:], strict=False):
        before = "".join(pieces[-6:])[-20:]  # A name may have a run for each letter.
        if name == "f" and (_BINDS_TIGHTLY.search(before) or after.startswith("!")):
            text = f"({text})"
        if last in _STACKED:
            is_apart = bool(_OPERAND_START.match(text))
        else:
            is_touching = before[-1:].isalnum() or before.endswith(")")
            is_apart = is_touching and (text[0].isalnum() or name == "sPre")
            is_function = _FUNCTION.fullmatch(pieces[-1].strip()) and text != "h"
            is_apart &= name in (*_STACKED, "fName") or last in _SCRIPTS or bool(is_function)
        pieces.append(" " * is_apart + text)
    return "".join(pieces)


def _structure(node: Node, name: str) -> str:
    """Return a fraction, a root, a script or the like."""
    parts = {
        local_name(child): equation_text(child)
        for child in node
        if not _is_set(node, f"{local_name(child)}Hide")
    }
    base = parts.get("e", "")
    scripts = _script(parts.get("sub", ""), "_") + _script(parts.get("sup", ""), "^")
    match name:
        case "f":
            bar = "¦" if _property(node, "type", "") == "noBar" else "/"
            return _group(parts.get("num", "")) + bar + _group(parts.get("den", ""))
        case "rad":
            return _root(parts.get("deg", ""), base)
        case "nary":
            outside = _outside_brackets(base)
            is_sum = _SUM.search(outside) and not _RELATION.search(outside)
            return f"{_property(node, 'chr', '∫')}{scripts} {f'({base})' if is_sum else base}"
        case "func":
            function, argument = parts.get("fName", ""), _group(base)
            is_joined = argument.startswith("(") and not re.search("[_^]", function)
            return function + " " * (not is_joined) + argument
        case "sPre":
            return scripts + base
        case "limLow" | "limUpp":
            limit = _script(parts.get("lim", ""), "_" if name == "limLow" else "^")
            return (base if base.isalpha() else _group(base)) + limit
        case "acc" | "bar" | "groupChr" | "borderBox" | "phant":
            return _decorated(node, name, base)
    inner = {local_name(child) for child in find_all(node, "e/*") + find_all(node, "e/box/e/*")}
    is_compound = not inner.isdisjoint((*_STACKED, "sSup", "sSubSup", name))
    return (_group(base) if scripts and is_compound else base) + scripts


def _decorated(node: Node, name: str, base: str) -> str:
    """Return a term with what is drawn over, under or through it."""
    match name:
        case "acc":
            return _group(base) + _property(node, "chr", "^").translate(_COMBINING)
        case "bar":
            return _group(base) + ("\u0305" if _property(node, "pos", "") == "top" else "\u0332")
        case "groupChr" if (arrow := _property(node, "chr", "⏟")) not in _BRACES:
            return arrow + _script(base, "^" if _property(node, "pos", "bot") == "bot" else "_")
        case "borderBox" if any(_is_set(node, f"strike{way}") for way in ("H", "BLTR", "TLBR")):
            return f"cancel({base})"
        case "phant" if not _is_set(node, "show", default=True):
            return ""
    return base


def _root(degree: str, radicand: str) -> str:
    raised = "ⁿ" if degree == "n" else superscript(degree)
    return f"root({degree}, {radicand})" if "^" in raised else f"{raised}√{_group(radicand)}"


def _script(text: str, mark: str) -> str:
    """Write a superscript or a subscript. Unlike in prose, even a sign such as ∞ is marked."""
    shifted = (superscript if mark == "^" else subscript)(text)
    return mark + _group(text) if shifted == text and text.strip("′″'°") else shifted


def _group(text: str) -> str:
    """Put parentheses around the text, unless it is a single term."""
    is_enclosed = text.startswith("(") and _outside_brackets(text) == "("
    return text if is_enclosed or _ONE_TERM.fullmatch(text) else f"({text})"


def _outside_brackets(text: str) -> str:
    """Return the text with each pair of brackets and its content cut to the opening bracket."""
    outside, depth = [], 0
    for character in text:
        if depth == 0:
            outside.append(character)
        depth = max(depth + (character in "([{") - (character in ")]}"), 0)
    return "".join(outside)


def _property(node: Node, name: str, default: str) -> str:
    value = attribute(node, f"{local_name(node)}Pr/{name}")
    return default if value is None else value


def _is_set(node: Node, name: str, default: bool = False) -> bool:
    is_stated = find(node, f"{local_name(node)}Pr/{name}") is not None
    return is_on(_property(node, name, "1")) if is_stated else default
