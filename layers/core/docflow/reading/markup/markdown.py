"""CommonMark with GitHub's tables. What a renderer would swallow stays as it was typed."""

import re
from collections.abc import Iterator
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.token import Token

from docflow.model.elements import Item
from docflow.reading.source import Source
from docflow.reading.web import read_html

_FRONT_MATTER = re.compile(r"---\n([\w-]+:.*?\n)(?:---|\.\.\.)(?:\n|\Z)", re.DOTALL)
_BARE_TAG = re.compile(r"<([\w-]+)(?: [\w -]*)?>")
_CLOSING_TAG = re.compile(r"</([\w-]+)")
_NEED_NO_CLOSING = ("br", "hr", "li", "p", "wbr")
# markdown-it drops whatever lies deeper, and by default that is the tenth level of a list.
_DEEPEST = 200


class _Renderer(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """No link is followed, and a refused one would leave its `data:` bytes in the text."""
        return True


def read_markdown(source: Source) -> Iterator[Item]:
    text, html = source.text(), ""
    if front_matter := _FRONT_MATTER.match(text):
        text, html = text[front_matter.end() :], f"<pre>{escape(front_matter[1])}</pre>"
    renderer = _Renderer("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    renderer.block.ruler.at("reference", _reference_unless_footnote)
    tokens = renderer.parse(text)
    _show_placeholders(tokens, {*_NEED_NO_CLOSING, *_CLOSING_TAG.findall(text.lower())})
    return read_html(html + renderer.renderer.render(tokens, renderer.options, {}))


def _show_placeholders(tokens: list[Token], real_tags: set[str]) -> None:
    """A bare tag that is never closed is a word: `List<String>`, `<your name>`."""
    for token in (child for parent in tokens for child in parent.children or ()):
        bare = token.type == "html_inline" and _BARE_TAG.fullmatch(token.content)
        if bare and bare[1].lower() not in real_tags:
            token.type = "text"


def _reference_unless_footnote(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """CommonMark takes `[^1]: Ibid.` for the definition of a link, and shows nothing."""
    is_footnote = state.src.startswith("[^", state.bMarks[line] + state.tShift[line])
    return not is_footnote and reference(state, line, end, silent)
