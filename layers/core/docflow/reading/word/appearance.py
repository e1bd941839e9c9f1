"""Find how a run looks where it stands, and whether a reader can see it at all."""

from dataclasses import dataclass, field

from docflow.model.elements import ReadWarning
from docflow.reading.ooxml.nodes import Node
from docflow.reading.ooxml.package import Part
from docflow.reading.word.colours import is_lost_in
from docflow.reading.word.hiding import HIDDEN, UNREADABLE
from docflow.reading.word.page import PageBackground
from docflow.reading.word.styles import CellFormat, Properties, RunFormat, WordStyles

_NO_CELL = CellFormat()


@dataclass(slots=True)
class Appearance:
    """What the text at one point of a story takes from everything around it."""

    styles: WordStyles
    page: PageBackground
    part: Part
    keeps_hidden: bool
    paragraph: Properties = field(default_factory=dict)
    cell: CellFormat = _NO_CELL
    """The format of the cell, or the fill of the text box."""
    is_in_text_box: bool = False
    is_deleted: bool = False
    """Whether a tracked change deletes the text, which is then shown struck."""
    link: str | None = None

    def format(self, properties: Node | None, override: Node | None = None) -> RunFormat:
        """Return the format of a run with this `w:rPr`, and perhaps a second one over it."""
        own = self.styles.direct(properties)
        if override is not None:
            own |= self.styles.direct(override)
        if self.is_deleted:
            own["strike"] = "1"
        return self.styles.run_format(own, self.paragraph, self.cell)

    def why_unseen(self, run: RunFormat) -> ReadWarning | None:
        """Return the warning for text in this format if it is to be left out, and else None."""
        if self.keeps_hidden:
            return None
        if run.is_hidden:
            return HIDDEN
        if run.is_imperceptible or ((run.colour or run.highlight) and self._blends_in(run)):
            return UNREADABLE
        return None

    def _blends_in(self, run: RunFormat) -> bool:
        shading = run.shading or self.paragraph.get("shd") or self.cell.shading
        if not is_lost_in(run.colour, run.highlight, shading or self.page.colour):
            return False
        is_floating = self.is_in_text_box or "dropCap" in self.paragraph  # Every frame has that.
        return bool(shading or run.highlight) or self.page.is_bare(self.part, is_floating)
