"""The document model: the items that every reader yields, in reading order.

There is no document tree, so reading streams. Lists and quotes are flat elements with a depth.
Elements keep their structure until a renderer writes them, and no reader computes an offset.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from typing import Literal

from docflow.model.geometry import Box
from docflow.model.text import short_title
from docflow.model.value import Value

MAX_TABLE_ROWS = 1000
"""The most rows in one element, besides the header."""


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


class Style(Flag):
    """The emphasis of a span of text. Styles combine."""

    NONE = 0
    BOLD = auto()
    ITALIC = auto()
    CODE = auto()
    STRIKE = auto()


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of text with one style and at most one link."""

    text: str
    style: Style = Style.NONE
    href: str | None = None


Inline = str | tuple[Span, ...]
"""The text of one paragraph. Text with no style or link stays a bare string."""


@dataclass(frozen=True, slots=True)
class Cell:
    """A table cell that spans rows or columns, or holds more than a bare string."""

    content: "tuple[Inline | Table, ...]"
    rowspan: int = 1
    colspan: int = 1


Row = Sequence[str | Cell]
"""A table's row. As in HTML, it leaves out the places that a span covers."""


@dataclass(frozen=True, slots=True)
class Table:
    """Rows of cells, of which the first `header_rows` are the header."""

    rows: Sequence[Row]
    header_rows: int = 1


@dataclass(frozen=True, slots=True)
class Picture:
    """An embedded picture. Its size is in pixels."""

    data: bytes
    kind: str
    """The MIME type that the bytes really have."""
    width: int | None = None
    height: int | None = None
    alt_text: str = ""


TextOrigin = Literal["ocr", "model"]
"""Where text that is not the file's own comes from: OCR, or a model that described a picture."""


@dataclass(frozen=True, slots=True)
class DoubtfulWord:
    """A word that OCR read with low confidence."""

    text: str
    bbox: Box | None = None


@dataclass(frozen=True, slots=True)
class Element:
    """One heading, paragraph, list item, table or picture."""

    category: Category
    content: Inline | Table | Picture = ""
    level: int | None = None
    """The depth of a heading or a list item, from 1."""
    bbox: Box | None = None
    """Where it is on the page as shown."""
    marker: str = ""
    """The number before a list item or a heading, as written: "3. ". A bullet is no marker."""
    quote_depth: int = 0
    """How many block quotes it is inside."""
    is_earlier_mail: bool = False
    """Whether a reply quotes it, in which case even plain text marks it as a quote."""
    list_depth: int = 0
    """The level of the list item that it goes on from, if it is no item itself."""
    language: str = ""
    """A code block's language."""
    is_margin: bool = False
    """Whether it is a running head, a footer, a page number, a watermark or a site's navigation."""
    origin: TextOrigin | None = None
    confidence: float | None = None
    """OCR's confidence in the average character, from 0 to 1."""
    doubtful_words: tuple[DoubtfulWord, ...] = ()

    @property
    def text(self) -> str:
        """Its marker and its words, with no markup. A picture has none."""
        return self.marker + text_of(self.content)

    @property
    def picture(self) -> Picture | None:
        """Its content, if that is a picture."""
        return self.content if isinstance(self.content, Picture) else None


@dataclass(frozen=True, slots=True)
class Page:
    """The start of a page, slide, sheet or frame. Readers yield one for an empty page too."""

    number: int
    title: str | None = None
    size: tuple[float, float] | None = field(default=None, compare=False)
    """Its width and height as shown, in the unit of its elements' boxes."""


@dataclass(frozen=True, slots=True)
class ReadWarning:
    """Something skipped or doubtful. The manifest lists it with the page where it was yielded."""

    code: str
    message: str


Item = Element | Page | ReadWarning


def text_of(content: Inline | Table | Picture) -> str:
    """Return the words of an element's or a cell's content, with no markup."""
    if isinstance(content, str):
        return content
    if isinstance(content, tuple):
        return "".join(span.text for span in content)
    if isinstance(content, Picture):
        return ""
    cells = (cell for row in content.rows for cell in row)
    parts = (part for c in cells for part in (c.content if isinstance(c, Cell) else (c,)))
    return " ".join(filter(None, map(text_of, parts)))


def table_elements(
    rows: Iterable[Row], header_rows: int = 1, bbox: Box | None = None
) -> Iterator[Element]:
    """Yield one element, or for a long table several that each repeat the header.

    The rows are read lazily.
    """
    remaining = iter(rows)
    header = _take(remaining, header_rows)
    body = _take(remaining, MAX_TABLE_ROWS)
    if header and not body:
        yield Element(Category.TABLE, Table(header, len(header)), bbox=bbox)
    while body:
        yield Element(Category.TABLE, Table(header + body, len(header)), bbox=bbox)
        body = _take(remaining, MAX_TABLE_ROWS)


def _take(rows: Iterator[Row], count: int) -> list[Row]:
    """Return the next `count` rows, and any more that their spans reach into."""
    taken: list[Row] = []
    while len(taken) < count and (row := next(rows, None)) is not None:
        if spans := [cell.rowspan for cell in row if isinstance(cell, Cell)]:
            count = max(count, len(taken) + max(spans))
        taken.append(row)
    return taken


Outline = tuple[tuple[int, str], ...]
"""The level and title of each heading that a point in a document is under, outermost first."""


def push_heading(outline: Outline, level: int | None, heading: str) -> Outline:
    """Return the outline after a heading, which closes those of its own level and deeper."""
    level = level or 1
    return (*(each for each in outline if each[0] < level), (level, short_title(heading)))


class Link(Value):
    """A link's address, and where its words are in the text of its page or section."""

    url: str
    char_offset: int
    char_length: int


class ElementRecord(Value):
    """A line of `elements.jsonl`: where an element is in its child's text and on its page."""

    child_id: str
    element_id: str
    category: Category
    char_offset: int = 0
    char_length: int = 0
    level: int | None = None
    page_number: int | None = None
    bbox: Box | None = None
    title: str | None = None
    """A heading's plain text, where the stored text is Markdown."""
    links: tuple[Link, ...] = ()
    is_margin: bool = False
    origin: TextOrigin | None = None
    confidence: float | None = None
    doubtful_words: tuple[DoubtfulWord, ...] = ()
    text: str = ""
    """Its text. Only a dropped margin has this in the file."""

    def text_in(self, child_text: str) -> str:
        """Slice this element out of its page's or section's text."""
        return child_text[self.char_offset : self.char_offset + self.char_length]
