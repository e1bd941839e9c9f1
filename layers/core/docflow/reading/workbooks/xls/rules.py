"""Read an XLS sheet's conditional formats, as Excel 97 and as Excel 2007 store them."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress

import xlrd
from xlrd.formula import FMLA_TYPE_COND_FMT, decompile_formula

from docflow.reading.ooxml.colours import NoColour
from docflow.reading.source import corrupt_on_error
from docflow.reading.workbooks import conditions
from docflow.reading.workbooks.areas import Area
from docflow.reading.workbooks.styles import Override
from docflow.reading.workbooks.worksheet import Rule
from docflow.reading.workbooks.xls.records import BAD_RECORD, Record, parse_area
from docflow.reading.workbooks.xls.styles import XlsStyles

RULE = 0x1B1
_AREAS, _NEW_AREAS, _NEW_RULE = 0x1B0, 0x879, 0x87A
_NEW_HEADER_BYTES = 12
_COMPARISON, _EXPRESSION, _COLOUR_SCALE, _DATA_BAR = 1, 2, 3, 4
# The bits that say which blocks a rule's format has, and which of their fields it leaves alone.
_HAS_NUMBER, _HAS_FONT, _HAS_ALIGNMENT, _HAS_BORDER, _HAS_FILL = (1 << n for n in range(25, 30))
_KEEPS_PATTERN, _KEEPS_BACKGROUND, _KEEPS_NUMBER = 1 << 16, 1 << 18, 1 << 19
_FONT = struct.Struct("<68xI8xi4xI26x")
"""Its style, its colour, and the parts of its style that it leaves alone."""
_STRIKE = 0x80
_SOLID = 1


def read_rules(records: Iterable[Record], book: xlrd.Book, styles: XlsStyles) -> Iterator[Rule]:
    """Yield the rules in order of priority."""
    areas: list[Area] = []
    for code, record in records:
        data = record[_NEW_HEADER_BYTES:] if code in (_NEW_AREAS, _NEW_RULE) else record
        with corrupt_on_error(BAD_RECORD):
            if code in (_AREAS, _NEW_AREAS):
                areas = [parse_area(data, at) for at in range(14, len(data) - 7, 8)]
            elif code in (RULE, _NEW_RULE) and areas:
                yield _rule(data, code == _NEW_RULE, areas, book, styles)


def _rule(data: bytes, is_new: bool, areas: list[Area], book: xlrd.Book, styles: XlsStyles) -> Rule:
    kind, operator, first_size, second_size = struct.unpack_from("<BBHH", data)
    origin = areas[0].top, areas[0].left
    if kind in (_COLOUR_SCALE, _DATA_BAR):
        return Rule(areas, "ISNUMBER(_CELL)", origin, Override(fill=NoColour.UNKNOWN), False)
    if is_new:
        (size,) = struct.unpack_from("<I", data, 6)
        look, tokens = data[10 : 10 + size], data[10 + (size or 2) :]
    else:
        look, tokens = data[6:], data[len(data) - first_size - second_size :]
    operands = [
        _formula(part, origin, book)
        for part in (tokens[:first_size], tokens[first_size : first_size + second_size])
    ]
    formula = operands[0] if kind == _EXPRESSION else ""
    if kind == _COMPARISON and 1 <= operator <= len(conditions.OPERATOR_NAMES):
        formula = conditions.comparison(conditions.OPERATOR_NAMES[operator - 1], operands)
    return Rule(areas, formula, origin, _override(look, styles) if look else Override(), not is_new)


def _formula(tokens: bytes, origin: tuple[int, int], book: xlrd.Book) -> str:
    with suppress(Exception):  # xlrd raises almost anything at a token that it does not know.
        return decompile_formula(book, tokens, len(tokens), FMLA_TYPE_COND_FMT, *origin) or ""
    return ""


def _override(data: bytes, styles: XlsStyles) -> Override:
    """Read a rule's format, a `DXFN` structure."""
    flags, has_own_code = struct.unpack_from("<IH", data)
    override, at = Override(), 6
    if flags & _HAS_NUMBER:
        if has_own_code & 1:
            number_format = styles.compile(xlrd.biffh.unpack_unicode(data, at + 2))
            at += struct.unpack_from("<H", data, at)[0]
        else:
            number_format = styles.number_format(data[at + 1])
            at += 2
        override = Override(None if flags & _KEEPS_NUMBER else number_format)
    if flags & _HAS_FONT:
        style, colour, kept = _FONT.unpack_from(data, at)
        override = override._replace(
            is_struck=None if kept & _STRIKE else bool(style & _STRIKE),
            colour=None if colour < 0 else styles.colour(colour),
        )
        at += _FONT.size
    if flags & _HAS_FILL:
        at += 8 * bool(flags & _HAS_ALIGNMENT) + 8 * bool(flags & _HAS_BORDER)
        pattern, colours = struct.unpack_from("<HH", data, at)
        if not (flags & _KEEPS_PATTERN or pattern >> 10 == _SOLID):
            return override._replace(fill=NoColour.UNKNOWN)
        if not flags & _KEEPS_BACKGROUND:
            return override._replace(fill=styles.colour(colours >> 7 & 0x7F))
    return override
