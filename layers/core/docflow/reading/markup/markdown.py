"""CommonMark with GitHub's tables. What a renderer would swallow stays as it was typed."""

import re
from collections.abc import Iterator
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from docflow.model.elements import Item
from docflow.reading.markup.markdown_rules import keep_as_typed
from docflow.reading.source import Source, too_deep
from docflow.reading.web import read_html
from docflow.reading.web.computed_style import BLOCK_TAGS

_FRONT_MATTER = re.compile(
    r"""\s*(?:---[ \t]*\n(?P<yaml>(?:\#.*\n)*["']?\w[\w "'-]*:\s(?s:.*?))^(?:---|\.\.\.)
           |\+\+\+[ \t]*\n(?P<toml>(?s:.*?))^\+\+\+)[ \t]*$""",
    re.VERBOSE | re.MULTILINE,
)
_BARE_TAG = re.compile(r"<([\w-]+)(?: [\w -]*)?>")
_CLOSING_TAG = re.compile(r"</([\w-]+)")
_NEED_NO_CLOSING = {"br", "hr", "li", "p", "wbr", "td", "th", "tr", "col"}
_UNCLOSED_IN_BLOCKS = BLOCK_TAGS - {"address", "text", "textarea", "summary", "body"} | {"option"}
# markdown-it drops whatever lies deeper, and by default that is the tenth level of a list.
_DEEPEST = 200


class _Renderer(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """No link is followed, and a refused one would leave its `data:` bytes in the text."""
        return True


def read_markdown(source: Source) -> Iterator[Item]:
    text, html = source.text(), ""
    if front := _FRONT_MATTER.match(text):
        text, html = text[front.end() :], f"<pre>{escape(front['yaml'] or front['toml'])}</pre>"
    renderer = _Renderer("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    tokens = renderer.use(keep_as_typed).parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        raise too_deep()
    _show_placeholders(tokens)
    return read_html(html + renderer.renderer.render(tokens, renderer.options, {}))


def _show_placeholders(tokens: list[Token]) -> None:
    """A bare tag that is never closed is a word: `List<String>`, `<your name>`."""
    raw = [
        token
        for parent in tokens
        for token in parent.children or [parent]
        if token.type in ("html_inline", "html_block")
    ]
    closed = {name for token in raw for name in _CLOSING_TAG.findall(token.content.lower())}
    inline_tags = closed | _NEED_NO_CLOSING
    block_tags = inline_tags | _UNCLOSED_IN_BLOCKS
    for token in raw:
        token.content = _shown(token.content, block_tags if token.block else inline_tags)


def _shown(html: str, real_tags: set[str]) -> str:
    html = _BARE_TAG.sub(
        lambda tag: tag[0] if tag[1].lower() in real_tags else escape(tag[0]), html
    )
    closed, end, rest = html.rpartition("-->")
    return closed + end + rest.replace("<!--", "&lt;!--")
