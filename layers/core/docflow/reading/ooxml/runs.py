"""Join a paragraph's runs into spans, keeping the emphasis that sets words apart."""

import re
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import groupby
from operator import and_

from docflow.model.elements import Inline, Span, Style
from docflow.reading.source import Source
from docflow.text import spans
from docflow.text.superscripts import subscript, superscript

Run = tuple[str, int, Style, str | None]
"""Text; whether it is raised (1), lowered (-1) or on the baseline (0); its style; its link."""

EMPHASIS = Style.BOLD | Style.ITALIC | Style.CODE
"""The styles that only Markdown shows."""

_KEPT_ALONE = Style.CODE | Style.STRIKE
_MONOSPACE = re.compile(
    r"(?i)mono\b|monospac|courier|consol|menlo|monaco|sans typewriter|letter gothic|\w code\b"
)


def shows_emphasis(source: Source) -> bool:
    """Whether the text will be written in a form that has emphasis, code blocks and quotes."""
    return source.options.text_format == "markdown"


def emphasis(is_bold: bool, is_italic: bool, font: str | None) -> Style:
    """Return the style of a run. Text in a monospace font is code."""
    style = Style.CODE if font and _MONOSPACE.search(font) else Style.NONE
    style |= Style.BOLD if is_bold else Style.NONE
    return style | Style.ITALIC if is_italic else style


def join_runs(runs: Iterable[Run]) -> Inline:
    """Return a paragraph's text without white space at its ends, but for the indent of code."""
    text = spans.join(list(_to_spans(runs)))
    if isinstance(text, str):
        return text.strip()
    stripped = spans.strip(spans.join(list(_evened(text))))
    if Style.CODE in shared_style([stripped]):
        whole = "".join([span.text for span in text])
        return spans.join([Span(whole.removesuffix(whole.lstrip()), Style.CODE), stripped])
    return stripped


def shared_style(texts: Iterable[Inline]) -> Style:
    """Return the styles that all the characters of these texts have, white space aside."""
    styles = [span.style for text in texts for span in spans.to_spans(text) if span.text.strip()]
    return reduce(and_, styles) if styles else Style.NONE


def without_style(text: Inline, style: Style) -> Inline:
    """Return the text with none of these styles."""
    if isinstance(text, str) or not style:
        return text
    return spans.join([Span(span.text, span.style & ~style, span.href) for span in text])


def _to_spans(runs: Iterable[Run]) -> Iterator[Span | str]:
    """Write superscripts and subscripts as such. One that is split into runs is converted whole."""
    filled = [run for run in runs if run[0]]
    is_level = len({run[1] for run in filled}) == 1
    for (shift, _), group in groupby(filled, lambda run: (run[1], Style.STRIKE in run[2])):
        same = list(group)
        if shift and not is_level:
            text = (superscript if shift > 0 else subscript)("".join([run[0] for run in same]))
            same = [(text, *same[0][1:])]
        for text, _, style, href in same:
            yield Span(text, style, href) if style or href else text


def _evened(text: tuple[Span, ...]) -> Iterator[Span]:
    """Give a space the emphasis around it, and take from punctuation any that it alone has."""
    styles = [Style.NONE, *(span.style & EMPHASIS for span in text), Style.NONE]
    for span, before, after in zip(text, styles, styles[2:], strict=False):
        if span.text.isspace():
            yield Span(span.text, span.style & ~EMPHASIS | before & after, span.href)
        elif not any(map(str.isalnum, span.text)):
            yield Span(span.text, span.style & (before | after | _KEPT_ALONE), span.href)
        else:
            yield span
