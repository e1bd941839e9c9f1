"""Leave one copy of each formula in a page, as a `<math>` element.

KaTeX, MathJax and Wikipedia draw a formula as glyphs or a picture, and mostly hide its MathML next
to it. Where there are only glyphs, whose order is that of the layout, MathML is rebuilt from them.
"""

import re
import unicodedata
from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborNode as Node

from docflow.reading.web import dom
from docflow.reading.web.mathml import linear_text

_MAX_WRAPPERS = 3
_MATHJAX_2 = re.compile("MathJax|mjx-")
_MATHJAX_CHARACTER = re.compile(r"mjx-c([0-9A-F]{2,5})\b")
_MATHJAX_TOKENS = ("mi", "mo", "mn", "mtext", "ms")
_MATHJAX_ORDERS = {
    "msubsup": (0, 2, 1),
    "munderover": (0, 2, 1),
    "mroot": (2, 0),
    "limits mover": (1, 0),
    "limits munderover": (1, 2, 0),
}
"""Where MathJax puts an element's children. Limits lie above and below, and not to the right."""


def keep_one_copy(page: dom.Page) -> None:
    """Replace the drawn copy of each formula with its MathML or its TeX."""
    root = page.root
    for math in root.css("math") if "math" in page.tags else ():
        _remove_drawn_copy(math)
    for script in root.css("script[type^='math/tex']") if "script" in page.tags else ():
        _use_tex_script(script)
    for drawn in root.css("mjx-container:not(:has(math))") if "mjx-container" in page.tags else ():
        source = drawn.css_first("[data-latex]")
        if source or drawn.css_matches("mjx-math"):
            tex = source.attrs.get("data-latex") if source else ""
            _replace(drawn, "display" in drawn.attrs, tex, "" if tex else "".join(_mathjax(drawn)))
    for drawn in root.css(".katex > .katex-html") if "katex-html" in page.source else ():
        is_block = any("katex-display" in _classes(outer) for outer in dom.lineage(drawn, 3))
        _replace(drawn, is_block, mathml=_katex(drawn))


def _remove_drawn_copy(math: Node) -> None:
    for wrapper in dom.lineage(math, _MAX_WRAPPERS + 1):
        is_bare = wrapper.mem_id == math.mem_id
        if not is_bare and (dom.has_own_text(wrapper) or dom.neighbours(dom.elements(wrapper)[0])):
            return
        for drawn in dom.neighbours(wrapper):
            if _is_copy(drawn, math, not is_bare and dom.are_alone(wrapper, drawn)):
                drawn.decompose(recursive=False)
                if is_bare:  # Its attributes only leave it to screen readers.
                    math.attrs["class"] = math.attrs["style"] = ""
                else:
                    wrapper.replace_with(math, move=True)
                return
        if dom.neighbours(wrapper):
            return


def _is_copy(drawn: Node, math: Node, are_alone: bool) -> bool:
    if drawn.tag == "img":
        alt_text = drawn.attrs.get("alt")
        return are_alone or (bool(alt_text) and alt_text == math.attrs.get("alttext"))
    is_picture = drawn.attrs.get("aria-hidden") == "true" or drawn.tag == "svg"
    if "katex-html" in _classes(drawn) or (is_picture and are_alone):
        return True
    may_be_copy = is_picture or (are_alone and not drawn.css_matches("math"))
    return may_be_copy and _symbols(drawn.text()) == _symbols(linear_text(math))


def _symbols(text: str) -> list[str]:
    return sorted(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def _use_tex_script(script: Node) -> None:
    """MathJax 2 leaves the TeX in a script, after a preview and the drawn formula."""
    has_mathml = False
    before = dom.neighbour(script, "prev")
    while before is not None and _MATHJAX_2.search(before.attrs.get("class") or ""):
        copy, before = before, dom.neighbour(before, "prev")
        if copy.css_matches("math") and not has_mathml:
            has_mathml = True
        else:
            copy.decompose(recursive=False)
    if not has_mathml:
        _replace(script, "display" in (script.attrs.get("type") or ""), script.text())


def _replace(node: Node, is_block: bool, tex: str | None = "", mathml: str = "") -> None:
    math = node.parser.create_node("math")
    math.attrs["display"] = "block" if is_block else "inline"
    math.inner_html = mathml or f"<mtext>{escape(tex or '')}</mtext>"
    node.replace_with(math, move=True)


def _element(name: str, *children: str) -> str:
    return f"<{name}>{''.join(children)}</{name}>"


def _classes(node: Node) -> list[str]:
    return (node.attrs.get("class") or "").split()


def _mathjax(outer: Node) -> Iterator[str]:
    """Yield the MathML within a node of MathJax's output, whose tags are MathML's with a prefix."""
    for node in dom.elements(outer):
        name = (node.tag or "").removeprefix("mjx-").replace("texatom", "mrow")
        if name in _MATHJAX_TOKENS:
            codes = _MATHJAX_CHARACTER.findall(node.html or "")
            text = "".join(chr(int(code, 16)) for code in codes) or node.text()
            yield _element(name, escape(unicodedata.normalize("NFKC", text)))
        elif name.startswith("m") and name != "mark":
            parts = list(_mathjax(node))
            has_limits = node.attrs.get("limits") != "false" and name in ("mover", "munderover")
            order = _MATHJAX_ORDERS.get("limits " * has_limits + name)
            if order and len(parts) == max(order) + 1:
                parts = [parts[place] for place in order]
            yield _element(name, *parts[name == "msqrt" :])  # The first is the radical sign.
        else:
            yield from _mathjax(node)


def _katex(node: Node) -> str:
    """Return the MathML of a node of KaTeX's output, which stacks boxes from the bottom up."""
    classes, children = _classes(node), dom.elements(node)
    if not children:
        return _element("mi", escape(text)) if (text := node.text().strip("\u200b")) else ""
    *base, last = children
    if "msupsub" in _classes(last) and (scripts := _katex_stack(last)):
        is_lowered = "vlist-t2" in _classes(last.first_child or last)
        name = "msubsup" if len(scripts) > 1 else "msub" if is_lowered else "msup"
        return _element(name, _element("mrow", *map(_katex, base)), *scripts)
    if "vlist-t" not in _classes(last):
        return (
            _element("mrow", *parts) if (parts := list(filter(None, map(_katex, children)))) else ""
        )
    stack = _katex_stack(last)
    match stack:
        case [below, above] if "mfrac" in classes:
            return _element("mfrac", above, below)
        case [radicand] if "sqrt" in classes and base:
            return _element("mroot", radicand, _katex(base[0]))
        case [_] if "sqrt" in classes:
            return _element("msqrt", *stack)
        case [below, sign, above] if "op-limits" in classes:
            return _element("munderover", sign, below, above)
        case [below, sign] if "op-limits" in classes:
            return _element("munder", sign, below)
        case [_, _] if "accent" in classes:
            return _element("mover", *stack)
    return _element("mtr" if len(stack) > 1 else "mrow", *reversed(stack))


def _katex_stack(node: Node) -> list[str]:
    stack = node.css_first(".vlist")
    return list(filter(None, map(_katex, dom.elements(stack) if stack else [])))
