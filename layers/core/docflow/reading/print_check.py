"""Tell a picture of text from a photograph, a logo or a chart, in milliseconds and without OCR.

The picture is cut into narrow columns, and the strokes that each row of a column crosses are
counted. A piece of a line of text is a few rows rich in strokes, between rows that have none. It
does not matter whether the text is dark or light. Large text is found in a reduced copy.
"""

import re
import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from operator import sub
from typing import NamedTuple

from PIL import Image, ImageChops

from docflow.model.geometry import Box
from docflow.reading import bitmaps
from docflow.reading.pictures import open_bitmap

_WORKING_PIXELS = 1_000_000
"""A picture is reduced to no fewer pixels than this, so that a screenshot's text stays legible."""
_SIDEWAYS_PIXELS = 400_000
"""Sideways print is rare, so less time is given to finding it."""
_COLUMN_PX = 48
_FRAME_PX = 8
"""Strokes this near the left or the right edge are a border, and are not counted."""
_MIN_STROKE_CONTRAST_LEVELS = 40
_STROKE_LEVELS = [255 * (level > _MIN_STROKE_CONTRAST_LEVELS) for level in range(256)]
_STROKE_COUNTS = bytes(round(level * _COLUMN_PX / 255) for level in range(256))
"""The strokes in a row of a column, by the mean level of its pixels."""
_ROW_KINDS = b"  ." + b"#" * 253
"""By its strokes, a row is clear but for a rule, or crosses ascenders, or crosses whole letters."""
_PIECE = re.compile(rb"(?<= )\.{0,8}(#[#.]{2,22}#)\.{0,8}(?= )")
_STROKES_PER_LETTER = 1.6
_MIN_FULL_ROW_LETTERS = 8

_MAX_LABEL_LETTERS = 20
_MAX_LOGO_LETTERS = 60
"""A logo may have a name of several words, and a motto."""
_MAX_LOGO_SIDE_PT = 250
_MAX_SMALL_LOGO_LETTERS, _MAX_SMALL_LOGO_SIDE_PX = 35, 700
_MIN_TEXT_SHARE = 0.68
"""A chart's labels have less of its strokes."""
_MIN_PROSE_TEXT_SHARE, _MIN_PROSE_RUNNING_SHARE = 0.8, 0.5
_MIN_RUNNING_LETTERS = 150
"""This much text in long lines is worth reading, whatever else the picture shows."""
_MIN_SCREEN_TEXT_SHARE, _MIN_SCREEN_RUNNING_LETTERS = 0.5, 70
"""A screenshot has as many frames as a chart has, but more sentences."""
_MIN_SIDEWAYS_TEXT_SHARE = 0.6
"""Seen from the side, a chart's bars and grid lines resemble a table."""
_MIN_TABLE_TEXT_SHARE = 0.38
_MIN_TABLE_FULL_ROW_SHARE = 0.22
"""A table's rules take many strokes, but unlike a chart it has text across much of its height."""
_MIN_SHEET_RUNNING_LETTERS = 50
"""In a photograph of a sheet of paper, its surroundings may have most of the strokes."""

_WHOLE, _UPPER_HALF = (0, 0, 1, 1), (0, 0, 1, 0.5)
_MIDDLE, _MIDDLE_OF_HALF = (0.42, 0.38, 0.58, 0.5), (0.42, 0.76, 0.58, 1)
"""Where a sheet of paper is looked for: in shares of a picture, and of its upper half."""
_HALF_WIDTH_PX = 200
_MIN_PHOTOGRAPH_PNG_BYTES_PER_PIXEL = 0.5
_SAMPLE_SIZE_PX = 96, 96
_FLAT_LEVELS, _MIN_FLAT_SHARE = 8, 0.25
_PAPER_LEVELS, _MIN_PAPER_SHARE = 32, 0.4
_SHEET_LEVELS, _MIN_SHEET_SHARE, _MIN_SHEET_LEVEL, _MAX_GLARE_SHARE = 48, 0.6, 80, 0.05


