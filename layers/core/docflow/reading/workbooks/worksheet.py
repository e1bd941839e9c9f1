"""The form in which the XLSX, XLS and ODS readers return a sheet. Rows and columns count from 0."""

import marshal
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from docflow.model.elements import Item, ReadWarning
from docflow.reading.ooxml.blocks import STRUCK
from docflow.reading.ooxml.number_formats import NumberFormat
from docflow.reading.workbooks.text import CellFont, RichText, is_struck, to_unicode

SheetRow = tuple[int, dict[int, str]]
"""A row's number, and its filled cells by column. Empty rows and cells take no room."""

Merges = dict[int, dict[int, tuple[int, int]]]
"""The last row and column of each merged range, by its first row and then its first column."""

_MAX_CELLS_IN_MEMORY = 50_000


class CellFormat(NamedTuple):
    """The parts of a cell's style that change its text."""

    number_format: NumberFormat
    font: CellFont


@dataclass
class Worksheet:
    """A sheet's content, and what was noticed while reading it."""

    rows: Iterable[SheetRow] = ()
    merges: Merges = field(default_factory=dict)
    drawings: Iterable[Item] = ()
    notes: list[Item] = field(default_factory=list)
    """Comments, printed headers and footers, and the pictures inside cells."""
    hidden: set[str] = field(default_factory=set)
    """What is hidden: any of `sheet`, `rows` and `columns`."""
    has_struck_text: bool = False
    has_name_errors: bool = False
    """Whether a formula that LibreOffice calculated gave `#NAME?`."""
    lacks_results: bool = False
    """Whether some cells have no stored text or result, and need LibreOffice."""
    lacks_drawings: bool = False
    """Whether it has drawings that only LibreOffice can read."""

    def format_cell(self, value: float | str | RichText, style: CellFormat) -> str:
        """Return a value as its cell shows it, and note whether it is struck through."""
        number_format, font = style
        if is_struck(value, font) if isinstance(value, tuple) else font.is_struck:
            self.has_struck_text = True
        if isinstance(value, float):
            return number_format.number(value)
        return number_format.text(to_unicode(value, font))

    def warnings(self) -> Iterator[ReadWarning]:
        """Yield the sheet's warnings. They are complete only once its rows have been read."""
        if "sheet" in self.hidden:
            yield ReadWarning("hidden-content", "The sheet is hidden. Its content is included.")
        elif self.hidden:
            what = " and ".join(sorted(self.hidden))
            yield ReadWarning("hidden-content", f"The sheet has hidden {what}. They are included.")
        if self.has_struck_text:
            yield STRUCK
        if self.lacks_results:
            yield ReadWarning(
                "formulas-not-calculated",
                "Formulas with no stored result are left empty: LibreOffice is missing or could "
                "not calculate them. Open the workbook, save it and upload it again.",
            )
        if self.has_name_errors:
            yield ReadWarning(
                "formulas-not-calculated",
                "A formula reads #NAME?, perhaps only because LibreOffice lacks its function. "
                "Open the workbook, save it and upload it again.",
            )
        if self.lacks_drawings:
            yield ReadWarning(
                "drawings-skipped",
                "Pictures, text boxes and charts are left out: LibreOffice is missing or could "
                "not read them. Save the workbook as XLSX and upload that.",
            )


class Workbook(Protocol):
    """An open workbook. `names` lists its sheets in order."""

    names: list[str]

    def sheet(self, index: int) -> Worksheet: ...
    def close(self) -> None: ...


class Spool:
    """A list of rows that moves to temporary files as it grows, and can be read repeatedly."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._files: list[Path] = []
        self._rows: list[SheetRow] = []
        self._cells = 0

    def append(self, row: SheetRow) -> None:
        self._rows.append(row)
        self._cells += len(row[1])
        if self._cells > _MAX_CELLS_IN_MEMORY:
            descriptor, name = tempfile.mkstemp(dir=self._scratch)
            with os.fdopen(descriptor, "wb") as file:
                file.write(marshal.dumps(self._rows))
            self._files.append(Path(name))
            self._rows, self._cells = [], 0

    def __iter__(self) -> Iterator[SheetRow]:
        for path in self._files:
            yield from marshal.loads(path.read_bytes())
        yield from self._rows
