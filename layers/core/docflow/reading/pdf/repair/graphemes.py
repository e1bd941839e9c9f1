"""Group PDFium's characters into graphemes: a letter with its accents, or a ligature."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from docflow.layout.page import Run
from docflow.model import geometry
from docflow.reading.pdf.chars import PageChars
from docflow.text.bidi import RTL

ACCENTS = {
    "`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˘": "\u0306",
    "˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327",
    "˛": "\u0328",
}  # fmt: skip
"""TeX draws each of these by itself, over or under its letter."""
DOTTED = str.maketrans("ıȷ", "ij")

_COMBINING_CLASS_ABOVE = 230
_STYLED = re.compile("[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc\U0001d400-\U0001d7ffℎ]")
"""Chinese radicals, ligatures, joined forms and mathematical alphabets stand for plain letters."""
_INDIC = re.compile("[\u0900-\u0dff]")
"""A mark of an Indic script belongs to the glyph before it, whichever it overhangs."""
_SWAPPED_HALVES = re.compile("^([\udc00-\udfff])([\ud800-\udbff])$")
_ALEF_LAM = re.compile("([\u0622\u0623\u0625\u0627])(\u0644)")


@dataclass(eq=False, slots=True)
class Grapheme(Run):
    """A run of one grapheme. Its box is one em high, whatever its font claims."""

    index: int = 0
    """The index of its first character in PDFium's text."""
    baseline: float = 0
    has_mark: bool = False
    """Whether a separately drawn mark has been attached to it."""


def read_graphemes(
    chars: PageChars, indices: Iterable[int], spellings: Mapping[int, str]
) -> list[Grapheme]:
    """Return the characters at these indices as graphemes, with the given spellings applied."""
    letters: list[Grapheme] = []
    marks: list[Grapheme] = []
    for (left, baseline), own in _group_by_glyph(chars, indices):
        raw_text = "".join([chars.text[index] for index in own])
        text = _decode("".join([spellings.get(index, chars.text[index]) for index in own]))
        size, right = chars.size(own[0]) or 1, max(chars.box(index)[2] for index in own)
        box = left, baseline - 0.8 * size, max(left, right), baseline + 0.2 * size
        grapheme = Grapheme(raw_text, text, box, size, index=own[0], baseline=baseline)
        (marks if _is_mark(text[0]) else letters).append(grapheme)
    letters.sort(key=_left)
    return letters + [mark for mark in marks if not _attach_mark(mark, chars, letters)]


def to_plain_letters(text: str) -> str:
    """Replace ligatures, presentation forms and mathematical letters with plain letters."""
    return _STYLED.sub(lambda styled: unicodedata.normalize("NFKC", styled[0]), text)


def _group_by_glyph(
    chars: PageChars, indices: Iterable[int]
) -> Iterator[tuple[tuple[float, float], list[int]]]:
    """Group characters by origin, apart from a mark that is drawn just before its letter."""
    for origin, group in groupby(indices, chars.origin):
        own = list(group)
        while len(own) > 1 and _is_mark(first := chars.text[own[0]]) and not RTL.match(first):
            yield origin, [own.pop(0)]
        yield origin, own


def _is_mark(character: str) -> bool:
    return character in ACCENTS or unicodedata.category(character) == "Mn"


def _decode(characters: str) -> str:
    """Decode a glyph's UTF-16 units, which PDFium reverses in a right-to-left line."""
    units = _SWAPPED_HALVES.sub(r"\2\1", characters)
    text = units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if len(text) > 1 and RTL.search(text):
        # A hyphen of no width only keeps two letters from joining.
        reversed_text = text[::-1].replace("\ufffe", "")
        text = _ALEF_LAM.sub(r"\2\1", "".join(sorted(reversed_text, key=_is_mark)))
    return to_plain_letters(text)


def _attach_mark(mark: Grapheme, chars: PageChars, letters: list[Grapheme]) -> bool:
    """Put the mark on the letter that it stands over or under, if there is one."""
    x, y = geometry.centre(chars.ink_box(mark.index))
    combining = ACCENTS.get(mark.text, mark.text)
    lowest = 0 if unicodedata.combining(combining[0]) == _COMBINING_CLASS_ABOVE else -0.75
    start, end = (bisect_left(letters, at, key=_left) for at in (x - 2 * mark.size, x))
    ems_above = {
        letter: (geometry.centre(letter.box)[1] - y) / letter.size
        for letter in letters[start:end]
        if x < letter.box[2] and unicodedata.category(letter.text[0])[0] in "LM"
    }
    near = [letter for letter, rise in ems_above.items() if lowest < rise < 1]
    if _INDIC.match(mark.raw_text):
        near = [s for s in letters[start:end] if s.index + len(s.text) == mark.index] or near
    if not near:
        return False
    letter = min(near, key=lambda letter: abs(ems_above.get(letter, 0)))
    letter.text = unicodedata.normalize("NFC", letter.text.translate(DOTTED) + combining)
    letter.has_mark = True
    return True


def _left(grapheme: Grapheme) -> float:
    return grapheme.box[0]
