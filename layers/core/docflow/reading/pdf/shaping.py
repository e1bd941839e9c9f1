"""Undo what typesetting does to the order of glyphs.

Text may be drawn twice, for a shadow or for boldness. TeX draws an accent as a glyph of its own,
and a superscript may be drawn last of all. PDFium reverses parts of a right-to-left line by rules
that often fail, so such rows are sorted from the left here, and `runs.py` reverses them properly.
"""

import re
import unicodedata
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter

from docflow.reading.pdf import calls
from docflow.reading.pdf.chars import PageChars
from docflow.reading.pdf.glyph_lines import script_shift
from docflow.reading.pdf.glyphs import TYPED, GlyphRun, RowIndex
from docflow.text.bidi import RTL

_ACCENTS = {
    "`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˘": "\u0306",
    "˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327",
    "˛": "\u0328",
}  # fmt: skip
_RTL_MARKS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u064b-\u065f\u0670"
_MARK = re.compile(f"[{''.join(_ACCENTS)}\u0300-\u036f\u20d0-\u20e1{_RTL_MARKS}]")
_NEGATION = "\u0338"
_DOTTED = str.maketrans("ıȷ", "ij")
_ALEF_LAM = re.compile("([\u0622\u0623\u0625\u0627])(\u0644)")

_MAX_COPY_OFFSET_EM = 0.18
_MAX_SHIFT_EM = 0.7
"""How far the baseline of a mark or a superscript may be from that of its letter."""
_MAX_MARK_REACH_EM = 0.1
_MAX_SCRIPT_GAP_EM = 0.15
_MAX_SCRIPT_GLYPHS = 6
_MAX_ROW_OFFSET_EM = 0.3
_MAX_KERN_EM, _SPACES_EM = 0.05, (0.18, 0.4)
_MAX_COMPARED_RUNS = 8


def unshape(runs: list[GlyphRun], chars: PageChars) -> list[GlyphRun]:
    """Return the glyph runs once each, with marks and superscripts after their letters."""
    runs = _place_scripts(drop_copies(runs))
    text = (
        "".join([run.text for run in runs]) if not chars.text.isascii() or "`" in chars.text else ""
    )
    if RTL.search(text):
        runs = _sort_rtl_rows(runs, chars)
    return _attach_marks(runs) if _MARK.search(text) else runs


def drop_copies(runs: list[GlyphRun]) -> list[GlyphRun]:
    """Leave out each run whose glyphs an earlier run has too, in about the same places."""
    rows: defaultdict[int, list[GlyphRun]] = defaultdict(list)
    kept = []
    for run in runs:
        reach = _MAX_COPY_OFFSET_EM * run.style.size
        row, start, end = round(run.baseline / 8), run.starts[0], run.ends[-1]
        for other in rows[row][-_MAX_COMPARED_RUNS:]:
            is_over = other.starts[0] - reach < start and end < other.ends[-1] + reach
            if (
                is_over
                and abs(other.baseline - run.baseline) < reach
                and _has_glyphs(other, run, reach)
            ):
                break
        else:
            kept.append(run)
            for near in {round((run.baseline - reach) / 8), round((run.baseline + reach) / 8)}:
                rows[near].append(run)
    return kept


def _has_glyphs(run: GlyphRun, copy: GlyphRun, reach: float) -> bool:
    return run.style.angle == copy.style.angle and all(
        text
        in run.texts[bisect_left(run.starts, start - reach) : bisect(run.starts, start + reach)]
        for text, start in zip(copy.texts, copy.starts, strict=True)
    )


def _place_scripts(runs: list[GlyphRun]) -> list[GlyphRun]:
    """Move each superscript or subscript that is drawn out of order to after its glyph."""
    loose = [
        b
        for a, b in pairwise(runs)
        if len(b.texts) <= _MAX_SCRIPT_GLYPHS and not _ends_at(a, -1, b)
    ]
    if not loose:
        return runs
    index, scripts = RowIndex(runs), defaultdict[GlyphRun, dict[int, GlyphRun]](dict)
    for script in loose:
        slack = script.style.size / 4
        for host in index.near(script, script.style.size):
            if script_shift(host, script) and script not in scripts:
                at = bisect(host.starts, script.starts[0] - slack)
                has_room = at == len(host.texts) or host.starts[at] > script.ends[-1] - slack
                if at and has_room and _ends_at(host, at - 1, script) and at not in scripts[host]:
                    scripts[host][at] = script
                    break
    moved = {script for own in scripts.values() for script in own.values()}
    return [part for run in runs if run not in moved for part in _interleave(run, scripts)]


def _ends_at(run: GlyphRun, at: int, script: GlyphRun) -> bool:
    """Whether `script` starts where a glyph of the run ends."""
    size = run.style.size
    is_near = abs(run.baseline - script.baseline) < _MAX_SHIFT_EM * size
    return is_near and abs(script.starts[0] - run.ends[at]) < _MAX_SCRIPT_GAP_EM * size


