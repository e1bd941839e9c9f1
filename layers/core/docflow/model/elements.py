"""What every reader yields: elements in reading order, with page starts and notices among them."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from pydantic import TypeAdapter

from docflow.model.geometry import Box


class Category(StrEnum):
    """unstructured's element categories."""

    TITLE = "Title"
    NARRATIVE_TEXT = "NarrativeText"
    UNCATEGORIZED_TEXT = "UncategorizedText"
    LIST_ITEM = "ListItem"
    TABLE = "Table"
    IMAGE = "Image"
    HEADER = "Header"
    FOOTER = "Footer"
    FOOTNOTE = "Footnote"
    FIGURE_CAPTION = "FigureCaption"
    FORMULA = "Formula"
    ADDRESS = "Address"
    EMAIL_ADDRESS = "EmailAddress"
    CODE_SNIPPET = "CodeSnippet"
    PAGE_NUMBER = "PageNumber"


@dataclass(frozen=True, slots=True)
class Picture:
    data: bytes
    kind: str
    """The MIME type that the bytes really have."""
    width: int | None = None
    height: int | None = None


@dataclass(frozen=True, slots=True)
class Element:
    category: Category
    text: str = ""
    """Plain text; HTML for a table; nothing for an image."""
    level: int | None = None
    """Depth of a heading or a list item, from 1."""
    bbox: Box | None = None
    picture: Picture | None = None


@dataclass(frozen=True, slots=True)
class Page:
    """The start of a page, slide, sheet or frame. Readers yield one for an empty page too."""

    number: int
    title: str | None = None


@dataclass(frozen=True, slots=True)
class ReadWarning:
    """Something skipped or doubtful. It becomes a warning, on the page where it was yielded."""

    code: str
    message: str


Item = Element | Page | ReadWarning


@dataclass(frozen=True, slots=True)
class ElementRecord:
    """A line of `elements.jsonl`."""

    child_id: str
    element_id: str
    category: Category
    char_offset: int = 0
    char_length: int = 0
    level: int | None = None
    page_number: int | None = None
    bbox: Box | None = None

    @classmethod
    def parse(cls, line: bytes) -> "ElementRecord":
        return _listed().validate_json(line)

    def within(self, child_text: str) -> str:
        return child_text[self.char_offset : self.char_offset + self.char_length]


@cache
def _listed() -> TypeAdapter[ElementRecord]:
    return TypeAdapter(ElementRecord)
