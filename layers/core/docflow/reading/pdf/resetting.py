"""Set again, sign by sign, the lines that liteparse cannot spell.

It leaves TeX's accents beside their letters, and drops all past U+FFFF: emoji, the letters of
formulas, rare Chinese characters. It jumbles leftward scripts, and parts Indian, Thai, Vietnamese
and letter-spaced words. A line is replaced only if that loses no letter, digit or operator.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from docflow.reading import boxes
from docflow.reading.pdf import columns, composing, lines, signs
from docflow.reading.pdf.directions import LEFTWARD, LEFTWARD_RANGES
from docflow.reading.pdf.glyphs import Glyphs
from docflow.reading.pdf.layer import Layer, Run, nearest_angle
from docflow.reading.pdf.signs import ACCENTS, DOTTED

_SCRIPTS = f"{LEFTWARD_RANGES}\u0900-\u0e7fơưƠƯẠ-ỹ\ud800-\udfff"
_SUSPECT = re.compile(f"[{_SCRIPTS}{''.join(ACCENTS)}\u0300-\u036f]")
_IN_SCRIPTS = re.compile(f"[{_SCRIPTS}]")
_LETTER_SPACED = re.compile(r" (?:[^\W\d_] ){3}")
# PDFium writes a hyphen at the end of a line as U+0002 or U+FFFE, and no line end after it.
_LINE = re.compile(r"\S[^\r\n\x02\ufffe]*[\x02\ufffe]?")
_STRIP_HEIGHT = 8
"""Points."""


def restore(page: Layer, glyphs: Glyphs, respelt: Mapping[int, str]) -> None:
    """`respelt` gives, by index, the characters that are not written as PDFium has them."""
    if not _is_suspect(glyphs.text):
        return
    found = signs.signs(glyphs, _level_with_suspects(glyphs), respelt)
    shown = [sign for sign in found if boxes.holds((0, 0, *page.size), *boxes.centre(sign.box))]
    is_leftward_page = lines.is_leftward(page.runs)
    for row in columns.rows(shown):
        pieces = list(composing.pieces(row))
        is_misspelt = [any(_is_misspelt(sign, glyphs.text) for sign in piece) for piece in pieces]
        if any(is_misspelt):
            last = next((sign.shown for sign in reversed(row) if sign.shown[0].isalpha()), "")
            is_leftward = lines.is_leftward(row) or bool(is_leftward_page and LEFTWARD.match(last))
            runs = (composing.run(piece, glyphs, is_leftward) for piece in pieces)
            _replace(page, dict(zip(runs, is_misspelt, strict=True)))


def _is_suspect(text: str) -> bool:
    return bool(_SUSPECT.search(text) or _LETTER_SPACED.search(text))


def _is_misspelt(sign: signs.Sign, text: str) -> bool:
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


def _replace(page: Layer, is_misspelt: dict[Run, bool]) -> None:
    """liteparse may cut the row elsewhere. Runs that it joins to a misspelt one go in with that."""
    row = boxes.union(run.box for run in is_misspelt)
    near = [old for old in page.runs if not old.angle and boxes.meet(old.box, row)]
    covered = {run: {old for old in near if _covers(run, old)} for run in is_misspelt}
    spoilt = {old for run, olds in covered.items() if is_misspelt[run] for old in olds}
    fresh = [run for run, olds in covered.items() if is_misspelt[run] or olds & spoilt]
    stale = {old for run in fresh for old in covered[run]}
    if _substance(stale) - _substance(fresh):
        return
    for run in fresh:
        run.tagged_level = min(filter(None, (o.tagged_level for o in covered[run])), default=None)
    page.runs = [old for old in page.runs if old not in stale] + fresh


def _covers(run: Run, old: Run) -> bool:
    x0, top, x1, bottom = run.box
    reach = 0.3 * run.size if old.size < run.size or len(old.shown) == 1 else 0
    is_level = top - reach < boxes.centre(old.box)[1] < bottom + reach
    return is_level and old.box[0] < x1 and x0 < old.box[2]


def _substance(runs: Iterable[Run]) -> Counter[str]:
    text = "".join([sign for run in runs for sign in run.shown if sign not in ACCENTS])
    plain = unicodedata.normalize("NFKD", text.translate(DOTTED))
    return Counter(sign for sign in plain if sign.isalnum() or unicodedata.category(sign) == "Sm")
