"""Turn the values that a file stores into `FileMetadata`: clean, bounded, and absent if blank."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Literal

from docflow.model.outcome import FileMetadata
from docflow.model.text import short_title
from docflow.reading.metadata.times import iso_time

Name = Literal["title", "authors", "created", "modified", "language", "page_count", "to", "cc"]
Field = tuple[Name, str | int | list[str] | None]
"""A field of `FileMetadata`, and its value as the file has it."""

MAX_PEOPLE, MAX_PEOPLE_CHARS = 100, 5000
"""Of each list of people. With them, a message to thousands still has a small manifest."""
_MAX_PAGE_COUNT = 10_000_000
_PLACEHOLDERS = (
    "untitled", "untitled document", "(anonymous)", "word document", "no slide title", "slide 1",
    "folie 1", "diapositive 1", "diapositiva 1", "powerpoint presentation",
    "powerpoint-präsentation", "présentation powerpoint", "presentación de powerpoint",
    "presentazione standard di powerpoint", "apresentação do powerpoint", "powerpoint-presentatie",
    "prezentacja programu powerpoint", "презентация powerpoint", "powerpoint 演示文稿",
    "powerpoint 簡報", "powerpoint プレゼンテーション", "powerpoint 프레젠테이션",
)  # fmt: skip
"""What programs write when the author gives no title or name."""
_NO_LANGUAGE = ("und", "zxx")


def normalize(fields: Iterable[Field]) -> FileMetadata:
    """Return the first usable value of each field."""
    values: dict[str, Any] = {}
    for name, stored in fields:
        if stored and name not in values and (value := _CLEANERS[name](stored)):
            values[name] = value
    return FileMetadata(**values)


def _line(stored: str) -> str:
    line = short_title(stored)
    return "" if line.lower() in _PLACEHOLDERS else line


def _people(stored: str | list[str]) -> tuple[str, ...]:
    """Return the first people, each once. In one text, only a semicolon is sure to part two."""
    names = stored.split(";") if isinstance(stored, str) else stored
    people: list[str] = []
    for name in filter(None, map(_line, names)):
        if len(people) == MAX_PEOPLE or sum(map(len, people)) + len(name) > MAX_PEOPLE_CHARS:
            break
        if name not in people:
            people.append(name)
    return tuple(people)


def _language(stored: str) -> str | None:
    """Return the first BCP 47 tag, in its usual letter case."""
    tag = re.match(r"(?ai)\s*([a-z]{2,3})((?:[-_][a-z\d]{1,8}){0,4})\s*(?:[,;]|\Z)", stored)
    if not tag or tag[1].lower() in _NO_LANGUAGE:
        return None
    subtags = tag[2].replace("_", "-").lower().split("-")[1:]
    cased = ({2: each.upper(), 4: each.title()}.get(len(each), each) for each in subtags)
    return "-".join((tag[1].lower(), *cased))


def _count(stored: str | int) -> int | None:
    try:
        return count if 0 < (count := int(stored)) <= _MAX_PAGE_COUNT else None
    except ValueError:
        return None


_CLEANERS: dict[Name, Callable[[Any], object]] = {
    "title": _line,
    "authors": _people,
    "created": iso_time,
    "modified": iso_time,
    "language": _language,
    "page_count": _count,
    "to": _people,
    "cc": _people,
}
