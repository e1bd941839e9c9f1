"""Ruled tables, read cell by cell. Read whole, Tesseract mixes their rows and columns."""

from dataclasses import dataclass

from PIL import Image

from docflow.model import geometry
from docflow.model.elements import Cell
from docflow.model.geometry import Box
from docflow.reading.ocr import crops, grids
from docflow.reading.ocr.crops import Piece
from docflow.reading.ocr.grids import Grid
from docflow.reading.ocr.rules import Rules
from docflow.reading.ocr.words import Word, as_text, legible_share

_MOST_LINES = 10
"""In a cell. With more, the rules frame columns of text."""
_LEAST_FILLED = 0.25
_LEAST_LEGIBLE = 0.6
"""Below these shares, the lines are those of a chart or a drawing."""
_RULE = "|"
"""What is left of one."""
_SPECK = 3
"""Pixels."""


@dataclass(frozen=True, slots=True)
class RuledTable:
    box: Box
    rows: list[list[Cell]]
    words: list[Word]


def tables(
    shown: Image.Image, clean: Image.Image, rules: Rules, languages: str
) -> list[RuledTable]:
    """`shown` is the page with its shading and rules, and `clean` the page without."""
    if not rules.down.getbbox():
        return []
    ink = crops.ink_of(clean)
    found = (_table(grid, clean, ink, languages) for grid in grids.found(rules, shown, ink))
    return [table for table in found if table]


def _table(grid: Grid, clean: Image.Image, ink: Image.Image, languages: str) -> RuledTable | None:
    lines = {slot: _lines(ink, slot.box) for row in grid for slot in row}
    if max(map(len, lines.values())) > _MOST_LINES:
        return None
    readings = crops.read(clean, [line for own in lines.values() for line in own], languages)
    read = {
        slot: [word for _ in own for word in next(readings) if word.text != _RULE]
        for slot, own in lines.items()
    }
    words = [word for own in read.values() for word in own]
    filled = sum(map(bool, read.values())) / len(read)
    if filled < _LEAST_FILLED or legible_share(words) < _LEAST_LEGIBLE:
        return None
    if any(len(lines[slot]) > 2 and _is_figures(read[slot]) for slot in read):
        return None
    rows = [[Cell((as_text(read[s]),), s.rowspan, s.colspan) for s in row] for row in grid]
    return RuledTable(geometry.union(slot.box for slot in read), rows, words)


def _is_figures(words: list[Word]) -> bool:
    """Lines of figures in one cell belong to rows that the rules do not part."""
    return len(words) > 2 and not any(letter.isalpha() for word in words for letter in word.text)


def _lines(ink: Image.Image, cell: Piece) -> list[Piece]:
    """The lines of print in a cell, each with its dots and accents."""
    x, y = cell[0] + _SPECK, cell[1] + _SPECK
    inside = ink.crop((x, y, cell[2] - _SPECK, cell[3] - _SPECK))
    rows = inside.getprojection()[1]
    tallest = max((bottom - top for top, bottom in crops.stretches(rows)), default=0)
    lines = []
    for top, bottom in crops.stretches(rows, tallest // 7):
        left, _, right, _ = inside.crop((0, top, inside.width, bottom)).getbbox() or (0, 0, 0, 0)
        if right - left > _SPECK and bottom - top > tallest / 3:
            lines.append((x + left, y + top, x + right, y + bottom))
    return lines
