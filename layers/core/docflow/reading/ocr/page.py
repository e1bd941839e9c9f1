"""What OCR found on one page, before any layout."""

from dataclasses import dataclass, field

from PIL import Image

from docflow.model.geometry import Box
from docflow.reading.ocr.deskew import Orientation
from docflow.reading.ocr.ruled_tables import OcrTable
from docflow.reading.ocr.rules import RuleMasks
from docflow.reading.ocr.words import OcrWord, confident_share

_MIN_CONFIDENT_SHARE = 0.7
"""A page with less text in confident words may be rotated, blurred or in another language."""


@dataclass(frozen=True, slots=True)
class OcrPage:
    """The words, rules and ruled tables of one page. Boxes are in pixels, on the upright page."""

    orientation: Orientation
    image: Image.Image
    """The upright page as dark ink on white, without its rules and its ruled tables."""
    rules: RuleMasks
    running_text: list[OcrWord] = field(default_factory=list)
    """The words outside ruled tables, in the recogniser's order."""
    tables: list[OcrTable] = field(default_factory=list)
    unread: list[Box] = field(default_factory=list)
    """The lines of print that were found and could not be read."""

    @property
    def words(self) -> list[OcrWord]:
        """All the words, including those in tables."""
        return self.running_text + [word for table in self.tables for word in table.words]

    @property
    def is_low_confidence(self) -> bool:
        """Whether so much was hard to read that the text may be wrong."""
        return confident_share(self.words) < _MIN_CONFIDENT_SHARE
