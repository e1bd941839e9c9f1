"""Read check boxes and bullets from the image. A recogniser skips them, or takes them for letters.

The words that were read well are erased, and the shapes are looked for in the ink that remains.
Each becomes a word in the line of the text beside it, in place of what was made of it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from PIL import Image

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr.imaging.components import find_components
from docflow.reading.ocr.imaging.projection import PixelBox, to_pixels
from docflow.reading.ocr.structure import shapes, typography
from docflow.reading.ocr.structure.shapes import Shape
from docflow.reading.ocr.words import OcrWord, box_around, split_lines
from docflow.text.bidi import RTL
from docflow.text.symbol_fonts import UNKNOWN_SYMBOL

EMPTY_BOX, TICKED_BOX, BULLET = "☐", "☒", "•"

_SEARCH_EM_PX = 12
"""Components are found on a copy with text of about this size, for speed."""
_MIN_SPACE_EM, _MIN_CLEARANCE_EM = 0.2, 0.15
"""The least gap between words, and beside a symbol. Letters are closer."""
_BOX_SIDES_EM = 0.55, 2.4
_MAX_TICK_EM, _MAX_TICK_ASPECT = 4, 1.7
"""The size and the shape of a box together with a tick that overshoots it."""
_MIN_ABOVE_CAPITALS_EM = 0.85
"""An outline this tall is no letter. A round one must be, or it may be an O."""
_MIN_TICK_ASPECT = 0.75
"""A tick or a cross is at least this wide for its height, and a digit is not."""
_SAME_SIDE_SHARE = 0.15
_BULLET_SIDES_EM = 0.18, 0.95
_BULLET_HEIGHTS_EM = 0.15, 0.6
"""How far above the baseline the middle of a bullet is."""
_MIN_BULLET_GAP_EM, _MAX_BULLET_GAP_EM = 0.25, 3
_MIN_HOLLOW_BULLET_GAP_EM = 0.85
_MIN_LETTERS_EM = 0.45
"""A word that reaches this far out of a symbol has letters of its own there."""

_HOLLOW_BULLETS = frozenset("o°«»¢>")
_SPELLED = re.compile(r"\w{3}|[a-z]{2}|No")
_IDEOGRAPH = r"[\u3040-\ud7a3]"
_ROUND_CHARACTERS = frozenset("0689BDOQ")
_TICK_LIKE = frozenset("xXvVyYJ")
_MISREAD = rf"(?:[\[\]{{}}|_©®°«»¢·•■-◿☐-☒✓-✘√×]+|{_IDEOGRAPH}(?!{_IDEOGRAPH}))"
_MISREAD_START = re.compile(rf"^(?:[A-Z]?{_MISREAD}|[*+.-]|[CDJLMOX0e]{{1,2}}(?=[A-Z][a-z]))")
_MISREAD_END = re.compile(rf"(?:{_MISREAD}[A-Z]?|(?<=[a-z:?])[CDJLMOX0]{{1,2}})$")


def read_symbols(ink: Image.Image, words: Sequence[OcrWord]) -> list[OcrWord]:
    """Return a page's words with its check boxes and bullets. There must be a word."""
    reader = _SymbolReader(ink, words)
    found = list(words)
    for text, box in reader.read():
        found = _insert(text, box, found, reader.em)
    return [word for line in split_lines(found) for word in _with_hollow_bullet(line, reader.em)]


