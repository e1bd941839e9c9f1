"""Rebuild from PDFium's characters the lines that liteparse garbles.

liteparse leaves TeX's accents beside their letters, and drops everything past U+FFFF: emoji, the
letters of formulas and rare Chinese characters. It jumbles right-to-left scripts, and splits Indic,
Thai, Vietnamese and letter-spaced words. PDFium's own spaces and order are unreliable too, so the
words are rebuilt from the positions of the graphemes.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, starmap
from statistics import median

from docflow.layout import columns, fonts, lines
from docflow.layout.page import PageContent, Run, WordBox
from docflow.model import geometry
from docflow.reading.pdf.chars import PageChars, estimate_font_size, nearest_angle
from docflow.reading.pdf.repair.graphemes import ACCENTS, DOTTED, Grapheme, read_graphemes
from docflow.text import bidi, superscripts
from docflow.text.bidi import RTL, RTL_RANGES

_SCRIPTS = f"{RTL_RANGES}\u0900-\u0e7fơưƠƯẠ-ỹ\ud800-\udfff"
_SUSPECT = re.compile(f"[{_SCRIPTS}{''.join(ACCENTS)}\u0300-\u036f]")
_IN_SCRIPTS = re.compile(f"[{_SCRIPTS}]")
_LETTER_SPACED = re.compile(r" (?:[^\W\d_] ){3}")
# PDFium writes a hyphen at the end of a line as U+0002 or U+FFFE, and no line end after it.
_LINE = re.compile(r"\S[^\r\n\x02\ufffe]*[\x02\ufffe]?")
_STRIP_HEIGHT_PT = 8
_UNKNOWN_TO_LITEPARSE = re.compile("[\ud800-\udfff]")
_FORMULA_MARK = re.compile("[/^_⁰¹²³⁴-⁹₀-₉]")
_LETTERS = re.compile("[A-Za-zÀ-žА-я]+")
_CONTROL_CHARACTERS = dict.fromkeys(range(32), "\ufffd") | {0x02: "-", 0xFFFE: "-"}
_MIN_GAPS = 4

_NARROW_SPACE_EM = 0.06
_SPACE_EM = 0.15
_MAX_TRACKING_EM = 0.22
_WIDE_GAP_EM = 0.45
_STRETCHED_SPACE_EM = 1.0
_MAX_SIZE_RATIO = 1.8
"""Text that is this many times the size of other text is not on a line with it."""


def repair(page: PageContent, chars: PageChars, spellings: Mapping[int, str]) -> None:
    """Replace garbled runs with rebuilt ones. `spellings` overrides characters by index."""
    if not _is_suspect(chars.text):
        return
    found = read_graphemes(chars, _indices_near_suspects(chars), spellings)
    shown = [
        grapheme
        for grapheme in found
        if geometry.contains((0, 0, *page.size), *geometry.centre(grapheme.box))
    ]
    large = _MAX_SIZE_RATIO * lines.dominant_size(page.runs or shown)
    replacer, is_rtl = RunReplacer(page.runs), lines.is_rtl(page.runs)
    # A drop cap or a watermark is no part of the lines that it crosses.
    for same_scale in ([s for s in shown if s.size < large], [s for s in shown if s.size >= large]):
        for row in columns.group_rows(same_scale):
            pieces = list(_split_row(row))
            is_misspelt = [any(_is_misspelt(s, chars.text) for s in piece) for piece in pieces]
            if any(is_misspelt) and not _is_overprinted(row):
                runs = (_build_run(piece, chars, is_rtl) for piece in pieces)
                replacer.offer(dict(zip(runs, is_misspelt, strict=True)))
    page.runs = replacer.result()


def _is_suspect(text: str) -> bool:
    return bool(_SUSPECT.search(text) or _LETTER_SPACED.search(text))


def _is_misspelt(grapheme: Grapheme, text: str) -> bool:
    """Whether liteparse garbles this grapheme. A lone accent, like a backtick, is safe."""
    found = _IN_SCRIPTS.match(text, grapheme.index) or _LETTER_SPACED.match(
        text, grapheme.index + 1
    )
    return grapheme.has_mark or bool(found)


def _indices_near_suspects(chars: PageChars) -> Iterator[int]:
    """Yield the visible characters at the heights of the lines that may be garbled.

    One printed line may be several of PDFium's, since it starts a new one at each superscript.
    """
    strips = {}
    for line in _LINE.finditer(chars.text):
        if not nearest_angle(chars.angle(line.start())):
            ends = line.start(), line.start() + len(line[0].rstrip()) - 1
            strips[line] = {chars.baseline(index) // _STRIP_HEIGHT_PT for index in ends}
    suspect = {strip for line, own in strips.items() if _is_suspect(line[0]) for strip in own}
    wanted = {strip + step for strip in suspect for step in (-1, 0, 1)}
    for line, own in strips.items():
        if own & wanted:
            yield from (index for index in range(*line.span()) if not chars.text[index].isspace())


def _split_row(row: list[Grapheme]) -> Iterator[list[Grapheme]]:
    """Split a row at each gap that is too wide to be a space in its line."""
    for line in lines.split_at_gaps(row, _STRETCHED_SPACE_EM):
        usual = _median_gap([gap for gap in starmap(_gap, pairwise(line)) if gap > _SPACE_EM])
        yield from lines.split_at_gaps(line, max(_WIDE_GAP_EM + 2 * _tracking(line), 1.5 * usual))


def _is_overprinted(row: list[Grapheme]) -> bool:
    """Whether two texts lie over each other, like a name and the line that it is typed on."""
    pairs = (pair for pair in pairwise(row) if abs(pair[0].index - pair[1].index) > _MIN_GAPS)
    return (
        sum(_gap(a, b) < -_SPACE_EM and abs(_rise(a, b)) < _MAX_TRACKING_EM for a, b in pairs) > 2
    )


def _build_run(piece: list[Grapheme], chars: PageChars, is_rtl_page: bool) -> Run:
    size, words = lines.dominant_size(piece), _split_words(piece, chars.text)
    for word in words:
        _shift_digits(word, size)
    written = [text for word in words for text in (" ", *(grapheme.text for grapheme in word))][1:]
    last = next((text for text in reversed(written) if text[0].isalpha()), "")
    is_rtl = lines.is_rtl(piece) or bool(is_rtl_page and RTL.match(last))
    shown = bidi.to_logical_order(written, is_rtl).translate(_CONTROL_CHARACTERS)
    full_size = [grapheme for grapheme in piece if grapheme.size == size]
    _, top, _, bottom = geometry.union(grapheme.box for grapheme in full_size)
    box = piece[0].box[0], top, max(grapheme.box[2] for grapheme in piece), bottom
    font = fonts.common_style(
        [chars.font(grapheme.index) for grapheme in (full_size[0], full_size[-1])]
    )
    if RTL.search(shown):
        return Run(shown, shown, box, estimate_font_size(size, box, 0), font=font)
    # Layout analysis looks the raw text up among the page's characters.
    text = " ".join("".join([grapheme.raw_text for grapheme in word]) for word in words)
    return Run(
        text, shown, box, estimate_font_size(size, box, 0), 0, list(map(_word_box, words)), font
    )


def _split_words(piece: list[Grapheme], source_text: str) -> list[list[Grapheme]]:
    words, tracking = [[piece[0]]], _tracking(piece)
    for before, grapheme in pairwise(piece):
        gap = _gap(before, grapheme)
        first, last = sorted((before.index, grapheme.index))
        is_typed = last == first + 2 and source_text[first + 1] == " " and not tracking
        # An italic f leans right across the space after it.
        if gap > tracking + _SPACE_EM or (
            is_typed and (gap > _NARROW_SPACE_EM or before.raw_text == "f")
        ):
            words.append([])
        words[-1].append(grapheme)
    return words


def _shift_digits(word: list[Grapheme], size: float) -> None:
    base = next((grapheme for grapheme in word if grapheme.size >= size), None)
    for grapheme in word:
        if base and grapheme.text.isdecimal() and grapheme.size < 0.85 * size:
            rise = _rise(base, grapheme)
            if abs(rise) > _NARROW_SPACE_EM:
                write = superscripts.superscript if rise > 0 else superscripts.subscript
                grapheme.text = write(grapheme.text)


def _rise(base: Grapheme, grapheme: Grapheme) -> float:
    return (base.baseline - grapheme.baseline) / base.size


def _tracking(graphemes: list[Grapheme]) -> float:
    """Return the space in ems that is added after every letter, as in a letter-spaced heading."""
    usual = _median_gap(
        [_gap(a, b) for a, b in pairwise(graphemes) if _LETTERS.fullmatch(a.raw_text + b.raw_text)]
    )
    return usual if _NARROW_SPACE_EM < usual < _MAX_TRACKING_EM else 0


def _gap(left: Grapheme, right: Grapheme) -> float:
    return (right.box[0] - left.box[2]) / max(left.size, right.size)


def _median_gap(gaps: list[float]) -> float:
    return median(gaps) if len(gaps) >= _MIN_GAPS else 0


def _word_box(word: list[Grapheme]) -> WordBox:
    box = geometry.union(grapheme.box for grapheme in word)
    return WordBox("".join([grapheme.text for grapheme in word]), box)


class RunReplacer:
    """Puts rebuilt runs in the place of liteparse's, wherever that loses nothing."""

    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs
        self._horizontal = sorted((run for run in runs if not run.angle), key=_middle)
        self._stale: set[Run] = set()
        self._fresh: list[Run] = []

    def offer(self, is_misspelt: dict[Run, bool]) -> None:
        """Take the misspelt runs of a row, and any that liteparse has joined to them."""
        _, top, _, bottom = geometry.union(run.box for run in is_misspelt)
        heights = 2 * top - bottom, 2 * bottom - top
        start, end = (bisect_left(self._horizontal, y, key=_middle) for y in heights)
        near = self._horizontal[start:end]
        covered = {run: {old for old in near if _covers(run, old)} for run in is_misspelt}
        misspelt = {old for run, olds in covered.items() if is_misspelt[run] for old in olds}
        fresh = [
            run
            for run, olds in covered.items()
            if olds & misspelt or _UNKNOWN_TO_LITEPARSE.search(run.raw_text)
        ]
        stale = {old for run in fresh for old in covered[run]}
        if _is_no_worse(fresh, stale):
            for run in fresh:
                levels = filter(None, (old.tagged_level for old in covered[run]))
                run.tagged_level = min(levels, default=None)
            self._stale |= stale
            self._fresh += fresh

    def result(self) -> list[Run]:
        """Return the page's runs with the replacements made."""
        return [run for run in self._runs if run not in self._stale] + self._fresh


