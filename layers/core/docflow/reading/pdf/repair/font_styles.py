"""Correct the fonts and sizes that liteparse reports, where they would make false headings."""

from docflow.layout import fonts, lines
from docflow.layout.page import PageContent
from docflow.model import geometry
from docflow.reading.pdf.chars import PageChars

_MAX_OCR_SIZE_ERROR = 0.3
_PROBES = 5


def repair(page: PageContent, chars: PageChars) -> None:
    """Correct the font and the size of the page's runs in place."""
    probes = range(0, len(chars.text), len(chars.text) // _PROBES + 1)
    if sum(map(chars.is_invisible, probes)) > len(probes) / 2:
        _normalize_ocr_fonts(page)
    else:
        _check_last_words(page, chars)


def _normalize_ocr_fonts(page: PageContent) -> None:
    """Discard the fonts and small size differences that OCR software guessed for invisible text."""
    dominant = lines.dominant_size(page.runs)
    for run in page.runs:
        run.font = fonts.PLAIN
        if abs(run.size - dominant) <= _MAX_OCR_SIZE_ERROR * dominant:
            run.size = dominant


def _check_last_words(page: PageContent, chars: PageChars) -> None:
    """Keep only the style that a run's last word shares: liteparse reports its first letter's."""
    dominant = lines.dominant_font(page.runs)
    for run in page.runs:
        if run.font != dominant and len(run.words) > 1:
            index = chars.index_at(*geometry.centre(run.words[-1].box), run.size / 2)
            if index is not None:
                run.font = fonts.common_style([run.font, chars.font(index)])
