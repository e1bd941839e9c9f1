"""Carry the emphasis and links of runs over to the text that is joined from them.

Fonts change for many reasons besides emphasis. So a style is kept only on whole words, not on a
formula's variables, and not if it is the style of the body text itself.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from urllib.parse import unquote

from docflow.layout.page import Run
from docflow.model.elements import Inline, Span, Style, text_of
from docflow.text import spans

EMPHASIS = Style.BOLD | Style.ITALIC | Style.CODE

_LETTER, _UNSPACED = r"[^\W\d_]", r"[\u3040-\ud7a3]"
_WORTH_MARKING = {
    Style.BOLD: re.compile(rf"{_LETTER}{{2}}|\d|{_UNSPACED}"),
    Style.ITALIC: re.compile(rf"{_LETTER}{{3}}|\b(?:[Nn]o|i[fnst]|o[fnr]|be|do|et)\b|{_UNSPACED}"),
    Style.CODE: re.compile(rf"{_LETTER}.|.{_LETTER}"),
}
"""What a stretch of text must have to keep each style. A symbol or a variable does not."""
_PUNCTUATION = " .,:;!?()[]-–—/"
_FORMULA = re.compile(rf"(?!.*{_LETTER}{{3}})(?=.*{_LETTER}).{{1,40}}")
_ADDRESS_ENDS = re.compile(r"^[(<\[]?(?:https?://|mailto:)?(?:www\.)?|[/.,;)>\]]+$")


def with_styles(text: str, runs: Sequence[Run], ignored: Style = Style.NONE) -> Inline:
    """Return text that was joined from these runs, with their links and styles, but `ignored`."""
    if not any(run.styled or run.style is not Style.NONE for run in runs):
        return text
    kept = ~ignored
    source = [
        Span(span.text, (span.style | run.style) & kept, span.href)
        for run in runs
        for span in run.styled or (Span(run.text),)
    ]
    parts = list(_mend_addresses(list(_align(text, source)), source))
    for style in _WORTH_MARKING:
        if any(style in part.style for part in parts):
            parts = list(
                _drop_noise(_bridge_formulas(parts) if style is Style.ITALIC else parts, style)
            )
    return spans.join(parts)


def without(content: Inline, styles: Style) -> Inline:
    """Return the text without some styles."""
    return content if isinstance(content, str) else spans.join(_restyle(content, ~styles))


def find_body_style(runs: Sequence[Run]) -> Style:
    """Return the styles that most of the text has, which therefore emphasise nothing."""
    counts: Counter[Style] = Counter()
    for span in (span for run in runs for span in run.styled):
        counts[span.style] += len(span.text)
    half, found = sum([len(run.text) for run in runs]) / 2 if counts else 0, Style.NONE
    for style in EMPHASIS:
        if sum(count for own, count in counts.items() if style in own) > half:
            found |= style
    return found


def drop_styles(runs: Iterable[Run], styles: Style) -> None:
    """Take some styles from the runs, in place."""
    for run in runs if styles else ():
        run.styled = tuple(_restyle(run.styled, ~styles))


def _restyle(parts: Iterable[Span], kept: Style) -> list[Span]:
    return [Span(part.text, part.style & kept, part.href) for part in parts]


def _align(text: str, source: list[Span]) -> Iterator[Span]:
    """Cut the text where the source's spans end. A space has what both its neighbours have.

    Joining only adds spaces and drops hyphens, so the other characters are in the same order.
    """
    start, last = 0, Span("")
    for span in source:
        first = _skip_spaces(text, start)
        if (end := _find_end(text, first, span.text.strip())) == first:
            continue
        if first > start:
            href = span.href if span.href == last.href else None
            yield Span(text[start:first], span.style & last.style, href)
        yield Span(text[first:end], span.style, span.href)
        start, last = end, span
    if start < len(text):
        yield Span(text[start:])


def _find_end(text: str, at: int, part: str) -> int:
    if text.startswith(part, at):
        return at + len(part)
    for character in "".join(part.split()):
        following = _skip_spaces(text, at)
        if text.startswith((character, character.replace("\xad", "-")), following):
            at = following + 1
    return at


def _skip_spaces(text: str, at: int) -> int:
    while text[at : at + 1].isspace():
        at += 1
    return at


def _mend_addresses(parts: list[Span], source: list[Span]) -> Iterator[Span]:
    """Write a link whose text is its own address as that address, though a line's end broke it."""
    printed: dict[str | None, list[str]] = {}
    for href, group in groupby(source, attrgetter("href")):
        printed.setdefault(href, []).append("".join(text_of(tuple(group)).split()))
    for href, group in groupby(parts, attrgetter("href")):
        link = tuple(group)
        if href and "\n" not in (text := text_of(link)):
            # The first spelling lacks any hyphens at line ends, and the others have them.
            own = "".join(text.split())
            spellings = [
                own,
                *(p for p in printed[href] if p.replace("-", "") == own.replace("-", "")),
            ]
            if address := next((s for s in spellings if _bare(s) == _bare(href)), None):
                link = (Span(address, link[0].style & ~EMPHASIS, href),)
        yield from link


def _bare(address: str) -> str:
    return _ADDRESS_ENDS.sub("", unquote(address).lower())


def _stretches(parts: list[Span], style: Style) -> list[tuple[bool, tuple[Span, ...]]]:
    """Group the spans by whether they have a style."""
    return [(has, tuple(own)) for has, own in groupby(parts, lambda part: style in part.style)]


def _bridge_formulas(parts: list[Span]) -> list[Span]:
    """Let italics run on through a formula within them, as in the statement of a theorem."""
    stretches, result = _stretches(parts, Style.ITALIC), []
    for at, (is_italic, own) in enumerate(stretches):
        is_within = (
            not is_italic
            and 0 < at < len(stretches) - 1
            and all(
                _WORTH_MARKING[Style.ITALIC].search(text_of(stretches[at + step][1]))
                for step in (-1, 1)
            )
        )
        added = Style.ITALIC if is_within and _FORMULA.fullmatch(text_of(own)) else Style.NONE
        result += [Span(part.text, part.style | added, part.href) for part in own]
    return result


def _drop_noise(parts: list[Span], style: Style) -> Iterator[Span]:
    """Take a style from each stretch that has no word, or that is only a part of one."""
    stretches = _stretches(parts, style)
    texts = ["", *(text_of(own) for _, own in stretches), ""]
    for (has_style, own), before, text, after in zip(
        stretches, texts, texts[1:], texts[2:], strict=False
    ):
        if not has_style:
            yield from own
        elif (
            not _WORTH_MARKING[style].search(text)
            or _is_one_word(before[-1:], text[0])
            or _is_one_word(text[-1], after[:1])
        ):
            yield from _restyle(own, ~style)
        else:
            yield from own if style is Style.CODE else _trim(own, style, before[-1:], after[:1])


def _trim(stretch: tuple[Span, ...], style: Style, before: str, after: str) -> Sequence[Span]:
    """Take a style from the punctuation at a stretch's ends that touches the text beside it."""
    text = text_of(stretch)
    start = len(text) - len(text.lstrip(_PUNCTUATION)) if before.strip() else 0
    end = len(text.rstrip(_PUNCTUATION)) if after.isalnum() else len(text)
    if (start, end) == (0, len(text)):
        return stretch
    head, core, tail = (
        spans.substring(stretch, *cut) for cut in pairwise((0, start, end, len(text)))
    )
    return spans.to_spans(spans.join([without(head, style), core, without(tail, style)]))


def _is_one_word(left: str, right: str) -> bool:
    return (left.islower() or left.isupper()) and (right.islower() or right.isupper())