def _interleave(host: GlyphRun, scripts: dict[GlyphRun, dict[int, GlyphRun]]) -> Iterator[GlyphRun]:
    done = 0
    for at, script in sorted(scripts.get(host, {}).items()):
        script.set_space(0, 0)
        if not "".join(host.texts[at : at + 1]).isalnum():
            host.set_space(at, 0)
        yield host.slice(done, at)
        yield from _interleave(script, scripts)
        done = at
    if done < len(host.texts):
        yield host.slice(done, len(host.texts)) if done else host


def _sort_rtl_rows(runs: list[GlyphRun], chars: PageChars) -> list[GlyphRun]:
    """Replace each row that has right-to-left text with its single glyphs, from the left."""
    rows: list[list[GlyphRun]] = []
    for run in sorted((run for run in runs if not run.style.angle), key=attrgetter("baseline")):
        if not (rows and _is_in_row(rows[-1], run)):
            rows.append([])
        rows[-1].append(run)
    rows = [row for row in rows if any(RTL.search(run.text) for run in row)]
    replaced = {run for row in rows for run in row}
    glyphs = [glyph for row in rows for glyph in _sort_row(row, chars)]
    return [run for run in runs if run not in replaced] + glyphs


def _is_in_row(row: list[GlyphRun], run: GlyphRun) -> bool:
    """Whether a run is level with the row's last, or has that above it as a superscript."""
    limit = _MAX_SHIFT_EM if script_shift(run, row[-1]) else _MAX_ROW_OFFSET_EM
    return run.baseline - row[-1].baseline <= limit * run.style.size


def _sort_row(row: list[GlyphRun], chars: PageChars) -> list[GlyphRun]:
    glyphs = sorted(
        (glyph for run in row for glyph in _single_glyphs(run, chars)), key=GlyphRun.middles
    )
    letters = [glyph for glyph in glyphs if not _MARK.match(glyph.text)]
    for left, right in pairwise(letters):
        gap = (right.starts[0] - left.ends[0]) / right.style.size
        low, high = sorted((left.indices[0], right.indices[0]))
        is_typed = high - low == 2 and chars.is_typed_space(low + 1) and gap > _MAX_KERN_EM
        right.set_space(0, TYPED if is_typed or _SPACES_EM[0] < gap < _SPACES_EM[1] else 0)
    return glyphs


def _single_glyphs(run: GlyphRun, chars: PageChars) -> Iterator[GlyphRun]:
    """Yield each glyph as a run. A ligature is several characters that have one origin."""
    places = range(len(run.texts))
    for _, group in groupby(places, lambda at: calls.char_origin(chars.handle, run.indices[at])):
        first, *others = group
        glyph = run.slice(first, first + 1)
        if others:
            own = slice(first, others[-1] + 1)
            text = "".join(run.texts[own])
            if RTL.search(text):  # PDFium has reversed the ligature's letters too.
                letters_first = sorted(
                    text[::-1].replace("-", ""), key=lambda c: bool(_MARK.match(c))
                )
                text = _ALEF_LAM.sub(r"\2\1", "".join(letters_first))
            glyph.texts, glyph.starts, glyph.ends = (
                [text],
                [min(run.starts[own])],
                [max(run.ends[own])],
            )
        if glyph.text:
            yield glyph


def _attach_marks(runs: list[GlyphRun]) -> list[GlyphRun]:
    index, attached = RowIndex(runs), {}
    for run in runs:
        if _MARK.search(run.text):
            near = [
                other
                for other in index.near(run, _MAX_SHIFT_EM * run.style.size)
                if abs(other.baseline - run.baseline) <= _MAX_SHIFT_EM * other.style.size
            ]
            near.sort(key=lambda other: abs(other.baseline - run.baseline))
            attached[run] = [
                bool(_MARK.fullmatch(t)) and _attach(run, at, near)
                for at, t in enumerate(run.texts)
            ]
    return [
        part
        for run in runs
        for part in (_without(run, attached[run]) if run in attached else [run])
    ]


def _without(run: GlyphRun, attached: list[bool]) -> Iterator[GlyphRun]:
    """Yield the run's parts between its attached marks. A space before a mark moves on."""
    for at in range(1, len(attached)):
        if attached[at - 1] and run.starts[at] < run.ends[at - 1]:
            run.set_space(at, run.spaces[at - 1])
    return (part for is_attached, part in run.split(attached) if not is_attached)


def _attach(run: GlyphRun, at: int, near: list[GlyphRun]) -> bool:
    """Add the mark at this place to the glyph that it stands over or under, if there is one."""
    mark, x, size = run.texts[at], (run.starts[at] + run.ends[at]) / 2, run.style.size
    reach = 0 if mark in _ACCENTS else _MAX_MARK_REACH_EM * size
    for other in near:
        place = bisect(other.starts, x)
        for host in (place - 1, place - 2, place, place - 3):
            if not (
                0 <= host < len(other.texts)
                and other.starts[host] - reach < x < other.ends[host] + reach
            ):
                continue
            glyph = other.texts[host]
            if (glyph[:1].isalpha() or mark == _NEGATION) and not _MARK.match(glyph):
                marked = glyph.translate(_DOTTED) + _ACCENTS.get(mark, mark)
                other.texts[host] = unicodedata.normalize("NFC", marked)
                return True
    return False
