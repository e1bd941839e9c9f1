"""What OCR found on one page, before any layout."""

from dataclasses import dataclass, field

from PIL import Image

from docflow.model.geometry import Box
from docflow.reading.ocr.imaging.deskew import Orientation
from docflow.reading.ocr.imaging.rules import PageRules
from docflow.reading.ocr.words import OcrWord, confident_share, mean_confidence

_MIN_CONFIDENT_SHARE = 0.7
"""A page with less text in confident words may be rotated, blurred or in another language."""
_MIN_SURE_SHARE, _MIN_SURE_MEAN = 0.9, 0.87


@dataclass(frozen=True, slots=True)
class OcrPage:
    """The words and rules of one page. Boxes are in pixels, on the upright page."""

    orientation: Orientation
    image: Image.Image
    """The upright page as dark ink on white, without its rules."""
    rules: PageRules
    original: Image.Image
    """The upright page as it was scanned."""
    words: list[OcrWord] = field(default_factory=list)
    """In the recogniser's order, with those of tables last."""
    unread: list[Box] = field(default_factory=list)
    """The lines of print that were found and could not be read."""
    unread_script: str | None = None
    """The page's script, if no model for it is installed."""

    @property
    def is_doubtful(self) -> bool:
        """Whether enough was hard to read that some words are likely to be wrong."""
        is_mostly_sure = confident_share(self.words) >= _MIN_SURE_SHARE
        return bool(self.words) and not (
            is_mostly_sure and mean_confidence(self.words) >= _MIN_SURE_MEAN
        )

    @property
    def is_low_confidence(self) -> bool:
        """Whether so much was hard to read that the text may be wrong."""
        return confident_share(self.words) < _MIN_CONFIDENT_SHARE
