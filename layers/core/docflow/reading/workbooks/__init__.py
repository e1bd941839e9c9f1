"""XLSX, XLS and ODS: a page for each sheet, with every value as the sheet shows it.

What is hidden is kept, and named in a notice. LibreOffice is asked only for what the file does
not give, and its absence is a notice.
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
from docflow.reading.ooxml.blocks import notices_last
from docflow.reading.source import Source
from docflow.reading.workbooks.layout import laid_out
from docflow.reading.workbooks.sheet import Line, Sheet, Workbook
from docflow.reading.workbooks.xlsx import Xlsx


def read_xlsx(source: Source) -> Iterator[Item]:
    return _pages(source, Xlsx(source))


def read_xls(source: Source) -> Iterator[Item]:
    from docflow.reading.workbooks.xls import Locked, Xls

    try:
        return _pages(source, Xls(source))
    except Locked:
        # Excel also encrypts a workbook that is merely protected, with a key that all know.
        try:
            return read_converted(source)
        except DecodeError:
            raise encrypted() from None


def read_ods(source: Source) -> Iterator[Item]:
    from docflow.reading.workbooks.ods import Ods

    return _pages(source, Ods(source))


def read_converted(source: Source) -> Iterator[Item]:
    return read_xlsx(convert_to_ooxml(source, "xlsx"))


def _pages(source: Source, book: Workbook) -> Iterator[Item]:
    with ExitStack() as opened:
        opened.callback(book.close)
        source.limits.enforce(max_pages=len(book.names))

        @cache
        def converted() -> Xlsx | None:
            try:
                return opened.enter_context(closing(Xlsx(convert_to_ooxml(source, "xlsx"))))
            except DecodeError:
                return None

        for index, name in enumerate(book.names):
            if source.pages is not None and index + 1 not in source.pages:
                continue
            yield Page(index + 1, name)
            sheet = book.sheet(index)
            if (sheet.lacks_results or sheet.lacks_drawings) and (twin := converted()):
                # LibreOffice shortens long names, and passes over modules of macros.
                place = twin.names.index(name) if name in twin.names else index
                if place < len(twin.names):
                    _complete(sheet, twin.sheet(place))
            yield from laid_out(sheet.lines, sheet.merges, source.scratch)
            yield from notices_last(chain(sheet.drawings, sheet.notes, sheet.notices()))


def _complete(sheet: Sheet, twin: Sheet) -> None:
    if sheet.lacks_results:
        sheet.lines, sheet.lacks_results = _overlaid(twin.lines, sheet.lines, sheet), False
    if sheet.lacks_drawings:
        sheet.drawings, sheet.lacks_drawings = twin.drawings, False


def _overlaid(under: Iterable[Line], over: Iterable[Line], sheet: Sheet) -> Iterator[Line]:
    row_number = itemgetter(0)
    for number, lines in groupby(heapq.merge(under, over, key=row_number), row_number):
        row = {column: text for _, cells in lines for column, text in cells.items()}
        sheet.has_unknown_names |= "#NAME?" in row.values()
        yield number, row
