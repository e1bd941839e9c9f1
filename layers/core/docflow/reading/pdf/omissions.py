"""Put back, from PDFium's own text, what liteparse has no run for.

It drops lone numbers in the margins, words that touch a drop capital or a ligature, and thin
letters from text that is not level.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from docflow.reading import boxes
from docflow.reading.pdf.glyphs import Glyphs
from docflow.reading.pdf.layer import Layer, Run, nearest_angle, type_size

_LINE = re.compile(r"[^\r\n]+")
_INK = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_WORD = re.compile(r"[^\W_]+")
_SLANT = (15, 345)
"""The angles that liteparse gives to level text in an upright font that is sheared into italics."""


def restore(page: Layer, glyphs: Glyphs) -> None:
    if any(run.angle for run in page.runs):
        _replace_slanted(page, glyphs)
    have = Counter(_WORD.findall(" ".join([run.text for run in page.runs])))
    if lacking := Counter(_WORD.findall(glyphs.text)) - have:
        for ink in _INK.finditer(glyphs.text):
            if not lacking.keys().isdisjoint(_WORD.findall(ink[0])):
                page.runs += _uncovered(page, glyphs, *ink.span())


def _replace_slanted(page: Layer, glyphs: Glyphs) -> None:
    slanted = list(_slanted(page, glyphs))
    # Where PDFium cannot name a glyph, liteparse often can.
    legible = [run for run in slanted if run.text.isprintable()]

    def is_kept(run: Run) -> bool:
        if run.angle in _SLANT and not any(boxes.meet(run.box, other.box) for other in slanted):
            return False
        return not any(boxes.meet(run.box, other.box) for other in legible)

    page.runs = [run for run in page.runs if not run.angle or is_kept(run)] + legible


def _slanted(page: Layer, glyphs: Glyphs) -> Iterator[Run]:
    def angle_at(index: int) -> int:
        return nearest_angle(glyphs.angle(index))

    for line in _LINE.finditer(glyphs.text):
        ink = [index for index in range(*line.span()) if not glyphs.text[index].isspace()]
        if ink and any(map(angle_at, (ink[0], ink[len(ink) // 2], ink[-1]))):
            for angle, group in groupby(ink, angle_at):
                places = list(group)
                if angle:
                    yield from _run(page, glyphs, places[0], places[-1] + 1)


def _uncovered(page: Layer, glyphs: Glyphs, start: int, end: int) -> list[Run]:
    """The word between these indices, or the end of it, that no run holds."""
    word = glyphs.text[start:end]
    head, tail = (_holder(page, glyphs, index) for index in (start, end - 1))
    if head and tail:
        return []
    if tail:
        # Boxes cannot tell how much is missing: the letters of a ligature share one.
        end = start + next(n for n in range(len(word) + 1) if tail.shown.startswith(word[n:]))
    elif head:
        start += next(n for n in range(len(word), -1, -1) if head.shown.endswith(word[:n]))
    if (head or tail) and end - start == len(word):
        return []
    return list(_run(page, glyphs, start, end)) if _WORD.search(glyphs.text, start, end) else []


def _holder(page: Layer, glyphs: Glyphs, index: int) -> Run | None:
    x, y = glyphs.centre(index)
    for run in page.runs:
        if run.box[1] - 1 <= y <= run.box[3] + 1 and run.box[0] <= x <= run.box[2]:
            return run
    return None


def _run(page: Layer, glyphs: Glyphs, start: int, end: int) -> Iterator[Run]:
    """Nothing, if it is off the page."""
    ink = [index for index in range(start, end) if not glyphs.text[index].isspace()]
    box = boxes.union(map(glyphs.box, ink))
    if boxes.holds((0, 0, *page.size), *boxes.centre(box)):
        # PDFium writes a hyphen at the end of a line as U+0002 or U+FFFE.
        text = re.sub("[ \t\xa0]+", " ", re.sub("[\x02\ufffe]", "-", glyphs.text[start:end]))
        angle = nearest_angle(glyphs.angle(start))
        size = type_size(glyphs.size(start), box, angle)
        yield Run(text, text, box, size, angle, face=glyphs.face(start))
