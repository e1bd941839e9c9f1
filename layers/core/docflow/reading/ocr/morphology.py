"""Keep or drop the light and dark parts of a grey image by their length along one axis.

Pillow's own rank filters are square, and slow for any window of useful size.
"""

from collections.abc import Callable

from PIL import Image, ImageChops

Reach = tuple[int, int]
"""Pixels to each side, across and down."""


def lightest(image: Image.Image, reach: Reach) -> Image.Image:
    return _spread(image, reach, ImageChops.lighter)


def darkest(image: Image.Image, reach: Reach) -> Image.Image:
    return _spread(image, reach, ImageChops.darker)


def without_short_dark(image: Image.Image, reach: Reach) -> Image.Image:
    return darkest(lightest(image, reach), reach)


def without_short_light(image: Image.Image, reach: Reach) -> Image.Image:
    return lightest(darkest(image, reach), reach)


def _spread(
    image: Image.Image, reach: Reach, pick: Callable[[Image.Image, Image.Image], Image.Image]
) -> Image.Image:
    """Each round triples the window."""
    for (x, y), wanted in zip(((1, 0), (0, 1)), reach, strict=True):
        done = 0
        while step := min(2 * done + 1, wanted - done):
            back, forth = (_shifted(image, x * way, y * way) for way in (-step, step))
            image = pick(image, pick(back, forth))
            done += step
    return image


def _shifted(image: Image.Image, x: int, y: int) -> Image.Image:
    """The edge that is uncovered keeps its own pixels."""
    shifted = image.copy()
    shifted.paste(image, (x, y))
    return shifted
