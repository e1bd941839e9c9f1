"""Cheap tests of whether a greyscale image is worth OCR."""

from PIL import Image, ImageChops, ImageFilter, ImageStat

from docflow.reading.ocr.crops import projection_runs

_THUMBNAIL_SIDE_PX = 600
"""Averaging down to about this size evens out the grain of paper, and leaves print visible."""
_MIN_CONTENT_LEVELS = 16
"""A narrower range of grey levels is what remains of that grain."""
_PAPER_TOLERANCE_LEVELS = 20
"""A pixel this close to the median grey level is paper, allowing for a scanner's noise."""
_MIN_PAPER_SHARE = 0.5
"""A picture of text is mostly paper, and a photograph is not."""
_MIN_INK_CONTRAST_LEVELS = 50
"""Ink is well outside the paper's noise, whether it is darker or lighter."""
_MIN_EDGES_PER_ROW = 30
"""A row of pixels through some ten letters crosses this many edges of ink."""
_MIN_LINE_HEIGHT_PX = 3
"""A thinner band of such rows is a dotted rule or noise."""
_MIN_TEXT_LINES = 2
"""A logo often has one line of text."""


def is_blank(image: Image.Image) -> bool:
    """Whether the image is of one grey level, apart from the grain of paper."""
    thumbnail = image.reduce(max(1, min(image.size) // _THUMBNAIL_SIDE_PX))
    histogram = thumbnail.filter(ImageFilter.BoxBlur(1)).histogram()
    levels = [level for level, count in enumerate(histogram) if count]
    return levels[-1] - levels[0] < _MIN_CONTENT_LEVELS


def looks_like_print(image: Image.Image) -> bool:
    """Whether the image has a plain background, with bands as rich in edges as lines of text."""
    paper = ImageStat.Stat(image).median[0]
    darkest, lightest = max(0, paper - _PAPER_TOLERANCE_LEVELS), paper + _PAPER_TOLERANCE_LEVELS
    if sum(image.histogram()[darkest:lightest]) <= _MIN_PAPER_SHARE * image.width * image.height:
        return False
    ink = image.point(lambda level: 255 * (abs(level - paper) > _MIN_INK_CONTRAST_LEVELS))
    edges = ImageChops.difference(ink, ImageChops.offset(ink, 1, 0)).tobytes()
    rows = (edges[start : start + image.width] for start in range(0, len(edges), image.width))
    bands = projection_runs([row.count(255) >= _MIN_EDGES_PER_ROW for row in rows])
    return sum(bottom - top >= _MIN_LINE_HEIGHT_PX for top, bottom in bands) >= _MIN_TEXT_LINES
