"""Parse the text layers of pages with liteparse, and measure how much of each is garbled."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from string import ascii_letters
from tempfile import mkdtemp

from liteparse import LiteParse
from liteparse.types import ExtractedImage, ParsedPage, ParseError, ParseResult, TextItem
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
)
from docflow.model import geometry
from docflow.model.elements import Element
from docflow.model.errors import corrupt
from docflow.reading.pdf import annotations, document, outline
from docflow.reading.pdf.chars import estimate_font_size, nearest_angle
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source

_MAX_UNSPLIT_PAGES = 500
"""From a longer file the pages are copied out first, because liteparse walks the whole outline and
page tree on every call."""

_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_SYMBOLS = b"!\"#$%&'()*+/;<=>?@[\\]^`{|}~"
_MIN_LETTERS = 200
_MIN_VOWEL_SHARE = 0.2
_MAX_UNMAPPED_SHARE = 0.01
_MAX_SYMBOL_SHARE = 0.1


@dataclass(slots=True)
class TextLayer(PageContent):
    """The content of a PDF page, with what the reader needs besides its layout."""

    comments: list[Element] = field(default_factory=list)
    garbled_share: float = 0
    """The share of its characters that their fonts do not map to Unicode."""


def parse(source: Source, pdf: PdfDocument, numbers: Iterable[int]) -> dict[int, TextLayer]:
    """Return the readable pages by number, each turned so that most of its text is upright."""
    rotations = {number: 0 for number in numbers if document.is_page_readable(pdf, number)}
    layers = _parse_pages(source, pdf, rotations) if rotations else {}
    if sideways := {
        n: rotation for n, page in layers.items() if (rotation := _dominant_rotation(page.runs))
    }:
        layers |= _parse_pages(source, pdf, sideways)
    return layers


def _dominant_rotation(runs: list[Run]) -> int:
    angles: Counter[int] = Counter()
    for run in runs:
        angles[run.angle] += len(run.raw_text)
    return next((angle for angle in (90, 180, 270) if angles[angle] > angles.total() / 2), 0)


def _parse_pages(
    source: Source, pdf: PdfDocument, rotations: dict[int, int]
) -> dict[int, TextLayer]:
    file, numbers = _prepare_file(source, pdf, list(rotations))
    parser = LiteParse(
        target_pages=",".join(map(str, numbers)),
        page_orientation_corrections=[
            (at, rotations[n]) for at, n in numbers.items() if rotations[n]
        ],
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
    )
    result = _run(parser, file)
    garbled = _garbled_shares(file, result.pages)
    layers = {}
    for page in result.pages:
        number = numbers[page.page_num]
        images = [image for image in result.images if image.page == page.page_num]
        layers[number] = _to_text_layer(page, images, number, rotations[number])
        layers[number].garbled_share = garbled.get(page.page_num, 0)
    return layers


def _run(parser: LiteParse, file: Path | bytes) -> ParseResult:
    try:
        result: ParseResult = parser.parse(file)
    except ParseError as error:
        raise corrupt("its pages cannot be parsed") from error
    return result


def _prepare_file(
    source: Source, pdf: PdfDocument, numbers: list[int]
) -> tuple[Path | bytes, dict[int, int]]:
    """Return a PDF that holds the pages, and a map from its page numbers to the source's."""
    # A form is left whole, since its values are kept apart from its pages.
    if len(pdf) > _MAX_UNSPLIT_PAGES and not pdf.get_formtype():
        with suppress(PdfiumError):
            return document.extract_pages(pdf, numbers), dict(enumerate(numbers, 1))
    # liteparse goes by the extension.
    link = Path(mkdtemp(dir=source.scratch), "document.pdf")
    link.symlink_to(source.path.resolve())
    return link, {number: number for number in numbers}


