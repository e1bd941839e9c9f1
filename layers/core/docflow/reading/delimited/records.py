"""Split lines into fields. A stray quotation mark stays as text and spoils no other row."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

# Far above the stock 128 KB, yet a bound on what a quote that never closes can hold in memory.
csv.field_size_limit(2**25)

# How exports stop Excel from dropping the zeros of a code: ="007".
_KEPT_AS_TEXT = re.compile(r'\A="([^"]*)"\Z')


class Records:
    def __init__(self, lines: Iterable[str], separator: str) -> None:
        self._lines = iter(lines)
        self._separator = separator
        mark = re.escape(separator)
        self._field = re.compile(
            rf'{mark}(?: *"((?:[^"]|"")*+|[^{mark}]*)" *(?={mark}|$)|([^{mark}]*))'
        )
        self.first_stray_quote: int | None = None
        """A line number, known once the records are read."""

    def __iter__(self) -> Iterator[list[str]]:
        record: list[str] = []
        again: list[str] = []
        lines_done = 0

        def remembered(lines: Iterable[str]) -> Iterator[str]:
            for line in lines:
                record.append(line)
                yield line

        while True:
            lines = remembered(chain(again, self._lines))
            try:
                # Unless strict, csv drops such marks, or reads the rest of the file as one field.
                for fields in csv.reader(
                    lines, delimiter=self._separator, skipinitialspace=True, strict=True
                ):
                    if '="' in record[0]:
                        fields = [_KEPT_AS_TEXT.sub(r"\1", field) for field in fields]
                    lines_done += len(record)
                    record.clear()
                    yield fields
            except csv.Error:
                # The line where a runaway field broke off may well begin a sound record.
                again = [record.pop()] if len(record) > 1 else []
                for line in record:
                    lines_done += 1
                    yield self._by_itself(line, lines_done)
                record.clear()
            else:
                return

    def _by_itself(self, line: str, number: int) -> list[str]:
        found = self._field.findall(self._separator + line.rstrip("\r\n"))
        if any('"' in bare or '"' in quoted.replace('""', "") for quoted, bare in found):
            self.first_stray_quote = self.first_stray_quote or number
        return [bare or quoted.replace('""', '"') for quoted, bare in found]
