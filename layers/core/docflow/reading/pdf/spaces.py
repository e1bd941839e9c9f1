"""Find where a line's words start, and which of its gaps are more than spaces.

A space that the file types stands. One that PDFium has only inferred may be wrong, as in
letter-spaced, condensed or badly kerned text, so there the gaps between the glyphs decide.
"""

import re
import unicodedata
from itertools import accumulate, compress, pairwise
from operator import ne, sub
from statistics import median
from typing import NamedTuple

from docflow.reading.pdf.glyph_lines import MAX_STRETCHED_SPACE_EM, GlyphLine, is_smaller
from docflow.reading.pdf.glyphs import INFERRED, TYPED

# Gaps, in multiples of the font size.
_TOLERANCE_EM = 0.03
_MAX_EMPTY_SPACE_EM = 0.08
_MAX_KERN_EM = 0.12
_MIN_SPACE_EM = 0.15
_MIN_SURE_SPACE_EM = 0.21
_MIN_OCR_SPACE_EM = 0.3
_MAX_SPACE_EM = 0.5
_MAX_FIXED_PITCH_SPACE_EM = 0.8
_TRACKINGS_EM = -0.25, 0.7
_MIN_TRACKING_EM = 0.06
# Gaps, relative to the line's usual space.
_MAX_KERN_RATIO, _MAX_DOUBTFUL_KERN_RATIO, _MAX_STRETCH_RATIO = 0.4, 0.75, 1.4

_MIN_GAP_SAMPLES = 4
_MIN_TRACKED_SHARE = 0.6
_IS_NO_SPACE = bytes([1, 0, 0]).ljust(256)
_OVERHANGING = frozenset("fjJ")
_WIDEST = ("m", "w", "M", "W")
_TRACKED_PAIR = re.compile("(?![0-9]{2})[0-9A-Za-zÀ-žΑ-я]{2}")
_ASIAN_LETTER = re.compile("[\u0590-\u17ff\u3000-\u9fff\uff00-\uff60]")


class Spacing(NamedTuple):
    """Where a line's glyphs are separated. A place is that of the glyph after the gap."""

    breaks: bytes
    """For each glyph, nonzero if it starts a word."""
    cuts: list[int]
    """The places of the gaps that are too wide for a space."""
    set_apart: list[int]
    """The places of the gaps that have no space in them, in a file that types its spaces."""


def measure_spacing(line: GlyphLine, types_spaces: bool) -> Spacing:
    """Find the line's word breaks and its wide gaps."""
    gaps = list(map(sub, line.starts[1:], line.ends))
    breaks, tracking = line.spaces, 0.0
    spaces = list(compress(gaps, breaks[1:]))
    if line.main.style.is_invisible:
        breaks = _find_ocr_breaks(line, gaps)
    elif not _is_regular(line, gaps, spaces):
        gaps = list(map(sub, line.starts[1:], accumulate(line.ends, max)))
        tracking = _measure_tracking(line, gaps)
        breaks = _find_breaks(line, gaps, tracking)
        spaces = list(compress(gaps, breaks[1:]))
    cuts: list[int] = []
    limit = _MAX_SPACE_EM * line.size + 2 * max(tracking, 0)
    if spaces and max(spaces) > limit:
        limit = max(limit, _widest_space(line, spaces))
        cuts = [at for at, gap in enumerate(gaps, 1) if gap > limit and breaks[at]]
    may_have_cells = types_spaces and breaks.count(TYPED, 1) < len(spaces)
    is_plain = (
        not (line.main.style.is_invisible or tracking > _MIN_TRACKING_EM * line.size)
        if may_have_cells
        else False
    )
    return Spacing(breaks, cuts, _find_set_apart(line, gaps, breaks) if is_plain else [])


def _is_regular(line: GlyphLine, gaps: list[float], spaces: list[float]) -> bool:
    """Whether PDFium's spaces are clearly the line's only gaps, as they nearly always are."""
    marks, size = line.spaces[1:], line.size
    if max(compress(gaps, marks.translate(_IS_NO_SPACE)), default=0) > _MAX_KERN_EM * size:
        return False
    if INFERRED not in marks:
        return not spaces or min(spaces) > _MAX_EMPTY_SPACE_EM * size
    is_letter_spaced = 2 * len(spaces) > len(gaps) > 2
    return min(spaces) >= _MIN_SURE_SPACE_EM * size and not is_letter_spaced


def _find_ocr_breaks(line: GlyphLine, gaps: list[float]) -> bytes:
    """Keep to an OCR layer's typed spaces. Its glyphs are stretched to fit, so gaps say little."""
    if TYPED not in line.spaces[1:]:
        return line.spaces
    pairs = zip(line.spaces[1:], gaps, strict=True)
    return bytes(
        [0, *(space == TYPED or gap > _MIN_OCR_SPACE_EM * line.size for space, gap in pairs)]
    )


