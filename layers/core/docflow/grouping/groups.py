"""Group a reader's stream into pages and sections, lazily, so that no group is held in memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, count, groupby, pairwise
from operator import itemgetter

from docflow.model.elements import (
    Category,
    Element,
    Inline,
    Item,
    Page,
    Picture,
    ReadWarning,
    Table,
)
from docflow.model.errors import Rejected
from docflow.model.options import Options, SectionStrategy
from docflow.model.outcome import Problem
from docflow.model.text import SEPARATOR, sanitize_text
from docflow.rendering import plain

StartsSection = Callable[[Element], bool]
"""Says whether an element starts a section. It is given every element with text, in order."""


def select_pages(items: Iterable[Item], has_pages: bool, options: Options) -> Iterator[Item]:
    """Yield what is on the pages that the options select, or raise if the file has none of them."""
    if not has_pages:
        yield ReadWarning("pages-ignored", "This format has no pages, so the whole file is read.")
    selected, is_selected, has_any = options.page_selection, True, not has_pages
    for item in items:
        if isinstance(item, Page):
            is_selected = item.number in selected
            has_any |= is_selected
        if is_selected:
            yield item
    if not has_any:
        raise Rejected(
            "bad-option", f"pages cannot be {options.pages!r}: the file has fewer pages."
        )


def clean_items(items: Iterable[Item], warn: Callable[[Problem], None]) -> Iterator[Element | Page]:
    """Yield the pages and the sanitized elements, dropping blank ones. Warnings go to `warn`."""
    page_number = None
    for item in items:
        if isinstance(item, ReadWarning):
            warn(Problem(code=item.code, message=item.message, page_number=page_number))
        elif isinstance(item, Page):
            page_number = item.number
            yield item
        elif isinstance(item.content, (Table, Picture)):
            yield item  # The renderer sanitizes these, which for a table is quicker in one piece.
        elif (element := _sanitize(item, item.content)).text.strip():
            yield element


def _sanitize(element: Element, content: Inline) -> Element:
    clean: Inline
    if isinstance(content, str):
        clean = sanitize_text(content)
    else:
        clean = tuple(replace(span, text=sanitize_text(span.text)) for span in content)
    marker = sanitize_text(element.marker)
    is_clean = clean == content and marker == element.marker
    return element if is_clean else replace(element, content=clean, marker=marker)


def drop_pages(items: Iterable[Element | Page]) -> Iterator[Element]:
    """Yield the elements alone."""
    return (item for item in items if isinstance(item, Element))


def split_pages(items: Iterable[Element | Page]) -> Iterator[tuple[Page, Iterator[Element]]]:
    """Yield each page with its elements."""
    page = Page(1)

    def current_page(item: Element | Page) -> Page:
        nonlocal page
        page = item if isinstance(item, Page) else page
        return page

    return ((page, drop_pages(group)) for page, group in groupby(items, current_page))


def split_sections(elements: Iterable[Element], options: Options) -> Iterator[Iterator[Element]]:
    """Yield each section's elements, by the strategy that the options name.

    A picture or a dropped margin stays with the text before it, or else joins the first section.
    So every section has text, unless there is none at all. A described picture goes where its
    description does.
    """
    starts_section = _STRATEGIES[options.section_strategy](options)
    number, has_text = 0, False

    def section_number(pair: tuple[Element, Element]) -> int:
        nonlocal number, has_text
        element, following = pair
        counted = following if following.origin == "model" else element
        if element.origin != "model" and _has_text(counted, options):
            number += starts_section(counted) and has_text
            has_text = True
        return number

    pairs = pairwise(chain(elements, [Element(Category.UNCATEGORIZED_TEXT)]))
    return (map(itemgetter(0), group) for _, group in groupby(pairs, section_number))


def is_dropped(element: Element, options: Options) -> bool:
    """Whether the element is a margin that is left out of the text. A picture never is."""
    return element.is_margin and options.margins == "drop" and not element.picture


def _has_text(element: Element, options: Options) -> bool:
    return not (element.picture or is_dropped(element, options))


def peek_first_text(
    elements: Iterator[Element], options: Options
) -> tuple[Element | None, Iterator[Element]]:
    """Return the first element that has text, and an iterator over all the elements."""
    seen = []
    for element in elements:
        seen.append(element)
        if _has_text(element, options):
            return element, chain(seen, elements)
    return None, iter(seen)


def _whole_document(options: Options) -> StartsSection:
    return lambda element: False


def _by_heading(options: Options) -> StartsSection:
    return lambda element: element.category is Category.TITLE


def _by_element_type(options: Options) -> StartsSection:
    in_table = False

    def starts_section(element: Element) -> bool:
        nonlocal in_table
        was_in_table, in_table = in_table, element.category is Category.TABLE
        return in_table != was_in_table

    return starts_section


def _by_count(options: Options) -> StartsSection:
    seen = count()
    return lambda element: next(seen) % options.section_element_count == 0


def _by_size(options: Options) -> StartsSection:
    """Measure the plain text, so that sections are the same in every text format."""
    size = -len(SEPARATOR)

    def starts_section(element: Element) -> bool:
        nonlocal size
        length = len(plain.render(element))
        size += len(SEPARATOR) + length
        if overflows := size > options.section_max_size:
            size = length
        return overflows

    return starts_section


_STRATEGIES: dict[SectionStrategy, Callable[[Options], StartsSection]] = {
    "whole-document": _whole_document,
    "heading": _by_heading,
    "element-type": _by_element_type,
    "count": _by_count,
    "size": _by_size,
}
