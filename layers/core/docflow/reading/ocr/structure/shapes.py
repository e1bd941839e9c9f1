"""Tell a check box, a radio button or a bullet from a letter, by the shape of its ink."""

from math import cos, sin, tau
from typing import Literal, NamedTuple

from PIL import Image

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr.imaging.components import find_components
from docflow.reading.ocr.imaging.projection import PixelBox, projection_runs

_MAX_ASPECT = 1.18
"""Capitals such as D and O, and the digit 0, are narrower in all but a few fonts."""
_MIN_SIDE_SHARE = 0.75
"""A row or column with this share of the ink of the fullest one may be a side of a box."""
_MIN_OUTLINE_SHARE = 0.9
"""So much of each side must be drawn. A scan can break a thin line."""
_CORNER_SHARE = 0.18
"""How much of each end of its sides a box with rounded corners lacks."""
_CIRCLE_POINTS = 24
_INSIDE_MARGIN_SHARE = 0.25
"""This share of the side, all around, is left out when the ink inside is measured."""
_MIN_TICK_SHARE, _MAX_TICK_SHARE, _MIN_SOLID_SHARE = 0.06, 0.7, 0.93
_MAX_FRINGE_RATIO = 1.2
"""The ink of a box can cover this many times the area of its outline, through blur alone."""
_MAX_DOT_ASPECT = 1.35
_MIN_DOT_SHARE = 0.65
"""A disc fills more than this share of its box, and an asterisk less."""

Kind = Literal["square", "rounded", "circle"]


class Shape(NamedTuple):
    """A closed outline that is as wide as it is high."""

    kind: Kind
    box: PixelBox
    """The outline's box, which a tick may overshoot."""
    inside: float
    """The share of its middle that is ink."""
    is_overshot: bool = False

    @property
    def side(self) -> int:
        return self.box[3] - self.box[1]

    @property
    def is_round(self) -> bool:
        return self.kind == "circle"

    @property
    def is_empty(self) -> bool:
        return self.inside < _MIN_TICK_SHARE

    @property
    def is_filled(self) -> bool:
        return self.inside > _MAX_TICK_SHARE


def find_shape(ink: Image.Image, box: PixelBox) -> Shape | None:
    """Return the square or the circle that the ink in a box draws, if it draws one."""
    if _is_square(box) and _is_circle(ink.crop(box)):
        return Shape("circle", box, _ink_inside(ink, box))
    frame = _find_frame(ink, box)
    if not _is_square(frame) or not _has_sides(outline := ink.crop(frame)):
        return None
    kind: Kind = "square" if _has_corners(outline) else "rounded"
    is_overshot = geometry.area(box) > _MAX_FRINGE_RATIO * geometry.area(frame)
    shape = Shape(kind, frame, _ink_inside(ink, frame), is_overshot)
    return None if is_overshot and shape.is_empty else shape


def is_dot(ink: Image.Image, box: PixelBox) -> bool:
    """Whether the ink in a box is a solid disc or square."""
    return (
        _is_square(box, _MAX_DOT_ASPECT)
        and _ink_inside(ink, box) >= _MIN_SOLID_SHARE
        and _ink_share(ink.crop(box)) >= _MIN_DOT_SHARE
    )


def find_loose_content(ink: Image.Image, shape: Shape) -> Box | None:
    """Return the box, within an outline, of the ink that does not touch it."""
    inner = sorted(find_components(ink.crop(shape.box)), key=geometry.area)[:-1]
    return geometry.union(inner) if inner else None


def _is_square(box: PixelBox, max_aspect: float = _MAX_ASPECT) -> bool:
    shorter, longer = sorted((box[2] - box[0], box[3] - box[1]))
    return longer <= max_aspect * shorter


def _find_frame(ink: Image.Image, box: PixelBox) -> PixelBox:
    """Return the box between the outermost rows and columns that are mostly ink."""
    crop = ink.crop(box)

    def extent(size: tuple[int, int], start: int) -> tuple[int, int]:
        profile = crop.resize(size, Image.Resampling.BOX).tobytes()
        least = _MIN_SIDE_SHARE * max(profile)
        sides = projection_runs([amount >= least for amount in profile])
        return start + sides[0][0], start + sides[-1][1]

    (x0, x1), (y0, y1) = extent((crop.width, 1), box[0]), extent((1, crop.height), box[1])
    return x0, y0, x1, y1


def _has_sides(outline: Image.Image) -> bool:
    """Whether ink runs straight along all four edges, between the corners."""
    width, height = outline.size
    end, depth = round(_CORNER_SHARE * height), max(height // 12, 2)
    strips = [
        *(outline.crop((end, y, width - end, y + depth)) for y in (0, height - depth)),
        *(outline.crop((x, end, x + depth, height - end)) for x in (0, width - depth)),
    ]
    drawn = (strip.getprojection()[index // 2] for index, strip in enumerate(strips))
    return all(sum(side) >= _MIN_OUTLINE_SHARE * len(side) for side in drawn)


def _has_corners(outline: Image.Image) -> bool:
    width, height = outline.size
    size = max(height // 12, 2)
    corners = ((x, y) for x in (0, width - size) for y in (0, height - size))
    return all(outline.crop((x, y, x + size, y + size)).getbbox() for x, y in corners)


def _is_circle(outline: Image.Image) -> bool:
    """Whether there is ink all along the circle that fits the image, and none in its corners."""
    width, height = outline.size

    def has_ink(turn: float, radius: float) -> bool:
        x, y = (
            (1 + radius * cos(turn * tau)) * width / 2,
            (1 + radius * sin(turn * tau)) * height / 2,
        )
        return bool(outline.getpixel((min(int(x), width - 1), min(int(y), height - 1))))

    return not any(has_ink(eighth / 8, 1.16) for eighth in (1, 3, 5, 7)) and all(
        any(has_ink(point / _CIRCLE_POINTS, radius) for radius in (0.85, 0.91, 0.97))
        for point in range(_CIRCLE_POINTS)
    )


def _ink_inside(ink: Image.Image, box: PixelBox) -> float:
    x0, y0, x1, y1 = box
    x, y = (min(round(_INSIDE_MARGIN_SHARE * n + 0.25), (n - 1) // 2) for n in (x1 - x0, y1 - y0))
    return _ink_share(ink.crop((x0 + x, y0 + y, x1 - x, y1 - y)))


def _ink_share(ink: Image.Image) -> float:
    return ink.histogram()[255] / (ink.width * ink.height)
