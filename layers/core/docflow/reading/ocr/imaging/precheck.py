"""A cheap test of whether a greyscale image is worth OCR."""

from PIL import Image, ImageFilter

_THUMBNAIL_SIDE_PX = 600
"""Averaging down to about this size evens out the grain of paper, and leaves print visible."""
_MIN_CONTENT_LEVELS = 16
"""A narrower range of grey levels is what remains of that grain."""


def is_blank(image: Image.Image) -> bool:
    """Whether the image is of one grey level, apart from the grain of paper."""
    thumbnail = image.reduce(max(1, min(image.size) // _THUMBNAIL_SIDE_PX))
    histogram = thumbnail.filter(ImageFilter.BoxBlur(1)).histogram()
    levels = [level for level, count in enumerate(histogram) if count]
    return levels[-1] - levels[0] < _MIN_CONTENT_LEVELS
