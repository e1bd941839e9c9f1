"""Find the photographs, drawings and signatures on a scanned page: large marks that are not print.

An em here is the median height of the page's confident words.
"""

from collections.abc import Iterator
from io import BytesIO
from statistics import median

from PIL import Image, ImageChops, ImageDraw, ImageStat

from docflow.model import geometry
from docflow.model.elements import Category, Element, Picture
from docflow.model.geometry import Box
from docflow.reading.ocr.imaging import projection
from docflow.reading.ocr.page import OcrPage

_SEARCHED_EM_PX = 6
"""The search runs on a copy of about this scale, for speed."""
_MIN_CONTRAST_LEVELS = 30
_FRINGE_EM = 0.3
_MIN_GAP_EM = 1.5
"""Marks that are closer than this are one illustration."""
_MIN_SHORT_SIDE_EM, _MIN_LONG_SIDE_EM = 2.5, 6
_EDGE_SHARE = 0.02
"""What comes this near the page's edge is a scanner's border, a shadow or the desk."""
_MIN_FRAME_SHARE = 0.7
"""A rule this long, as a share of the page, belongs to the page and to no drawing."""
_MAX_TEXT_SHARE = 0.2
"""With more of its area in words, a region is a table or a shaded box."""
_MIN_DETAIL_SHARE = 0.015
"""With less of its area in edges that are no rule's, a region is an empty frame or a flat fill."""
_JPEG_QUALITY = 90


def cut_out(page: Image.Image, width: float, box: Box) -> Element:
    """Return a box of a page that is `width` points wide as a picture."""
    part = page.crop(geometry.scaled(box, page.width / width))
    part.save(data := BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return Element(Category.IMAGE, Picture(data.getvalue(), "image/jpeg", *part.size), bbox=box)


def insert_picture(elements: list[Element], picture: Element) -> None:
    """Put a picture before the next element in its column, or else after the last one above it."""
    x0, top, x1, _ = picture.bbox or (0, 0, 0, 0)
    boxes = [(place, each.bbox) for place, each in enumerate(elements) if each.bbox]
    below = (place for place, box in boxes if box[1] >= top and box[0] < x1 and x0 < box[2])
    after_above = max((place + 1 for place, box in boxes if box[1] < top), default=0)
    elements.insert(next(below, after_above), picture)


def find_illustrations(page: OcrPage, width: float) -> list[Box]:
    """Return their boxes on the page as shown, which is `width` points wide."""
    scale = width / page.orientation.size[0]
    shown = map(page.orientation.map_to_page, _find_upright(page))
    return [geometry.rounded(geometry.scaled(box, scale)) for box in shown]


def _find_upright(page: OcrPage) -> Iterator[Box]:
    confident = [word.box for word in page.words if word.is_confident]
    if not confident:
        return
    full_em = median(box[3] - box[1] for box in confident)
    step = max(1, int(full_em / _SEARCHED_EM_PX))
    small, em = page.original.reduce(step), full_em / step

    def mask_of(boxes: list[Box]) -> Image.Image:
        mask, fringe = Image.new("L", small.size), _FRINGE_EM * em
        draw = ImageDraw.Draw(mask)
        for x0, y0, x1, y1 in (geometry.scaled(box, 1 / step) for box in boxes):
            draw.rectangle((x0 - fringe, y0 - fringe, x1 + fringe, y1 + fringe), 255)
        return mask

    rules = [*page.rules.horizontal, *page.rules.vertical]
    width, height = (_MIN_FRAME_SHARE * side for side in page.original.size)
    frames = [box for box in rules if box[2] - box[0] > width or box[3] - box[1] > height]
    paper = ImageStat.Stat(small).median[0]
    marks = small.point(lambda level: 255 * (abs(level - paper) > _MIN_CONTRAST_LEVELS))
    marks.paste(0, mask=mask_of([*confident, *frames]))
    x, y = (round(_EDGE_SHARE * side) for side in small.size)
    inside = x, y, small.width - x, small.height - y
    regions = projection.xy_cut(marks, inside, round(_MIN_GAP_EM * em))
    if not (large := [box for box in regions if _is_large(box, em) and _is_within(box, inside)]):
        return
    text = mask_of([word.box for word in page.words if word.height < _MIN_SHORT_SIDE_EM * full_em])
    edges = ImageChops.difference(small, ImageChops.offset(small, 1, 1))
    detail = edges.point(lambda level: 255 * (level > _MIN_CONTRAST_LEVELS / 2))
    detail.paste(0, mask=mask_of([*confident, *rules]))
    for box in large:
        if _share(text, box) <= _MAX_TEXT_SHARE and _share(detail, box) >= _MIN_DETAIL_SHARE:
            yield geometry.scaled((box[0] - 1, box[1] - 1, box[2] + 1, box[3] + 1), step)


def _is_large(box: Box, em: float) -> bool:
    short, long = sorted((box[2] - box[0], box[3] - box[1]))
    return short >= _MIN_SHORT_SIDE_EM * em and long >= _MIN_LONG_SIDE_EM * em


def _is_within(box: Box, area: Box) -> bool:
    return area[0] < box[0] and area[1] < box[1] and box[2] < area[2] and box[3] < area[3]


def _share(mask: Image.Image, box: Box) -> float:
    return ImageStat.Stat(mask.crop(box)).mean[0] / 255
