"""Read CSV and TSV. A cell stays as written: none is taken for a number, a date or a null."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from docflow.model.elements import Element, Item, ReadWarning, table_elements
from docflow.reading.source import Source
from docflow.reading.table_regions import (
    MAX_HEADER_ROWS,
    RegionSplitter,
    count_header_rows,
    filled_cells,
)

_SAMPLE_LINES = 200
_CODE_FENCE = re.compile(r"```\w*\s*")
_SEPARATOR_LINE = re.compile(r'"?sep=(\\t|.)"?[,;\t ]*\s*', re.IGNORECASE)

# This is far above the default of 128 KB, but still bounds what an unclosed quote can swallow.
csv.field_size_limit(2**25)

# Exports write ="007" to stop Excel from dropping a code's zeros.
_EXCEL_TEXT_FORMULA = re.compile(r'\A="([^"]*)"\Z')

_COMMON_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = "¦~^:"
_NO_SEPARATOR = "\uffff"
_MAX_SAMPLE_LINE_CHARS = 20_000
_SEPARATOR_IN_FIELD = re.compile(r'[\t;|,]"|"[\t;|,]|\t|[;|](?! )|(?<!\d),(?! )|,(?![\d ])')
_DECIMAL = re.compile(r"\W{0,3}\d[\d. ]*,\d+\W{0,3}")


def read(source: Source) -> Iterator[Item]:
    """Read a CSV file, whatever its separator is."""
    return _read(source, expected=",")


def read_tsv(source: Source) -> Iterator[Item]:
    """Read a TSV file. If it has no tabs, another separator is looked for."""
    return _read(source, expected="\t")


def _read(source: Source, expected: str) -> Iterator[Item]:
    lines = _read_lines(source)
    sample = list(islice(lines, _SAMPLE_LINES))
    if declared := _SEPARATOR_LINE.fullmatch(sample[0]):
        separator, sample[0] = declared[1].replace(r"\t", "\t"), ""
    else:
        separator = _find_separator(sample, expected)
    rows = RowReader(chain(sample, lines), separator)
    for part in RegionSplitter(row for row in enumerate(rows) if any(map(str.strip, row[1]))):
        if isinstance(part, Element):
            yield part
        else:
            yield from _table(cells for _, cells in part)
    if rows.first_stray_quote:
        yield ReadWarning(
            "stray-quote",
            f"Quotation marks do not pair up, first on line {rows.first_stray_quote:,}. "
            "They are kept as text, and such rows may be split in the wrong places.",
        )


def _read_lines(source: Source) -> Iterator[str]:
    with source.open_text(newline="") as file:
        first = file.readline().removeprefix("\ufeff")
        lines: Iterable[str] = chain([first], file)
        if _CODE_FENCE.fullmatch(first):  # It was copied from Markdown, as from a chat.
            lines = ("" if _CODE_FENCE.fullmatch(line) else line for line in lines)
        # Old exports pad with NUL and end with Ctrl-Z. Neither shows, and databases refuse NUL.
        yield from (line.replace("\0", "").rstrip("\x1a") for line in lines)


def _table(rows: Iterator[list[str]]) -> Iterable[Element]:
    """Return a table's elements, without the empty cells that exports pad its rows with."""
    top = list(islice(rows, MAX_HEADER_ROWS + 1))
    headers = count_header_rows(top)
    width = max(max(filled_cells(row)) for row in top[: headers or 1]) + 1
    trimmed = (
        row if len(row) <= width else row[: max(width, max(filled_cells(row)) + 1)]
        for row in chain(top, rows)
    )
    return table_elements(trimmed, headers)


