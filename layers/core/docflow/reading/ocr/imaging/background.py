"""Background normalisation: make all text dark on white.

Tesseract takes a shaded band or a shadow for a picture, and skips the text on it. The background is
estimated by morphology on a thumbnail, as whatever grey level runs on for longer than a letter
could. Ink is whatever differs from the background, darker or lighter.
"""

from PIL import Image, ImageChops, ImageFilter

from docflow.reading.ocr.imaging.morphology import closing, dilate, erode, opening

_THUMBNAIL_SIDE_PX = 900
"""The background is estimated at about this size, for speed. The radii below are pixels of it."""
_MIN_BAND_WIDTH_SHARE = 1 / 5
"""A dark area narrower than this share of the page's width may be a large letter."""
_MAX_CELLS_PER_BAND = 4
"""The narrowest band may be made of this many shaded cells, each still wider than body text."""
_CELL_BORDER_RADIUS_PX = (3, 0)
"""Light lines this thin separate the cells of one band."""
_HAIRLINE_RADIUS_PX = (0, 1)
_RULE_RADIUS_PX = (0, 2)
"""Dark or light lines this thin are rules, which are long but are not background."""
_TEXT_LINE_RADII_PX = (3, 5, 8, 12, 20, 32, 56)
"""Half the heights at which a line of light text is looked for, from small print to a banner."""
_MIN_BAND_SHARE = 0.5
"""A band shows through this share of a line of text, however bold the text is."""
_BAND_TOLERANCE_SHARE = 0.3
"""A pixel counts as the band's up to this share of the way from the band's level to the text's."""
_ROUNDING_LEVELS = 2
"""Blurred 8-bit masks can differ by this much through rounding alone."""
_GRAIN_LEVELS = 24
"""Grey levels that differ by less are the same paper."""
_MIN_PAPER_LEVEL = 160
"""Darker paper is normalised even if it is even, since later thresholds would take it for ink."""
_MAX_GAIN = 3
"""Contrast is stretched by at most this factor, so that noise does not become ink."""


def estimate(image: Image.Image) -> Image.Image:
    """Return a thumbnail of the page's paper and shading, without its print and its rules."""
    step = max(1, round(max(image.size) / _THUMBNAIL_SIDE_PX))
    rows = image.reduce((1, step))
    thumbnail = rows.reduce((step, 1))
    # Averaging would close the slits between bold letters, and make a band of them.
    lightest = dilate(rows, (step // 2, 0)).resize(thumbnail.size, Image.Resampling.NEAREST)
    background = _estimate_background(lightest)
    if _is_plain_paper(paper := closing(background, _HAIRLINE_RADIUS_PX)):
        return paper
    background = opening(background, _RULE_RADIUS_PX)
    for radius in _TEXT_LINE_RADII_PX:
        background = _fill_behind_light_text(thumbnail, background, radius)
    return closing(background, _RULE_RADIUS_PX)


def normalize(image: Image.Image, background: Image.Image) -> Image.Image:
    """Return the page as dark text on white. A page of plain, light paper is returned as it is."""
    if _is_plain_paper(background):
        return image
    # The thumbnail places an edge only roughly, so near one both levels count as background.
    dark_ink = _light_ink(ImageChops.invert(image), ImageChops.invert(erode(background, (1, 1))))
    light_ink = _light_ink(image, dilate(background, (1, 1)))
    return ImageChops.invert(ImageChops.lighter(dark_ink, light_ink))


def _estimate_background(thumbnail: Image.Image) -> Image.Image:
    """Remove all that is dark and narrower than a band. A row of shaded cells is one band."""
    radius = round(thumbnail.width * _MIN_BAND_WIDTH_SHARE / 2)
    cells = closing(thumbnail, (radius // _MAX_CELLS_PER_BAND, 0))
    return closing(opening(cells, _CELL_BORDER_RADIUS_PX), (radius, 0))


def _is_plain_paper(background: Image.Image) -> bool:
    levels = [level for level, count in enumerate(background.histogram()) if count]
    return levels[0] > max(_MIN_PAPER_LEVEL, levels[-1] - _GRAIN_LEVELS)


def _fill_behind_light_text(
    thumbnail: Image.Image, background: Image.Image, radius: int
) -> Image.Image:
    """Fill the gap that a line of light text leaves in the estimate of its dark band.

    Paper between two bands leaves such a gap too. So a gap is filled only where enough of its
    pixels have the band's grey level.
    """
    filled = opening(background, (0, radius))
    gap = ImageChops.subtract(background, filled).point(lambda depth: 255 * (depth > _GRAIN_LEVELS))
    if not gap.getbbox():
        return background
    threshold = Image.blend(filled, background, _BAND_TOLERANCE_SHARE)
    band = ImageChops.subtract(threshold, thumbnail).point(lambda depth: 255 * (depth > 0))
    local_mean = ImageFilter.BoxBlur((thumbnail.width * _MIN_BAND_WIDTH_SHARE / 2, radius))
    needed = gap.filter(local_mean).point(lambda share: share * _MIN_BAND_SHARE)
    found = ImageChops.darker(band, gap).filter(local_mean)
    enough = ImageChops.subtract(needed, found).point(lambda lack: 255 * (lack <= _ROUNDING_LEVELS))
    return Image.composite(filled, background, enough)


def _light_ink(image: Image.Image, background: Image.Image) -> Image.Image:
    """Return how much lighter than the background each pixel is, stretched to the full range."""
    floor = background.point(lambda level: level + _GRAIN_LEVELS)
    # Pillow multiplies only by factors up to 1, so the gain is divided here and restored below.
    min_range = 255 // _MAX_GAIN
    gain = floor.point(lambda level: 255 * min_range // max(255 - level, min_range))
    floor, gain = (layer.resize(image.size, Image.Resampling.NEAREST) for layer in (floor, gain))
    excess = ImageChops.subtract(image, floor)
    return ImageChops.multiply(excess, gain).point(lambda level: _MAX_GAIN * level)
