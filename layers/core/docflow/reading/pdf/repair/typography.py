"""Put back what liteparse flattens: dashes, curly quotes, and raised or lowered digits.

PDFium's own text has them. Each run that lies over such a character is looked up there.
"""

import re
from collections.abc import Iterator

from docflow.layout.page import PageContent, Run
from docflow.model import geometry
from docflow.reading.pdf.chars import Glyphs
from docflow.reading.pdf.repair import graphemes
from docflow.text import superscripts

_TYPOGRAPHIC = "‘’‚‛′“”„‟″‐‑‒–—―−"
# PDFium writes a hyphen at the end of a line as U+0002 or U+FFFE.
_FLATTENED = dict(zip(_TYPOGRAPHIC + "\x02\ufffe", "'''''\"\"\"\"\"---------", strict=True))
_TO_FLATTEN = re.compile(f"[{''.join(_FLATTENED)}]")
_LOST = re.compile(f"[{_TYPOGRAPHIC}]")
_INK = re.compile(r"\S+")
_NUMBER = re.compile(r"[-−+0-9][0-9]*(?<=[0-9])")
_UNNAMED = re.compile(r"[\x00-\x08\x0e-\x1f]")


def marks_of(glyphs: Glyphs) -> dict[int, str]:
    """How each such character is written, by its index."""
    text = glyphs.text
    marks = {found.start(): found[0] for found in _LOST.finditer(text)}
    marks.update(_shifted_digits(glyphs))
    unnamed = (found.start() for found in _UNNAMED.finditer(text) if found[0] != "\x02")
    marks.update((index, "−") for index in unnamed if _is_a_bar(glyphs, index))
    return marks


def restore(page: PageContent, glyphs: Glyphs, marks: dict[int, str]) -> None:
    flat = _flattened(glyphs.text)
    waiting = list(page.runs)
    for index in marks:
        x, y = glyphs.centre(index)
        for run in waiting:
            if geometry.contains(run.box, x, y) and _respell(run, flat, index, marks):
                waiting.remove(run)
                break
    for run in page.runs:
        if not (run.text.isascii() and run.text.isprintable()):
            run.text = _UNNAMED.sub("\ufffd", graphemes.plain(run.text))


def _flattened(text: str) -> str:
    return _TO_FLATTEN.sub(lambda sign: _FLATTENED[sign[0]], text)


def _respell(run: Run, flat: str, index: int, marks: dict[int, str]) -> bool:
    """Find the run in the text around `index`, however spaced, and copy the marks into it."""
    size, alike = len(run.text), _flattened(run.text)
    if (found := flat.find(alike, max(0, index - size + 1), index + size)) >= 0:
        run.text = "".join(map(marks.get, range(found, found + size), run.text))
        return True
    reach = 2 * size
    start = max(0, index - reach)
    window = _INK.finditer(flat, start, index + reach)
    places = [place for word in window for place in range(*word.span())]
    wanted = "".join(alike.split())
    at = places.index(index)
    ink = "".join(flat[start : index + reach].split())
    found = ink.find(wanted, max(0, at - len(wanted) + 1), at + len(wanted))
    if found < 0:
        return False
    own = iter(places[found:])
    run.text = "".join([c if c.isspace() else marks.get(next(own), c) for c in run.text])
    return True


def _is_a_bar(glyphs: Glyphs, index: int) -> bool:
    """Journals' mathematical fonts often do not name their minus sign."""
    left, top, right, bottom = glyphs.ink(index)
    return right - left > 4 * (bottom - top) > 0 and bottom < glyphs.baseline(index)


def _shifted_digits(glyphs: Glyphs) -> Iterator[tuple[int, str]]:
    text = glyphs.text
    for number in _NUMBER.finditer(text):
        start, end = number.span()
        # PDFium may break the line before a raised character.
        base = start - 3 if text.endswith("\r\n", 0, start) else start - 1
        if base < 0 or text[base].isspace() or not _is_beside(glyphs, base, start):
            base = start
        if base == end - 1 or glyphs.baseline(base) == glyphs.baseline(end - 1):
            continue
        for index in range(start, end):
            if shift := _shift(glyphs, base, index):
                yield (
                    index,
                    (superscripts.superscript if shift > 0 else superscripts.subscript)(
                        text[index]
                    ),
                )


def _is_beside(glyphs: Glyphs, base: int, index: int) -> bool:
    _, top, right, bottom = glyphs.box(base)
    return abs(glyphs.box(index)[0] - right) < (bottom - top) / 3


def _shift(glyphs: Glyphs, base: int, index: int) -> int:
    """1 if the character is smaller than the one at `base` and raised, -1 if lowered, else 0."""
    size, own = glyphs.size(base), glyphs.size(index)
    rise = glyphs.baseline(base) - glyphs.baseline(index)
    is_level = glyphs.angle(index) % 360 == 0
    if is_level and own < 0.85 * size and 0.08 * size < abs(rise) < 0.7 * size:
        return 1 if rise > 0 else -1
    return 0
