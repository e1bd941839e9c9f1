"""Rules for markdown-it, where CommonMark would drop or garble what people write for GitHub."""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference, table
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_FOOTNOTE = re.compile(r"\[\^[^\]\s]+\]:")
# A formula as pandoc tells it from two prices, or a star that multiplies: 2*3*4 is not 234.
_VERBATIM = re.compile(r"\$\$[^$`]+\$\$|\$(?![\s$])[^$`]+(?<![\s\\*_~])\$(?!\d)|(?<=\d)\*(?=\d)")


def keep_as_typed(parser: MarkdownIt) -> None:
    blocks = parser.block.ruler
    blocks.at("reference", _reference, {"alt": ["paragraph"]})
    blocks.at("table", _table, {"alt": ["paragraph", "reference"]})
    blocks.before("fence", "formula", _formula, {"alt": ["paragraph"]})
    parser.inline.ruler.before("escape", "verbatim", _verbatim)


def _reference(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """CommonMark takes `[^1]: Ibid.` for a link's definition. Here it starts a paragraph."""
    is_footnote = bool(_FOOTNOTE.match(state.src, state.bMarks[line] + state.tShift[line]))
    return is_footnote if silent else not is_footnote and reference(state, line, end, silent)


def _table(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A row keeps the cells that it has beyond the header's."""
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


def _formula(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """TeX between two lines of `$$`."""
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


def _verbatim(state: StateInline, silent: bool) -> bool:
    if not (typed := _VERBATIM.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += typed[0]
    state.pos = typed.end()
    return True
