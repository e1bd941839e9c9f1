"""Play the EMF+ records (MS-EMFPLUS) that bear on text. They lie inside an EMF file's comments."""

import cmath
import math
from struct import unpack_from
from typing import NamedTuple

from docflow.reading.metafiles.drawing import BASELINE, CENTRE, RIGHT, Drawing, Font, Matrix

_IMAGE_OBJECT, _FONT_OBJECT, _FORMAT_OBJECT = 5, 6, 7
_METAFILE_IMAGE = b"\x10\xc0\xdb\x02\0\0\0"
"""The end of an object's version, and the type of an image that is a metafile."""
_STRIKEOUT, _POST_MULTIPLY = 8, 0x2000
_IS_UNICODE, _HAS_ONE_POSITION = 1, 4
_UNITS_PER_INCH = {3: 72, 4: 1, 5: 300, 6: 25.4}
_LINE_HEIGHT_EM = 1.2


class _Transforms(NamedTuple):
    world: Matrix = Matrix()
    container: Matrix = Matrix()
    page_scale: float = 1


class PlusPlayer:
    """Collects the text of an EMF file's EMF+ comments, which are to be played in order."""

    def __init__(self) -> None:
        self.drawing = Drawing()
        self.is_dual = False
        """Whether the file's EMF records draw the same picture again."""
        self._dpi = 96
        self._fonts: dict[int, tuple[Font, int]] = {}
        self._alignments: dict[int, tuple[int, int]] = {}
        self._now = _Transforms()
        self._saved: dict[bytes, _Transforms] = {}

    def play(self, comment: bytes) -> None:
        start = 0
        while start + 12 <= len(comment):
            kind, flags, size = unpack_from("<HHI", comment, start)
            self._play_record(kind, flags, comment[start + 12 : start + size])
            start += max(size, 12)

    def _play_record(self, kind: int, flags: int, data: bytes) -> None:
        match kind:
            case 0x4001:  # Header
                self.is_dual, self._dpi = bool(flags & 1), unpack_from("<I", data, 8)[0]
            case 0x4008 if flags >> 8 == _FONT_OBJECT:
                size, unit, style, length = unpack_from("<4xfII4xI", data)
                name = data[24 : 24 + 2 * length].decode("utf-16le", "replace")
                self._fonts[flags & 0xFF] = Font(name, -size, 0, bool(style & _STRIKEOUT)), unit
            case 0x4008 if flags >> 8 == _FORMAT_OBJECT:
                self._alignments[flags & 0xFF] = unpack_from("<II", data, 12)
            case 0x4008 if flags >> 8 & 0x7F == _IMAGE_OBJECT:
                self.drawing.is_incomplete |= _METAFILE_IMAGE in data[:12]
            case 0x401C:
                self._draw_string(self._font(flags), data)
            case 0x4036:
                self._draw_driver_string(self._font(flags), data)
            case _:
                self._transform(kind, flags, data)

    def _transform(self, kind: int, flags: int, data: bytes) -> None:
        match kind:
            case 0x4025:  # Save
                self._saved[data[:4]] = self._now
            case 0x4027 | 0x4028:  # BeginContainer, with and without rectangles
                self._saved[data[-4:]] = self._now
                inner = _between(unpack_from("<8f", data)) if kind == 0x4027 else Matrix()
                self._now = _Transforms(container=inner.then(self._to_device()))
            case 0x4026 | 0x4029:  # Restore, EndContainer
                self._now = self._saved.get(data[:4], self._now)
            case 0x402A | 0x402B:  # SetWorldTransform, ResetWorldTransform
                world = Matrix.of(unpack_from("<6f", data)) if kind == 0x402A else Matrix()
                self._now = self._now._replace(world=world)
            case 0x402C | 0x402D | 0x402E | 0x402F:
                change, world = _change(kind, data), self._now.world
                world = world.then(change) if flags & _POST_MULTIPLY else change.then(world)
                self._now = self._now._replace(world=world)
            case 0x4030:  # SetPageTransform. LibreOffice leaves its scale out.
                scale = (unpack_from("<f", data)[0] if data else 1) * self._pixels_per(flags & 0xFF)
                self._now = self._now._replace(page_scale=scale)

    def _draw_string(self, font: Font, data: bytes) -> None:
        """Draw a string in a rectangle. Its lines are those that it has breaks for."""
        string_format, length, x, y, width, height = unpack_from("<4xII4f", data)
        across, down = self._alignments.get(string_format, (0, 0))
        lines = data[28 : 28 + 2 * length].decode("utf-16le", "replace").splitlines()
        step = font.em * _LINE_HEIGHT_EM
        start = complex(x + width * across / 2, y + (height - step * len(lines)) * down / 2)
        align = {1: CENTRE, 2: RIGHT}.get(across, 0)
        for index, line in enumerate(lines):
            self.drawing.add_text(
                line, start + index * step * 1j, (), font, align, self._to_device()
            )

    def _draw_driver_string(self, font: Font, data: bytes) -> None:
        """Draw a string whose characters each have a position."""
        options, has_matrix, count = unpack_from("<4x3I", data)
        glyphs = data[16 : 16 + 2 * count]
        if not (options & _IS_UNICODE and count):
            self.drawing.add_glyphs(glyphs)
            return
        text, to_device = glyphs.decode("utf-16le", "replace"), self._to_device()
        stored = 1 if options & _HAS_ONE_POSITION else count
        numbers = unpack_from(f"<{2 * stored + 6 * bool(has_matrix)}f", data, 16 + 2 * count)
        if has_matrix:
            to_device = Matrix.of(numbers[-6:]).then(to_device)
        xs, ys = numbers[: 2 * stored : 2], numbers[1 : 2 * stored : 2]
        starts = [i for i in range(stored) if i == 0 or ys[i] != ys[i - 1] or xs[i] < xs[i - 1]]
        for start, end in zip(starts, [*starts[1:], count], strict=True):
            advances = [xs[i + 1] - xs[i] for i in range(start, min(end, stored) - 1)]
            at = complex(xs[start], ys[start])
            self.drawing.add_text(text[start:end], at, advances, font, BASELINE, to_device)

    def _font(self, flags: int) -> Font:
        """Return the font that a record names, with its size in the units of the page."""
        font, unit = self._fonts.get(flags & 0xFF, (Font(), 0))
        scale = self._pixels_per(unit) / (self._now.page_scale or 1) if unit else 1
        return font._replace(height=font.height * scale)

    def _pixels_per(self, unit: int) -> float:
        return self._dpi / _UNITS_PER_INCH[unit] if unit in _UNITS_PER_INCH else 1

    def _to_device(self) -> Matrix:
        world, container, scale = self._now
        return world.then(Matrix(scale, scale * 1j)).then(container)


def _change(kind: int, data: bytes) -> Matrix:
    """Return the matrix of a record that multiplies, translates, scales or rotates."""
    if kind == 0x402C:
        return Matrix.of(unpack_from("<6f", data))
    if kind == 0x402F:
        turn = cmath.rect(1, math.radians(unpack_from("<f", data)[0] % 360))
        return Matrix(turn, turn * 1j)
    x, y = unpack_from("<2f", data)
    return Matrix(origin=complex(x, y)) if kind == 0x402D else Matrix(x, y * 1j)


def _between(rectangles: tuple[float, ...]) -> Matrix:
    """Return the transform onto the first of two rectangles from the second."""
    x, y, width, height, from_x, from_y, from_width, from_height = rectangles
    onto = Matrix(width / (from_width or 1), height / (from_height or 1) * 1j, complex(x, y))
    return Matrix(origin=-complex(from_x, from_y)).then(onto)
