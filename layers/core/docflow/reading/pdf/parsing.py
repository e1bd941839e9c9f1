"""Pages' text layers, as liteparse finds them."""

from collections import Counter
from collections.abc import Iterable, Iterator

from liteparse import LiteParse
from liteparse.types import ExtractedImage, ParsedPage, ParseResult, TextItem

from docflow.reading import boxes
from docflow.reading.pdf import annotations
from docflow.reading.pdf.layer import Block, Layer, Run, box_of
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source


def parse(source: Source, numbers: Iterable[int]) -> dict[int, Layer]:
    """The pages that can be read, each turned so that most of its text is upright."""
    turns = dict.fromkeys(numbers, 0)
    layers = _layers(source, turns)
    if sideways := {n: turn for n, page in layers.items() if (turn := _turn(page.runs))}:
        layers |= _layers(source, sideways)
    return layers


def _turn(runs: list[Run]) -> int:
    angles: Counter[int] = Counter()
    for run in runs:
        angles[run.angle] += len(run.text)
    return next((-a % 360 for a in (90, 180, 270) if angles[a] > angles.total() / 2), 0)


def _layers(source: Source, turns: dict[int, int]) -> dict[int, Layer]:
    result = _parsed(source, turns)
    layers = {}
    for page in result.pages:
        images = [image for image in result.images if image.page == page.page_num]
        runs = [_run(item) for item in page.text_items if item.text.strip()]
        layers[page.page_num] = Layer(
            page.page_num,
            (page.width, page.height),
            turns[page.page_num],
            annotations.with_entries(page, runs),
            list(_blocks(page, images)),
            list(annotations.comments(page)),
            _garbled_share(page),
            bool(page.complexity and page.complexity.full_page_image),
        )
    return layers


def _parsed(source: Source, turns: dict[int, int]) -> ParseResult:
    # liteparse goes by the extension.
    link = source.scratch / f"{source.path.stat().st_ino}.pdf"
    if not link.exists():
        link.symlink_to(source.path.resolve())
    return LiteParse(
        target_pages=",".join(map(str, turns)),
        page_orientation_corrections=[entry for entry in turns.items() if entry[1]],
        continue_on_page_error=True,
        ocr_enabled=False,
        quiet=True,
        output_format="markdown",
        extract_blocks=True,
        extract_images=True,
        extract_links=False,
        extract_annotations=True,
        extract_form_fields=True,
        include_complexity=True,
        keep_headers_footers=True,
        preserve_very_small_text=True,
    ).parse(link)


def _run(item: TextItem) -> Run:
    angle = round(item.rotation / 5) * 5 % 360
    height = item.width if angle in (90, 270) else item.height
    # Many files set every font at size 1 and scale it with the text matrix.
    size = item.font_size or 0
    size = size if height / 2 <= size <= height * 1.5 else height / 1.15
    return Run(item.text, item.text.strip(), box_of(item), round(size * 2) / 2, angle)


def _blocks(page: ParsedPage, images: list[ExtractedImage]) -> Iterator[Block]:
    figures = {}
    for image in images:
        box = box_of(image.bbox)
        figures[image.id] = Block(
            "figure", box, picture=picture_element(image.bytes, boxes.rounded(box))
        )
    for proposal in page.blocks or ():
        if proposal.id in figures:
            yield figures.pop(proposal.id)
        elif proposal.bbox and proposal.kind not in ("rule", "figure"):
            yield Block(proposal.kind, box_of(proposal.bbox), proposal=proposal)
    yield from figures.values()


def _garbled_share(page: ParsedPage) -> float:
    if not (page.complexity and page.complexity.is_garbled):
        return 0
    length = sum(len(item.text.encode()) for item in page.text_items)
    return 1 - page.complexity.text_length / max(length, 1)
