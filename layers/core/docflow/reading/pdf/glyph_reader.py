"""Group a page's characters into glyph runs, with their styles and upright positions."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import pairwise
from operator import sub
from statistics import median
from typing import NamedTuple

from docflow.layout import fonts
from docflow.layout.fonts import FontStyle
from docflow.layout.page import ASCENT_EM, DESCENT_EM
from docflow.model import geometry
from docflow.reading.pdf import calls
from docflow.reading.pdf.calls import Handle, Matrix
from docflow.reading.pdf.chars import PageChars
from docflow.reading.pdf.glyphs import (
    TYPED,
    GlyphRun,
    GlyphStyle,
    rotation,
    round_angle,
)
from docflow.reading.pdf.objects import ACTUAL_TEXT, PageObjects, multiply, transform
from docflow.reading.pdf.tags import Tag

_STANDARD_FONT = re.compile(r"(Arial|Helvetica|Times(NewRoman)?|Courier(New)?)(PS)?(MT)?([-,]\w+)?")
"""The fonts that PDFium has built in, so that a file need not embed them."""
_BASELINE_TOLERANCE_EM = 0.02
_MAX_ORDINAL_STEP = 3
"""Text objects that are further apart in paint order are never one glyph run."""
_MAX_SHEAR = 0.05
_MAX_SIZE_ERROR_RATIO = 3.5
"""A Type 3 font may state its size at any scale. Past this ratio, the glyphs' height is used."""
_LINE_HEIGHT_EM = 1.15
_MIN_SIZE_PT = 0.01


class _TextSpace(NamedTuple):
    """What a text matrix does to the text that is drawn with it."""

    size: float
    em_width: float
    """The size along the baseline, which differs if the text is condensed or stretched."""
    angle: int
    skew: float
    """For level text, the clockwise degrees by which it is not quite level."""
    levelling: Matrix
    """From user space to upright coordinates that are turned by the text's angle."""
    is_slanted: bool
    """Whether the text is diagonal or sheared, which makes its characters' boxes too wide."""


