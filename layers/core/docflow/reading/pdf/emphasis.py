"""Tell a run that is bold or italic throughout from one that only starts so.

liteparse gives a run the font of its first letter. PDFium knows that of its last word.
"""

from ctypes import create_string_buffer

from pypdfium2 import PdfTextPage, raw

from docflow.reading import boxes
from docflow.reading.pdf import document, faces, lines
from docflow.reading.pdf.faces import Face
from docflow.reading.pdf.layer import Layer, box_of

_LONGEST_FONT_NAME = 128


def restore(page: Layer, glyphs: PdfTextPage) -> None:
    usual = lines.usual_face(page.runs)
    for run in page.runs:
        if run.face != usual and len(run.words) > 1:
            x, y = boxes.centre(page.as_shown(box_of(run.words[-1])))
            if (index := document.glyph_at(glyphs, x, y, run.size / 2)) is not None:
                run.face = faces.shared([run.face, _face(glyphs, index)])


def _face(glyphs: PdfTextPage, index: int) -> Face:
    name = create_string_buffer(_LONGEST_FONT_NAME)
    raw.FPDFText_GetFontInfo(glyphs, index, name, len(name), None)
    return faces.named(name.value.decode("latin-1"), raw.FPDFText_GetFontWeight(glyphs, index))
