"""CSV and TSV. A cell's text stays as written: none is taken for a number, a date or a null."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from docflow.model.elements import Element, Item, ReadWarning, table_elements
from docflow.model.errors import Rejected
from docflow.reading.delimited.records import Records
from docflow.reading.delimited.separators import find_separator
from docflow.reading.source import Source
from docflow.reading.table_regions import MAX_HEADER_ROWS, RegionSplitter, filled, header_rows

_SAMPLE_LINES = 200
_DECLARATION = re.compile(r'"?sep=(\\t|.)"?[,;\t ]*\s*', re.IGNORECASE)


def read(source: Source) -> Iterator[Item]:
    return _read(source, expected=",")


def read_tsv(source: Source) -> Iterator[Item]:
    return _read(source, expected="\t")


def _read(source: Source, expected: str) -> Iterator[Item]:
    lines = _lines(source)
    sample = list(islice(lines, _SAMPLE_LINES))
    if declared := _DECLARATION.fullmatch(sample[0]):
        separator, sample[0] = declared[1].replace(r"\t", "\t"), ""
    else:
        separator = find_separator(sample, expected)
    records = Records(chain(sample, lines), separator)
    for part in RegionSplitter(row for row in enumerate(records) if any(map(str.strip, row[1]))):
        if isinstance(part, Element):
            yield part
        else:
            yield from _table(cells for _, cells in part)
    if records.first_stray_quote:
        yield ReadWarning(
            "stray-quote",
            f"Quotation marks do not pair up, first on line {records.first_stray_quote:,}. "
            "They are kept as text, and such rows may be split in the wrong places.",
        )


def _lines(source: Source) -> Iterator[str]:
    try:
        with source.path.open(encoding=source.encoding, newline="") as file:
            first = file.readline().removeprefix("\ufeff")
            # Old exports pad with NUL and end with Ctrl-Z. Neither shows, and databases refuse NUL.
            yield from (line.replace("\0", "").rstrip("\x1a") for line in chain([first], file))
    except UnicodeError:
        raise Rejected(
            "bad-encoding",
            f"The file is not {source.encoding} text. Name its encoding with the encoding option.",
        ) from None


def _table(rows: Iterator[list[str]]) -> Iterable[Element]:
    """Exports pad rows to the widest in the file. Empty cells past the table's edge are dropped."""
    top = list(islice(rows, MAX_HEADER_ROWS + 1))
    headers = header_rows(top)
    width = max(max(filled(row)) for row in top[: headers or 1]) + 1
    trimmed = (
        row if len(row) <= width else row[: max(width, max(filled(row)) + 1)]
        for row in chain(top, rows)
    )
    return table_elements(trimmed, headers)
