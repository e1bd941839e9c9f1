"""Put back, from PDFium's own text, what liteparse has no run for.

It drops lone numbers in the margins, words that touch a drop capital or a ligature, and thin
letters from text that is not level.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from docflow.layout.page import PageContent, Run, nearest_angle, type_size
from docflow.model import geometry
from docflow.reading.pdf.chars import Glyphs

_LINE = re.compile(r"[^\r\n]+")
_INK = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_WORD = re.compile(r"[^\W_]+")
_STRIP_HEIGHT = 20
_SLANT = (15, 345)
"""The angles that liteparse gives to level text in an upright font that is sheared into italics."""


def restore(page: PageContent, glyphs: Glyphs) -> None:
    if any(run.angle for run in page.runs):
        _replace_slanted(page, glyphs)
    spans: list[tuple[int, int]] = []
    suspects = list(_suspects(page, glyphs.text))
    strips = _strips(page) if suspects else {}
    for start, end in suspects:
        head, tail = (_holder(strips, glyphs, index) for index in (start, end - 1))
        if not (head or tail):
            is_next = spans and spans[-1][1] == start - 1 and _is_spaced_from(glyphs, start)
            spans.append((spans.pop()[0] if is_next else start, end))
        elif not (head and tail):
            _complete(glyphs.text[start:end], head, tail)
    page.runs += [run for span in spans for run in _run(page, glyphs, *span)]


def _replace_slanted(page: PageContent, glyphs: Glyphs) -> None:
    slanted = list(_slanted(page, glyphs))
    # Where PDFium cannot name a glyph, liteparse often can.
    legible = [run for run in slanted if run.raw_text.isprintable()]

    def is_kept(run: Run) -> bool:
        if run.angle in _SLANT and not any(
            geometry.intersects(run.box, other.box) for other in slanted
        ):
            return False
        return not any(geometry.intersects(run.box, other.box) for other in legible)

    page.runs = [run for run in page.runs if not run.angle or is_kept(run)] + legible


def _slanted(page: PageContent, glyphs: Glyphs) -> Iterator[Run]:
    def angle_at(index: int) -> int:
        return nearest_angle(glyphs.angle(index))

    for line in _LINE.finditer(glyphs.text):
        ink = [index for index in range(*line.span()) if not glyphs.text[index].isspace()]
        if ink and any(map(angle_at, (ink[0], ink[len(ink) // 2], ink[-1]))):
            for angle, group in groupby(ink, angle_at):
                places = list(group)
                if angle:
                    yield from _run(page, glyphs, places[0], places[-1] + 1)


def _suspects(page: PageContent, text: str) -> Iterator[tuple[int, int]]:
    """The places of the words that the text has more often than the runs."""
    # Lines that are alike are set aside first, which is far quicker than finding their words.
    surplus = Counter(map(str.strip, text.splitlines()))
    surplus.subtract([run.raw_text.strip() for run in page.runs])
    drawn, have = (Counter(_WORD.findall(" ".join(s.elements()))) for s in (+surplus, -surplus))
    if lacking := (drawn - have).keys():
        for ink in _INK.finditer(text):
            if ink[0] in lacking or not (
                ink[0].isalnum() or lacking.isdisjoint(_WORD.findall(ink[0]))
            ):
                yield ink.span()


def _strips(page: PageContent) -> dict[int, list[Run]]:
    """The runs that reach into each strip across the page. A map has thousands."""
    strips = defaultdict(list)
    for run in page.runs:
        top, bottom = _strip(run.box[1] - 1), _strip(run.box[3] + 1)
        for strip in range(max(top, -1), min(bottom, _strip(page.size[1])) + 1):
            strips[strip].append(run)
    return strips


def _strip(y: float) -> int:
    return int(y // _STRIP_HEIGHT)


def _holder(strips: dict[int, list[Run]], glyphs: Glyphs, index: int) -> Run | None:
    """The run over a character. The box of far larger type may cover it by chance."""
    x, y = glyphs.centre(index)
    for run in strips.get(_strip(y), ()):
        is_over = run.box[1] - 1 <= y <= run.box[3] + 1 and run.box[0] <= x <= run.box[2]
        if is_over and (glyphs.text[index] in run.raw_text or run.size < 2 * glyphs.size(index)):
            return run
    return None


def _is_spaced_from(glyphs: Glyphs, start: int) -> bool:
    """Whether just an ordinary space parts this word from the one before."""
    before, own = glyphs.box(start - 2), glyphs.box(start)
    return abs(own[0] - before[2]) < glyphs.size(start) / 2 > abs(own[3] - before[3])


def _complete(word: str, head: Run | None, tail: Run | None) -> None:
    """Give the rest of the word to the run that has one end of it."""
    for cut in range(1, len(word) - 1):
        if tail and tail.text.startswith(word[cut:]) and word[:cut].isalpha():
            tail.raw_text = tail.text = word[:cut] + tail.text
            tail.words = ()
            return
        if head and head.text.endswith(word[:-cut]) and word[-cut:].isalpha():
            head.raw_text = head.text = head.text + word[-cut:]
            head.words = ()
            return


def _run(page: PageContent, glyphs: Glyphs, start: int, end: int) -> Iterator[Run]:
    """Nothing, if it is off the page."""
    ink = [index for index in range(start, end) if not glyphs.text[index].isspace()]
    box = geometry.union(map(glyphs.box, ink))
    # The first letter may be a drop capital.
    middle = ink[len(ink) // 2]
    if not (angle := nearest_angle(glyphs.angle(middle))):
        _, top, _, bottom = glyphs.box(middle)
        box = box[0], top, box[2], bottom
    if geometry.contains((0, 0, *page.size), *geometry.centre(box)):
        # PDFium writes a hyphen at the end of a line as U+0002 or U+FFFE.
        text = re.sub("[ \t\xa0]+", " ", re.sub("[\x02\ufffe]", "-", glyphs.text[start:end]))
        size = type_size(glyphs.size(middle), box, angle)
        spaced = text + " " if glyphs.text[end : end + 1] == " " else text
        yield Run(spaced, text, box, size, angle, font=glyphs.font(middle))
