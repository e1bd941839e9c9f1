"""Write the text within one Markdown block: emphasis, code spans, links and escapes.

A character is escaped only where a parser could take it for markup. Emphasis is written as an HTML
tag where CommonMark would not recognize its delimiters, as in `<strong>Note:</strong>text`.
"""

import re
import string
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from html import escape as escape_html
from itertools import groupby, takewhile
from operator import and_, attrgetter, or_
from typing import NamedTuple

from docflow.model.elements import Inline, Span, Style, text_of
from docflow.model.text import one_line
from docflow.rendering import links
from docflow.text import spans

_TAGS = {Style.STRIKE: "del", Style.BOLD: "strong", Style.ITALIC: "em", Style.CODE: "code"}
_EMPHASIS = Style.BOLD | Style.ITALIC
_DELIMITERS = {"*": _EMPHASIS, "_": _EMPHASIS, "~": Style.STRIKE, "`": Style.CODE}
_LINE_END = re.compile("[\n\u2028\u2029]")
_ENTITY_START = r"&(?=[#]?[0-9A-Za-z]+;)"
_MARKUP_IN_URL = re.compile(rf"[()]|{_ENTITY_START}")
SPECIAL_CHARACTER = re.compile(r"[\\*_~`<&\]|]")
"""Text that has none of these needs no escape. This is much quicker than `_POSSIBLE_MARKUP`."""
_POSSIBLE_MARKUP = re.compile(
    rf"""
    (?P<harmless> (?<=\S[ ]) (?:\*+|_+|~+) (?=[ ]\S) | (?<=[^\W_]) _+ (?=[^\W_]) )
    | \*+ | _+ | ~+ | `+
    | \\ (?=[{re.escape(string.punctuation)}]|\s*$)
    | < (?=[A-Za-z/!?] | [^\s<>@]*+(?:@|$))
    | {_ENTITY_START}
    | (?<=\]) [(:]
    """,
    re.VERBOSE | re.MULTILINE,
)
_PAIRS = {
    "*": (re.compile(r"\*[^ *]"), re.compile(r"[^ *]\*")),
    "~": (re.compile("~[^ ~]"), re.compile("[^ ~]~")),
    "_": (re.compile(r"(?<!\w)_++[^ ]"), re.compile(r"[^ _]_++(?!\w)")),
    "`": (re.compile("`[^`]"), re.compile("`")),
    # A tag that starts a line needs no end, and in a table a line break becomes a tag.
    "<": (re.compile("<"), re.compile("[>\n]|^<", re.MULTILINE)),
    ":": (re.compile(r"^\[", re.MULTILINE), re.compile("]:")),
}
"""For each character that is markup only in a pair, what could open the pair and what close it."""


class _Piece(NamedTuple):
    """A span, or all the spans of one link, with the styles that are still to be written."""

    style: Style
    text: str
    link: tuple[Span, ...] = ()


def render_lines(content: Inline) -> list[str]:
    """Return each line of a paragraph as Markdown, without the white space around it."""
    content = links.normalize(content)
    if isinstance(content, str):
        lines = [line.strip() for line in _LINE_END.split(content)]
        if not SPECIAL_CHARACTER.search(text := "\n".join(lines)):
            return lines
        unpaired = _find_unpaired(text)
        return [_escape(line, unpaired) for line in lines]
    lone = _find_lone(content)
    return [_render(_to_pieces(line), lone).strip() for line in spans.split(content, _LINE_END)]


def render_html(content: Inline) -> str:
    """Return a paragraph as HTML for a cell of an HTML table, where Markdown is not read."""
    lines = spans.split(links.normalize(content), _LINE_END)
    html = "\n".join(map(_line_html, lines))
    return html.strip().replace("\n", " <br>")


def render_image(alt_text: str, file_name: str) -> str:
    """Return the Markdown that shows a picture."""
    label = _escape(one_line(alt_text), in_link=True)
    return f"![{label}]({file_name})"


