"""PDFium's characters as the signs that a reader sees: a letter with its accents, or a ligature."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from docflow.layout.page import Run
from docflow.model import geometry
from docflow.reading.pdf.chars import Glyphs
from docflow.text.bidi import RTL

ACCENTS = {
    "`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˘": "\u0306",
    "˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327",
    "˛": "\u0328",
}  # fmt: skip
"""TeX draws each of these by itself, over or under its letter."""
DOTTED = str.maketrans("ıȷ", "ij")

_ABOVE = 230
"""Unicode's combining class."""
_STYLED = re.compile("[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc\U0001d400-\U0001d7ffℎ]")
"""Chinese radicals, ligatures, joined forms and mathematical alphabets stand for plain letters."""
_IN_ORDER = re.compile("[\u0900-\u0dff]")
"""A mark of an Indian script belongs to the glyph before it, whichever it overhangs."""
_SWAPPED_HALVES = re.compile("^([\udc00-\udfff])([\ud800-\udbff])$")
_ALEF_LAM = re.compile("([\u0622\u0623\u0625\u0627])(\u0644)")


@dataclass(eq=False, slots=True)
class Sign(Run):
    """Its `text` is as PDFium spells it. Its box is one em high, whatever its font claims."""

    index: int = 0
    baseline: float = 0
    has_mark: bool = False
    """One that was drawn by itself has been put on it."""


def signs(glyphs: Glyphs, indices: Iterable[int], respelt: Mapping[int, str]) -> list[Sign]:
    letters: list[Sign] = []
    marks: list[Sign] = []
    for (left, baseline), own in _by_glyph(glyphs, indices):
        drawn = "".join([glyphs.text[index] for index in own])
        shown = _spelt("".join([respelt.get(index, glyphs.text[index]) for index in own]))
        size, right = glyphs.size(own[0]) or 1, max(glyphs.box(index)[2] for index in own)
        box = left, baseline - 0.8 * size, max(left, right), baseline + 0.2 * size
        sign = Sign(drawn, shown, box, size, index=own[0], baseline=baseline)
        (marks if _is_mark(shown[0]) else letters).append(sign)
    letters.sort(key=_left)
    return letters + [mark for mark in marks if not _seat(mark, glyphs, letters)]


def plain(text: str) -> str:
    return _STYLED.sub(lambda styled: unicodedata.normalize("NFKC", styled[0]), text)


def _by_glyph(
    glyphs: Glyphs, indices: Iterable[int]
) -> Iterator[tuple[tuple[float, float], list[int]]]:
    """The characters of one glyph share its origin. So may a mark that is drawn just before it."""
    for origin, group in groupby(indices, glyphs.origin):
        own = list(group)
        while len(own) > 1 and _is_mark(first := glyphs.text[own[0]]) and not RTL.match(first):
            yield origin, [own.pop(0)]
        yield origin, own


def _is_mark(character: str) -> bool:
    return character in ACCENTS or unicodedata.category(character) == "Mn"


def _spelt(characters: str) -> str:
    """PDFium gives UTF-16, and in a leftward line it turns a glyph's own characters round."""
    units = _SWAPPED_HALVES.sub(r"\2\1", characters)
    text = units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if len(text) > 1 and RTL.search(text):
        # A hyphen of no width only keeps two letters from joining.
        turned = text[::-1].replace("\ufffe", "")
        text = _ALEF_LAM.sub(r"\2\1", "".join(sorted(turned, key=_is_mark)))
    return plain(text)


def _seat(mark: Sign, glyphs: Glyphs, letters: list[Sign]) -> bool:
    """Put the mark on the letter that it stands over or under, if there is one."""
    x, y = geometry.centre(glyphs.ink(mark.index))
    combining = ACCENTS.get(mark.text, mark.text)
    lowest = 0 if unicodedata.combining(combining[0]) == _ABOVE else -0.75
    start, end = (bisect_left(letters, at, key=_left) for at in (x - 2 * mark.size, x))
    ems_above = {
        letter: (geometry.centre(letter.box)[1] - y) / letter.size
        for letter in letters[start:end]
        if x < letter.box[2] and unicodedata.category(letter.text[0])[0] in "LM"
    }
    near = [letter for letter, rise in ems_above.items() if lowest < rise < 1]
    if _IN_ORDER.match(mark.raw_text):
        near = [s for s in letters[start:end] if s.index + len(s.text) == mark.index] or near
    if not near:
        return False
    letter = min(near, key=lambda letter: abs(ems_above.get(letter, 0)))
    letter.text = unicodedata.normalize("NFC", letter.text.translate(DOTTED) + combining)
    letter.has_mark = True
    return True


def _left(sign: Sign) -> float:
    return sign.box[0]