class Print(NamedTuple):
    """How much of a picture looks like text. All of it is estimated."""

    letters: float = 0
    running_letters: float = 0
    """The letters that are inside lines of several words."""
    share: float = 0
    """The share of the picture's strokes that are in letters."""
    full_row_share: float = 0
    """Of the rows of pixels that cross any stroke, the share that cross a word or two."""
    letter_size: float = 0
    """The height of a small letter, as a share of the picture's longer side."""

    @property
    def is_prose(self) -> bool:
        """Whether it is surely print: little else but lines of several words."""
        is_running = self.running_letters >= _MIN_PROSE_RUNNING_SHARE * self.letters
        return is_running and self.share >= _MIN_PROSE_TEXT_SHARE

    @property
    def is_text(self) -> bool:
        """Whether it is prose, a screen or a table, and not a figure with labels."""
        share, running = self.share, self.running_letters
        return (
            share >= _MIN_TEXT_SHARE
            or running >= _MIN_RUNNING_LETTERS
            or (share >= _MIN_SCREEN_TEXT_SHARE and running >= _MIN_SCREEN_RUNNING_LETTERS)
            or (share >= _MIN_TABLE_TEXT_SHARE and self.full_row_share >= _MIN_TABLE_FULL_ROW_SHARE)
        )


class _Piece(NamedTuple):
    """The part of a line of text that is in one column."""

    column: int
    rows: range
    strokes: int

    @property
    def letters(self) -> float:
        return self.strokes / len(self.rows) / _STROKES_PER_LETTER


def preview(data: bytes) -> Image.Image | None:
    """Decode a bitmap in grey, large enough for `find_print`. Return None for a photograph."""
    with open_bitmap(data) as file:
        if _starts_as_photograph(file, data):
            return None
        _draft(file, _WORKING_PIXELS)
        image = _reduced(bitmaps.to_grey(bitmaps.upright(file)), _WORKING_PIXELS)
    return image if _has_plain_background(image) else None


def least_letters(side_px: int, box: Box | None = None, *, is_margin: bool = False) -> int:
    """Return how many letters tell a picture of this size and place from a logo or a label."""
    if is_margin or (box and max(box[2] - box[0], box[3] - box[1]) < _MAX_LOGO_SIDE_PT):
        return _MAX_LOGO_LETTERS
    return _MAX_SMALL_LOGO_LETTERS if side_px < _MAX_SMALL_LOGO_SIDE_PX else _MAX_LABEL_LETTERS


def find_print(image: Image.Image, least: int = 1) -> Print | None:
    """Measure the text in a greyscale image, level or sideways.

    Return None unless it is a picture of text, with at least so many letters.
    """
    found = _measure_best(_reduced(image, _WORKING_PIXELS))
    if not found.is_prose:
        reduced = _reduced(image, _SIDEWAYS_PIXELS)
        sideways = _measure_best(reduced.transpose(Image.Transpose.TRANSPOSE))
        if sideways.share >= _MIN_SIDEWAYS_TEXT_SHARE and sideways.letters > found.letters:
            found = sideways
    is_text = found.is_text or (
        found.running_letters >= _MIN_SHEET_RUNNING_LETTERS
        and _is_paper(image, _MIDDLE)
        and not _is_flat(image, _WHOLE)
    )
    return found if found.letters >= least and is_text else None


def count_letters(image: Image.Image) -> float:
    """Estimate the letters in a greyscale image, however few they are, level or sideways."""
    reduced = _reduced(image, _WORKING_PIXELS)
    turned = reduced.transpose(Image.Transpose.TRANSPOSE)
    return max(_measure_best(reduced).letters, _measure_best(turned).letters)


