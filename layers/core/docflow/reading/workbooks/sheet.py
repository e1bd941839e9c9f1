"""A sheet, whichever kind of file it came from. Rows and columns count from 0."""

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
from docflow.reading.workbooks.text import Font, Runs, is_struck, spelled

Line = tuple[int, dict[int, str]]
"""A row's number, and its filled cells by column. Empty rows and cells take no room."""

Merges = dict[int, dict[int, tuple[int, int]]]
"""The last row and column of each merged range, by its first row and then its first column."""

_CELLS_IN_MEMORY = 50_000


class Style(NamedTuple):
    format: NumberFormat
    font: Font


@dataclass
class Sheet:
    lines: Iterable[Line] = ()
    merges: Merges = field(default_factory=dict)
    drawings: Iterable[Item] = ()
    notes: list[Item] = field(default_factory=list)
    hidden: set[str] = field(default_factory=set)
    """Any of `sheet`, `rows` and `columns`."""
    has_struck_text: bool = False
    has_unknown_names: bool = False
    """Among the results that LibreOffice worked out."""
    lacks_results: bool = False
    lacks_drawings: bool = False

    def shown(self, value: float | str | Runs, style: Style) -> str:
        """A cell's value in its format and font."""
        shown, font = style
        if is_struck(value, font) if isinstance(value, tuple) else font.is_struck:
            self.has_struck_text = True
        return shown.number(value) if isinstance(value, float) else shown.text(spelled(value, font))

    def notices(self) -> Iterator[ReadWarning]:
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
        if self.has_unknown_names:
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
    names: list[str]

    def sheet(self, index: int) -> Sheet: ...
    def close(self) -> None: ...


class Spool:
    """Lines to be read again, kept on disk once there are many."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._files: list[Path] = []
        self._lines: list[Line] = []
        self._cells = 0

    def append(self, line: Line) -> None:
        self._lines.append(line)
        self._cells += len(line[1])
        if self._cells > _CELLS_IN_MEMORY:
            descriptor, name = tempfile.mkstemp(dir=self._scratch)
            with os.fdopen(descriptor, "wb") as file:
                file.write(marshal.dumps(self._lines))
            self._files.append(Path(name))
            self._lines, self._cells = [], 0

    def __iter__(self) -> Iterator[Line]:
        for path in self._files:
            yield from marshal.loads(path.read_bytes())
        yield from self._lines
