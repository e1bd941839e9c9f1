"""Read check boxes as ☐ or ☒, whether the box and its tick are drawn as paths or as glyphs."""

import re
from collections import Counter
from collections.abc import Iterator

from docflow.layout.page import Graphics, VectorShape
from docflow.layout.tables.rules import Rule
from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.pdf.glyphs import GlyphRun, RowIndex

_SIDES_PT = 5, 22
_SIDES_EM = 0.55, 2.2
_MIN_LONE_SIDE_PT = 6.5
_MAX_ASPECT_RATIO = 1.15
_MAX_EXACT_ERROR_PT = 0.4
_TICK_SIZE_RATIOS = 0.3, 1.8
_MAX_DOT_SIZE_RATIO = 0.8
_LABEL_HEIGHTS_EM, _INSIDE_HEIGHTS_EM = (0, 0.75), (-0.2, 0.9)
_MAX_LABEL_GAP_EM = 60
_MAX_LONE_LABEL_GAP_SIDES = 2
_MIN_LIGHT_LEVEL, _MAX_DARK_LEVEL = 0xE0, 0x40
_MAX_SMALL_SHAPES = 600
"""A page with more is a chart or a drawing."""

_EMPTY_BOXES = "☐□❏❐❑❒◻⬜"
_TICKS = frozenset("xX×✓✔✗✘✕✖√")
_BOX_GLYPH = re.compile(f"[☒☑{_EMPTY_BOXES}]")


def read_check_boxes(runs: list[GlyphRun], graphics: Graphics) -> tuple[list[GlyphRun], Graphics]:
    """Return the glyph runs with one more for each drawn box, and none for a tick in a box.

    The graphics are returned without the boxes' sides, which are no rules of a table.
    """
    limit = _SIDES_PT[1] * _TICK_SIZE_RATIOS[1]
    small = [
        s
        for s in graphics.shapes
        if s.thickness > 1 and max(s.box[2] - s.box[0], s.box[3] - s.box[1]) < limit
    ]
    with_boxes = [
        run for run in runs if not (text := run.text).isascii() and _BOX_GLYPH.search(text)
    ]
    if not (small or with_boxes):
        return runs, graphics
    reader = _BoxReader(runs, small if len(small) <= _MAX_SMALL_SHAPES else [])
    glyphs = [
        (run, at)
        for run in with_boxes
        for at, text in enumerate(run.texts)
        if _BOX_GLYPH.fullmatch(text)
    ]
    for run, at in glyphs:
        if run.texts[at] in _EMPTY_BOXES and reader.is_ticked(run.box(at, at + 1)):
            run.texts[at] = "☒"
    reader.boxes += [run.box(at, at + 1) for run, at in glyphs]
    drawn = [*reader.read_drawn(), *reader.read_signs()]
    if drawn:
        outside = [line for line in graphics.lines if not reader.is_in_box(line[:4])]
        graphics = graphics._replace(lines=outside)
    # A square glyph may be a bullet, unless the page has a ticked box.
    if any(run.texts[at] in "☒☑" for run, at in [*glyphs, *((run, 0) for run in drawn)]):
        for run, at in glyphs:
            run.texts[at] = "☐" if run.texts[at] in _EMPTY_BOXES else run.texts[at]
    kept = [run for run in runs if run not in reader.typed_ticks]
    return kept + drawn, graphics


