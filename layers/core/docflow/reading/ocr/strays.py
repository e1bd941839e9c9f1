"""Read the print that Tesseract passed over. It takes a digit that stands alone for dirt.

What is left on the page once its words are painted out is cut into pieces. Those of a word's size
are set under each other on one sheet, where they read as ordinary lines.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from PIL import Image

from docflow.model.elements import Box
from docflow.reading import boxes, prose
from docflow.reading.ocr import tesseract
from docflow.reading.ocr.tesseract import Word

_Piece = tuple[int, int, int, int]

_INK = 150
_TALLEST_SHEET = 30_000
_STUBS = "Iil"
"""What the remains of a rule are read as."""
_COPIES = 3
"""A character is read far better in a row of its like than alone, and the readings must agree."""


def restored(words: list[Word], image: Image.Image, languages: str) -> list[Word]:
    heights = [word.height for word in words if word.is_legible]
    if not heights:
        return words
    height = round(median(heights))
    guesses = {w for w in words if not w.is_legible and w.height > w.box[2] - w.box[0]}
    pieces = _unread(image, [word for word in words if word not in guesses], height)
    per_sheet = max(1, _TALLEST_SHEET // (3 * height))
    sheets = (pieces[start : start + per_sheet] for start in range(0, len(pieces), per_sheet))
    strays = [stray for sheet in sheets for stray in _read(image, sheet, height, languages)]
    wrong = {guess for guess in guesses if any(boxes.meet(guess.box, s.box) for s in strays)}
    words = [word for word in words if word not in wrong]
    for stray in strays:
        _insert(stray, words)
    return words


def _unread(image: Image.Image, words: list[Word], height: int) -> list[_Piece]:
    ink = image.point(lambda shade: 255 * (shade < _INK))
    for word in words:
        x0, y0, x1, y1 = map(round, word.box)
        ink.paste(0, (x0 - 2, y0 - 2, x1 + 2, y1 + 2))
    return [
        (x0, y0, x1, y1)
        for x0, y0, x1, y1 in _pieces(ink, (0, 0, *ink.size), height)
        if y1 - y0 < 2 * height and x1 - x0 > height / 5
    ]


def _pieces(ink: Image.Image, within: _Piece, height: int) -> Iterator[_Piece]:
    """Cut along every blank row and wide blank column, and again within each part."""
    across, down = (bytes(marks) for marks in ink.crop(within).getprojection())
    x, y = within[:2]
    rows = [row.span() for row in re.finditer(b"\1+", down) if len(row[0]) > height / 2]
    columns = [column.span() for column in re.finditer(b"\1(\0{0,%d}\1)*" % height, across)]
    if len(rows) > 1:
        columns = [(0, len(across))]
    for part in ((x + x0, y + y0, x + x1, y + y1) for y0, y1 in rows for x0, x1 in columns):
        yield from [part] if part == within else _pieces(ink, part, height)


def _read(image: Image.Image, pieces: list[_Piece], height: int, languages: str) -> Iterator[Word]:
    copies = [_COPIES if x1 - x0 < y1 - y0 else 1 for x0, y0, x1, y1 in pieces]
    cuttings = [_cutting(image, *cut) for cut in zip(pieces, copies, strict=True)]
    pitch = 5 * height // 2
    size = max(cutting.width for cutting in cuttings) + 2 * height, pitch * (len(pieces) + 1)
    sheet = Image.new("L", size, "white")
    for line, cutting in enumerate(cuttings):
        sheet.paste(cutting, (height, pitch * (line + 1) - cutting.height))
    lines = defaultdict(list)
    for word in tesseract.words(sheet, languages, as_one_block=True):
        lines[boxes.centre(word.box)[1] // pitch].append(word)
    for line, (piece, count) in enumerate(zip(pieces, copies, strict=True)):
        text = " ".join(word.text for word in lines[line])
        is_sure = all(word.is_legible for word in lines[line])
        if count > 1:
            is_sure = len(text) == count and text[0] == text[-1] and text[0] not in _STUBS
            text = text[:1]
        if is_sure and prose.letters(text):
            yield Word(text, piece, is_legible=True, paragraph=("stray", str(line)), line="")


def _cutting(image: Image.Image, piece: _Piece, copies: int) -> Image.Image:
    x0, y0, x1, y1 = piece
    own = image.crop((max(0, x0 - 1), max(0, y0 - 1), x1 + 1, y1 + 1))
    advance = own.width + own.height // 8
    cutting = Image.new("L", (advance * copies, own.height), "white")
    for copy in range(copies):
        cutting.paste(own, (advance * copy, 0))
    return cutting


def _insert(stray: Word, words: list[Word]) -> None:
    """Into the line that it is level with, or else as a paragraph after the last one above it."""
    x, y = boxes.centre(stray.box)
    if level := [i for i, word in enumerate(words) if word.box[1] <= y <= word.box[3]]:
        index = min(level, key=lambda i: _distance(words[i].box, x))
        beside = words[index]
        joined = replace(stray, paragraph=beside.paragraph, line=beside.line)
        words.insert(index + (beside.box[0] < x), joined)
    else:
        above = {word.paragraph for word in words if word.box[3] < y}
        ends = (i + 1 for i, word in enumerate(words) if word.paragraph in above)
        words.insert(max(ends, default=0), stray)


def _distance(box: Box, x: float) -> float:
    return max(box[0] - x, x - box[2])
