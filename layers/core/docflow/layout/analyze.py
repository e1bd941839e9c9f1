"""The steps of layout analysis, from a page's content to its blocks and then its elements.

    stats = DocumentStats.from_pages(pages)
    analysed = [analyze(page, stats) for page in pages]
    levels = HeadingLevels.from_pages(analysed)
    elements = [list(to_elements(blocks, levels)) for blocks in analysed]

`pages` may be a whole document, a sample of it, or a single page.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

from docflow.layout import (
    code,
    columns,
    headings,
    inline,
    lines,
    margins,
    paragraphs,
    reading_order,
)
from docflow.layout.captioned_values import find_captioned_values
from docflow.layout.headings import BookmarkLevel, HeadingLevels
from docflow.layout.lines import Line
from docflow.layout.margins import MarginStats
from docflow.layout.page import CAPTION, Block, BlockKind, PageContent, Run
from docflow.layout.params import LINES
from docflow.layout.quotes import mark_quotes
from docflow.layout.tables.finder import find_tables
from docflow.layout.watermarks import find_watermarks
from docflow.model import geometry
from docflow.model.elements import (
    Category,
    Element,
    Inline,
    ReadWarning,
    Style,
    table_elements,
    text_of,
)
from docflow.text import spans
from docflow.text.classify import classify

_MAX_OPEN_GROUPS = 8
"""How many recent groups a rotated run is compared with. It bounds the time that a map takes."""


@dataclass(frozen=True)
class DocumentStats:
    """What the analysis of one page needs to know about the rest of the document."""

    body_size: float
    """The font size of most of the text, or 0 if the pages that were measured have none."""
    margins: MarginStats
    body_style: Style = Style.NONE
    is_typewritten: bool = False

    @classmethod
    def from_pages(cls, pages: Collection[PageContent]) -> Self:
        """Measure the pages, which must not have been analysed yet."""
        runs = [run for page in pages for run in page.runs]
        return cls(
            lines.dominant_size(runs),
            MarginStats.from_pages(pages),
            inline.find_body_style(runs),
            lines.is_typewritten(runs),
        )

    def with_margins_of(self, pages: Iterable[PageContent]) -> Self:
        """Return a copy that also counts the margin lines of more pages."""
        return replace(self, margins=self.margins + MarginStats.from_pages(pages))


def analyze(
    page: PageContent, stats: DocumentStats, bookmark_level: BookmarkLevel | None = None
) -> list[Block]:
    """Return the page's blocks in reading order: the header, the body, asides and the footer.

    The text of every run goes to exactly one block. Runs are restyled in place.
    """
    _drop_body_style(page.runs, stats)
    watermarks = [] if page.is_ocr else find_watermarks(page.runs)
    if taken := {run for block in watermarks for run in block.runs}:
        page = replace(page, runs=[run for run in page.runs if run not in taken])
    header, footer = margins.find_margins(page, stats.margins, stats.body_size)
    # A table's repeated header looks like a margin, so tables come first, but for a page's label.
    taken = {run for line in header + footer if margins.names_page(line, page) for run in line}
    free = [run for run in page.runs if run not in taken]
    tables = find_tables(replace(page, runs=free)) if page.has_tables else []
    finished = [*page.blocks, *tables]
    taken = {run for block in finished for run in block.runs}
    header, footer = (list(filter(taken.isdisjoint, margin)) for margin in (header, footer))
    taken.update(*header, *footer)
    body = _analyze_body(page, [run for run in page.runs if run not in taken], finished)
    body = code.join_listings(headings.mark_headings(body, stats.body_size, bookmark_level))
    mark_quotes(body)
    return [
        *(_margin_block("header", line) for line in header),
        *body,
        *(_margin_block("footer", line) for line in footer),
        *watermarks,
    ]


def _drop_body_style(runs: list[Run], stats: DocumentStats) -> None:
    """Make the body text's own style plain, and so the fixed pitch of a typewritten page."""
    inline.drop_styles(runs, stats.body_style)
    share = LINES.min_listing_symbol_share if stats.is_typewritten else LINES.min_code_symbol_share
    if lines.is_typewritten(runs, share):
        inline.drop_styles(runs, Style.CODE)
        for run in runs:
            run.font = run.font._replace(is_fixed_pitch=False)


def _margin_block(kind: BlockKind, line: Line) -> Block:
    return Block(kind, lines.bounding_box(line), line, text=lines.join_runs(line))


