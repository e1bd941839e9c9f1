"""Give a sheet's cells their links: those that the sheet lists, and those of HYPERLINK formulas."""

import re
from collections.abc import Iterable, Iterator, Sequence

from docflow.model.elements import Span
from docflow.reading.table_regions import cell_content, cell_text
from docflow.reading.workbooks.areas import Area
from docflow.reading.workbooks.tables import SheetRow
from docflow.text import spans

CellLink = tuple[Area, str]

_FORMULA = re.compile(r'(?:\w*:?=)?\s*HYPERLINK\(\s*"((?:[^"]|"")*+)"\s*[,;)]', re.I)
_MAX_TALL_RANGES = 100
"""How many ranges may reach into a row from above. It bounds the time that overlaps can take."""

_STRING_TOKEN = b"\x17"
_CALL = re.compile(rb"(?s)(.*)[\x22\x42\x62][\x01\x02]\x67\x01")
"""The tokens of a call of HYPERLINK, which is function 359, with its arguments before it."""
_SPACES = re.compile(rb"(?s)(?:\x19[\x40\x41]..)*")
_REFERENCE_TOKENS = (b"\x24", b"\x44", b"\x64")


def with_links(rows: Iterable[SheetRow], links: Sequence[CellLink]) -> Iterator[SheetRow]:
    """Yield the rows, with the text of each cell in a link's area leading to its address."""
    waiting = sorted(links, key=lambda link: link[0].top)[::-1]
    reached: list[CellLink] = []
    for number, cells in rows:
        reached = [link for link in reached if link[0].bottom >= number][-_MAX_TALL_RANGES:]
        while waiting and waiting[-1][0].top <= number:
            reached.append(waiting.pop())
        addresses = {
            column: address
            for area, address in reached
            for column in ([area.left] if area.left == area.right else cells)
            if column in cells and area.holds(number, column)
        }
        yield number, cells | {at: _linked(cells[at], link) for at, link in addresses.items()}


def formula_link(formula: str, row: int, column: int) -> list[CellLink]:
    """Return the link of a cell whose formula calls HYPERLINK with a literal address."""
    found = _FORMULA.match(formula)
    return [(Area(row, column, row, column), found[1].replace('""', '"'))] if found else []


def parsed_formula_link(tokens: bytes, row: int, column: int, is_xlsb: bool) -> list[CellLink]:
    """Do the same for an XLS or XLSB formula, if any second argument is a text or a cell."""
    if not (call := _CALL.fullmatch(tokens)):
        return []
    address, label = _take_string(call[1], is_xlsb)
    is_cell = label.startswith(_REFERENCE_TOKENS) and len(label) == (7 if is_xlsb else 5)
    is_literal = address and (is_cell or not _take_string(label, is_xlsb)[1])
    return [(Area(row, column, row, column), address)] if is_literal else []


def _take_string(tokens: bytes, is_xlsb: bool) -> tuple[str, bytes]:
    """Return the text that the tokens start with, if they do, and the tokens after it."""
    tokens = _SPACES.sub(b"", tokens, 1)
    if not tokens.startswith(_STRING_TOKEN) or len(tokens) < 3:
        return "", tokens
    length = int.from_bytes(tokens[1:3], "little") if is_xlsb else tokens[1]
    encoding, width = ("utf-16le", 2) if is_xlsb or tokens[2] & 1 else ("latin-1", 1)
    end = 3 + width * length
    return tokens[3:end].decode(encoding, "replace"), _SPACES.sub(b"", tokens[end:], 1)


def _linked(text: str, address: str) -> str:
    content = spans.to_spans(cell_content(text))
    return cell_text(tuple(Span(span.text, span.style, address) for span in content))
