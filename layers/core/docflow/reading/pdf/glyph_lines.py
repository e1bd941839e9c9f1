"""Chain the glyph runs that follow one another along a line, and write their superscripts."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise

from docflow.reading.pdf.calls import Handle
from docflow.reading.pdf.glyphs import GlyphRun
from docflow.text.superscripts import subscript, superscript

MAX_STRETCHED_SPACE_EM = 1.0
"""No space is wider, even in a justified line."""

_MAX_KERN_EM = 0.12
_MAX_OVERLAP_EM = 0.5
_MAX_BASELINE_SHIFT_EM = 0.6
_MIN_SCRIPT_SHIFT_EM = 0.08
_MIN_FULL_SIZE_SHIFT_EM = 0.3
"""Text that is shifted this far is a superscript or a subscript even if it is hardly smaller."""
_MAX_SCRIPT_GAP_EM = 0.5
_MAX_SCRIPT_SIZE_RATIO = 0.87
_MAX_SCRIPT_LETTERS = 12
"""Small, raised text with more letters is not a superscript, but a line of its own."""
_MAX_SIZE_RATIO = 2.2
"""Text that is this many times the size of its neighbour, like a drop cap, is not chained to it."""


class GlyphLine:
    """The glyphs of adjacent glyph runs, as one sequence. `main` is the most prominent run."""

    __slots__ = ("ends", "main", "parts", "size", "spaces", "starts", "texts")

    def __init__(self, parts: list[GlyphRun]) -> None:
        self.parts, self.main = parts, find_main(parts)
        self.size = self.main.style.size
        if len(parts) == 1:
            only = self.main
            self.texts, self.starts, self.ends = only.texts, only.starts, only.ends
            self.spaces = only.spaces
        else:
            self.texts = list(chain.from_iterable([part.texts for part in parts]))
            self.starts = list(chain.from_iterable([part.starts for part in parts]))
            self.ends = list(chain.from_iterable([part.ends for part in parts]))
            self.spaces = b"".join([part.spaces for part in parts])

    def part_at(self, place: int) -> GlyphRun:
        """Return the glyph run that the glyph at this place comes from."""
        for part in self.parts:
            if (place := place - len(part.texts)) < 0:
                break
        return part

    def objects(self) -> list[Handle]:
        """Return the text object of each glyph."""
        return list(chain.from_iterable([part.objects for part in self.parts]))

    def write_scripts(self, breaks: bytes) -> None:
        """Rewrite the superscripts and subscripts in place, so that 10⁶ does not read 106."""
        first, base = 0, self.main
        shifts = []
        for part in self.parts:
            shifts.append(script_shift(base, part))
            if not shifts[-1] and not is_smaller(part, self.main):
                base = part
        for shift, group in groupby(zip(shifts, self.parts, strict=True), lambda pair: pair[0]):
            last = first + sum(len(part.texts) for _, part in group)
            if shift and sum(map(str.isalpha, self.texts[first:last])) <= _MAX_SCRIPT_LETTERS:
                words = [first, *(at for at in range(first + 1, last) if breaks[at]), last]
                for start, end in pairwise(words):
                    text = (superscript if shift > 0 else subscript)("".join(self.texts[start:end]))
                    self.texts[start:end] = [text] + [""] * (end - start - 1)
            first = last


def find_main(parts: list[GlyphRun]) -> GlyphRun:
    """Return the largest of some glyph runs, unless it is only a symbol or two."""
    if len(parts) == 1:
        return parts[0]
    parts = [part for part in parts if len(part.texts) > 1 or part.text.isalnum()] or parts
    return max(
        parts, key=lambda part: part.style.size**4 * min(len(part.texts), 3) + len(part.texts)
    )


def is_smaller(run: GlyphRun, other: GlyphRun) -> bool:
    """Whether a glyph run is as much smaller than another as a superscript is."""
    return run.style.size < _MAX_SCRIPT_SIZE_RATIO * other.style.size


def script_shift(base: GlyphRun, run: GlyphRun) -> int:
    """Return 1 if `run` is a superscript to `base`, -1 if it is a subscript, and otherwise 0."""
    rise, size = base.baseline - run.baseline, base.style.size
    if abs(rise) <= _MIN_SCRIPT_SHIFT_EM * size or run.style.size > size:
        return 0
    is_plainly_shifted = abs(rise) > _MIN_FULL_SIZE_SHIFT_EM * size and (
        run.style.size < size or (rise > 0 and run.text.isdigit() and base.texts[-1].isalnum())
    )
    return (1 if rise > 0 else -1) if is_smaller(run, base) or is_plainly_shifted else 0


def chain_lines(runs: Iterable[GlyphRun]) -> Iterator[GlyphLine]:
    """Group each glyph run with those after it that go on closely along its line."""
    parts: list[GlyphRun] = []
    base: GlyphRun | None = None
    for run in runs:
        if base and not _is_next(base, parts[-1], run):
            yield GlyphLine(parts)
            parts, base = [], None
        parts.append(run)
        if not (base and script_shift(base, run)):
            base = run
    if parts:
        yield GlyphLine(parts)


def _is_next(base: GlyphRun, last: GlyphRun, run: GlyphRun) -> bool:
    """Whether `run` goes on from `last`. `base` is the latest part that is not a script."""
    old, new = base.style, run.style
    size, rise = old.size if old.size > new.size else new.size, abs(base.baseline - run.baseline)
    if rise > _MAX_BASELINE_SHIFT_EM * size or size > _MAX_SIZE_RATIO * min(old.size, new.size):
        return False
    is_level = rise <= 2 * _MIN_SCRIPT_SHIFT_EM * size
    max_gap = (MAX_STRETCHED_SPACE_EM if is_level else _MAX_SCRIPT_GAP_EM) * size
    # A subscript may stand under the superscript before it.
    earliest = (
        last.starts[0]
        if last is not base
        else min(last.starts[-1], last.ends[-1] - _MAX_OVERLAP_EM * size)
    )
    return (
        earliest - _MAX_KERN_EM * size <= run.starts[0] < last.ends[-1] + max_gap
        and old.angle == new.angle
        and old.is_struck == new.is_struck
        and old.tagged_level == new.tagged_level
    )
