"""A row of signs as runs of words, by where they stand. PDFium's own spaces and order stray."""

import re
from collections.abc import Iterator
from itertools import pairwise, starmap
from statistics import median

from docflow.layout import fonts, lines
from docflow.layout.page import Run, WordBox, type_size
from docflow.model import geometry
from docflow.reading.pdf.chars import Glyphs
from docflow.reading.pdf.repair.graphemes import Sign
from docflow.text import bidi, superscripts
from docflow.text.bidi import RTL

_LETTERS = re.compile("[A-Za-zÀ-žА-я]+")
_AS_SHOWN = dict.fromkeys(range(32), "\ufffd") | {0x02: "-", 0xFFFE: "-"}
_FEWEST_GAPS = 4

# Lengths are in ems.
_NARROW_SPACE = 0.06
_SPACE = 0.15
_WIDEST_TRACKING = 0.22
_WIDE_GAP = 0.45
_STRETCHED_SPACE = 1.0


def pieces(row: list[Sign]) -> Iterator[list[Sign]]:
    """The row, cut at each gap that is too wide for a space of its line."""
    for line in lines.split_at_gaps(row, _STRETCHED_SPACE):
        usual = _usual([gap for gap in starmap(_gap, pairwise(line)) if gap > _SPACE])
        yield from lines.split_at_gaps(line, max(_WIDE_GAP + 2 * _tracking(line), 1.5 * usual))


def is_overprinted(row: list[Sign]) -> bool:
    """Two texts lie over each other, like a name and the line that it is typed on."""
    pairs = (pair for pair in pairwise(row) if abs(pair[0].index - pair[1].index) > _FEWEST_GAPS)
    return sum(_gap(a, b) < -_SPACE and abs(_rise(a, b)) < _WIDEST_TRACKING for a, b in pairs) > 2


def run(piece: list[Sign], glyphs: Glyphs, is_rtl_page: bool) -> Run:
    size, words = lines.dominant_size(piece), _words(piece, glyphs.text)
    for word in words:
        _shift_digits(word, size)
    written = [text for word in words for text in (" ", *(sign.text for sign in word))][1:]
    last = next((text for text in reversed(written) if text[0].isalpha()), "")
    is_rtl = lines.is_rtl(piece) or bool(is_rtl_page and RTL.match(last))
    shown = bidi.to_logical_order(written, is_rtl).translate(_AS_SHOWN)
    full_size = [sign for sign in piece if sign.size == size]
    _, top, _, bottom = geometry.union(sign.box for sign in full_size)
    box = piece[0].box[0], top, max(sign.box[2] for sign in piece), bottom
    face = fonts.common_style([glyphs.font(sign.index) for sign in (full_size[0], full_size[-1])])
    if RTL.search(shown):
        return Run(shown, shown, box, type_size(size, box, 0), font=face)
    # The layout looks `text` up among the page's characters.
    text = " ".join("".join([sign.raw_text for sign in word]) for word in words)
    return Run(text, shown, box, type_size(size, box, 0), 0, list(map(_word_box, words)), face)


def _words(piece: list[Sign], drawn: str) -> list[list[Sign]]:
    words, tracking = [[piece[0]]], _tracking(piece)
    for before, sign in pairwise(piece):
        gap = _gap(before, sign)
        first, last = sorted((before.index, sign.index))
        is_typed = last == first + 2 and drawn[first + 1] == " " and not tracking
        # An italic f leans right across the space after it.
        if gap > tracking + _SPACE or (
            is_typed and (gap > _NARROW_SPACE or before.raw_text == "f")
        ):
            words.append([])
        words[-1].append(sign)
    return words


def _shift_digits(word: list[Sign], size: float) -> None:
    base = next((sign for sign in word if sign.size >= size), None)
    for sign in word:
        if base and sign.text.isdecimal() and sign.size < 0.85 * size:
            rise = _rise(base, sign)
            if abs(rise) > _NARROW_SPACE:
                sign.text = (superscripts.superscript if rise > 0 else superscripts.subscript)(
                    sign.text
                )


def _rise(base: Sign, sign: Sign) -> float:
    return (base.baseline - sign.baseline) / base.size


def _tracking(signs: list[Sign]) -> float:
    """The space that is added after every letter, as in a spaced-out heading."""
    usual = _usual(
        [_gap(a, b) for a, b in pairwise(signs) if _LETTERS.fullmatch(a.raw_text + b.text)]
    )
    return usual if _NARROW_SPACE < usual < _WIDEST_TRACKING else 0


def _gap(left: Sign, right: Sign) -> float:
    return (right.box[0] - left.box[2]) / max(left.size, right.size)


def _usual(gaps: list[float]) -> float:
    return median(gaps) if len(gaps) >= _FEWEST_GAPS else 0


def _word_box(word: list[Sign]) -> WordBox:
    box = geometry.union(sign.box for sign in word)
    return WordBox("".join([sign.text for sign in word]), box)
