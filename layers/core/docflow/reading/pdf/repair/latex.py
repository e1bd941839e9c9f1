r"""Mathematics as plain text. liteparse writes it as LaTeX: `$\rho _{1}$` where the page has ρ₁."""

import re
from html.entities import html5

from docflow.layout.page import PageContent
from docflow.text import superscripts

_FORMULA = re.compile(r"\$((?:\\.|[^$\\])+)\$")
_TOKEN = re.compile(r"\\[A-Za-z]+ ?|\\?.")
_DEEPEST = 50
# HTML names most symbols as LaTeX does. These it lacks, or means something else by.
_SYMBOLS = {
    "backslash": "\\", "cdot": "·", "cdots": "⋯", "circ": "∘", "ddots": "⋱", "exists": "∃",
    "infty": "∞", "ldots": "…", "left": "", "neg": "¬", "neq": "≠", "partial": "∂", "quad": " ",
    "right": "", "to": "→", "vdots": "⋮", "|": "‖",
}  # fmt: skip
_ACCENTS = {
    "bar": "\u0304", "ddot": "\u0308", "dot": "\u0307", "hat": "\u0302", "not": "\u0338",
    "overline": "\u0305", "tilde": "\u0303", "vec": "\u20d7",
}  # fmt: skip
_FONT_CHANGES = ("math", "text", "operatorname", "boldsymbol")


def restore(page: PageContent, text: str) -> None:
    """`text` is PDFium's. Dollar signs that it has too are the page's own."""

    def plain(formula: re.Match[str]) -> str:
        is_printed = "".join(formula[0].split())[:3] in ink
        if is_printed or formula[1].count("{") > _DEEPEST:
            return formula[0]
        return _group(_TOKEN.findall(formula[1])[::-1])

    ink = "".join(text.split()) if "$" in text else ""
    for run in page.runs:
        if "$" in run.raw_text and (written := _FORMULA.sub(plain, run.text)) != run.text:
            # Its word boxes leave the formula out.
            run.raw_text, run.text, run.words = written, written.strip(), ()
    page.runs = [run for run in page.runs if run.text]


def _group(tokens: list[str]) -> str:
    """Take the tokens, which are stacked last first, as far as a closing brace."""
    parts = []
    while tokens and tokens[-1] != "}":
        parts.append(_term(tokens))
    del tokens[-1:]
    return "".join(parts)


def _term(tokens: list[str]) -> str:
    token = tokens.pop() if tokens else ""
    if token == "{":
        return _group(tokens)
    if token in ("^", "_"):
        return (superscripts.superscript if token == "^" else superscripts.subscript)(_term(tokens))
    if not token.startswith("\\"):
        return token
    name = token[1:].strip() or " "
    if name == "frac":
        return f"{_bracketed(_term(tokens))}/{_bracketed(_term(tokens))}"
    if name == "sqrt":
        return "√" + _bracketed(_term(tokens))
    if name in _ACCENTS:
        return _term(tokens) + _ACCENTS[name]
    if name.startswith(_FONT_CHANGES):
        return _term(tokens)
    return _SYMBOLS.get(name, html5.get(name + ";", token[1:]))


def _bracketed(term: str) -> str:
    return term if term.isalnum() else f"({term})"
