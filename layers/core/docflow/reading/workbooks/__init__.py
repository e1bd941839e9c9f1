"""Read XLSX, XLS and ODS workbooks, with a page for each sheet and values as the sheet shows them.

Hidden sheets, rows and columns are kept, with a warning. LibreOffice is run only for formula
results and drawings that cannot be read directly. Without it, a warning names what is left out.
"""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cache
from itertools import chain, groupby
from operator import itemgetter

from docflow.model.elements import Item, Page
from docflow.model.errors import DecodeError, encrypted
from docflow.reading.office.libreoffice import convert_to_ooxml
from docflow.reading.ooxml.blocks import warnings_last
from docflow.reading.source import Source
from docflow.reading.workbooks.tables import read_cells
from docflow.reading.workbooks.worksheet import SheetRow, Workbook, Worksheet
from docflow.reading.workbooks.xlsx import XlsxWorkbook


def read_xlsx(source: Source) -> Iterator[Item]:
    return _read_sheets(source, XlsxWorkbook(source))


def read_xls(source: Source) -> Iterator[Item]:
    from docflow.reading.workbooks.xls import EncryptedWorkbook, XlsWorkbook

    try:
        return _read_sheets(source, XlsWorkbook(source))
    except EncryptedWorkbook:
        # Excel also encrypts a workbook that is merely protected, with a well-known key.
        try:
            return read_converted(source)
        except DecodeError:
            raise encrypted() from None


def read_ods(source: Source) -> Iterator[Item]:
    from docflow.reading.workbooks.ods import OdsWorkbook

    return _read_sheets(source, OdsWorkbook(source))


def read_converted(source: Source) -> Iterator[Item]:
    """Read a workbook by converting all of it with LibreOffice."""
    return read_xlsx(convert_to_ooxml(source, "xlsx"))


def _read_sheets(source: Source, book: Workbook) -> Iterator[Item]:
    with ExitStack() as opened:
        opened.callback(book.close)
        source.limits.enforce(max_pages=len(book.names))

        @cache
        def converted() -> XlsxWorkbook | None:
            try:
                return opened.enter_context(closing(XlsxWorkbook(convert_to_ooxml(source, "xlsx"))))
            except DecodeError:
                return None

        for index, name in enumerate(book.names):
            if source.pages is not None and index + 1 not in source.pages:
                continue
            yield Page(index + 1, name)
            sheet = book.sheet(index)
            if (sheet.lacks_results or sheet.lacks_drawings) and (copy := converted()):
                # LibreOffice shortens long names, and skips macro sheets.
                place = copy.names.index(name) if name in copy.names else index
                if place < len(copy.names):
                    _fill_gaps(sheet, copy.sheet(place))
            yield from read_cells(sheet.rows, sheet.merges, source.scratch)
            yield from warnings_last(chain(sheet.drawings, sheet.notes, sheet.warnings()))


def _fill_gaps(sheet: Worksheet, copy: Worksheet) -> None:
    """Take the formula results and drawings that a sheet lacks from LibreOffice's copy of it."""
    if sheet.lacks_results:
        sheet.rows, sheet.lacks_results = _overlay_rows(copy.rows, sheet.rows, sheet), False
    if sheet.lacks_drawings:
        sheet.drawings, sheet.lacks_drawings = copy.drawings, False


def _overlay_rows(
    calculated: Iterable[SheetRow], stored: Iterable[SheetRow], sheet: Worksheet
) -> Iterator[SheetRow]:
    """Merge two readings of a sheet's rows. A stored value wins over a calculated one."""
    row_number = itemgetter(0)
    for number, rows in groupby(heapq.merge(calculated, stored, key=row_number), row_number):
        row = {column: text for _, cells in rows for column, text in cells.items()}
        sheet.has_name_errors |= "#NAME?" in row.values()
        yield number, row
