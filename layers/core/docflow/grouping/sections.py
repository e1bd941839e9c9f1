"""Section strategies. Each makes a test that is asked, element by element: does a section start?

The tests see only elements that have text: an image stays with the text before it.
"""

from collections.abc import Callable
from itertools import count

from docflow.model.elements import Category, Element
from docflow.model.options import Options, SectionStrategy
from docflow.model.text import SEPARATOR
from docflow.rendering import plain

StartsSection = Callable[[Element], bool]


def whole_document(options: Options) -> StartsSection:
    return lambda element: False


def by_heading(options: Options) -> StartsSection:
    return lambda element: element.category is Category.TITLE


def by_element_type(options: Options) -> StartsSection:
    in_table = False

    def starts(element: Element) -> bool:
        nonlocal in_table
        was_in_table, in_table = in_table, element.category is Category.TABLE
        return in_table != was_in_table

    return starts


def by_count(options: Options) -> StartsSection:
    seen = count()
    return lambda element: next(seen) % options.section_element_count == 0


def by_size(options: Options) -> StartsSection:
    size = -len(SEPARATOR)

    def starts(element: Element) -> bool:
        nonlocal size
        length = len(plain.render(element))
        size += len(SEPARATOR) + length
        if overflows := size > options.section_max_size:
            size = length
        return overflows

    return starts


STRATEGIES: dict[SectionStrategy, Callable[[Options], StartsSection]] = {
    "whole-document": whole_document,
    "heading": by_heading,
    "element-type": by_element_type,
    "count": by_count,
    "size": by_size,
}
