"""Mark a page's navigation, and its site's header and footer, as margins.

Markup only makes a region a candidate, since sites put anything in a `<header>` or a `<nav>`.
The text that the region shows decides, and what is in doubt is content.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from docflow.model.elements import Category, Cell, Element, Inline, Picture, Span, Table
from docflow.reading.web.descriptions import Block
from docflow.reading.web.regions import Kind, Region
from docflow.text.spans import to_spans

_MIN_PROSE_LETTERS = 80
_MIN_PAGE_LETTERS, _MAX_MARGIN_LETTERS = 200, 3000
"""With more letters outside links, a region may be all that a page says, or is content anyway."""
_MIN_MENU_LINKS = 0.75
_MIN_HEADER_LINKS = 0.5
"""These two are shares of a region's letters."""
_NOT_LETTERS = re.compile(r"[\W_]+")
_SMALL_PRINT = re.compile(
    r"(?i)©|\(c\) ?\d{4}|copyright|rights reserved|trademark|uses? (?:of )?cookies|privacy policy"
    r"|terms of (?:use|service)|(?:powered|generated) by"
)
_NOTE_OR_BYLINE = re.compile(
    r"[*†‡⁰¹²³⁴-⁹]+ ?\w|[\[(]?\d{1,2}[\]).] |(?i:notes?|sources?|corrections?|authors?) ?:"
    r"|(?:By|Von|Par|Por|(?i:(?:written|posted|published|reviewed|edited)\b.{0,40} by)):? [^a-z]"
)
_SKIP_LINK = re.compile(
    r"(?i)\W*(?:(?:skip|jump|go|back|return)(?: straight| directly)?(?: to)?(?: the)?"
    r" (?:top|main|primary|secondary|content|nav|navigation|menu|search|footer|sidebar)\b"
    r"|(?:direkt )?zum (?:haupt)?inhalt|(?:aller|passer) au contenu|(?:saltar|ir) al contenido)"
)
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+|[./]*?)(?:/|/?index\.\w+)?")


class _Size(NamedTuple):
    """How many letters a text has, and how many of them are outside links."""

    total: int
    unlinked: int

    @property
    def link_share(self) -> float:
        return 1 - self.unlinked / self.total if self.total else 0


def mark_margins(blocks: list[Block], regions: list[Region], title: str, is_book: bool) -> None:
    """Replace each block that is a margin with a copy that says so. `title` is the `<title>`."""
    places = _Page(blocks, regions, title, is_book).margins() if regions else set()
    for place, block in enumerate(blocks):
        if isinstance(block, Element) and (place in places or _is_skip_link(block)):
            blocks[place] = replace(block, is_margin=True)


