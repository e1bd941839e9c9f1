"""Which lines of a region are its table's, and which its caption, its notes or prose."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from docflow.layout.tables import wording
from docflow.layout.tables.phrases import Line
from docflow.layout.tables.rules import Rule
from docflow.model.geometry import Box

_PROSE_WIDTH = 0.7
"""Of the table's width."""
_PROSE_GAP = 0.9
_JUSTIFIED_GAP = 1.5
_BEFORE_TITLE = 2.0
"""Heights of a line: the widest gaps in prose, and a space that the rows of a table never have."""


def boxed(lines: list[Line], walls: list[Rule], box: Box) -> list[Line]:
    """The lines of a lattice, without a caption or notes that share its frame."""
    parted = [i for i, line in enumerate(lines) if any(wall.covers(line.middle) for wall in walls)]
    if not parted:
        return []
    start, end = parted[0], parted[-1] + 1
    has_caption = any(is_foreign(line, box) for line in lines[:start])
    has_notes = any(is_foreign(line, box) for line in lines[end:])
    return lines[start if has_caption else 0 : end if has_notes else None]


def open_parts(lines: list[Line], across: list[Rule], box: Box) -> Iterator[list[Line]]:
    """The stretches between captions, titles and prose, each without lone lines at its ends."""
    titles = {line for above, line in pairwise(lines) if _is_title(line, above)}
    for is_other, stretch in groupby(lines, lambda line: line in titles or is_foreign(line, box)):
        part = list(stretch)
        parted = [index for index, line in enumerate(part) if len(line.phrases) > 1]
        if is_other or not parted:
            continue
        start, end = parted[0], parted[-1] + 1
        first_column = min(line.phrases[0].right for line in part[start:end])
        while start and _heads(part[start - 1], part[start], first_column, across):
            start -= 1
        while end < len(part) and _hangs(part[end], part[end - 1], across):
            end += 1
        yield part[start:end]


def overlap(upper: Line, lower: Line) -> bool:
    """As they do where a cell of one line is centred beside one of two."""
    return lower.top < upper.middle + upper.height / 4


def _is_title(line: Line, above: Line) -> bool:
    return len(line.phrases) == 1 and line.top - above.bottom > _BEFORE_TITLE * line.height


def _heads(line: Line, below: Line, first_column: float, across: list[Rule]) -> bool:
    """Whether a lone line starts a cell below it, or heads later columns under the top rule."""
    if overlap(line, below):
        return True
    return line.phrases[0].left > first_column and any(rule.at < line.middle for rule in across)


def _hangs(line: Line, above: Line, across: list[Rule]) -> bool:
    """Whether a lone line is the end of a cell above it."""
    if any(above.middle < rule.at < line.middle for rule in across):
        return False
    is_shut_in = any(0 < rule.at - line.middle < 2 * line.height for rule in across)
    is_close = line.top - above.bottom < line.height / 2
    return is_close and (is_shut_in or wording.runs_on(line.text))


def is_foreign(line: Line, box: Box) -> bool:
    """A caption, a note, or a line of prose across the table."""
    if wording.CAPTION.match(text := line.text):
        return True
    own = line.phrases[1:] if wording.MARKER.fullmatch(line.phrases[0].text) else line.phrases
    if not own or own[-1].is_figure:
        return False
    if own[-1].right - own[0].left < _PROSE_WIDTH * (box[2] - box[0]):
        return False
    is_justified = 2 * len(own) > text.count(" ")
    widest = (_JUSTIFIED_GAP if is_justified else _PROSE_GAP) * line.height
    return all(b.left - a.right < widest for a, b in pairwise(own)) and wording.is_sentence(text)
