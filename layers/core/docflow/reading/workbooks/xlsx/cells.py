"""Read the rows of an XLSX sheet, and the strings that its cells share."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, lru_cache
from html import unescape as unescape_xml
from typing import TYPE_CHECKING, Any

from docflow.model.errors import corrupt
from docflow.reading.ooxml.nodes import Node, attribute, is_on, local_name, to_float, to_int
from docflow.reading.ooxml.package import Part
from docflow.reading.workbooks.areas import Area, column_index
from docflow.reading.workbooks.links import formula_link
from docflow.reading.workbooks.spool import Spool
from docflow.reading.workbooks.text import date_to_serial
from docflow.reading.workbooks.worksheet import Anchored, RichText, StoredCells, Value, Worksheet
from docflow.reading.workbooks.xlsx.scan import Scanner
from docflow.reading.workbooks.xlsx.styles import XlsxStyles, unescape

if TYPE_CHECKING:
    from docflow.reading.workbooks.xlsx.cell_pictures import CellPictures

_USUAL_STRING = re.compile(r'<si><t(?:>| xml:space="preserve">)([^<]*)</t></si>')
# An empty alternative is much quicker than a `?` after a group.
_USUAL_TOKEN = re.compile(
    r"""<(?: c\ r="([A-Z]{1,3})[0-9]+ | row\ r="([0-9]{1,9}) )" ([^>]*)>
    (?: <v> | <is><t> | <is><t\ xml:space="preserve"> | (<f[^>/]*+(?:/>|>[^<]*+</f>))(?:<v>|) | )
    ([^<]*)
    (?: </v></c> | </t></is></c> | </c> | <v\ ?/></c> | )
    (?: </row> | )""",
    re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""([\w:]+)\s*=\s*["']([^"']*)""")
_MIN_ROW_POINTS = 1
_LONG_TEXT_CHARS = 1000

_Token = tuple[str | None, str | None, str, str | None, str | RichText | None]
"""A cell's column or a row's number, the other attributes as XML, any formula, and any value."""


