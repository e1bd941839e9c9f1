"""Read an XLS file's fonts, fills and number formats."""

import struct
from collections.abc import Iterable
from functools import cache

import xlrd

from docflow.reading.hidden import WHITE
from docflow.reading.ooxml.colours import NoColour, Paint
from docflow.reading.ooxml.number_formats import BUILT_IN, NumberFormat
from docflow.reading.workbooks.styles import CellFont, CellFormat
from docflow.reading.workbooks.xls.records import Record

_SHIFTS = {1: 1, 2: -1}
_NO_FILL, _SOLID = 0, 1
_STYLE_EXTENSION, _TRUE_FILL, _TRUE_FONT_COLOUR = 0x87D, 4, 13
_THEME, _RGB = 3, 2
_WHITE_AND_BLACK = [
    struct.pack("<HhI", kind, 0, value)
    for kind, value in ((_THEME, 0), (_THEME, 1), (_RGB, 0xFFFFFFFF), (_RGB, 0xFF000000))
]
"""The true colours that the palette has exactly."""


class XlsStyles:
    """The styles that xlrd has read."""

    def __init__(self, book: xlrd.Book, records: Iterable[Record]) -> None:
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
        inexact = {
            int.from_bytes(data[14:16], "little")
            for code, data in records
            if code == _STYLE_EXTENSION and _has_other_colours(data)
        }
        self.cell_formats = [
            CellFormat(
                self.number_format(xf.format_key),
                self.font(xf.font_index),
                self._fill(xf, is_exact=index not in inexact),
            )
            for index, xf in enumerate(book.xf_list)
        ] + [CellFormat()]
        """The last is for cells whose style is missing."""

    def number_format(self, key: int) -> NumberFormat:
        return self.compile(self._codes.get(key))

    def font(self, index: int) -> CellFont:
        return self._fonts[index] if index < len(self._fonts) else CellFont()

    def colour(self, index: int) -> Paint:
        return self._palette.get(index) or NoColour.UNKNOWN

    def _fill(self, xf: xlrd.formatting.XF, is_exact: bool) -> Paint:
        solid = self.colour(xf.background.pattern_colour_index) if is_exact else NoColour.UNKNOWN
        return {_NO_FILL: WHITE, _SOLID: solid}.get(xf.background.fill_pattern, NoColour.UNKNOWN)


def _has_other_colours(extension: bytes) -> bool:
    """Whether a style's text and fill may differ, although the palette gives them one colour.

    Since Excel 2007, a style has the palette's nearest colours, and this record has the true ones.
    """
    colours, at = {}, 20
    while at + 4 <= len(extension):
        kind, size = struct.unpack_from("<HH", extension, at)
        if (colour := extension[at + 4 : at + 12]) not in _WHITE_AND_BLACK:
            colours[kind] = colour
        at += max(size, 4)
    return colours.get(_TRUE_FILL) != colours.get(_TRUE_FONT_COLOUR)
