"""Keep the paragraphs of one `<li>` together, so that each does not become an item of its own."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from docflow.model.elements import Category, Element, Item, text_of
from docflow.reading.web.computed_style import Role
from docflow.text import spans
from docflow.text.classify import classify

_MAX_ITEM_CHARS = 2000
"""A longer item is a post or a whole page that is laid out as a list."""


@dataclass
class OpenItem:
    """The `<li>` that is being read."""

    role: Role
    has_text: bool = False


class Continuation(Element):
    """A paragraph of a list item other than its first."""

    __slots__ = ()


def join_continuations(items: Iterable[Item]) -> list[Item]:
    """Add each continuation to its item, or where something parts them, make it a paragraph."""
    joined: list[Item] = []
    for item in items:
        if not isinstance(item, Continuation):
            joined.append(item)
        elif joined and (longer := _continued(joined[-1], item)):
            joined[-1] = longer
        else:
            joined.append(_as_paragraph(item))
    return joined


def _continued(item: Item, more: Element) -> Element | None:
    if not isinstance(item, Element) or _place(item) != _place(more):
        return None
    if not (isinstance(item.content, str | tuple) and isinstance(more.content, str | tuple)):
        return None
    content = spans.join([item.content, "\n\n", more.content])
    return replace(item, content=content) if len(text_of(content)) <= _MAX_ITEM_CHARS else None


def _place(element: Element) -> tuple[object, ...]:
    return element.category, element.level, element.quote_depth, element.is_margin


def _as_paragraph(more: Element) -> Element:
    category = classify(more.text).category
    return Element(
        Category.UNCATEGORIZED_TEXT if category is Category.LIST_ITEM else category,
        more.content,
        quote_depth=more.quote_depth,
        list_depth=more.level or 0,
        is_margin=more.is_margin,
    )
