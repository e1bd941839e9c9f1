"""Runs as lines of text."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import TypeVar

from docflow.layout import fonts
from docflow.layout.fonts import FontStyle
from docflow.layout.page import Run
from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.text import prose
from docflow.text.bidi import RTL

Line = list[Run]
R = TypeVar("R", bound=Run)

_WORD = re.compile(r"[^\W\d_]{2}")


def group_runs(runs: Iterable[Run]) -> list[Line]:
    """Runs of one angle, in any order, from the top line to the bottom one."""
    return [sort_runs(line) for line in split_into_lines(sorted(runs, key=_middle))]


def split_into_lines(runs: Iterable[Run]) -> list[Line]:
    """Runs that are in reading order already."""
    lines: list[Line] = []
    for run in runs:
        if lines and abs(_middle(run) - _middle(lines[-1][-1])) < line_tolerance(
            run, lines[-1][-1]
        ):
            lines[-1].append(run)
        else:
            lines.append([run])
    return lines


def sort_runs(line: Line) -> Line:
    if len(line) == 1:
        return line
    return sorted(line, key=lambda run: _upright(run)[0], reverse=is_rtl(line))


def is_rtl(runs: Iterable[Run]) -> bool:
    written = "".join([run.raw_text for run in runs])
    leftward = 0 if written.isascii() else len(RTL.findall(written))
    return leftward > 0 and leftward > len(prose.alphanumerics(written)) / 2


def split_at_gaps(line: list[R], ems: float) -> list[list[R]]:
    """The line, cut at every gap that is wider than so many times the size of its type."""
    if len(line) == 1:
        return [line]
    cuts = [i for i in range(1, len(line)) if _gap(line[i - 1], line[i]) > ems * line[i].size]
    return [line[start:end] for start, end in pairwise([0, *cuts, len(line)])]


def join_runs(line: Line) -> str:
    parts = [line[0].text]
    for before, run in pairwise(line):
        touches = abs(_gap(before, run)) < 0.1 * max(run.size, before.size)
        parts.append(run.text if touches and not before.raw_text.endswith(" ") else " " + run.text)
    return "".join(parts)


def join_as_paragraph(runs: Iterable[Run]) -> str:
    return prose.join_lines(map(join_runs, split_into_lines(runs)))


def bounding_box(runs: Iterable[Run]) -> Box:
    return geometry.rounded(geometry.union(run.box for run in runs))


def dominant_size(runs: Iterable[Run]) -> float:
    sizes: dict[float, int] = {}
    for run in runs:
        sizes[run.size] = sizes.get(run.size, 0) + len(run.raw_text)
    return max(sizes, key=sizes.__getitem__) if sizes else 0


def common_font(runs: Line) -> FontStyle:
    """What all the words have in common. Signs and numbers are often in a font of their own."""
    found = {run.font for run in runs}
    if len(found) > 1:
        found = {run.font for run in runs if _WORD.search(run.raw_text)} or found
    return found.pop() if len(found) == 1 else fonts.common_style(found)


def dominant_font(runs: Iterable[Run]) -> FontStyle:
    counts: dict[FontStyle, int] = {}
    for run in runs:
        counts[run.font] = counts.get(run.font, 0) + len(run.raw_text)
    return max(counts, key=counts.__getitem__, default=fonts.PLAIN)


def _upright(run: Run) -> Box:
    return geometry.rotate(run.box, -run.angle, (0, 0)) if run.angle else run.box


def _gap(a: Run, b: Run) -> float:
    return max(_upright(b)[0] - _upright(a)[2], _upright(a)[0] - _upright(b)[2])


def _middle(run: Run) -> float:
    _, top, _, bottom = _upright(run)
    return (top + bottom) / 2


def line_tolerance(a: Run, b: Run) -> float:
    """Enough for raised and lowered text, and too little for a drop capital to join two lines."""
    return min(0.5 * max(a.size, b.size), 0.75 * min(a.size, b.size))
