"""Give a value the text that its cell shows."""

from collections.abc import Callable
from typing import NamedTuple

from docflow.model.elements import Inline
from docflow.reading.hidden import WHITE
from docflow.reading.ooxml.colours import Paint
from docflow.reading.ooxml.number_formats import NumberFormat
from docflow.reading.workbooks.styles import (
    BLACK,
    GENERAL,
    CellFont,
    CellFormat,
    Override,
    blends_in,
    named_colour,
)
from docflow.reading.workbooks.text import to_inline
from docflow.reading.workbooks.worksheet import ERRORS, Preformatted, RichText, Value


class CellText(NamedTuple):
    """A cell's text, without and with what its format blanks or its fill hides."""

    shown: Inline
    whole: Inline


def format_cell(
    value: Value, style: CellFormat, override: Override, in_table: Callable[[], bool]
) -> CellText:
    """Format a value. `in_table` says whether a table's style may colour the cell."""
    number_format = override.number_format or style.number_format
    runs, is_blanked, colour_name = _apply(number_format, value)
    if colour_name:
        override = override._replace(colour=named_colour(colour_name))
    styled = [(text, _overridden(font or style.font, override)) for text, font in runs]
    whole = to_inline(styled)
    fill = override.fill or style.fill
    seen = [run for run in styled if not (is_blanked or _is_unseen(run[1], fill, in_table))]
    return CellText(whole if len(seen) == len(styled) else to_inline(seen), whole)


def _apply(number_format: NumberFormat, value: Value) -> tuple[RichText, bool, str | None]:
    """Return a value's text, whether the format blanks it, and any colour that the format names."""
    if isinstance(value, Preformatted):
        if number_format is not GENERAL:
            return _apply(number_format, value.value)
        if value.text or not value.value:
            return _apply(GENERAL, value.text)
        return _apply(GENERAL, value.value)[0], True, None
    if isinstance(value, bool):
        value = str(value).upper()
    if isinstance(value, float):
        runs: RichText = ((number_format.number(value), None),)
    elif isinstance(value, str) and value in ERRORS:
        return ((value, None),), False, None
    else:
        runs = ((value, None),) if isinstance(value, str) else value
        value = "".join([text for text, _ in runs])
        if not number_format.is_plain and (shown := number_format.text(value)) != value:
            runs = ((shown, None),)
    return runs, number_format.blanks(value), number_format.colour(value)


def _overridden(font: CellFont, override: Override) -> CellFont:
    is_struck = font.is_struck if override.is_struck is None else override.is_struck
    return CellFont(font.name, font.shift, is_struck, override.colour or font.colour, font.link)


def _is_unseen(font: CellFont, fill: Paint, in_table: Callable[[], bool]) -> bool:
    # A table's style fills the cells that have no fill, and colours the text that has no colour.
    is_open_to_style = fill == WHITE or font.colour == BLACK
    return blends_in(font.colour, fill) and not (is_open_to_style and in_table())
