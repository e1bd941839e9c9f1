"""A page's characters as PDFium finds them: their text, boxes and text objects."""

import math
import re
from collections import Counter
from itertools import compress, groupby, pairwise
from operator import ne

from pypdfium2 import PdfPage, raw

from docflow.model.geometry import Box
from docflow.reading.pdf import calls
from docflow.reading.pdf.calls import Handle
from docflow.reading.pdf.glyphs import INFERRED, TYPED, round_angle

_MAX_CODE_POINT = 0x10FFFF
_OTHER_SPACES = re.compile("[\t\xa0\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff]")
_IS_INK = bytes(code != ord(" ") for code in range(256))
_IS_SPACE = bytes(code == ord(" ") for code in range(256))
_CJK = re.compile("[\u3001-\u30ff\u3400-\u9fff\ufe10-\ufe4f\uff00-\uff60]{3,}")
_DIRECTION_SAMPLES = 15
_MIN_CHARS_TO_SAMPLE = 16
"""With more characters than this for each object, sampling finds the objects in fewer calls."""


class PageChars:
    """The characters other than white space, in PDFium's order and in user space.

    A character's `place` is its position in the lists here, and its `index` is PDFium's for it.
    """

    def __init__(self, page: PdfPage) -> None:
        self._text_page = page.get_textpage()
        self.handle = calls.handle_of(self._text_page.raw)
        whole = _OTHER_SPACES.sub(" ", self._read_text().replace("\r\n", "  "))
        codes = whole.encode("latin-1", "replace")
        is_ink = codes.translate(_IS_INK)
        self.text = whole.replace(" ", "")
        self.indices = list(compress(range(len(whole)), is_ink))
        self.spaces = self._read_spaces(bytes(compress(b"\0" + codes.translate(_IS_SPACE), is_ink)))
        """For each character, whether a space before it is `TYPED` or `INFERRED`, or else 0."""
        edges = calls.char_boxes(self._text_page, self.indices)
        self.lefts, self.rights = edges[0::4].tolist(), edges[2::4].tolist()
        self.tops, self.bottoms = edges[1::4], edges[3::4]
        self.objects = self._find_objects(raw.FPDFPage_CountObjects(page))
        """The text object that starts at each place where one does, in order."""
        self.vertical = set() if self.text.isascii() else self._find_vertical()
        """The places of the characters that are set upright in a column."""

    def code(self, index: int) -> int:
        """Return a character's code point, or its code in the font if it has none."""
        return int(raw.FPDFText_GetUnicode(self._text_page, index))

    def ink_box(self, index: int) -> Box:
        """Return the left, bottom, right and top of a character's ink."""
        box: Box = self._text_page.get_charbox(index)
        return box

    def is_typed_space(self, index: int) -> bool:
        """Whether the file itself has white space at an index."""
        return chr(self.code(index)).isspace() and not raw.FPDFText_IsGenerated(
            self._text_page, index
        )

    def is_line_end_hyphen(self, index: int) -> bool:
        """Whether PDFium has marked the character as a hyphen that ends a line."""
        return bool(raw.FPDFText_IsHyphen(self._text_page, index) > 0)

    def dominant_direction(self) -> int | None:
        """Return the right angle, anticlockwise in user space, at which most text runs, if any."""
        places = range(0, len(self.indices), len(self.indices) // _DIRECTION_SAMPLES + 1)
        counts = Counter(270 if at in self.vertical else self._direction(at) for at in places)
        return next((d for d in (0, 90, 180, 270) if counts[d] > len(places) / 2), None)

    def _direction(self, place: int) -> int | None:
        a, b, *_ = calls.char_matrix(self.handle, self.indices[place])
        size = calls.font_size(self.handle, self.indices[place])
        degrees = math.degrees(math.atan2(size * b, size * a))
        return round_angle(degrees) if math.isfinite(degrees) else None

    def _read_text(self) -> str:
        """Return one character for each of PDFium's indices."""
        text: str = self._text_page.get_text_range(errors="surrogatepass")
        if len(text) == (count := self._text_page.count_chars()):
            return text
        codes = calls.char_codes(self._text_page, count)
        return "".join([chr(code) if 0 <= code <= _MAX_CODE_POINT else "\0" for code in codes])

    def _read_spaces(self, has_space: bytes) -> bytes:
        places = list(compress(range(len(has_space)), has_space))
        before = [self.indices[place] - 1 for place in places]
        spaces = bytearray(has_space.replace(b"\1", bytes([TYPED])))
        for place in compress(places, calls.are_generated(self._text_page, before)):
            spaces[place] = INFERRED
        return bytes(spaces)

    def _find_objects(self, object_count: int) -> dict[int, Handle]:
        indices, count = self.indices, len(self.indices)
        if count < _MIN_CHARS_TO_SAMPLE * object_count or object_count < _MIN_CHARS_TO_SAMPLE:
            handles = calls.char_objects(self._text_page, indices)
            return {
                at: handles[at] for at in compress(range(count), map(ne, handles, [0, *handles]))
            }
        # An object's characters are consecutive, except in right-to-left text.
        places = [*range(0, count - 1, _MIN_CHARS_TO_SAMPLE // 2), count - 1]
        sampled = calls.char_objects(self._text_page, [indices[place] for place in places])
        starts = {0: sampled[0]}
        for at in compress(range(1, len(places)), map(ne, sampled, sampled[1:])):
            first, last = places[at - 1], places[at]
            handles = [
                sampled[at - 1],
                *calls.char_objects(self._text_page, indices[first + 1 : last + 1]),
            ]
            starts.update(
                compress(enumerate(handles[1:], first + 1), map(ne, handles, handles[1:]))
            )
        return starts

    def _find_vertical(self) -> set[int]:
        found: set[int] = set()
        for match in _CJK.finditer(self.text):
            pairs = pairwise(range(*match.span()))
            for is_stacked, group in groupby(pairs, lambda pair: self._is_stacked(*pair)):
                if is_stacked and len(stacked := list(group)) > 1:
                    found.update(*stacked)
        return {place for place in found if self._direction(place) == 0}

    def _is_stacked(self, upper: int, lower: int) -> bool:
        """Whether one character stands directly under the other, as closely as in a word."""
        width = self.rights[upper] - self.lefts[upper]
        drop = self.bottoms[upper] - self.bottoms[lower]
        return abs(self.lefts[lower] - self.lefts[upper]) < width / 3 < drop < 4 * width / 3
