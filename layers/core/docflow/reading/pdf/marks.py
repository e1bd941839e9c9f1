"""Read the marks that change what text means.

These are a line through words, a fraction's bar, an underscore drawn as a rule, a blank with a
value typed over it, and a letter that is a bullet. Each step takes the glyph runs in order.
"""

import re
from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

from docflow.layout.page import Graphics
from docflow.layout.tables.rules import Rule
from docflow.model import geometry
from docflow.reading.pdf.glyphs import TYPED, GlyphRun, RowIndex
from docflow.reading.pdf.runs import build_runs

_MAX_LINE_THICKNESS_PT = 2.5
_MAX_LINES = 2000
"""A page with more is a drawing, whose lines cross text by chance."""
# The least and the greatest height of a line above the text's baseline, in font sizes.
_STRIKE_HEIGHTS_EM = 0.15, 0.5
_UNDERSCORE_HEIGHTS_EM = -0.2, 0.06
_NUMERATOR_HEIGHTS_EM = -1, -0.05
_DENOMINATOR_HEIGHTS_EM = 0.45, 1.3
_MATH_AXIS_HEIGHTS_EM = 0.1, 0.45
_BLANK_HEIGHTS_EM = -0.7, 0.35

_UNDERSCORE_WIDTHS_EM = 0.2, 0.65
_MAX_TOUCH_EM = 0.2
_MAX_OVERSHOOT_EM = 0.7
_MAX_STRUCK_GAP_EM = 2.5
_MAX_FRACTION_GAP_EM = 1.2
_MAX_FRACTION_MARGIN_EM = 0.35

_BLANK = re.compile(r"_{3,}|[.…]{5,}")


def read_marks(runs: list[GlyphRun], graphics: Graphics, strikeouts: list[Rule]) -> list[GlyphRun]:
    """Apply every kind of mark to the glyph runs. `strikeouts` are the lines of annotations."""
    if lines := _find_lone_lines(graphics):
        runs, bars = _join_fractions(runs, lines, graphics)
        lines = [line for line in lines if line not in bars]
        _add_underscores(runs, lines)
    if lines or strikeouts:
        runs = _mark_struck(runs, lines + strikeouts)
    _mark_letter_bullets(runs)
    return _fill_blanks(runs)


def _mark_letter_bullets(runs: list[GlyphRun]) -> None:
    """Rewrite, in place, the `o` in Courier that is Word's bullet for a list's second level."""
    for at, run in enumerate(runs[:-1]):
        if run.style.font.is_fixed_pitch and run.texts == ["o"]:
            item, size = runs[at + 1], run.style.size
            starts_line = not at or abs(runs[at - 1].baseline - run.baseline) > size / 2
            is_beside = abs(item.baseline - run.baseline) < size / 2
            is_apart = item.starts[0] - run.ends[0] > _MAX_TOUCH_EM * size
            if starts_line and is_beside and is_apart and not item.style.font.is_fixed_pitch:
                run.texts[0] = "◦"


def _find_lone_lines(graphics: Graphics) -> list[Rule]:
    """Return the paths that are nothing but a thin, level line."""
    boxes = (shape.box for shape in graphics.shapes if not shape.has_curve)
    lines = {
        Rule((y0 + y1) / 2, x0, x1)
        for x0, y0, x1, y1 in boxes
        if y1 - y0 < _MAX_LINE_THICKNESS_PT and 2 * (y1 - y0) < x1 - x0
    }
    return sorted(lines) if len(lines) <= _MAX_LINES else []


def _mark_struck(runs: list[GlyphRun], lines: list[Rule]) -> list[GlyphRun]:
    """Mark the glyphs under each line that begins and ends with them, as no table's rule does."""
    index, struck = RowIndex(runs), dict[GlyphRun, list[bool]]()
    for line in lines:
        crossed = index.along(line, _STRIKE_HEIGHTS_EM)
        under = [
            (run, at) for run in crossed for at, x in enumerate(run.middles()) if line.covers(x)
        ]
        if under and _is_strike(line, under):
            for run, at in under:
                struck.setdefault(run, [False] * len(run.texts))[at] = True
    return [
        part.restyled(is_struck=True) if is_struck else part
        for run in runs
        for is_struck, part in (run.split(struck[run]) if run in struck else [(False, run)])
    ]


def _is_strike(line: Rule, under: list[tuple[GlyphRun, int]]) -> bool:
    size, text = under[0][0].style.size, "".join([run.texts[at] for run, at in under])
    spans = [(run.starts[at], run.ends[at]) for run, at in under]
    return (
        max(spans[0][0] - line.start, line.end - spans[-1][1]) < _MAX_OVERSHOOT_EM * size
        and all(b[0] - a[1] < _MAX_STRUCK_GAP_EM * size for a, b in pairwise(spans))
        # A bar through one letter is a part of it, as in Ł or ħ.
        and (text.isdigit() or sum(map(str.isalnum, text)) > 1)
    )


