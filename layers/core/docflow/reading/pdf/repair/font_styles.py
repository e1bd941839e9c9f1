"""How far the fonts and sizes that liteparse reports can be believed."""

from docflow.layout import fonts, lines
from docflow.layout.page import PageContent
from docflow.model import geometry
from docflow.reading.pdf.chars import Glyphs

_OCR_SIZE_ERROR = 0.3
_PROBES = 5


def correct(page: PageContent, glyphs: Glyphs) -> None:
    probes = range(0, len(glyphs.text), len(glyphs.text) // _PROBES + 1)
    if sum(map(glyphs.is_invisible, probes)) > len(probes) / 2:
        _even_out(page)
    else:
        _check_last_words(page, glyphs)


def _even_out(page: PageContent) -> None:
    """Invisible text was laid over a scan by OCR software, which guessed its fonts and sizes."""
    usual = lines.dominant_size(page.runs)
    for run in page.runs:
        run.font = fonts.PLAIN
        if abs(run.size - usual) <= _OCR_SIZE_ERROR * usual:
            run.size = usual


def _check_last_words(page: PageContent, glyphs: Glyphs) -> None:
    """A run has the font of its first letter, also when only its first words are bold."""
    usual = lines.dominant_font(page.runs)
    for run in page.runs:
        if run.font != usual and len(run.words) > 1:
            index = glyphs.at(*geometry.centre(run.words[-1].box), run.size / 2)
            if index is not None:
                run.font = fonts.common_style([run.font, glyphs.font(index)])
