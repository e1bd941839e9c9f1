"""Parse a page, and look around in its tree."""

import re
from collections.abc import Iterator
from html import escape
from itertools import islice
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from docflow.reading.web.default_styles import INVISIBLE_TAGS

Side = Literal["prev", "next"]
SIDES: tuple[Side, ...] = ("prev", "next")

# XHTML with no XML declaration may close these in place.
# Read as HTML, they would swallow or restyle the rest of the page.
_CODE_LANGUAGE = re.compile(r"(?<!\S)(?:language-|lang-|sourceCode )([\w+#.-]+)")
_SELF_CLOSED = re.compile(
    r"<(title|script|style|textarea|iframe|video|audio|select|su[bp]|s|del|pre|h[1-6]|span|a"
    r"|b|i|em|strong|code)(\s[^<>]*+)?(?:/|(?<=[\"'\s]/))>"
)
_OPEN_TAG = re.compile(r"<([\w:-]++)[^>]*+")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_TAG_NAME = re.compile(r"<(?!/|p |t[dr]|span|div)([-:A-Za-z0-9]++)")
_FORMATTING_TAGS = "font b big code em i s small strike strong tt u".split()  # noqa: SIM905
_FORMATTING_TAG = re.compile(
    rf"<(/?)({'|'.join(_FORMATTING_TAGS)})(?=[\s>])([^<>]*)", re.IGNORECASE
)
_MAX_REOPENED_TAGS = 500_000
_NOT_REOPENED = "-"
_TEXTLESS = ("img", "input", "math", "iframe", "td", "th")
_DOCTYPE = re.compile(r"<!doctype[^<>]*>", re.IGNORECASE)
_INTEGER = re.compile(r"\s*[-+]?\d{1,9}")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Page(NamedTuple):
    """A parsed page."""

    source: str
    root: Node
    tags: frozenset[str]
    """Those that its source has, but for the commonest. A search for any other can be spared."""


def parse(html: str) -> Page | None:
    """Parse a page of HTML or XHTML."""
    if html.startswith("<?xml"):
        html = _CDATA.sub(lambda section: escape(section[1], quote=False), html)
        html = _close_empty_elements(html)
    else:
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    tags = frozenset(map(str.lower, set(_TAG_NAME.findall(html))))
    if not tags.isdisjoint(_FORMATTING_TAGS):
        html = _limit_reopening(html)
    # With events, each `<option>` makes the parser go through all the others.
    root = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS).root
    return Page(html, root, tags) if root else None


def _close_empty_elements(xhtml: str) -> str:
    """Give each `<div/>` an end tag, without which an HTML parser would leave it open."""
    *pieces, rest = xhtml.split("/>")
    for at, piece in enumerate(pieces):
        tag = _OPEN_TAG.fullmatch(piece, max(piece.rfind("<"), 0))
        pieces[at] += f"></{tag[1]}>" if tag and tag[1].lower() != "br" else "/>"
    return "".join(pieces) + rest


def _limit_reopening(html: str) -> str:
    """Rename formatting tags if very many are left open, since each paragraph copies them."""
    tags = _FORMATTING_TAG.findall(html)
    left_open = sum(-1 if slash else 1 for slash, _, _ in tags)
    # Of tags that are alike, the parser copies only three.
    if min(left_open, len(set(tags))) * html.count("<") <= _MAX_REOPENED_TAGS:
        return html
    return _FORMATTING_TAG.sub(rf"<\1\2{_NOT_REOPENED}\3", html)


def tag_name(node: Node) -> str:
    """Return an element's tag as it was written."""
    return (node.tag or "").removesuffix(_NOT_REOPENED)


def is_quirky(page: Page) -> bool:
    """Whether the page has no doctype or an old one, so that browsers use their quirks mode."""
    doctype = found[0] if (found := _DOCTYPE.search(page.source, 0, 4096)) else ""
    # Only in that mode does the parser leave a paragraph open at a table.
    return LexborHTMLParser(f"{doctype}<p><table>").css_first("p table") is not None


def title(page: Page) -> str:
    """Return the text of the page's `<title>`."""
    heads = children(page.root, "head")
    return "".join(node.text() for head in heads for node in children(head, "title"))


def elements(node: Node) -> list[Node]:
    """Return the node's children that are elements."""
    return [child for child in node.iter() if child.is_element_node]


def children(node: Node, *tags: str) -> list[Node]:
    """Return the node's children that have one of these tags."""
    return [child for child in node.iter() if child.tag in tags]


def lineage(node: Node | None, count: int | None = None) -> Iterator[Node]:
    """Yield the node and then its ancestors, up to `count` in all."""

    def climb(outer: Node | None) -> Iterator[Node]:
        while outer is not None:
            yield outer
            outer = outer.parent

    return islice(climb(node), count)


def sibling(node: Node, side: Side) -> Node | None:
    """Return the nearest sibling on one side that is not white space."""
    other: Node | None = getattr(node, side)
    while other is not None and other.is_text_node and not (other.text_content or "").strip():
        other = getattr(other, side)
    return other


def neighbour(node: Node, side: Side) -> Node | None:
    """Return the element beside the node, unless text stands between them."""
    other = sibling(node, side)
    while other is not None and other.is_comment_node:
        other = sibling(other, side)
    return other if other is not None and other.is_element_node else None


def neighbours(node: Node) -> list[Node]:
    """Return the elements that stand directly before and after the node."""
    return [each for side in SIDES if (each := neighbour(node, side))]


def are_alone(first: Node, second: Node) -> bool:
    """Whether two neighbours are all that their parent holds."""
    return sum(sibling(node, side) is None for node in (first, second) for side in SIDES) == 2


def has_own_text(node: Node) -> bool:
    """Whether the node holds text outside its child elements."""
    return bool(node.text(deep=False).strip())


def is_wordy(text: str) -> bool:
    """Whether the text has a letter or a digit."""
    return _LETTER_OR_DIGIT.search(text) is not None


def has_words(node: Node) -> bool:
    """Whether the node holds a letter or a digit, outside scripts and metadata."""
    return any(is_wordy(inner.text_content or "") for inner in _content(node))


def has_content(node: Node) -> bool:
    """Whether the node is or holds anything to read."""
    return any(
        inner.tag in _TEXTLESS or (inner.text_content or "").strip() for inner in _content(node)
    )


def _content(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        if (inner := pending.pop()).tag not in INVISIBLE_TAGS:
            yield inner
            pending += inner.iter(include_text=True)


def letters(node: Node) -> str:
    """Return the letters and digits of the node's text, to compare it with another's."""
    return "".join(_LETTER_OR_DIGIT.findall(node.text())).casefold()


def integer(attribute: str | None, default: int) -> int:
    """Return the number that an attribute's value starts with."""
    digits = attribute and _INTEGER.match(attribute)
    return int(digits[0]) if digits else default


def code_language(pre: Node) -> str:
    """Return the language that a code block's class names, as highlighters and pandoc write it."""
    for node in filter(None, (pre.css_first("code"), pre)):
        if found := _CODE_LANGUAGE.search(node.attrs.get("class") or ""):
            return found[1].lower()
    return ""
