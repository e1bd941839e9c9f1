"""Put back what liteparse flattens: dashes, curly quotes, and raised or lowered digits.

PDFium's own text has them. Each run that lies over such a character is looked up there.
"""

import re
from collections.abc import Iterator
from ctypes import c_double

from pypdfium2 import PdfTextPage, raw

from docflow.reading import boxes, scripts
from docflow.reading.pdf import document
from docflow.reading.pdf.layer import Layer, Run

_TYPOGRAPHIC = "‘’‚‛′“”„‟″‐‑‒–—―−"
# PDFium writes a hyphen at the end of a line as U+0002 or U+FFFE.
_FLATTENED = str.maketrans(_TYPOGRAPHIC + "\x02\ufffe", "'''''\"\"\"\"\"---------")
_LOST = re.compile(f"[{_TYPOGRAPHIC}]")
_INK = re.compile(r"\S+")
_NUMBER = re.compile(r"[-−+]?[0-9]+")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬆ": "st"})


def restore(page: Layer, glyphs: PdfTextPage, text: str) -> None:
    marks = {found.start(): found[0] for found in _LOST.finditer(text)}
    marks.update(_shifted_digits(glyphs, text))
    flat = text.translate(_FLATTENED)
    waiting = list(page.runs)
    for index in marks:
        x, y = boxes.centre(page.upright(document.shown_at(glyphs.page, glyphs.get_charbox(index))))
        for run in waiting:
            if boxes.holds(run.box, x, y) and _respell(run, flat, index, marks):
                waiting.remove(run)
                break
    for run in page.runs:
        run.shown = run.shown.translate(_LIGATURES)


def _respell(run: Run, flat: str, index: int, marks: dict[int, str]) -> bool:
    """Find the run in the text around `index`, however spaced, and copy the marks into it."""
    reach = 2 * len(run.shown)
    start = max(0, index - reach)
    window = _INK.finditer(flat, start, index + reach)
    places = [place for word in window for place in range(*word.span())]
    wanted = "".join(run.shown.translate(_FLATTENED).split())
    at = places.index(index)
    ink = "".join(flat[start : index + reach].split())
    found = ink.find(wanted, max(0, at - len(wanted) + 1), at + len(wanted))
    if found < 0:
        return False
    own = iter(places[found:])
    run.shown = "".join([c if c.isspace() else marks.get(next(own), c) for c in run.shown])
    return True


def _shifted_digits(glyphs: PdfTextPage, text: str) -> Iterator[tuple[int, str]]:
    for number in _NUMBER.finditer(text):
        start, end = number.span()
        # PDFium may break the line before a raised character.
        base = start - 3 if text.endswith("\r\n", 0, start) else start - 1
        if base < 0 or text[base].isspace() or not _is_beside(glyphs, base, start):
            base = start
        if base == end - 1 or _baseline(glyphs, base) == _baseline(glyphs, end - 1):
            continue
        for index in range(start, end):
            if shift := _shift(glyphs, base, index):
                yield index, (scripts.raised if shift > 0 else scripts.lowered)(text[index])


def _is_beside(glyphs: PdfTextPage, base: int, index: int) -> bool:
    _, bottom, right, top = glyphs.get_charbox(base, loose=True)
    return bool(abs(glyphs.get_charbox(index, loose=True)[0] - right) < (top - bottom) / 3)


def _shift(glyphs: PdfTextPage, base: int, index: int) -> int:
    """1 if the character is smaller than the one at `base` and raised, -1 if lowered, else 0."""
    height, own = _height(glyphs, base), _height(glyphs, index)
    rise = _baseline(glyphs, index) - _baseline(glyphs, base)
    is_level = raw.FPDFText_GetCharAngle(glyphs, index) == 0
    if is_level and own < 0.85 * height and 0.08 * height < abs(rise) < 0.7 * height:
        return 1 if rise > 0 else -1
    return 0


def _height(glyphs: PdfTextPage, index: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(glyphs, index, matrix)
    return float(abs(raw.FPDFText_GetFontSize(glyphs, index) * matrix.d))


def _baseline(glyphs: PdfTextPage, index: int) -> float:
    x, y = c_double(), c_double()
    raw.FPDFText_GetCharOrigin(glyphs, index, x, y)
    return y.value
