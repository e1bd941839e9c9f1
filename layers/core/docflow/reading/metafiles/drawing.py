"""The words and rules that a metafile draws, and the state of the device that it draws them on.

A point is a complex number, x + yj. On the device, y grows downwards.
"""

import cmath
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

from docflow.model.geometry import Box
from docflow.text.symbol_fonts import map_symbol_font

ISOTROPIC, ANISOTROPIC = 7, 8
BASELINE, RIGHT, CENTRE = 24, 2, 6
"""Text alignment flags. With none, a text's reference point is its top left corner."""
_BOTTOM, _FROM_POSITION = 8, 1
_ASCENT_EM, _DESCENT_EM = 0.9, 0.2
_EM_PER_CELL_HEIGHT = 0.87
_MILLIMETRES_PER_UNIT = {2: 0.1, 3: 0.01, 4: 0.254, 5: 0.0254, 6: 25.4 / 1440}
_CODE_PAGES = {77: "mac-roman", 128: "cp932", 129: "cp949", 130: "johab", 134: "gbk", 136: "cp950"}
_CODE_PAGES |= {161: "cp1253", 162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256"}
_CODE_PAGES |= {
    2: "latin-1",
    186: "cp1257",
    204: "cp1251",
    222: "cp874",
    238: "cp1250",
    255: "cp437",
}
_WIDTHS_EM = dict.fromkeys(" !',./:;I[]fijlt|", 0.27) | dict.fromkeys("()-r", 0.33)
_WIDTHS_EM |= dict.fromkeys("%@MWm", 0.87) | {"w": 0.72}
_MAX_RULES, _MAX_RULE_POINTS, _MIN_RULE_ASPECT = 5000, 8, 8
_MAX_EXTENT = 2**40
_WORD = re.compile(r"[^\s\0-\x1f]+")


class Matrix(NamedTuple):
    """An affine transform, as the images of the two unit vectors and of the origin."""

    x_axis: complex = 1
    y_axis: complex = 1j
    origin: complex = 0

    @classmethod
    def of(cls, values: Sequence[float]) -> "Matrix":
        """Return the matrix of six numbers, in the order in which metafiles store them."""
        return cls(*map(complex, values[::2], values[1::2]))

    def vector(self, step: complex) -> complex:
        return step.real * self.x_axis + step.imag * self.y_axis

    def point(self, point: complex) -> complex:
        return self.vector(point) + self.origin

    def then(self, other: "Matrix") -> "Matrix":
        return Matrix(
            other.vector(self.x_axis), other.vector(self.y_axis), other.point(self.origin)
        )


class Font(NamedTuple):
    """What a LOGFONT says. A negative height is that of an em, and a positive one of a line."""

    name: str = ""
    height: float = -12
    escapement: int = 0
    """Tenths of a degree, anticlockwise."""
    is_struck: bool = False
    charset: int = 0

    @property
    def em(self) -> float:
        return max(-self.height, self.height * _EM_PER_CELL_HEIGHT) or 12


class Word(NamedTuple):
    """Letters that one record draws together, and the start of their baseline on the device."""

    text: str
    start: complex
    direction: complex
    """A unit vector along the baseline."""
    width: float
    size: float
    is_struck: bool
    follows_space: bool
    """Whether a space was drawn right before it."""

    @property
    def centre(self) -> complex:
        return self.start + self.direction * complex(self.width / 2, -self.size / 3)


@dataclass
class Drawing:
    """What a metafile draws, in the device's coordinates."""

    frame: Box = (0, 0, 1, 1)
    """The edges of the picture."""
    words: list[Word] = field(default_factory=list)
    rules: list[tuple[complex, complex]] = field(default_factory=list)
    is_incomplete: bool = False
    """Whether it has text that is only numbers of glyphs, another metafile, or a damaged record."""
    _ends_in_space: bool = False

    def add_text(
        self, text: str, at: complex, advances: Sequence[float], font: Font, align: int, to: Matrix
    ) -> float:
        """Add the words of a string, and return its width before the transform `to`.

        `advances` has the characters' widths. Those that it lacks are taken from a common font.
        """
        text = map_symbol_font(text, font.name)
        known = advances[: len(text)] if any(advances) else ()
        advances = [*known, *(_width_em(character) * font.em for character in text[len(known) :])]
        scale, size = abs(to.x_axis), abs(to.y_axis) * font.em
        offsets = [0, *accumulate(abs(advance) * scale for advance in advances)]
        if not (
            scale
            and size * _MAX_EXTENT > 1
            and abs(to.point(at)) + offsets[-1] + size < _MAX_EXTENT
        ):
            return 0
        direction = to.x_axis / scale * cmath.rect(1, -math.radians(font.escapement / 10))
        back = {RIGHT: 1, CENTRE: 0.5}.get(align & CENTRE, 0) * offsets[-1]
        down = {BASELINE: 0, _BOTTOM: -_DESCENT_EM}.get(align & BASELINE, _ASCENT_EM) * size
        origin = to.point(at) + direction * complex(-back, down)
        for word in _WORD.finditer(text):
            first, end = word.span()
            start, width = origin + direction * offsets[first], offsets[end] - offsets[first]
            follows_space = first > 0 or self._ends_in_space
            self.words.append(
                Word(word[0], start, direction, width, size, font.is_struck, follows_space)
            )
        self._ends_in_space = text[-1:].isspace()
        return offsets[-1] / scale

    def add_glyphs(self, glyphs: bytes) -> None:
        """Note text that is stored as a font's own numbers. Glyph 3 is the space in most fonts."""
        self._ends_in_space = True
        self.is_incomplete |= bool(glyphs.replace(b"\3\0", b""))


@dataclass
class State:
    """The part of a GDI device context that places text."""

    font: Font = field(default_factory=Font)
    align: int = 0
    position: complex = 0
    world: Matrix = field(default_factory=Matrix)
    map_mode: int = 1
    window_origin: complex = 0
    window_extent: complex = 1 + 1j
    viewport_origin: complex = 0
    viewport_extent: complex = 1 + 1j


@dataclass
class Device:
    """A GDI device context, on which both EMF and WMF records are played."""

    drawing: Drawing
    state: State = field(default_factory=State)
    pixels_per_millimetre: complex = 1 + 1j
    _saved: list[State] = field(default_factory=list)

    def save(self) -> None:
        self._saved.append(replace(self.state))

    def restore(self, level: int) -> None:
        """Go back to a saved state, counted from the first (1) or from the latest (-1)."""
        if 0 < abs(level) <= len(self._saved):
            index = level - (level > 0)
            self.state = self._saved[index]
            del self._saved[index:]

    def line_to(self, end: complex) -> None:
        self.stroke([self.state.position, end])
        self.state.position = end

    def stroke(self, points: Sequence[complex]) -> None:
        """Draw a line through the points, if it is simple enough to be a table's rule."""
        if len(points) <= _MAX_RULE_POINTS and len(self.drawing.rules) < _MAX_RULES:
            self.drawing.rules += pairwise(map(self._to_device().point, points))

    def stroke_rectangle(self, a: complex, b: complex) -> None:
        self.stroke([a, complex(b.real, a.imag), b, complex(a.real, b.imag), a])

    def fill(self, points: Sequence[complex]) -> None:
        """Fill the area between the points. Office draws a rule as a thin rectangle."""
        if 0 < len(points) <= _MAX_RULE_POINTS:
            xs, ys = sorted(p.real for p in points), sorted(p.imag for p in points)
            start, width, height = complex(xs[0], ys[0]), xs[-1] - xs[0], ys[-1] - ys[0]
            if min(width, height) * _MIN_RULE_ASPECT < max(width, height):
                self.stroke([start, start + (width if width > height else height * 1j)])

    def write(self, text: str, at: complex, advances: Sequence[float] = ()) -> None:
        state = self.state
        at = state.position if state.align & _FROM_POSITION else at
        width = self.drawing.add_text(
            text, at, advances, state.font, state.align, self._to_device()
        )
        state.position += width * (state.align & _FROM_POSITION)

    def write_ansi(self, data: bytes, at: complex, advances: Sequence[float] = ()) -> None:
        """Write text that is in the code page of the font's charset, with an advance per byte."""
        codec = _CODE_PAGES.get(self.state.font.charset, "cp1252")
        text = data.decode(codec, "replace")
        if advances and len(text) < len(data):
            ends = [0, *accumulate(len(character.encode(codec, "replace")) for character in text)]
            advances = [sum(advances[ends[i] : ends[i + 1]]) for i in range(len(text))]
        self.write(text, at, advances)

    def _to_device(self) -> Matrix:
        state, x, y = self.state, 1.0, 1.0
        if unit := _MILLIMETRES_PER_UNIT.get(state.map_mode):
            x, y = unit * self.pixels_per_millimetre.real, -unit * self.pixels_per_millimetre.imag
        elif state.map_mode in (ISOTROPIC, ANISOTROPIC):
            x = state.viewport_extent.real / (state.window_extent.real or 1)
            y = state.viewport_extent.imag / (state.window_extent.imag or 1)
        if state.map_mode == ISOTROPIC:
            x, y = (math.copysign(min(abs(x), abs(y)), factor) for factor in (x, y))
        from_window = Matrix(origin=-state.window_origin)
        return state.world.then(from_window).then(Matrix(x, y * 1j, state.viewport_origin))


def _width_em(character: str) -> float:
    if east_asian_width(character) in "WF":
        return 1
    return _WIDTHS_EM.get(character, 0.68 if character.isupper() else 0.55)
