"""Put a metafile's words in reading order: its tables as tables, and the rest line by line.

Lines are not split into columns as a page's are, since a pasted picture is seldom prose.
"""

import cmath
from collections.abc import Iterator, Sequence
from itertools import product
from statistics import median

from docflow.layout import lines
from docflow.layout.inline import with_styles
from docflow.layout.page import Graphics, PageContent, Run, VectorLine, WordBox
from docflow.layout.tables.finder import find_tables
from docflow.model import geometry
from docflow.model.elements import Element, Style, table_elements
from docflow.model.geometry import Box
from docflow.reading.metafiles.drawing import Word
from docflow.text.classify import classify
from docflow.text.superscripts import subscript, superscript

_BODY_SIZE = 10
"""The size, in points, to which the common text is scaled. Layout's thresholds expect points."""
_MARGIN = 72
_MAX_OVERLAP_EM, _MAX_GAP_EM, _MAX_LETTER_GAP_EM = 0.3, 0.12, 0.21
"""Within these, the next piece goes on with the same word. A lone letter's place is rounded."""
_MAX_SPACE_EM, _MAX_SHADOW_EM = 0.7, 0.15
_MIN_SHIFT_EM, _MAX_SHIFT_EM = 0.1, 0.6
_MAX_TABLE_RUNS, _MAX_SIDE = 20_000, 50_000
"""A drawing with more is a map or a plan, and is not searched for tables."""


def arrange(words: list[Word], rules: Sequence[tuple[complex, complex]]) -> Iterator[Element]:
    """Yield the level text from the top down, and then any text that is turned."""
    scale = _BODY_SIZE / median(word.size for word in words)
    corner = complex(min(w.start.real for w in words), min(w.start.imag for w in words))
    shift = complex(_MARGIN, _MARGIN) - corner * scale
    scaled = [
        w._replace(start=w.start * scale + shift, width=w.width * scale, size=w.size * scale)
        for w in words
    ]
    level: list[Run] = []
    turned: list[Run] = []
    for phrase in _phrases(list(_without_repeats(scaled))):
        is_turned = abs(cmath.phase(phrase[0].direction)) > 0.05
        (turned if is_turned else level).append(_to_run(phrase))
    ends = [(start * scale + shift, end * scale + shift) for start, end in rules]
    yield from _arrange_level(level, ends) if level else ()
    yield from (classify(with_styles(run.text, [run])) for run in turned)


def _arrange_level(runs: list[Run], rules: list[tuple[complex, complex]]) -> Iterator[Element]:
    _, _, right, bottom = geometry.union(run.box for run in runs)
    rules = [rule for rule in rules if abs(rule[0]) + abs(rule[1]) < 2 * _MAX_SIDE]
    segments = [VectorLine(a.real, a.imag, b.real, b.imag) for a, b in rules]
    page = PageContent(
        1, (right + _MARGIN, bottom + _MARGIN), runs, graphics=Graphics((), segments)
    )
    is_small = len(runs) <= _MAX_TABLE_RUNS and max(page.size) <= _MAX_SIDE
    tables = find_tables(page) if is_small else []
    placed = [
        (block.box[1], element)
        for block in tables
        if block.table
        for element in table_elements(block.table.rows, block.table.header_rows)
    ]
    taken = {run for block in tables for run in block.runs}
    for line in lines.group_runs(run for run in runs if run not in taken):
        placed.append((line[0].box[1], classify(with_styles(lines.join_runs(line), line))))
    return (element for _, element in sorted(placed, key=lambda pair: pair[0]))


def _without_repeats(words: list[Word]) -> Iterator[Word]:
    """Skip a word that is drawn again: over its shadow, or for each cell that it overflows."""
    drawn: dict[tuple[str, int, int], complex] = {}
    for word in words:
        place = word.start / (word.size * _MAX_SHADOW_EM)
        x, y = round(place.real), round(place.imag)
        near = (drawn.get((word.text, x + i, y + j)) for i, j in product((-1, 0, 1), repeat=2))
        if not any(other is not None and abs(other - place) < 1 for other in near):
            drawn[word.text, x, y] = place
            yield word


def _phrases(words: list[Word]) -> Iterator[list[Word]]:
    """Group the words that one space parts, and join the pieces that a word is drawn in."""
    phrase = words[:1]
    for word in words[1:]:
        last = phrase[-1]
        step = ((word.start - last.start) / last.direction - last.width) / max(last.size, word.size)
        gap = _MAX_LETTER_GAP_EM if len(word.text) == 1 and word.text.isalpha() else _MAX_GAP_EM
        touches = -_MAX_OVERLAP_EM < step.real < gap and abs(step.imag) < _MAX_SHIFT_EM
        goes_on = word.follows_space and abs(step) < _MAX_SPACE_EM
        if word.is_struck != last.is_struck or not (touches or goes_on):
            yield phrase
            phrase = [word]
        elif goes_on:
            phrase.append(word)
        else:
            shift = superscript if step.imag < 0 else subscript
            is_shifted = word.size < last.size and abs(step.imag) > _MIN_SHIFT_EM
            text = last.text + (shift(word.text) if is_shifted else word.text)
            width = ((word.start - last.start) / last.direction).real + word.width
            phrase[-1] = last._replace(text=text, width=width)
    yield phrase


def _to_run(phrase: list[Word]) -> Run:
    words = [WordBox(word.text, _box(word)) for word in phrase]
    text, box = " ".join(word.text for word in words), geometry.union(word.box for word in words)
    style = Style.STRIKE if phrase[0].is_struck else Style.NONE
    return Run(text, box, phrase[0].size, words=words, style=style)


def _box(word: Word) -> Box:
    x, y = word.start.real, word.start.imag
    return x, y - 0.8 * word.size, x + max(word.width, 0.1), y + 0.2 * word.size
