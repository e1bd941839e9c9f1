"""A page's individual characters as PDFium finds them, with their positions, sizes and fonts."""

import math
from ctypes import c_double, create_string_buffer

from pypdfium2 import PdfMatrix, PdfPage, raw

from docflow.layout import fonts
from docflow.layout.fonts import FontStyle
from docflow.layout.page import PageContent
from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.pdf import document

_MAX_FONT_NAME_BYTES = 128
_MAX_CODE_POINT = 0x10FFFF
_PROBE_LENGTH_PT = 1000
"""The page's matrix is measured over this distance, so that PDFium's rounding does not matter."""
_OFF_PAGE = (-1e9, -1e9, -1e9, -1e9)
"""Where a character is put if a number in its matrix overflows, so that it has no position."""


class PageChars:
    """A page's characters by index, in the upright coordinates of its `PageContent`.

    Each method calls PDFium, which is slow, so callers look up only the characters in doubt.
    """

    def __init__(self, page: PageContent, pdf_page: PdfPage) -> None:
        self._text_page = pdf_page.get_textpage()
        self._rotation = pdf_page.get_rotation() - page.rotation
        self._to_upright = _upright_matrix(page, pdf_page)
        self.text = self._read_text()
        """One character for each index, in the order in which the file draws them."""

    def box(self, index: int) -> Box:
        """Return the character's box, which is as tall as the font whatever the letter."""
        box: Box = self._to_upright.on_rect(*self._bounds(index, loose=True))
        return box

    def ink_box(self, index: int) -> Box:
        """Return the tight box around the character's glyph."""
        box: Box = self._to_upright.on_rect(*self._bounds(index))
        return box

    def centre(self, index: int) -> tuple[float, float]:
        """Return the centre of the character's glyph."""
        x, y = self._to_upright.on_point(*geometry.centre(self._bounds(index)))
        return x, y

    def origin(self, index: int) -> tuple[float, float]:
        """Return the point on the baseline at which the glyph is drawn."""
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(self._text_page, index, x, y)
        origin = (x.value, y.value) if math.isfinite(x.value + y.value) else _OFF_PAGE[:2]
        point: tuple[float, float] = self._to_upright.on_point(*origin)
        return point

    def baseline(self, index: int) -> float:
        """Return the y of the character's baseline."""
        return self.origin(index)[1]

    def size(self, index: int) -> float:
        """Return the font size in points, as scaled on the page."""
        matrix = self._matrix(index)
        scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (
            math.hypot(matrix.a, matrix.b) or 1
        )
        return float(abs(raw.FPDFText_GetFontSize(self._text_page, index)) * scale)

    def angle(self, index: int) -> float:
        """Return the direction of the baseline, in clockwise degrees."""
        matrix = self._matrix(index)
        return float(self._rotation - math.degrees(math.atan2(matrix.b, matrix.a)))

    def font(self, index: int) -> FontStyle:
        """Return the style of the character's font."""
        name = create_string_buffer(_MAX_FONT_NAME_BYTES)
        raw.FPDFText_GetFontInfo(self._text_page, index, name, len(name), None)
        weight = raw.FPDFText_GetFontWeight(self._text_page, index)
        return fonts.parse_style(name.value.decode("latin-1"), weight)

    def is_invisible(self, index: int) -> bool:
        """Whether the character is drawn invisibly, as the text over a scan is."""
        text = raw.FPDFText_GetTextObject(self._text_page, index)
        return bool(raw.FPDFTextObj_GetTextRenderMode(text) == raw.FPDF_TEXTRENDERMODE_INVISIBLE)

    def index_at(self, x: float, y: float, reach: float) -> int | None:
        """Return the index of the character within `reach` points of a position, if any."""
        # The matrix only turns, flips and shifts, so its transpose undoes it.
        a, b, c, d, e, f = self._to_upright.get()
        point = a * (x - e) + b * (y - f), c * (x - e) + d * (y - f)
        index: int = raw.FPDFText_GetCharIndexAtPos(self._text_page, *point, reach, reach)
        return index if index >= 0 else None

    def _bounds(self, index: int, *, loose: bool = False) -> Box:
        bounds: Box = self._text_page.get_charbox(index, loose)
        return bounds if math.isfinite(sum(bounds)) else _OFF_PAGE

    def _matrix(self, index: int) -> raw.FS_MATRIX:
        raw.FPDFText_GetMatrix(self._text_page, index, matrix := raw.FS_MATRIX())
        is_finite = math.isfinite(matrix.a + matrix.b + matrix.c + matrix.d)
        return matrix if is_finite else PdfMatrix().to_raw()

    def _read_text(self) -> str:
        text: str = self._text_page.get_text_range()
        if len(text) == (count := self._text_page.count_chars()):
            return text
        codes = (raw.FPDFText_GetUnicode(self._text_page, index) for index in range(count))
        return "".join(chr(min(code, _MAX_CODE_POINT)) for code in codes)


def nearest_angle(degrees: float) -> int:
    """Round to a multiple of 15 degrees, so that the skewed text of a scan counts as horizontal."""
    return round(degrees / 15) * 15 % 360


def estimate_font_size(stated: float, box: Box, angle: int) -> float:
    """Return a run's font size to half a point, from its box if the stated size is implausible.

    A Type 3 font, which draws its own glyphs, may state a size at any scale.
    """
    height = box[2] - box[0] if angle in (90, 270) else box[3] - box[1]
    is_credible = height / 3 <= stated <= height * 2 or (angle % 90 and stated)
    return max(round((stated if is_credible else height / 1.15) * 2) / 2, 0.5)


def _upright_matrix(page: PageContent, pdf_page: PdfPage) -> PdfMatrix:
    """Return the matrix from PDF user space to the page's upright coordinates."""
    (x0, y0), (x1, y1), (x2, y2) = (
        page.to_upright(document.to_displayed_box(pdf_page, (x, y, x, y)))[:2]
        for x, y in ((0, 0), (_PROBE_LENGTH_PT, 0), (0, _PROBE_LENGTH_PT))
    )
    steps = (step / _PROBE_LENGTH_PT for step in (x1 - x0, y1 - y0, x2 - x0, y2 - y0))
    return PdfMatrix(*steps, x0, y0)