def _middle(run: Run) -> float:
    return (run.box[1] + run.box[3]) / 2


def _covers(run: Run, old: Run) -> bool:
    x0, top, x1, bottom = run.box
    reach = 0.3 * run.size if old.size < run.size or len(old.text) == 1 else 0
    is_level = top - reach < _middle(old) < bottom + reach
    return (
        is_level and old.size < _MAX_SIZE_RATIO * run.size and old.box[0] < x1 and x0 < old.box[2]
    )


def _is_no_worse(fresh: Iterable[Run], stale: Iterable[Run]) -> bool:
    """Whether the new runs lose no symbol, and flatten a formula only to gain letters."""
    new, old = ("".join([run.text for run in runs]) for runs in (fresh, stale))
    if _count_symbols(old) - _count_symbols(new):
        return False
    flattened = Counter(_FORMULA_MARK.findall(old)) - Counter(_FORMULA_MARK.findall(new))
    return not flattened or _count_symbols(new) != _count_symbols(old)


def _count_symbols(text: str) -> Counter[str]:
    """Count the letters, digits and operators, without their accents."""
    bare = "".join([grapheme for grapheme in text.translate(DOTTED) if grapheme not in ACCENTS])
    plain = unicodedata.normalize("NFKD", bare)
    return Counter(
        grapheme
        for grapheme in plain
        if grapheme.isalnum() or unicodedata.category(grapheme) == "Sm"
    )
