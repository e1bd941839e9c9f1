"""Greyscale morphology with a rectangular kernel: dilation, erosion, closing and opening.

As is usual, light is the foreground. Pillow's own rank filters are square, and slow for any kernel
of useful size.
"""

from collections.abc import Callable

from PIL import Image, ImageChops

Radius = tuple[int, int]
"""How many pixels a kernel extends to each side of its centre, horizontally and vertically."""


def dilate(image: Image.Image, radius: Radius) -> Image.Image:
    """Replace each pixel with the lightest one under the kernel."""
    return _rank_filter(image, radius, ImageChops.lighter)


def erode(image: Image.Image, radius: Radius) -> Image.Image:
    """Replace each pixel with the darkest one under the kernel."""
    return _rank_filter(image, radius, ImageChops.darker)


def closing(image: Image.Image, radius: Radius) -> Image.Image:
    """Remove the dark features that the kernel does not fit inside."""
    return erode(dilate(image, radius), radius)


def opening(image: Image.Image, radius: Radius) -> Image.Image:
    """Remove the light features that the kernel does not fit inside."""
    return dilate(erode(image, radius), radius)


def _rank_filter(
    image: Image.Image, radius: Radius, pick: Callable[[Image.Image, Image.Image], Image.Image]
) -> Image.Image:
    """Filter one axis at a time, by combining shifted copies. Each round triples the window."""
    for (x, y), wanted in zip(((1, 0), (0, 1)), radius, strict=True):
        done = 0
        while step := min(2 * done + 1, wanted - done):
            back, forth = (_shift(image, x * offset, y * offset) for offset in (-step, step))
            image = pick(image, pick(back, forth))
            done += step
    return image


def _shift(image: Image.Image, x: int, y: int) -> Image.Image:
    """Return a shifted copy, in which the uncovered edge keeps its own pixels."""
    shifted = image.copy()
    shifted.paste(image, (x, y))
    return shifted
