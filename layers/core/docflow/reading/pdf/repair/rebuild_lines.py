"""Set again, sign by sign, the lines that liteparse cannot spell.

It leaves TeX's accents beside their letters, and drops all past U+FFFF: emoji, the letters of
formulas, rare Chinese characters. It jumbles leftward scripts, and parts Indian, Thai, Vietnamese
and letter-spaced words.
"""

import re
from collections.abc import Iterator, Mapping

from docflow.layout import columns, lines
from docflow.layout.page import PageContent, nearest_angle
from docflow.model import geometry
from docflow.reading.pdf import composing
from docflow.reading.pdf.chars import Glyphs
from docflow.reading.pdf.repair import graphemes
from docflow.reading.pdf.repair.graphemes import ACCENTS
from docflow.reading.pdf.replacing import LARGE, Replacing
from docflow.text.bidi import RTL_RANGES

_SCRIPTS = f"{RTL_RANGES}\u0900-\u0e7fơưƠƯẠ-ỹ\ud800-\udfff"
_SUSPECT = re.compile(f"[{_SCRIPTS}{''.join(ACCENTS)}\u0300-\u036f]")
_IN_SCRIPTS = re.compile(f"[{_SCRIPTS}]")
_LETTER_SPACED = re.compile(r" (?:[^\W\d_] ){3}")
# PDFium writes a hyphen at the end of a line as U+0002 or U+FFFE, and no line end after it.
_LINE = re.compile(r"\S[^\r\n\x02\ufffe]*[\x02\ufffe]?")
_STRIP_HEIGHT = 8
"""Points."""


def restore(page: PageContent, glyphs: Glyphs, respelt: Mapping[int, str]) -> None:
    """`respelt` gives, by index, the characters that are not written as PDFium has them."""
    if not _is_suspect(glyphs.text):
        return
    found = graphemes.signs(glyphs, _level_with_suspects(glyphs), respelt)
    shown = [
        sign for sign in found if geometry.contains((0, 0, *page.size), *geometry.centre(sign.box))
    ]
    large = LARGE * lines.dominant_size(page.runs or shown)
    replacing, is_rtl = Replacing(page.runs), lines.is_rtl(page.runs)
    # A drop capital or a watermark is no part of the lines that it crosses.
    for layer in ([s for s in shown if s.size < large], [s for s in shown if s.size >= large]):
        for row in columns.rows(layer):
            pieces = list(composing.pieces(row))
            is_misspelt = [any(_is_misspelt(s, glyphs.text) for s in piece) for piece in pieces]
            if any(is_misspelt) and not composing.is_overprinted(row):
                runs = (composing.run(piece, glyphs, is_rtl) for piece in pieces)
                replacing.offer(dict(zip(runs, is_misspelt, strict=True)))
    page.runs = replacing.result()


def _is_suspect(text: str) -> bool:
    return bool(_SUSPECT.search(text) or _LETTER_SPACED.search(text))


def _is_misspelt(sign: graphemes.Sign, text: str) -> bool:
    """An accent with no letter, such as a backtick in code, is spelt rightly."""
    found = _IN_SCRIPTS.match(text, sign.index) or _LETTER_SPACED.match(text, sign.index + 1)
    return sign.has_mark or bool(found)


def _level_with_suspects(glyphs: Glyphs) -> Iterator[int]:
    """The ink of PDFium's lines at their heights. It starts a new line at each raised digit."""
    strips = {}
    for line in _LINE.finditer(glyphs.text):
        if not nearest_angle(glyphs.angle(line.start())):
            ends = line.start(), line.start() + len(line[0].rstrip()) - 1
            strips[line] = {glyphs.baseline(index) // _STRIP_HEIGHT for index in ends}
    suspect = {strip for line, own in strips.items() if _is_suspect(line[0]) for strip in own}
    wanted = {strip + step for strip in suspect for step in (-1, 0, 1)}
    for line, own in strips.items():
        if own & wanted:
            yield from (index for index in range(*line.span()) if not glyphs.text[index].isspace())
