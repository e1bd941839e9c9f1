"""Turn the map that PP-OCR's detector gives into lines of text.

The detector is a DBNet: it marks the core of each line, which is the line shrunk on every side.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr.imaging.components import PixelRun, group_runs

_MIN_CORE_LEVEL = 77
"""A pixel of the map belongs to a core from a probability of 0.3."""
_MIN_MEAN_LEVEL = 128
"""A core with a lower mean is noise."""
_MIN_CORE_PX = 3
_UNCLIP_RATIO = 1.6
"""A core grows on each side by this times its area over its perimeter, as DBNet was trained."""
_MIN_SLOPED_ASPECT = 6
"""A shorter core is taken as level, since its slope cannot be measured."""


class LineRegion(NamedTuple):
    """Where a line of text is: a box, sheared about its middle by `slope`."""

    box: Box
    slope: float = 0

    @classmethod
    def from_core(cls, core: list[PixelRun], scale: tuple[float, float]) -> Self:
        """Fit a band to a core's pixels, and grow it to the whole line."""
        xs = np.concatenate([np.arange(x0, x1) + 0.5 for _, x0, x1 in core])
        ys = np.concatenate([np.full(x1 - x0, y + 0.5) for y, x0, x1 in core])
        left, right = xs.min() - 0.5, xs.max() + 0.5
        width = right - left
        is_long = width**2 > _MIN_SLOPED_ASPECT * len(xs)
        slope = float(np.polyfit(xs, ys, 1)[0]) if is_long else 0
        levelled = ys - slope * (xs - (left + right) / 2)
        top, bottom = np.percentile(levelled, (1, 99)) + np.array((-0.5, 0.5))
        grow = _UNCLIP_RATIO * width * (bottom - top) / (2 * (width + bottom - top))
        x, y = scale
        edges = (left - grow) * x, (top - grow) * y, (right + grow) * x, (bottom + grow) * y
        x0, y0, x1, y1 = map(float, edges)
        return cls((x0, y0, x1, y1), slope * y / x)

    def drop_at(self, x: float) -> float:
        """Return how far below its middle's height the line is at `x`."""
        return self.slope * (x - (self.box[0] + self.box[2]) / 2)

    def holds(self, box: Box) -> bool:
        """Whether the box's middle is in the line."""
        x, y = geometry.centre(box)
        return geometry.contains(self.box, x, y - self.drop_at(x))

    def crop(self, image: Image.Image) -> Image.Image:
        """Cut the line out, and level it."""
        x0, y0, x1, y1 = self.box
        size = max(1, round(x1 - x0)), max(1, round(y1 - y0))
        shear = 1, 0, x0, self.slope, 1, y0 + self.drop_at(x0)
        return image.transform(
            size, Image.Transform.AFFINE, shear, Image.Resampling.BILINEAR, fillcolor="white"
        )


def find_lines(levels: NDArray[np.uint8], size: tuple[int, int]) -> list[LineRegion]:
    """Return the lines from the top down, on the image of this size that the map was made from."""
    scale = size[0] / levels.shape[1], size[1] / levels.shape[0]
    mask = Image.fromarray(levels).point(lambda level: 255 * (level >= _MIN_CORE_LEVEL))
    lines = [
        LineRegion.from_core(core, scale)
        for core in group_runs(mask, by_corners=False)
        if max(x1 - x0 for _, x0, x1 in core) >= _MIN_CORE_PX
        and core[-1][0] - core[0][0] + 1 >= _MIN_CORE_PX
        and np.concatenate([levels[y, x0:x1] for y, x0, x1 in core]).mean() >= _MIN_MEAN_LEVEL
    ]
    return sorted(lines, key=lambda line: line.box[1] + line.box[3])
