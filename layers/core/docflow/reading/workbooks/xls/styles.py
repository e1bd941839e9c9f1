"""Read an XLS file's fonts, fills and number formats."""

from functools import cache

import xlrd

from docflow.reading.hidden import WHITE
from docflow.reading.ooxml.colours import NoColour, Paint
from docflow.reading.ooxml.number_formats import BUILT_IN, NumberFormat
from docflow.reading.workbooks.styles import CellFont, CellFormat

_SHIFTS = {1: 1, 2: -1}
_NO_FILL, _SOLID = 0, 1


class XlsStyles:
    """The styles that xlrd has read."""

    def __init__(self, book: xlrd.Book) -> None:
        self._palette = book.colour_map
        self.compile = cache(lambda code: NumberFormat(code or "", book.datemode == 1))
        """Returns the number format with a code."""
        codes = {key: entry.format_str for key, entry in book.format_map.items()}
        # xlrd fills in the formats that the file names by number alone, with two-digit years.
        stock = xlrd.formatting.std_format_strings
        self._codes = codes | {
            k: code for k, code in BUILT_IN.items() if codes.get(k) == stock.get(k)
        }
        self._fonts = [
            CellFont(
                font.name,
                _SHIFTS.get(font.escapement, 0),
                bool(font.struck_out),
                self.colour(font.colour_index),
            )
            for font in book.font_list
        ]
        self.cell_formats = [
            CellFormat(self.number_format(xf.format_key), self.font(xf.font_index), self._fill(xf))
            for xf in book.xf_list
        ] + [CellFormat()]
        """The last is for cells whose style is missing."""

    def number_format(self, key: int) -> NumberFormat:
        return self.compile(self._codes.get(key))

    def font(self, index: int) -> CellFont:
        return self._fonts[index] if index < len(self._fonts) else CellFont()

    def colour(self, index: int) -> Paint:
        return self._palette.get(index) or NoColour.UNKNOWN

    def _fill(self, xf: xlrd.formatting.XF) -> Paint:
        solid = self.colour(xf.background.pattern_colour_index)
        return {_NO_FILL: WHITE, _SOLID: solid}.get(xf.background.fill_pattern, NoColour.UNKNOWN)
