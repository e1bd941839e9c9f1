"""Find the parts that a page claims to have, by its tags, its ARIA roles and its names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode as Node

from docflow.reading.web import dom

Attributes = Mapping[str, str | None]


class Kind(Enum):
    """A part of a page."""

    MAIN = auto()
    """The main content, or an article."""
    SECTION = auto()
    """Any other part that can have a header and a footer of its own."""
    NOTES = auto()
    """Footnotes or a byline, which are content wherever they stand."""
    CONTENTS = auto()
    """A table of contents."""
    NAVIGATION = auto()
    CONTROLS = auto()
    """Breadcrumbs, a search form and the like, which are never what a page is about."""
    MENU = auto()
    """A block that only its name calls navigation."""
    HEADER = auto()
    FOOTER = auto()


@dataclass
class Region:
    """A part of a page, with the range of its blocks."""

    kind: Kind
    names: str
    has_role: bool
    is_stated: bool
    """Its tag or role gives its kind, and not just its name."""
    is_in_body: bool
    outer: "tuple[Region, ...]"
    start: int = 0
    end: int = 0
    holds_main: bool = False

    @property
    def places(self) -> range:
        """The indexes of its blocks."""
        return range(self.start, self.end)

    def within(self, *kinds: Kind) -> "Region | None":
        """Return the outermost region around it that is of one of these kinds."""
        return next((region for region in self.outer if region.kind in kinds), None)


def _by_word(words: dict[Kind, str]) -> dict[str, Kind]:
    return {word: kind for kind, listed in words.items() for word in listed.split()}


_TAGS = _by_word(
    {
        Kind.MAIN: "main article",
        Kind.SECTION: "section aside blockquote figure details dialog fieldset",
        Kind.NAVIGATION: "nav",
        Kind.CONTROLS: "search",
        Kind.HEADER: "header",
        Kind.FOOTER: "footer",
    }
)
_ROLES = _by_word(
    {
        Kind.MAIN: "main article",
        Kind.SECTION: "region complementary dialog",
        Kind.NOTES: "note footnote footnotes endnote endnotes bibliography",
        Kind.CONTENTS: "toc index loi lot",
        Kind.NAVIGATION: "navigation menubar",
        Kind.CONTROLS: "search pagelist page-list landmarks pageheader pagefooter",
        Kind.HEADER: "banner",
        Kind.FOOTER: "contentinfo",
    }
)
"""Those of ARIA, without `doc-`, and those of `epub:type`."""
_NAMING_ATTRIBUTES = ("id", "class", "aria-label", "itemprop")
_TELLING_ATTRIBUTES = frozenset((*_NAMING_ATTRIBUTES, "role", "epub:type"))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OF_SITE = "(?:(?:site|page|global|main|top|bottom)-?)?"
_WRAPPER = "(?:-?(?:wrap|wrapper|container|area|bar|list|links?|nav))?"
_NAMES = {
    Kind.NOTES: r"(?:.*-)?(?:(?:foot|end)-?notes?|byline|dateline|authors?)",
    Kind.CONTROLS: rf"(?:(?:.*-)?bread-?)?crumbs?{_WRAPPER}|nav-?(?:header|footer)|skip{_WRAPPER}"
    r"|cookies?-?(?:banner|bar|consent|notice)",
    Kind.CONTENTS: r"(?:.*-)?(?:toc|table-of-contents)|contents",
    Kind.HEADER: rf"{_OF_SITE}(?:header|masthead){_WRAPPER}",
    Kind.FOOTER: rf"{_OF_SITE}footer{_WRAPPER}",
    Kind.MENU: rf"(?:.*-)?(?:{_OF_SITE}(?:sub|left|side)?(?:navi?|navigation|menu)|sidebar"
    rf"|pager|pagination){_WRAPPER}|(?:nav|navbar|navigation)-.*|menu-(?:main|primary|top).*",
}
_NAME = re.compile("|".join(f"(?P<{kind.name}>{names})" for kind, names in _NAMES.items()))
_STATE = re.compile(r"(?:has|is|with|without|no|show|hide|tag|category)-")
"""Starts a class that describes a block, as `has-sidebar` does, and does not name it."""
_MAX_NAME_CHARS = 60
_MAX_DEPTH = 30
"""Regions nest deeper only where tags are left open."""
_PAGE_BREAK_NAME = re.compile("page(?:break|num|no)")
_PAGE_BREAKS = (
    r":is([epub\:type~=pagebreak], [role=doc-pagebreak], .pagebreak, .pagenum, .pageno,"
    " .x-ebookmaker-pageno):not([href])"
)
_PAGE_NUMBER = re.compile(r"(?i)\W{0,3}(?:(?:pg?|page)\W{1,2})?(?:\d{1,4}|[ivxlc]{1,8})\W{0,3}")


class Regions:
    """Collects the regions of one page as it is walked."""

    def __init__(self) -> None:
        self.found: list[Region] = []
        self._open: list[Region] = []

    def open(self, node: Node, tag: str) -> Region | None:
        """Return the region that this block element starts, if it is one."""
        attributes = node.attributes
        if tag not in _TAGS and _TELLING_ATTRIBUTES.isdisjoint(attributes):
            return None
        role, names = _role_kind(attributes), _names(attributes)
        stated = role or _TAGS.get(tag)
        kind = _closer_kind(stated, _named_kind(names))
        if kind is None or tag in ("html", "body") or len(self._open) > _MAX_DEPTH:
            return None
        for outer in self._open:
            outer.holds_main |= kind is Kind.MAIN
        is_in_body = node.parent is not None and node.parent.tag == "body"
        region = Region(kind, names, kind is role, kind is stated, is_in_body, (*self._open,))
        self.found.append(region)
        self._open.append(region)
        return region

    def close(self, end: int) -> None:
        """End the innermost region before this block."""
        self._open.pop().end = end


def _closer_kind(stated: Kind | None, named: Kind | None) -> Kind | None:
    """Return the stated kind, unless a name says more closely what the element is."""
    if stated is Kind.NAVIGATION and named in (Kind.CONTENTS, Kind.CONTROLS):
        return named
    if stated is Kind.SECTION and named in (Kind.CONTROLS, Kind.MENU):
        return named
    if named is Kind.NOTES and stated is not Kind.MAIN:
        return named
    return stated or (None if named is Kind.CONTENTS else named)


def _role_kind(attributes: Attributes) -> Kind | None:
    for name in ("epub:type", "role"):
        for role in (attributes.get(name) or "").lower().split():
            if kind := _ROLES.get(role.removeprefix("doc-")):
                return kind
    return None


def _names(attributes: Attributes) -> str:
    """Return the block's id, classes and label, with a space between each two."""
    names = [attributes.get(name) or "" for name in _NAMING_ATTRIBUTES]
    names[2] = names[2].replace(" ", "-")
    return " ".join(names).strip()


@lru_cache(maxsize=1024)
def _named_kind(names: str) -> Kind | None:
    """Return the kind that one of these names suggests, however its words are joined."""
    spelled = ("-".join(_WORD.findall(name[:_MAX_NAME_CHARS])).lower() for name in names.split())
    matches = (_NAME.fullmatch(name) for name in spelled if not _STATE.match(name))
    found = {match.lastgroup for match in matches if match}
    return next((kind for kind in _NAMES if kind.name in found), None)


def page_numbers(page: dom.Page) -> dict[int, str]:
    """Return the number in each element that marks a printed page's start, by its `mem_id`."""
    nodes = page.root.css(_PAGE_BREAKS) if _PAGE_BREAK_NAME.search(page.source) else ()
    texts = {node.mem_id: " ".join(node.text().split()) for node in nodes}
    return {identity: text for identity, text in texts.items() if _PAGE_NUMBER.fullmatch(text)}