def _to_text_layer(
    page: ParsedPage, images: list[ExtractedImage], number: int, rotation: int
) -> TextLayer:
    levels = outline.tagged_levels(page.structure_tree)
    runs = [_to_run(item, levels.get(item.mcid)) for item in filter(_is_shown, page.text_items)]
    return TextLayer(
        number,
        (page.width, page.height),
        annotations.add_form_values(page, runs),
        list(_to_figures(images)),
        graphics=_to_graphics(page),
        rotation=rotation,
        skew=_measure_skew(page),
        comments=list(annotations.read_comments(page)),
    )


def _is_shown(item: TextItem) -> bool:
    """Whether the item has text and a position. A matrix that overflows leaves it no position."""
    measures = item.x + item.y + item.width + item.height + item.rotation
    return bool(item.text.strip()) and math.isfinite(measures)


def _to_run(item: TextItem, tagged_level: int | None) -> Run:
    angle = nearest_angle(item.rotation)
    return Run(
        item.text,
        item.text.strip(),
        geometry.from_rect(item),
        estimate_font_size(item.font_height or 0, geometry.from_rect(item), angle),
        angle,
        [WordBox(w.text, (w.x, w.y, w.x + w.width, w.y + w.height)) for w in item.words],
        fonts.parse_style(item.font_name or "", item.font_weight or 0),
        tagged_level,
    )


def _to_graphics(page: ParsedPage) -> Graphics:
    if not (found := page.vector_graphics):
        return Graphics()
    shapes = []
    for shape in found.shapes:
        x, y, width, height = shape.bbox
        box = x, y, x + width, y + height
        shapes.append(VectorShape(box, shape.fill, shape.fill_color, shape.has_curve))
    lines = [VectorLine(s.x1, s.y1, s.x2, s.y2, s.stroke, s.fill_color) for s in found.lines]
    return Graphics(shapes, lines)


def _to_figures(images: list[ExtractedImage]) -> Iterator[Block]:
    for image in images:
        box = geometry.from_rect(image.bbox)
        yield Block("figure", box, picture=picture_element(image.bytes, geometry.rounded(box)))


def _measure_skew(page: ParsedPage) -> float:
    angles = [(item.rotation + 180) % 360 - 180 for item in page.text_items]
    return median([angle for angle in angles if not nearest_angle(angle)] or [0])


def _garbled_shares(file: Path | bytes, pages: Iterable[ParsedPage]) -> dict[int, float]:
    """Return the share of unmapped characters on each garbled page, by its number in `file`."""
    texts = {page.page_num: "".join([item.text for item in page.text_items]) for page in pages}
    found: dict[int, float] = {place: 1 for place, text in texts.items() if _lacks_vowels(text)}
    # liteparse's own check adds a quarter to the time, so it gets only the doubtful pages.
    if doubtful := [
        place for place, text in texts.items() if place not in found and _may_be_garbled(text)
    ]:
        parser = LiteParse(
            target_pages=",".join(map(str, doubtful)),
            continue_on_page_error=True,
            ocr_enabled=False,
            quiet=True,
            include_complexity=True,
            preserve_very_small_text=True,
        )
        for page in _run(parser, file).pages:
            if page.complexity and page.complexity.is_garbled:
                length = len(texts[page.page_num].encode())
                found[page.page_num] = max(0, 1 - page.complexity.text_length / length)
    return found


def _lacks_vowels(text: str) -> bool:
    """Whether the text looks like a shifted alphabet, as glyph ids read as characters do."""
    latin, vowels = _count(ascii_letters.encode(), text), _count(b"aeiouyAEIOUY", text)
    return latin > max(_MIN_LETTERS, len(text) / 2) and vowels < _MIN_VOWEL_SHARE * latin


def _may_be_garbled(text: str) -> bool:
    unmapped, symbols = len(_UNMAPPED.findall(text)), _count(_SYMBOLS, text)
    return unmapped > _MAX_UNMAPPED_SHARE * len(text) or symbols > _MAX_SYMBOL_SHARE * len(text)


def _count(characters: bytes, text: str) -> int:
    plain = text.encode("ascii", errors="ignore")
    return len(plain) - len(plain.translate(None, characters))
