"""A page's characters as PDFium has them, one by one, in the upright coordinates of its layer.

Each question is a call into the library, too slow to ask of every character.
"""

import math
from ctypes import c_double, create_string_buffer

from pypdfium2 import PdfMatrix, PdfPage, raw

from docflow.layout import fonts
from docflow.layout.fonts import FontStyle
from docflow.layout.page import PageContent
from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.pdf import document

_LONGEST_FONT_NAME = 128
_LAST_CODE_POINT = 0x10FFFF
_RULER = 1000
"""Points. Over a long stretch, PDFium's rounding does not matter."""


class Glyphs:
    def __init__(self, page: PageContent, drawn: PdfPage) -> None:
        self._found = drawn.get_textpage()
        self._turn = drawn.get_rotation() - page.rotation
        self._to_layer = _placement(page, drawn)
        self.text = self._characters()
        """One character for each index, in the order in which the file draws them."""

    def box(self, index: int) -> Box:
        """As tall as the font, whatever the letter."""
        box: Box = self._to_layer.on_rect(*self._found.get_charbox(index, loose=True))
        return box

    def ink(self, index: int) -> Box:
        box: Box = self._to_layer.on_rect(*self._found.get_charbox(index))
        return box

    def centre(self, index: int) -> tuple[float, float]:
        x, y = self._to_layer.on_point(*geometry.centre(self._found.get_charbox(index)))
        return x, y

    def origin(self, index: int) -> tuple[float, float]:
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(self._found, index, x, y)
        point: tuple[float, float] = self._to_layer.on_point(x.value, y.value)
        return point

    def baseline(self, index: int) -> float:
        return self.origin(index)[1]

    def size(self, index: int) -> float:
        matrix = self._matrix(index)
        scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (
            math.hypot(matrix.a, matrix.b) or 1
        )
        return float(abs(raw.FPDFText_GetFontSize(self._found, index)) * scale)

    def angle(self, index: int) -> float:
        """Clockwise degrees of its baseline."""
        matrix = self._matrix(index)
        return float(self._turn - math.degrees(math.atan2(matrix.b, matrix.a)))

    def font(self, index: int) -> FontStyle:
        name = create_string_buffer(_LONGEST_FONT_NAME)
        raw.FPDFText_GetFontInfo(self._found, index, name, len(name), None)
        weight = raw.FPDFText_GetFontWeight(self._found, index)
        return fonts.parse_style(name.value.decode("latin-1"), weight)

    def is_invisible(self, index: int) -> bool:
        text = raw.FPDFText_GetTextObject(self._found, index)
        return bool(raw.FPDFTextObj_GetTextRenderMode(text) == raw.FPDF_TEXTRENDERMODE_INVISIBLE)

    def at(self, x: float, y: float, reach: float) -> int | None:
        # The placement only turns, flips and shifts, so its transpose undoes it.
        a, b, c, d, e, f = self._to_layer.get()
        point = a * (x - e) + b * (y - f), c * (x - e) + d * (y - f)
        index: int = raw.FPDFText_GetCharIndexAtPos(self._found, *point, reach, reach)
        return index if index >= 0 else None

    def _matrix(self, index: int) -> raw.FS_MATRIX:
        raw.FPDFText_GetMatrix(self._found, index, matrix := raw.FS_MATRIX())
        return matrix

    def _characters(self) -> str:
        text: str = self._found.get_text_range()
        if len(text) == (count := self._found.count_chars()):
            return text
        codes = (raw.FPDFText_GetUnicode(self._found, index) for index in range(count))
        return "".join(chr(min(code, _LAST_CODE_POINT)) for code in codes)


def _placement(page: PageContent, drawn: PdfPage) -> PdfMatrix:
    (x0, y0), (x1, y1), (x2, y2) = (
        page.to_upright(document.shown_at(drawn, (x, y, x, y)))[:2]
        for x, y in ((0, 0), (_RULER, 0), (0, _RULER))
    )
    steps = (step / _RULER for step in (x1 - x0, y1 - y0, x2 - x0, y2 - y0))
    return PdfMatrix(*steps, x0, y0)
