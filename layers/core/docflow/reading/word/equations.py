"""Apply Word's hidden text, struck text and tracked deletions to an equation."""

from collections.abc import Iterator

from docflow.model.elements import ReadWarning, Span, Style
from docflow.reading.ooxml.equations import equation_text
from docflow.reading.ooxml.nodes import Node, W
from docflow.reading.word.appearance import Appearance
from docflow.reading.word.hiding import DELETED, warn_if_filled

_STRIKE_MARK = "\ufdd0"
"""Stands at both ends of struck text while an equation is written. It is not a character."""


def read_equation(equation: Node, appearance: Appearance) -> Iterator[Span | ReadWarning]:
    """Yield an equation's text, and a warning for each part that is left out. This edits it."""
    texts = {
        text: next(text.iterancestors(W + "del"), None) is not None
        for text in equation.iter("{*}t")
    }
    for text, is_deleted in texts.items():
        run = next(text.iterancestors("{*}r"), text)
        look = appearance.format(next(run.iter(W + "rPr"), None))
        is_dropped = is_deleted and not appearance.keeps_hidden
        if warning := DELETED if is_dropped else appearance.why_unseen(look):
            yield from warn_if_filled(text, warning)
            text.text = ""
        elif text.text and (Style.STRIKE in look.style or is_deleted):
            text.text = _STRIKE_MARK + text.text + _STRIKE_MARK
    for deletion in list(equation.iter(W + "del")) if appearance.keeps_hidden else ():
        deletion.tag = W + "ins"
    for index, piece in enumerate(equation_text(equation).split(_STRIKE_MARK)):
        is_struck = index % 2 or appearance.is_deleted
        if piece:
            yield Span(piece, Style.STRIKE if is_struck else Style.NONE)