class _Page:
    """The elements of a page by their place among its blocks, and how much text they hold."""

    def __init__(
        self, blocks: list[Block], regions: list[Region], title: str, is_book: bool
    ) -> None:
        self._regions = regions
        self._title = _letters(title)
        self._is_book = is_book
        self._elements = {at: each for at, each in enumerate(blocks) if isinstance(each, Element)}
        self._sizes = [_count_letters(block) for block in blocks]
        self._unlinked_before = [0, *accumulate(size.unlinked for size in self._sizes)]
        self._names = Counter((region.kind, region.names) for region in regions)
        self._in_main = self._places(Kind.MAIN)
        self._in_navigation = self._places(Kind.NAVIGATION, Kind.CONTENTS, Kind.MENU)
        self._headings = {
            at: element
            for at, element in self._elements.items()
            if element.category is Category.TITLE
            and (element.level == 1 or at in self._in_main or at not in self._in_navigation)
        }
        self._main_heading = min(self._headings, key=self._heading_rank, default=None)
        h1s = [at for at, each in self._headings.items() if each.level == 1 and at in self._in_main]
        self._has_one_h1_in_main = h1s == [self._main_heading]

    def margins(self) -> set[int]:
        """Return the places of the margins."""
        candidates = list(filter(self._is_candidate, self._regions))
        inside = {at for region in candidates for at in region.places}
        sizes = (0 if at in inside else size.total for at, size in enumerate(self._sizes))
        content = list(accumulate(sizes, initial=0))
        margins = [region for region in candidates if not self._outweighs(region, content)]
        places = {at for region in margins for at in region.places} - self._places(Kind.NOTES)
        places = {at for at in places & self._elements.keys() if not self._is_content(at)}
        places -= {at for region in margins for at in self._kept_headings(region, places)}
        has_content = any(self._sizes[at].total for at in self._elements.keys() - places)
        return places if has_content else set()

    def _places(self, *kinds: Kind) -> set[int]:
        return {at for region in self._regions if region.kind in kinds for at in region.places}

    def _heading_rank(self, place: int) -> tuple[int, ...]:
        """Order headings so that the first is the page's own, and not the name of its site."""
        heading = self._headings[place]
        is_site_name = _links_home(heading) or place in self._in_navigation
        is_title = _letters(heading.text) == self._title
        return heading.level or 1, is_site_name, not is_title, place not in self._in_main

    def _is_candidate(self, region: Region) -> bool:
        if region.holds_main:
            return False
        is_beside_main = not region.within(Kind.MAIN)
        match region.kind:
            case Kind.CONTROLS | Kind.NAVIGATION:
                return True
            case Kind.CONTENTS:
                return bool(self._in_main) and is_beside_main and not self._is_book
            case Kind.MENU:
                return is_beside_main and self._is_menu(region)
            case Kind.HEADER | Kind.FOOTER:
                return not self._is_book and self._is_of_site(region)
        return False

    def _is_menu(self, region: Region) -> bool:
        # Under the main heading, a plain "menu" may list dishes or a manual's chapters.
        is_list = region.names.lower() == "menu" and self._is_under_main_heading(region)
        return not is_list and self._size(region).link_share >= _MIN_MENU_LINKS

    def _is_of_site(self, region: Region) -> bool:
        """Whether a header or a footer is the site's, and not that of an article or a card."""
        is_repeated = self._names[region.kind, region.names] > 1 and not region.is_in_body
        if not region.has_role and (is_repeated or region.within(Kind.MAIN, Kind.SECTION)):
            return False
        if region.kind is Kind.HEADER and self._heads_content(region):
            return False
        is_placed = region.is_in_body or self._in_main or self._is_at_edge(region)
        if region.has_role or (region.is_stated and is_placed):
            return True
        texts = (self._elements[at].text for at in region.places if at in self._elements)
        is_linked = self._size(region).link_share >= _MIN_HEADER_LINKS
        return is_linked or any(map(_SMALL_PRINT.search, texts))

    def _is_at_edge(self, region: Region) -> bool:
        """Whether only links come before a header, or after a footer."""
        if region.kind is Kind.HEADER:
            return self._unlinked_before[region.start] == 0
        return self._unlinked_before[region.end] == self._unlinked_before[-1]

    def _heads_content(self, header: Region) -> bool:
        """Whether it holds or follows the main heading, or has a heading that may be a title."""
        if (main := self._main_heading) is None:
            return False
        if main < header.end and not _links_home(self._headings[main]):
            return True
        headings = filter(None, map(self._headings.get, header.places))
        return not (self._has_one_h1_in_main or all(map(_links_home, headings)))

    def _is_under_main_heading(self, region: Region) -> bool:
        """Whether it stands where content does: in the main part, or else after the heading."""
        if self._in_main:
            return region.within(Kind.MAIN) is not None
        is_after = self._main_heading is not None and self._main_heading < region.end
        return is_after and not region.within(Kind.HEADER, Kind.FOOTER)

    def _outweighs(self, region: Region, content: list[int]) -> bool:
        """Whether it is what the page is for. `content` is a running sum of the other text."""
        size, main = self._size(region), region.within(Kind.MAIN)
        if size.unlinked > min(max(content[-1], _MIN_PAGE_LETTERS), _MAX_MARGIN_LETTERS):
            return True
        rest = content[main.end] - content[main.start] if main else content[-1]
        is_list = region.kind in (Kind.NAVIGATION, Kind.MENU)
        return is_list and size.total > rest and self._is_under_main_heading(region)

    def _is_content(self, place: int) -> bool:
        """Whether an element in a margin is the main heading, prose, a footnote or a byline."""
        text, unlinked = self._elements[place].text, self._sizes[place].unlinked
        is_prose = unlinked >= _MIN_PROSE_LETTERS and not _SMALL_PRINT.search(text)
        is_note = unlinked and place not in self._in_navigation and _NOTE_OR_BYLINE.match(text)
        return place == self._main_heading or is_prose or bool(is_note)

    def _kept_headings(self, region: Region, margins: set[int]) -> Iterator[int]:
        """Yield the headings of the text that is kept in a region, as "Notes" is in a footer."""
        for at, following in pairwise(region.places):
            if at in self._headings and following not in margins and self._sizes[following].total:
                yield at

    def _size(self, region: Region) -> _Size:
        sizes = self._sizes[region.start : region.end]
        return _Size(sum(size.total for size in sizes), sum(size.unlinked for size in sizes))


def _count_letters(block: Block) -> _Size:
    total = unlinked = 0
    for span in _spans(block.content) if isinstance(block, Element) else ():
        total += (count := len(_letters(span.text)))
        unlinked += 0 if span.href else count
    return _Size(total, unlinked)


def _spans(content: Inline | Table | Picture) -> Iterator[Span]:
    if isinstance(content, Table):
        for cell in filter(None, (cell for row in content.rows for cell in row)):
            for part in cell.content if isinstance(cell, Cell) else (cell,):
                yield from _spans(part)
    elif not isinstance(content, Picture):
        yield from to_spans(content)


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()


def _addresses(element: Element) -> set[str]:
    """Return where its words link to. That is "" for a word that is no link."""
    return {span.href or "" for span in _spans(element.content) if _letters(span.text)}


def _links_home(heading: Element) -> bool:
    return all(address and _HOME.fullmatch(address) for address in _addresses(heading))


def _is_skip_link(element: Element) -> bool:
    content = element.content
    return (
        isinstance(content, tuple)
        and bool(_SKIP_LINK.match(content[0].text))
        and all(address.startswith("#") for address in _addresses(element))
    )
