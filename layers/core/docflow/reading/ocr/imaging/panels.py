"""Make a screenshot black on white, though its panels, bars and buttons each have their own colour.

`background` looks for a scan's wide bands. Here the size of the letters is known, so a flat area
as small as a button counts as background.
"""

from bisect import bisect
from itertools import accumulate

from PIL import Image, ImageChops, ImageStat

from docflow.reading.ocr.imaging.morphology import closing, dilate, erode, opening

_STROKE_RADIUS_LETTERS = 0.6
"""Half the thickest stroke, in heights of a small letter. A heading's strokes must fit in it."""
_FLAT_RADIUS_LETTERS = (2, 0.12)
"""A flat area is longer than a heading's strokes, and thicker than a rule."""
_FLAT_LEVELS = 24
_CONTRAST_LEVELS = 70
"""Ink, or a panel of another colour, differs at least this much from the background."""
_MIN_PANEL_INK_SHARE = 0.01
"""With less of its ink on panels, a picture has one background."""
_CELLS_PER_LETTER = 4
_WINDOWS_CELLS = (64, 16, 6, 3, 1)
"""The background is averaged over the smallest of these windows that has any of it."""
_MIN_WEIGHT_LEVELS = 8
_MIN_EDGE_RADIUS_LETTERS = 1.2
"""A shorter edge is an icon's."""
_INK_GAIN = 1.8
_MIN_LIGHT_PAPER_LEVEL = 170
_DARKEST_SHARE = 0.0005


def to_black_on_white(image: Image.Image, letter_px: float) -> Image.Image:
    """Return a greyscale picture as dark text on white, with a rule around each panel."""
    paper = ImageStat.Stat(image).median[0]
    background, nearby = _estimate_background(image, paper, letter_px)
    ink = ImageChops.difference(image, background)
    is_ink = _above(ink, _CONTRAST_LEVELS)
    is_panel = nearby.point(lambda level: 255 * (abs(level - paper) > _CONTRAST_LEVELS))
    if _count(ImageChops.darker(is_ink, is_panel)) <= _MIN_PANEL_INK_SHARE * _count(is_ink):
        return _stretch(image, paper)
    steps = _above(ImageChops.subtract(dilate(background, (1, 1)), background), _CONTRAST_LEVELS)
    reach = round(_MIN_EDGE_RADIUS_LETTERS * letter_px)
    rules = ImageChops.lighter(opening(steps, (reach, 0)), opening(steps, (0, reach)))
    return ImageChops.invert(ImageChops.lighter(ink.point(lambda level: level * _INK_GAIN), rules))


def _estimate_background(
    image: Image.Image, paper: int, letter_px: float
) -> tuple[Image.Image, Image.Image]:
    """Return the picture without its strokes, and the mean level of the flat areas near each pixel.

    Whether the dark strokes or the light ones are removed depends on which leaves that level.
    """
    radius = max(1, round(_STROKE_RADIUS_LETTERS * letter_px))
    light, dark = closing(image, (radius, radius)), opening(image, (radius, radius))
    nearby = _average(image, _find_flat(image, letter_px), paper, letter_px)
    from_light, from_dark = (ImageChops.difference(each, nearby) for each in (light, dark))
    is_dark = _above(ImageChops.subtract(from_light, from_dark), 0)
    return Image.composite(dark, light, is_dark), nearby


def _find_flat(image: Image.Image, letter_px: float) -> Image.Image:
    """Return the mask of the areas of one level, such as the padding above and below a line."""
    x, y = (max(1, round(radius * letter_px)) for radius in _FLAT_RADIUS_LETTERS)
    spread = ImageChops.subtract(dilate(image, (x, y)), erode(image, (x, y)))
    return dilate(ImageChops.invert(_above(spread, _FLAT_LEVELS)), (x, y))


def _average(image: Image.Image, mask: Image.Image, default: int, letter_px: float) -> Image.Image:
    """Return, for each pixel, the mean of the pixels near it that the mask has."""
    step = max(1, round(letter_px / _CELLS_PER_LETTER))
    cells = Image.merge("LA", (image, mask)).reduce(step)  # Pillow weights a mean by alpha.
    mean = Image.new("L", cells.size, default)
    for window in _WINDOWS_CELLS:
        level, weight = cells.reduce(window).resize(cells.size, Image.Resampling.BILINEAR).split()
        mean.paste(level, mask=_above(weight, _MIN_WEIGHT_LEVELS))
    extent = 0, 0, image.width / step, image.height / step
    return mean.resize(image.size, Image.Resampling.NEAREST, extent)


def _stretch(image: Image.Image, paper: int) -> Image.Image:
    """Make the one background white, and the text black, whichever of them was the lighter."""
    if paper < min(_MIN_LIGHT_PAPER_LEVEL, ImageStat.Stat(image).mean[0]):
        image, paper = ImageChops.invert(image), 255 - paper
    ink = bisect(list(accumulate(image.histogram())), _DARKEST_SHARE * image.width * image.height)
    gain = 255 / max(paper - ink, _CONTRAST_LEVELS)
    return image.point(lambda level: 255 - (paper - level) * gain)


def _above(image: Image.Image, threshold: int) -> Image.Image:
    return image.point(lambda level: 255 * (level > threshold))


def _count(mask: Image.Image) -> int:
    return mask.histogram()[255]
