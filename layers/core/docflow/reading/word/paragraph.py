"""Collect the runs of a Word paragraph, and turn them into a block."""

from dataclasses import dataclass, field, replace

from docflow.model.elements import Category, Element, Inline, Span, Style, text_of
from docflow.reading.ooxml.blocks import Block, heading_text, without_shared
from docflow.reading.ooxml.runs import EMPHASIS, Run, join_runs
from docflow.reading.word.numbering import ListPosition
from docflow.reading.word.styles import Properties, paragraph_category
from docflow.text import spans
from docflow.text.classify import classify


@dataclass(slots=True)
class OpenParagraph:
    """The paragraph being read. It continues past a deleted paragraph mark or a drop cap."""

    runs: list[Run] = field(default_factory=list)
    is_plain: bool = True
    equations: str = ""
    floating: list[Block] = field(default_factory=list)
    """The pictures, text boxes and warnings that will follow it."""
    item: ListPosition | None = None
    """Its place in a list, once it has been counted there."""
    level: int = 1
    """How deep it appears in that list."""
    label: Span | None = None
    is_mark_hidden: bool = False
    """Whether its label is shown only if some of its text is."""
    has_gap: bool = False
    """Whether unreadable text was just left out, which still parts the words around it."""

    def add(self, text: str, shift: int, style: Style, link: str | None = None) -> None:
        """Append some text."""
        if self.has_gap and self.runs and self.runs[-1][0][-1].isalnum() and text[0].isalnum():
            self.runs.append((" ", 0, Style.NONE, None))
        self.has_gap = False
        if shift or link or style is not Style.NONE:
            self.is_plain = False
        self.runs.append((text, shift, style, link))

    def blocks(self, properties: Properties) -> list[Block]:
        """Return the paragraph and what follows it. An empty list item still has a number."""
        if self.is_plain:  # Most paragraphs are, and this is several times quicker.
            text: Inline = "".join([run[0] for run in self.runs]).strip()
        else:
            text = join_runs(self.runs)
        if not text and (self.is_mark_hidden or not self.item):
            return self.floating
        is_formula = self.equations and text_of(text) == self.equations.strip()
        category, level = (Category.FORMULA, None) if is_formula else paragraph_category(properties)
        if self.item and not category:
            category, level = Category.LIST_ITEM, self.level
        if not category:
            return [*(_quoted(text) if "isQuote" in properties else [text]), *self.floating]
        if category is Category.TITLE:
            text = heading_text(text)
        marker = ""
        if self.label and self.label.style:  # A marker has no style.
            text = spans.strip(spans.join([replace(self.label, text=f"{self.label.text} "), text]))
        elif self.label:
            marker = self.label.text + " " * bool(text)
        depth = int("isQuote" in properties and category is Category.LIST_ITEM)
        return [Element(category, text, level, marker=marker, quote_depth=depth), *self.floating]


def _quoted(text: Inline) -> list[Block]:
    """Return a paragraph in a quote's style, without the emphasis that only marks it as one."""
    return without_shared(EMPHASIS, [replace(classify(text), quote_depth=1)])
