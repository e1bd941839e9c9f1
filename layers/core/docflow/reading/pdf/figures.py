"""Find the pictures of text on a digital page, and mark them for `picture_text` to read.

What is read is the picture's part of the page, drawn without the page's own text. So a picture that
is turned, clipped, masked, partly covered or cut into strips reads as it is shown.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from enum import Enum, auto
from functools import cache, lru_cache
from io import BytesIO
from itertools import repeat

from PIL import Image
from pypdfium2 import PdfiumError, PdfPage, raw

from docflow.layout.page import Block, PageContent
from docflow.model import geometry
from docflow.model.elements import Element
from docflow.model.errors import DecodeError
from docflow.model.geometry import Box, Size
from docflow.model.options import Limits
from docflow.reading import ocr, print_check
from docflow.reading.pdf import calls, document, images
from docflow.reading.pdf.calls import Handle, Matrix
from docflow.reading.pdf.needs_ocr import Survey
from docflow.reading.pdf.objects import PlacedImage, multiply, transform
from docflow.reading.pending_pictures import mark_as_shown, pending_picture
from docflow.reading.pictures import picture_element

_MIN_LONG_SIDE_PT, _MIN_SHORT_SIDE_PT = 100, 8
"""A smaller picture has no room for a line of text."""
_MAX_SEAM_PT = 1
_MAX_RULE_THICKNESS_PT = 2
_MAX_STRETCH = 1.1
"""A picture whose proportions on the page differ from its own by more than this is clipped."""
_MARGIN_SHARE = 0.15
"""A picture that is within this share of the page's top or bottom is often a logo."""
_SIDE_SHARE, _MIN_SIDE_BAND_ASPECT = 0.25, 6
_PRECHECK_DPI, _OCR_DPI = 130, 300
_MAX_CACHED_BYTES = 2**20
_FULL_COST_SHARE = 0.25
"""Pictures that cover this share of a page may take as long to read as a scanned page."""
_MAX_LOGO_SHARE = 0.03
"""Pictures that cover less are most often a letterhead's, which is read once for all pages."""
_IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)


class _Look(Enum):
    """What a picture's stored pixels look like."""

    PHOTOGRAPH = auto()
    PRINT = auto()
    ONE_COLOUR = auto()
    """All that it shows is in its mask."""
    OTHER = auto()


def mark_print(figures: list[Block], survey: Survey, limits: Limits) -> list[Block]:
    """Return the page's figures, with a marked one for each picture of text.

    Of several images that form one picture, the last is marked. If all were too thin to be stored,
    the picture that they form is added.
    """
    page = survey.content
    left_out = cache(lambda: _text_and_rules(survey.pdf_page))
    by_box = {figure.box: figure for figure in figures}

    def render(box: Box, dpi: int) -> Image.Image:
        return document.render_part(survey.pdf_page, page.to_displayed(box), dpi, left_out())

    def is_print(strips: list[PlacedImage]) -> bool:
        box = _box_of(strips)
        short, long = sorted((box[2] - box[0], box[3] - box[1]))
        if long < _MIN_LONG_SIDE_PT or short < _MIN_SHORT_SIDE_PT:
            return False
        first = by_box.get(strips[0].box)
        try:
            for strip in strips:
                images.open_image(survey.pdf_page, strip, limits)
            stored = first.picture if first else images.extract(survey.pdf_page, strips[0], limits)
            return isinstance(stored, Element) and _is_print(stored, box, page.size, render)
        except (DecodeError, PdfiumError):
            return False

    added, pictures = [], list(filter(is_print, _join_strips(survey.objects.images)))
    # Of pictures that overlap, each one's part of the page would show the other.
    for box in join_overlapping(map(_box_of, pictures)):
        inside = (s.box for strips in pictures for s in strips if geometry.intersects(s.box, box))
        render(box, _OCR_DPI).save(png := BytesIO(), "PNG", compress_level=1)
        stored = [by_box[each] for each in inside if each in by_box]
        if not stored:
            added.append(Block("figure", box))
            added[-1].picture = picture_element(png.getvalue(), geometry.rounded(box))
        last = max(stored or added[-1:], key=lambda figure: (figure.box[1], figure.box[0]))
        if isinstance(element := last.picture, Element) and element.picture:
            marked = mark_as_shown(element.picture, png.getvalue(), page.to_displayed(box))
            last.picture = replace(element, content=marked)
    return figures + added


def find_margin_boxes(sample: Iterable[PageContent]) -> set[Box]:
    """Return where pictures recur at the top or the bottom of pages, as a letterhead does."""
    counts = Counter(
        geometry.rounded(block.box)
        for page in sample
        for block in page.blocks
        if _is_in_margin(block.box, page.size)
    )
    return {box for box, count in counts.items() if count > 1}


def mark_margins(page: PageContent, margin_boxes: set[Box]) -> None:
    """Make a margin of each picture of text in one of those places, or along a side."""
    for block in page.blocks:
        item = block.picture
        if not (isinstance(item, Element) and pending_picture(item)):
            continue
        if item.bbox in margin_boxes or _runs_along_side(block.box, page.size):
            block.picture = replace(item, is_margin=True)


def estimate_seconds(page: PdfPage) -> float:
    """Estimate the OCR of a page's pictures from their area, as if all of them were of text."""
    objects = list(_walk(page))
    placed = [
        transform(calls.object_bounds(handle), matrix)
        for handle, kind, matrix in objects
        if kind == raw.FPDF_PAGEOBJ_IMAGE
    ]
    texts = (handle for handle, kind, _ in objects if placed and kind == raw.FPDF_PAGEOBJ_TEXT)
    modes = list(map(calls.render_mode, texts))
    if 2 * modes.count(raw.FPDF_TEXTRENDERMODE_INVISIBLE) > len(modes):
        return 0  # It is a scan with an OCR layer.
    share = sum(map(geometry.area, placed)) / float(page.get_width() * page.get_height())
    return ocr.PAGE_SECONDS * min(1, share / _FULL_COST_SHARE) if share > _MAX_LOGO_SHARE else 0


