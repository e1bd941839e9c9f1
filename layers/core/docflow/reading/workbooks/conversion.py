"""Have LibreOffice convert a workbook, and take from its copy what the workbook lacks."""

import heapq
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from docflow.reading.ooxml.package import Package, Part
from docflow.reading.source import Source
from docflow.reading.workbooks.spool import Spool
from docflow.reading.workbooks.worksheet import StoredCells, Workbook, Worksheet


def converted(source: Source, xml_filter: str | None = None) -> Workbook:
    """Open the XLSX file that LibreOffice makes of a workbook."""
    from docflow.reading.office.libreoffice import convert_to_ooxml
    from docflow.reading.workbooks.xlsx import XlsxWorkbook

    return XlsxWorkbook(convert_to_ooxml(source, "xlsx", xml_filter))


def edited_copy(package: Package, edits: Mapping[str, Callable[[bytes], bytes]]) -> Source:
    """Return a copy of a package, with a function applied to each part that `edits` names."""
    copy = Path(tempfile.mkdtemp(dir=package.source.scratch), "edited")
    with ZipFile(copy, "w", ZIP_DEFLATED, compresslevel=1) as target:
        for name in filter(None, dict.fromkeys(package.archive.namelist())):
            target.writestr(name, edits.get(name, bytes)(Part(package, name).read()))
    return replace(package.source, path=copy)


def fill_gaps(sheet: Worksheet, copy: Worksheet, scratch: Path) -> None:
    """Take the formula results and drawings that a sheet lacks from LibreOffice's copy of it."""
    if sheet.lacks_drawings:
        sheet.drawings, sheet.lacks_drawings = copy.drawings, False
    if not sheet.lacks_results:
        return
    calculated = (
        (number, [(column, value, len(sheet.styles) + style) for column, value, style in cells])
        for number, cells in copy.rows
    )
    rows, first = Spool[StoredCells](scratch), itemgetter(0)
    for number, readings in groupby(heapq.merge(calculated, sheet.rows, key=first), first):
        # A stored value wins over a calculated one.
        cells = {cell[0]: cell for _, reading in readings for cell in reading}.values()
        sheet.has_name_errors |= any(value == "#NAME?" for _, value, _ in cells)
        rows.append((number, list(cells)))
    sheet.rows, sheet.styles, sheet.lacks_results = rows, [*sheet.styles, *copy.styles], False