def _add_underscores(runs: list[GlyphRun], lines: list[Rule]) -> None:
    """Add, in place, the underscores that TeX draws as short rules after a glyph."""
    index, (narrowest, widest) = RowIndex(runs), _UNDERSCORE_WIDTHS_EM
    for line in lines:
        beside = index.along(line, _UNDERSCORE_HEIGHTS_EM, _MAX_TOUCH_EM)
        for run in (
            r for r in beside if narrowest < (line.end - line.start) / r.style.size < widest
        ):
            at, touch = bisect_left(run.starts, line.start) - 1, _MAX_TOUCH_EM * run.style.size
            is_underline = any(line.covers(x) for other in beside for x in other.middles())
            if at >= 0 and abs(line.start - run.ends[at]) < touch and not is_underline:
                run.texts[at], run.ends[at] = run.texts[at] + "_", line.end
                if at + 1 < len(run.texts) and run.starts[at + 1] - line.end < touch:
                    run.set_space(at + 1, 0)


def _join_fractions(
    runs: list[GlyphRun], lines: list[Rule], graphics: Graphics
) -> tuple[list[GlyphRun], set[Rule]]:
    """Write each stacked fraction within a line as `3/4`. Return the runs, and the bars used."""
    bars = set()
    index, replaced = RowIndex(runs), dict[GlyphRun, GlyphRun | None]()
    for bar in sorted(lines, key=lambda line: line.end - line.start):
        beside = index.along(bar, _MATH_AXIS_HEIGHTS_EM, _MAX_FRACTION_GAP_EM)
        if not (hosts := [run for run in beside if not any(map(bar.covers, run.middles()))]):
            continue
        terms = [
            [run for run in index.along(bar, heights) if run not in beside and _is_within(run, bar)]
            for heights in (_NUMERATOR_HEIGHTS_EM, _DENOMINATOR_HEIGHTS_EM)
        ]
        parts = [*terms[0], *terms[1]]
        is_free = all(terms) and replaced.keys().isdisjoint(parts)
        if is_free and _fits_bar(terms, bar) and not _meets_a_rule(bar, graphics):
            text, host = "/".join(map(_write_term, terms)), hosts[0]
            bars.add(bar)
            replaced |= dict.fromkeys(parts)
            replaced[parts[0]] = GlyphRun.from_text(
                text, host.style, host.baseline, bar.start, bar.end
            )
    return [new for run in runs if (new := replaced.get(run, run))], bars


def _is_within(run: GlyphRun, bar: Rule) -> bool:
    slack = _MAX_TOUCH_EM * run.style.size
    return bar.start - slack < run.starts[0] and run.ends[-1] < bar.end + slack


def _fits_bar(terms: list[list[GlyphRun]], bar: Rule) -> bool:
    """Whether both terms are centred on the bar, and the wider one is about as wide."""
    slack = _MAX_FRACTION_MARGIN_EM * terms[0][0].style.size
    margins = [(term[0].starts[0] - bar.start, bar.end - term[-1].ends[-1]) for term in terms]
    return (
        all(abs(left - right) < slack for left, right in margins) and min(map(max, margins)) < slack
    )


def _meets_a_rule(line: Rule, graphics: Graphics) -> bool:
    """Whether another thin path touches an end of the line, as in a table."""
    y, start, end = line
    thin = [shape.box for shape in graphics.shapes if shape.thickness < _MAX_LINE_THICKNESS_PT]
    ends = ((x - 1, y - 1, x + 1, y + 1) for x in (start, end))
    return any(sum(geometry.intersects(box, spot) for box in thin) > 1 for spot in ends)


def _write_term(term: list[GlyphRun]) -> str:
    text = " ".join(run.text for run in build_runs(term))
    return text if text.replace(".", "").isalnum() else f"({text})"


def _fill_blanks(runs: list[GlyphRun]) -> list[GlyphRun]:
    """Replace each line of underscores or dots that has text typed over it with that text."""
    hosts = [
        run
        for run in runs
        if not run.style.angle and ("___" in (text := run.text) or "....." in text or "……" in text)
    ]
    if not hosts:
        return runs
    blank_runs = set(hosts)
    index, replaced = (
        RowIndex(run for run in runs if run not in blank_runs),
        dict[GlyphRun, list[GlyphRun]](),
    )
    for host in hosts:
        parts, done = [], 0
        for blank in _BLANK.finditer("".join([text[:1] or " " for text in host.texts])):
            line = Rule(host.baseline, host.starts[blank.start()], host.ends[blank.end() - 1])
            near = index.along(line, _BLANK_HEIGHTS_EM)
            if values := [run for run in near if run not in replaced and _lies_on(run, line)]:
                replaced |= {value: [] for value in values}
                parts += [host.slice(done, blank.start()), *_fit_to_blank(values, line)]
                done = blank.end()
                host.set_space(done, TYPED * "".join(host.texts[done : done + 1]).isalnum())
        replaced[host] = [
            part for part in (*parts, host.slice(done, len(host.texts))) if part.texts
        ]
    return [part for run in runs for part in replaced.get(run, [run])]


def _lies_on(run: GlyphRun, blank: Rule) -> bool:
    overlap = min(run.ends[-1], blank.end) - max(run.starts[0], blank.start)
    return 2 * overlap > run.ends[-1] - run.starts[0]


def _fit_to_blank(values: list[GlyphRun], blank: Rule) -> list[GlyphRun]:
    """Move the typed runs onto the blank's baseline, and stretch them to fill it."""
    moved = [replace(value, baseline=blank.position) for value in values]
    moved[0].starts[0] = min(moved[0].starts[0], blank.start)
    moved[-1].ends[-1] = max(moved[-1].ends[-1], blank.end)
    moved[0].set_space(0, TYPED)
    return moved