def _analyze_body(page: PageContent, runs: list[Run], finished: list[Block]) -> list[Block]:
    """Build paragraphs of the runs, and order them together with the tables and pictures."""
    horizontal = [run for run in runs if not run.angle]
    line_numbers = lines.find_line_numbers(horizontal)
    numbers = {run for column in line_numbers for run in column}
    horizontal = [run for run in horizontal if run not in numbers]
    with _deskew(horizontal, page.skew):
        lines.merge_drop_caps(horizontal)
        rows = columns.split_rows(horizontal)
        texts = find_captioned_values(rows) if page.has_tables else []
        if paired := {run for block in texts for run in block.runs}:
            rows = [row for row in rows if row[0][0] not in paired]
        source_order = "" if page.is_ocr else page.source_text
        texts += [
            paragraphs.build_block(paragraph, page.source_text)
            for group in paragraphs.group_lines(columns.find_lines(rows, source_order))
            for paragraph in paragraphs.split_paragraphs(group)
        ]
        flow = paragraphs.join_continuations(reading_order.sort_blocks(texts + finished))
        flow = paragraphs.join_caption_labels(flow)
        paragraphs.set_list_levels(flow)
    for block in texts:
        block.box = lines.bounding_box(block.runs)
    rotated = list(_group_rotated([run for run in runs if run.angle]))
    at_side = [group for group in rotated if margins.is_in_side_margin(group, page)]
    asides = [
        *(g for g in rotated if g not in at_side),
        *line_numbers,
        *_group_rotated(page.overlays),
    ]
    return [
        *flow,
        *(Block("aside", lines.bounding_box(aside), aside) for aside in asides),
        *(Block("footer", lines.bounding_box(group), group) for group in at_side),
    ]


@contextmanager
def _deskew(runs: list[Run], skew: float) -> Iterator[None]:
    """Move the runs to where they would be on a straight page, and restore their boxes on exit."""
    boxes = [run.box for run in runs]
    if skew:
        slope = math.tan(math.radians(skew))
        for run in runs:
            x0, _, x1, _ = run.box
            x, y = geometry.centre(run.box)
            shift, middle = y * slope, y - x * slope
            run.box = x0 + shift, middle - run.size / 2, x1 + shift, middle + run.size / 2
    yield
    for run, box in zip(runs, boxes, strict=True):
        run.box = box


def _group_rotated(runs: list[Run]) -> Iterator[list[Run]]:
    """Group the runs of each angle that follow one another, along a line or from line to line."""
    for _, alike in groupby(sorted(runs, key=lambda run: run.angle), lambda run: run.angle):
        groups: list[list[Run]] = []
        for run in (run for line in lines.group_runs(alike) for run in line):
            recent = reversed(groups[-_MAX_OPEN_GROUPS:])
            if group := next((group for group in recent if _is_near(run, group[-1])), None):
                group.append(run)
            else:
                groups.append([run])
        yield from groups


def _is_near(run: Run, last: Run) -> bool:
    x0, y0, x1, y1 = last.box
    reach = last.size * LINES.max_rotated_gap_em
    return geometry.intersects(run.box, (x0 - reach, y0 - reach, x1 + reach, y1 + reach))


def to_elements(blocks: list[Block], levels: HeadingLevels) -> Iterator[Element | ReadWarning]:
    """Yield the blocks as elements, with boxes in the page's upright coordinates."""
    for block in blocks:
        if block.picture:
            yield block.picture
        elif table := block.table:
            yield from table_elements(table.rows, table.header_rows, geometry.rounded(block.box))
        elif block.kind == "heading":
            content = inline.with_styles(block.text, [*block.number_runs, *block.runs], Style.BOLD)
            yield Element(
                Category.TITLE, _without_overall_style(content), levels.get(block), block.box
            )
        else:
            element = _text_element(block)
            yield replace(element, quote_depth=1) if block.is_quote else element


def _without_overall_style(heading: Inline) -> Inline:
    """Drop the italics of a heading that is mostly in them, since they are its own style."""
    italic = sum(len(span.text) for span in spans.to_spans(heading) if Style.ITALIC in span.style)
    return inline.without(heading, Style.ITALIC) if 2 * italic > len(text_of(heading)) else heading


def _text_element(block: Block) -> Element:
    text = block.text or lines.join_as_paragraph(block.runs)
    if block.kind in ("header", "footer"):
        category = Category.HEADER if block.kind == "header" else Category.FOOTER
        content = inline.with_styles(text, block.runs, inline.EMPHASIS)
        return Element(category, content, bbox=block.box, is_margin=True)
    if block.kind == "code":
        listing = inline.with_styles(code.write_listing(block), block.runs, inline.EMPHASIS)
        is_link = all(span.href or span.text.isspace() for span in spans.to_spans(listing))
        if not is_link:
            return Element(Category.CODE_SNIPPET, listing, bbox=block.box)
    is_typed = all(run.font.is_fixed_pitch for run in block.runs)
    content = inline.with_styles(text, block.runs, Style.CODE if is_typed else Style.NONE)
    if block.kind == "list_item":
        if bullet := paragraphs.BULLET.match(block.text):
            marker, start = "", bullet.end()
        else:
            marker = "".join(block.text.partition(" ")[:2])
            start = len(marker)
        return Element(
            Category.LIST_ITEM, spans.substring(content, start), block.level or 1, block.box, marker
        )
    if paragraphs.CAPTION.match(block.text) or CAPTION in block.runs[0].marks:
        return Element(Category.FIGURE_CAPTION, content, bbox=block.box)
    return classify(content, block.box)
