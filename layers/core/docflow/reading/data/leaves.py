"""Group the values of a tree into elements that start with their path, so each stands alone."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from os.path import commonprefix
from typing import NamedTuple

from docflow.model.elements import Category, Element

_MAX_ELEMENT_CHARS = 2000
_MAX_PATH_CHARS = 200
"""A longer path is written whole only once, or the text would grow as its length times its uses."""


class Leaf(NamedTuple):
    """One value of an XML or JSON tree, with its parent's path. Its name or text may be empty."""

    path: str
    name: str
    text: str


def group_leaves(leaves: Iterable[Leaf]) -> Iterator[Element]:
    """Yield an element for each run of leaves with the same path, or several for a long run."""
    previous = ""
    for whole_path, siblings in groupby(leaves, lambda leaf: leaf.path):
        path, previous = _abbreviate(whole_path, previous), whole_path
        lines: list[str] = []
        size = 0
        for _, name, text in siblings:
            line = f"{name}: {text}" if name and text else name or text
            if lines and size + len(line) > _MAX_ELEMENT_CHARS:
                yield _element(path, lines)
                lines, size = [], 0
            lines.append(line)
            size += len(line)
        yield _element(path, lines)


def _abbreviate(path: str, previous: str) -> str:
    """Leave out the middle of a long start that the path shares with the one before it."""
    if len(path) <= _MAX_PATH_CHARS:
        return path
    shared, kept = len(commonprefix([path, previous])), _MAX_PATH_CHARS // 4  # noqa: RUF071
    return f"{path[:kept]}…{path[shared - kept :]}" if shared > _MAX_PATH_CHARS else path


def _element(path: str, lines: list[str]) -> Element:
    return Element(Category.UNCATEGORIZED_TEXT, "\n".join([path, *lines] if path else lines))
