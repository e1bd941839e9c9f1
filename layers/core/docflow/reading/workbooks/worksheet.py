"""The form in which the reader of each format returns a sheet: as stored, with nothing left out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from docflow.model.elements import Item, ReadWarning
from docflow.reading.hidden import left_out
from docflow.reading.workbooks.areas import Area
from docflow.reading.workbooks.styles import CellFont, CellFormat, Override

HIDDEN_DRAWING = left_out("A hidden drawing", "hidden-content")

RichText = tuple[tuple[str, CellFont | None], ...]
"""Runs of text, each with its font, or with None if it has the cell's."""


@dataclass
class Preformatted:
    """A value with the text that its cell's own format gives it, as OpenDocument stores them."""

    value: float | bool | str
    text: str | RichText

    @property
    def is_plain(self) -> bool:
        """Whether it has text, all in the cell's font."""
        return isinstance(self.text, str) and self.text != ""


Value = float | bool | str | RichText | Preformatted
"""A date is a count of days, and an error is its text, such as `#N/A`."""

ERRORS = frozenset(("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"))

StoredCells = list[tuple[int, Value, int]]
"""A row's filled cells, each as its column, its value and the index of its style."""

StoredRow = tuple[int, StoredCells]


class Rule(NamedTuple):
    """A conditional format."""

    areas: Sequence[Area]
    formula: str
    """When it applies, as `formulas.py` takes it. It is empty if the file's cannot be read."""
    origin: tuple[int, int]
    """The row and column of the cell that the formula is written for."""
    override: Override
    stops: bool = True
    """Whether, when it applies, the rules after it do not."""
    style: int | None = None
    """The index of a style, if the rule is only for the cells that have it."""


class Anchored(NamedTuple):
    """A comment, a drawing or a printed header."""

    items: Iterable[Item]
    area: Area | None = None
    """The cells that it vanishes with, if they are hidden."""
    is_hidden: bool = False


@dataclass
class Worksheet:
    """A sheet's content, and what was noticed while reading it."""

    rows: Iterable[StoredRow] = ()
    """They are in order, and can be read repeatedly."""
    styles: Sequence[CellFormat] = ()
    rules: list[Rule] = field(default_factory=list)
    """The first has the highest priority."""
    links: list[tuple[Area, str]] = field(default_factory=list)
    """The cells that lead to an address. Where two overlap, the later one counts."""
    merges: list[Area] = field(default_factory=list)
    tables: list[Area] = field(default_factory=list)
    """Where a table's style or a background picture may colour the cells."""
    hidden_rows: list[range] = field(default_factory=list)
    """They do not include those in an outline, which a click unfolds. Nor do `hidden_columns`."""
    hidden_columns: list[range] = field(default_factory=list)
    filtered_rows: list[range] = field(default_factory=list)
    """The rows that an active filter shows or hides."""
    drawings: Iterable[Anchored] = ()
    notes: list[Anchored] = field(default_factory=list)
    """Embedded files, comments, the pictures inside cells, and printed headers and footers."""
    has_name_errors: bool = False
    """Whether a formula that LibreOffice calculated gave `#NAME?`."""
    lacks_results: bool = False
    """Whether some cells have no stored text or result, and need LibreOffice."""
    lacks_drawings: bool = False
    """Whether it has drawings that only LibreOffice can read."""

    def warnings(self) -> Iterator[ReadWarning]:
        """Yield a warning for each thing that the sheet lacks."""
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
    """An open workbook."""

    names: list[str]
    """The names of its sheets, in order."""
    hidden: set[int]
    """The indexes of the hidden sheets."""

    @property
    def defined_names(self) -> Mapping[str, str]:
        """The formula that each name stands for. The names are in upper case."""

    def sheet(self, index: int) -> Worksheet: ...
    def close(self) -> None: ...