def _draft(file: Image.Image, least_pixels: int) -> None:
    """Have a JPEG decoded in grey, and no larger than is needed."""
    factor = _reduction(file, least_pixels)
    file.draft("L", (file.width // factor + 1, file.height // factor + 1))


def _reduction(image: Image.Image, least_pixels: int) -> int:
    return max(1, int((image.width * image.height / least_pixels) ** 0.5))


def _reduced(image: Image.Image, least_pixels: int) -> Image.Image:
    factor = _reduction(image, least_pixels)
    return image.reduce(factor) if factor > 1 else image


def _measure_best(image: Image.Image) -> Print:
    """Measure the image at the scale that shows the most letters."""
    best = Print()
    for found in map(_measure, _halvings(image)):
        if found.letters < best.letters / 2:
            break
        best = max(best, found)
    return best


def _halvings(image: Image.Image) -> Iterator[Image.Image]:
    while image.width >= 2 * _COLUMN_PX:
        yield image
        image = image.reduce(2)


def _measure(image: Image.Image) -> Print:
    """Measure the text whose small letters are 4 to 24 pixels high."""
    lighter = ImageChops.subtract(image, ImageChops.offset(image, 2, 0)).point(_STROKE_LEVELS)
    edges = ImageChops.subtract(lighter, ImageChops.offset(lighter, 1, 0))
    inside = edges.crop((_FRAME_PX, 0, image.width - _FRAME_PX, image.height))
    whole_columns = 0, 0, inside.width + -inside.width % _COLUMN_PX, image.height
    columns = inside.crop(whole_columns).reduce((_COLUMN_PX, 1))
    counts = columns.transpose(Image.Transpose.TRANSPOSE).tobytes().translate(_STROKE_COUNTS)
    pieces = []
    for match in _PIECE.finditer(counts.translate(_ROW_KINDS)):
        start, end = match.span(1)
        column, top = divmod(start, image.height)
        pieces.append(_Piece(column, range(top, top + end - start), sum(counts[start:end])))
    if not pieces:
        return Print()
    taken = {(piece.column, row) for piece in pieces for row in piece.rows}
    letters_by_row: Counter[int] = Counter()
    running = 0.0
    for piece in pieces:
        letters_by_row.update(dict.fromkeys(piece.rows, piece.letters))
        middle = piece.rows[len(piece.rows) // 2]
        running += piece.letters * ({(piece.column + side, middle) for side in (-1, 1)} <= taken)
    full_rows = sum(letters >= _MIN_FULL_ROW_LETTERS for letters in letters_by_row.values())
    return Print(
        sum(piece.letters for piece in pieces),
        running,
        sum(piece.strokes for piece in pieces) / sum(counts),
        full_rows / sum(columns.getprojection()[1]),
        sorted(len(piece.rows) for piece in pieces)[len(pieces) // 2] / max(image.size),
    )


def _starts_as_photograph(file: Image.Image, data: bytes) -> bool:
    """Whether the picture has no plain top, and no print in its middle. Only half is decoded."""
    if not (shortened := _with_height(file, data, file.height // 2 + 1)):
        return False
    with open_bitmap(shortened) as half:
        half.draft("L", (_HALF_WIDTH_PX, 1))
        if _is_flat(half, _UPPER_HALF):
            return False
        if not _is_paper(half, _MIDDLE_OF_HALF):
            return True
    with open_bitmap(shortened) as half:  # A wall or a face is as even as paper is.
        _draft(half, _WORKING_PIXELS // 2)
        middle = half.crop((half.width // 4, half.height // 2, half.width * 3 // 4, half.height))
    return count_letters(bitmaps.to_grey(middle)) < _MAX_LABEL_LETTERS


def _has_plain_background(image: Image.Image) -> bool:
    """Whether much of the picture is flat, as a screen is, or even, as paper is."""
    return (
        _is_flat(image, _WHOLE)
        or _commonest(_histogram(image, _WHOLE), _PAPER_LEVELS)[0] >= _MIN_PAPER_SHARE
        or _is_paper(image, _MIDDLE)
    )


def _is_flat(image: Image.Image, part: Box) -> bool:
    return _commonest(_histogram(image, part), _FLAT_LEVELS)[0] >= _MIN_FLAT_SHARE


def _is_paper(image: Image.Image, part: Box) -> bool:
    """Whether most of a part is of one light shade, and next to nothing in it is lighter."""
    counts = _histogram(image, part)
    share, level = _commonest(counts, _SHEET_LEVELS)
    is_lightest = sum(counts[level + _SHEET_LEVELS :]) <= _MAX_GLARE_SHARE * sum(counts)
    return share >= _MIN_SHEET_SHARE and level >= _MIN_SHEET_LEVEL and is_lightest


def _histogram(image: Image.Image, part: Box) -> list[int]:
    """Count the grey levels in a sample of a part, which is in shares of the width and height."""
    width, height = image.size
    box = part[0] * width, part[1] * height, part[2] * width, part[3] * height
    return image.resize(_SAMPLE_SIZE_PX, Image.Resampling.NEAREST, box).convert("L").histogram()


def _commonest(counts: list[int], levels: int) -> tuple[float, int]:
    """Return the largest share of the pixels within so many grey levels, and the first of those."""
    below = [0, *accumulate(counts)]
    within = list(map(sub, below[levels:], below))
    return max(within) / below[-1], within.index(max(within))


def _with_height(file: Image.Image, data: bytes, height: int) -> bytes | None:
    """Change the height in the header of what may be a photograph, so that decoding ends there."""
    if file.format in ("JPEG", "MPO"):
        old, new = (struct.pack(">BHH", 8, rows, file.width) for rows in (file.height, height))
        return data.replace(old, new, 1)
    is_dense = len(data) > _MIN_PHOTOGRAPH_PNG_BYTES_PER_PIXEL * file.width * file.height
    if file.format != "PNG" or not is_dense or file.info.get("interlace"):
        return None
    header = b"IHDR" + struct.pack(">II", file.width, height) + data[24:29]
    return b"".join((data[:12], header, struct.pack(">I", zlib.crc32(header)), data[33:]))
