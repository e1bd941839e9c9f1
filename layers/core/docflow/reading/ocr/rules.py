"""Erase ruling lines. Tesseract takes a ruled table for a picture, and skips its text."""

from PIL import Image, ImageChops, ImageFilter, ImageStat

_INK = 160
_SHORTEST = 1 / 40
"""Half a rule's length, as a share of the page's longer side."""
_SLENDERNESS = 16
"""A rule is at least this many times as long as it is thick; the stroke of a letter is not."""


def erased(image: Image.Image) -> Image.Image:
    ink = image.convert("L").point(lambda shade: 255 * (shade < _INK))
    if ImageStat.Stat(ink).mean[0] > 127:
        # Light print on a dark ground, where the gaps between lines would pass for rules.
        return image
    reach = min(max(round(max(image.size) * _SHORTEST), 40), 200)
    girth = reach // _SLENDERNESS
    result = image.copy()
    for along, across in (((reach, 0), (0, girth)), ((0, reach), (girth, 0))):
        if (long := _runs(ink, along)).getbbox():
            rules = ImageChops.subtract(long, _runs(long, across))
            result.paste("white", mask=_grown(rules, (1, 1)))
    return result


def _runs(ink: Image.Image, radius: tuple[int, int]) -> Image.Image:
    """The ink that lies in an unbroken stretch of at least twice the radius."""
    middles = ink.filter(ImageFilter.BoxBlur(radius)).point(lambda mean: 255 * (mean == 255))
    return _grown(middles, radius) if middles.getbbox() else middles


def _grown(mask: Image.Image, radius: tuple[int, int]) -> Image.Image:
    return mask.filter(ImageFilter.BoxBlur(radius)).point(lambda mean: 255 * (mean > 0))
