"""Write a MathML formula on one line, with brackets where its layout groups its parts."""

import re
import unicodedata

from selectolax.lexbor import LexborNode as Node

from docflow.reading.web import dom
from docflow.text.superscripts import subscript, superscript

_UNSEEN = ("mphantom", "annotation", "annotation-xml")
_ZERO = re.compile(r"0(?:\.0*)?[a-z]*")
_DISPLAY_STYLE = re.compile(r"\{\\(?:display|text)style\s(.*)\}", re.DOTALL)
_ENDS_IN_WORD = re.compile(r"[A-Za-z]{2}|[_^][^(]")
_ATOM = re.compile(r"[\d.,]+|[^\W\d_]+|\S[\u0300-\u036f\u20d7]?")
_INNERMOST_BRACKETS = re.compile(r"[(\[{⟨][^()\[\]{}⟨⟩]*[)\]}⟩]|\|[^|]*\|")
_ACCENTS = {
    **dict.fromkeys("¯‾_―ˉ", "\u0305"),
    **dict.fromkeys("^ˆ", "\u0302"),
    **dict.fromkeys("~˜", "\u0303"),
    **dict.fromkeys("→\u20d7", "\u20d7"),
    "˙": "\u0307",
    "¨": "\u0308",
}
_INVISIBLE_OPERATORS = {0x2061: " ", 0x2062: "", 0x2063: ",", 0x2064: "+"}
_BEFORE_TERM, _AFTER_TERM = "+-−±∓=≠≈≡<>≤≥→⇒,;([{", "+-−±∓=≠≈≡<>≤≥→⇒,;.)]}"
_DOUBLE_STRUCK = dict(zip("CNQRZ", "ℂℕℚℝℤ", strict=True))


def formula_text(math: Node) -> str:
    """Return a MathML formula on one line, as its author's TeX where that is given."""
    annotation = math.css_first('annotation[encoding*="tex" i]')
    label = math.attrs.get("alttext") or ""
    # A book's `alttext` is often no more than "math" or "equation 3".
    is_description = re.match(r"(?i)math|equation|formula|alternative|no alt", label)
    tex = (annotation.text() if annotation else "" if is_description else label).strip()
    styled = _DISPLAY_STYLE.fullmatch(tex)
    return (styled[1] if styled else tex or linear_text(math)).strip()


def _name(node: Node) -> str:
    return (node.tag or "").rpartition(":")[2]


def linear_text(node: Node) -> str:
    """Return a MathML element on one line, whatever TeX it is annotated with."""
    name, inner = _name(node), dom.elements(node)
    if name in _UNSEEN:
        return ""
    if not inner:
        return " " if name == "mspace" else _token(node)
    parts = [linear_text(child) for child in inner]
    return _with_scripts(name, inner, parts) or _laid_out(node, parts) or _row(inner, parts)


def _with_scripts(name: str, nodes: list[Node], parts: list[str]) -> str | None:
    """Return a base with what stands above or below it, or None for any other element."""
    match name, parts:
        case "mover", [base, accent] if accent in _ACCENTS:
            return unicodedata.normalize("NFC", _grouped(base) + _ACCENTS[accent])
        case "msup" | "mover", [base, above]:
            return _grouped(base) + _raised(above)
        case "msub" | "munder" | "msubsup" | "munderover", [base, *scripts]:
            return _grouped(base) + _scripts(scripts)
        case "mmultiscripts", [base, *_]:
            end = [*map(_name, nodes), "mprescripts"].index("mprescripts")
            return _scripts(parts[end + 1 :]) + _grouped(base) + _scripts(parts[1:end])
    return None


def _laid_out(node: Node, parts: list[str]) -> str | None:
    """Return a fraction, a root, a list or a matrix, or None for any other element."""
    attributes = node.attributes
    match _name(node), parts:
        case "semantics" | "maction", [shown, *_]:
            return shown
        case "mfrac", [above, below]:
            return f"({above})/({below})" if _is_fraction(node) else f"{above} choose {below}"
        case "mroot", [radicand, index]:
            return f" {_raised(index)}√({radicand})"
        case "msqrt", _:
            return f"√({_row(dom.elements(node), parts)})"
        case "menclose", _ if "strike" in (attributes.get("notation") or ""):
            return f"~~{_row(dom.elements(node), parts)}~~"
        case "mfenced", _:
            opening, closing = attributes.get("open", "(") or "", attributes.get("close", ")") or ""
            separator = (attributes.get("separators", ",") or "").strip()[:1]
            return opening + (f"{separator} " if separator else "").join(parts) + closing
        case "mtr" | "mlabeledtr" | "mtable", _:
            return f"({', '.join(parts)})"
    return None


def _token(node: Node) -> str:
    text = node.text()
    text = text if _name(node) == "mtext" else text.strip()
    if node.attrs.get("mathvariant") == "double-struck":
        return _DOUBLE_STRUCK.get(text, text)
    return text.translate(_INVISIBLE_OPERATORS)


def _row(nodes: list[Node], parts: list[str]) -> str:
    """Join parts, with brackets around a fraction that is a factor or a function's argument."""
    joined: list[str] = []
    for node, part, after in zip(nodes, parts, [*parts[1:], ""], strict=True):
        before = joined[-1] if joined else ""
        if _is_fraction(node):
            if before.isdigit() and re.fullmatch(r"\(\d+\)/\(\d+\)", part):
                part = " " + part.replace("(", "").replace(")", "")  # A mixed number.
            elif before[-1:] not in _BEFORE_TERM or after[:1] not in _AFTER_TERM:
                part = f"({part})"
        elif part[:1].isalnum() and _ENDS_IN_WORD.search(before[-2:]):
            part = f" {part}"  # `sin x`, and `x^n y`.
        joined.append(part)
    return "".join(joined)


def _is_fraction(node: Node) -> bool:
    while _name(node) in ("mrow", "mstyle") and len(inner := dom.elements(node)) == 1:
        node = inner[0]
    has_no_bar = _ZERO.fullmatch(node.attrs.get("linethickness") or "")
    return _name(node) == "mfrac" and not has_no_bar


def _grouped(base: str) -> str:
    """Return the base of a power or an index, in brackets unless it is one symbol or has them."""
    outline, count = base, 1
    while count:
        outline, count = _INNERMOST_BRACKETS.subn("_", outline)
    return base if not base or _ATOM.fullmatch(outline.rstrip("₀₁₂₃₄₅₆₇₈₉")) else f"({base})"


def _scripts(pairs: list[str]) -> str:
    return "".join((_lowered, _raised)[at % 2](text) for at, text in enumerate(pairs))


def _raised(text: str) -> str:
    return _shifted(text, superscript(text), "^")


def _lowered(text: str) -> str:
    return _shifted(text, subscript(text), "_")


def _shifted(text: str, shifted: str, mark: str) -> str:
    """Mark even what prose can leave unmarked, such as ∞ and (n), but not a prime or a degree."""
    if shifted != text or not text.strip("′″‴'°∘"):
        return shifted
    return mark + (text if len(text) == 1 else f"({text})")


def is_like_markup(formula: str) -> bool:
    """Whether a formula has signs that Markdown would escape, so that it reads better as code."""
    return any(sign in formula for sign in "\\*_")
