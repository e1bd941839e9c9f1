"""Cut pieces out of a page, and read them set under each other as the lines of one sheet."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from PIL import Image

from docflow.model import geometry
from docflow.reading.ocr import tesseract
from docflow.reading.ocr.words import Word

Piece = tuple[int, int, int, int]

_INK = 150
_MARGIN = 16
_SHEET_HEIGHT = 16_000
_COPIES = 3
"""A character is read far better in a row of its like than alone, and the readings must agree."""
_STUBS = "Iil|"
"""What the remains of a rule are read as."""


def ink_of(image: Image.Image) -> Image.Image:
    return image.point(lambda shade: 255 * (shade < _INK))


def stretches(marks: Sequence[int], bridge: int = 0) -> list[tuple[int, int]]:
    """Where a projection is marked, with no gap of more than `bridge`."""
    return [found.span() for found in re.finditer(b"\1(\0{0,%d}\1)*" % bridge, bytes(marks))]


def pieces(ink: Image.Image, within: Piece, size: int) -> Iterator[Piece]:
    """Cut along blank rows, and blank columns wider than `size`. Slivers are left out."""
    across, down = ink.crop(within).getprojection()
    rows = [(top, bottom) for top, bottom in stretches(down) if bottom - top > size / 2]
    columns = [(0, len(across))] if len(rows) > 1 else stretches(across, size)
    x, y = within[:2]
    for part in ((x + x0, y + y0, x + x1, y + y1) for y0, y1 in rows for x0, x1 in columns):
        yield from [part] if part == within else pieces(ink, part, size)


def read(image: Image.Image, wanted: Sequence[Piece], languages: str) -> Iterator[list[Word]]:
    """Each piece's words, with their boxes on the image."""
    sheet_numbers = (y // _SHEET_HEIGHT for y in accumulate(map(_pitch, wanted)))
    for _, sheet in groupby(wanted, lambda _: next(sheet_numbers)):
        yield from _read_sheet(image, list(sheet), languages)


def _read_sheet(image: Image.Image, wanted: list[Piece], languages: str) -> Iterator[list[Word]]:
    cuttings = [_cutting(image, piece) for piece in wanted]
    tops = list(accumulate(map(_pitch, wanted), initial=0))
    sheet = Image.new("L", (max(c.width for c in cuttings) + 2 * _MARGIN, tops[-1]), "white")
    for cutting, top in zip(cuttings, tops, strict=False):
        sheet.paste(cutting, (_MARGIN, top + _MARGIN))
    found: list[list[Word]] = [[] for _ in wanted]
    for word in tesseract.words(sheet, languages, as_one_block=True):
        found[bisect(tops, geometry.centre(word.box)[1]) - 1].append(word)
    for piece, top, words in zip(wanted, tops, found, strict=False):
        if _is_lone(piece):
            yield _agreed(words, piece)
        else:
            yield [_moved(word, piece[0] - _MARGIN, piece[1] - top - _MARGIN) for word in words]


def _pitch(piece: Piece) -> int:
    return piece[3] - piece[1] + 2 * _MARGIN


def _is_lone(piece: Piece) -> bool:
    return piece[2] - piece[0] < 0.85 * (piece[3] - piece[1])


def _cutting(image: Image.Image, piece: Piece) -> Image.Image:
    x0, y0, x1, y1 = piece
    with_fringe = (
        max(0, x0 - 1),
        max(0, y0 - 1),
        min(image.width, x1 + 1),
        min(image.height, y1 + 1),
    )
    own = image.crop(with_fringe)
    copies, advance = _COPIES if _is_lone(piece) else 1, own.width + own.height // 8
    cutting = Image.new("L", (advance * copies, own.height), "white")
    for copy in range(copies):
        cutting.paste(own, (advance * copy, 0))
    return cutting


def _agreed(words: list[Word], piece: Piece) -> list[Word]:
    text = "".join(word.text for word in words)
    first = text[: max(1, len(text) // _COPIES)]
    if first in _STUBS:
        return []
    is_agreed = len(text) == _COPIES * len(first) and text.endswith(first)
    return [replace(words[0], text=first, box=piece, is_legible=is_agreed)]


def _moved(word: Word, x: int, y: int) -> Word:
    x0, y0, x1, y1 = word.box
    return replace(word, box=(x0 + x, y0 + y, x1 + x, y1 + y))
