"""Make all print dark on white. Tesseract takes a shaded band or a shadow for a picture.

The ground is whatever shade runs on for longer than a letter could. Ink is whatever differs from
the ground, darker or lighter.
"""

from PIL import Image, ImageChops, ImageFilter

from docflow.reading.ocr.morphology import (
    darkest,
    lightest,
    without_short_dark,
    without_short_light,
)

_SKETCH_SIDE = 900
_NARROWEST_BAND = 1 / 5
"""As a share of the page's width."""
_LINE_REACHES = (3, 5, 8, 12, 20, 32, 56)
"""Half the heights, on the sketch, at which a line of light print is looked for."""
_LEAST_GROUND = 0.5
"""The share of a line that its ground shows through, however bold the print."""
_GRAIN = 24
"""Shades that differ by less are the same paper."""


def levelled(image: Image.Image) -> Image.Image:
    step = max(1, round(max(image.size) / _SKETCH_SIDE))
    rows = image.reduce((1, step))
    sketch = rows.reduce((step, 1))
    # Averaging would close the slits between bold letters, and make a band of them.
    ground = _bands(lightest(rows, (step // 2, 0)).resize(sketch.size, Image.Resampling.NEAREST))
    if _is_plain_paper(without_short_dark(ground, (0, 1))):
        return image
    for reach in _LINE_REACHES:
        ground = _behind_light_print(sketch, ground, reach)
    ground = without_short_dark(ground, (0, 2))
    # The sketch places an edge only roughly, so near one both shades count as ground.
    dark_ink = _excess(ImageChops.invert(image), ImageChops.invert(darkest(ground, (1, 1))))
    light_ink = _excess(image, lightest(ground, (1, 1)))
    return ImageChops.invert(ImageChops.lighter(dark_ink, light_ink))


def _bands(sketch: Image.Image) -> Image.Image:
    """A row of shaded cells is one band, though light lines may part them."""
    reach = round(sketch.width * _NARROWEST_BAND / 2)
    cells = without_short_dark(sketch, (reach // 4, 0))
    return without_short_dark(without_short_light(cells, (2, 0)), (reach, 0))


def _is_plain_paper(ground: Image.Image) -> bool:
    shades = [shade for shade, count in enumerate(ground.histogram()) if count]
    return shades[0] > max(160, shades[-1] - _GRAIN)


def _behind_light_print(sketch: Image.Image, ground: Image.Image, reach: int) -> Image.Image:
    """Light print leaves a gap in its band. It is closed where most pixels in it bear that out."""
    closed = without_short_light(ground, (0, reach))
    gap = ImageChops.subtract(ground, closed).point(lambda depth: 255 * (depth > _GRAIN))
    if not gap.getbbox():
        return ground
    fits = ImageChops.subtract(Image.blend(closed, ground, 0.3), sketch).point(
        lambda v: 255 * (v > 0)
    )
    around = ImageFilter.BoxBlur((sketch.width * _NARROWEST_BAND / 2, reach))
    needed = gap.filter(around).point(lambda share: share * _LEAST_GROUND)
    borne_out = ImageChops.darker(fits, gap).filter(around)
    carried = ImageChops.subtract(needed, borne_out).point(lambda lack: 255 * (lack <= 2))
    return Image.composite(closed, ground, carried)


def _excess(image: Image.Image, ground: Image.Image) -> Image.Image:
    """How much lighter than the ground each pixel is, out of how much lighter it could be."""
    floor = ground.point(lambda shade: shade + _GRAIN)
    third_of_gain = floor.point(lambda shade: 255 * 85 // max(255 - shade, 85))
    floor, third_of_gain = (
        layer.resize(image.size, Image.Resampling.NEAREST) for layer in (floor, third_of_gain)
    )
    excess = ImageChops.subtract(image, floor)
    return ImageChops.multiply(excess, third_of_gain).point(lambda third: 3 * third)