class GlyphReader:
    """Reads one page's glyph runs. `matrix` leads from user space to upright coordinates."""

    def __init__(
        self, chars: PageChars, objects: PageObjects, matrix: Matrix, tags: Mapping[int, Tag]
    ) -> None:
        self._chars, self._objects, self._matrix, self._tags = chars, objects, matrix, tags
        self._fonts: dict[Handle, FontStyle] = {}
        self._advances: dict[Handle, Callable[[str], float]] = {}
        """For each font that PDFium replaces with a generic one, its characters' widths."""
        self._spaces: dict[tuple[float, ...], _TextSpace] = {}
        self._skews: list[float] = []
        self._placed_groups: dict[Handle, Handle] = {}

    @property
    def skew(self) -> float:
        """The clockwise degrees by which most level text is off level, once it has been read."""
        return median(self._skews or [0])

    def read(self) -> list[GlyphRun]:
        """Return the page's glyph runs, in PDFium's order."""
        chars = self._chars
        starts = [*chars.objects, len(chars.indices)]
        if chars.vertical:
            starts = sorted({*starts, *chars.vertical, *(place + 1 for place in chars.vertical)})
        runs: list[GlyphRun] = []
        ordinals = {each: at for at, each in enumerate(self._objects.texts)}
        lasts: list[int] = []  # The ordinal of each run's last object.
        handle = 0
        for first, last in pairwise(starts):
            handle = chars.objects.get(first, handle)
            if (run := self._read_run(handle, first, last)) is None:
                continue
            group = self._groups[handle] if ACTUAL_TEXT in run.style.marks else (handle,)
            if len(group) > 1 and not self._spread_over(run, group):
                continue
            # PDFium sorts a line's objects from the left, which mixes two texts that overlap.
            ordinal, at = ordinals[group[0]], -1
            if runs and abs(ordinal - lasts[-1]) > _MAX_ORDINAL_STEP:
                at = -2 if len(runs) > 1 and 0 < ordinal - lasts[-2] <= _MAX_ORDINAL_STEP else 0
            # It leaves out an object that is only a space, and infers one from the gap.
            if at and runs and ordinal - lasts[at] == 2 and (run.spaces[0] or at == -2):
                run.set_space(0, TYPED)
            if at and runs and _continues(runs[at], run):
                runs[at].extend(run)
                lasts[at] = ordinals[group[-1]]
            else:
                runs.append(run)
                lasts.append(ordinals[group[-1]])
        return runs

    @cached_property
    def _groups(self) -> dict[Handle, list[Handle]]:
        return self._objects.group_by_actual_text()

    def _spread_over(self, run: GlyphRun, group: Sequence[Handle]) -> bool:
        """Spread an actual text over all the glyphs that it stands for. False if it is a repeat.

        PDFium sets it on one of their objects, and again on any that it finds out of order.
        """
        if self._placed_groups.setdefault(group[0], run.objects[0]) != run.objects[0]:
            return False
        matrix = self._objects.texts[group[0]][1].matrix
        boxes = [transform(calls.object_bounds(handle), matrix) for handle in group]
        level = [box for box in boxes if abs(box[3] - run.baseline) < run.style.size]
        if level and not run.style.angle:
            left, _, right, _ = geometry.union(level)
            step = (right - left) / len(run.texts)
            edges = [left + step * at for at in range(len(run.texts) + 1)]
            run.starts, run.ends = edges[:-1], edges[1:]
        return True

    def _read_run(self, handle: Handle, first: int, last: int) -> GlyphRun | None:
        """Read characters of one text object. There is no run if its matrix overflows."""
        chars = self._chars
        index, is_vertical = chars.indices[first], first in chars.vertical
        a, b, c, d, e, f = calls.char_matrix(chars.handle, index)
        key = a, b, c, d, calls.font_size(chars.handle, index), is_vertical
        if handle not in self._objects.texts or not math.isfinite(sum(key) + e + f):
            return None
        if (space := self._spaces.get(key)) is None:
            space = self._spaces[key] = self._measure(*key)
        if (font := calls.text_font(handle)) not in self._fonts:
            self._add_font(font)
        starts, ends = self._find_positions(first, last, space)
        if font in self._advances and not is_vertical:
            self._use_stated_widths(font, first, space, starts, ends)
        if not math.isfinite(starts[0] + ends[-1]):
            return None
        along_x, across_x, along_y, across_y, along, across = space.levelling
        baseline = across_x * e + across_y * f + across
        if is_vertical:  # The column's axis is the middle of the line.
            axis = across_x * (chars.lefts[first] + chars.rights[first]) / 2 + across
            baseline, ends = (
                axis + (ASCENT_EM - DESCENT_EM) / 2 * space.size,
                [starts[0] + space.size],
            )
        elif space.skew:
            from_origin = (starts[0] + ends[-1]) / 2 - (along_x * e + along_y * f + along)
            baseline += math.tan(math.radians(space.skew)) * from_origin
        if not space.angle:
            self._skews.append(space.skew)
        style = self._read_style(
            handle, self._fonts[font], self._check_size(first, last, space), space.angle
        )
        lists = chars.spaces[first:last], chars.indices[first:last], [handle] * (last - first)
        return GlyphRun(style, baseline, list(chars.text[first:last]), starts, ends, *lists)

    def _add_font(self, font: Handle) -> None:
        name = calls.font_name(font)
        self._fonts[font] = fonts.parse_style(name, calls.font_weight(font))
        if not (calls.is_embedded(font) or _STANDARD_FONT.fullmatch(name)):
            self._advances[font] = cache(partial(calls.advance, font))

    def _use_stated_widths(
        self, font: Handle, first: int, space: _TextSpace, starts: list[float], ends: list[float]
    ) -> None:
        """Place glyphs by the file's widths. A generic font's boxes depend on its earlier uses."""
        chars, (per_x, _, per_y, _, offset, _) = self._chars, space.levelling
        for at in range(len(starts)):
            if width := self._advances[font](chars.text[first + at]):
                x, y = calls.char_origin(chars.handle, chars.indices[first + at])
                starts[at] = per_x * x + per_y * y + offset
                ends[at] = starts[at] + width * space.em_width

    def _measure(
        self, a: float, b: float, c: float, d: float, stated_size: float, is_vertical: bool
    ) -> _TextSpace:
        area = abs(a * d - b * c)
        size = max(abs(stated_size) * area / (math.hypot(a, b) or 1), _MIN_SIZE_PT)
        x, y = (0, -1) if is_vertical else (a * stated_size, b * stated_size)
        x, y, *_ = multiply((x, y, 0, 0, 0, 0), self._matrix)
        degrees = math.degrees(math.atan2(y, x))
        angle = round_angle(degrees)
        # Diagonal text is levelled exactly, so that all its glyphs share a baseline.
        levelling = multiply(self._matrix, rotation(-(degrees if angle % 90 else angle)))
        is_slanted = bool(angle % 90) or abs(a * c + b * d) > _MAX_SHEAR * area
        return _TextSpace(
            size,
            math.hypot(a, b) * abs(stated_size),
            angle,
            0 if angle else round(degrees, 2),
            levelling,
            is_slanted,
        )

    def _find_positions(
        self, first: int, last: int, space: _TextSpace
    ) -> tuple[list[float], list[float]]:
        """Return where each glyph starts and ends along its baseline."""
        chars, (per_x, _, per_y, _, offset, _) = self._chars, space.levelling
        if space.is_slanted:
            return self._find_slanted_positions(first, last, space.levelling)
        if per_x:
            low, high = chars.lefts[first:last], chars.rights[first:last]
        else:
            low, high = chars.bottoms[first:last].tolist(), chars.tops[first:last].tolist()
        if per_x + per_y < 0:
            return [offset - edge for edge in high], [offset - edge for edge in low]
        if offset:
            return [offset + edge for edge in low], [offset + edge for edge in high]
        return low, high

    def _find_slanted_positions(
        self, first: int, last: int, levelling: Matrix
    ) -> tuple[list[float], list[float]]:
        """Start each glyph at its origin, and end it as far past the middle of its box."""
        chars, (per_x, _, per_y, _, offset, _) = self._chars, levelling
        starts, ends = [], []
        for at in range(first, last):
            x, y = calls.char_origin(chars.handle, chars.indices[at])
            far_x, far_y = (
                chars.lefts[at] + chars.rights[at] - x,
                chars.tops[at] + chars.bottoms[at] - y,
            )
            starts.append(per_x * x + per_y * y + offset)
            ends.append(per_x * far_x + per_y * far_y + offset)
        # Shear moves every middle alike, and most glyphs end where the next one starts.
        overlap = max(median(map(sub, ends, starts[1:])), 0) if len(ends) > 1 else 0
        return starts, [end - overlap for end in ends]

    def _check_size(self, first: int, last: int, space: _TextSpace) -> float:
        """Return the stated font size, unless the glyphs' height shows that it is meaningless."""
        chars, size, ratio = self._chars, space.size, _MAX_SIZE_ERROR_RATIO
        high, low = (
            (chars.tops, chars.bottoms) if space.levelling[0] else (chars.rights, chars.lefts)
        )
        if size / ratio < high[first] - low[first] < size * ratio:
            return size
        height = max(map(sub, high[first:last], low[first:last]))
        is_word = last - first > 1 and chars.text[first:last].isalnum()
        is_wrong = height > size * ratio or (is_word and 0 < 2 * ratio * height < size)
        return height / _LINE_HEIGHT_EM if is_wrong and math.isfinite(height) else size

    def _read_style(self, handle: Handle, font: FontStyle, size: float, angle: int) -> GlyphStyle:
        objects = self._objects
        container = objects.texts[handle][1]
        color, marks, level = calls.fill_color(handle), objects.marks_of(handle, container), None
        if container.alpha < 1:
            color = (*color[:3], round(color[3] * container.alpha))
        if self._tags and (tag := self._tags.get(container.id_of(handle))):
            marks, level = marks | tag.marks, tag.level
        return GlyphStyle(
            size,
            font,
            angle,
            color,
            calls.render_mode(handle),
            objects.clip_of(handle, container),
            bool(calls.has_transparency(handle)),
            marks,
            level,
        )


def _continues(run: GlyphRun, following: GlyphRun) -> bool:
    """Whether a glyph run goes on in the same style, further along the same baseline."""
    return (
        abs(run.baseline - following.baseline) <= _BASELINE_TOLERANCE_EM * run.style.size
        and run.starts[-1] <= following.starts[0] < run.ends[-1] + run.style.size
        and run.style == following.style
    )
