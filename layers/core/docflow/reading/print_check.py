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

_TOP_PARTS = 4
_TOP_WIDTH_PX = 200
_MIN_PHOTOGRAPH_PNG_BYTES_PER_PIXEL = 0.5
_SAMPLE_SIZE_PX = 96, 96
_FLAT_LEVELS, _MIN_FLAT_SHARE = 8, 0.25
_PAPER_LEVELS, _MIN_PAPER_SHARE = 32, 0.4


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
        factor = _reduction(file, _WORKING_PIXELS)
        file.draft("L", (file.width // factor + 1, file.height // factor + 1))
        image = bitmaps.to_grey(bitmaps.upright(file))
        image = image.reduce(_reduction(image, _WORKING_PIXELS))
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
    found = _measure_best(image.reduce(_reduction(image, _WORKING_PIXELS)))
    if not found.is_prose:
        reduced = image.reduce(_reduction(image, _SIDEWAYS_PIXELS))
        sideways = _measure_best(reduced.transpose(Image.Transpose.TRANSPOSE))
        if sideways.share >= _MIN_SIDEWAYS_TEXT_SHARE and sideways.letters > found.letters:
            found = sideways
    return found if found.letters >= least and found.is_text else None


def count_letters(image: Image.Image) -> float:
    """Estimate the letters in a greyscale image, however few they are, level or sideways."""
    reduced = image.reduce(_reduction(image, _WORKING_PIXELS))
    turned = reduced.transpose(Image.Transpose.TRANSPOSE)
    return max(_measure_best(reduced).letters, _measure_best(turned).letters)


def _reduction(image: Image.Image, least_pixels: int) -> int:
    return max(1, int((image.width * image.height / least_pixels) ** 0.5))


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
    """Whether the top of the picture has no plain background. The rest is not decoded."""
    if not (shortened := _with_height(file, data, file.height // _TOP_PARTS + 1)):
        return False
    with open_bitmap(shortened) as top:
        top.draft("L", (_TOP_WIDTH_PX, 1))
        return _commonest_share(top, _FLAT_LEVELS) < _MIN_FLAT_SHARE


def _has_plain_background(image: Image.Image) -> bool:
    """Whether much of the picture is flat, as a screen is, or even, as paper is."""
    return (
        _commonest_share(image, _FLAT_LEVELS) >= _MIN_FLAT_SHARE
        or _commonest_share(image, _PAPER_LEVELS) >= _MIN_PAPER_SHARE
    )


def _commonest_share(image: Image.Image, levels: int) -> float:
    """Return the largest share of the pixels that lie within so many grey levels."""
    sample = image.resize(_SAMPLE_SIZE_PX, Image.Resampling.NEAREST).convert("L")
    below = [0, *accumulate(sample.histogram())]
    return max(high - low for low, high in zip(below, below[levels:], strict=False)) / below[-1]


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
