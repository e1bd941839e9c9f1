"""Read workbooks, with a page for each sheet and values as the sheet shows them.

1. The reader of a format (`xlsx`, `xlsb`, `xls`, `ods`, `spreadsheetml`) gives each sheet as it is
   stored, in the form of `worksheet.py`.
2. `conversion.py` runs LibreOffice for the formula results and drawings that cannot be read
   directly. Without it, a warning names what is left out.
3. `display.py` formats the cells, and leaves out what the author hid.
4. `tables.py` finds the titles and tables among them.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache
from itertools import chain

from docflow.model.elements import Category, Element, Item, Page
from docflow.model.errors import DecodeError
from docflow.reading.hidden import left_out
from docflow.reading.ooxml.runs import shows_emphasis
from docflow.reading.source import Source
from docflow.reading.workbooks.conversion import converted, fill_gaps
from docflow.reading.workbooks.display import SheetDisplay
from docflow.reading.workbooks.worksheet import Workbook, Worksheet

_HIDDEN_SHEET = left_out("A hidden sheet", "hidden-content")
_DEFAULT_NAME = re.compile(r"(?:Sheet|Tabelle|Feuil|Hoja|Foglio|Planilha|Blad|Лист|工作表) ?1")


def read_xlsx(source: Source) -> Iterator[Item]:
    from docflow.reading.workbooks.xlsx import XlsxWorkbook

    return read_sheets(source, XlsxWorkbook(source))


def read_xlsb(source: Source) -> Iterator[Item]:
    from docflow.reading.workbooks.xlsb import XlsbWorkbook

    return read_sheets(source, XlsbWorkbook(source))


def read_xls(source: Source) -> Iterator[Item]:
    from docflow.reading.workbooks.xls import XlsWorkbook

    return read_sheets(source, XlsWorkbook(source))


def read_ods(source: Source) -> Iterator[Item]:
    """Read an OpenDocument workbook, zipped or flat."""
    from docflow.reading.workbooks.ods import OdsWorkbook

    book = OdsWorkbook(source)
    return read_sheets(source, book, lambda _: converted(book.without_hidden_drawings()))


def read_sheets(
    source: Source, book: Workbook, convert: Callable[[Source], Workbook] = converted
) -> Iterator[Item]:
    """Yield a workbook's pages. `convert` is called only if a sheet needs LibreOffice."""
    with ExitStack() as opened:
        opened.callback(book.close)
        source.limits.enforce(max_pages=len(book.names))

        @cache
        def open_copy() -> Workbook | None:
            try:
                return opened.enter_context(closing(convert(source)))
            except DecodeError:
                return None

        for index, name in enumerate(book.names):
            if source.pages is not None and index + 1 not in source.pages:
                continue
            is_left_out = index in book.hidden and not source.keeps_hidden
            yield Page(index + 1, None if is_left_out else name)
            sheet = book.sheet(index)
            if is_left_out:
                yield from [_HIDDEN_SHEET] * _has_content(sheet)
                continue
            if (sheet.lacks_results or sheet.lacks_drawings) and (copy := open_copy()):
                # LibreOffice shortens long names, and skips macro sheets.
                place = copy.names.index(name) if name in copy.names else index
                if place < len(copy.names):
                    fill_gaps(sheet, copy.sheet(place), source.scratch)
            items = SheetDisplay(sheet, book, source).items()
            is_named = len(book.names) > 1 or not _DEFAULT_NAME.fullmatch(name)
            has_heading = is_named and shows_emphasis(source) and not source.depth
            yield from _under_heading(name, items) if has_heading else items


def _under_heading(name: str, items: Iterator[Item]) -> Iterator[Item]:
    """Put a sheet's name before its content, unless it starts so, and its titles a level down."""
    is_first = True
    for item in items:
        if isinstance(item, Element) and not item.is_margin:
            is_title = item.category is Category.TITLE
            is_name = is_first and is_title and item.text == name
            if is_first and not is_name:
                yield Element(Category.TITLE, name, level=1)
            item, is_first = replace(item, level=2) if is_title and not is_name else item, False
        yield item


def _has_content(sheet: Worksheet) -> bool:
    anchored = (item for each in chain(sheet.drawings, sheet.notes) for item in each.items)
    return sheet.lacks_results or sheet.lacks_drawings or any(chain(sheet.rows, anchored))
