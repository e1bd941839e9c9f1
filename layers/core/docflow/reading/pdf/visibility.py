"""Tell the text that a page shows from the text that it hides.

Text is visible if painting it changes the page's pixels. That one test covers paint order, colour,
transparency, clipping and optional content. It takes a rendering (`pixel_test.py`), so it is made
only for text that a cheap look at those properties leaves in doubt.
"""

from functools import lru_cache
from typing import NamedTuple

from pypdfium2 import raw

from docflow.reading.pdf.calls import Color
from docflow.reading.pdf.glyphs import GlyphRun
from docflow.reading.pdf.objects import PageObjects, Paint
from docflow.reading.pdf.pixel_test import PAPER, BandIndex, Canvas, PixelTest, core_box

_MIN_SURE_CONTRAST_LEVELS = 48
"""In some colour channel, of 255 levels."""
_MAX_SPECK_PT, _MAX_SPECK_RATIO = 1.05, 0.2
"""Text is too small to be seen if it is at most this size, and this share of the page's largest."""
_MAX_OVERHANG_PT = 1


class Visibility(NamedTuple):
    """A page's glyph runs, sorted by whether they are part of what it shows."""

    shown: list[GlyphRun]
    hidden: list[GlyphRun]
    is_ocr_layer: bool = False
    """Whether most of the shown text is not painted, but stands for print in a picture."""


def sort_by_visibility(
    runs: list[GlyphRun], objects: PageObjects, canvas: Canvas, has_layers: bool
) -> Visibility:
    """Split the glyph runs into shown and hidden, keeping their order."""
    paints = BandIndex[Paint](canvas.size[1])
    for paint in objects.paints:
        paints.add(paint.box, paint)
    doubtful, covered = [], set()
    for run in runs:
        around = paints.find(core_box(run)) if objects.paints else []
        if around and max(paint.order for paint in around) > _first_order(run, objects):
            covered.add(run)
        is_on_layer = has_layers and (
            "OC" in run.style.marks or objects.texts[run.objects[0]][1].is_form
        )
        if is_on_layer or run in covered or not _is_plainly_painted(run, around):
            doubtful.append(run)
    verdicts, is_ocr_layer = (
        PixelTest(objects, canvas, runs, doubtful).judge(covered) if doubtful else ({}, False)
    )
    speck = min(_MAX_SPECK_PT, _MAX_SPECK_RATIO * max([run.style.size for run in runs], default=0))
    verdicts |= {run: [False] * len(run.texts) for run in runs if run.style.size <= speck}
    shown: list[GlyphRun] = []
    hidden: list[GlyphRun] = []
    for run in runs:
        if run not in verdicts:
            shown.append(run)
            continue
        for is_shown, part in run.split(verdicts[run]):
            # An OCR layer that lies under its scan is read like one that is invisible.
            part = (
                part.restyled(render_mode=raw.FPDF_TEXTRENDERMODE_INVISIBLE)
                if is_ocr_layer
                else part
            )
            (shown if is_shown else hidden).append(part)
    return Visibility(shown, hidden, is_ocr_layer)


def _first_order(run: GlyphRun, objects: PageObjects) -> int:
    return min(objects.texts[handle][0] for handle in set(run.objects))


def _is_plainly_painted(run: GlyphRun, behind: list[Paint]) -> bool:
    """Whether the run is filled, unclipped, and in a colour unlike all that is painted near it."""
    style = run.style
    if style.render_mode != raw.FPDF_TEXTRENDERMODE_FILL or style.is_blended:
        return False
    (left, top, right, bottom), (x0, y0, x1, y1) = style.clip.box, core_box(run)
    return (
        style.clip.is_rectangle
        and left - _MAX_OVERHANG_PT <= x0
        and x1 <= right + _MAX_OVERHANG_PT
        and top <= y0
        and y1 <= bottom
        and _contrasts(style.color, PAPER)
        and all(paint.color and _contrasts(style.color, paint.color) for paint in behind)
    )


@lru_cache(maxsize=256)
def _contrasts(text: Color, behind: Color) -> bool:
    difference = max(abs(own - other) for own, other in zip(text[:3], behind[:3], strict=True))
    return difference * text[3] / 255 >= _MIN_SURE_CONTRAST_LEVELS
