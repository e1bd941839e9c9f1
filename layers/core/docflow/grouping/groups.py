"""Cut a reader's stream into pages and sections, lazily: no group is ever held in memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

from docflow.grouping.sections import STRATEGIES
from docflow.model.elements import Element, Inline, Item, Page, Picture, ReadWarning, Table
from docflow.model.manifest import Problem
from docflow.model.options import Options
from docflow.model.text import sanitize_text


def content(items: Iterable[Item], warn: Callable[[Problem], None]) -> Iterator[Element | Page]:
    """Pages and elements fit to store. Notices go to `warn`, and blank elements go."""
    page_number = None
    for item in items:
        if isinstance(item, ReadWarning):
            warn(Problem(code=item.code, message=item.message, page_number=page_number))
        elif isinstance(item, Page):
            page_number = item.number
            yield item
        elif isinstance(item.content, (Table, Picture)):
            yield item
        elif (element := _sanitized(item, item.content)).text.strip():
            yield element


def _sanitized(element: Element, content: Inline) -> Element:
    clean: Inline
    if isinstance(content, str):
        clean = sanitize_text(content)
    else:
        clean = tuple(replace(span, text=sanitize_text(span.text)) for span in content)
    marker = sanitize_text(element.marker)
    is_clean = clean == content and marker == element.marker
    return element if is_clean else replace(element, content=clean, marker=marker)


def elements_of(items: Iterable[Element | Page]) -> Iterator[Element]:
    return (item for item in items if isinstance(item, Element))


def pages(items: Iterable[Element | Page]) -> Iterator[tuple[Page, Iterator[Element]]]:
    page = Page(1)

    def current_page(item: Element | Page) -> Page:
        nonlocal page
        page = item if isinstance(item, Page) else page
        return page

    return ((page, elements_of(group)) for page, group in groupby(items, current_page))


def sections(elements: Iterable[Element], options: Options) -> Iterator[Iterator[Element]]:
    """Every section has text, unless there is none at all. Leading images join the first."""
    starts = STRATEGIES[options.section_strategy](options)
    number, has_text = 0, False

    def section_number(element: Element) -> int:
        nonlocal number, has_text
        if not element.picture:
            number += starts(element) and has_text
            has_text = True
        return number

    return (group for _, group in groupby(elements, section_number))


def first_text(elements: Iterator[Element]) -> tuple[Element | None, Iterator[Element]]:
    """The first element with text, and all the elements again."""
    seen = []
    for element in elements:
        seen.append(element)
        if not element.picture:
            return element, chain(seen, elements)
    return None, iter(seen)
