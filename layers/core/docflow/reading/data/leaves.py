"""Group the values of a tree into elements that start with their path, so each stands alone."""

import re
from collections.abc import Generator, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from docflow.model.elements import Category, Element, Span, Style
from docflow.model.options import Options
from docflow.text import spans

_NAME_LIKE_MARKUP = re.compile(r"^(\[\d+\](?=: )|__[\w.]+)", re.MULTILINE)
"""An index or a name such as `__type__`, which Markdown would escape unless it is code."""
_MAX_ELEMENT_CHARS = 2000
_MAX_PATH_CHARS = 200
"""A longer path is written whole only once, or the text would grow as its length times its uses."""


class Leaf(NamedTuple):
    """One value of an XML or JSON tree, with its parent's path. Its name or text may be empty."""

    path: str
    name: str
    text: str


def shorten(path: str) -> Generator[Leaf, None, str]:
    """Return the path to write above the leaves under it. If it is too long, yield it whole."""
    if len(path) <= _MAX_PATH_CHARS:
        return path
    yield Leaf("", "", path)
    return f"{path[: _MAX_PATH_CHARS // 4]}…{path[-_MAX_PATH_CHARS // 4 :]}"


def group_leaves(leaves: Iterable[Leaf], options: Options) -> Iterator[Element]:
    """Yield an element for each run of leaves with the same path, or several for a long run."""
    is_styled = options.text_format == "markdown"
    for path, siblings in groupby(leaves, lambda leaf: leaf.path):
        lines: list[str] = []
        size = 0
        for _, name, text in siblings:
            line = f"{name}: {text}" if name and text else name or text
            if lines and size + len(line) > _MAX_ELEMENT_CHARS:
                yield _element(path, lines, is_styled)
                lines, size = [], 0
            lines.append(line)
            size += len(line)
        yield _element(path, lines, is_styled)


def _element(path: str, lines: list[str], is_styled: bool) -> Element:
    text = "\n".join([path, *lines] if path else lines)
    parts = enumerate(_NAME_LIKE_MARKUP.split(text) if is_styled else [text])
    content = spans.join([Span(part, Style.CODE) if place % 2 else part for place, part in parts])
    return Element(Category.UNCATEGORIZED_TEXT, content)