class RowReader:
    """Splits lines into fields. A stray quotation mark stays as text and spoils no other row."""

    def __init__(self, lines: Iterable[str], separator: str) -> None:
        self._lines = iter(lines)
        self._separator = separator
        mark = re.escape(separator)
        self._field = re.compile(
            rf'{mark}(?: *"((?:[^"]|"")*+|[^{mark}]*)" *(?={mark}|$)|([^{mark}]*))'
        )
        self.first_stray_quote: int | None = None
        """The number of the first line with one, known once the rows are read."""

    def __iter__(self) -> Iterator[list[str]]:
        record: list[str] = []
        retry: list[str] = []
        lines_done = 0

        def remember(lines: Iterable[str]) -> Iterator[str]:
            for line in lines:
                record.append(line)
                yield line

        while True:
            lines = remember(chain(retry, self._lines))
            try:
                # Unless strict, csv drops such marks, or reads the rest of the file as one field.
                for fields in csv.reader(
                    lines, delimiter=self._separator, skipinitialspace=True, strict=True
                ):
                    if '="' in record[0]:
                        fields = [_EXCEL_TEXT_FORMULA.sub(r"\1", field) for field in fields]
                    lines_done += len(record)
                    record.clear()
                    yield fields
            except csv.Error:
                # The line where a runaway field broke off may begin a valid record.
                retry = [record.pop()] if len(record) > 1 else []
                for line in record:
                    lines_done += 1
                    yield self._split_leniently(line, lines_done)
                record.clear()
            else:
                return

    def _split_leniently(self, line: str, number: int) -> list[str]:
        """Split one line that `csv` refused, keeping unpaired quotation marks as text."""
        found = self._field.findall(self._separator + line.rstrip("\r\n"))
        if any('"' in bare or '"' in quoted.replace('""', "") for quoted, bare in found):
            self.first_stray_quote = self.first_stray_quote or number
        return [bare or quoted.replace('""', '"') for quoted, bare in found]


def _find_separator(sample: list[str], expected: str) -> str:
    """Return the separator that cuts most rows into equally many fields and leaves no other inside.

    The comma in `2,35` or `Smith, Jo` is punctuation, and a file that has no other is one column.
    """
    lines = [line for line in sample if line.strip() and len(line) < _MAX_SAMPLE_LINE_CHARS]
    lines = [line for line in lines if line[0] != "#"] or [
        line[:_MAX_SAMPLE_LINE_CHARS] for line in sample
    ]
    tables = {
        separator: [row for row in RowReader(lines, separator) if row]
        for separator in _COMMON_SEPARATORS + _RARE_SEPARATORS
    }
    # A tab is hardly ever punctuation, so any tab in a TSV file is the separator.
    if expected == "\t" and any(len(row) > 1 for row in tables["\t"]):
        return "\t"
    found = [
        separator
        for separator in _COMMON_SEPARATORS
        if _is_plausible_separator(separator, tables[separator], lines)
    ]
    found += [
        separator for separator in _RARE_SEPARATORS if _separates_every_row(tables[separator])
    ]
    return max(found, key=lambda separator: _score(tables[separator]), default=_NO_SEPARATOR)


def _is_plausible_separator(separator: str, rows: list[list[str]], lines: list[str]) -> bool:
    """Whether the character separates fields in these lines, and is not just punctuation."""
    widths = [len(row) for row in rows if len(row) > 1]
    if not widths or len(rows[0]) > 1:
        return bool(widths)
    # The first line has one field: it is a title, or the header of the only column.
    if 10 * len(widths) < len(rows):
        return False
    if len(widths) > 1 and widths[0] > 2 and len(set(widths)) == 1:
        return True
    return any(
        separator in line.replace(separator + " ", "") and not _DECIMAL.fullmatch(line.strip())
        for line in lines
    )


def _separates_every_row(rows: list[list[str]]) -> bool:
    """Whether all rows split alike under a row of names. Times and addresses hold colons too."""
    is_regular = len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1
    return is_regular and all(name[:1].isalpha() for name in rows[0])


def _score(rows: list[list[str]]) -> float:
    """Return the share of rows of the usual width, less that of fields holding a separator."""
    [(_, regular)] = Counter(len(row) for row in rows if len(row) > 1).most_common(1)
    fields = [field for row in rows for field in row]
    return regular / len(rows) - sum(map(bool, map(_SEPARATOR_IN_FIELD.search, fields))) / len(
        fields
    )
