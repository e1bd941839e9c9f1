r"""Turn the LaTeX that liteparse writes for formulas into plain text: `$\rho _{1}$` becomes ρ₁."""

import re
from html.entities import html5

from docflow.layout.page import PageContent
from docflow.text import superscripts

_FORMULA = re.compile(r"\$((?:\\.|[^$\\])+)\$")
_TOKEN = re.compile(r"\\[A-Za-z]+ ?|\\?.")
_MAX_BRACES = 50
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


def repair(page: PageContent, source_text: str) -> None:
    """Rewrite the formulas in the runs, but keep dollar signs that PDFium's text has too."""

    def to_plain(formula: re.Match[str]) -> str:
        is_printed = "".join(formula[0].split())[:3] in printed
        if is_printed or formula[1].count("{") > _MAX_BRACES:
            return formula[0]
        return _parse_group(_TOKEN.findall(formula[1])[::-1])

    printed = "".join(source_text.split()) if "$" in source_text else ""
    for run in page.runs:
        if (
            "$" in run.raw_text
            and (written := _FORMULA.sub(to_plain, run.raw_text)) != run.raw_text
        ):
            # Its word boxes leave the formula out.
            run.raw_text, run.text, run.words = written, written.strip(), ()
    page.runs = [run for run in page.runs if run.text]


def _parse_group(tokens: list[str]) -> str:
    """Consume tokens, which are in reverse order, up to and including a closing brace."""
    parts = []
    while tokens and tokens[-1] != "}":
        parts.append(_parse_term(tokens))
    del tokens[-1:]
    return "".join(parts)


def _parse_term(tokens: list[str]) -> str:
    token = tokens.pop() if tokens else ""
    if token == "{":
        return _parse_group(tokens)
    if token in ("^", "_"):
        return (superscripts.superscript if token == "^" else superscripts.subscript)(
            _parse_term(tokens)
        )
    if not token.startswith("\\"):
        return token
    name = token[1:].strip() or " "
    if name == "frac":
        return f"{_parenthesize(_parse_term(tokens))}/{_parenthesize(_parse_term(tokens))}"
    if name == "sqrt":
        return "√" + _parenthesize(_parse_term(tokens))
    if name in _ACCENTS:
        return _parse_term(tokens) + _ACCENTS[name]
    if name.startswith(_FONT_CHANGES):
        return _parse_term(tokens)
    return _SYMBOLS.get(name, html5.get(name + ";", token[1:]))


def _parenthesize(term: str) -> str:
    return term if term.isalnum() else f"({term})"
