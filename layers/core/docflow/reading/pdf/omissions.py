"""Put back, from PDFium's own text, what liteparse has no run for.

It drops lone numbers in the margins, and thin letters from text that is not level.
"""

import math
import re
from collections.abc import Iterator
from itertools import groupby

from pypdfium2 import PdfTextPage, raw

from docflow.model.elements import Box
from docflow.reading import boxes, prose
from docflow.reading.pdf import document
from docflow.reading.pdf.layer import Layer, Run, nearest_angle

_LINE = re.compile(r"[^\r\n]+")


def restore(page: Layer, glyphs: PdfTextPage, text: str) -> None:
    if any(run.angle for run in page.runs):
        # Where PDFium cannot name a glyph, liteparse often can.
        slanted = [run for run in _slanted(page, glyphs, text) if run.text.isprintable()]
        page.runs = [
            run
            for run in page.runs
            if not (run.angle and any(boxes.meet(run.box, other.box) for other in slanted))
        ] + slanted
    if len(prose.letters(text)) > len(prose.letters("".join(run.text for run in page.runs))):
        page.runs += list(_uncovered(page, glyphs))


def _slanted(page: Layer, glyphs: PdfTextPage, text: str) -> Iterator[Run]:
    turn = glyphs.page.get_rotation() - page.turn
    matrix = raw.FS_MATRIX()

    def angle_at(index: int) -> int:
        raw.FPDFText_GetMatrix(glyphs, index, matrix)
        return nearest_angle(turn - math.degrees(math.atan2(matrix.b, matrix.a)))

    for line in _LINE.finditer(text):
        ink = (index for index in range(*line.span()) if not text[index].isspace())
        for angle, group in groupby(ink, angle_at):
            if angle:
                places = list(group)
                bounds = boxes.union(glyphs.get_charbox(index, loose=True) for index in places)
                if box := _on_page(page, glyphs, bounds):
                    yield _run(text[places[0] : places[-1] + 1], box, angle)


def _uncovered(page: Layer, glyphs: PdfTextPage) -> Iterator[Run]:
    for index in range(glyphs.count_rects()):
        bounds = glyphs.get_rect(index)
        box = _on_page(page, glyphs, bounds)
        if box and not any(boxes.meet(box, run.box) for run in page.runs):
            text = glyphs.get_text_bounded(*bounds)
            if prose.letters(text):
                yield _run(text, box, 0)


def _on_page(page: Layer, glyphs: PdfTextPage, bounds: Box) -> Box | None:
    box = page.upright(document.shown_at(glyphs.page, bounds))
    return box if boxes.holds((0, 0, *page.size), *boxes.centre(box)) else None


def _run(text: str, box: Box, angle: int) -> Run:
    # PDFium writes a hyphen at the end of a line as U+0002 or U+FFFE.
    text = re.sub("[ \t\r\n\xa0]+", " ", re.sub("[\x02\ufffe]", "-", text)).strip()
    width, height = box[2] - box[0], box[3] - box[1]
    return Run(text, text, box, min(width, height) if angle else height, angle)