class CellReader:
    """Reads the cells of a workbook's sheets."""

    def __init__(self, workbook: Part, styles: XlsxStyles) -> None:
        self._styles = styles
        self._workbook = workbook
        self._cell_kind = cache(self._parse_cell_kind)
        self._strings = [s for part in workbook.related("sharedStrings") for s in self._scan(part)]
        self._long_text_read = 0
        # Libraries that cannot calculate store 0 for each result, and ask Excel to recalculate.
        self.zero_is_unknown = is_on(attribute(workbook.root, "calcPr", "fullCalcOnLoad"))

    def read(self, part: Part, sheet: Worksheet) -> Node:
        """Add a part's rows to the sheet, and return the rest of its XML."""
        scanner = Scanner(part, "row", _USUAL_TOKEN)
        rows = Spool[StoredCells](part.package.source.scratch)
        number = -1
        for found in scanner:
            tokens = zip(*found, strict=True) if isinstance(found, list) else self._tokens(found)
            for number, cells in self._rows(tokens, number, sheet):  # noqa: B020
                if cells:
                    rows.append((number, cells))
        sheet.rows = rows
        return scanner.rest

    @cached_property
    def _pictures(self) -> "CellPictures":
        from docflow.reading.workbooks.xlsx.cell_pictures import CellPictures

        return CellPictures(self._workbook)

    def _scan(self, part: Part) -> Iterator[str | RichText]:
        for found in Scanner(part, "si", _USUAL_STRING):
            texts = found[0] if isinstance(found, list) else [self._styles.text(found)]
            yield from map(_parse_string, texts)

    def _tokens(self, row: Node) -> Iterator[_Token]:
        """Take apart a row of any form, as `_USUAL_TOKEN` does the usual ones."""
        yield None, row.get("r", ""), _as_xml(row), None, None
        for cell in row.iterchildren("{*}c"):
            formula = None
            value: str | RichText | None = None
            for child in cell:
                match local_name(child):
                    case "f":
                        formula = child.text or "shared"
                    case "v":
                        value = child.text
                    case "is":
                        value = self._styles.text(child)
                        cell.set("t", "inlineStr")
            yield cell.get("r", "").rstrip("0123456789"), None, _as_xml(cell), formula, value

    def _rows(
        self, tokens: Iterable[_Token], number: int, sheet: Worksheet
    ) -> list[tuple[int, StoredCells]]:
        """Return the rows that follow the one with this number."""
        rows = []
        cells: StoredCells = []
        column, cell_kind = -1, self._cell_kind
        for letters, digits, attributes, formula, value in tokens:
            if letters is None:
                number, column, cells = to_int(digits, number + 2) - 1, -1, []
                rows.append((number, cells))
                if _is_hidden_row(attributes):
                    sheet.hidden_rows.append(range(number, number + 1))
                continue
            column = column_index(letters) if letters else column + 1
            parse, style, metadata = cell_kind(attributes)
            if formula and "HYPERLINK(" in formula:
                sheet.links += formula_link(_formula_text(formula), number, column)
            may_stand_in = metadata or (formula and "DISPIMG" in formula)
            if may_stand_in and (shown := self._pictures.find(formula, metadata)):
                # An empty text keeps out the error that LibreOffice would calculate for a picture.
                cells.append((column, shown if isinstance(shown, str) else "", style))
                if not isinstance(shown, str):
                    sheet.notes.append(Anchored(shown, Area(number, column, number, column)))
            elif formula and self._lacks_result(value, is_text=parse is unescape):
                sheet.lacks_results = True
            elif value:
                try:
                    cells.append((column, parse(value), style))
                except ValueError:
                    cells.append((column, value, style))
        return rows

    def _lacks_result(self, value: str | RichText | None, is_text: bool) -> bool:
        return (not value or value == "0") if self.zero_is_unknown else not (value or is_text)

    def _parse_cell_kind(self, attributes: str) -> tuple[Callable[[Any], Value], int, int]:
        """Return the parser of a cell's value, its style, and the number of its metadata or 0."""
        found = dict(_ATTRIBUTE.findall(attributes))
        parsers: dict[str, Callable[[Any], Value]] = {
            "n": float,
            "s": self._shared_string,
            "b": is_on,
            "d": lambda moment: date_to_serial(moment, self._styles.date1904),
            "str": unescape,
        }
        style, last = to_int(found.get("s")), len(self._styles.cell_formats) - 1
        parse = parsers.get(found.get("t", "n"), _parse_string)
        return parse, style if 0 <= style < last else last, to_int(found.get("vm"))

    def _shared_string(self, index: str) -> str | RichText:
        try:
            text = self._strings[int(index)]
        except (IndexError, ValueError):
            raise corrupt("a cell's text is missing") from None
        if type(text) is not str or len(text) > _LONG_TEXT_CHARS:
            # A small file can use one long text in a million cells.
            length = len(text) if isinstance(text, str) else sum(len(run) for run, _ in text)
            self._long_text_read += length
            self._workbook.package.source.limits.enforce(max_unpacked_size=self._long_text_read)
        return text


def _parse_string(text: str | RichText) -> str | RichText:
    return unescape(text) if "_x" in text and isinstance(text, str) else text


def _formula_text(formula: str) -> str:
    """Return a token's formula, which is still XML if `_USUAL_TOKEN` found it."""
    is_xml = formula.startswith("<f")
    return unescape_xml(formula.partition(">")[2]) if is_xml else formula


def _as_xml(node: Node) -> str:
    """Return the attributes of a row or a cell, but for its address."""
    return " ".join([f'{name}="{value}"' for name, value in node.items() if name != "r"])


@lru_cache(1024)
def _is_hidden_row(attributes: str) -> bool:
    found = dict(_ATTRIBUTE.findall(attributes))
    has_no_height = (
        is_on(found.get("customHeight")) and to_float(found.get("ht", "15")) < _MIN_ROW_POINTS
    )
    return (is_on(found.get("hidden")) or has_no_height) and not to_int(found.get("outlineLevel"))
