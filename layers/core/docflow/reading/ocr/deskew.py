"""How a page must be turned for its lines to run level, and the way back for what is read on it."""

from dataclasses import dataclass
from math import cos, radians, sin, tan

from PIL import Image, ImageChops, ImageFilter, ImageStat

from docflow.model.geometry import Box, Size

_SKETCH_SIDE = 1000
_STRIPS = 32
_STEEPEST = 15
_HARMLESS = 0.25
"""Degrees."""
_CLEARLY_SHARPER = 1.15


@dataclass(frozen=True, slots=True)
class Orientation:
    size: Size
    """Of the page as shown."""
    degrees: float = 0
    """Clockwise."""

    @classmethod
    def of(cls, image: Image.Image, turn: int) -> "Orientation":
        """A turn by right angles, and the few degrees more that level a grey image's lines."""
        sketch = image.reduce(max(1, round(max(image.size) / _SKETCH_SIDE)))
        return cls(image.size, turn + _lean(sketch.rotate(-turn, expand=True)))

    @property
    def upright_size(self) -> Size:
        width, height = self.size
        c, s = abs(cos(radians(self.degrees))), abs(sin(radians(self.degrees)))
        return width * c + height * s, width * s + height * c

    def upright(self, image: Image.Image) -> Image.Image:
        paper = tuple(ImageStat.Stat(image.resize((64, 64), Image.Resampling.NEAREST)).median)
        return image.rotate(-self.degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)

    def as_shown(self, box: Box) -> Box:
        width, height = self.size
        c, s = cos(radians(self.degrees)), sin(radians(self.degrees))
        middle = [side / 2 for side in self.upright_size]
        corners = [(x - middle[0], y - middle[1]) for x in box[::2] for y in box[1::2]]
        xs = [min(max(width / 2 + x * c + y * s, 0), width) for x, y in corners]
        ys = [min(max(height / 2 - x * s + y * c, 0), height) for x, y in corners]
        return min(xs), min(ys), max(xs), max(ys)


def _lean(sketch: Image.Image) -> float:
    """The angle along which the rows of the page differ most sharply from each other."""
    detail = ImageChops.difference(sketch, sketch.filter(ImageFilter.BoxBlur((0, 4))))
    strips = detail.resize((_STRIPS, sketch.height), Image.Resampling.BOX).convert("F")

    def sharpness(degrees: float) -> float:
        drop = -tan(radians(degrees)) * sketch.width / _STRIPS
        shear = (1, 0, 0, drop, 1, -drop * _STRIPS / 2)
        level = strips.transform(strips.size, Image.Transform.AFFINE, shear)
        rows = memoryview(level.reduce((_STRIPS, 1)).tobytes()).cast("f")
        return sum((a - b) ** 2 for a, b in zip(rows, rows[2:], strict=False))

    rough = max((half / 2 for half in range(-2 * _STEEPEST, 2 * _STEEPEST + 1)), key=sharpness)
    best = max((rough + step / 20 for step in range(-6, 7)), key=sharpness)
    is_clear = abs(best) > _HARMLESS and sharpness(best) > _CLEARLY_SHARPER * sharpness(0)
    return best if is_clear else 0
