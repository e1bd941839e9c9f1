"""Pages' text layers, as liteparse finds them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from liteparse import LiteParse
from liteparse.types import ExtractedImage, ParsedPage, TextItem
from pypdfium2 import PdfDocument, PdfiumError

from docflow.layout import fonts
from docflow.layout.page import (
    Block,
    Graphics,
    PageContent,
    Run,
    VectorLine,
    VectorShape,
    WordBox,
    box_of,
    nearest_angle,
    type_size,
)
from docflow.model import geometry
from docflow.reading.pdf import annotations, document, garbling, outline
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source

_LONG_DOCUMENT = 500
"""Pages. liteparse walks the whole outline and page tree on every call."""


def parse(source: Source, pdf: PdfDocument, numbers: Iterable[int]) -> dict[int, PageContent]:
    """The pages that can be read, each turned so that most of its text is upright."""
    layers = _layers(source, pdf, dict.fromkeys(numbers, 0))
    if sideways := {n: turn for n, page in layers.items() if (turn := _turn(page.runs))}:
        layers |= _layers(source, pdf, sideways)
    return layers


def _turn(runs: list[Run]) -> int:
    angles: Counter[int] = Counter()
    for run in runs:
        angles[run.angle] += len(run.raw_text)
    return next((angle for angle in (90, 180, 270) if angles[angle] > angles.total() / 2), 0)


def _layers(source: Source, pdf: PdfDocument, turns: dict[int, int]) -> dict[int, PageContent]:
    file, numbers = _excerpt(source, pdf, list(turns))
    result = LiteParse(
        target_pages=",".join(map(str, numbers)),
        page_orientation_corrections=[(at, turns[n]) for at, n in numbers.items() if turns[n]],
        continue_on_page_error=True,
        ocr_enabled=False,
        quiet=True,
        extract_images=True,
        extract_links=False,
        extract_annotations=True,
        extract_form_fields=True,
        extract_vector_graphics=True,
        emit_word_boxes=True,
        extract_text_metadata=True,
        extract_structure_tree=pdf.is_tagged(),
        keep_headers_footers=True,
        preserve_very_small_text=True,
    ).parse(file)
    garbled = garbling.shares(file, result.pages)
    layers = {}
    for page in result.pages:
        number = numbers[page.page_num]
        images = [image for image in result.images if image.page == page.page_num]
        layers[number] = _layer(page, images, number, turns[number])
        layers[number].garbled_share = garbled.get(page.page_num, 0)
    return layers


def _excerpt(
    source: Source, pdf: PdfDocument, numbers: list[int]
) -> tuple[Path | bytes, dict[int, int]]:
    """A PDF that holds the pages, and for each place in it the page's own number."""
    # A form is left whole, since its values are kept apart from its pages.
    if len(pdf) > _LONG_DOCUMENT and not pdf.get_formtype():
        with suppress(PdfiumError):
            return document.cut_out(pdf, numbers), dict(enumerate(numbers, 1))
    # liteparse goes by the extension.
    link = Path(mkdtemp(dir=source.scratch), "document.pdf")
    link.symlink_to(source.path.resolve())
    return link, {number: number for number in numbers}


def _layer(page: ParsedPage, images: list[ExtractedImage], number: int, turn: int) -> PageContent:
    levels = outline.tagged_levels(page.structure_tree)
    runs = [_run(item, levels.get(item.mcid)) for item in page.text_items if item.text.strip()]
    return PageContent(
        number,
        (page.width, page.height),
        turn,
        annotations.with_entries(page, runs),
        list(_figures(images)),
        list(annotations.comments(page)),
        graphics=_graphics(page),
        skew=_lean(page),
    )


def _run(item: TextItem, tagged_level: int | None) -> Run:
    angle = nearest_angle(item.rotation)
    return Run(
        item.text,
        item.text.strip(),
        box_of(item),
        type_size(item.font_height or 0, box_of(item), angle),
        angle,
        [WordBox(w.text, (w.x, w.y, w.x + w.width, w.y + w.height)) for w in item.words],
        fonts.parse_style(item.font_name or "", item.font_weight or 0),
        tagged_level,
    )


def _graphics(page: ParsedPage) -> Graphics:
    if not (found := page.vector_graphics):
        return Graphics()
    shapes = []
    for shape in found.shapes:
        x, y, width, height = shape.bbox
        box = x, y, x + width, y + height
        shapes.append(VectorShape(box, shape.fill, shape.fill_color, shape.has_curve))
    lines = [VectorLine(s.x1, s.y1, s.x2, s.y2, s.stroke, s.fill_color) for s in found.lines]
    return Graphics(shapes, lines)


def _figures(images: list[ExtractedImage]) -> Iterator[Block]:
    for image in images:
        box = box_of(image.bbox)
        yield Block("figure", box, picture=picture_element(image.bytes, geometry.rounded(box)))


def _lean(page: ParsedPage) -> float:
    angles = [(item.rotation + 180) % 360 - 180 for item in page.text_items]
    return median([angle for angle in angles if not nearest_angle(angle)] or [0])
