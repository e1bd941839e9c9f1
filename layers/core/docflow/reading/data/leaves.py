"""Neighbouring values as one element, under their path, so that each makes sense alone."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from docflow.model.elements import Category, Element

_LONGEST = 2000


class Value(NamedTuple):
    path: str
    name: str
    text: str


def records(values: Iterable[Value]) -> Iterator[Element]:
    for path, neighbours in groupby(values, lambda value: value.path):
        lines: list[str] = []
        size = 0
        for _, name, text in neighbours:
            line = f"{name}: {text}" if name and text else name or text
            if lines and size + len(line) > _LONGEST:
                yield _record(path, lines)
                lines, size = [], 0
            lines.append(line)
            size += len(line)
        yield _record(path, lines)


def _record(path: str, lines: list[str]) -> Element:
    return Element(Category.UNCATEGORIZED_TEXT, "\n".join([path, *lines] if path else lines))