def _is_print(
    stored: Element, box: Box, page: Size, render: Callable[[Box, int], Image.Image]
) -> bool:
    """Judge a picture by its first image, and draw it only if that does not settle the matter."""
    if not ((picture := stored.picture) and picture.width and picture.height):
        return False
    own, shown = (sorted(s) for s in ((picture.width, picture.height), _size_of(box)))
    is_whole = 1 / _MAX_STRETCH < own[0] * shown[1] / (own[1] * shown[0]) < _MAX_STRETCH
    side_px = round(shown[1] * _OCR_DPI / 72)
    least = print_check.least_letters(side_px, box, is_margin=_is_in_margin(box, page))
    look = (_cached_look if len(picture.data) < _MAX_CACHED_BYTES else _look)(picture.data, least)
    if look is _Look.PHOTOGRAPH:
        return False
    if is_whole and look is not _Look.ONE_COLOUR:
        return look is _Look.PRINT
    return print_check.find_print(render(box, _PRECHECK_DPI), least) is not None


def _look(data: bytes, least_letters: int) -> _Look:
    if not (image := print_check.preview(data)):
        return _Look.PHOTOGRAPH
    if image.getcolors(1):
        return _Look.ONE_COLOUR
    return _Look.PRINT if print_check.find_print(image, least_letters) else _Look.OTHER


_cached_look = lru_cache(maxsize=16)(_look)
"""A logo or a backdrop is on every page."""


def _join_strips(placed: list[PlacedImage]) -> list[list[PlacedImage]]:
    """Group the images that are painted in turn and edge to edge, as strips or as rows of tiles."""
    groups = [(image.box, [image]) for image in placed]
    for _ in ("into strips", "into pictures"):
        joined: list[tuple[Box, list[PlacedImage]]] = []
        for box, parts in groups:
            if joined and _share_an_edge(joined[-1][0], box):
                last_box, last_parts = joined.pop()
                last_parts += parts
                box, parts = geometry.union((last_box, box)), last_parts
            joined.append((box, parts))
        groups = joined
    return [parts for _, parts in groups]


def _share_an_edge(a: Box, b: Box) -> bool:
    def meet(*edges: tuple[int, int]) -> list[bool]:
        return [abs(a[mine] - b[theirs]) <= _MAX_SEAM_PT for mine, theirs in edges]

    is_stacked = all(meet((0, 0), (2, 2))) and any(meet((3, 1), (1, 3)))
    return is_stacked or (all(meet((1, 1), (3, 3))) and any(meet((2, 0), (0, 2))))


def join_overlapping(boxes: Iterable[Box]) -> list[Box]:
    """Replace boxes that overlap with their union, until none do."""
    joined: list[Box] = []
    for box in boxes:
        while met := [other for other in joined if geometry.intersects(other, box)]:
            joined = [other for other in joined if other not in met]
            box = geometry.union([box, *met])
        joined.append(box)
    return joined


def _is_in_margin(box: Box, page: Size) -> bool:
    return box[3] < _MARGIN_SHARE * page[1] or box[1] > (1 - _MARGIN_SHARE) * page[1]


def _runs_along_side(box: Box, page: Size) -> bool:
    width, height = _size_of(box)
    is_at_side = box[2] < _SIDE_SHARE * page[0] or box[0] > (1 - _SIDE_SHARE) * page[0]
    return is_at_side and height > _MIN_SIDE_BAND_ASPECT * width


def _box_of(parts: list[PlacedImage]) -> Box:
    return geometry.union(part.box for part in parts)


def _size_of(box: Box) -> Size:
    return box[2] - box[0], box[3] - box[1]


def _text_and_rules(page: PdfPage) -> list[Handle]:
    """Return the objects that hide nothing of a picture. Without them it is alike on every page."""

    def is_rule(path: Handle, matrix: Matrix) -> bool:
        is_filled, _ = calls.draw_mode(path)
        if is_filled:
            thickness = min(_size_of(transform(calls.object_bounds(path), matrix)))
        else:
            a, b, *_ = multiply(calls.object_matrix(path), matrix)
            thickness = calls.stroke_width(path) * (a * a + b * b) ** 0.5
        return thickness <= _MAX_RULE_THICKNESS_PT

    return [
        handle
        for handle, kind, matrix in _walk(page)
        if kind == raw.FPDF_PAGEOBJ_TEXT
        or (kind == raw.FPDF_PAGEOBJ_PATH and is_rule(handle, matrix))
    ]


def _walk(page: PdfPage) -> Iterator[tuple[Handle, int, Matrix]]:
    """Yield each object with its kind and the matrix of its form, faster than `PageObjects` can."""

    def within(handles: Iterator[Handle], matrix: Matrix) -> Iterator[tuple[Handle, int, Matrix]]:
        for handle in handles:
            yield handle, (kind := calls.object_type(handle)), matrix
            if kind == raw.FPDF_PAGEOBJ_FORM:
                places = range(calls.count_form_objects(handle))
                inner = multiply(calls.object_matrix(handle), matrix)
                yield from within(map(calls.form_object, repeat(handle), places), inner)

    places = range(raw.FPDFPage_CountObjects(page))
    return within(map(calls.page_object, repeat(calls.handle_of(page.raw)), places), _IDENTITY)
