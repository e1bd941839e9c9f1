"""Write a formula once, on one line, with brackets where its layout groups its parts."""

import re
import unicodedata

from selectolax.lexbor import LexborNode as Node

from docflow.reading.web import dom
from docflow.text.superscripts import subscript, superscript

_MAX_WRAPPERS = 3
_UNSEEN = ("mphantom", "annotation", "annotation-xml")
_ZERO = re.compile(r"0(?:\.0*)?[a-z]*")
_DISPLAY_STYLE = re.compile(r"\{\\(?:display|text)style\s(.*)\}", re.DOTALL)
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


def keep_one_copy(page: dom.Page) -> None:
    """Remove the drawn copy of each formula whose MathML or TeX is in the page too.

    KaTeX, MathJax and Wikipedia hide the MathML beside glyphs or a picture.
    """
    if page.tags.isdisjoint(("math", "script", "mjx-container")):
        return
    root = page.root
    for math in root.css("math"):
        _remove_drawn_copy(math)
    for script in root.css("script[type^='math/tex']"):
        _use_tex_script(script)
    for drawn in root.css("mjx-container:not(:has(math))"):
        if source := drawn.css_first("[data-latex]"):
            _replace_with_tex(drawn, source.attrs.get("data-latex") or "", "display" in drawn.attrs)


def _remove_drawn_copy(math: Node) -> None:
    wrapper = math
    for _ in range(_MAX_WRAPPERS):
        if (wrapper := wrapper.parent or math) is math or dom.has_own_text(wrapper):
            return
        for drawn in dom.neighbours(wrapper):
            is_drawn = drawn.attrs.get("aria-hidden") == "true" or (
                drawn.tag == "img" and "math" in (drawn.attrs.get("class") or "")
            )
            if is_drawn and dom.are_alone(wrapper, drawn) and len(dom.elements(wrapper)) == 1:
                drawn.decompose(recursive=False)
                wrapper.replace_with(math, move=True)
                return
        if dom.neighbours(wrapper):
            return


def _use_tex_script(script: Node) -> None:
    """MathJax 2 leaves the TeX in a script, after a preview and the drawn formula."""
    has_mathml = False
    before = dom.neighbour(script, "prev")
    while before is not None and re.search("MathJax|mjx-", before.attrs.get("class") or ""):
        copy, before = before, dom.neighbour(before, "prev")
        if copy.css_matches("math") and not has_mathml:
            has_mathml = True
        else:
            copy.decompose(recursive=False)
    if not has_mathml:
        _replace_with_tex(script, script.text(), "display" in (script.attrs.get("type") or ""))


def _replace_with_tex(node: Node, tex: str, is_block: bool) -> None:
    math = node.parser.create_node("math")
    math.attrs["alttext"] = tex
    math.attrs["display"] = "block" if is_block else "inline"
    node.insert_before(math)
    node.decompose(recursive=False)


def formula_text(math: Node) -> str:
    """Return a MathML formula on one line, as its author's TeX where that is given."""
    annotation = math.css_first('annotation[encoding*="tex" i]')
    label = math.attrs.get("alttext") or ""
    # A book's `alttext` is often no more than "math" or "equation 3".
    is_description = re.match(r"(?i)math|equation|formula|alternative|no alt", label)
    tex = (annotation.text() if annotation else "" if is_description else label).strip()
    styled = _DISPLAY_STYLE.fullmatch(tex)
    return (styled[1] if styled else tex or _linear(math)).strip()


def _name(node: Node) -> str:
    return (node.tag or "").rpartition(":")[2]


def _linear(node: Node) -> str:
    name, inner = _name(node), dom.elements(node)
    if name in _UNSEEN:
        return ""
    if not inner:
        return " " if name == "mspace" else _token(node)
    parts = [_linear(child) for child in inner]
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
        elif len(before) > 1 and before[-1].isalpha() and part[:1].isalnum():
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
