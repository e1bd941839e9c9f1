"""Collect the runs of a Word paragraph, and turn them into a block."""

from dataclasses import dataclass, field, replace

from docflow.model.elements import Category, Element, Inline, Span, Style, text_of
from docflow.reading.ooxml.blocks import Block
from docflow.reading.word.numbering import ListPosition
from docflow.reading.word.styles import Properties, paragraph_category
from docflow.text import spans
from docflow.text.superscripts import StyledRun, join_styled_runs


@dataclass(slots=True)
class OpenParagraph:
    """The paragraph being read. It continues past a deleted paragraph mark or a drop cap."""

    runs: list[StyledRun] = field(default_factory=list)
    is_plain: bool = True
    equations: str = ""
    floating: list[Block] = field(default_factory=list)
    """The pictures, text boxes and warnings that will follow it."""
    item: ListPosition | None = None
    """Its place in a list, once it has been counted there."""
    label: Span | None = None
    is_mark_hidden: bool = False
    """Whether its label is shown only if some of its text is."""
    has_gap: bool = False
    """Whether unreadable text was just left out, which still parts the words around it."""

    def add(self, text: str, shift: int, style: Style) -> None:
        """Append some text."""
        if self.has_gap and self.runs and self.runs[-1][0][-1].isalnum() and text[0].isalnum():
            self.runs.append((" ", 0, Style.NONE))
        self.has_gap = False
        if shift or style is not Style.NONE:
            self.is_plain = False
        self.runs.append((text, shift, style))

    def blocks(self, properties: Properties) -> list[Block]:
        """Return the paragraph and what follows it. An empty list item still has a number."""
        if self.is_plain:  # Most paragraphs are, and this is several times quicker.
            text: Inline = "".join([run[0] for run in self.runs]).strip()
        else:
            text = join_styled_runs(self.runs)
        if not text and (self.is_mark_hidden or not self.item):
            return self.floating
        is_formula = self.equations and text_of(text) == self.equations.strip()
        category, level = (Category.FORMULA, None) if is_formula else paragraph_category(properties)
        if self.item and not category:
            category, level = Category.LIST_ITEM, self.item.depth + 1
        if not category:
            return [text, *self.floating]
        marker = ""
        if self.label and self.label.style:  # A marker has no style.
            text = spans.strip(spans.join([replace(self.label, text=f"{self.label.text} "), text]))
        elif self.label:
            marker = self.label.text + " " * bool(text)
        return [Element(category, text, level, marker=marker), *self.floating]
