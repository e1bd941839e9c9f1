"""Find which glyphs change a page's pixels, by rendering it without them and with them.

Text that changes no pixel still counts as shown if it lies where the page shows print. That is the
OCR layer of a scan, or the text behind letters that are drawn as outlines.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import closing
from itertools import compress, pairwise
from typing import Generic, NamedTuple, TypeVar

from PIL import Image, ImageChops
from pypdfium2 import PdfBitmap, PdfPage, raw

from docflow.model import geometry
from docflow.model.geometry import Box, Size
from docflow.reading.pdf import calls
from docflow.reading.pdf.calls import Color, Handle
from docflow.reading.pdf.glyphs import GlyphRun, line_box
from docflow.reading.pdf.objects import PageObjects

PAPER: Color = (255, 255, 255, 255)

_UNPAINTED_MODES = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
# Levels are those of one colour channel, from 0 to 255.
_MIN_VISIBLE_LEVELS = 8
_MIN_PRINT_CONTRAST_LEVELS = 24
_PAPER_TOLERANCE_LEVELS = 24
_MAX_REDACTION_LEVEL = 64
_MIN_EDGES_PER_GLYPH_ROW = 0.3
_MIN_PAPER_SHARE = 0.4
_MIN_HIDDEN_GLYPHS = 4
"""A word is kept whole unless at least this many of its glyphs in a row are covered."""
_PIXELS_PER_EM = 12
_MIN_SCALE, _MAX_SCALE = 1, 4
_MAX_PIXELS, _MAX_SIDE_PX = 16_000_000, 2**20
_MAX_PASSES = 4
_BAND_PT, _MAX_BANDS = 32, 1000
_CORE_EM, _CORE_RISE_EM = 0.6, 0.08

_Item = TypeVar("_Item")
_Verdicts = dict[GlyphRun, list[bool]]


class Canvas(NamedTuple):
    """A page to render, with the size and the quarter turns of its upright coordinates."""

    page: PdfPage
    size: Size
    quarter_turns: int


class BandIndex(Generic[_Item]):
    """A spatial index, made of horizontal bands of the page."""

    def __init__(self, height: float) -> None:
        self._height, self._step = height, max(_BAND_PT, height / _MAX_BANDS)
        self._bands: defaultdict[int, list[tuple[Box, _Item]]] = defaultdict(list)

    def add(self, box: Box, item: _Item) -> None:
        for band in self._find_bands(box):
            self._bands[band].append((box, item))

    def find(self, box: Box) -> list[_Item]:
        """Return the items that overlap the box, some perhaps more than once."""
        x0, y0, x1, y1 = box
        return [
            item
            for band in self._find_bands(box)
            for (left, top, right, bottom), item in self._bands.get(band, ())
            if left < x1 and x0 < right and top < y1 and y0 < bottom
        ]

    def _find_bands(self, box: Box) -> range:
        top, bottom = max(box[1], 0), min(box[3], self._height)
        return range(int(top // self._step), int(bottom // self._step) + 1)


def core_box(run: GlyphRun, first: int = 0, last: int = 0) -> Box:
    """Return the box in which letters have most of their ink: little more than their x-height."""
    size = run.style.size
    baseline = run.baseline - _CORE_RISE_EM * size
    return line_box(
        run.starts[first], run.ends[last - 1], baseline, _CORE_EM * size, run.style.angle
    )


class PixelTest:
    """Renders the part of a page that has doubtful text."""

    def __init__(
        self, objects: PageObjects, canvas: Canvas, runs: list[GlyphRun], doubtful: list[GlyphRun]
    ) -> None:
        self._objects, self._canvas, self._runs, self._doubtful = objects, canvas, runs, doubtful
        page = (0, 0, *canvas.size)
        self._boxes = {run: box for run in doubtful if geometry.intersects(box := run.box(), page)}
        self._region = geometry.intersection((geometry.union(self._boxes.values() or [page]), page))
        smallest = min((run.style.size for run in self._boxes), default=1)
        self._scale = min(
            min(max(_PIXELS_PER_EM / smallest, _MIN_SCALE), _MAX_SCALE),
            math.sqrt(_MAX_PIXELS / (geometry.area(self._region) or 1)),
            _MAX_SIDE_PX / max(canvas.size),
        )

    def judge(self, covered: Set[GlyphRun]) -> tuple[_Verdicts, bool]:
        """Return whether each glyph of each doubtful run is shown, and whether by an OCR layer.

        `covered` holds the runs that something is painted over.
        """
        verdicts = {run: [False] * len(run.texts) for run in self._doubtful}
        if not self._boxes:
            return verdicts, False
        # PDFium gives no characters for an object that repeats another. It may be the visible one.
        repeats = self._objects.texts.keys() - {h for run in self._runs for h in run.objects}
        _activate(self._objects.texts, False)
        backdrop = self._render()
        for group in self._separate(any(map(_paints, repeats))):
            handles = repeats.union(*(run.objects for run in group))
            _activate(handles, True)
            change = _find_changes(self._render(), backdrop)
            _activate(handles, False)
            verdicts |= {run: self._find_painted(run, change, run in covered) for run in group}
        _activate(self._objects.texts, True)
        unpainted = [run for run in self._boxes if not any(verdicts[run])]
        over_print, is_ocr_layer = self._judge_unpainted(unpainted, backdrop)
        return verdicts | over_print, is_ocr_layer

    def _separate(self, has_painted_repeats: bool) -> list[list[GlyphRun]]:
        """Group the runs that may be painted so that those in a group do not share pixels."""
        groups = [
            (BandIndex[GlyphRun](self._canvas.size[1]), list[GlyphRun]())
            for _ in range(_MAX_PASSES)
        ]
        for run in (run for run in self._boxes if has_painted_repeats or not _is_unpainted(run)):
            x0, y0, x1, y1 = core_box(run)
            inset = min(run.style.size, x1 - x0, y1 - y0) / 4
            box = x0 + inset, y0 + inset, x1 - inset, y1 - inset
            index, members = next((group for group in groups if not group[0].find(box)), groups[-1])
            index.add(box, run)
            members.append(run)
        return [members for _, members in groups if members]

    def _find_painted(self, run: GlyphRun, change: Image.Image, is_covered: bool) -> list[bool]:
        def is_painted(first: int, last: int) -> bool:
            is_word = "".join(run.texts[first:last]).isalnum()
            box = core_box(run, first, last) if is_word else run.box(first, last)
            return self._crop(change, box).getbbox() is not None

        flags, stretch = [], _MIN_HIDDEN_GLYPHS
        for first, last in _word_ranges(run):
            flags += [is_painted(first, last)] * (last - first)
            if flags[first] and is_covered and last - first > stretch:
                for at in range(first, last - stretch + 1):
                    if not is_painted(at, at + stretch):
                        flags[at : at + stretch] = [False] * stretch
        return flags

    def _judge_unpainted(
        self, runs: list[GlyphRun], backdrop: Image.Image
    ) -> tuple[_Verdicts, bool]:
        pictures = BandIndex[Handle](self._canvas.size[1])
        for image in self._objects.images if runs else ():
            pictures.add(image.box, image.handle)
        in_pictures = {run for run in runs if pictures.find(self._boxes[run])}
        is_ocr_layer = 2 * sum(len(r.texts) for r in in_pictures) > sum(
            len(r.texts) for r in self._runs
        )
        grey, verdicts = backdrop.convert("L") if runs else backdrop, {}
        for run in runs:
            if is_ocr_layer and run in in_pictures:
                verdicts[run] = self._find_scanned(run, grey)
            elif _is_unpainted(run) and self._is_over_print(run, grey):
                verdicts[run] = [True] * len(run.texts)
        return verdicts, is_ocr_layer

    def _find_scanned(self, run: GlyphRun, grey: Image.Image) -> list[bool]:
        """Judge a run of an OCR layer. It is hidden over blank paper, or where blacked out."""
        (x0, y0, x1, y1), reach = (
            self._boxes[run],
            run.style.size,
        )  # It may be a little off its print.
        darkest, lightest = _find_extremes(
            self._crop(grey, (x0 - reach, y0 - reach, x1 + reach, y1 + reach))
        )
        if lightest - darkest < _MIN_PRINT_CONTRAST_LEVELS:
            return [False] * len(run.texts)
        flags = []
        for first, last in _word_ranges(run):
            darkest, lightest = _find_extremes(self._crop(grey, core_box(run, first, last)))
            is_black = lightest < _MAX_REDACTION_LEVEL and lightest - darkest < _MIN_VISIBLE_LEVELS
            flags += [not is_black or last - first == 1] * (last - first)
        return flags

    def _is_over_print(self, run: GlyphRun, grey: Image.Image) -> bool:
        """Whether the page has a plain background there, and as many edges as letters have."""
        crop = self._crop(grey, self._boxes[run])
        if not (crop.width and crop.height):
            return False
        edges = ImageChops.difference(crop, ImageChops.offset(crop, 1, 0)).histogram()
        counts = crop.histogram()
        paper, reach = counts.index(max(counts)), _PAPER_TOLERANCE_LEVELS
        return sum(edges[_MIN_PRINT_CONTRAST_LEVELS:]) > _MIN_EDGES_PER_GLYPH_ROW * len(
            run.texts
        ) * crop.height and sum(
            counts[max(paper - reach, 0) : paper + reach]
        ) > _MIN_PAPER_SHARE * sum(counts)

    def _render(self) -> Image.Image:
        left, top, right, bottom = (round(edge * self._scale) for edge in self._region)
        width, height = (round(side * self._scale) for side in self._canvas.size)
        size, (page, _, turns) = (max(right - left, 1), max(bottom - top, 1)), self._canvas
        with closing(PdfBitmap.new_native(*size, raw.FPDFBitmap_BGRx)) as bitmap:
            bitmap.fill_rect(PAPER, 0, 0, *size)
            raw.FPDF_RenderPageBitmap(bitmap, page, -left, -top, width, height, turns, 0)
            return Image.frombytes("RGB", size, bitmap.buffer, "raw", "BGRX", bitmap.stride)

    def _crop(self, image: Image.Image, box: Box) -> Image.Image:
        """Return the pixels in a box, but for those at its ends, which a neighbour bleeds into."""
        left, top = round(self._region[0] * self._scale), round(self._region[1] * self._scale)
        x0, y0, x1, y1 = geometry.scaled(box, self._scale)
        inset = 1 if x1 - x0 > 6 else 0
        x0, x1 = (
            min(max(round(x) - left, 0), image.width) for x in (x0 + inset, max(x1 - inset, x0 + 1))
        )
        y0, y1 = (min(max(round(y) - top, 0), image.height) for y in (y0, max(y1, y0 + 1)))
        return image.crop((x0, y0, max(x0, x1), max(y0, y1)))


def _activate(handles: Iterable[Handle], is_active: bool) -> None:
    for handle in handles:
        calls.set_active(handle, is_active)


def _word_ranges(run: GlyphRun) -> Iterator[tuple[int, int]]:
    return pairwise([0, *compress(range(1, len(run.texts)), run.spaces[1:]), len(run.texts)])


def _paints(text_object: Handle) -> bool:
    has_ink = geometry.area(calls.object_bounds(text_object)) > 0
    return has_ink and calls.render_mode(text_object) not in _UNPAINTED_MODES


def _is_unpainted(run: GlyphRun) -> bool:
    is_transparent = (
        run.style.render_mode == raw.FPDF_TEXTRENDERMODE_FILL and not run.style.color[3]
    )
    return is_transparent or run.style.render_mode in _UNPAINTED_MODES


def _find_changes(one: Image.Image, other: Image.Image) -> Image.Image:
    """Return an image that is black wherever the two look alike."""
    threshold = [0] * _MIN_VISIBLE_LEVELS + [255] * (256 - _MIN_VISIBLE_LEVELS)
    return ImageChops.difference(one, other).point(threshold * 3)


def _find_extremes(grey: Image.Image) -> tuple[int, int]:
    """Return the darkest and the lightest level, or white for an empty image."""
    return grey.getextrema() or (255, 255)  # type: ignore[return-value]
