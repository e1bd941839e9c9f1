"""Cut a reader's stream into pages and sections, lazily: no group is ever held in memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

from docflow.grouping.sections import STRATEGIES
from docflow.model.elements import Element, Item, Page, ReadWarning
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
        elif item.picture:
            yield replace(item, text="")
        elif (text := sanitize_text(item.text)).strip():
            yield item if text == item.text else replace(item, text=text)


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
        if element.text:
            number += starts(element) and has_text
            has_text = True
        return number

    return (group for _, group in groupby(elements, section_number))


def first_text(elements: Iterator[Element]) -> tuple[Element | None, Iterator[Element]]:
    """The first element with text, and all the elements again."""
    seen = []
    for element in elements:
        seen.append(element)
        if element.text:
            return element, chain(seen, elements)
    return None, iter(seen)
