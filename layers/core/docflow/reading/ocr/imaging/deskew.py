"""Estimate a page's skew, rotate it upright, and map boxes back to the page as shown."""

from dataclasses import dataclass
from math import cos, radians, sin, tan
from typing import Self

from PIL import Image, ImageChops, ImageFilter, ImageStat

from docflow.model.geometry import Box, Size

_THUMBNAIL_SIDE_PX = 1000
"""Skew is estimated at about this size, which is quick and still keeps lines of text apart."""
_HIGH_PASS_RADIUS_PX = 4
"""About half a line of text on the thumbnail. Broader shapes, such as shadows, are filtered out."""
_STRIPS = 32
"""The page is averaged into this many vertical strips, so that trying an angle is cheap."""
_MAX_SKEW_DEGREES = 15
"""The end of the search, which covers a sheet that was fed or photographed askew."""
_COARSE_STEPS_PER_DEGREE = 2
_FINE_STEPS_PER_DEGREE = 20
_FINE_STEPS = 6
"""The fine search goes this many steps each way, which is just over half a coarse step."""
_MIN_SKEW_DEGREES = 0.25
"""Less skew does not trouble Tesseract, and rotating blurs the page."""
_MIN_SHARPNESS_GAIN = 1.15
"""An angle must beat no rotation by this factor, since a photograph has a best angle by chance."""
_PAPER_SAMPLE_PX = (64, 64)
"""These few pixels are enough to find the paper's colour, as their median."""


@dataclass(frozen=True, slots=True)
class Orientation:
    """The rotation that makes a page upright, with its lines of text horizontal."""

    size: Size
    """The size of the page as shown, before the rotation."""
    degrees: float = 0
    """The angle, clockwise."""

    @classmethod
    def estimate(cls, image: Image.Image, rotation: int) -> Self:
        """Return `rotation`, a multiple of 90 degrees, plus the correction of the image's skew."""
        thumbnail = image.reduce(max(1, round(max(image.size) / _THUMBNAIL_SIDE_PX)))
        return cls(image.size, rotation + _estimate_skew(thumbnail.rotate(-rotation, expand=True)))

    @property
    def upright_size(self) -> Size:
        """The size of the rectangle that holds the rotated page."""
        width, height = self.size
        c, s = abs(cos(radians(self.degrees))), abs(sin(radians(self.degrees)))
        return width * c + height * s, width * s + height * c

    def make_upright(self, image: Image.Image) -> Image.Image:
        """Rotate the image, and fill the new corners with the colour of its paper."""
        sample = image.resize(_PAPER_SAMPLE_PX, Image.Resampling.NEAREST)
        paper = tuple(ImageStat.Stat(sample).median)
        return image.rotate(-self.degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)

    def map_to_page(self, box: Box) -> Box:
        """Return the bounds, on the page as shown, of a box on the upright page."""
        width, height = self.size
        c, s = cos(radians(self.degrees)), sin(radians(self.degrees))
        centre = [side / 2 for side in self.upright_size]
        corners = [(x - centre[0], y - centre[1]) for x in box[::2] for y in box[1::2]]
        xs = [min(max(width / 2 + x * c + y * s, 0), width) for x, y in corners]
        ys = [min(max(height / 2 - x * s + y * c, 0), height) for x, y in corners]
        return min(xs), min(ys), max(xs), max(ys)


def _estimate_skew(thumbnail: Image.Image) -> float:
    """Return the angle at which the rows' projection profile is sharpest, or 0 if in doubt."""
    blurred = thumbnail.filter(ImageFilter.BoxBlur((0, _HIGH_PASS_RADIUS_PX)))
    detail = ImageChops.difference(thumbnail, blurred)
    strips = detail.resize((_STRIPS, thumbnail.height), Image.Resampling.BOX).convert("F")

    def sharpness(degrees: float) -> float:
        drop = -tan(radians(degrees)) * thumbnail.width / _STRIPS
        shear = (1, 0, 0, drop, 1, -drop * _STRIPS / 2)
        sheared = strips.transform(strips.size, Image.Transform.AFFINE, shear)
        profile = memoryview(sheared.reduce((_STRIPS, 1)).tobytes()).cast("f")
        return sum((a - b) ** 2 for a, b in zip(profile, profile[2:], strict=False))

    def search(centre: float, steps: int, steps_per_degree: int) -> float:
        angles = (centre + step / steps_per_degree for step in range(-steps, steps + 1))
        return max(angles, key=sharpness)

    coarse = search(0, _MAX_SKEW_DEGREES * _COARSE_STEPS_PER_DEGREE, _COARSE_STEPS_PER_DEGREE)
    best = search(coarse, _FINE_STEPS, _FINE_STEPS_PER_DEGREE)
    is_sharper = sharpness(best) > _MIN_SHARPNESS_GAIN * sharpness(0)
    return best if is_sharper and abs(best) > _MIN_SKEW_DEGREES else 0