def backtick_fence(code: str, min_length: int) -> str:
    """Return a run of backticks that is longer than any in the code."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", code))])


def _find_unpaired(text: str) -> str:
    """Return the characters that need no escape in this text, since they cannot form a pair."""
    return "".join(
        character
        for character, (opener, closer) in _PAIRS.items()
        if not ((opened := opener.search(text)) and closer.search(text, opened.end() - 1))
    )


def _find_lone(content: tuple[Span, ...]) -> str:
    """Return the delimiters that stand once in the text, and that none of its styles writes."""
    text, styles = text_of(content), reduce(or_, (span.style for span in content))
    return "".join(c for c, own in _DELIMITERS.items() if text.count(c) == 1 and not styles & own)


def _escape(text: str, unpaired: str = "", in_link: bool = False) -> str:
    def escape_run(found: re.Match[str]) -> str:
        run = found[0]
        return run if found["harmless"] or run[0] in unpaired else f"\\{run[0]}" * len(run)

    escaped = _POSSIBLE_MARKUP.sub(escape_run, text)
    return escaped.replace("[", r"\[").replace("]", r"\]") if in_link else escaped


def _to_pieces(line: Inline) -> list[_Piece]:
    """Make each link one piece, so that emphasis goes around it or inside it and never cuts it."""
    pieces = []
    for href, group in groupby(spans.to_spans(line), attrgetter("href")):
        if href is None:
            pieces += [_Piece(span.style, span.text) for span in group]
        else:
            link = tuple(group)
            shared = reduce(and_, (span.style for span in link)) & ~Style.CODE
            inner = tuple(replace(span, style=span.style & ~shared) for span in link)
            pieces.append(_Piece(shared, text_of(link), inner))
    return pieces


def _render(
    pieces: Sequence[_Piece], unpaired: str = "", delimiter: str = "*", in_link: bool = False
) -> str:
    """Write the pieces, with the longest run of a style outermost.

    Emphasis within emphasis uses `_` as its delimiter, so that the two cannot be confused.
    """
    written, start = [""], 0
    while start < len(pieces):
        piece = pieces[start]
        style, end = _longest_emphasis(pieces, start)
        if style:
            inner = [each._replace(style=each.style & ~style) for each in pieces[start:end]]
            text = _render(inner, unpaired, delimiter if style is Style.STRIKE else "_", in_link)
            is_text_next = end < len(pieces) and not (pieces[end].style or pieces[end].link)
            after = pieces[end].text[:1] if is_text_next else ""
            written.append(_emphasize(text, style, delimiter, written[-1][-1:], after))
        elif piece.link:
            if written[-1].endswith("!"):  # It would turn the link into a picture.
                written[-1] = written[-1][:-1] + r"\!"
            written.append(_link(piece.link, delimiter))
        elif piece.style is Style.CODE:
            written.append(_code_span(piece.text, in_link))
        else:
            written.append(_escape(piece.text, unpaired, in_link))
        start = end
    return "".join(written)


def _longest_emphasis(pieces: Sequence[_Piece], start: int) -> tuple[Style, int]:
    """Return the emphasis that runs furthest from a piece, and the index where it ends."""

    def find_end(style: Style) -> int:
        run = takewhile(lambda at: style in pieces[at].style, range(start, len(pieces)))
        return start + sum(1 for _ in run)

    styles = pieces[start].style & ~Style.CODE
    if not styles:
        return Style.NONE, start + 1
    return max(((style, find_end(style)) for style in styles), key=lambda found: found[1])


def _emphasize(text: str, style: Style, delimiter: str, before: str, after: str) -> str:
    """Mark up the text, given the character on each side of it, or "" where there is no text."""
    mark = {Style.STRIKE: "~~", Style.BOLD: delimiter * 2, Style.ITALIC: delimiter}[style]
    core = text.strip()
    before = " " if text[:1].isspace() else before
    after = " " if text[-1:].isspace() else after
    if before != mark[0] and _flanks(mark, core[:1], before) and _flanks(mark, core[-1:], after):
        return _wrap(text, mark, mark)
    return _wrap(text, f"<{_TAGS[style]}>", f"</{_TAGS[style]}>")


def _flanks(mark: str, inside: str, outside: str) -> bool:
    """Whether CommonMark reads a delimiter between these two characters as emphasis."""
    if not outside or outside in string.punctuation or unicodedata.category(outside)[0] in "PZ":
        return True
    return inside.isalnum() and mark[0] != "_"


def _link(link: tuple[Span, ...], delimiter: str) -> str:
    url = link[0].href or ""
    if link == (Span(url, href=url),) and not re.search(_ENTITY_START + "|%", url):
        return f"<{links.mark(url, url)}>"
    label = _render([_Piece(span.style, span.text) for span in link], "", delimiter, in_link=True)
    destination = _MARKUP_IN_URL.sub(r"\\\g<0>", url)
    return _wrap(links.mark(label, url), "[", f"]({destination})")


def _code_span(code: str, in_link: bool) -> str:
    if "]:" in code:  # A link's definition is recognized before a code span is.
        return _wrap(_escape(code, in_link=in_link), "<code>", "</code>")
    fence = backtick_fence(code, 1)
    padding = " " if "`" in code else ""
    return _wrap(code, fence + padding, padding + fence)


def _line_html(line: Inline) -> str:
    parts = []
    for url, run in groupby(spans.to_spans(line), attrgetter("href")):
        html = links.mark("".join(map(_span_html, run)), url)
        parts.append(_wrap(html, f'<a href="{escape_html(url)}">', "</a>") if url else html)
    return "".join(parts)


def _span_html(span: Span) -> str:
    html = escape_html(span.text, quote=False)
    for style in span.style:
        html = _wrap(html, f"<{_TAGS[style]}>", f"</{_TAGS[style]}>")
    return html


def _wrap(text: str, opening: str, closing: str) -> str:
    """Put markup around the text, leaving the white space at its ends outside."""
    core = text.strip()
    return text.replace(core, opening + core + closing, 1) if core else text
