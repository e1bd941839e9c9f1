"""Read CommonMark with GitHub's tables. Text that a renderer would swallow stays as typed."""

import re
from collections.abc import Iterator
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference, table
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from docflow.model.elements import Item
from docflow.reading.source import Source, too_deep
from docflow.reading.web import read_html
from docflow.reading.web.default_styles import BLOCK_TAGS
from docflow.reading.web.mathml import is_like_markup

_FRONT_MATTER = re.compile(
    r"""\s*(?:---[ \t]*\n(?P<yaml>(?:\#.*\n)*["']?\w[\w "'-]*:\s(?s:.*?))^(?:---|\.\.\.)
           |\+\+\+[ \t]*\n(?P<toml>(?s:.*?))^\+\+\+)[ \t]*$""",
    re.VERBOSE | re.MULTILINE,
)
_BARE_TAG = re.compile(r"<([\w-]+)(?: [\w -]*)?>")
_CLOSING_TAG = re.compile(r"</([\w-]+)")
_UNCLOSED_TAGS = {"br", "hr", "li", "p", "wbr", "td", "th", "tr", "col"}
_UNCLOSED_BLOCK_TAGS = BLOCK_TAGS - {"address", "text", "textarea", "summary", "body"} | {"option"}
# markdown-it drops whatever lies deeper, and by default that is the tenth level of a list.
_MAX_NESTING = 200

_FOOTNOTE = re.compile(r"\[\^[^\]\s]+\]:")
# A formula (told from two prices by pandoc's rule), or a star that multiplies: 2*3*4 is not 234.
_VERBATIM = re.compile(r"\$\$[^$`]+\$\$|\$(?![\s$])[^$`]+(?<![\s\\*_~])\$(?!\d)|(?<=\d)\*(?=\d)")


class _MarkdownParser(MarkdownIt):
    """markdown-it without its filter on link schemes."""

    def validateLink(self, url: str) -> bool:
        """Accept every link: none is followed, and a refused `data:` one would become text."""
        return True


def read(source: Source) -> Iterator[Item]:
    """Read a Markdown file. Its front matter becomes a code block."""
    text, html = source.text(), ""
    if front := _FRONT_MATTER.match(text):
        text, html = text[front.end() :], f"<pre>{escape(front['yaml'] or front['toml'])}</pre>"
    parser = _MarkdownParser("commonmark", {"maxNesting": _MAX_NESTING}).enable(
        ["table", "strikethrough"]
    )
    tokens = parser.use(_add_rules).parse(text)
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):
        raise too_deep()
    _escape_placeholders(tokens)
    html += parser.renderer.render(tokens, parser.options, {})
    return read_html(html, keeps_hidden=source.keeps_hidden)


def _escape_placeholders(tokens: list[Token]) -> None:
    """Turn each bare tag that is never closed into text: `List<String>`, `<your name>`."""
    raw = [
        token
        for parent in tokens
        for token in parent.children or [parent]
        if token.type in ("html_inline", "html_block")
    ]
    closed = {name for token in raw for name in _CLOSING_TAG.findall(token.content.lower())}
    inline_tags = closed | _UNCLOSED_TAGS
    block_tags = inline_tags | _UNCLOSED_BLOCK_TAGS
    for token in raw:
        token.content = _escape_false_tags(
            token.content, block_tags if token.block else inline_tags
        )


def _escape_false_tags(html: str, real_tags: set[str]) -> str:
    html = _BARE_TAG.sub(
        lambda tag: tag[0] if tag[1].lower() in real_tags else escape(tag[0]), html
    )
    closed, end, rest = html.rpartition("-->")
    return closed + end + rest.replace("<!--", "&lt;!--")


def _add_rules(parser: MarkdownIt) -> None:
    """Add rules for what people write for GitHub, and CommonMark would drop or garble."""
    blocks = parser.block.ruler
    blocks.at("reference", _reference_rule, {"alt": ["paragraph"]})
    blocks.at("table", _table_rule, {"alt": ["paragraph", "reference"]})
    blocks.before("fence", "formula", _formula_rule, {"alt": ["paragraph"]})
    parser.inline.ruler.before("escape", "verbatim", _verbatim_rule)


def _reference_rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Parse a link definition, but let a footnote such as `[^1]: Ibid.` start a paragraph."""
    is_footnote = bool(_FOOTNOTE.match(state.src, state.bMarks[line] + state.tShift[line]))
    return is_footnote if silent else not is_footnote and reference(state, line, end, silent)


def _table_rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Parse a table, keeping the cells that a row has beyond the header's count."""
    first = len(state.tokens)
    if not table(state, line, end, silent):
        return False
    tokens: list[Token] = []
    cells: list[str] = []
    for token in state.tokens[first:]:
        if token.type == "tr_open" and token.map:
            cells = escapedSplit(getLine(state, token.map[0]).strip().removeprefix("|"))[::-1]
        elif token.type == "inline":
            del cells[-1:]
        elif token.type == "tr_close":
            for cell in filter(str.strip, reversed(cells)):
                content = Token("inline", "", 0, content=cell, children=[])
                tokens += [Token("td_open", "td", 1), content, Token("td_close", "td", -1)]
        tokens.append(token)
    state.tokens[first:] = tokens
    return True


def _formula_rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Parse TeX between two lines of `$$` as a formula."""
    if state.is_code_block(line) or getLine(state, line).rstrip() != "$$":
        return False
    last = next((n for n in range(line + 1, end) if getLine(state, n).rstrip() in ("$$", "")), 0)
    if not last or state.isEmpty(last):
        return False
    if not silent:
        tex = escape(state.getLines(line + 1, last, state.sCount[line], False))
        state.push("html_block", "", 0).content = f'<math display="block">{tex}</math>'
        state.line = last + 1
    return True


def _verbatim_rule(state: StateInline, silent: bool) -> bool:
    if not (typed := _VERBATIM.match(state.src, state.pos, state.posMax)):
        return False
    if not silent and typed[0] != "*" and is_like_markup(typed[0]):
        state.push("code_open", "code", 1)
        state.pending += typed[0]
        state.push("code_close", "code", -1)
    elif not silent:
        state.pending += typed[0]
    state.pos = typed.end()
    return True
