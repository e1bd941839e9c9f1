"""List a document's headings, and its pages and sections where they add to those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from docflow.model.outcome import Child


class Heading(NamedTuple):
    """A heading, with its id in the HTML page."""

    id: str
    title: str
    level: int


@dataclass(frozen=True, slots=True)
class OutlineEntry:
    """A line of the contents."""

    id: str
    title: str
    depth: int
    page_number: int | None = None


def build_outline(children: Sequence[tuple[Child, Sequence[Heading]]]) -> list[OutlineEntry]:
    """Return the contents of a document, given each page and section with its headings.

    Where there are several headings, a page or section that is only numbered is left out.
    """
    levels = [heading.level for _, headings in children for heading in headings]
    if len(levels) < 2:
        return [OutlineEntry(child.id, child.title, _depth_in_page(child)) for child, _ in children]
    top_level = min(levels)
    return [entry for each in children for entry in _list_child(*each, top_level)]


def _list_child(
    child: Child, headings: Sequence[Heading], top_level: int
) -> Iterator[OutlineEntry]:
    if headings and headings[0].title == child.title:
        headings = [headings[0]._replace(id=child.id), *headings[1:]]
    elif child.title.rstrip("0123456789") != f"{child.document_type.title()} ":
        yield OutlineEntry(child.id, child.title, 0, child.page_number)
    for heading in headings:
        yield OutlineEntry(heading.id, heading.title, heading.level - top_level, child.page_number)


def _depth_in_page(child: Child) -> int:
    return int(child.document_type == "section" and child.page_number is not None)