def _measure_tracking(line: GlyphLine, gaps: list[float]) -> float:
    """Return the space in points that is added after every letter, or taken away."""
    if sorted(map(abs, gaps))[len(gaps) // 3] < _TOLERANCE_EM * line.size:
        return 0
    between_letters = [
        gap
        for gap, space, (a, b) in zip(gaps, line.spaces[1:], pairwise(line.texts), strict=True)
        if space != TYPED and _TRACKED_PAIR.match(a + b)
    ]
    if len(between_letters) < _MIN_GAP_SAMPLES:
        return 0
    usual = median(between_letters)
    alike = sum(abs(gap - usual) < _MIN_TRACKING_EM * line.size for gap in between_letters)
    is_even = alike > _MIN_TRACKED_SHARE * len(between_letters)
    return usual if is_even and _TRACKINGS_EM[0] < usual / line.size < _TRACKINGS_EM[1] else 0


def _find_breaks(line: GlyphLine, gaps: list[float], tracking: float) -> bytes:
    extras = [(gap - tracking) / line.size for gap in gaps]
    wide = sorted([extra for extra in extras if _MIN_SPACE_EM < extra < _MAX_SPACE_EM])
    usual = wide[3 * len(wide) // 4] if wide else 0
    is_tracked, breaks = tracking > _MIN_TRACKING_EM * line.size, bytearray(line.spaces)
    for at, (space, extra) in enumerate(zip(line.spaces[1:], extras, strict=True), 1):
        if space == TYPED:  # Some programs follow a ligature with a space of no width.
            if extra < _MAX_EMPTY_SPACE_EM and _may_be_one_word(line, at):
                breaks[at] = 0
        elif extra > _MAX_KERN_EM and _starts_cell(line, at):
            breaks[at] = INFERRED
        elif (space and extra < _MIN_SURE_SPACE_EM) or (not space and extra > _MIN_SPACE_EM):
            breaks[at] = extra > _MIN_SPACE_EM if is_tracked else _is_space(line, at, extra, usual)
    return bytes(breaks)


def _starts_cell(line: GlyphLine, at: int) -> bool:
    """Whether a number is placed apart from the text before it, in text of the same font."""
    objects = line.objects() if line.texts[at].isdigit() else []
    return (
        len(set(objects[at - 1 : at + 1])) == 2 <= len(objects) // len(set(objects))
        and line.part_at(at - 1).style == line.part_at(at).style
    )


def _is_space(line: GlyphLine, at: int, gap_em: float, usual_space_em: float) -> bool:
    """Judge a narrow gap that PDFium takes for a space, or a wide one that it does not."""
    before, after = line.texts[at - 1][-1:], line.texts[at][:1]
    if after and unicodedata.category(after)[0] == "M":
        return False
    left, right = line.part_at(at - 1), line.part_at(at)
    if is_smaller(left, right) or is_smaller(right, left) or _ASIAN_LETTER.match(after):
        return gap_em > _MIN_SPACE_EM
    if gap_em < _TOLERANCE_EM:  # Only the overhang of italics, or of a symbol, hides a whole space.
        return left.style.font != right.style.font or left.style.font.is_italic
    if gap_em > _MAX_SPACE_EM:
        return True
    has_typed = TYPED in line.spaces[1:]
    # A substituted font leaves room after its widest letters.
    kern = usual_space_em * (
        _MAX_DOUBTFUL_KERN_RATIO if has_typed or before in _WIDEST else _MAX_KERN_RATIO
    )
    if has_typed and not line.spaces[at]:
        return gap_em > max(_MIN_SURE_SPACE_EM, kern)
    return gap_em > min(_MIN_SURE_SPACE_EM, kern) or not _may_be_one_word(line, at)


def _may_be_one_word(line: GlyphLine, at: int) -> bool:
    """Whether a glyph and the one before are letters of one font that overhang no gap."""
    before, after = line.part_at(at - 1).style, line.part_at(at).style
    pair = line.texts[at - 1][-1:] + line.texts[at][:1]
    is_plain = before.font == after.font and not before.font.is_italic and before.size == after.size
    return is_plain and pair.isalpha() and pair[-1].islower() and _OVERHANGING.isdisjoint(pair)


def _widest_space(line: GlyphLine, spaces: list[float]) -> float:
    """Return how wide a space may be in this line, if it is justified or typewritten."""
    if line.main.style.font.is_fixed_pitch:
        return _MAX_FIXED_PITCH_SPACE_EM * line.size
    limit = MAX_STRETCHED_SPACE_EM * line.size
    ordinary = [space for space in spaces if space < limit]
    return (
        min(_MAX_STRETCH_RATIO * median(ordinary), limit)
        if len(ordinary) >= _MIN_GAP_SAMPLES
        else 0
    )


def _find_set_apart(line: GlyphLine, gaps: list[float], breaks: bytes) -> list[int]:
    """Return the places where a new text object starts after a gap, as a table's next cell does."""
    objects = line.objects()
    return [
        at
        for at in compress(range(1, len(objects)), map(ne, objects, objects[1:]))
        if breaks[at] == INFERRED
        and (gaps[at - 1] > _MIN_SURE_SPACE_EM * line.size or _starts_cell(line, at))
        and line.part_at(at).style.size == line.part_at(at - 1).style.size
    ]
