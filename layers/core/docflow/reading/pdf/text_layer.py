"""Read one page of a PDF into the content that layout analysis takes.

`_PageReader._read_text` is the list of steps, from PDFium's characters to runs of text.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from pypdfium2 import PdfDocument, PdfPage

from docflow.layout import fonts, lines
from docflow.layout.page import FIELD, Block, PageContent, Run
from docflow.layout.tables.rules import Rule
from docflow.model import geometry
from docflow.model.elements import Category, Element, ReadWarning
from docflow.model.geometry import Box
from docflow.reading.hidden import left_out
from docflow.reading.ocr import OcrTask
from docflow.reading.pdf import document, images, needs_ocr
from docflow.reading.pdf.annotations import Annotations, PlacedText, open_annotated_page
from docflow.reading.pdf.chars import PageChars
from docflow.reading.pdf.check_boxes import read_check_boxes
from docflow.reading.pdf.encoding import decode_glyphs
from docflow.reading.pdf.figures import mark_print
from docflow.reading.pdf.garbling import find_garbled, widen_to_lines
from docflow.reading.pdf.glyph_reader import GlyphReader
from docflow.reading.pdf.glyphs import GlyphRun, GlyphStyle, RowIndex
from docflow.reading.pdf.inline import LinkArea, Styler
from docflow.reading.pdf.marks import read_marks
from docflow.reading.pdf.objects import PageObjects, transform, upright_matrix
from docflow.reading.pdf.pitch import mark_fixed_pitch
from docflow.reading.pdf.pixel_test import Canvas
from docflow.reading.pdf.runs import build_runs
from docflow.reading.pdf.shaping import drop_copies, unshape
from docflow.reading.pdf.syntax import FileSyntax
from docflow.reading.pdf.tags import UNTAGGED, read_tags
from docflow.reading.pdf.visibility import sort_by_visibility
from docflow.reading.source import Source
from docflow.text import prose
from docflow.text.symbol_fonts import UNKNOWN_SYMBOL

_MAX_OCR_SIZE_ERROR_SHARE = 0.3
_MAX_FIELD_SIZE_PT, _FIELD_CHAR_WIDTH_EM, _MAX_ONE_LINE_FIELD_EM = 10, 0.5, 3
_STRIKEOUT_DEPTH_SHARE = 0.55
"""How far down a strikeout annotation's box its line is."""
_MIN_HIDDEN_CHARS = 2

_HIDDEN = left_out("Text that this page does not show")
_UNKNOWN_GLYPHS = ReadWarning(
    "text-garbled",
    "A font on this page does not say which character some glyphs are. Each is given as U+FFFD.",
)
_DAMAGED = ReadWarning("page-damaged", "Part of this page is damaged, and its text may be missing.")


@dataclass(slots=True)
class TextLayer(PageContent):
    """The content of a PDF page, with what the reader needs besides its layout."""

    comments: list[Element] = field(default_factory=list)
    warnings: list[ReadWarning] = field(default_factory=list)
    ocr_task: OcrTask | None = None


def read_page(source: Source, pdf: PdfDocument, syntax: FileSyntax, number: int) -> TextLayer:
    """Read a page, turned so that most of its text is upright."""
    with open_annotated_page(pdf, syntax, number, source.options) as (pdf_page, annotations):
        return _PageReader(source, syntax, pdf_page, annotations, number).read()


