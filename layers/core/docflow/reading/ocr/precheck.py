"""What can be told about a grey image without reading it."""

from PIL import Image, ImageChops, ImageFilter, ImageStat

from docflow.reading.ocr.crops import stretches

_PLAIN_GROUND = 0.5
"""The share of a picture of text that is of one shade."""
_EDGES_IN_A_LINE = 30
"""Some ten letters."""
_LINES = 2


def is_blank(image: Image.Image) -> bool:
    """Whether it is of one shade, but for the grain of paper."""
    small = image.reduce(max(1, min(image.size) // 600)).filter(ImageFilter.BoxBlur(1))
    shades = [shade for shade, count in enumerate(small.histogram()) if count]
    return shades[-1] - shades[0] < 16


def looks_like_print(image: Image.Image) -> bool:
    """Whether it has a plain ground, and on it bands that are as busy as lines of text."""
    paper = ImageStat.Stat(image).median[0]
    plain = sum(image.histogram()[max(0, paper - 20) : paper + 20])
    if plain <= _PLAIN_GROUND * image.width * image.height:
        return False
    ink = image.point(lambda shade: 255 * (abs(shade - paper) > 50))
    edges = ImageChops.difference(ink, ImageChops.offset(ink, 1, 0)).tobytes()
    rows = (edges[start : start + image.width] for start in range(0, len(edges), image.width))
    busy = [row.count(255) >= _EDGES_IN_A_LINE for row in rows]
    return sum(bottom - top > 2 for top, bottom in stretches(busy)) >= _LINES