class _BoxReader:
    def __init__(self, runs: list[GlyphRun], shapes: list[VectorShape]) -> None:
        self._index, self._shapes = RowIndex(runs), shapes
        self._squares = list(filter(_is_square, shapes))
        self._letters = [run for run in runs if run.text in _TICKS]
        self.boxes: list[Box] = []
        """The places of the boxes and ticks that have been read."""
        self.typed_ticks: set[GlyphRun] = set()
        """The glyph runs that have been read as the tick of a box."""

    def is_ticked(self, box: Box) -> bool:
        typed = self._find_typed_ticks(box)
        self.typed_ticks.update(typed)
        return bool(typed) or any(_is_tick(shape, box) for shape in self._shapes)

    def is_in_box(self, inner: Box) -> bool:
        return any(
            geometry.contains(around := (x0 - 1, y0 - 1, x1 + 1, y1 + 1), *inner[:2])
            and geometry.contains(around, *inner[2:])
            for x0, y0, x1, y1 in self.boxes
        )

    def read_signs(self) -> Iterator[GlyphRun]:
        """Yield each tick that is drawn with no box, and each cross if there is such a tick."""
        signs = [
            (shape, label)
            for shape in self._shapes
            if shape.sign
            and not any(geometry.intersects(shape.box, box) for box in self.boxes)
            and (label := self._find_label(shape.box))
        ]
        for shape, label in signs if any(shape.sign == "✓" for shape, _ in signs) else ():
            self.boxes.append(shape.box)
            yield GlyphRun.from_text(shape.sign, label.style, label.baseline, *shape.box[::2])

    def read_drawn(self) -> Iterator[GlyphRun]:
        """Yield a glyph for each square or circle that is a box, and has not been read yet."""
        found, taken = [], [*self.boxes]
        for shape in sorted(self._squares, key=lambda shape: -geometry.area(shape.box)):
            if any(geometry.intersects(shape.box, box) for box in taken) or self._adjoins_another(
                shape
            ):
                continue
            taken.append(shape.box)
            has_tick = bool(self._find_typed_ticks(shape.box)) or any(
                _is_tick(s, shape.box) for s in self._shapes
            )
            if (has_tick or _is_outline(shape) or _is_black(shape)) and (
                label := self._find_label(shape.box)
            ):
                found.append((shape, has_tick, label))
        # A box that is filled in is ticked. With no open box of its size, it is a bullet.
        sizes = Counter(
            round(s.thickness) for s, tick, _ in found if tick or not self._is_filled_in(s)
        )
        # Circles are bullets or markers, unless one is ticked. A lone shape may be an icon.
        are_radios = any(has_tick and not shape.line_count for shape, has_tick, _ in found)
        for shape, has_tick, label in found:
            is_filled_in = self._is_filled_in(shape) and not has_tick
            peers = sum(sizes[round(shape.thickness) + step] for step in (-1, 0, 1))
            has_peer = peers + is_filled_in > 1
            if (has_peer and (shape.line_count or are_radios)) or self._is_plain_box(shape):
                text = "☒" if self.is_ticked(shape.box) or is_filled_in else "☐"
                self.boxes.append(shape.box)
                yield GlyphRun.from_text(text, label.style, label.baseline, *shape.box[::2])

    def _is_filled_in(self, shape: VectorShape) -> bool:
        """Whether a shape is black all over. A border is often a black square under a white one."""
        return _is_black(shape) and not any(
            other.is_filled and _is_outline(other) and other.thickness > shape.thickness / 2
            for other in self._shapes
            if geometry.contains(shape.box, *geometry.centre(other.box))
        )

    def _find_typed_ticks(self, box: Box) -> list[GlyphRun]:
        return [run for run in self._letters if geometry.contains(box, *geometry.centre(run.box()))]

    def _adjoins_another(self, shape: VectorShape) -> bool:
        """Whether it is one of a row of boxes for letters, or a cell of a small grid."""
        x0, y0, x1, y1 = shape.box
        return any(
            geometry.intersects((x0 - 1, y0 - 1, x1 + 1, y1 + 1), other.box)
            and not geometry.contains(shape.box, *geometry.centre(other.box))
            for other in self._squares
        )

    def _find_label(self, box: Box) -> GlyphRun | None:
        """Return the nearest words of the box's size on its line, unless it has text in it."""
        x0, y0, x1, y1 = box
        middle = Rule((y0 + y1) / 2, x0, x1)
        inside = self._index.along(middle, _INSIDE_HEIGHTS_EM)
        if any(run.text not in _TICKS and any(map(middle.covers, run.middles())) for run in inside):
            return None
        labels = [
            run
            for run in self._index.along(middle, _LABEL_HEIGHTS_EM, _MAX_LABEL_GAP_EM)
            if _SIDES_EM[0] < (x1 - x0) / run.style.size < _SIDES_EM[1]
            and run.text not in _TICKS
            and any(map(str.isalnum, run.texts))
        ]
        return min(
            labels,
            key=lambda run: min(abs(run.starts[0] - x1), abs(x0 - run.ends[-1])),
            default=None,
        )

    def _is_plain_box(self, shape: VectorShape) -> bool:
        """Whether the shape is an exact, uncoloured square, with text close on its right."""
        x0, y0, x1, y1 = shape.box
        after = Rule((y0 + y1) / 2, x1, x1 + _MAX_LONE_LABEL_GAP_SIDES * (x1 - x0))
        is_plain = shape.line_count > 0 and _is_outline(shape) and _is_exact(shape)
        return (
            is_plain
            and x1 - x0 > _MIN_LONE_SIDE_PT
            and bool(self._index.along(after, _LABEL_HEIGHTS_EM))
        )


def _is_square(shape: VectorShape) -> bool:
    x0, y0, x1, y1 = shape.box
    short, long = sorted((x1 - x0, y1 - y0))
    is_sized = _SIDES_PT[0] <= short and long <= min(_SIDES_PT[1], _MAX_ASPECT_RATIO * short)
    is_outlined_letter = shape.is_frame and shape.has_curve and not _is_exact(shape)
    is_corner = shape.line_count == 2 and not shape.has_curve
    return is_sized and not (shape.has_diagonal or is_outlined_letter or is_corner)


def _is_exact(shape: VectorShape) -> bool:
    x0, y0, x1, y1 = shape.box
    return abs(x1 - x0 - (y1 - y0)) < _MAX_EXACT_ERROR_PT


def _is_outline(shape: VectorShape) -> bool:
    """Whether the shape has no colour inside it, unlike the key of a chart's legend."""
    is_light = not shape.fill_color or min(bytes.fromhex(shape.fill_color)[:3]) > _MIN_LIGHT_LEVEL
    return is_light or shape.is_frame


def _is_black(shape: VectorShape) -> bool:
    """Whether the shape is a square that is filled with black, and large enough for a box."""
    is_box = shape.fill_color and shape.thickness > _MIN_LONE_SIDE_PT and not shape.has_curve
    levels = bytes.fromhex(shape.fill_color or "")[:3]
    return bool(is_box) and max(levels) < _MAX_DARK_LEVEL and not shape.is_frame


def _is_tick(shape: VectorShape, box: Box) -> bool:
    """Whether the shape is a tick, a cross or a dot in the box."""
    if not geometry.contains(box, *geometry.centre(shape.box)):
        return False
    size = max(shape.box[2] - shape.box[0], shape.box[3] - shape.box[1]) / (box[2] - box[0] or 1)
    if shape.has_diagonal:
        return _TICK_SIZE_RATIOS[0] < size < _TICK_SIZE_RATIOS[1]
    return _TICK_SIZE_RATIOS[0] < size < _MAX_DOT_SIZE_RATIO and not _is_outline(shape)