class _PageReader:
    def __init__(
        self,
        source: Source,
        syntax: FileSyntax,
        pdf_page: PdfPage,
        annotations: Annotations,
        number: int,
    ) -> None:
        self._source, self._syntax = source, syntax
        self._pdf_page, self._annotations = pdf_page, annotations
        self._chars, self._tags = PageChars(pdf_page), read_tags(pdf_page)
        shown_at, direction = pdf_page.get_rotation(), self._chars.dominant_direction()
        direction = shown_at if direction is None else direction
        self._matrix, size = upright_matrix(pdf_page, direction)
        self._objects = PageObjects.from_page(pdf_page, self._matrix, size)
        self._page = TextLayer(
            number, size, [], graphics=self._objects.graphics, rotation=(shown_at - direction) % 360
        )

    def read(self) -> TextLayer:
        page, source = self._page, self._source
        is_ocr_layer, garbled = self._read_text()
        page.comments = list(self._read_comments())
        survey = needs_ocr.Survey(self._pdf_page, page, self._objects, is_ocr_layer, garbled)
        page.ocr_task = needs_ocr.plan_ocr(source, survey)
        if UNKNOWN_SYMBOL in page.source_text and source.options.strategy != "ocr_only":
            page.warnings.append(_UNKNOWN_GLYPHS)
        if self._syntax.is_damaged(
            page.number, is_suspect=bool(self._objects.texts) and not page.runs
        ):
            page.warnings.append(_DAMAGED)
        page.warnings = list(dict.fromkeys(page.warnings))
        is_scan = is_ocr_layer or page.ocr_task is not None
        shown = list(images.select(self._objects.images, page.size, is_scan=is_scan))
        figures = [Block("figure", image.box) for image in shown]
        if document.is_selected(source, page.number):
            for figure, image in zip(figures, shown, strict=True):
                alt_text = self._tags.get(image.content_id, UNTAGGED).alt_text
                figure.picture = images.extract(self._pdf_page, image, source.limits, alt_text)
            if not (is_ocr_layer or (page.ocr_task and page.ocr_task.covers_page)):
                figures = mark_print(figures, survey, source.limits)
        page.blocks += figures
        return page

    def _read_text(self) -> tuple[bool, list[Box]]:
        """Fill in the page's runs. Return whether they are an OCR layer, and garbled boxes."""
        page, chars, objects = self._page, self._chars, self._objects
        reader = GlyphReader(chars, objects, self._matrix, self._tags)
        glyph_runs = reader.read()
        decode_glyphs(glyph_runs, chars, partial(self._syntax.glyph_names, page.number))
        mark_fixed_pitch(glyph_runs)
        canvas = Canvas(self._pdf_page, page.size, -page.rotation // 90 % 4)
        shown, hidden, is_ocr_layer = sort_by_visibility(
            glyph_runs, objects, canvas, self._syntax.has_layers
        )
        garbled = find_garbled(shown, chars)
        if garbled and self._source.options.strategy != "fast":
            garbled = widen_to_lines(garbled, shown)
        is_ocr_layer &= not garbled
        stamped = self._find_stamped(shown)
        body = unshape([run for run in shown if run not in garbled and run not in stamped], chars)
        for value in self._annotations.values:
            (hidden if self._is_hidden(value) else body).append(self._typeset(value))
        body, page.graphics = read_check_boxes(body, page.graphics)
        body = read_marks(body, page.graphics, list(self._strikeouts()))
        page.runs = build_runs(body, self._make_styler(is_ocr_layer))
        page.overlays = build_runs(unshape(list(stamped), chars))
        if hidden:
            self._add_hidden(hidden, shown)
        if is_ocr_layer:
            _normalize_ocr_fonts(page.runs)
        page.source_text, page.skew = " ".join([run.text for run in page.runs]), reader.skew
        return is_ocr_layer, [run.box() for run in garbled]

    def _make_styler(self, is_ocr_layer: bool) -> Styler:
        """Only Markdown shows emphasis, and the fonts of an OCR layer are guesses."""
        has_emphasis = self._source.options.text_format == "markdown" and not is_ocr_layer
        links = (LinkArea(url, transform(b, self._matrix)) for url, b in self._annotations.links)
        return Styler(links, self._page.size, has_emphasis=has_emphasis)

    def _find_stamped(self, runs: list[GlyphRun]) -> dict[GlyphRun, None]:
        """Return, in order, the runs of stamps, which lie across the page's own lines."""
        boxes = [transform(box, self._matrix) for box in self._annotations.stamps]
        flattened = self._objects.top_level_orders[self._annotations.own_object_count :]
        return dict.fromkeys(
            run
            for run in (runs if boxes and flattened else ())
            if self._objects.texts[run.objects[0]][0] >= flattened[0]
            and any(geometry.contains(box, *geometry.centre(run.box())) for box in boxes)
        )

    def _strikeouts(self) -> Iterator[Rule]:
        for box in self._annotations.strikeouts:
            left, top, right, bottom = transform(box, self._matrix)
            yield Rule(top + _STRIKEOUT_DEPTH_SHARE * (bottom - top), left, right)

    def _add_hidden(self, hidden: list[GlyphRun], shown: list[GlyphRun]) -> None:
        """Warn of hidden text, or keep it: in its place, unless that is taken or off the page."""
        page, own = self._page, set(shown)
        hidden = [run for run in drop_copies(shown + hidden) if run not in own]
        if self._source.options.hidden == "drop":
            # The tiles of a diagonal watermark run off the page's edges.
            tiles = " ".join({run.text for run in shown if run.style.angle % 90})
            text = "".join([r.text for r in hidden if not (r.style.angle and r.text in tiles)])
            if len(prose.alphanumerics(text)) >= _MIN_HIDDEN_CHARS:
                page.warnings.append(_HIDDEN)
            return
        index = RowIndex(shown)
        for run in build_runs(unshape(hidden, self._chars)):
            x, y = geometry.centre(run.box)
            is_taken = index.along(Rule(y, run.box[0] + 1, run.box[2] - 1), (-0.25, 0.95))
            is_on_page = geometry.contains((0, 0, *page.size), x, y)
            (page.runs if is_on_page and not is_taken else page.overlays).append(run)

    def _is_hidden(self, placed: PlacedText) -> bool:
        box = transform(placed.box, self._matrix)
        return placed.is_hidden or not geometry.intersects(box, (0, 0, *self._page.size))

    def _typeset(self, value: PlacedText) -> GlyphRun:
        """Set a field's value on one line: in the middle of the field, or atop a tall one."""
        left, top, right, bottom = transform(value.box, self._matrix)
        size = min(max(bottom - top, 1), _MAX_FIELD_SIZE_PT)
        is_tall = bottom - top > _MAX_ONE_LINE_FIELD_EM * size
        baseline = top + size if is_tall else (top + bottom) / 2 + size / 3
        if len(value.text) > 1:
            end = left + _FIELD_CHAR_WIDTH_EM * size * len(value.text)
            right = end if value.is_hidden else min(right, end)
        return GlyphRun.from_text(
            value.text, GlyphStyle(size, marks=frozenset([FIELD])), baseline, left, right
        )

    def _read_comments(self) -> Iterator[Element]:
        if self._annotations.has_hidden_appearance:
            self._page.warnings.append(_HIDDEN)
        for comment in self._annotations.comments:
            if comment.is_hidden and self._source.options.hidden == "drop":
                self._page.warnings.append(_HIDDEN)
            else:
                box = geometry.rounded(transform(comment.box, self._matrix))
                yield Element(Category.FOOTNOTE, comment.text, bbox=box)


def _normalize_ocr_fonts(runs: list[Run]) -> None:
    """Discard the fonts and the small differences of size that OCR software has guessed."""
    dominant = lines.dominant_size(runs)
    for run in runs:
        run.font = fonts.PLAIN
        if abs(run.size - dominant) <= _MAX_OCR_SIZE_ERROR_SHARE * dominant:
            run.size = dominant
