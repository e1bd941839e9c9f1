"""Decode the text of a workbook's cells, comments, headers and footers."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time

from docflow.model.elements import Category, Element, Inline, Style, text_of
from docflow.reading.ooxml.runs import join_runs
from docflow.reading.workbooks.areas import Area, address
from docflow.reading.workbooks.styles import CellFont
from docflow.reading.workbooks.worksheet import Anchored, RichText
from docflow.text import spans
from docflow.text.symbol_fonts import map_symbol_font

_STYLES = {False: Style.NONE, True: Style.STRIKE}
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[^PN])')
_MARGIN_TEXT = {"&&": "\0", "&L": "\n", "&C": "\n", "&R": "\n"}
_PAGE_COUNT = re.compile(r"(?i:\b(?:page|p[aá]gina|seite) *)?&P(?: *\S+ *&N)?|&N")


def to_inline(runs: Iterable[tuple[str, CellFont]]) -> Inline:
    """Join runs of text, with symbol fonts, superscripts and subscripts written in Unicode."""
    return join_runs(
        (map_symbol_font(text, font.name), font.shift, _STYLES[font.is_struck], font.link)
        for text, font in runs
    )


def date_to_serial(moment: str, date1904: bool) -> float:
    """Convert an ISO 8601 date or time to Excel's count of days, or raise `ValueError`."""
    epoch = datetime(1904, 1, 1) if date1904 else datetime(1899, 12, 30)
    if moment[2:3] == ":":
        parsed = datetime.combine(epoch, time.fromisoformat(moment))
    else:
        parsed = datetime.fromisoformat(moment)
    return (parsed.replace(tzinfo=None) - epoch).total_seconds() / 86400


def comment(row: int, column: int, runs: RichText) -> Anchored:
    """Return the comment on a cell."""
    text = to_inline((text, font or CellFont()) for text, font in runs)
    labelled = spans.join([f"Comment on {address(row, column)}: ", text])
    elements = [Element(Category.FOOTNOTE, labelled)] if text_of(text) else []
    return Anchored(elements, Area(row, column, row, column))


def printed_margins(coded: Iterable[tuple[Category, str]]) -> Anchored:
    """Return printed headers and footers, without Excel's codes for fonts, dates and pages."""
    return Anchored(list(_margin_elements(coded)))


def _margin_elements(coded: Iterable[tuple[Category, str]]) -> Iterator[Element]:
    for category, codes in dict.fromkeys(coded):
        text = _MARGIN_CODE.sub(lambda code: _MARGIN_TEXT.get(code[0], ""), codes)
        words = _PAGE_COUNT.sub("", text).replace("\0", "&").split()
        if any(map(str.isalnum, "".join(words))):
            yield Element(category, " ".join(words), is_margin=True)