class _SymbolReader:
    def __init__(self, ink: Image.Image, words: Sequence[OcrWord]) -> None:
        self._ink, self._words = ink, words
        self.em = typography.estimate_size(ink, words)
        self._has_ideographs = bool(re.search(_IDEOGRAPH * 2, " ".join(w.text for w in words)))

    def read(self) -> Iterator[tuple[str, Box]]:
        """Yield the text and the box of each symbol."""
        blots = list(self._find_blots())
        found = {blot: shape for blot in blots if (shape := self._find_box(blot))}
        for blot in blots:
            if (shape := found.get(blot)) and _is_confirmed(shape, found.values(), self.em):
                yield EMPTY_BOX if shape.is_empty else TICKED_BOX, blot
            elif self._is_bullet(blot):
                yield BULLET, blot

    def _find_blots(self) -> Iterator[PixelBox]:
        """Yield each piece of ink of a symbol's size that is not in a well-read word."""
        step = max(round(self.em / _SEARCH_EM_PX), 1)
        rest = self._ink.reduce(step).point(lambda level: 255 * (level > 0))
        for word in self._find_plain_words():
            x0, y0, x1, y1 = (int(edge // step) for edge in word.box)
            rest.paste(0, (x0, y0, x1 + 1, y1 + 1))
        for component in find_components(rest):
            x0, y0, x1, y1 = (edge * step for edge in component)
            shorter, longer = sorted((x1 - x0, y1 - y0))
            longest = min(_MAX_TICK_EM * self.em, _MAX_TICK_ASPECT * shorter)
            if shorter >= _BULLET_SIDES_EM[0] * self.em and longer <= longest:
                left, top, right, bottom = self._ink.crop((x0, y0, x1, y1)).getbbox() or (0,) * 4
                yield x0 + left, y0 + top, x0 + right, y0 + bottom

    def _find_plain_words(self) -> Iterator[OcrWord]:
        """Yield illegible words, and confident ones without the gap that a symbol would leave."""
        space = bytes(max(round(_MIN_SPACE_EM * self.em), 1))
        for line in split_lines(self._words):
            left, top, right, bottom = to_pixels(box_around(line))
            strip = self._ink.crop((left, top, right + 1, bottom + 1))
            columns = strip.reduce((1, strip.height)).tobytes()
            for word in line:
                own = columns[round(word.box[0]) - left : round(word.box[2]) - left].strip(b"\0")
                is_plain = word.is_confident and _SPELLED.search(word.text) and space not in own
                if is_plain or word.text == UNKNOWN_SYMBOL:
                    yield word

    def _find_box(self, blot: PixelBox) -> Shape | None:
        """Return the blot's outline, if that may be a check box or a radio button."""
        if min(blot[2] - blot[0], blot[3] - blot[1]) < _BOX_SIDES_EM[0] * self.em:
            return None
        shape = self._is_apart(blot) and shapes.find_shape(self._ink, blot)
        if not shape or not (label := _find_label(blot, self._words)):
            return None
        em = self._measure_line(label).size
        least = _BOX_SIDES_EM[0] if shape.kind == "square" else _MIN_ABOVE_CAPITALS_EM
        fits = least * em <= shape.side <= _BOX_SIDES_EM[1] * em
        return shape if fits and not self._is_character(shape) else None

    def _is_apart(self, blot: PixelBox) -> bool:
        """Whether there is a space on both sides of the blot, as there is not beside a letter."""
        x0, y0, x1, y1 = blot
        space, inset = max(round(_MIN_CLEARANCE_EM * self.em), 1), (y1 - y0) // 4
        sides = ((x, y0 + inset, x + space, y1 - inset) for x in (x0 - space, x1))
        return not any(self._ink.crop(side).getbbox() for side in sides)

    def _is_character(self, shape: Shape) -> bool:
        """Whether the shape is a letter of a word, or a frame around a letter or a number."""
        words = [word for word in self._words if geometry.intersects(word.box, shape.box)]
        if self._has_ideographs and any(re.search(_IDEOGRAPH, word.text) for word in words):
            return not any(word.text[0] in "□☐☑☒■" for word in words)
        if any(_has_round_character_at(word, shape.box) for word in words):
            return True
        if shape.is_empty or not (content := shapes.find_loose_content(self._ink, shape)):
            return False
        is_narrow = content[2] - content[0] < _MIN_TICK_ASPECT * (content[3] - content[1])
        inside = (w for w in words if shape.box[0] + 1 < w.box[0] and w.box[2] < shape.box[2] - 1)
        return is_narrow or any(
            w.is_confident and w.text.isalnum() and w.text not in _TICK_LIKE for w in inside
        )

    def _is_bullet(self, blot: PixelBox) -> bool:
        """Whether the blot is a solid dot before the first word of a line."""
        x0, y0, x1, y1 = blot
        beside = (x0 - self.em, y0, x0, y1), (x1, y0, x1 + _MIN_BULLET_GAP_EM * self.em, y1)
        if any(self._ink.crop(side).getbbox() for side in beside) or not shapes.is_dot(
            self._ink, blot
        ):
            return False
        label = _find_label(blot, self._words)
        if not label or not x1 < label.box[2] or label.box[0] - x1 > _MAX_BULLET_GAP_EM * self.em:
            return False
        line = self._measure_line(label)
        height = (line.baseline - (y0 + y1) / 2) / line.size
        return (
            _BULLET_SIDES_EM[0] <= (y1 - y0) / line.size <= _BULLET_SIDES_EM[1]
            and _BULLET_HEIGHTS_EM[0] <= height <= _BULLET_HEIGHTS_EM[1]
            and any(word.is_confident and word.text[0].isalpha() for word in line.words)
        )

    def _measure_line(self, label: OcrWord) -> typography.Phrase:
        line = [word for word in self._words if word.line == label.line and len(word.text) > 2]
        return typography.measure(self._ink, line or [label])


def _has_round_character_at(word: OcrWord, box: Box) -> bool:
    """Whether a number or a word in capitals has a 0, an O or the like where the box is."""
    is_short = len(word.text) < 3 and not word.text.endswith((".", ","))
    if is_short or any(map(str.islower, word.text)) or not word.is_confident:
        return False
    share = (geometry.centre(box)[0] - word.box[0]) / max(word.box[2] - word.box[0], 1)
    return 0 <= share < 1 and word.text[int(share * len(word.text))] in _ROUND_CHARACTERS


def _is_confirmed(shape: Shape, found: Iterable[Shape], em: float) -> bool:
    """Whether the shape is a check box, given all that were found on the page.

    A filled square may be a bullet or a chart's key, a round shape a letter or a logo, and a small
    overshot one some letters. These count only in a group of alike shapes.
    """
    may_be_letters = shape.is_overshot and shape.side < _MIN_ABOVE_CAPITALS_EM * em
    if shape.kind == "square" and not (shape.is_filled or may_be_letters):
        return True
    tolerance = _SAME_SIDE_SHARE * shape.side
    alike = [
        s for s in found if s.is_round == shape.is_round and abs(s.side - shape.side) <= tolerance
    ]
    if shape.is_round or shape.is_filled:
        return len(alike) > 1 and any(other.is_empty for other in alike)
    return len(alike) > 1 or shape.is_empty


def _find_label(box: Box, words: Sequence[OcrWord]) -> OcrWord | None:
    """Return the nearest word on the row of a symbol that is not just the symbol misread."""
    x0, y0, x1, y1 = box
    middle, reach = (y0 + y1) / 2, (y1 - y0) / 2
    level = (w for w in words if w.box[1] - reach / 2 < middle < w.box[3] + reach / 2)
    outside = (w for w in level if w.box[0] < x0 - reach or x1 + reach < w.box[2])
    labels = (word for word in outside if any(map(str.isalnum, word.text)))
    return min(labels, key=lambda word: _distance(word.box, box), default=None)


def _distance(a: Box, b: Box) -> float:
    return max(a[0] - b[2], b[0] - a[2])


def _insert(text: str, box: Box, words: list[OcrWord], em: float) -> list[OcrWord]:
    """Return the words with a symbol next to its label, and without what it was misread as."""
    kept = [part for word in words for part in _cut_out(box, word, em)]
    if not (label := _find_label(box, kept)):
        return words
    line = (at for at, word in enumerate(kept) if word.line == label.line)
    nearest = min(line, key=lambda at: _distance(kept[at].box, box))
    at = nearest + ((kept[nearest].box < box) != bool(RTL.search(label.text)))
    return [*kept[:at], OcrWord(text, box, 1, label.line), *kept[at:]]


def _cut_out(box: Box, word: OcrWord, em: float) -> Iterator[OcrWord]:
    """Yield the parts of a word that are to the left and to the right of a symbol."""
    x0, y0, x1, y1 = word.box
    is_level = y0 < geometry.centre(box)[1] + em / 4 < y1 + em / 2
    is_edge = geometry.contains(box, *geometry.centre(word.box))
    if not (is_edge or (is_level and x0 < box[2] and box[0] < x1)):
        yield word
        return
    has_left, has_right = (reach > _MIN_LETTERS_EM * em for reach in (box[0] - x0, x1 - box[2]))
    left = right = ""
    if has_left and has_right:
        left, right = [*re.split(_MISREAD, word.text, maxsplit=1), ""][:2]
    elif has_left:
        left = _MISREAD_END.sub("", word.text)
    elif has_right:
        right = _MISREAD_START.sub("", word.text)
    if left:
        yield replace(word, text=left, box=(x0, y0, box[0], y1))
    if right:
        yield replace(word, text=right, box=(box[2], y0, x1, y1))


def _with_hollow_bullet(line: list[OcrWord], em: float) -> list[OcrWord]:
    """Return a line with a bullet for the "o" or the like that is set off before its text."""
    first, *rest = line
    is_set_off = rest and typography.gap_between(first, rest[0]) > _MIN_HOLLOW_BULLET_GAP_EM * em
    if is_set_off and first.text in _HOLLOW_BULLETS and rest[0].text[0].isalpha():
        return [replace(first, text=BULLET, confidence=1), *rest]
    return line
